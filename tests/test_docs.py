"""The docs' commands run, and what they say of the product holds."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from support import ROOT, fit_json, read_table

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
    for script in blocks(page, "python"):
        run(sys.executable, "-c", script)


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


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run python tests/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
