"""Missing cells, missing assays, outliers, and components that only some views share."""

import numpy as np
import pytest
import studies
from models import distance, distance_between, frames, model, top
from scipy.linalg import eigh
from support import ajive, fit_json, read_matrix, read_table, refusal, save_all

import ajive_cli
from ajive_cli.pipeline import gaps


@pytest.mark.parametrize(
    ("kind", "limit"), [("missing cells", 1.4), ("missing samples", 1.4), ("outliers", 1.3), ("clean", 1.1)]
)
def test_error_against_that_of_clean_complete_data(kind, limit):
    assert studies.damage_ratio(kind, 4) <= limit


@pytest.mark.parametrize("centre", [True, False])
def test_noiseless_views_are_completed_exactly(centre):
    *paths, truth = ajive_cli.simulate(sigma=0, format="csv")
    rng = np.random.default_rng(0)
    tables = [table.mask(rng.random(table.shape) < 0.2) + 5 * centre for table in map(read_matrix, paths)]
    result = ajive_cli.fit(tables, truth=truth, center=centre)
    assert result.diagnostics["truth"]["error"] < 1e-7
    assert [view["signal_rank"] for view in result.diagnostics["views"]] == [4, 4]


def test_gaps_are_reported_and_do_not_inflate_the_noise():
    views = model(1, 200)[0]
    tables, _ = studies.damaged("missing cells", views, np.random.default_rng(1))
    tables["a"].iloc[7], tables["b"].iloc[5:, 3] = np.nan, np.nan
    record, clean = fit_json(*save_all(tables, ".csv")), ajive_cli.fit(views).diagnostics
    assert record["n_samples"] == 199
    assert [[entry["labels"] for entry in view["left_out"]] for view in record["views"]] == [[["s7"]], [["s7"], ["b3"]]]
    for view, complete in zip(record["views"], clean["views"], strict=True):
        assert view["missing_share"] == pytest.approx(0.3, abs=0.02)
        assert view["noise_sd"] == pytest.approx(1, abs=0.06)
        assert view["variance"] == pytest.approx(complete["variance"], abs=0.04)


def test_all_samples_of_complete_data_give_the_default_result():
    tables = frames(model(2)[0])
    tables["b"] = tables["b"].iloc[::-1]
    assert distance_between(ajive_cli.fit(tables), ajive_cli.fit(tables, samples="all")) < 1e-8


def test_all_samples_solves_its_eigenproblem():
    tables, options = studies.damaged(
        "missing samples", model(3, 90, (70, 50, 120), 2, (1, 2, 2))[0], np.random.default_rng(3)
    )
    result = ajive_cli.fit(tables, r=2, individual_ranks=(1, 2, 2), **options)
    total, counts = np.zeros((90, 90)), np.zeros(90)
    for table, rank in zip(tables.values(), (3, 4, 4), strict=True):
        rows, basis = ([result.samples.index(sample) for sample in table.index], top(table - table.mean(), rank))
        total[np.ix_(rows, rows)] += basis @ basis.T + 1 / len(rows)
        counts[rows] += 1
    values, vectors = eigh(total, np.diag(counts))
    assert np.allclose(result.diagnostics["joint_spectrum"][:4], 3 * values[-2:-6:-1])
    assert distance(result.joint_scores, np.linalg.qr(vectors[:, -3:-1] - vectors[:, -3:-1].mean(axis=0))[0]) < 1e-8
    for name, table in tables.items():
        assert sorted(result.samples_of(name)) == sorted(table.index)
        centred = (table - table.mean()).loc[result.samples_of(name)].to_numpy()
        residual = centred - result.scores_of(name) @ result.views[name].loadings.T
        assert (residual**2).sum() / (centred**2).sum() == pytest.approx(result.views[name].variance[-1])
    assert all(
        views == [n for n in tables if s in tables[n].index] for s, views in result.diagnostics["sample_views"].items()
    )


