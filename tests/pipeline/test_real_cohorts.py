"""The defaults under what real cohorts have: uneven samples, replicates, removed means, and no gap in the spectrum."""

import re
from pathlib import Path

import cohorts
import h5py
import nuisances
import numpy as np
import pytest
import studies
from models import distance, distance_between, frame, frames, model, noise, top, view_of
from scipy import sparse, stats
from support import PLAIN, ajive, fit_json, needs_public_data, read_matrix, read_table, refusal, save_all

import ajive_cli
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import ViewSummary
from ajive_cli.ranks.joint.overlap import Overlap
from ajive_cli.subspace.signals import Signals

SMALL = nuisances.SHAPES[:3]
RANKS = {"r": 2, "individual_ranks": (2, 3)}


def uneven(seed=0, n=100, widths=(400, 150), alike=True):
    """Model views whose samples differ in noise, the true joint basis, and each view's noise levels."""
    rng = np.random.default_rng(seed)
    signals, joint = model(seed, n, widths, own=(2, 3, 1)[: len(widths)], strength=4, kind="none")
    levels = rng.lognormal(0, 0.6, (1 if alike else len(widths), n)) * np.ones((len(widths), 1))
    views = [
        signal + own[:, None] * rng.standard_normal(signal.shape) for signal, own in zip(signals, levels, strict=True)
    ]
    return views, joint, levels


@pytest.mark.parametrize("nuisance", nuisances.NUISANCES)
def test_a_nuisance_invents_nothing_and_hides_nothing(nuisance):
    assert (nuisances.joint_ranks(nuisance, 0, 7, SMALL) > 0).mean() <= 0.05
    if nuisance not in ("Cauchy noise", "triplicates"):
        assert (nuisances.joint_ranks(nuisance, 2, 7, SMALL) == 2).mean() >= 0.9


@pytest.mark.parametrize("shape", [(12, (40, 500)), (60, (20_000, 11)), (150, (150, 80)), (30_000, (150, 20))])
@pytest.mark.parametrize("kind", ["normal", "unequal"])
def test_even_noise_is_not_weighted(shape, kind):
    views = model(1, *shape, kind=kind)[0]
    result = ajive_cli.fit(views, out="out")
    assert all((view.sample_weights == 1).all() for view in result.views.values())
    assert np.array_equal(result.joint_scores, ajive_cli.fit(views, weights="none").joint_scores)
    assert not Path("out/sample_weights.csv").exists()


@pytest.mark.parametrize(("n", "widths"), [(100, (2000, 150)), (30_000, (300, 140))])
def test_weights_are_the_inverse_of_the_noise_variance(n, widths):
    views, _, levels = uneven(n=n, widths=widths, alike=False)
    for part, own in zip(ajive_cli.fit(views).views.values(), levels, strict=True):
        expected = np.minimum((np.median(own) / own) ** 2, 3)
        assert np.median(np.abs(np.log(part.sample_weights / expected))) < 0.15


def test_the_weighted_fit_follows_its_formulas():
    views = uneven(alike=False)[0]
    result = ajive_cli.fit(views, **RANKS)
    weights = [part.sample_weights[:, None] for part in result.views.values()]
    common = 2 / (1 / weights[0] + 1 / weights[1])

    def whitened(values, w):
        return np.sqrt(w) * (values - (w * values).sum(axis=0) / w.sum())

    own = [top(whitened(view, w), rank) / np.sqrt(w) for view, w, rank in zip(views, weights, (4, 5), strict=True)]
    joint = top(np.hstack([np.linalg.qr(whitened(scores, common))[0] for scores in own]), 2) / np.sqrt(common)
    assert distance(result.joint_scores, np.linalg.qr(joint - joint.mean(axis=0))[0]) < 1e-8
    for name, view, w in zip(result.views, views, weights, strict=True):
        scores = result.scores_of(name)
        assert np.allclose(scores.T @ scores, np.eye(scores.shape[1])) and np.allclose(scores.sum(axis=0), 0)
        loadings, missed, *_ = np.linalg.lstsq(whitened(scores, w), whitened(view, w))
        assert np.allclose(result.views[name].loadings, loadings.T)
        assert result.views[name].variance[-1] == pytest.approx(missed.sum() / (whitened(view, w) ** 2).sum())


def test_weights_halve_the_error():
    assert nuisances.weighted_error_ratio(4, [(100, (2000, 1000))]) <= 0.5


