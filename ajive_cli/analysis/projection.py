"""Joint scores for new samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.prepare.cells import naming_cells
from ajive_cli.prepare.cohort import matched_matrix
from ajive_cli.prepare.gaps import Fill
from ajive_cli.prepare.matching import Matching
from ajive_cli.prepare.survey import Standardise, survey
from ajive_cli.prepare.values import LEAST_SAMPLE_SHARE, feature_names, transformed
from ajive_cli.result import Result, ViewResult
from ajive_cli.view import View

MOST_LACKING_SHARE = 0.2
_FILL_SWEEPS = 30


@dataclass(frozen=True)
class Projection:
    samples: Sequence[str]
    #: NaN for a sample with too few values in every view.
    scores: Array
    #: By view, the fitted features that the new data lacks.
    lacking: dict[str, list[str]]
    #: Samples that only some of the given views hold.
    incomplete: Sequence[str]


def projected(result: Result, views: Sequence[View], matching: Matching) -> Projection:
    """`views` bear the names of the fit's views. Each sample is scored from the views that hold it."""
    weights = np.array([result.described(view.name)["weight"] for view in views])
    sums = np.zeros((len(matching.samples), result.joint_rank))
    held, lacking = np.zeros((len(matching.samples), len(views)), dtype=bool), {}
    for index, view in enumerate(views):
        matrix, rows = matched_matrix(view, matching, index)
        rows = np.arange(len(held)) if rows is None else rows
        with naming_cells(view.place, [matching.samples[row] for row in rows.tolist()], feature_names(view)):
            own, usable, lacking[view.name] = _own_scores(result, view, matrix)
        sums[rows[usable]] += weights[index] * own[usable]
        held[rows[usable], index] = True
    scores = np.full(sums.shape, np.nan)
    patterns, which = np.unique(held, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        if pattern.any():
            parts = [result.views[view.name] for view, present in zip(views, pattern, strict=True) if present]
            chosen = which.ravel() == number
            scores[chosen] = _calibrated(result, parts, weights[pattern], sums[chosen] / weights[pattern].sum())
    incomplete = [matching.samples[row] for row in np.flatnonzero(held.any(axis=1) & ~held.all(axis=1))]
    return Projection(matching.samples, scores, {name: own for name, own in lacking.items() if own}, incomplete)


def _calibrated(result: Result, parts: Sequence[ViewResult], weights: Array, means: Array) -> Array:
    """The mean of the views' own scores is the joint score if all are there, or if the fit itself lacked some.

    Otherwise it is mapped to the joint scores by the regression that fits the training samples.
    """
    if weights.sum() > 1 - 1e-9 or any(len(view.rows) < len(result.samples) for view in result.views.values()):
        return means
    training = sum(weight * part.own_joint_scores for weight, part in zip(weights, parts, strict=True)) / weights.sum()
    return means @ np.linalg.lstsq(training, result.joint_scores)[0]


def _own_scores(result: Result, view: View, matrix: Matrix) -> tuple[Array, Array, list[str]]:
    part, record = result.views[view.name], result.described(view.name)
    columns, fitted = _matched_features(view, part, record)
    learnt = None
    if len(part.transform_weights):
        learnt = np.zeros(matrix.shape[1])
        learnt[columns] = part.transform_weights[fitted]
    matrix = transformed(matrix, record["transform"], learnt)[0]
    gaps = survey(matrix).gaps
    matrix = matrix.with_columns(columns).then(Standardise(part.centre[fitted], part.scale[fitted]))
    absent = np.setdiff1d(np.arange(len(part.features)), fitted)
    gappy = bool(gaps.any() or len(part.outlier_limits))
    if gappy or len(absent):
        gaps = survey(matrix).gaps if gaps.any() else gaps
        scores = _through_gaps(matrix, part, fitted, absent, record["noise_sd"], gappy)
    else:
        scores = matrix.times(part.projection[fitted])
    usable = len(fitted) - gaps >= LEAST_SAMPLE_SHARE * len(part.features)
    return scores + part.offset, usable, [part.features[place] for place in absent]


def _matched_features(view: View, part: ViewResult, record: dict) -> tuple[Array, Array]:
    """Ascending columns of the new view, and their places among the fitted features."""
    names, places = feature_names(view), {name: place for place, name in enumerate(part.features)}
    width = len(places) + sum(len(entry["labels"]) for entry in record["left_out"] if entry["kind"] == "feature")
    if view.features is None:
        if len(names) != width:
            raise DataError(
                f"{view.place} has no feature names, so it must have the {width:,} features of the fitted view "
                f"{part.name!r}, in their order; it has {len(names):,}."
            )
        if width == len(places):
            return np.arange(width), np.arange(width)
    pairs = np.array([(column, places[name]) for column, name in enumerate(names) if name in places], dtype=int)
    if len(pairs) < (1 - MOST_LACKING_SHARE) * len(places):
        absent = sorted(set(places) - set(names), key=places.__getitem__)
        raise DataError(
            f"{view.place} lacks {len(absent):,} of the {len(places):,} features of view {part.name!r} "
            f"({few(absent)}); at most {MOST_LACKING_SHARE:.0%} may be absent. "
            "Fit again on the features that both data sets have."
        )
    return pairs[:, 0], pairs[:, 1]


def _through_gaps(matrix: Matrix, part: ViewResult, fitted: Array, absent: Array, noise: float, gappy: bool) -> Array:
    """Predict what a sample lacks from the fit's loadings and what it has, then score the completed sample."""
    directions, strengths, _ = np.linalg.svd(part.loadings, full_matrices=False)
    shrinkage = np.maximum(0, 1 - (noise / np.maximum(strengths, 1e-300)) ** 2 * len(part.rows))
    seen, unseen = directions[fitted], directions[absent]
    limits = part.outlier_limits[fitted] / part.scale[fitted] if len(part.outlier_limits) else None
    matrix, fit = matrix.cached(), np.zeros((matrix.shape[0], len(strengths)))
    vectors, product = np.hstack([seen, part.projection[fitted]]), None
    for _ in range(_FILL_SWEEPS):
        if gappy or product is None:
            product = (matrix.then(Fill(fit, seen, limits)) if gappy else matrix).times(vectors)
        fit = (product[:, : len(strengths)] + fit @ (unseen.T @ unseen)) * shrinkage
    assert product is not None
    return product[:, len(strengths) :] + fit @ (unseen.T @ part.projection[absent])
