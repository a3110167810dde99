"""Recognising counts or intensities that nobody has taken logs of."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, paste
from ajive_cli.prepare.survey import Survey
from ajive_cli.view import View

#: Logs, percentages, proportions and calls stay at or below this.
_LARGEST_TAME_VALUE = 100
_FEW = 0.1
_LEAST_FEATURES = 5


def refuse_raw_counts(view: View, seen: Survey, features: Sequence[str]) -> None:
    """Refuse a view in which a few features hold most of the variance merely because they are abundant."""
    if seen.lowest < 0 or seen.highest <= _LARGEST_TAME_VALUE:
        return
    varying = np.flatnonzero(~seen.moments.constant & (seen.moments.mean > 0))
    if len(varying) < _LEAST_FEATURES:
        return
    squares, mean = seen.moments.squares[varying], seen.moments.mean[varying]
    few = max(2, round(_FEW * len(varying)))
    share = np.sort(squares)[-few:].sum() / squares.sum()
    if share <= 0.5 + few / len(varying) or np.ptp(np.log(mean)) < np.log(10):
        return
    if np.corrcoef(np.log(mean), np.log(squares))[0, 1] < 0.7:
        return
    top = int(np.argmax(squares))
    log1p, log_cpm, none = (
        paste("--transform", f"{view.name}={name}") for name in ("log1p", "log-cpm", "none")
    )
    raise DataError(
        f"{view.place} looks like raw counts or intensities: its {few} most variable features of {len(varying):,} "
        f"hold {share:.0%} of the variance ({features[varying[top]]} alone {squares[top] / squares.sum():.0%}), "
        f"and would decide the result. Add {log1p}, or {log_cpm} if the samples differ in depth. "
        f"To use the values as they are, add {none}."
    )
