"""What `--transform auto` takes values for, and what the transforms then do."""

import designs
import numpy as np
import pandas as pd
import pytest
from models import distance, distance_between, distance_from_direct, frames, model
from scipy import sparse, stats
from support import PUBLIC_DATA, ajive, fit_json, needs_public_data, read_table, refusal, save_all

import ajive_cli

RANKS = {"r": 2, "signal_ranks": 4, "weights": "none"}


def counts(seed=0, shape=(150, (400, 200), 3), r=2):
    return designs.counts(np.random.default_rng(seed), *shape, r)[0]


def intensities(rng, view, level=18, zeros=0.0):
    values = np.exp(view / 2 + rng.normal(level, 2, view.shape[1]))
    return values * (rng.random(view.shape) >= zeros)


def per_sample(total, values):
    return total * values / values.sum(axis=1, keepdims=True)


def clinical(rng, view):
    return (
        view[:, :8] * [1, 0.2, 0.01, 2, 300, 5000, 0.005, 1] / 2 + [60, 25, 0.9, 120, 7000, 250_000, 7.4, 14]
    ).round(3)


KINDS = {
    "deep counts": ("counts", lambda rng, view: rng.poisson(intensities(rng, view, 6))),
    "shallow counts": ("counts", lambda rng, view: rng.poisson(intensities(rng, view, -3))),
    "a small panel of counts": ("counts", lambda rng, view: rng.poisson(intensities(rng, view[:, :14], 3))),
    "estimated counts": (
        "counts",
        lambda rng, view: rng.poisson(intensities(rng, view, 2)) * np.where(rng.random(view.shape) < 0.4, 0.93, 1),
    ),
    "counts per million": (
        "normalised_counts",
        lambda rng, view: per_sample(1e6, rng.poisson(intensities(rng, view, 2))),
    ),
    "intensities": ("intensities", intensities),
    "intensities with zeros": ("intensities", lambda rng, view: intensities(rng, view, zeros=0.2)),
    "the same in small units": ("intensities", lambda rng, view: intensities(rng, view, 2, zeros=0.2)),
    "the same in whole numbers": ("intensities", lambda rng, view: intensities(rng, view, zeros=0.2).round()),
    "clinical values": ("mixed_units", clinical),
    "the same in whole numbers too": ("mixed_units", lambda rng, view: clinical(rng, view).round()),
    "logged counts": ("ready", lambda rng, view: np.log2(1 + rng.poisson(intensities(rng, view, 2)))),
    "percentages of a few parts": ("ready", lambda rng, view: per_sample(100, intensities(rng, view[:, :20]))),
    "whole percentages": ("ready", lambda rng, view: (100 / (1 + np.exp(2 - 2 * view))).round()),
    "genotypes": ("ready", lambda rng, view: rng.binomial(2, 1 / (1 + np.exp(3 - view)))),
    "0/1 calls": ("ready", lambda rng, view: view > 2),
    "copy-number calls": ("ready", lambda rng, view: view.round().clip(-2, 2)),
    "copy numbers": (
        "ready",
        lambda rng, view: (2 + view * 0.7).round().clip(0) + 9 * (rng.random(view.shape) < 0.002),
    ),
    "a large offset": ("ready", lambda rng, view: 1e4 + 500 * view),
}


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_auto_tells_the_kinds_apart(name, seed):
    (view, other), (kind, make) = model(seed)[0], KINDS[name]
    values = make(np.random.default_rng(seed), view)
    for form in (values, sparse.csc_array(values.astype(float))[::-1]):
        assert ajive_cli.fit([form, other]).described("view1")["kind"] == kind
    as_given = ajive_cli.fit([values, other], transform="none").described("view1")
    assert (as_given["transform"], as_given["scaled"], as_given["kind"]) == ("none", False, None)


@pytest.mark.parametrize(
    ("name", "feature", "binary", "transform"),
    [
        ("atac", "p{}", True, "tfidf"),
        ("Peaks", "p{}", False, "tfidf"),
        ("x", "chr1:{}00-90000", False, "tfidf"),
        ("x", "chr1:{}00-90000", True, "none"),
        ("rna", "g{}", False, "counts"),
    ],
)
def test_peaks_are_known_by_what_the_file_calls_them(name, feature, binary, transform):
    first, second = counts(shape=(150, (400, 200), 0.3))
    views = {name: pd.DataFrame(first > 0 if binary else first).rename(columns=feature.format), "other": second}
    assert ajive_cli.fit(views).described(name)["transform"] == transform


