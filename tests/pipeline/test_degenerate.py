"""Odd data under odd options gives a sound result or a true refusal, and never a crash, a warning or NaN."""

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
    "weights": ["none"],
    "rank_rule": ["screenot", "elbow", "permutation", "gavish-donoho"],
    "joint_rule": ["calibrated", "wedin", "strict", "permutation"],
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


def is_noiseless(view):
    """Whether four features have a rank of 3 over the samples that have them all."""
    block = view.iloc[:, :4].dropna().to_numpy(float)
    return np.linalg.matrix_rank(block, rtol=1e-6) < 4 <= min(block.shape)


def is_right_to_refuse(message, views, options):
    """Whether the data or the options really have the fault that the message names."""
    samples = views[0].index
    for view in views if options.get("samples") != "all" else ():
        samples = samples.intersection(view.dropna(how="all").index)
    tables = [view.loc[samples] if options.get("samples") != "all" else view for view in views]
    tables = [table.astype(float).loc[:, table.count() >= 3] for table in tables]
    scaled = [(table / max(table.abs().max().max(), 1e-300)).fillna(0).to_numpy() for table in tables]
    ranks = [
        np.linalg.matrix_rank(x - options.get("center", True) * x.mean(axis=0), 1e-7) if x.size else 0 for x in scaled
    ]
    fewest, asked = min(map(len, tables)), max(options.get("r", 0), options.get("signal_ranks", 0))
    basis_method = options.get("method", "refined") == "refined"
    faults = {
        "is more than this view allows": asked > min(ranks),
        "does not fit joint rank": options.get("signal_ranks", 9) < options.get("r", 0),
        "cannot be combined": not basis_method and ("partial" in options or "samples" in options),
        "only method='ajive' or refined": not basis_method and "robust" in options,
        "no feature varies": any((table.nunique() <= 1).all() for table in tables),
        "a fit needs at least 3": fewest < 3,
        "too few samples for a resample": "bootstrap" in options and fewest <= 12,
        "would distrust": "robust" in options and (fewest <= 8 or any(map(is_noiseless, views))),
        "overlap too little": "samples" in options and fewest <= 12,
    }
    return any(words in message and holds for words, holds in faults.items())


def check(seed):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((rng.choice([3, 5, 8, 12, 30, 70]), 2))
    views = [odd_view(rng, shared) for _ in range(rng.integers(2, 5))]
    options = {name: values[rng.integers(len(values))] for name, values in OPTIONS.items() if rng.random() < 0.2}
    try:
        result = ajive_cli.fit(views, out="out", force=True, **options)
    except ajive_cli.AjiveError as error:
        assert is_right_to_refuse(str(error), views, options), seed
        return
    for scores in (result.joint_scores, *(view.individual_scores for view in result.views.values())):
        assert np.allclose(scores.T @ scores, np.eye(scores.shape[1])), seed
    for view in result.views.values():
        assert np.isfinite(view.loadings).all() and view.variance.sum() == pytest.approx(1), seed
    for command in (ajive_cli.features, ajive_cli.project):
        with suppress(ajive_cli.AjiveError):
            command(result, views)


@pytest.mark.filterwarnings("ignore::ajive_cli.Notice")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_degenerate_cases(first):
    for seed in range(first, first + 25):
        check(seed)