def test_views_that_barely_overlap_are_named():
    tables = frames(model(4, 120, (70, 50, 60), 2, (1, 2, 2))[0])
    tables = {"a": tables["a"][:62], "b": tables["b"][:62], "c": tables["c"][58:]}
    message = refusal("fit", *save_all(tables, ".csv"), "--samples", "all")
    assert "'a', 'b' and 'c' overlap too little" in message and "at most 4 samples" in message


def test_low_overlap_invents_nothing():
    ranks = []
    for seed in range(10):
        first, second = frames(model(seed, 200, r=0)[0]).values()
        ranks.append(ajive_cli.fit([first[:115], second[85:]], samples="all").joint_rank)
    assert np.mean(np.equal(ranks, 0)) >= 0.9


def test_robust_lists_what_it_distrusted():
    views, joint = model(5)
    views[0][11, 20], views[0][40, 3] = 300, -200
    views[1][60] = 100 * np.random.default_rng(0).standard_normal(80)
    calls = (views[1][:, :30] > 2.5).astype(float)
    record = fit_json(*save_all(frames([*views, calls]), ".h5"), "--robust")
    cells = read_table("ajive_out/views/a/outliers.csv")
    assert {("s11", "a20"), ("s40", "a3")} <= set(zip(cells["sample"], cells.feature, strict=True)) and len(cells) < 8
    assert [view["outliers"]["samples"] for view in record["views"]] == [[], ["s60"], []]
    assert record["views"][2]["outliers"]["cells"] == 0
    assert [view["signal_rank"] for view in record["views"]][:2] == [4, 5]
    assert distance(ajive_cli.fit(views, robust=True).joint_scores, joint) < 0.3


def test_partial_recovers_every_subset_and_invents_none():
    assert studies.partial_recovery(10, {"abc": 1, "ab": 1, "cd": 2, "bd": 1}) >= 0.9
    assert studies.partial_recovery(10, {}) == 1


def test_partial_scores_loadings_and_variance():
    tables = studies.subset_model(1, {"abc": 1, "ab": 2, "bc": 1, "a": 1, "c": 2}, count=3)
    assert "2 components shared by a, b only" in ajive("fit", *save_all(tables, ".csv"), "--partial").stdout
    record, scores = ajive_cli.load("ajive_out").diagnostics, read_matrix("ajive_out/partial_scores.csv")
    assert [view["individual_rank"] for view in record["views"]] == [1, 0, 2]
    loadings = read_matrix("ajive_out/views/c/partial_loadings.csv")
    assert list(loadings.columns) == record["partial"][1]["components"] == ["partial3"]
    centred = tables["c"] - tables["c"].mean()
    assert np.corrcoef(loadings.partial3, centred.T @ scores.partial3)[0, 1] > 0.999
    assert record["partial"][1]["variance"]["c"] == pytest.approx(record["views"][2]["variance"]["partial"])
    assert all(sum(view["variance"].values()) == pytest.approx(1) for view in record["views"])


def test_partial_with_many_views_is_bounded_and_says_so():
    ranks = {"abcdefghijkl": 1, "abcde": 1, "efghijk": 1, "kl": 1, **dict.fromkeys("abcdefghijkl", 1)}
    result = ajive_cli.fit(studies.subset_model(2, ranks, count=12), partial=True)
    assert studies.subset_ranks(result) == {"efghijk": 1, "abcde": 1, "kl": 1}
    assert result.diagnostics["partial_search_bounded"]