@pytest.mark.parametrize("method", ["ajive", "refined", "stacked", "jive"])
@pytest.mark.parametrize("options", [{}, {"center": False}, {"scale": True}])
def test_weighted_samples_project_onto_their_scores(method, options):
    views, joint, _ = uneven(1, alike=False)
    result = ajive_cli.fit(views, method=method, **options)
    assert np.abs(ajive_cli.project(result, views) - result.joint_scores).max().max() < 1e-8
    assert method == "stacked" or distance(result.joint_scores, joint) < 0.25


@pytest.mark.parametrize("shape", [(120, (12_000, 90)), (22_000, (200, 60))], ids=["wide", "tall"])
def test_every_route_gives_one_weighted_fit(shape):
    tables = frames(uneven(2, *shape)[0])
    expected = ajive_cli.fit(tables)
    assert expected.joint_rank == 2 and all(view["noisiest"] for view in expected.diagnostics["views"])
    paths = save_all({"a": tables["a"], "b": tables["b"][::-1]}, ".h5")
    for path in paths:
        ajive_cli.summarize(path, f"site_{path}")
    for found in (
        ajive_cli.fit(paths, memory="300MB"),
        ajive_cli.fit(paths, scheduler="local", threads=1),
        ajive_cli.fit({name: sparse.csr_array(table.to_numpy()) for name, table in tables.items()}),
        ajive_cli.fit(["site_a.h5", "site_b.h5"]),
    ):
        assert distance(found.joint_scores, expected.joint_scores) < 1e-7
        assert np.allclose(found.views["a"].sample_weights, expected.views["a"].sample_weights)
    assert "--weights" in refusal("fit", "site_a.h5", "b.h5", "--weights", "none", status=2)


def test_the_iterative_route_weighs_too():
    views, joint, levels = uneven(3, 2600, (2700, 60))
    result = ajive_cli.fit(views)
    assert stats.spearmanr(result.views["view1"].sample_weights, levels[0])[0] < -0.95
    assert result.joint_rank == 2 and distance(result.joint_scores, joint) < 0.2
    assert np.abs(ajive_cli.project(result, views) - result.joint_scores).max().max() < 1e-6


@pytest.mark.parametrize("kind", ["missing cells", "missing samples", "outliers"])
def test_weights_on_incomplete_data(kind):
    views, joint, _ = uneven(4, 150, (400, 250, 150))
    tables, options = studies.damaged(kind, views, np.random.default_rng(0))
    result = ajive_cli.fit(tables, partial=True, bootstrap=10, **options)
    rows = [int(sample[1:]) for sample in result.samples]
    assert distance(result.joint_scores, joint[rows]) < 0.2 and result.diagnostics["partial"] == []
    if kind == "missing samples":
        assert np.abs(ajive_cli.project(result, tables).loc[result.samples] - result.joint_scores).max().max() < 1e-8


def test_a_sample_with_many_gaps_is_not_taken_for_a_clean_one():
    views = model(5, 100, (600, 300))[0]
    views[0][:10, 120:] = np.nan
    assert ajive_cli.fit(views).views["view1"].sample_weights[:10].max() < 1.3


def test_feature_p_values_hold_under_uneven_noise():
    null = []
    for seed in range(4):
        views, _, levels = uneven(seed, 100, (300, 100))
        extra = levels[0][:, None] * np.random.default_rng([seed, 1]).standard_normal((100, 300))
        tables = frames([np.hstack([views[0], extra]), views[1]])
        found = ajive_cli.features(ajive_cli.fit(tables), tables).query("view == 'a'")
        null += list(found.p[found.feature.str[1:].astype(int) >= 300] < 0.05)
    assert 0.03 <= np.mean(null) <= 0.07


def test_the_noisiest_samples_are_named_and_the_weights_stored():
    views = model(6, widths=(600, 300))[0]
    views[0][7] += 5 * np.random.default_rng(0).standard_normal(600)
    shown = ajive("fit", *save_all(frames(views), ".csv")).stdout
    assert "a: samples were weighted" in shown
    assert float(re.search(r"'s7' ([\d.]+)×", shown)[1]) == pytest.approx(26**0.5, rel=0.1)
    weights = read_matrix("ajive_out/sample_weights.csv")
    assert weights.a["s7"] == pytest.approx(1 / 26, rel=0.25) and (weights.b == 1).all()
    with h5py.File("ajive_out/result.h5") as file:
        assert np.array_equal(file["views/sample_weights/values"][:100], weights.a)


