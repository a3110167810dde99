"""Which axis holds the samples, and which row of each view is which sample."""

import re
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from models import model
from support import NUTRIMOUSE, ajive, fit_json, read_matrix, read_table, refusal, save

from ajive_cli.errors import DataError, UsageError
from ajive_cli.readers import read_views
from ajive_cli.samples.ids import match_ids, shortened
from ajive_cli.samples.matching import match_samples
from ajive_cli.samples.orientation import orient

MICE, RATS = [f"m{n}" for n in range(8)], [f"r{n}" for n in range(8)]
GENES, LIPIDS = [f"q{n}" for n in range(12)], ["l1", "l2", "l3"]
SYMBOLS = ["TP53", "KRT5", "GRB7", "SLC2A1", "FBXW7", "CD8A"]
TUMOURS, NUMBERED = [f"TCGA-A1-000{n}-01" for n in range(8)], [f"S{n}" for n in range(8)]


def unnamed(count):
    return [f"V{n + 1}" for n in range(count)]


@pytest.fixture
def tables(tmp_path):
    def read(*layouts):
        """A view from text for each (corner, row labels, column labels)."""
        for name, (corner, rows, columns) in zip("abc", layouts, strict=False):
            values = np.random.default_rng(0).random((len(rows), len(columns)))
            pd.DataFrame(values, rows, columns).to_csv(tmp_path / f"{name}.csv", index_label=corner)
        return read_views([tmp_path / f"{name}.csv" for name in "abc"[: len(layouts)]], memory=10**9)

    return read


def with_ids(*id_lists):
    items = [np.ones((ids, 2)) if isinstance(ids, int) else pd.DataFrame(1.0, ids, ["f"]) for ids in id_lists]
    return read_views(items, memory=10**9)


def barcodes(assay):
    return [f"P-{n:02}-{assay}" for n in range(8)]


@pytest.mark.parametrize(
    ("layouts", "axes"),
    [
        ([("", MICE, GENES), ("", LIPIDS, MICE[::-1])], ["rows", "columns"]),
        ([("", GENES, MICE), ("", LIPIDS, MICE), ("", MICE[:5], ["x"])], ["columns", "columns", "rows"]),
        ([("Gene", GENES, MICE), ("", GENES, MICE)], ["columns", "columns"]),
        ([("", GENES, MICE), ("Sample ID", MICE, GENES)], ["columns", "rows"]),
        ([("", NUMBERED, GENES), ("", GENES, NUMBERED)], ["rows", "columns"]),
        ([("", GENES, MICE), ("", GENES[:2], MICE)], ["columns", "columns"]),
        ([("", range(12), MICE), ("", range(9), MICE)], ["columns", "columns"]),
        ([("", SYMBOLS, MICE), ("", SYMBOLS, MICE)], ["columns", "columns"]),
        ([("sample", SYMBOLS, MICE), ("sample", SYMBOLS, MICE)], ["columns", "columns"]),
        ([("sample", GENES, TUMOURS), ("sample", TUMOURS, LIPIDS)], ["columns", "rows"]),
        ([("", GENES, NUMBERED), ("", GENES, NUMBERED)], ["columns", "columns"]),
        ([("", range(1, 9), unnamed(12)), ("", range(1, 9), unnamed(20))], ["rows", "rows"]),
        ([("", range(1, 13), unnamed(8)), ("", range(1, 21), unnamed(8))], ["columns", "columns"]),
        ([("", GENES, range(1, 9)), ("", LIPIDS, [3, 1, 2, 8, 7, 6, 5, 4])], ["columns", "columns"]),
        ([("", GENES, range(1, 9)), ("", range(1, 9), LIPIDS)], ["columns", "rows"]),
        ([("", range(8), GENES), ("", range(8), LIPIDS)], ["rows", "rows"]),
        ([("sample", barcodes("R"), GENES), ("sample", barcodes("D"), GENES)], ["rows", "rows"]),
        ([("", GENES, ["GSM1001", "GSM1002"])], ["columns"]),
    ],
)
def test_orientation(tables, layouts, axes):
    views = orient(tables(*layouts), {})
    assert [view.samples_in for view in views] == axes
    for view, (_, rows, columns), axis in zip(views, layouts, axes, strict=True):
        assert view.features == list(map(str, columns if axis == "rows" else rows))
        assert view.source.layout.shape[1] == len(view.features)
        assert view.orientation_reason


