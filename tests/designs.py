"""Counts, batches and repeated measures with a known truth, and how the defaults fare on them and on real cells."""

import anndata
import h5py
import numpy as np
import pandas as pd
from models import distance, frame, frames
from nuisances import SHAPES, signal_and_noise
from scipy import sparse
from support import PUBLIC_DATA

import ajive_cli

#: Samples, the views' widths, and the mean count in a cell.
COUNT_SHAPES = [(100, (1000, 300), 30), (200, (600, 400), 3), (400, (1000, 500), 0.5), (1000, (500, 100), 1)]


def counts(rng, n, widths, mean, r, dispersion=0):
    """Log-linear counts whose depth is lognormal (0.6) and alike in all views, and the joint basis."""
    joint, depths, views = frame(rng, n, r, np.ones((n, 1))), rng.lognormal(0, 0.6, (n, 1)), []
    effect = rng.choice([0.25, 0.35, 0.5])
    for d in widths:
        scores = np.hstack([joint, frame(rng, n, 2, np.column_stack([np.ones(n), joint]))]) * np.sqrt(n)
        rates = np.exp(rng.normal(0, 1.2, d) + scores @ rng.normal(0, effect, (r + 2, d)))
        rates *= depths * mean / rates.mean(axis=1, keepdims=True)
        views.append(rng.poisson(rates * rng.gamma(1 / dispersion, dispersion, rates.shape) if dispersion else rates))
    return views, joint


def count_recovery(r, dispersion, repeats, shapes=COUNT_SHAPES):
    """For each shape and repeat: the joint rank, and the error."""
    found = []
    for place, shape in enumerate(shapes):
        for seed in range(repeats):
            views, joint = counts(np.random.default_rng([place, seed]), *shape, r, dispersion)
            result = ajive_cli.fit(views)
            found.append((result.joint_rank, distance(result.joint_scores, joint) if r else 0))
    return np.array(found).T


def batched(rng, n, widths, r):
    """Views with a batch and an age effect in each, their table, and the joint basis."""
    signals, noises, joint = signal_and_noise(rng, n, widths, r)
    batch, age = rng.permutation(np.arange(n) % rng.integers(3, 9)), rng.normal(50, 12, n).round(1)
    effects = np.column_stack([np.eye(8)[batch], age / 12])
    views = frames(
        [
            one + noise + effects @ rng.normal(0, 1, (9, one.shape[1]))
            for one, noise in zip(signals, noises, strict=True)
        ]
    )
    return views, pd.DataFrame({"batch": [f"b{one}" for one in batch], "age": age}, index=views["a"].index), joint


def adjusted_ranks(r, repeats, shapes=SHAPES):
    data = (
        batched(np.random.default_rng([place, seed]), *shape, r)
        for place, shape in enumerate(shapes)
        for seed in range(repeats)
    )
    return np.array(
        [ajive_cli.fit(views, annotations=table, adjust="batch,age").joint_rank for views, table, _ in data]
    )


def repeated(rng, subjects, widths, r):
    """Two to six samples a subject. Each view's own components, and half its noise, are the subject's."""
    whose = np.repeat(np.arange(subjects), rng.integers(2, 7, subjects))
    joint, views = rng.standard_normal((subjects, r))[whose] + rng.standard_normal((len(whose), r)), []
    for d in widths:
        own = rng.standard_normal((subjects, 8)) * np.arange(1, 9) ** -0.5
        level = own @ rng.normal(0, 0.7, (8, d)) + rng.standard_normal((subjects, d))
        views.append(joint @ rng.normal(0, 0.5, (r, d)) + level[whose] + rng.normal(0, 1.3, (len(whose), d)))
    views = frames(views)
    return views, pd.DataFrame({"subject": whose + 100}, index=views["a"].index)


def subject_ranks(r, repeats, subjects=(12, 30, 100), **options):
    data = (
        repeated(np.random.default_rng([count, seed]), count, (400, 150), r)
        for count in subjects
        for seed in range(repeats)
    )
    return np.array([ajive_cli.fit(views, annotations=table, **options).joint_rank for views, table in data])


def cells(name):
    """The modalities as AnnData, and the cells' table."""
    with h5py.File(PUBLIC_DATA / "cells" / f"{name}.h5mu") as file:
        return {key: anndata.io.read_elem(group) for key, group in file["mod"].items()}, anndata.io.read_elem(
            file["obs"]
        )


def label_accuracy(scores, labels):
    """Of 15 nearest neighbours, in five folds."""
    labels = labels.loc[scores.index].astype(str).to_numpy()
    scores, codes = scores.to_numpy()[labels != "Mis"], np.unique(labels[labels != "Mis"], return_inverse=True)[1]
    folds, right = np.random.default_rng(0).permutation(len(codes)) % 5, 0
    for fold in range(5):
        known = scores[folds != fold]
        nearest = np.argpartition((known**2).sum(axis=1) - 2 * scores[folds == fold] @ known.T, 15)[:, :15]
        votes = [np.bincount(row).argmax() for row in codes[folds != fold][nearest]]
        right += (votes == codes[folds == fold]).sum()
    return right / len(codes)


def unpaired_ranks(name, repeats, n=600):
    """Each view gets other cells, and a row is thinned to the same lognormal share in both."""
    views, ranks = cells(name)[0], []
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        shares, thinned = np.minimum(rng.lognormal(-1, 0.6, (n, 1)), 1), []
        for view in views.values():
            values = sparse.csr_array(view.X)[rng.choice(view.n_obs, n, replace=False)].toarray()
            thinned.append(rng.binomial(values.astype(int), shares))
        ranks.append(ajive_cli.fit(thinned).joint_rank)
    return np.array(ranks)


def infants_with_subjects_shuffled(repeats, visits_in_order, **options):
    """A subject's metabolites go, as a whole, to another subject with as many samples."""
    names = ("genera.csv.gz", "metabolites.csv.gz", "samples.csv")
    genera, metabolites, table = (pd.read_csv(PUBLIC_DATA / "infants" / name, index_col=0) for name in names)
    subjects, ranks = [group.sort_values("Age").index for _, group in table.groupby("Subject")], []
    for seed in range(repeats):
        rng, moved = np.random.default_rng(seed), {}
        for size in {len(one) for one in subjects}:
            alike = [one for one in subjects if len(one) == size]
            for old, place in zip(alike, rng.permutation(len(alike)), strict=True):
                moved |= zip(old, alike[place] if visits_in_order else rng.permutation(alike[place]), strict=True)
        views = {"genera": genera, "metabolites": metabolites.rename(index=moved)}
        ranks.append(ajive_cli.fit(views, annotations=table, **options).joint_rank)
    return np.array(ranks)
