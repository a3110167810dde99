"""ajive simulate and ajive experiment."""

from pathlib import Path
from xml.etree import ElementTree

import anndata
import h5py
import numpy as np
import pytest
from support import ajive, contents, fit_json, read_matrix, read_table, refusal

import ajive_cli


def truth(name):
    with h5py.File("truth.h5") as file:
        return file[name][()]


def test_simulate_then_fit_as_typed():
    ajive("simulate")
    assert "joint rank 2" in ajive("fit", "view1.h5", "view2.h5", "--r", 2).stdout
    assert 0 < fit_json("view1.h5", "view2.h5", "--truth", "truth.h5")["truth"]["error"] < 0.15


@pytest.mark.parametrize(
    ("theta", "options"),
    [
        (0.5, {}),
        (0.001, {"loadings": "shared"}),
        (0.3, {"loadings": "hard", "r": 1, "individual_ranks": (3, 2)}),
        (0.6, {"d": (30, 500, 80), "individual_ranks": (1, 4, 2), "format": "csv"}),
        (0.7, {"views": 40, "n": 20, "d": 20, "format": "h5ad"}),
    ],
)
def test_without_noise_the_fit_is_exact_and_theta_is_the_one_asked_for(theta, options):
    *views, true = ajive_cli.simulate(sigma=0, theta=theta, **options)
    result = ajive_cli.fit(views, truth=true)
    assert result.diagnostics["truth"]["error"] < 1e-10
    assert result.theta == pytest.approx(theta, abs=1e-9)


def test_the_formats_hold_the_same_model_data():
    for form in ("h5", "csv", "h5ad"):
        ajive("simulate", "--format", form, "--loadings", "hard", "--sigma", 0.1, "--force")
    with h5py.File("view2.h5") as file:
        values = file["X"][()]
    assert np.array_equal(read_matrix("view2.csv"), values)
    assert anndata.read_h5ad("view2.h5ad").to_df().equals(read_matrix("view2.csv"))
    v, u, w = (truth(f"views/view2/{name}") for name in ("joint_loadings", "individual_scores", "individual_loadings"))
    assert (values - truth("joint_scores") @ v.T - u @ w.T).std() == pytest.approx(0.1, rel=0.03)
    assert np.allclose(v.T @ w, 0.5 * 0.6 * np.eye(2)) and np.array_equal(v, truth("views/view1/joint_loadings"))


def test_simulate_overwrites_nothing_without_force():
    Path("view2.h5").write_text("mine")
    assert "view2.h5" in refusal("simulate")
    assert Path("view2.h5").read_text() == "mine"


@pytest.mark.parametrize(
    "options",
    [
        "--theta 0.6",
        "--n 5",
        "--d 3",
        "--views 1",
        "--sigma -1",
        "--sigma nan",
        "--d 5,6,7 --views 2",
        "--n 10000000000",
        "--format xls",
    ],
)
def test_models_out_of_reach_are_refused(options):
    assert options.split()[0] in refusal("simulate", *options.split(), status=2)


def test_a_figure_has_the_papers_slopes_and_is_seeded():
    for folder in ("first", "second"):
        ajive("experiment", "figure4", "--trials", 6, "-o", folder)
    assert contents("first") == contents("second")
    table = read_table("first/figure4.csv")
    slopes = [np.polyfit(np.log(own.value), np.log(own.error), 1)[0] for _, own in table.groupby("panel")]
    assert slopes == pytest.approx([0, 1], abs=0.1)
    assert ElementTree.parse("first/figure4.svg").getroot().tag.endswith("svg")


def test_the_example():
    ajive("experiment", "example")
    errors = read_table("ajive_experiments/example.csv").groupby("method").error
    assert errors.max()["ajive"] < 1e-10 and errors.min()["stacked"] > 0.005


def test_a_sweep_of_ones_own_shows_the_plateau_and_what_beats_it():
    model = ["--n", 20, "--d", 20, "--sigma", 0.03, "--loadings", "hard", "--trials", 2]
    ajive("experiment", "sweep", "--vary", "views=200,1600", "--methods", "ajive,refined,oracle,stacked,jive", *model)
    errors = read_table("ajive_experiments/sweep.csv").pivot(index="value", columns="method", values="error")
    fall = errors.loc[1600] / errors.loc[200]
    assert fall["ajive"] > 0.8 and fall["stacked"] > 0.9 and fall["refined"] < 0.55


@pytest.mark.parametrize(
    "arguments",
    [
        "figure9",
        "figure1 --n 50",
        "sweep",
        "sweep --vary tau=1,2",
        "sweep --vary n=x",
        "sweep --vary n=9 --methods pca",
    ],
)
def test_wrong_experiments_are_refused(arguments):
    assert "Error" in refusal("experiment", *arguments.split(), status=2)
