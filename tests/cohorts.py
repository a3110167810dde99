"""The panel of real cohorts, where the truth is what replicates in held-out samples."""

from itertools import combinations

import numpy as np
import pandas as pd
from support import PUBLIC_DATA

import ajive_cli

PANEL = PUBLIC_DATA / "panel"


def cohort_names():
    return sorted(path.name for path in PANEL.iterdir() if path.is_dir())


def load(name):
    """The views, and each sample's fold."""
    folds = pd.read_csv(PANEL / name / "samples.csv", index_col=0).fold
    paths = sorted((PANEL / name).glob("*.csv.gz"))
    return {
        path.name.split(".")[0]: pd.read_csv(path, index_col=0).loc[folds.index] for path in paths
    }, folds.to_numpy()


def refits(views, folds, **options):
    """For each fold, which samples trained, and the fit on those."""
    for fold in np.unique(folds):
        yield folds != fold, ajive_cli.fit({name: view[folds != fold] for name, view in views.items()}, **options)


def held_out_variance(views, predictions):
    """R² about the training means, pooled over folds and averaged over views.

    `predictions` has, for each fold, which samples trained and a function from a view's name and its centred
    training values to the held-out ones.
    """
    missed, total = np.zeros((2, len(views)))
    for training, predict in predictions:
        for place, (name, view) in enumerate(views.items()):
            values = view.to_numpy(float) - view[training].mean().to_numpy()
            missed[place] += ((values[~training] - predict(name, values[training])) ** 2).sum()
            total[place] += (values[~training] ** 2).sum()
    return float(np.mean(1 - missed / total))


def by_joint_scores(views, training, result):
    def predict(name, values):
        others = {other: view for other, view in views.items() if other != name and result.described(other)["weight"]}
        if not others:
            return 0
        scores = ajive_cli.project(result, others).to_numpy()
        scores = scores - scores[training].mean(axis=0)
        return scores[~training] @ np.linalg.lstsq(scores[training], values)[0]

    return training, predict


def by_ridge(views, training):
    """Kernel ridge regression on the other views, each at unit norm, with the penalty by leave-one-out."""

    def predict(name, values):
        centred = [(view - view[training].mean()).to_numpy() for other, view in views.items() if other != name]
        kernel = sum(view @ view[training].T / (view[training] ** 2).sum() for view in centred)
        squares, vectors = np.linalg.eigh(kernel[training])
        rotated, n = vectors.T @ values, training.sum()

        def left_out_error(penalty):
            shrunk = squares / (squares + penalty)
            residual = values - vectors @ (shrunk[:, None] * rotated)
            return ((residual / (1 - 1 / n - vectors**2 @ shrunk)[:, None]) ** 2).sum()

        penalty = min(np.geomspace(1e-4, 10, 26), key=left_out_error)
        return kernel[~training] @ vectors @ (rotated / (squares + penalty)[:, None])

    return training, predict


def ridge_variance(views, folds):
    return held_out_variance(views, [by_ridge(views, folds != fold) for fold in np.unique(folds)])


def refitted_agreement(views, fits, count):
    """The mean correlation between two views' own scores of held-out samples, for the first `count` components."""
    correlations = np.full((len(fits), count), np.nan)
    for row, (training, result) in zip(correlations, fits, strict=True):
        own = [
            ((view[~training][part.features].to_numpy() - part.centre) @ part.projection)[:, :count]
            for view, part in zip(views.values(), result.views.values(), strict=True)
        ]
        for column in range(own[0].shape[1]):
            row[column] = np.mean([np.corrcoef(a[:, column], b[:, column])[0, 1] for a, b in combinations(own, 2)])
    return correlations


def shuffled_ranks(views, repeats):
    rng = np.random.default_rng(0)
    shuffles = ([rng.permutation(view.to_numpy()) for view in views.values()] for _ in range(repeats))
    return np.array([ajive_cli.fit(arrays, transform="none").joint_rank for arrays in shuffles])


def ranks_without_each(views, rows):
    fits = (ajive_cli.fit({name: view.drop(view.index[row]) for name, view in views.items()}) for row in rows)
    return np.array([fit.joint_rank for fit in fits])