@pytest.mark.parametrize(
    "layouts",
    [
        [("sample", MICE, GENES), ("sample", RATS, GENES)],
        [("Gene", MICE, LIPIDS), ("sample", MICE, GENES)],
        [("", GENES, MICE), ("", GENES, MICE[:4])],
        [("", GENES, MICE), ("", GENES, MICE)],
        [("", range(12), MICE), ("", range(12), MICE)],
        [("", range(1, 13), unnamed(8)), ("", range(1, 13), unnamed(8))],
        [("", barcodes("R"), GENES), ("", barcodes("D"), GENES)],
    ],
)
def test_conflicting_evidence_is_refused_with_options_that_settle_it(tables, layouts):
    with pytest.raises(DataError, match=r"(?s)--samples-in a=rows.*--samples-in a=columns"):
        orient(tables(*layouts), {})
    assert orient(tables(*layouts), {}, decide=False)[0].samples_in is None
    assert [view.samples_in for view in orient(tables(*layouts), {"a": "rows", "b": "rows"})] == ["rows"] * 2


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("transposed", [True, False])
def test_where_both_axes_match_the_levels_of_features_decide(named, transposed):
    rng = np.random.default_rng(0)
    for name, view in zip("ab", model(0, 40, (60, 60))[0], strict=True):
        table = pd.DataFrame(0.3 * view + rng.normal(8, 2, 60)).rename(index="m{}".format, columns="q{}".format)
        table = table.T if transposed else table
        table = table if named else table.set_axis(range(1, len(table) + 1)).set_axis(unnamed(table.shape[1]), axis=1)
        table.to_csv(f"{name}.csv")
    found = fit_json("a.csv", "b.csv")
    assert (found["n_samples"], found["joint_rank"]) == (40, 2)


def test_shared_labels_that_the_values_call_features_are_refused():
    rng = np.random.default_rng(0)
    levels = rng.normal(8, 2, (60, 1))
    for name in "ab":
        table = pd.DataFrame(levels + rng.normal(0, 0.5, (60, 20)))
        table.rename(index="q{}".format, columns=lambda n, name=name: f"{name}{n}").to_csv(f"{name}.csv")
    assert "its rows differ in level as features do" in refusal("fit", "a.csv", "b.csv")


def test_a_lone_table(tables):
    views = tables(("", GENES, MICE))
    assert orient(views, {}, decide=False)[0].samples_in is None
    assert orient(views, {})[0].samples == GENES
    assert orient(views, {}, known_features={"a": GENES})[0].samples == MICE


def test_a_pattern_tells_ids_from_shared_genes(tables):
    views = tables(("", GENES, barcodes("R")), ("", GENES, barcodes("D")))
    assert [view.samples_in for view in orient(views, {}, id_pattern=r"P-\d+")] == ["columns"] * 2


def test_the_user_overrides_a_format():
    [view] = orient(read_views(np.arange(6).reshape(2, 3), memory=10**9), {"view1": "columns"})
    assert view.source.read(slice(None), slice(None)).tolist() == [[0, 3], [1, 4], [2, 5]]


def pairs(matching):
    """For each view, its row for each sample that it has."""
    return [
        {matching.samples[position]: row for row, position in zip(rows, positions, strict=True)}
        for rows, positions in zip(matching.rows, matching.positions, strict=True)
    ]