@pytest.mark.parametrize("blanks", [2, 3])
def test_several_failed_samples(blanks):
    views, _ = model(7, 80, (500, 300))
    views = [(view + np.linspace(4, 12, view.shape[1])) * (np.arange(80) >= blanks)[:, None] for view in views]
    assert ajive_cli.fit(views).joint_rank == 2


def test_replicates_are_named_and_count_once():
    views = [np.repeat(view, 3, axis=0) for view in model(8, 30, (500, 300))[0]]
    rng = np.random.default_rng(0)
    result = ajive_cli.fit(frames([view + 0.2 * rng.standard_normal(view.shape) for view in views]), bootstrap=10)
    assert result.diagnostics["replicates"]["groups"] == 30 and result.joint_rank == 2
    assert [(view["dimension"], view["signal_rank"]) for view in result.diagnostics["views"]] == [(29, 4), (29, 5)]


def test_forty_samples_with_eleven_batch_means_removed():
    batches = np.eye(11)[np.arange(40) % 11]
    views = [view - batches @ np.linalg.lstsq(batches, view)[0] for view in model(9, 40, (500, 300))[0]]
    result = ajive_cli.fit(views)
    assert result.joint_rank == 2
    for view, rank in zip(result.diagnostics["views"], (4, 5), strict=True):
        assert (view["dimension"], view["signal_rank"], view["noise_sd"]) == (29, rank, pytest.approx(1, abs=0.1))


@pytest.mark.parametrize("groups", [5, 11, 15])
def test_a_narrow_view_has_lost_what_the_others_have(groups):
    views = nuisances.without_means(lambda *_: groups, np.random.default_rng(0), 48, (900, 120, 40), 2)[0]
    record = ajive_cli.fit(views).diagnostics
    assert [view["dimension"] for view in record["views"]] == [48 - groups] * 3
    assert record["joint_rank"] == 2 and record["views"][2]["signal_rank"] < 10


def test_the_overlaps_score_is_standard_normal_for_random_subspaces():
    rng, space, scores = np.random.default_rng(0), SampleSpace.of(60, centred=True), []
    shared = frame(rng, 60, 6, np.ones((60, 1)))
    for _ in range(500):
        bases = [frame(rng, 60, 8, np.ones((60, 1))), shared, shared[:, :5]]
        summaries = [ViewSummary(one, np.ones(one.shape[1]), 100, 1, space, 59) for one in bases]
        signals = Signals.of(summaries, [8, 6, 5], space)
        overlap = Overlap(signals, [stack.signal for stack in signals])
        given = [np.array([3]) for _ in signals]
        scores.append([signals.by_view(overlap.scores(first))[0] for first in (None, given)])
    assert np.abs(np.mean(scores, axis=0)).max() < 0.2 and np.abs(np.std(scores, axis=0) - 1).max() < 0.1


@pytest.mark.parametrize("widths", [(10, 200), (16, 300, 80), (200, 150)])
def test_ranks_add_up(widths):
    rng = np.random.default_rng(1)
    scores = frame(rng, 150, 9, np.ones((150, 1)))
    views = [scores * 60 * np.arange(1, 10) ** -0.8 @ frame(rng, d, 9).T + noise(rng, 150, d) for d in widths]
    record = ajive_cli.fit(views, partial=len(widths) > 2).diagnostics
    assert record["joint_rank"] >= 3
    for view in record["views"]:
        partial = sum(part["rank"] for part in record.get("partial", []) if view["name"] in part["views"])
        assert record["joint_rank"] + partial + view["individual_rank"] == view["signal_rank"] <= view["n_features"]


def test_a_view_with_little_signal_does_not_hide_what_the_others_share():
    rng = np.random.default_rng(2)
    paths = save_all(frames([*model(2)[0], view_of(rng, frame(rng, 100, 1), 50, 2)]), ".csv")
    shown = ajive("fit", *paths).stdout
    assert "share no component" in shown and "a, b share 2 components. Add --partial" in shown
    assert [(part["views"], part["rank"]) for part in fit_json(*paths, "--partial")["partial"]] == [(["a", "b"], 2)]


