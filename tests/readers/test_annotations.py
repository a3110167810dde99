"""Tables about the samples."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest

from ajive_cli.errors import DataError
from ajive_cli.readers import read_annotations, read_ids

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

OBS = pd.DataFrame(
    {"diet": pd.Categorical(["None", None, "fish oil"]), "weight": [20.5, 21.25, np.nan], "litter": [1, 2, 2]},
    index=["007", "NA", "m 3"],
)
EXPECTED = {
    "sample": ["007", "NA", "m 3"],
    "diet": ["None", None, "fish oil"],
    "weight": ["20.5", "21.25", None],
    "litter": ["1", "2", "2"],
}
WRITERS = {
    "CSV": lambda path: OBS.to_csv(path),
    "decimal commas": lambda path: OBS.to_csv(path, sep=";", decimal=",", na_rep="NA"),
    "write.table": lambda path: OBS.to_csv(path, sep=" ", quoting=2, index_label=False, na_rep="NA"),
    "comments": lambda path: path.write_text("#a\tb\tc\td\n#1\t1\t1\t1\n" + OBS.to_csv(sep="\t")),
    "title": lambda path: path.write_text("Mice of 2007,,,\nBy,Ann,,\n" + OBS.to_csv()),
    "xlsx": lambda path: OBS.to_excel(path, startrow=2, startcol=1),
    "h5ad": lambda path: anndata.AnnData(obs=OBS).write_h5ad(path),
    "Zarr": lambda path: anndata.AnnData(obs=OBS).write_zarr(path),
}


@pytest.mark.parametrize("form", WRITERS)
def test_annotations_from_files(tmp_path, form):
    WRITERS[form](tmp_path / "table.xlsx")
    assert read_annotations(tmp_path / "table.xlsx") == EXPECTED


def test_annotations_from_objects():
    assert read_annotations(OBS) == read_annotations(anndata.AnnData(obs=OBS)) == EXPECTED


def test_a_modalitys_columns_join_those_of_its_mudata(tmp_path):
    data = mudata.MuData({"rna": anndata.AnnData(np.ones((3, 1)), obs=OBS)})
    data.write_h5mu(tmp_path / "cells.h5mu")
    for table in data, tmp_path / "cells.h5mu":
        columns = read_annotations(table)
        assert columns.get("rna:diet", columns.get("diet")) == EXPECTED["diet"]
    assert read_annotations(f"{tmp_path}/cells.h5mu::rna") == EXPECTED


def test_a_short_row_of_annotations_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text("id,diet,sex\na,fish,f\nb,m\nc,sun,m\n")
    with pytest.raises(DataError, match="line 3"):
        read_annotations(tmp_path / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        "m 1\nm 2\nNA\n",
        "\ufeff# kept\r\nm 1\r\n\r\nm 2 \r\nNA",
        'sample,diet\n"m 1",fish\nm 2,sun\nNA,sun\n',
        "\tdiet\nm 1\tfish\nm 2\tsun\nNA\tsun\n",
    ],
)
def test_ids(tmp_path, text):
    (tmp_path / "keep.txt").write_bytes(text.encode())
    assert read_ids(tmp_path / "keep.txt") == ["m 1", "m 2", "NA"]
