"""Refusing new samples whose values are plainly on another scale than the fitted ones: unlogged, or logged twice.

Two things are measured on each sample, and the median sample decides. One is its distance from the fitted means.
The other is its slope against those means, which is 1 on the same scale: abundant features stay as far above rare ones.
"""

from functools import partial

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import ShiftAndScale, Tile
from ajive_cli.model.record import ViewRecord
from ajive_cli.model.result import ViewResult

#: In multiples of the fitted samples' own distance from their means. A batch effect reaches 2 or 3.
_FARTHEST, _NEAREST = 5, 0.05
#: So many samples do not all sit at the means.
_SEVERAL = 5
_STEEPEST = 2
#: A fit with --robust expects wild cells, so each counts for this much at most.
_CLIP = 10


def check_scale(place: str, prepared: Matrix, gaps: Array, fitted: Array, part: ViewResult, record: ViewRecord) -> None:
    """`prepared` has the fitted features at the places `fitted`, and `gaps` counts each sample's missing cells."""
    seen = gaps < len(fitted)
    if not seen.any():
        return
    top = part.spectrum[0]
    usual = top * np.linalg.norm(part.spectrum / top) / np.sqrt(record.n_samples * record.n_features)
    usual /= np.sqrt(1 - record.adjusted.variance) if record.adjusted else 1
    means = part.centre[fitted] / part.scale[fitted] / usual
    profile = means - means.mean()
    in_usual_units = prepared.then(ShiftAndScale(None, np.full(len(fitted), usual)))
    sums = np.zeros((len(gaps), 2))
    clip, dense = _CLIP if len(part.outlier_limits) else np.inf, bool(gaps.any() or len(part.outlier_limits))
    for rows, own in in_usual_units.map(partial(_tile_sums, profile, clip if dense else None), dense=dense):
        sums[rows] += own
    squares, along = np.median(sums[seen] / (len(fitted) - gaps[seen, None]), axis=0)
    distance, spread = np.sqrt(max(squares, 0)), profile.std()
    slope = 1 + along / spread**2 if spread else 1
    if distance > _FARTHEST or (distance < _NEAREST and seen.sum() >= _SEVERAL):
        symptom = f"they lie {distance:.3g} times as far from the fitted means as the fitted samples do"
    elif not 1 / _STEEPEST <= slope <= _STEEPEST and abs(slope - 1) * spread > 1:
        symptom = f"the differences between their features' levels are {slope:.2g} times the fitted ones"
    else:
        return
    form = "" if record.transform == "none" else f", before {record.transform}, which ajive applies itself"
    raise DataError(
        f"{place}: these samples are on another scale than those fitted as {part.name!r}: {symptom}. "
        f"Were they logged twice, or not at all? Give them in the units of the fitted file{form}."
    )


@np.errstate(over="ignore")
def _tile_sums(profile: Array, clip: float | None, tile: Tile) -> tuple[Array | slice, Array]:
    if clip is not None:
        tile = tile.holding(np.clip(np.nan_to_num(tile.dense()), -clip, clip))
    return tile.rows, np.column_stack([tile.row_squares(), tile.times(profile[tile.columns, None])])