def test_shared_samples_keep_the_first_views_order_and_spelling():
    matching = match_samples(with_ids(["A-1", "2b", "c 3", "d"], ["X2B", "e", "C.3", " a.1 "]))
    assert matching.samples == ["A-1", "2b", "c 3"]
    assert pairs(matching) == [{"A-1": 0, "2b": 1, "c 3": 2}, {"2b": 0, "c 3": 2, "A-1": 3}]
    assert [out.labels for own in matching.left_out for out in own] == [["d"], ["e"]]
    assert not matching.by_position


def test_ids_that_differ_only_in_case_do_not_merge():
    matching = match_samples(with_ids(["a", "A", "b"], ["B", "A", "a"]))
    assert pairs(matching)[1] == {"b": 0, "A": 1, "a": 2}


def test_union_keep_and_absent_rows():
    views = with_ids(["a", "b", "c"], ["d", "c", "b", "e"])
    matching = match_samples(views, union=True, keep=["D", "c", "b", "a"], absent={"view2": np.array([1])})
    assert matching.samples == ["a", "b", "c", "d"]
    assert pairs(matching)[1] == {"d": 0, "b": 2}
    assert [(out.reason, out.labels) for out in matching.left_out[1]] == [
        ("not in --keep", ["e"]),
        ("empty or nearly so in this view", ["c"]),
    ]
    assert match_samples(views, absent={"view2": np.array([1])}).samples == ["b"]


@pytest.mark.parametrize(
    ("id_lists", "samples", "second", "by_position"),
    [
        ([3, 3], "123", [0, 1, 2], True),
        ([3, ["x", "y", "z"]], "xyz", [0, 1, 2], True),
        ([[0, 1, 2], [1, 2, 3]], "123", [0, 1, 2], True),
        ([[1, 2, 3], [3, 1, 2]], "123", [1, 2, 0], False),
        ([[1, 2, 3, 4], [4, 2]], "24", [1, 0], False),
        ([[0, 1, 2, 3], [3, 0, 2]], "023", [1, 2, 0], False),
        ([[1, 2, 3], ["X3", "X1", "X2"]], "123", [1, 2, 0], False),
    ],
)
def test_row_numbers(id_lists, samples, second, by_position):
    matching = match_samples(with_ids(*id_lists))
    assert (matching.samples, matching.by_position) == (list(samples), by_position)
    assert [pairs(matching)[1][sample] for sample in samples] == second


@pytest.mark.parametrize(
    ("id_lists", "options", "message"),
    [
        ([["a", "b", "a"], ["a"]], {}, "'a' is repeated"),
        ([["a", " "], ["a"]], {}, "sample 2 has no id"),
        ([["a1", "a2"], ["a"]], {"id_pattern": "a"}, "turns 'a1', 'a2' into the one id 'a'"),
        ([MICE, RATS], {}, "(?s)'m0', 'm1'.*'r0', 'r1'"),
        ([3, 4], {}, "3 samples and view 'view2' has 4"),
        ([2, ["a", "b"], ["b", "a"]], {}, "sample 1 is 'a' in view 'view2' and 'b'"),
        ([[0, 1, 2, 3], [4, 2, 3, 1]], {}, "counts its rows from 0"),
        ([[0, 1, 2], 3], {"keep": ["1"]}, "from 0 or from 1"),
        ([MICE, MICE], {"keep": RATS}, "--keep lists 'r0'"),
    ],
)
def test_unsafe_matching_is_refused(id_lists, options, message):
    with pytest.raises(DataError, match=message):
        match_samples(with_ids(*id_lists), **options)


def test_numbers_headed_as_samples_are_ids_even_if_one_view_has_fewer(tables):
    views = orient(tables(("sample", range(1, 9), GENES), ("mouse", range(1, 7), LIPIDS)), {})
    assert match_samples(views).samples == list("123456")


