"""Odd data under odd options gives a sound result or a refusal, and never a crash, a warning or NaN."""

from contextlib import suppress

import numpy as np
import pytest
from models import labelled

import ajive_cli

OPTIONS = {
    "r": [0, 1, 2],
    "signal_ranks": [0, 1, 3],
    "method": ["refined", "stacked", "jive"],
    "samples": ["all"],
    "rank_rule": ["elbow", "permutation", "gavish-donoho"],
    "joint_rule": ["wedin", "strict", "permutation"],
    "bootstrap": [10],
    "center": [False],
    **{name: [True] for name in ("partial", "robust", "scale")},
}


def odd_view(rng, shared):
    n, d = len(shared), rng.choice([1, 2, 5, 11, 40, 300])
    view = np.column_stack([shared, rng.standard_normal(n)]) @ rng.standard_normal((3, d))
    view += rng.choice([0, 1e-9, 0.1, 1]) * rng.standard_normal((n, d))
    forms = [
        view > 1,
        np.where(rng.random((n, d)) < 0.25, np.nan, view),
        view * 1e150,
        view * 1e-150,
        view[[0, *range(n - 1)]],
        view,
    ]
    table = labelled(forms[rng.integers(len(forms))])
    return table.sample(n - 2, random_state=rng) if n > 5 and rng.random() < 0.25 else table


def sound(seed):
    """False if the fit was refused."""
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((rng.choice([3, 5, 8, 12, 30, 70]), 2))
    views = [odd_view(rng, shared) for _ in range(rng.integers(2, 5))]
    options = {name: values[rng.integers(len(values))] for name, values in OPTIONS.items() if rng.random() < 0.2}
    try:
        result = ajive_cli.fit(views, out="out", force=True, **options)
    except ajive_cli.AjiveError:
        return False
    for scores in (result.joint_scores, *(view.individual_scores for view in result.views.values())):
        assert np.allclose(scores.T @ scores, np.eye(scores.shape[1])), seed
    for view in result.views.values():
        assert np.isfinite(view.loadings).all() and view.variance.sum() == pytest.approx(1), seed
    for command in (ajive_cli.features, ajive_cli.project):
        with suppress(ajive_cli.AjiveError):
            command(result, views)
    return True


@pytest.mark.filterwarnings("ignore::ajive_cli.Notice")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_degenerate_cases(first):
    assert sum(map(sound, range(first, first + 25))) >= 10
