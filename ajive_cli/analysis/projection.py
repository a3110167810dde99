"""Scores for new samples."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.analysis.new_samples import Measured, own_directions, patterns
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result


def joint_scores(result: Result, views: Sequence[Measured], n_samples: int) -> Array:
    """Each sample is scored from the views that hold it, and gets NaN if none does."""
    scores = np.full((n_samples, result.joint_rank), np.nan)
    for rows, holders in patterns([view for view in views if view.joint.shape[1]], n_samples):
        weights = np.array([result.record_of(view.name).weight for view in holders])
        means = sum(weight * view.at(rows).joint for weight, view in zip(weights, holders, strict=True)) / weights.sum()
        scores[rows] = _calibrated(result, [view.name for view in holders], weights, means)
    return scores


def own_scores(result: Result, view: Measured, joint: Array) -> Array:
    """On the view's partly shared and individual components: the regression of what the joint ones leave of it."""
    part, scores = result.views[view.name], np.full((len(joint), view.own.shape[1]), np.nan)
    shared, own = np.vsplit(part.loadings.T @ own_directions(part), [result.joint_rank])
    # A view that lacked samples had the joint scores centred over its own.
    centred = np.nan_to_num(joint[view.rows] - result.joint_scores[part.rows].mean(axis=0) * result.space.centred)
    scores[view.rows] = np.linalg.lstsq(own.T, (view.own - centred @ shared).T)[0].T
    return scores


def _calibrated(result: Result, names: Sequence[str], weights: Array, means: Array) -> Array:
    """The mean of the views' own scores is the joint score if all are there, or if the fit itself lacked some.

    Otherwise it is mapped to the joint scores by the regression that fits the training samples.
    """
    if weights.sum() > 1 - 1e-9 or any(len(view.rows) < len(result.samples) for view in result.views.values()):
        return means
    own = (weight * result.views[name].own_joint_scores for weight, name in zip(weights, names, strict=True))
    return means @ np.linalg.lstsq(sum(own) / weights.sum(), result.joint_scores)[0]
