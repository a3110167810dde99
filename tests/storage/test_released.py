"""Files that a release wrote open in this one, and give the numbers that they gave then.

`released/version_1` has two results and three summaries of small model data, and in `expected.npz` what that release's
commands made of them. One fit had log-cpm, clr, gaps, --samples all, --partial and --bootstrap; the other tfidf, log1p,
--scale, --robust, --top-features and --method refined.
"""

import json
from pathlib import Path

import h5py
import mudata
import numpy as np
import pytest
from support import PLAIN_FLAGS, ROOT, ajive, fit_json, read_matrix, read_table

import ajive_cli

OLD = ROOT / "tests" / "released" / "version_1"
EXPECTED = np.load(OLD / "expected.npz")
VIEWS = [OLD / f"{name}.csv" for name in "abc"]

each_result = pytest.mark.parametrize("name", ["subsets", "robust"])


def same(found, key):
    np.testing.assert_allclose(np.asarray(found, dtype=float), EXPECTED[key], rtol=1e-7, atol=1e-10)


def holds(new, old):
    """Whether every key of `old` is in `new`, with its value."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@each_result
def test_a_result_opens_whole_and_can_be_saved_again(name):
    ajive_cli.save(ajive_cli.load(OLD / f"{name}.h5"), "again")
    with h5py.File(OLD / f"{name}.h5") as file:
        for result in ajive_cli.load(OLD / f"{name}.h5"), ajive_cli.load("again"):
            assert holds(result.diagnostics, json.loads(file["diagnostics"][()]))
            assert np.array_equal(result.joint_scores, file["joint_scores"])
            for array in set(file["views"]) - {"names", "features"}:
                joined = np.concatenate([getattr(view, array).ravel() for view in result.views.values()])
                assert np.array_equal(joined, file[f"views/{array}/values"]), array


@each_result
def test_project(name):
    new = [f"{view}={OLD}/new_{view}.csv" for view in "abc"]
    same(read_matrix(ajive("project", OLD / f"{name}.h5", *new).stdout), f"{name}/project")
    same(read_matrix(ajive("project", OLD / f"{name}.h5", new[1]).stdout), f"{name}/project_b")


@each_result
def test_features(name):
    same(read_table(ajive("features", OLD / f"{name}.h5", *VIEWS).stdout)[["loading", "p", "q"]], f"{name}/features")


@each_result
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_exports_and_report(name):
    stored = OLD / f"{name}.h5"
    ajive("export", stored, *VIEWS, "--format", "matrices", "-o", "parts")
    for view in "abc":
        with h5py.File(f"parts/{view}.h5") as file:
            for kind in ("joint", "individual", "residual"):
                same(file[kind][:3], f"{name}/matrices/{view}/{kind}")
    with h5py.File(stored) as file:
        assert np.array_equal(mudata.read_h5mu(ajive_cli.export(stored)).obsm["X_ajive"], file["joint_scores"])
    ajive("report", stored, "-o", "page.html")
    words = "transformed by log-cpm" if name == "subsets" else "transformed by tfidf, reduced to the 30 most variable"
    assert words in Path("page.html").read_text(encoding="utf-8")


def test_summaries_fit():
    fit_json(*(OLD / f"summary_{view}.h5" for view in "abc"), "--samples", "all", "--partial", *PLAIN_FLAGS)
    same(read_matrix("ajive_out/joint_scores.csv"), "summaries/joint_scores")
    same(read_matrix("ajive_out/partial_scores.csv"), "summaries/partial_scores")
