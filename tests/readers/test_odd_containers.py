"""Containers that are damaged, held by another program, or in an encoding that ajive does not stream."""

import gzip
from pathlib import Path

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from models import distance_between, frames, model
from scipy import sparse
from support import ajive, refusal, save, save_all

import ajive_cli
from ajive_cli.readers import read_annotations

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

MATRIX = b"%%MatrixMarket matrix coordinate real general\n3 4 3\n1 1 1.5\n2 3 2.5\n3 4 4.5"


@pytest.mark.parametrize("kept", [len(MATRIX), len(MATRIX) - 2, len(MATRIX) - 7, len(MATRIX) - 9])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_matrix_market_file_whose_tail_is_zero_bytes(kept, pack):
    Path("m.mtx").write_bytes(pack(MATRIX[:kept] + bytes(5000)))
    assert "zero bytes" in refusal("inspect", "m.mtx")


@pytest.mark.parametrize("end", [b"", b" ", b"\r"])
def test_a_matrix_market_file_whose_last_line_has_no_end(end):
    Path("m.mtx").write_bytes(MATRIX + end)
    assert "8.5" in ajive("inspect", "m.mtx").stdout


def test_a_file_that_is_open_for_writing_elsewhere_is_not_called_damaged(mice):
    paths = save_all(frames(model(1)[0]), ".h5ad")
    expected, backed = ajive_cli.fit(paths), anndata.read_h5ad(paths[0], backed="r+")
    assert "open for writing in another program" in refusal("fit", *paths)
    for first in backed, paths[0]:
        assert distance_between(ajive_cli.fit([first, paths[1]]), expected) < 1e-12
    backed.file.close()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n", [100, 2000])
def test_backed_modalities_under_any_names(form, n):
    views = model(2, n)[0]
    mudata.MuData({name: anndata.AnnData(form(view)) for name, view in zip("ab", views, strict=True)}).write("m.h5mu")
    backed, expected = mudata.read_h5mu("m.h5mu", backed="r"), ajive_cli.fit(views)
    for given in backed, [backed["a"], backed["b"]], {"b": backed["a"], "a": backed["b"]}:
        assert distance_between(ajive_cli.fit(given), expected) < 1e-8


@pytest.mark.parametrize("key", ["X", "obs", "obs/_index"])
def test_an_encoding_that_nobody_knows_is_refused_by_name(key):
    save(frames(model(3)[0])["a"].rename_axis(None), "a.h5ad", sparse.csr_array)
    with h5py.File("a.h5ad", "r+") as file:
        file[key].attrs["encoding-version"] = "9.0.0"
    message = refusal("inspect", "a.h5ad")
    assert f"a.h5ad::{key} is stored as" in message and "9.0.0" in message and "Upgrade anndata" in message


def test_what_is_not_streamed_is_handed_to_anndata(monkeypatch):
    tables = frames(model(4)[0])
    obs = pd.DataFrame({"group": pd.Categorical(["x", None] * 50), "age": 0.5}, tables["a"].index.astype(object))
    anndata.AnnData(sparse.csc_matrix(tables["a"]), obs).write_h5ad("a.h5ad")
    expected, notes = ajive_cli.fit(["a.h5ad", tables["b"]]), read_annotations("a.h5ad")
    for known in {}, {"dataframe": ("0.2.0",)}:
        monkeypatch.setattr("ajive_cli.readers.store._ENCODINGS", known)
        assert distance_between(ajive_cli.fit(["a.h5ad", tables["b"][::-1]]), expected) < 1e-12
        assert read_annotations("a.h5ad") == notes