def test_the_options_combine_and_every_command_takes_the_result():
    rng = np.random.default_rng(6)
    tables = studies.subset_model(3, {"abc": 2, "ab": 1, "a": 1, "c": 1}, count=3, n=200, strength=4)
    tables = {
        name: table.mask(rng.random(table.shape) < 0.1).sample(170, random_state=rng) for name, table in tables.items()
    }
    paths = save_all(tables, ".h5")
    record = fit_json(
        *paths, "--samples", "all", "--partial", "--robust", "--method", "refined", "--bootstrap", 10, "--scale"
    )
    assert record["joint_rank"] == 2 and [part["views"] for part in record["partial"]] == [["a", "b"]]
    scores = read_matrix("ajive_out/joint_scores.csv")
    again = read_matrix(ajive("project", "ajive_out", *paths).stdout).loc[scores.index]
    assert np.abs(again - scores).max().max() < 0.05 * scores.abs().max().max()
    assert {"joint1", "partial1", "individual1"} <= set(
        read_table(ajive("features", "ajive_out").stdout).dropna().component
    )
    found = read_table(ajive("associate", "ajive_out", "ajive_out/partial_scores.csv").stdout)
    assert found.set_index("component").effect["partial1"] == pytest.approx(1)
    ajive("report", "ajive_out")
    for form in ("h5mu", "h5ad", "scores", "multiqc", "matrices"):
        ajive("export", "ajive_out", "--format", form)


@pytest.mark.parametrize("kind", ["missing cells", "outliers", "clean"])
@pytest.mark.parametrize("strength", [10, 100])
def test_strong_signal_neither_hides_outliers_nor_leaves_false_components(kind, strength):
    views, joint = model(1, 100, (200, 60), strength=strength)
    tables, options = studies.damaged(kind, views, np.random.default_rng(1))
    result = ajive_cli.fit(tables, **options)
    assert [view["signal_rank"] for view in result.diagnostics["views"]] == [4, 5]
    assert distance(result.joint_scores, joint) < 1.5 * distance(ajive_cli.fit(views).joint_scores, joint)


def test_robust_leaves_noiseless_views_exact():
    *views, truth = ajive_cli.simulate(sigma=0)
    record = ajive_cli.fit(views, robust=True, truth=truth).diagnostics
    assert record["truth"]["error"] < 1e-7 and [view["outliers"]["cells"] for view in record["views"]] == [0, 0]


def test_all_samples_without_centring():
    views = [view + 5 for view in model(7, 200, (150, 80, 60), own=(2, 3, 1), strength=5)[0]]
    tables, options = studies.damaged("missing samples", views, np.random.default_rng(0))
    assert (
        ajive_cli.fit(tables, center=False, **options).joint_rank == ajive_cli.fit(views, center=False).joint_rank == 3
    )


@pytest.mark.parametrize("method", ["stacked", "jive"])
def test_a_method_that_needs_whole_views_refuses_a_wild_sample_by_name(method):
    views = model(5)[0]
    views[1][60] = 100 * np.random.default_rng(0).standard_normal(80)
    with pytest.raises(ajive_cli.UsageError, match="only method='ajive' or refined"):
        ajive_cli.fit(views, robust=True, method=method, r=2)


def test_a_wild_sample_is_named_once():
    views = model(5)[0]
    views[1][60] = 100 * np.random.default_rng(0).standard_normal(80)
    shown = ajive("fit", *save_all(frames(views), ".csv"), "--robust").stdout
    assert ["left out" in line for line in shown.splitlines() if "'s60'" in line] == [True]


@pytest.mark.parametrize("shape", [(10_000, 50), (30_000, 40), (150, 200)])
def test_robust_settles_where_noisy_samples_have_many_cells_at_the_edge_of_trust(shape, monkeypatch):
    rng, sweeps, sweep = np.random.default_rng(1), [], gaps._sweep
    monkeypatch.setattr(gaps, "_sweep", lambda *arguments: sweeps.append(1) or sweep(*arguments))
    scores, levels = rng.standard_normal((shape[0], 12)) * np.arange(1, 13) ** -0.6, rng.lognormal(0, 0.4, shape[0])
    views = [scores @ rng.normal(0, 1.5, (12, shape[1])) + levels[:, None] * rng.standard_normal(shape) for _ in "ab"]
    ajive_cli.fit(views, robust=True)
    assert 0 < len(sweeps) < 100
