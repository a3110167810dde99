"""Any table can be read without editing it, and a refusal offers the option that does so."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from models import distance, frames, model
from scipy import sparse
from support import ajive, offered, read_matrix, read_table, refusal, save

import ajive_cli

A, B = (table.round(3) for table in frames(model(1, 40, (30, 20))[0]).values())
SHUFFLED = A.sample(frac=1, random_state=0)


@pytest.fixture(autouse=True)
def partner(in_own_folder):
    save(B, "b.csv")


def assert_fits_as(clean, *arguments):
    ajive("fit", *arguments, "--force")
    expected, scores = ajive_cli.fit([clean, B]), read_matrix("ajive_out/joint_scores.csv")
    assert expected.joint_rank == 2
    assert distance(scores.loc[expected.samples].to_numpy(), expected.joint_scores) < 1e-8
    assert (
        len(read_table(ajive("features", "ajive_out").stdout).query("view == 'a'").feature.unique()) == clean.shape[1]
    )


def with_offer(option, *views):
    return *views, *offered(refusal("fit", *views), option)


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet])
def test_a_long_table_under_any_names(write):
    write(SHUFFLED.rename_axis("who").reset_index().melt("who", var_name="gene", value_name="level").assign(n=1), "a.x")
    assert_fits_as(A, *with_offer("--long", "a.x", "b.csv"))


def test_repeated_columns_that_are_no_samples():
    pd.concat([A.T, (0 * A.T).set_axis(["flag"] * 40, axis=1)], axis=1).to_csv("a.csv", index_label="gene")
    assert_fits_as(A, *with_offer("--columns", "a.csv", "b.csv"))


@pytest.mark.parametrize("forms", [("{}_count", "{}_FPKM"), ("Area: {}", "Gap Area: {}"), ("{}", "{} zq")])
def test_several_columns_for_each_sample(forms):
    measures = A.T.rename(columns=forms[0].format), (1000 * A.T).round().rename(columns=forms[1].format)
    pd.concat(measures, axis=1).to_csv("a.csv", index_label="gene")
    assert_fits_as(A, *with_offer("--columns", "a.csv", "b.csv"))


def test_visits_are_not_measures():
    A.T.set_axis([f"p{n // 2}_{('pre', 'post')[n % 2]}" for n in range(40)], axis=1).to_csv("a.csv", index_label="gene")
    assert ajive_cli.inspect("a.csv")[0]["n_samples"] == 40


@pytest.mark.parametrize(
    ("code", "path"), [(-999, "a.csv"), (9999, "a.h5"), (-99, "a.h5ad"), ("ND", "a.csv"), ("<LOD", "a.csv")]
)
def test_a_code_for_gaps(code, path):
    gaps = np.random.default_rng(0).random(A.shape) < 0.02
    save(A.astype(object if isinstance(code, str) else float).mask(gaps, code), path)
    assert_fits_as(A.mask(gaps), *with_offer("--missing", path, "b.csv"))


def test_naming_one_code_does_not_hide_another():
    table = A.astype(object)
    table.iloc[3, 4], table.iloc[5, 4] = "ND", -999
    assert "holds -999" in refusal("fit", save(table, "a.csv"), "b.csv", "--missing", "ND")


@pytest.mark.parametrize("lowest", [9, 20])
def test_zeros_among_logged_intensities_and_a_code_that_is_a_value(lowest):
    gaps, logs = np.random.default_rng(0).random(A.shape) < 0.1, lowest + 16 * (A - A.min(axis=None)) / np.ptp(A)
    save(logs.mask(gaps, 0), "a.csv")
    assert_fits_as(logs.mask(gaps), *with_offer("--missing", "a.csv", "b.csv"))
    assert ajive_cli.fit(["a.csv", B], missing={"a": "NA"}).record.views[0].missing_share == 0


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding(encoding):
    A.add_suffix(" (µM)").to_csv("a.csv", encoding=encoding)
    assert f"--encoding a={encoding}" in refusal("fit", "a.csv", "b.csv")
    assert_fits_as(A, "a.csv", "b.csv", "--encoding", f"a={encoding}")
    pd.DataFrame({"größe": A.a0}).to_csv("notes.csv", encoding=encoding)
    assert "größe" in ajive("associate", "ajive_out", "notes.csv", "--encoding", encoding).stdout


def cells(table, column):
    obs = pd.DataFrame({"kind": "x", column: table.index.to_numpy(object)}, index=list(map(str, range(len(table)))))
    return anndata.AnnData(sparse.csr_matrix(table), obs, pd.DataFrame(index=table.columns.astype(object)))


def test_the_column_of_ids_can_be_named():
    SHUFFLED.rename_axis("tube").reset_index().assign(sample=range(100, 140)).to_csv("a.csv", index=False)
    assert_fits_as(A, "a.csv", "b.csv", "--id-column", "a=tube")
    cells(SHUFFLED, "tube").write_h5ad("a.h5ad")
    assert_fits_as(A, "a.h5ad", "b.csv", "--id-column", "a=tube")
    assert "has no column 'tub'" in refusal("fit", "a.h5ad", "b.csv", "--id-column", "a=tub", "-o", "new")
    assert "no view is named 'c'" in refusal("fit", "a.h5ad", "b.csv", "--id-column", "c=tube", "-o", "new", status=2)


def test_ids_beside_a_numbered_index_are_not_passed_over():
    cells(SHUFFLED, "sample").write_h5ad("a.h5ad")
    assert_fits_as(A, "a.h5ad", "b.csv")
    expected = ajive_cli.fit([SHUFFLED, B])
    for first in cells(SHUFFLED, "sample"), SHUFFLED.rename_axis("id").reset_index():
        assert distance(ajive_cli.fit([first, cells(B, "patient_id")]).joint_scores, expected.joint_scores) < 1e-8


def test_numbers_headed_as_ids_are_not_matched_by_position():
    A.set_axis(range(1, 41)).to_csv("a.csv", index_label="id")
    B.set_axis([f"S{n:02}" for n in range(1, 41)]).sample(frac=1, random_state=1).to_csv("b.csv", index_label="sample")
    ajive("fit", *with_offer("--id-pattern", "a.csv", "b.csv"))
    assert distance(read_matrix("ajive_out/joint_scores.csv").to_numpy(), ajive_cli.fit([A, B]).joint_scores) < 1e-8


def test_columns_are_features_outside_tables():
    save(A, "a.h5ad")
    assert_fits_as(A.filter(regex="a[12]"), "a.h5ad", "b.csv", "--columns", "a=a(?=[12])")
    assert "no column of a.h5ad matches z" in refusal("fit", "a.h5ad", "b.csv", "--columns", "a=z", "-o", "new")


def test_annotations_with_a_column_for_each_sample():
    notes = pd.DataFrame({"level": A.a0, "arm": np.where(A.a1 > 0, "hi", "lo")})
    ajive("fit", save(A, "a.csv"), "b.csv")
    notes.T.to_csv("notes.tsi", sep="\t", index_label="attrib_name")
    notes.to_parquet("notes.parquet")
    expected = ajive("associate", "ajive_out", save(notes, "notes.csv")).stdout
    for table in "notes.tsi", "notes.parquet":
        assert ajive("associate", "ajive_out", table).stdout == expected
    adjusted = [ajive_cli.fit([A, B], annotations=table, adjust="arm").joint_scores for table in ("notes.tsi", notes)]
    assert distance(*adjusted) < 1e-8


def test_a_modality_without_the_layer_is_given_its_own():
    with_layer, plain = (anndata.AnnData(table) for table in (A, B))
    with_layer.layers["counts"], with_layer.X = with_layer.X, np.zeros(A.shape)
    mudata.MuData({"a": with_layer, "b": plain}).write_h5mu("both.h5mu")
    assert_fits_as(A, *with_offer("--layer", "both.h5mu", "--layer", "counts"))


def test_low_whole_intensities_of_a_known_program_are_no_counts():
    levels = np.exp(A / A.std() + np.linspace(8, 12, 30)).clip(lower=400).round().T
    levels.add_prefix("LFQ intensity ").rename_axis("Protein IDs").to_csv("proteinGroups.txt", sep="\t")
    assert ajive_cli.fit(["proteinGroups.txt", B]).record.views[0].transform == "log"
