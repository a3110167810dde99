"""The report and the exports, read by the tools that they are for."""

import base64
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import anndata
import h5py
import mudata
import numpy as np
import pytest
import studies
from models import frames, model
from support import MICE, NUTRIMOUSE, ajive, read_matrix, read_table, refusal, save, save_all, strict_json

import ajive_cli

AWKWARD = ["<b>x</b>", "$a_b$", "../x", "=1+1", 'say "a, b"', "[red]é", "_hidden"]
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(Path(path).read_text(encoding="utf-8"))
        pictures = {link for link in self.links if link.startswith("data:image/svg")}
        self.pictures = [ElementTree.fromstring(base64.b64decode(link.partition(",")[2])) for link in pictures]

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_offline(mice):
    ajive("report", mice, "--annotations", NUTRIMOUSE / "samples.csv", "-o", "page.html", "--figures", "figures")
    page = Page("page.html")
    assert all(link.startswith("data:") for link in page.links)
    assert len(page.pictures) == len(list(Path("figures").glob("*.svg"))) == 7
    for words in ("share 4 components", "Held-out agreement", "genotype", "ScreeNOT", "CYP3A11", "ajive fit gene="):
        assert words in page.text
    assert "no such column" in refusal(
        "report", mice, "--annotations", NUTRIMOUSE / "samples.csv", "--color-by", "x", "-o", "p"
    )


@pytest.mark.parametrize(
    "views", [model(1, r=0)[0], model(1, r=0, own=(0, 0))[0], model(1, 150, [30] * 30, 1, [1] * 30)[0]]
)
def test_reports_and_exports_of_unusual_results(views):
    result = ajive_cli.fit(frames(views) if len(views) == 2 else views, out="out", report=True)
    assert f"joint rank {result.joint_rank}" in Page("out/report.html").text
    assert mudata.read_h5mu(ajive_cli.export("out")).obsm["X_ajive"].shape == result.joint_scores.shape
    assert anndata.read_h5ad(ajive_cli.export("out", format="h5ad")).n_obs == len(result.samples)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_chromium_opens_the_report_without_an_error(mice):
    ajive("report", mice, "-o", "page.html")
    quiet = [
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    options = ["--headless", "--disable-gpu", "--enable-logging=stderr", "--user-data-dir=profile", *quiet]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    address = Path("page.html").resolve().as_uri()
    done = subprocess.run(["chromium", *options, "--dump-dom", address], capture_output=True, text=True, timeout=120)
    assert "share 4 components" in done.stdout and "CONSOLE" not in done.stderr


def test_labels_stay_text():
    first, second = frames(model(2, widths=(12, 80), own=(1, 1), strength=6)[0]).values()
    samples, features = [*AWKWARD, *first.index[7:]], [*AWKWARD, *(f"{label}2" for label in AWKWARD[:5])]
    views = {"../x": first.set_axis(samples).set_axis(features, axis=1), "<b>$a_b$</b>": second.set_axis(samples)}
    result = ajive_cli.fit(views, out="deep/out")
    assert [path.name for path in Path("deep").iterdir()] == ["out"] and len(
        list(Path("deep/out/views").iterdir())
    ) == 2
    assert list(ajive_cli.load("deep/out").samples) == samples
    for table, labels in ("joint_scores", samples), ("views/%2E.%2Fx/joint_loadings", features):
        assert list(read_matrix(f"deep/out/{table}.csv").index) == [re.sub("^=", "'=", label) for label in labels]
    assert set(read_table("deep/out/variance_explained.csv")["view"]) == set(views)
    table = first.set_axis(samples).iloc[:, :0].assign(**{"<i>$g$</i>": np.resize(AWKWARD, 100)})
    page = Page(ajive_cli.report(result, table, out="page.html"))
    assert "<b>$a_b$</b>" in page.text and not re.search("<b>[x$]|<i>", Path("page.html").read_text(encoding="utf-8"))
    drawn = {text for picture in page.pictures for text in picture.itertext()}
    assert {*AWKWARD, "<i>$g$</i>", "<b>$a_b$</b>"} <= drawn
    assert list(mudata.read_h5mu(ajive_cli.export(result, annotations=table)).obs_names) == samples
    assert "[red]é " in ajive("fit", f"[red]é={MICE[0]}", MICE[1]).stdout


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
