"""The docs' commands run, and what they say of the product holds."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import reference
from scipy import sparse
from support import ROOT, fit_json, read_matrix, read_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def run(*command):
    """In a stand-in for the source folder, with ajive on the path."""
    for name in ("sample_data", "docs"):
        if not Path(name).exists():
            Path(name).symlink_to(ROOT / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands_run_and_print_what_is_shown(page):
    printed = run("bash", "-e", "-c", "".join(blocks(page, "sh"))).split()
    for shown in blocks(page, "text"):
        if shown.startswith("The "):
            assert " ".join(shown.split()) in " ".join(printed)


def test_the_python_page_runs():
    run(sys.executable, "-c", "".join(blocks(ROOT / "docs" / "python.md", "python")) + "assert accuracy.mean() > 0.8")


def write_10x(path, rng, n):
    """Three cell types, of which the genes tell only the first. Each barcode ends in its cell's type."""
    types, profiles = rng.integers(3, size=n), np.random.default_rng(0).normal(0, 0.8, (3, 330))
    profiles[2, :300] = profiles[1, :300]
    counts = sparse.csr_array(
        rng.poisson(np.exp(profiles[types] + np.repeat([-1, 2], [300, 30]) + rng.normal(0, 0.4, (n, 1))))
    )
    names, kinds = np.array([f"G{number}" for number in range(330)], "S"), [b"Gene Expression", b"Antibody Capture"]
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.update(data=counts.data.astype(np.int32), indices=counts.indices, indptr=counts.indptr, shape=(330, n))
        group["barcodes"] = np.array([f"cell{row}-{kind}" for row, kind in enumerate(types)], "S")
        features = {"id": names, "name": names, "feature_type": np.repeat(kinds, [300, 30]), "genome": names}
        group.create_group("features").update(features)


def test_the_single_cell_recipes_find_the_types_and_pass_them_on():
    pytest.importorskip("muon")
    rng = np.random.default_rng(1)
    write_10x("filtered_feature_bc_matrix.h5", rng, 240)
    write_10x("new_feature_bc_matrix.h5", rng, 60)
    ending = "rna.obs.leiden.to_csv('fitted.csv'); places.label.to_csv('new.csv')"
    run(sys.executable, "-c", "".join(blocks(ROOT / "docs" / "cells.md", "python")) + ending)
    labels = pd.concat([read_matrix(name).iloc[:, 0] for name in ("fitted.csv", "new.csv")])
    assert len(labels) == 300 and len(set(zip(labels, labels.index.str[-1], strict=True))) == labels.nunique()


def test_the_readmes_first_command_fits():
    (arguments,) = re.findall(
        r"^python3 .*\.venv/bin/(ajive fit .*)", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE
    )
    assert "joint rank 4" in run("bash", "-c", arguments)


@pytest.mark.parametrize("suffix", ["h5", "h5ad"])
def test_the_simulated_sample_data_fits_its_truth(suffix):
    folder = ROOT / "sample_data" / "simulated"
    assert fit_json(*sorted(folder.glob(f"view?.{suffix}")), "--truth", folder / "truth.h5")["truth"]["error"] < 0.15


def test_the_snakemake_recipe_runs():
    pytest.importorskip("snakemake")
    (command,) = re.findall("^snakemake .*", (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8"), re.MULTILINE)
    run("bash", "-c", command)
    assert Path("results/report.html").exists() and "diet" in set(read_table("results/associations.csv").covariate)
    record = json.loads(Path("results/fit/diagnostics.json").read_text())
    assert [(view["name"], view["scaled"]) for view in record["views"]] == [("genes", True), ("lipid", False)]


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_references_are_current(name):
    assert (reference.DOCS / name).read_text(encoding="utf-8") == reference.PAGES[name](), (
        "run python tests/reference.py"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
