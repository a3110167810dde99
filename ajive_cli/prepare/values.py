"""One view's values: transform, choose features, centre and scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.decompose import is_direct
from ajive_cli.linalg.dense import EPSILON
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import ShiftAndScale
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.view import View
from ajive_cli.options.choices import TRANSFORMS, implementation
from ajive_cli.prepare.cells import naming_cells
from ajive_cli.prepare.fingerprint import fingerprint
from ajive_cli.prepare.prepared import Prepared, Treatment
from ajive_cli.prepare.raw_counts import raw_count_symptom
from ajive_cli.prepare.recipe import Recipe, Standardise
from ajive_cli.prepare.survey import Moments, Survey, survey
from ajive_cli.readers.labels import feature_names, picked

#: Shares of observed cells below which a feature is left out, and a sample counts as absent from the view.
LEAST_FEATURE_SHARE = 0.2
LEAST_SAMPLE_SHARE = 0.02
#: Views smaller than this go whole through LAPACK's SVD, together with others of their shape.
SMALL_CELLS = 10_000


@dataclass(frozen=True)
class EmptySamples:
    """Rows of the matrix with too few values to use. Matching must be redone without them."""

    rows: Array


def prepare_values(
    view: View, raw: Matrix, space: SampleSpace, samples: Sequence[str], treatment: Treatment, wants_gram: bool
) -> Prepared | EmptySamples:
    """Learn the view's recipe from `raw`, its matched rows. `wants_gram` asks for the Gram matrix on the way."""
    features = feature_names(view)
    with naming_cells(view.place, samples, features):
        transform = implementation(TRANSFORMS, treatment.transform or "none").learn(raw)
        matrix, seen, unit = _surveyed(transform.apply(raw), treatment, wants_gram)
    empty = _empty_samples(seen)
    if len(empty):
        return EmptySamples(empty)
    suspect = treatment.transform is None and not treatment.scale and unit == 1
    kept, dropped = _chosen_features(view, features, seen, treatment)
    moments = seen.moments.of(kept)
    step = moments.standardiser(treatment.centre, treatment.scale)
    # Scaling takes the unit out; otherwise it stays in the prepared values.
    stored_step = Standardise(step.centre * unit, step.scale * (unit if treatment.scale else 1))
    return Prepared(
        view=view,
        space=space,
        treatment=treatment,
        unit=1.0 if treatment.scale else unit,
        fingerprint=fingerprint(seen.moments, samples, features),
        features=picked(features, kept),
        recipe=Recipe((transform.of_features(kept), stored_step)),
        left_out=dropped,
        raw=raw,
        kept=kept,
        matrix=step.apply(matrix.with_columns(kept)),
        squares=(moments.squares if treatment.centre else moments.raw_squares) / step.scale**2,
        counts=moments.count,
        means=(moments.mean - step.centre) / step.scale,
        rounding=float(10 * EPSILON * np.sqrt((moments.raw_squares / step.scale**2).sum())),
        n_features=len(kept),
        observed=1 - seen.gaps / len(features),
        distinct_features=_distinct(moments),
        gram=seen.gram if all(entry.cause == Omission.CONSTANT for entry in dropped) else None,
        raw_counts=raw_count_symptom(seen, features) if suspect else None,
    )


def is_small(matrix: Matrix) -> bool:
    return matrix.layout.shape[0] * matrix.layout.shape[1] <= SMALL_CELLS


def gram_in_survey(matrix: Matrix) -> bool:
    """Blocks that hold whole features can be standardised and multiplied in the pass that measures them."""
    return matrix.short_axis == SAMPLES and is_direct(matrix) and not is_small(matrix)


def _surveyed(matrix: Matrix, treatment: Treatment, wants_gram: bool) -> tuple[Matrix, Survey, float]:
    """Survey the matrix, in units in which its squares neither overflow nor vanish."""
    fused = wants_gram and treatment.top_features is None and gram_in_survey(matrix)
    gram_of = (treatment.centre, treatment.scale) if fused else None
    seen = survey(matrix, gram_of)
    largest = max(-seen.lowest, seen.highest)
    if largest == 0 or 1e-30 < largest < 1e30:
        return matrix, seen, 1.0
    unit = float(2.0 ** np.floor(np.log2(largest)))
    matrix = matrix.then(ShiftAndScale(None, np.full(matrix.shape[1], unit)))
    return matrix, survey(matrix, gram_of), unit


def _empty_samples(seen: Survey) -> Array:
    observed = len(seen.moments.count) - seen.gaps
    return np.flatnonzero(observed < LEAST_SAMPLE_SHARE * max(observed.max(), 1))


def _chosen_features(
    view: View, features: Sequence[str], seen: Survey, treatment: Treatment
) -> tuple[Array, list[LeftOut]]:
    """The features to keep, and the others by reason."""
    moments, n = seen.moments, len(seen.gaps)
    scarce = moments.count < max(LEAST_FEATURE_SHARE * n, min(n, 3))
    # Without centring, a constant other than 0 is part of the data.
    idle = ~scarce & (moments.constant if treatment.centre or treatment.scale else moments.raw_squares == 0)
    kept = np.flatnonzero(~scarce & ~idle)
    if not len(kept):
        raise DataError(f"{view.place}: no feature varies over the {n:,} matched samples. Leave this view out.")
    dropped = [
        LeftOut("feature", cause, picked(features, np.flatnonzero(which)))
        for cause, which in ((Omission.TOO_FEW_VALUES, scarce), (Omission.CONSTANT, idle))
        if which.any()
    ]
    if (top := treatment.top_features) and top < len(kept):
        ranked = kept[np.argsort(-(moments.squares / np.maximum(moments.count - 1, 1))[kept], kind="stable")]
        kept, others = np.sort(ranked[:top]), picked(features, np.sort(ranked[top:]))
        dropped.append(LeftOut("feature", Omission.LESS_VARIABLE, others, f"not among the {top} most variable"))
    return kept, dropped


def _distinct(moments: Moments) -> int:
    """How many features are not copies of others: copies share their sketch."""
    sketches = np.sort(moments.sketch)
    return 1 + int((np.diff(sketches) > 1e-13 * np.abs(sketches[1:])).sum())
