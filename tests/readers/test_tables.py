"""Tables as people save them: each form gives the clean table's labels and values, or names its fault."""

import bz2
import gzip
import lzma
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import NUTRIMOUSE

from ajive_cli.errors import DataError
from ajive_cli.readers import read_views

LIPID = pd.read_csv(NUTRIMOUSE / "lipid.csv", index_col=0)
NAN = np.nan


def read(path, memory=10**9):
    [view] = read_views(path, memory=memory)
    return view


def values(view):
    return view.source.read(slice(None), slice(None))


def set_aside(view):
    return [label for out in view.left_out for label in out.labels]


def assert_holds(view, frame):
    assert list(view.samples) == list(frame.index)
    assert list(view.features) == list(frame.columns)
    np.testing.assert_array_equal(values(view), frame.to_numpy(float))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def below_header(frame, row):
    return frame.to_csv().replace("\n", "\n" + ",".join(row) + "\n", 1)


FORMS = {
    "commas": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "semicolons": lambda f: f.to_csv(sep=";"),
    "bars": lambda f: f.to_csv(sep="|"),
    "spaces": lambda f: f.to_csv(sep=" "),
    "aligned": lambda f: f.rename_axis(None).to_string(),
    "decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "decimal commas, tabs": lambda f: f.to_csv(sep="\t", decimal=","),
    "decimal commas, spaces": lambda f: f.to_csv(sep=" ", decimal=","),
    "decimal commas, quoted": lambda f: f.to_csv(decimal=","),
    "byte-order mark": lambda f: "\ufeff" + f.to_csv(quoting=2),
    "CRLF": lambda f: f.to_csv(lineterminator="\r\n"),
    "CR": lambda f: f.to_csv(lineterminator="\r"),
    "all quoted": lambda f: f.to_csv(quoting=1),
    "write.csv": lambda f: f.to_csv(quoting=2, index_label=""),
    "write.table": lambda f: f.to_csv(sep=" ", quoting=2, index_label=False),
    "write.table, tabs": lambda f: f.to_csv(sep="\t", index_label=False),
    "write.table through a spreadsheet": lambda f: f.to_csv(index_label=False).replace("\n", ",\n", 1),
    "comments": lambda f: "# made on Monday, by hand\n#1,2\n" + f.to_csv() + "# end\n",
    "commented header": lambda f: "# from biom\n#" + f.to_csv(sep="\t"),
    "titles": lambda f: "Lipids of 40 mice; liver\nExported,2024-01-05\nCount,40\n\n" + f.to_csv(),
    "padded titles": lambda f: "Lipids" + "," * f.shape[1] + "\n" + "," * f.shape[1] + "\n" + f.to_csv(),
    "separator line": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "footer": lambda f: f.to_csv() + "\nSource: the core facility\n",
    "total": lambda f: f.to_csv() + "Total," + ",".join(map(str, f.sum())) + "\n",
    "empty rows": lambda f: f.to_csv().replace("\n", "\n\n" + "," * f.shape[1] + "\n", 3),
    "empty columns": lambda f: each_line(f.to_csv(), lambda line: "," + line.replace(",", ",,", 2) + ","),
    "trailing delimiter below the header": lambda f: f.to_csv().replace("\n", ",\n").replace(",\n", "\n", 1),
    "spaces after commas": lambda f: f.to_csv().replace(",", ", "),
    "units": lambda f: below_header(f, ["", *["mg/l"] * f.shape[1]]),
    "no units": lambda f: below_header(f, ["", *"-" * f.shape[1]]),
    "group row": lambda f: below_header(f, ["group", *("AB"[i % 2] for i in range(f.shape[1]))]),
    "groups above the header": lambda f: "," + ",".join(["liver"] * f.shape[1]) + "\n" + f.to_csv(),
    "group column": lambda f: f.assign(group="wild type")[["group", *f]].to_csv(),
    "last column of notes": lambda f: f.assign(note=[""] * (len(f) - 1) + ['"odd",\nredo']).to_csv(),
    "row numbers first": lambda f: f.rename_axis("sample").reset_index().to_csv(),
    "ids last": lambda f: f.assign(sample=f.index).to_csv(index=False),
    "exponents": lambda f: f.to_csv(float_format="%+.17E"),
    "gzip": lambda f: gzip.compress(f.to_csv().encode()),
    "bzip2": lambda f: bz2.compress(f.to_csv().encode()),
    "xz": lambda f: lzma.compress(f.to_csv().encode()),
}


