"""The other estimators, and the error estimate."""

import numpy as np
import pytest
import studies
from models import direct_ajive, distance, model, top
from support import ajive, fit_json, refusal

import ajive_cli

RANKS = {"r": 2, "individual_ranks": (2, 3)}
SHAPES = [(40, (50, 30)), (300, (60, 45)), (90, (300, 130))]


def centred_views(shape, unit_norm=True):
    views, joint = model(1, *shape, mixing=0.6)
    views = [(view - view.mean(axis=0)) * factor for view, factor in zip(views, (1, 3), strict=True)]
    return views, [view / np.linalg.norm(view) for view in views] if unit_norm else views, joint


def least_squares_step(views, joint):
    own = [top(view - joint @ (joint.T @ view), rank) for view, rank in zip(views, (2, 3), strict=True)]
    return top(np.hstack([view - basis @ (basis.T @ view) for view, basis in zip(views, own, strict=True)]), 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_stacked_is_the_svd_of_the_views_side_by_side(shape):
    views, scaled, _ = centred_views(shape)
    assert distance(ajive_cli.fit(views, method="stacked", **RANKS).joint_scores, top(np.hstack(scaled), 2)) < 1e-8


@pytest.mark.parametrize("shape", SHAPES)
def test_oracle_is_algorithm_2(shape):
    views, _, joint = centred_views(shape)
    result = ajive_cli.fit(views, method="oracle", truth=joint, individual_ranks=(2, 3))
    assert distance(result.joint_scores, least_squares_step(views, joint)) < 1e-8
    assert result.diagnostics["truth"]["error"] == pytest.approx(distance(result.joint_scores, joint))


@pytest.mark.parametrize("shape", SHAPES)
def test_jive_is_the_limit_of_alternating_least_squares(shape):
    views, scaled, _ = centred_views(shape)
    joint = direct_ajive(views, 2, (2, 3))[0]
    while distance(joint, joint := least_squares_step(scaled, joint)) > 1e-11:
        pass
    result = ajive_cli.fit(views, method="jive", **RANKS)
    assert distance(result.joint_scores, joint) < 1e-8
    assert result.diagnostics["error"]["estimate"] is None


def test_stacked_fails_on_the_noiseless_example_and_ajive_is_exact():
    joint = np.eye(3)[:, :1]
    views = [joint @ joint.T + 0.3 * np.outer([0, 1, sign], np.ones(3)) for sign in (-1, 1)]
    options = {"r": 1, "individual_ranks": 1, "center": False}
    assert distance(ajive_cli.fit(views, **options).joint_scores, joint) < 1e-12
    assert distance(ajive_cli.fit(views, method="stacked", **options).joint_scores, joint) > 0.2


def test_refined_leaves_the_plateau():
    views, joint = studies.paper_model(0, 20, 20, [0.04] * 2000, hard=True)
    plain, refined = (ajive_cli.fit(views, r=2, signal_ranks=4, method=method) for method in ("ajive", "refined"))
    assert distance(refined.joint_scores, joint) <= 0.25 * distance(plain.joint_scores, joint)
    assert [fit.diagnostics["error"]["regime"] for fit in (plain, refined)] == ["plateau", "more_views_help"]


def test_refined_trusts_the_better_views():
    assert studies.refined_ratio(3, n=200, d=500, sigmas=[0.002, 0.004, 0.025], gamma=1) <= 0.5


@pytest.mark.parametrize("count", [2, 30])
def test_refined_does_no_harm_where_the_biases_cancel(count):
    assert studies.refined_ratio(8, n=40, d=40, sigmas=[0.025] * count, theta=0.1) <= 1.1


def test_the_error_estimate_is_near_the_error():
    grid = studies.settings([(50, 80), (200, 30)], [2, 8], [0.5, 0.25], [2, 5])
    errors = np.vstack([studies.method_errors(("ajive", "refined"), 1, **setting) for setting in grid])
    assert ((np.abs(np.log(errors[..., 1] / errors[..., 0])) < np.log(1.5)).mean(axis=0) >= 0.9).all()


def test_the_terms_of_the_bound_follow_the_model():
    ajive("simulate", "--n", 200, "--d", 300, "--views", 3, "--sigma", 0.004, "--theta", 0.3, "--gamma", 0.25)
    record = fit_json("view1.h5", "view2.h5", "view3.h5")
    ratio = 0.004 / 0.25
    assert record["views"][0]["signal_to_noise"] == pytest.approx(1 / (ratio * np.sqrt(200)), rel=0.1)
    assert record["error"]["first_order"] == pytest.approx(ratio * np.sqrt(200 / 3 + 2 / 0.9), rel=0.1)
    assert record["error"]["second_order"] == pytest.approx(ratio**2 * 200 / (0.3 * 0.9), rel=0.4)
    assert (record["error"]["regime"], record["error"]["views_disagree"]) == ("more_views_help", False)


def test_a_theta_too_small_for_the_noise_is_named():
    ajive("simulate", "--theta", 0.001)
    assert "θ is too small for this noise" in ajive("fit", "view1.h5", "view2.h5", "--r", 2).stdout


@pytest.mark.parametrize(
    "options",
    [
        "--method oracle",
        "--method jive --partial",
        "--method stacked --samples all",
        "--method oracle --truth t --bootstrap 20",
    ],
)
def test_combinations_that_cannot_work_are_refused_by_name(options):
    assert " ".join(options.split()[:2]) in refusal("fit", "a.csv", "b.csv", *options.split(), status=2)
