"""--force replaces what ajive wrote, and nothing else."""

import shutil
from pathlib import Path

import anndata
import h5py
import mudata
import pytest
from models import frames, model
from support import MICE, NUTRIMOUSE, ROOT, ajive, contents, refusal, save, save_all

import ajive_cli

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

WRITERS = {
    "f.csv": ["features", "RESULT", "-o", "f.csv"],
    "a.csv": ["associate", "RESULT", NUTRIMOUSE / "samples.csv", "-o", "a.csv"],
    "p.csv": ["project", "RESULT", MICE[0], "-o", "p.csv"],
    "e.csv": ["export", "RESULT", "-o", "e.csv"],
    "e.json": ["export", "RESULT", "-o", "e.json"],
    "e.h5ad": ["export", "RESULT", "-o", "e.h5ad"],
    "e.h5mu": ["export", "RESULT", "-o", "e.h5mu"],
    "m/gene.h5": ["export", "RESULT", "--format", "matrices", "-o", "m"],
    "r.html": ["report", "RESULT", "-o", "r.html"],
    "figures/scree.svg": ["report", "RESULT", "-o", "r.html", "--figures", "figures"],
    "s.h5": ["summarize", MICE[0], "-o", "s.h5"],
    "view1.h5": ["simulate"],
    "view2.csv": ["simulate", "--format", "csv"],
    "view2.h5ad": ["simulate", "--format", "h5ad"],
    "x/example.svg": ["experiment", "example", "-o", "x"],
    "out/joint_scores.csv": ["fit", *MICE, "--no-tables", "-o", "out"],
}


def put(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize("path", WRITERS)
def test_every_command_replaces_its_own_file_and_refuses_the_users(mice, path):
    command = [mice if word == "RESULT" else word for word in WRITERS[path]]
    ajive(*command)
    ajive(*command, "--force")
    put(path)
    before = contents(".")
    message = refusal(*(word for word in command if word != "--no-tables"), "--force")
    assert Path(path).name in message and "--force" not in message and contents(".") == before


def test_the_users_own_mudata_is_never_replaced(mice):
    data = mudata.MuData({name: anndata.AnnData(table) for name, table in frames(model(1)[0]).items()})
    data.write_h5mu("mine.h5mu")
    before = contents(".")
    assert "--force" not in refusal("export", mice, "-o", "mine.h5mu")
    with pytest.raises(ajive_cli.DataError, match="only its own files"):
        ajive_cli.export(ajive_cli.fit(mudata.read_h5mu("mine.h5mu")), out="mine.h5mu", force=True)
    assert contents(".") == before


@pytest.mark.parametrize("name", ["x.h5mu", "x.h5ad"])
def test_an_export_that_the_user_has_saved_again_is_theirs(mice, name):
    data = mudata.read(str(ajive_cli.export(mice, out=name)))
    data.obs["cluster"] = range(40)
    data.write(name)
    refusal("export", mice, "-o", name, "--force")


def as_version_1(folder):
    """Version 1 wrote fewer tables, and no list of them."""
    for table in ("components.csv", "sample_weights.csv"):
        Path(folder, table).unlink()
    shutil.copy(ROOT / "tests" / "released" / "result_v1.h5", f"{folder}/result.h5")


def with_a_damaged_result(folder):
    put(f"{folder}/result.h5", "cut short")


@pytest.mark.parametrize("change", [str, as_version_1, with_a_damaged_result])
def test_a_second_fit_keeps_what_only_looks_like_ajives(mice, change):
    shutil.copytree(mice, "out")
    change("out")
    shutil.copytree("out/views/gene", "out/views/gene_backup")
    for path in ("views/mine/outliers.csv", "views/gene/outliers.csv", "report.html", "partial_scores.csv"):
        put(f"out/{path}")
    mine = {path: text for path, text in contents("out").items() if text == b"mine" or "gene_backup" in path.parts}
    ajive("fit", f"rna={MICE[0]}", MICE[1], "-o", "out", "--force", "--r", 1)
    after = contents("out")
    assert len(mine) == 7 and mine.items() <= after.items()
    assert ajive_cli.load("out").joint_rank == 1 and Path("views/gene/joint_loadings.csv") not in after
    assert "report.html" in refusal("report", "out")
    assert "gene_backup" in refusal("fit", f"gene_backup={MICE[0]}", MICE[1], "-o", "out", "--force")
    assert contents("out") == after


def test_a_list_of_files_reaches_nothing_outside_its_folder(mice):
    shutil.copytree(mice, "out")
    put("precious.txt")
    with h5py.File("out/result.h5", "r+") as file:
        file["files"][-2:] = ["../precious.txt", str(Path("precious.txt").absolute())]
    ajive("fit", *MICE, "-o", "out", "--force", "--no-tables")
    assert Path("precious.txt").exists()


def test_matrices_never_replace_an_input_that_has_another_views_name():
    first, second = frames(model(2)[0]).values()
    save(first, "b.h5"), save(second, "other.h5")
    ajive("fit", "a=b.h5", "b=other.h5")
    assert "is an input" in refusal("export", "ajive_out", "--format", "matrices", "-o", ".", "--force")


def test_nor_earlier_matrices_that_are_now_inputs():
    ajive("fit", *save_all(frames(model(2)[0]), ".csv"))
    ajive("export", "ajive_out", "--format", "matrices", "-o", "parts")
    ajive("fit", "a=parts/b.h5::residual", "b=parts/a.h5::residual", "--force")
    assert "is an input" in refusal("export", "ajive_out", "--format", "matrices", "-o", "parts", "--force")
