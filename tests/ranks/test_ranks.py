"""Rank selection against peers, brute force and known truths."""

import numpy as np
import pytest
import studies
from models import frame, frames, model, noise, view_of
from screenot.ScreeNOT import adaptiveHardThresholding
from support import MICE, ajive, fit_json, read_matrix, refusal, save_all, strict_json

import ajive_cli
from ajive_cli.options.choices import JOINT_RULES, RANK_RULES
from ajive_cli.ranks.signal import gavish_donoho, screenot


def signal_ranks(result):
    return [view["signal_rank"] for view in result.diagnostics["views"]]


@pytest.mark.parametrize("seed", range(20))
def test_screenot_agrees_with_its_authors_package(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(60, 200, 2)
    view = view_of(rng, frame(rng, n, 12), d, 0.4, "unequal", spread=5)
    values = np.linalg.svd(view, compute_uv=False)
    assert screenot.rank_within(values, min(n, d) / max(n, d), 14) == adaptiveHardThresholding(view, 14, "i")[2]


def test_screenot_finds_a_rank_above_its_first_bound():
    rng = np.random.default_rng(0)
    views = [view_of(rng, frame(rng, 300, rank), 400, 3) for rank in (70, 130)]
    assert signal_ranks(ajive_cli.fit(views)) == [70, 130]
    assert signal_ranks(ajive_cli.fit(views, max_rank=20)) == [20, 20]


def test_marchenko_pastur_median_is_that_of_noise():
    values = np.linalg.svd(np.random.default_rng(0).standard_normal((400, 1600)), compute_uv=False)
    assert gavish_donoho._marchenko_pastur_median(0.25) == pytest.approx(np.median(values) ** 2 / 1600, rel=0.01)


@pytest.mark.parametrize("rule", RANK_RULES)
def test_each_rule_finds_clear_signal_and_no_signal_in_noise(rule):
    views = [*model(1, strength=4)[0], noise(np.random.default_rng(2), 100, 120)]
    assert signal_ranks(ajive_cli.fit(views, rank_rule=rule)) == [4, 5, 0]


def test_repeated_features_or_samples_are_not_taken_for_a_lack_of_noise():
    tall, wide = model(2, 200, (40, 600))[0]
    assert signal_ranks(ajive_cli.fit([np.hstack([tall] * 3), wide]))[0] == 4
    assert signal_ranks(ajive_cli.fit([np.vstack([tall] * 2), np.vstack([wide] * 2)]))[1] == 5


@pytest.mark.parametrize("rule", JOINT_RULES)
@pytest.mark.parametrize("r", [0, 3])
def test_each_joint_rule_finds_a_clear_rank(rule, r):
    assert ajive_cli.fit(model(3, r=r)[0], joint_rule=rule).joint_rank == r


def test_cutoffs_are_those_of_draws_that_touch_the_data():
    rng = np.random.default_rng(0)
    views = [view - view.mean(axis=0) for view in model(4, 60, (90, 25), strength=1.3)[0]]
    bounds, frames_ = np.zeros(1500), []
    for view, rank in zip(views, (4, 5), strict=True):
        left, values, right = np.linalg.svd(view, full_matrices=False)
        avoided = np.column_stack([left[:, :rank], np.ones(60)])
        for draw in range(1500):
            across = np.linalg.norm(view.T @ frame(rng, 60, rank, avoided), 2)
            along = np.linalg.norm(view @ frame(rng, view.shape[1], rank, right[:rank].T), 2)
            bounds[draw] += min(1, max(across, along) / values[rank - 1]) ** 2
        frames_.append([frame(rng, 59, rank) for _ in range(1500)])
    tops = [np.linalg.norm(np.hstack(pair), 2) ** 2 for pair in zip(*frames_, strict=True)]
    found = ajive_cli.fit(views, signal_ranks=(4, 5), joint_rule="permutation").diagnostics["thresholds"]
    assert found["wedin"] == pytest.approx(np.percentile(2 - bounds, 5), abs=0.015)
    assert found["random_direction"] == pytest.approx(np.percentile(tops, 95), abs=0.02)
    assert found["permutation"] == pytest.approx(np.percentile(tops, 95), abs=0.03)


def test_every_candidate_must_be_signal_in_every_view():
    views = studies.subset_model(0, {"abcde": 1, "abcd": 2, "e": 2}, count=5, strength=1.6)
    record = ajive_cli.fit(views, joint_rule="permutation").diagnostics
    assert [candidate["faint_in"] for candidate in record["candidates"]] == [[], ["e"], ["e"]]
    assert record["joint_rank"] == 1
    assert ajive_cli.fit(views, r=3).joint_rank == 3


def test_joint_rank_on_the_grid_of_model_data():
    overall, positive, orthogonal = studies.joint_rank_grid(2)
    assert overall >= 0.9 and positive >= 0.99 and orthogonal >= 0.99
    assert studies.joint_rank_grid(1, "strict")[0] >= 0.95


def test_shuffled_ids_leave_nothing_joint():
    gene, lipid = map(read_matrix, MICE)
    rng = np.random.default_rng(0)
    ranks = [ajive_cli.fit([gene, lipid.set_axis(rng.permutation(lipid.index))]).joint_rank for _ in range(40)]
    assert np.mean(np.equal(ranks, 0)) >= 0.9


@pytest.mark.parametrize(
    ("options", "joint", "signal", "individual"),
    [
        ("--r 1", 1, [4, 5], [3, 4]),
        ("--joint-rank 0", 0, [4, 5], [4, 5]),
        ("--r 6", 6, [6, 6], None),
        ("--r 1 --signal-ranks 3", 1, [3, 3], [2, 2]),
        ("--r 2 --individual-ranks 1,auto", 2, [3, 5], [1, 3]),
        ("--signal-ranks 6,7 --individual-ranks 3,4", 3, [6, 7], [3, 4]),
        ("--individual-ranks 0,1", 2, [4, 5], [0, 1]),
        ("--signal-ranks auto,5", 2, [4, 5], [2, 3]),
    ],
)
def test_a_rank_that_is_given_is_the_rank_obtained(options, joint, signal, individual):
    record = fit_json(*save_all(frames(model(5)[0]), ".h5"), *options.split())
    assert record["joint_rank"] == joint
    assert [view["signal_rank"] for view in record["views"]] == signal
    assert individual in (None, [view["individual_rank"] for view in record["views"]])


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--r 30", 1, ["lipid.csv", "30", "rank is 21"]),
        ("--signal-ranks 40,3", 1, ["gene.csv", "rank is 39"]),
        ("--r 3 --signal-ranks 2", 2, ["signal rank 2", "joint rank 3"]),
        ("--r 1 --signal-ranks 4 --individual-ranks 1", 2, ["any two"]),
        ("--signal-ranks 1,2,3", 2, ["3 values for 2 views"]),
        ("--individual-ranks 40,2", 1, ["gene.csv", "smaller ranks"]),
    ],
)
def test_impossible_ranks_are_refused(options, status, words):
    message = refusal("fit", *MICE, *options.split(), status=status)
    assert all(word in message for word in words), message


