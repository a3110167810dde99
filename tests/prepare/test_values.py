"""Transforms, the choice of features, and values that cannot be used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models import distance_between, distance_from_direct, frames, labelled, model
from scipy import sparse
from support import MICE, ajive, fit_json, read_matrix, refusal, save, save_all, strict_json

import ajive_cli

FORMULAS = {
    "log1p": np.log1p,
    "log-cpm": lambda x: np.log1p(1e6 * x / x.sum(axis=1, keepdims=True)),
    "clr": lambda x: np.log(np.maximum(x, 0.5)) - np.log(np.maximum(x, 0.5)).mean(axis=1, keepdims=True),
    "clr-log1p": lambda x: np.log1p(x) - np.log1p(x).mean(axis=1, keepdims=True),
    "tfidf": lambda x: np.log1p(1e4 * x / x.sum(axis=1, keepdims=True) / x.mean(axis=0)),
}


def counts(seed, n=100, abundance=0.5):
    rng = np.random.default_rng(seed)
    return [rng.poisson(np.exp(view / 4 + rng.normal(0, abundance, view.shape[1]))) for view in model(seed, n)[0]]


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("n", [100, 300])
def test_transforms_follow_their_formulas(name, form, n):
    views = counts(1, n)
    result = ajive_cli.fit([form(view) for view in views], transform=name, scale=True, r=2, signal_ranks=4)
    expected = [FORMULAS[name](view) for view in views]
    assert distance_from_direct(result, [view / view.std(axis=0) for view in expected]) < 1e-8
    assert np.allclose(result.views["view1"].scale, expected[0].std(axis=0, ddof=1))
    assert np.allclose(
        ajive_cli.project(result, [form(view[:7]) for view in views]), result.joint_scores[:7], atol=1e-8
    )


def test_top_and_constant_features_are_left_out_and_reported():
    tables = frames(model(2)[0])
    tables["a"]["flat"], tables["b"]["flat"] = 0.1, 1e6 + 0.1
    record = fit_json(*save_all(tables, ".csv"), "--top-features", "a=30")
    first, second = ({entry["reason"]: entry["labels"] for entry in view["left_out"]} for view in record["views"])
    assert second == {"constant": ["flat"]} and len(first["not among the 30 most variable"]) == 120
    top = tables["a"].var().nlargest(30).index
    assert set(read_matrix("ajive_out/views/a/joint_loadings.csv").index) == set(top)
    assert distance_between(ajive_cli.load("ajive_out"), ajive_cli.fit([tables["a"][top], tables["b"]])) < 1e-8


@pytest.mark.parametrize(("suffix", "form"), [(".h5", None), (".h5ad", sparse.csr_array), (".csv", None)])
@pytest.mark.parametrize("options", [[], ["--transform", "log-cpm"]])
def test_an_infinity_is_named_by_its_cell(suffix, form, options):
    tables = frames([view.astype(float) for view in counts(4)])
    tables["b"].iloc[17, 5] = np.inf
    tables["b"] = tables["b"].iloc[::-1]
    message = refusal("fit", *save_all(tables, suffix, sparse=form), *options)
    assert f"b{suffix}" in message and "b5" in message and (suffix == ".csv" or "'s17'" in message)


def test_a_transform_of_negative_values_is_refused():
    message = refusal("fit", *MICE, "--transform", "log1p")
    assert "gene.csv" in message and "mouse01" in message and "NAME=" in message


def test_a_constant_view_is_refused():
    save(labelled(np.ones((100, 4))), "flat.csv")
    assert "flat.csv: no feature varies" in refusal("fit", save(labelled(model(5)[0][0]), "a.csv"), "flat.csv")


def test_keep_fits_only_those_samples():
    gene, lipid = map(read_matrix, MICE)
    Path("ids.txt").write_text("\n".join(gene.index[5:]))
    record = fit_json(*MICE, "--keep", "ids.txt")
    assert record["views"][0]["left_out"][0]["labels"] == list(gene.index[:5])
    assert distance_between(ajive_cli.load("ajive_out"), ajive_cli.fit([gene[5:], lipid[5:]])) < 1e-10


def test_inspect_counts_and_sums():
    table = read_matrix(MICE[0])
    table.iloc[3, 4] = np.nan
    (found,) = strict_json(ajive("inspect", save(table, "gene.h5"), "--json").stdout)
    assert (found["n_samples"], found["n_features"], found["n_missing"]) == (40, 120, 1)
    assert found["sum"] == pytest.approx(table.sum().sum(), rel=1e-12)
    assert "'mouse01'" in ajive("inspect", "gene.h5").stdout


@pytest.mark.parametrize("name", ["none", "clr", "log-cpm"])
def test_missing_cells_in_a_sparse_view_are_those_of_a_dense_one(name):
    views = [view.astype(float) for view in counts(6, n=300)]
    views[0][np.random.default_rng(0).random(views[0].shape) < 0.05] = np.nan
    dense, thin = (ajive_cli.fit(map_, transform=name) for map_ in (views, [sparse.csr_array(view) for view in views]))
    assert distance_between(dense, thin) < 1e-8


@pytest.mark.parametrize("form", ["counter", "spectrum", "statistics"])
def test_columns_that_are_no_measurements(form):
    lipid = read_matrix(MICE[1])
    if form == "counter":
        lipid.rename_axis("Animal").reset_index().set_axis(pd.RangeIndex(1, 41, name="No")).to_csv("table.csv")
    elif form == "spectrum":
        lipid.T.set_axis(pd.Index(np.linspace(100.25, 900.5, 21).round(4), name="m/z")).to_csv("table.csv")
    else:
        lipid.T.rename_axis("Gene").assign(baseMean=lipid.mean(), Mean=lipid.mean(), SD=lipid.std()).to_csv("table.csv")
    assert distance_between(ajive_cli.fit([MICE[0], "table.csv"], samples="all"), ajive_cli.fit(MICE)) < 1e-8


def test_numbered_ids_beside_the_same_numbers_spelt_and_ordered_otherwise_are_refused():
    gene, lipid = (table.set_axis(pd.RangeIndex(1, 41, name="sample")) for table in map(read_matrix, MICE))
    paths = save(gene, "gene.csv"), save(lipid.rename("M{}".format).sort_index(), "lipid.csv")
    assert "another order" in refusal("fit", *paths)
