"""qc."""

import cohorts
import followups
import numpy as np
import pytest
from models import frames, model
from support import ajive, needs_public_data, read_table, save_all

import ajive_cli


def cohort(seed=0, n=150):
    return frames(model(seed, n, (150, 80, 60), r=5, own=(2, 3, 1), strength=4)[0])


def test_each_fault_is_named_with_its_view():
    views, rng = cohort(), np.random.default_rng(0)
    views["b"] = views["b"].rename(index={"s3": "s70", "s70": "s3"})
    views["c"] = views["c"].drop("s20").rename(index={"s149": "s20"})
    views["a"].loc["s9"] += rng.normal(0, 4, 150)
    ajive("fit", *save_all(views, ".csv"))
    found = read_table(ajive("qc", "ajive_out").stdout).fillna("")
    assert list(found.columns) == ["sample", "view", "flag", "partner", "score"]
    assert set(found.drop(columns="score").itertuples(index=False)) == {
        ("s3", "b", "swapped", "s70"),
        ("s70", "b", "swapped", "s3"),
        ("s20", "c", "discordant", ""),
        ("s9", "a", "noisy", ""),
    }
    assert found.score[found.flag == "noisy"].item() == pytest.approx(17**0.5, rel=0.25)


@pytest.mark.parametrize("n", [30, 150, 3000])
def test_a_sound_cohort_has_no_flags(n):
    assert sum(len(ajive_cli.qc(ajive_cli.fit(cohort(seed, n)))) for seed in range(5)) == 0


def test_a_swap_among_samples_that_lack_other_views():
    views = cohort()
    views["b"] = views["b"].rename(index={"s3": "s70", "s70": "s3"})[:130]
    result = ajive_cli.fit(views | {"c": views["c"][10:]}, samples="all")
    assert followups.swapped_pairs(result) == {frozenset({"s3", "s70"})}


def test_views_that_share_nothing_cannot_be_checked():
    with pytest.warns(ajive_cli.Notice, match="share too little"):
        assert ajive_cli.qc(ajive_cli.fit(frames(model(0, r=0)[0]))).empty


@needs_public_data
def test_swaps_among_breast_tumours():
    named, others, _ = followups.swaps_named(cohorts.load("brca348")[0], 8)
    assert named >= 0.5 and others <= 1
