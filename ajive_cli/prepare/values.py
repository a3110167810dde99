"""One view's values: transform, choose features, centre and scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.decompose import is_direct
from ajive_cli.linalg.dense import EPSILON
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import LeftOut, View
from ajive_cli.options.choices import TRANSFORMS, implementation
from ajive_cli.prepare.cells import naming_cells
from ajive_cli.prepare.fingerprint import fingerprint
from ajive_cli.prepare.prepared import Prepared, Recipe
from ajive_cli.prepare.raw_counts import raw_count_symptom
from ajive_cli.prepare.survey import Moments, Standardise, Survey, survey

#: Shares of observed cells below which a feature is left out, and a sample counts as absent from the view.
LEAST_FEATURE_SHARE = 0.2
LEAST_SAMPLE_SHARE = 0.02
#: Views smaller than this go whole through LAPACK's SVD, together with others of their shape.
SMALL_CELLS = 10_000


@dataclass(frozen=True)
class Treatment:
    """The value options as they apply to one view."""

    centre: bool
    scale: bool
    #: None if the user has said nothing, in which case raw counts are refused.
    transform: str | None
    top_features: int | None
    #: Whether stage 1 will want the Gram matrix of the values as they are.
    wants_gram: bool


@dataclass(frozen=True)
class EmptySamples:
    """Rows of the matrix with too few values to use. Matching must be redone without them."""

    rows: Array


def prepare_values(
    view: View, matrix: Matrix, rows: Array | None, samples: Sequence[str], treatment: Treatment
) -> Prepared | EmptySamples:
    features = feature_names(view)
    with naming_cells(view.place, samples, features):
        matrix, weights = transformed(matrix, treatment.transform or "none")
        matrix, seen, unit = _surveyed(matrix, treatment)
    empty = _empty_samples(seen)
    if len(empty):
        return EmptySamples(empty)
    suspect = treatment.transform is None and not treatment.scale and unit == 1
    kept, dropped = _chosen_features(view, seen, treatment)
    moments = seen.moments.of(kept)
    step = moments.standardiser(treatment.centre, treatment.scale)
    centre = np.zeros(len(kept)) if step.centre is None else step.centre
    scale = np.ones(len(kept)) if step.scale is None else step.scale
    return Prepared(
        view=view,
        rows=rows,
        matrix=matrix.with_columns(kept).then(step),
        features=picked(features, kept),
        recipe=Recipe(
            treatment.transform or "none",
            centre * unit,
            scale * unit,
            None if weights is None else weights[kept],
            1.0 if treatment.scale else unit,
        ),
        fingerprint=fingerprint(seen.moments, samples, features),
        left_out=[LeftOut("feature", reason, picked(features, which)) for reason, which in dropped.items()],
        squares=(moments.squares if treatment.centre else moments.raw_squares) / scale**2,
        counts=moments.count,
        rounding=float(10 * EPSILON * np.sqrt((moments.raw_squares / scale**2).sum())),
        distinct_features=_distinct(moments),
        raw_counts=raw_count_symptom(seen, features) if suspect else None,
        means=(moments.mean - centre) / scale,
        gram=seen.gram if set(dropped) <= {"constant"} else None,
    )


def feature_names(view: View) -> Sequence[str]:
    if view.features is not None:
        return view.features
    return [f"feature{number}" for number in range(1, view.source.layout.shape[1] + 1)]


def transformed(matrix: Matrix, name: str, weights: Array | None = None) -> tuple[Matrix, Array | None]:
    return implementation(TRANSFORMS, name)(matrix, weights)


def is_small(matrix: Matrix) -> bool:
    return matrix.layout.shape[0] * matrix.layout.shape[1] <= SMALL_CELLS


def gram_in_survey(matrix: Matrix) -> bool:
    """Blocks that hold whole features can be standardised and multiplied in the pass that measures them."""
    return matrix.short_axis == SAMPLES and is_direct(matrix) and not is_small(matrix)


def _surveyed(matrix: Matrix, treatment: Treatment) -> tuple[Matrix, Survey, float]:
    """Survey the matrix, in units in which its squares neither overflow nor vanish."""
    fused = treatment.wants_gram and treatment.top_features is None and gram_in_survey(matrix)
    gram_of = (treatment.centre, treatment.scale) if fused else None
    seen = survey(matrix, gram_of)
    largest = max(-seen.lowest, seen.highest)
    if largest == 0 or 1e-30 < largest < 1e30:
        return matrix, seen, 1.0
    unit = float(2.0 ** np.floor(np.log2(largest)))
    matrix = matrix.then(Standardise(None, np.full(matrix.shape[1], unit)))
    return matrix, survey(matrix, gram_of), unit


def _empty_samples(seen: Survey) -> Array:
    observed = len(seen.moments.count) - seen.gaps
    return np.flatnonzero(observed < LEAST_SAMPLE_SHARE * max(observed.max(), 1))


def _chosen_features(view: View, seen: Survey, treatment: Treatment) -> tuple[Array, dict[str, Array]]:
    """The features to keep, and the others by reason."""
    moments, n = seen.moments, len(seen.gaps)
    scarce = moments.count < max(LEAST_FEATURE_SHARE * n, min(n, 3))
    # Without centring, a constant other than 0 is part of the data.
    idle = ~scarce & (moments.constant if treatment.centre or treatment.scale else moments.raw_squares == 0)
    kept = np.flatnonzero(~scarce & ~idle)
    if not len(kept):
        raise DataError(f"{view.place}: no feature varies over the {n:,} matched samples. Leave this view out.")
    dropped = {"too few values": np.flatnonzero(scarce), "constant": np.flatnonzero(idle)}
    if (top := treatment.top_features) and top < len(kept):
        ranked = kept[np.argsort(-(moments.squares / np.maximum(moments.count - 1, 1))[kept], kind="stable")]
        kept, dropped[f"not among the {top} most variable"] = np.sort(ranked[:top]), np.sort(ranked[top:])
    return kept, {reason: which for reason, which in dropped.items() if len(which)}


def _distinct(moments: Moments) -> int:
    """How many features are not copies of others: copies share their sketch."""
    sketches = np.sort(moments.sketch)
    return 1 + int((np.diff(sketches) > 1e-13 * np.abs(sketches[1:])).sum())


def picked(labels: Sequence[str], which: Array | None) -> Sequence[str]:
    """The labels at ascending places; None stands for all."""
    return labels if which is None or len(which) == len(labels) else [labels[index] for index in which.tolist()]