def test_a_joint_rank_of_0_says_what_was_tested():
    shown = ajive("fit", *save_all(frames(model(3, r=0)[0]), ".csv")).stdout
    assert "leading components (2, 3) were compared" in shown and "p = " in shown
    assert Path("ajive_out/components.csv").read_text().startswith("component,agreement,p,largest_sample_share")


def test_the_evidence_tells_a_real_component_from_a_forced_one():
    views, joint = model(4, 400, (60, 40), r=1, strength=1.2)
    record = fit_json(*save_all(frames(views), ".csv"), "--r", 2, "--signal-ranks", 12)
    table, scores = read_table("ajive_out/components.csv"), read_matrix("ajive_out/joint_scores.csv")
    assert table.astype(object).where(table.notna(), None).to_dict("records") == record["components"]
    centred = [view - view.mean(axis=0) for view in views]
    own = [basis @ (basis.T @ joint[:, 0]) for basis in (top(view, 12) for view in centred)]
    assert table.agreement[0] == pytest.approx(np.corrcoef(own)[0, 1], abs=0.03) and table.p[0] < 1e-10
    assert abs(table.agreement[1]) < 0.2 and table.p[1] > 0.05
    assert np.allclose(table.largest_sample_share, (scores**2).max()) and list(table.largest_sample) == list(
        scores.abs().idxmax()
    )


@pytest.mark.parametrize("held", [slice(0, 220), slice(200, 300)], ids=["middling", "extreme"])
@pytest.mark.parametrize("uneven", [0, 0.4])
def test_agreement_is_a_correlation_over_the_samples_that_both_views_have(held, uneven):
    rng = np.random.default_rng(1)
    scores = np.array(sorted(rng.standard_normal(300), key=abs))[:, None]
    levels = rng.lognormal(0, uneven, (300, 1))
    tables = frames([scores @ rng.normal(0, 0.3, (1, 60)) + levels * noise(rng, 300, 60) for _ in range(2)])
    result = ajive_cli.fit(tables | {"b": tables["b"][held]}, samples="all", r=1, signal_ranks=1)
    first, second = result.views.values()
    weights = 1 / (1 / first.sample_weights[held] + 1 / second.sample_weights)
    (a, both), (_, b) = np.cov(first.own_joint_scores[held, 0], second.own_joint_scores[:, 0], aweights=weights)
    assert result.components().agreement.iloc[0] == pytest.approx(both / np.sqrt(a * b), abs=0.02)
    assert result.diagnostics["error"]["regime"] != "more_views_help"


def test_tied_components_have_a_stable_span_and_unstable_axes():
    rng = np.random.default_rng(5)
    scores = frame(rng, 100, 3, np.ones((100, 1)))
    views = [scores * [300, 60, 60] @ frame(rng, 200, 3).T + noise(rng, 100, 200) for _ in range(2)]
    shown = ajive("fit", *save_all(frames(views), ".csv"), "--bootstrap", 60).stdout
    table = read_table("ajive_out/components.csv")
    assert (table.span_stability > 0.95).all() and table.axis_stability[0] > 0.9
    assert (table.axis_stability[1:] < 0.8).all() and "'joint2', 'joint3' stay in the joint space" in shown


def test_the_earlier_defaults_can_be_had():
    views = uneven(6)[0]
    result = ajive_cli.fit(views, **PLAIN)
    assert result.joint_rank > 2 and distance_between(result, ajive_cli.fit(views)) == 1


@needs_public_data
def test_the_panel():
    ours = ridge = 0
    for name in cohorts.cohort_names():
        views, folds = cohorts.load(name)
        fits = list(cohorts.refits(views, folds))
        ours += cohorts.held_out_variance(views, [cohorts.by_joint_scores(views, *fit) for fit in fits])
        ridge += cohorts.held_out_variance(views, [cohorts.by_ridge(views, training) for training, _ in fits])
        reported = [one["agreement"] for one in ajive_cli.fit(views).diagnostics["components"]]
        assert reported and (cohorts.shuffled_ranks(views, 4) > 0).sum() <= 1, name
        if len(folds) >= 100:
            refitted = np.nanmean(cohorts.refitted_agreement(views, fits, 3), axis=0)
            assert np.abs(reported[:3] - refitted).mean() < 0.1, name
            assert np.abs(cohorts.ranks_without_each(views, range(3)) - len(reported)).max() <= 2, name
    assert ours >= 0.78 * ridge
