"""The report and its figures."""

import base64
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from models import frames, model
from support import MICE, NUTRIMOUSE, ajive, contents, read_matrix, read_table, refusal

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
    tables = "--annotations", NUTRIMOUSE / "samples.csv", "--gene-sets", NUTRIMOUSE / "sets.gmt"
    ajive("report", mice, *tables, "-o", "page.html", "--figures", "figures")
    page = Page("page.html")
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert len(page.pictures) == len(list(Path("figures").glob("*.svg")))
    for kind in ("agreement", "annotation", "loadings", "heatmap", "sets"):
        assert Path(f"figures/joint1_{kind}.svg").exists()
    for words in (
        "share 4 components",
        "Held-out agreement",
        "genotype",
        "ScreeNOT",
        "CYP3A11",
        "fatty acid oxidation",
        "ajive fit gene=",
    ):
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
    page = Page(ajive_cli.report(result, table, views=views, gene_sets={"<i>s</i>": features[:6]}, out="page.html"))
    assert "<b>$a_b$</b>" in page.text and not re.search("<b>[x$]|<i>", Path("page.html").read_text(encoding="utf-8"))
    drawn = {text for picture in page.pictures for text in picture.itertext()}
    assert {*AWKWARD, "<i>$g$</i>", "<b>$a_b$</b>"} <= drawn
    assert list(mudata.read_h5mu(ajive_cli.export(result, annotations=table)).obs_names) == samples
    assert "[red]é " in ajive("fit", f"[red]é={MICE[0]}", MICE[1]).stdout


def test_figures_for_print_are_the_same_on_every_run_and_spare_other_files():
    ajive_cli.fit(MICE, r=1, signal_ranks=1, out="out")
    arguments = "report", "out", "-o", "page.html", "--figures", "figures", "--figure-format", "pdf", "--force"
    ajive(*arguments)
    first = contents("figures")
    assert all(file.startswith(b"%PDF") for file in first.values()) and Path("joint1_heatmap.pdf") in first
    ajive(*arguments)
    assert contents("figures") == first
    Path("figures/scree.pdf").write_bytes(b"%PDF-1.4 my own")
    assert "scree.pdf" in refusal(*arguments)


def test_a_large_result_makes_a_small_page():
    rng = np.random.default_rng(0)
    views = frames(model(0, 5000, (200, 150, 120), 15, (40, 40, 40))[0])
    result = ajive_cli.fit(views, r=15, individual_ranks=40)
    table = result.scores().apply(lambda scores: pd.qcut(scores + rng.normal(0, 0.01, 5000), 4, list("abcd")))
    table = table.assign(days=rng.exponential(np.exp(50 * result.scores().joint2)), died=rng.integers(0, 2, 5000))
    sets = {name: column.nlargest(20).index for name, column in result.loadings("a").items()}
    path = ajive_cli.report(result, table, views=views, gene_sets=sets, time="days", event="died", out="page.html")
    assert path.stat().st_size < 5e6 and "hazard ratio" in Page(path).text