@pytest.mark.parametrize("frame", [LIPID, LIPID.T, LIPID.iloc[:5, :3]], ids=["tall", "wide", "small"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(saved, form, frame):
    assert_holds(read(saved(FORMS[form](frame))), frame)


def test_a_misleading_extension_does_not_matter(saved):
    assert_holds(read(saved(LIPID.to_csv(), "lipid.tsv.gz")), LIPID)


@pytest.mark.parametrize("corner", ["", "sample"])
@pytest.mark.parametrize("ids", [["007", "1e5", "NA"], ["1908", "1910", "1909"], ["鼠 1", "Мышь,2", "#3"]])
def test_ids_stay_text_on_either_axis(saved, ids, corner):
    frame = pd.DataFrame([[1, 2, 9], [3, 4, 8], [7, 5, 6]], index=ids, columns=["a", "b", "c"])
    assert_holds(read(saved(frame.to_csv(index_label=corner))), frame)
    assert_holds(read(saved(frame.T.to_csv(index_label=corner))), frame.T)


@pytest.mark.parametrize("missing", ["", "NA", "NaN", "nan", "N/A", "#N/A", "null", "None", ".", "-", " "])
def test_missing_values(saved, missing):
    view = read(saved("id,a,b,c\nx,_,_,1\ny,2,3,_\nz,4,_,5\n".replace("_", missing)))
    np.testing.assert_array_equal(values(view), [[NAN, NAN, 1], [2, 3, NAN], [4, NAN, 5]])


@pytest.mark.parametrize(
    ("text", "samples", "features", "expected"),
    [
        ("1.5,2\n3,4\n", None, None, [[1.5, 2], [3, 4]]),
        ("1 2 3\n4 5 6\n7 8 9\n", None, None, [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (",2.5\n3.5,4\n5.5,\n", None, None, [[NAN, 2.5], [3.5, 4], [5.5, NAN]]),
        ("# a b\n1.5 2\n3 4\n", None, ["a", "b"], [[1.5, 2], [3, 4]]),
        ("a,b\n1.5,2\n3,4\n", None, ["a", "b"], [[1.5, 2], [3, 4]]),
        ("0,1,2\n.5,1.5,2\n3,4.5,5\n", None, ["0", "1", "2"], [[0.5, 1.5, 2], [3, 4.5, 5]]),
        ("s1,1.5,2\ns2,3,4\n", ["s1", "s2"], None, [[1.5, 2], [3, 4]]),
        (",a\n0,1.5\n1,2\n", None, ["a"], [[1.5], [2]]),
        ("id,a\nx,1\ny,2\n", ["x", "y"], ["a"], [[1], [2]]),
        ("id,a,b\nx,1,2\n", ["x"], ["a", "b"], [[1, 2]]),
        ("year,a\n1908,1.5\n1909,2\n1910,3\n", ["1908", "1909", "1910"], ["a"], [[1.5], [2], [3]]),
        ('id,a\nx,"1,234.5"\ny,"2,000"\n', ["x", "y"], ["a"], [[1234.5], [2000]]),
        ("id;a\nx;1.234,5\ny;−2 000\n", ["x", "y"], ["a"], [[1234.5], [-2000]]),
        ("id;a;b\nx;1,234;1\ny;2,000;2\n", ["x", "y"], ["a", "b"], [[1.234, 1], [2, 2]]),
        ("sample,Length,b\nx,1,2\ny,3,4\n", ["x", "y"], ["Length", "b"], [[1, 2], [3, 4]]),
        ("V1,V2\n5,.5\n7,1.5\n9,3\n", None, ["V1", "V2"], [[5, 0.5], [7, 1.5], [9, 3]]),
        ("land,7,8,9\nFR,1,2,5\nDE,3,4,1\n", ["FR", "DE"], ["7", "8", "9"], [[1, 2, 5], [3, 4, 1]]),
        ("id\ts\ng1\t5\ng2\t7\n__no_feature\t99\n", ["g1", "g2"], ["s"], [[5], [7]]),
        ("id,a,b\nx,TRUE,FALSE\ny,NA,TRUE\n", ["x", "y"], ["a", "b"], [[1, 0], [NAN, 1]]),
        ("id,ok,a,b\nx,TRUE,1,2\ny,FALSE,3,4\n", ["x", "y"], ["a", "b"], [[1, 2], [3, 4]]),
        (",eid,a\n1,5003,.5\n2,4001,1.5\n3,7002,2.5\n", ["5003", "4001", "7002"], ["a"], [[0.5], [1.5], [2.5]]),
        (",code,a\n1,5003,.5\n2,4001,1.5\n3,7002,2.5\n", ["5003", "4001", "7002"], ["a"], [[0.5], [1.5], [2.5]]),
    ],
)
def test_small_tables(saved, text, samples, features, expected):
    view = read(saved(text))
    assert (view.samples, view.features) == (samples, features)
    np.testing.assert_array_equal(values(view), expected)


@pytest.mark.parametrize(
    "annotation",
    [
        {"Hugo_Symbol": ["TP53", "", "TP53"], "Entrez_Gene_Id": [7157, 100, 7157]},
        {"Geneid": ["a", "b", "c"], "Chr": ["1;1", 2, "X"], "Start": 5, "End": 9, "Strand": "-", "Length": 4},
        {"Gene Symbol": ["a", "b", "c"], "Locus ID": [1, 2, 3], "Cytoband": "1p36.33"},
    ],
)
def test_portal_annotation_is_reported_and_never_data(saved, annotation):
    view = read(saved(pd.DataFrame(annotation | {"s1": [1, 2, 3], "s2": [4, 5, 6]}).to_csv(sep="\t", index=False)))
    assert list(view.samples if view.samples_in else view.features) == ["s1", "s2"]
    assert set_aside(view) == list(annotation)[1:]
    assert values(view).sum() == 21


GCT = "#1.3\n2\t2\t1\t1\nid\tlength\ts1\ts2\ndose\tna\t5\t10\ng1\t700\t1\t2\ng2\t800\t3\tNaN\n"
GEO = '!Series_title\t"a 5" gel"\n!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\n"g1"\t1\t2\n"g2"\t3\tnull\n'


@pytest.mark.parametrize(
    "text",
    [GCT, "#1.2\t\t\n2\t2\nName\tDescription\ts1\ts2\ng1\t7\t1\t2\ng2\t8\t3\t\n", GEO + "!series_matrix_table_end\n"],
)
def test_gct_and_geo_have_samples_in_columns(saved, text):
    view = read(saved(text))
    assert view.samples_in == "columns"
    assert_holds(view, pd.DataFrame([[1, 3], [2, NAN]], index=["s1", "s2"], columns=["g1", "g2"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,a,b\nx,1,2\ny,3,4o\nz,5,6\n", r"line 3, column 3 \(b\): '4o' is not a number"),
        ("id,a,b\nx,l.5,2\ny,3,4\n", r"line 2, column 2 \(a\): 'l.5' is not a number"),
        ("id,a,b\nx,1,true\ny,3,4\n", "'true' is not a number"),
        ("id,a,b\nx,1,1_0\ny,3,4\n", "'1_0' is not a number"),
        ("id,a,b\nx,1,2\ny,-Inf,4\n", "line 3, column 2.*infinite"),
        ("id,a,b\nx,1,2\ny,1e999,4\n", "line 3, column 2.*infinite"),
        ("id,a,b\nx,1,<0.1\ny,3,<0.1\n", "'<0.1' is not a plain number"),
        ("id,a,b\nx,1,2\ny,3\nz,5,6\n", "line 3: there are 2 cells where the table has 3"),
        ("id,a,b\nx,1,2\ny,3,4,5\nz,5,6\n", "line 3: there are 4 cells where the table has 3"),
        ("id,a,b\ns1,1,2\ns2\ns3,5,6\n", "line 3: there is one cell"),
        ("id,a,b\nx,1,5,2,5\ny,2,5,3,5\n", "line 1: there are 3 cells"),
        ("id,a,b\nx,1,2\ny,3,4\n\nid,c,d\nz,5,6\n", "line 5: a second table"),
        ("id;a;b\nx;1.234;5\ny;2.000;750\n", "between its thousands"),
        ("sample,a\nx,1,2\ny,3,4\n", "line 1: there are 2 cells"),
        ("id\ta\tb\nx\t1,234\t5\ny\t3\t4\n", "line 2, column 2.*decimal mark or between its thousands"),
        ("id;a;b\nx;1,5;2.5\ny;3;4\n", "one decimal mark"),
        ('id,a\n"x,1\ny,2\n', "line 2: a quote opens"),
        ("id,a,b\n" + "".join(f"s{i},1,{'ND' if i < 150 else 2.5}\n" for i in range(160)), "line 2.*'ND'"),
        ("id,a,b\n", "no table of numbers"),
        ("id,group\nx,a\ny,b\n", "no table of numbers"),
        ("", "is empty"),
        ("\n \n", "holds no table"),
        ("id,µg\nx,1\n".encode("latin-1"), "not UTF-8"),
        ("id,a\nx,1\n".encode("utf-16"), "not UTF-8"),
        (bytes(4000), "not UTF-8"),
        (gzip.compress(LIPID.to_csv().encode(), mtime=0)[:-200], "cut short"),
        (GCT.rsplit("g2", 1)[0], "line 2.*2 features.*cut short"),
        (GCT.replace("2\t2", "9000000000\t2", 1), "past the limit"),
        (GEO, "cut short"),
        (GEO.split('"g1"')[0] + "!series_matrix_table_end\n", "empty table"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(DataError, match=f"table.csv.*{message}"):
        read(saved(content))


def test_a_table_too_large_for_memory_is_refused_before_its_end(saved):
    text = "".join(f"s{row}" + ",1" * 1000 + "\n" for row in range(3000)) + "last,1,oops\n"
    with pytest.raises(DataError, match=r"needs about 2\d(\.\d)? MB.*--memory"):
        read(saved(text), memory=10**7)


def test_workbook_with_the_table_anywhere_beside_a_sheet_of_notes(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Measured in 2007", "40 mice"]}).to_excel(book, sheet_name="notes")
        LIPID.to_excel(book, sheet_name="lipids", startrow=4, startcol=2)
        book.sheets["lipids"]["A1"] = "Table S1"
    view = read(tmp_path / "book.xlsx")
    assert_holds(view, LIPID)
    assert (view.name, view.key, set_aside(view)) == ("book", "lipids", ["Table S1"])


def test_workbook_with_several_tables_lists_them(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        LIPID.to_excel(book, sheet_name="tall")
        LIPID.T.to_excel(book, sheet_name="wide")
    with pytest.raises(DataError, match=r"(?s)book.xlsx::tall.*book.xlsx::wide"):
        read(tmp_path / "book.xlsx")
    assert_holds(read(f"{tmp_path}/book.xlsx::wide"), LIPID.T)


@pytest.mark.parametrize(("cell", "message"), [("C3", r"row 3, column 3 \(b\): 'oops'"), ("XFD1048576", "needs about")])
def test_workbook_faults(tmp_path, cell, message):
    book = openpyxl.Workbook()
    for row in ["id", "a", "b"], [7, 1, 2], [9, 3, 4], [8, 5, 6]:
        book.active.append(row)
    book.active[cell] = "oops"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(DataError, match=message):
        read(tmp_path / "book.xlsx")


def random_table(rng):
    rows, columns = rng.integers(3, 30), rng.integers(2, 30)
    numbers = rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-12, 12)
    frame = pd.DataFrame(numbers if rng.random() < 0.7 else rng.poisson(3, numbers.shape))
    frame = frame.mask((rng.random(numbers.shape) < rng.choice([0, 0.3])) & (np.arange(columns) > 0))
    stems = ["s", "mouse ", "é,", "a;b", 'q"', "TCGA-A1-", "基因", "x|", "00"]
    frame.index = [f"{stem}{row}" for stem in [rng.choice(stems)] for row in range(rows)]
    frame.columns = [f"{stem}{column}" for stem in [rng.choice(stems)] for column in range(columns)]
    options = {
        "sep": str(rng.choice([",", ";", "\t", " "])),
        "decimal": str(rng.choice([".", ".", ","])),
        "quoting": int(rng.integers(3)),
        "na_rep": str(rng.choice(["", "NA", "NaN"])),
        "index_label": ["", "sample", "Gene", False][rng.integers(4)],
        "lineterminator": str(rng.choice(["\n", "\r\n"])),
    }
    return frame, frame.to_csv(**options)


def test_random_tables_read_back_exactly(saved):
    for seed in range(400):
        frame, text = random_table(np.random.default_rng(seed))
        assert_holds(read(saved(text)), frame)


def test_damaged_tables_are_read_or_refused_but_never_crash(saved):
    outcomes = set()
    for seed in range(1000):
        choose = random.Random(seed)
        text = choose.choice([GCT, GEO + "!series_matrix_table_end\n", "id,a,b\nx,1,2\ny,3.5,4\n", "1 2\n3 4\n"])
        for _ in range(choose.randint(1, 6)):
            at = choose.randrange(len(text) + 1)
            text = text[:at] + choose.choice([*',;\t "\n#.-e1x\0', "NA", ""]) + text[at + choose.choice([0, 1, 9]) :]
        try:
            view = read(saved(text))
        except DataError as error:
            assert "table.csv" in str(error)
            outcomes.add("refused")
        else:
            assert values(view).size and not np.isinf(values(view)).any()
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_a_formatted_cell_far_away_takes_no_room(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        LIPID.to_excel(book, sheet_name="lipids")
        book.sheets["lipids"]["XFD1048576"].number_format = "0.00"
    assert_holds(read(tmp_path / "book.xlsx"), LIPID)