def test_ranks_command_agrees_with_fit(mice):
    record = strict_json(ajive("ranks", *MICE, "--json").stdout)
    assert record["joint_rank"] == ajive_cli.load(mice).joint_rank == 4
    for row in record["joint_ranks"]:
        for rule, rank in row["joint_rank"].items():
            assert ajive_cli.fit(MICE, signal_ranks=row["signal_ranks"], joint_rule=rule).joint_rank == rank
    for rule in RANK_RULES:
        assert signal_ranks(ajive_cli.fit(MICE, rank_rule=rule)) == [view["rules"][rule] for view in record["views"]]
    shown = ajive("ranks", *MICE).stdout
    assert "█" in shown and "signal ranks 9,6 and joint rank 4" in shown


@pytest.mark.parametrize("widths", [(8, 6), (7, 200), (200, 150, 8)])
@pytest.mark.parametrize("r", [0, 2])
def test_a_view_too_narrow_to_show_its_noise_can_still_share(widths, r):
    ranks = [ajive_cli.fit(model(seed, 150, widths, r, [1] * len(widths))[0]).joint_rank for seed in range(10)]
    assert np.mean(np.equal(ranks, r)) >= 0.9


@pytest.mark.parametrize("n", [8, 10])
@pytest.mark.parametrize("r", [0, 1])
def test_ten_samples_or_fewer(n, r):
    fits = [ajive_cli.fit(model(seed, n, (500, 300), r, (1, 1), strength=5)[0]) for seed in range(10)]
    assert np.mean([fit.joint_rank == r and signal_ranks(fit) == [r + 1] * 2 for fit in fits]) >= 0.9


@pytest.mark.parametrize(("d", "rank"), [(11, 5), (20, 10), (30, 24)])
def test_a_clean_narrow_view_of_high_rank_is_not_taken_for_noise(d, rank):
    result = ajive_cli.fit(model(0, 200, (d, 300), 2, (rank - 2, 2), strength=30)[0])
    assert (signal_ranks(result), result.joint_rank) == ([rank, 4], 2)


def gappy_views():
    rng = np.random.default_rng(0)
    views = model(1, 80, (120, 60), 3, (4, 4), strength=0.8, kind="unequal")[0]
    return {name: table.mask(rng.random(table.shape) < 0.3) for name, table in frames(views).items()}


def test_ranks_promises_what_fit_gives_when_cells_are_missing():
    views = gappy_views()
    survey = ajive_cli.choose_ranks(views)
    assert survey["joint_rank"] == ajive_cli.fit(views).joint_rank
    for row in survey["joint_ranks"]:
        for rule, rank in row["joint_rank"].items():
            assert ajive_cli.fit(views, signal_ranks=row["signal_ranks"], joint_rule=rule).joint_rank == rank
    for rule in RANK_RULES:
        assert signal_ranks(ajive_cli.fit(views, rank_rule=rule)) == [view["rules"][rule] for view in survey["views"]]


def test_a_summary_of_a_view_with_gaps_follows_the_rank_rule():
    rng = np.random.default_rng(1)
    scores = frame(rng, 100, 5, np.ones((100, 1)))
    view = scores * [900, 800, 70, 60, 55] @ frame(rng, 150, 5).T + noise(rng, 100, 150)
    view[rng.random(view.shape) < 0.05] = np.nan
    ajive_cli.summarize(view, "site.h5")
    other = model(1)[0][1]
    assert signal_ranks(ajive_cli.fit(["site.h5", other], rank_rule="screenot"))[0] == 5
    assert signal_ranks(ajive_cli.fit(["site.h5", other], rank_rule="elbow"))[0] == 2
    assert "shuffles the data" in refusal("fit", "site.h5", "b=site.h5", "--rank-rule", "permutation", status=2)