def test_the_summary_says_what_was_done_and_an_unclear_view_is_refused_with_options_that_work():
    rng, (view, _) = np.random.default_rng(0), model(0, 150)[0]
    background = intensities(rng, view, 8) - rng.exponential(200, view.shape)
    paths = save_all(frames([counts()[0], background]), ".csv")
    message = refusal("fit", *paths)
    assert "b.csv" in message and "a.csv" not in message and "--scale-view b" in message
    shown = ajive("fit", *paths, "--scale-view", "b").stdout
    assert "a holds counts" in shown and "--transform a=none" in shown
    assert [view["scaled"] for view in ajive_cli.load("ajive_out").diagnostics["views"]] == [False, True]
    assert fit_json(*paths, "--transform", "b=none", "--force")["views"][0]["transform"] == "counts"
    assert "no view is named 'c'" in refusal("fit", *paths, "--scale-view", "c", "-o", "other", status=2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_counts_follows_its_formula(form):
    views, grid = counts(1, (60, (80, 50), 5)), np.arange(4000)[:, None, None]
    result = ajive_cli.fit([form(view) for view in views], **RANKS)
    expected = []
    for view in views:
        totals = view.sum(axis=1, keepdims=True)
        factors, rates = np.median(totals) / totals, totals * view.sum(axis=0) / view.sum()
        expected.append(
            np.log1p(factors * view) - (stats.poisson.pmf(grid, rates) * np.log1p(factors * grid)).sum(axis=0)
        )
    assert distance_from_direct(result, expected) < 1e-3
    assert np.allclose(ajive_cli.project(result, [view[:3] for view in views]), result.joint_scores[:3], atol=1e-8)


@pytest.mark.parametrize("dispersion", [0, 0.3])
def test_depth_is_no_component(dispersion):
    assert (designs.count_recovery(0, dispersion, 5)[0] == 0).mean() >= 0.9
    ranks, errors = designs.count_recovery(2, dispersion, 5)
    assert (ranks == 2).mean() >= 0.9 and np.median(errors) <= 0.3


def test_a_weak_component_is_not_taken_for_curvature():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((300, 3)) * [0.4, 0.4, 0.1]
    views = [rng.poisson(np.exp(rng.normal(0, 1, d) + scores @ rng.standard_normal((3, d)))) for d in (800, 500)]
    found = ajive_cli.fit(views).joint_scores
    assert np.linalg.norm(found.T @ scores[:, 2]) > 0.85 * np.linalg.norm(scores[:, 2])


def test_clr_is_independent_of_the_units():
    views = counts(2)
    expected = ajive_cli.fit(views, transform="clr", **RANKS)
    for other in ([per_sample(1, view) for view in views], [sparse.csr_array(view / 7e5) for view in views]):
        assert distance_between(ajive_cli.fit(other, transform="clr", **RANKS), expected) < 1e-8
    shares = [per_sample(1, np.exp(view)) for view in model(2)[0]]
    textbook = [np.log(view / stats.gmean(view, axis=1, keepdims=True)) for view in shares]
    assert distance_from_direct(ajive_cli.fit(shares, transform="clr", **RANKS), textbook) < 1e-8


@pytest.mark.parametrize("full_scale", [1, 100])
def test_logit_and_log_undo_their_inverses(full_scale):
    views = [view / 3 for view in model(3)[0]]
    given = [full_scale / (1 + np.exp(-views[0])), full_scale * np.exp(views[1])]
    result = ajive_cli.fit(given, transform={"view1": "logit", "view2": "log"}, **RANKS)
    assert distance_from_direct(result, views) < 1e-8
    assert np.allclose(ajive_cli.project(result, [view[:2] for view in given]), result.joint_scores[:2])
    with pytest.raises(ajive_cli.DataError, match="is for proportions"):
        ajive_cli.fit([given[0] * 200, given[1]], transform="logit")


def test_a_zero_among_intensities_is_not_measured():
    rng, (views, joint) = np.random.default_rng(4), model(4)
    given = [intensities(rng, view, zeros=0.2) for view in views]
    result = ajive_cli.fit(given)
    assert result.joint_rank == 2 and distance(result.joint_scores, joint) < 0.35
    assert result.described("view1")["missing_share"] == pytest.approx(0.2, abs=0.01)
    assert np.abs(ajive_cli.project(result, given) - result.joint_scores).max().max() < 0.03


def test_technical_components_are_named():
    paths = save_all(frames(counts(5, (300, (400, 200), 0.5), r=0)), ".csv")
    assert (
        "joint1 may be technical: it is mostly each sample's total"
        in ajive("fit", *paths, "--transform", "log-cpm").stdout
    )
    assert read_table("ajive_out/components.csv").technical[0] == "total"
    rng, (views, joint) = np.random.default_rng(5), model(5)
    assert not any(one["technical"] for one in ajive_cli.fit(views).diagnostics["components"])
    loading = rng.normal(0, 3, (100, 1))
    found = ajive_cli.fit([view + loading for view in views]).diagnostics["components"]
    assert [one["technical"] for one in found] == ["mean", None, None]
    views[0][rng.random(views[0].shape) < np.interp(joint[:, :1], [-0.2, 0.2], [0, 0.4])] = np.nan
    found = ajive_cli.fit([view + 40 * joint[:, :1] * rng.normal(0, 1, view.shape[1]) for view in views])
    assert (found.record.components[0].technical, found.record.components[0].technical_in) == ("gaps", "view1")


def test_a_view_that_is_mostly_gaps_is_fitted_and_an_empty_one_is_told_from_a_constant_one():
    rng, (views, joint) = np.random.default_rng(6), model(6, 200, (3000, 200), strength=8)
    views[0][rng.random(views[0].shape) < 0.87] = np.nan
    result = ajive_cli.fit(views)
    assert result.described("view1")["n_features"] > 2900 and distance(result.joint_scores, joint) < 0.3
    twice = np.where(np.arange(200)[:, None] % 100 == np.arange(3000) % 100, rng.random((200, 3000)), np.nan)
    with pytest.raises(ajive_cli.DataError, match="no feature has values for 3 of the 200"):
        ajive_cli.fit([twice, views[1]])
    with pytest.raises(ajive_cli.DataError, match="features with values enough, none varies"):
        ajive_cli.fit([np.column_stack([twice, np.ones((200, 5))]), views[1]])


@pytest.mark.parametrize("options", [{}, {"transform": "log-cpm", "top_features": 300}])
def test_held_out_cells_need_not_have_the_genes_that_they_never_express(options):
    rng = np.random.default_rng(7)
    tables = frames([np.hstack([view, rng.poisson(0.005, (600, 500))]) for view in counts(7, (600, (400, 200), 1))])
    result = ajive_cli.fit({name: table[:560] for name, table in tables.items()}, **options)
    new = tables["a"][560:]
    expressed = new.loc[:, new.any()]
    assert expressed.shape[1] < 0.6 * new.shape[1]
    whole, filtered = (ajive_cli.project(result, {"a": table}) for table in (new, expressed))
    assert np.abs(whole - filtered).max().max() < 0.05 * whole.std().min()
    strongest = np.argsort(-(result.views["a"].joint_loadings ** 2).sum(axis=1))[:40]
    with pytest.raises(ajive_cli.DataError, match=r"lacks 40 features .* of its joint loadings"):
        ajive_cli.project(result, {"a": new.drop(columns=np.array(result.views["a"].features)[strongest])})


@pytest.mark.parametrize("other_scale", [np.log1p, lambda view: per_sample(1e4, view)])
def test_new_samples_of_counts_must_be_counts(other_scale):
    views = counts(8)
    with pytest.raises(ajive_cli.DataError, match="another scale"):
        ajive_cli.project(ajive_cli.fit(views), [other_scale(view) for view in views])


@needs_public_data
@pytest.mark.parametrize(("name", "least"), [("snare_cortex", 0.8), ("patchseq_m1", 0.88), ("cite_mosaic", 0.97)])
def test_real_cells_with_no_options(name, least):
    result = ajive_cli.fit(PUBLIC_DATA / "cells" / f"{name}.h5mu")
    assert designs.label_accuracy(result.scores(), designs.cells(name)[1].celltype) >= least
    if name == "cite_mosaic":
        assert (designs.unpaired_ranks(name, 10) == 0).mean() >= 0.9


@needs_public_data
def test_sparse_methylation_separates_the_cultures():
    result = ajive_cli.fit(sorted((PUBLIC_DATA / "scmt").glob("*.gz")))
    found = ajive_cli.associate(result, PUBLIC_DATA / "scmt" / "samples.csv")
    assert len(result.views) == 4 and found.query("component == 'joint1'").effect.abs().max() > 0.95