def test_the_offered_pattern_works_and_keeps_two_aliquots_apart():
    rna = ["TCGA-A1-01-01A-11R", "TCGA-A1-01-11A-11R", "TCGA-A1-02-01A-11R", "TCGA-B2-03-01B-11R"]
    protein = ["TCGA.B2.03.01A.21.X", "TCGA.A1.02.01A.21.X", "TCGA.A1.01.01A.31.X"]
    with pytest.raises(DataError, match="3 samples match") as raised:
        match_samples(with_ids(rna, protein))
    pattern = re.search("--id-pattern '(.*)'", str(raised.value))[1]
    matching = match_samples(with_ids(rna, protein), id_pattern=pattern)
    assert pairs(matching)[1] == {"TCGA-B2-03-01": 0, "TCGA-A1-02-01": 1, "TCGA-A1-01-01": 2}


def test_match_ids():
    assert match_ids(["a-1", "b", "z"], shortened(["B_x", "A.1_y"], "(.*)_")).tolist() == [1, 0, -1]
    assert match_ids(["1", "2"], ["0", "1"]).tolist() == [0, 1]
    with pytest.raises(UsageError, match="not a regular expression"):
        shortened(["a"], "(")


@pytest.mark.parametrize(
    ("first", "second", "matched"),
    [
        ("s0_CD4+", "s0_CD4-", False),
        ("a-1", "a 1", False),
        ("a-1", "a_1", False),
        ("x7", "7", False),
        ("X1-a", "1-a", False),
        ("s0_CD4+", "s0_CD4.", True),
        ("1-a", "X1.a", True),
        ("+ve", "X.ve", True),
        ("A-1", "a-1", True),
        ("é-1", "e\u0301-1", True),
    ],
)
def test_only_what_r_does_to_names_is_undone_and_is_reported(first, second, matched):
    matching = match_samples(with_ids([first, "z"], ["z", second]))
    assert matching.samples == [first] * matched + ["z"]
    assert matching.respelt == [{}, {second: first} if matched else {}]


def test_a_name_from_r_that_could_be_either_of_two_ids_is_neither():
    assert match_samples(with_ids(["CD4+", "z"], ["CD4-", "z"], ["CD4.", "z"])).samples == ["z"]


def test_an_id_pattern_is_applied_once():
    tables = {
        name: read_matrix(NUTRIMOUSE / f"{name}.csv").rename(lambda s: f"mouse_{s[5:]}")
        for name in ("gene", "lipid", "samples")
    }
    paths = [save(tables[name].rename(f"{{}}_{name}".format), f"{name}.csv") for name in ("gene", "lipid")]
    pattern, short = ["--id-pattern", "(.*)_"], list(tables["gene"].index[2:])
    for ids in short, [f"{sample}_rna" for sample in short]:
        Path("keep.txt").write_text("\n".join(ids))
        ajive("fit", *paths, *pattern, "--keep", "keep.txt", "--force")
        assert list(read_matrix("ajive_out/joint_scores.csv").index) == short
    ajive("features", "ajive_out")
    expected = ajive("associate", "ajive_out", save(tables["samples"], "short.csv"))
    assert expected.stderr == "" and read_table(expected.stdout).p.min() < 1e-5
    save(tables["samples"].rename("{}_liver".format), "long.csv")
    for arguments in ["long.csv"], ["long.csv", *pattern], ["short.csv", *pattern]:
        assert ajive("associate", "ajive_out", *arguments).stdout == expected.stdout
    ajive("summarize", paths[0], *pattern, "-o", "site.h5")
    assert fit_json("site.h5", paths[1], *pattern)["n_samples"] == 40


def test_export_takes_the_pattern_that_it_advises(mice):
    save(read_matrix(NUTRIMOUSE / "samples.csv").rename("{}-liver".format), "long.csv")
    command = "export", mice, "--annotations", "long.csv", "-o", "mice.h5ad"
    ajive(*command, *re.search("(--id-pattern) '(.*)'", refusal(*command)).groups())
    assert anndata.read_h5ad("mice.h5ad").obs.diet.notna().all()
