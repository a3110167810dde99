"""The exports, read by the tools that they are for."""

import subprocess
import sys
from pathlib import Path

import anndata
import h5py
import mudata
import numpy as np
import pytest
import studies
from models import frames, model
from support import NUTRIMOUSE, ajive, read_matrix, read_table, refusal, save, save_all, strict_json

import ajive_cli

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def test_mudata_and_anndata_hold_the_result():
    tables, options = studies.damaged(
        "missing samples", model(3, 150, (90, 80, 60), own=(2, 3, 1))[0], np.random.default_rng(0)
    )
    result = ajive_cli.fit(tables, out="out", **options)
    save(tables["a"].iloc[:, :1].assign(group=np.resize(["x", "y"], 120)), "notes.csv")
    for name in ("all.h5mu", "all.h5ad"):
        ajive("export", "out", "-o", name, "--annotations", "notes.csv")
    together, flat, part = mudata.read_h5mu("all.h5mu"), anndata.read_h5ad("all.h5ad"), result.views["b"]
    for data in (together, flat):
        assert list(data.obs_names) == result.samples and np.array_equal(data.obsm["X_ajive"], result.joint_scores)
        assert np.array_equal(data.varm["ajive"][90:170], part.joint_loadings)
        assert data.uns["ajive"]["theta"] == result.theta
        assert strict_json(data.uns["ajive"]["diagnostics_json"]) == result.diagnostics
        assert data.obs.group.isna().sum() == 30 and np.array_equal(data.obs.a0[:120], tables["a"].a0)
    assert list(together["b"].obs_names) == result.samples_of("b")
    assert np.array_equal(together["b"].obsm["X_ajive_individual"], part.individual_scores)
    assert np.array_equal(flat.obsm["X_ajive_individual_b"][part.rows], part.individual_scores)
    together[:10].copy().write("again.h5mu")
    flat[:10].copy().write_h5ad("again.h5ad")


@pytest.mark.parametrize("n", [100, 30_000])
def test_the_matrices_add_up_to_the_centred_view(n):
    tables = frames(model(4, n, (60, 50))[0])
    tables["b"].iloc[3, 4] = np.nan
    save_all({"a": tables["a"], "b": tables["b"].sample(frac=1, random_state=0)}, ".h5")
    ajive("fit", "a.h5", "b.h5", "--no-tables")
    ajive("export", "ajive_out", "--format", "matrices", "-o", "parts")
    result = ajive_cli.load("ajive_out")
    for name, table in tables.items():
        with h5py.File(f"parts/{name}.h5") as file:
            joint, individual, residual = (file[kind][()] for kind in ("joint", "individual", "residual"))
        assert np.allclose(joint, result.joint_scores @ result.views[name].joint_loadings.T)
        assert np.allclose(joint + individual + residual, table - result.views[name].centre, equal_nan=True)
        assert np.allclose(result.views[name].centre, table.mean(), atol=0.1)


def test_the_views_own_scores_average_to_the_joint_scores(mice):
    ajive("export", mice, "-o", "own.csv")
    own = read_table("own.csv")
    assert np.allclose(own.drop(columns="view").groupby("sample").mean(), read_matrix(mice / "joint_scores.csv"))


def test_multiqc_section(mice):
    ajive("export", mice, "--format", "multiqc")
    section = strict_json(Path("ajive_mqc.json").read_text())
    assert section["plot_type"] == "bargraph" and sum(section["data"]["gene"].values()) == pytest.approx(100)


def test_multiqc_renders_the_section(mice):
    pytest.importorskip("multiqc")
    ajive("export", mice, "--format", "multiqc")
    subprocess.run([sys.executable, "-m", "multiqc", "--no-version-check", "--no-ai", "--strict", "."], check=True)
    assert "share 4 components" in Path("multiqc_report.html").read_text(encoding="utf-8")
    assert "lipid" in Path("multiqc_data/multiqc_data.json").read_text(encoding="utf-8")


def test_scanpy_plots_the_export(mice):
    scanpy = pytest.importorskip("scanpy")
    data = scanpy.read_h5ad(ajive_cli.export(mice, format="h5ad", annotations=NUTRIMOUSE / "samples.csv"))
    axes = scanpy.pl.embedding(data, "ajive", color="genotype", show=False)
    assert np.allclose(axes.collections[0].get_offsets(), read_matrix(mice / "joint_scores.csv").iloc[:, :2])


def test_no_command_writes_over_an_input():
    paths = save_all(frames(model(5)[0]), ".h5ad")
    ajive("fit", *paths)
    for arguments in (
        ["export", "ajive_out"],
        ["features", "ajive_out"],
        ["report", "ajive_out"],
        ["summarize", "a.h5ad"],
    ):
        assert "is an input" in refusal(*arguments, "-o", "a.h5ad", "--force")
    assert "is an input" in refusal("project", "ajive_out", "a.h5ad", "-o", "ajive_out/result.h5", "--force")
