"""Algorithm 1 against a direct SVD, and what its result must not depend on."""

import numpy as np
import pytest
from models import direct_ajive, distance, distance_between, distance_from_direct, frame, frames, model
from scipy.linalg import subspace_angles
from support import PLAIN, ajive, contents, fit_json, read_matrix, read_table, save_all

import ajive_cli

SHAPES = {"tall": (400, (60, 35)), "wide": (50, (700, 300)), "square": (320, (320, 320)), "small": (30, (25, 40))}


def spread_views(n, widths, noise):
    """Signal values from 1 to 1e6, with joint and individual directions at both ends."""
    rng = np.random.default_rng(5)
    scores = frame(rng, n, 7, np.ones((n, 1)))
    parts = [(scores[:, [0, 2, 1, 3]], [1e6, 1e4, 30, 1]), (scores[:, [4, 5, 0, 6, 1]], [1e6, 1e5, 1e3, 7, 1])]
    views = [own * values @ frame(rng, d, len(values)).T for (own, values), d in zip(parts, widths, strict=True)]
    return [view + noise * rng.standard_normal(view.shape) for view in views]


@pytest.mark.parametrize("suffix", [".csv", ".h5", ".h5ad"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("case", ["plain", "large means", "spread"])
def test_subspaces_are_those_of_a_direct_svd(case, shape, suffix):
    views = spread_views(*SHAPES[shape], noise=0.005) if case == "spread" else model(1, *SHAPES[shape])[0]
    views = [view + 1e6 * (case == "large means") for view in views]
    result = ajive_cli.fit(save_all(frames(views), suffix), r=2, individual_ranks=(2, 3))
    assert distance_from_direct(result, views) < 1e-8


@pytest.mark.parametrize("shape", SHAPES)
def test_noiseless_views_get_their_numerical_rank(shape):
    result = ajive_cli.fit(spread_views(*SHAPES[shape], noise=0))
    assert [view["signal_rank"] for view in result.diagnostics["views"]] == [4, 5]
    assert [view["individual_rank"] for view in result.diagnostics["views"]] == [2, 3]
    assert result.joint_rank == 2


@pytest.mark.parametrize("seed", range(4))
def test_individual_ranks_count_what_is_left_above_the_threshold(seed):
    views = [view - view.mean(axis=0) for view in model(seed, 340, (500, 60), own=(5, 4), strength=0.6)[0]]
    result = ajive_cli.fit(views, r=3, **PLAIN)
    for view, entry, part in zip(views, result.diagnostics["views"], result.views.values(), strict=True):
        threshold = np.linalg.svd(view, compute_uv=False)[entry["signal_rank"] - 1 :][:2].mean()
        left, values, _ = np.linalg.svd(view - result.joint_scores @ (result.joint_scores.T @ view))
        assert distance(part.individual_scores, left[:, : (values > threshold).sum()]) < 1e-8


def test_scaling_and_not_centring():
    views = [view + 3 for view in model(2)[0]]
    ranks = {"r": 2, "individual_ranks": (2, 3)}
    assert distance_from_direct(ajive_cli.fit(views, center=False, **ranks), views, centre=False) < 1e-8
    scaled = [view / view.std(axis=0, ddof=1) for view in views]
    result = ajive_cli.fit(views, scale=True, **ranks)
    assert distance_from_direct(result, scaled) < 1e-8
    assert np.allclose(result.views["view1"].joint_loadings, scaled[0].T @ result.joint_scores)


def test_the_folder_holds_what_the_formulas_give():
    views = model(3, widths=(150, 80, 40), own=(2, 3, 0), mixing=0.6)[0]
    record = fit_json(*save_all(frames(views), ".csv"), "--r", 2, "--signal-ranks", "4,5,2")
    centred = [view - view.mean(axis=0) for view in views]
    joint = read_matrix("ajive_out/joint_scores.csv")
    assert list(joint.columns) == ["joint1", "joint2"] and joint.index.name == "sample"
    variance = read_table("ajive_out/variance_explained.csv").set_index(["view", "component"]).fraction
    for name, view, entry in zip("abc", centred, record["views"], strict=True):
        own, loadings, own_loadings = (
            read_matrix(f"ajive_out/views/{name}/{table}.csv").to_numpy(float)
            for table in ("individual_scores", "joint_loadings", "individual_loadings")
        )
        scores = np.hstack([joint, own])
        assert np.allclose(scores.T @ scores, np.eye(scores.shape[1]), atol=1e-12)
        assert (scores.max(axis=0) >= -scores.min(axis=0)).all()
        assert np.allclose(np.hstack([loadings, own_loadings]), view.T @ scores, rtol=1e-9)
        assert np.allclose(variance[name][:-1], ((view.T @ scores) ** 2).sum(axis=0) / (view**2).sum())
        assert sum(entry["variance"].values()) == pytest.approx(1) == variance[name].sum()
        assert entry["noise_sd"] == pytest.approx(1, rel=0.05)
    bases = [np.linalg.svd(view)[0][:, :rank] for view, rank in zip(centred, (4, 5, 2), strict=True)]
    assert np.allclose(record["joint_spectrum"], np.linalg.svd(np.hstack(bases))[1] ** 2)
    angles = read_table("ajive_out/principal_angles.csv").query("view_a == 'a' and view_b == 'b'")
    assert np.allclose(angles.degrees, np.degrees(subspace_angles(*bases[:2]))[::-1])
    mean_projection = sum(own @ own.T for own in direct_ajive(views, 2, (2, 3, 0))[1]) / 3
    assert record["theta"] == pytest.approx(1 - np.linalg.norm(mean_projection, 2))
    assert np.array_equal(ajive_cli.load("ajive_out").joint_scores, joint)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", ["ajive", "refined", "stacked", "jive"])
def test_order_and_units_do_not_matter(seed, method):
    rng = np.random.default_rng(seed)
    tables = frames(model(seed, int(rng.integers(40, 160)), rng.integers(30, 300, 3), 2, (2, 1, 3))[0])
    first = ajive_cli.fit(tables, method=method)
    moved = {
        name: tables[name].sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng) * 10.0**power
        for name, power in zip("cab", rng.integers(-8, 9, 3), strict=True)
    }
    second = ajive_cli.fit(moved, method=method)
    rows = [second.samples.index(sample) for sample in first.samples]
    assert np.allclose(second.joint_scores[rows], first.joint_scores, atol=1e-7)
    for name in tables:
        assert np.allclose(second.views[name].individual_scores[rows], first.views[name].individual_scores, atol=1e-7)
    assert second.diagnostics["thresholds"] == pytest.approx(first.diagnostics["thresholds"])


def test_a_rerun_repeats_byte_for_byte():
    paths = save_all(frames(model(4, 150, (9000, 400))[0]), ".h5")
    for folder in ("first", "second"):
        ajive("fit", *paths, "-o", folder)
    assert contents("first") == contents("second")


@pytest.mark.parametrize("power", [-150, 150, 300, -300])
@pytest.mark.parametrize("options", [{}, {"scale": True}, {"method": "jive"}, {"bootstrap": 10, "robust": True}])
def test_extreme_units(power, options):
    views = model(5)[0]
    usual, extreme = (ajive_cli.fit(views, **options), ajive_cli.fit([views[0] * 10.0**power, views[1]], **options))
    assert distance_between(usual, extreme) < 1e-8
    unit = 1 if "scale" in options else 10.0**power
    assert np.allclose(extreme.views["view1"].loadings / unit, usual.views["view1"].loadings)
    assert extreme.described("view1")["noise_sd"] / unit == pytest.approx(usual.described("view1")["noise_sd"])


def test_identical_views_share_everything():
    view = model(6)[0][0]
    result = ajive_cli.fit([view, view], rank_rule="screenot")
    assert result.joint_rank == 4
    assert distance(result.joint_scores, np.linalg.svd(view - view.mean(axis=0))[0][:, :4]) < 1e-8
    assert result.principal_angles[:, 3].max() < 1e-9


def test_tied_singular_values():
    rng = np.random.default_rng(7)
    scores = frame(rng, 300, 60, np.ones((300, 1)))
    views = [scores[:, :40] @ frame(rng, 200, 40).T, scores[:, 20:] @ frame(rng, 500, 40).T]
    assert distance(ajive_cli.fit(views).joint_scores, scores[:, 20:40]) < 1e-10


def test_a_view_of_pure_noise_vetoes_nothing():
    views, joint = model(8)
    result = ajive_cli.fit([*views, np.random.default_rng(0).standard_normal((100, 90))])
    assert result.described("view3")["signal_rank"] == 0
    assert distance(result.joint_scores, joint) < 0.3
    assert result.views["view3"].joint_loadings.shape == (90, 2)


@pytest.mark.parametrize("shapes", [[(3, 5), (3, 4)], [(3, 1), (3, 1)], [(40, 1), (40, 60)], [(5, 2000), (5, 3)]])
@pytest.mark.parametrize("options", [{}, {"r": 1}, {"r": 1, "method": "refined"}, {"r": 1, "method": "jive"}])
def test_tiny_views_give_finite_results(shapes, options):
    rng = np.random.default_rng(9)
    views = [rng.standard_normal(shape) for shape in shapes]
    result = ajive_cli.fit(views, **options)
    for (name, part), view in zip(result.views.items(), views, strict=True):
        scores = result.scores_of(name)
        assert np.allclose(scores.T @ scores, np.eye(scores.shape[1]))
        assert np.allclose(part.loadings, (view - view.mean(axis=0)).T @ scores)
        assert part.variance.sum() == pytest.approx(1)


def test_many_views_are_compared_with_the_shared_basis():
    views, _ = model(10, 80, [20] * 60, 1, [1] * 60, strength=6)
    result = ajive_cli.fit(views, r=1, signal_ranks=2)
    assert distance_from_direct(result, views) < 1e-8
    assert result.principal_angles[:, :3].tolist() == [[view, -1, 1] for view in range(60)]
