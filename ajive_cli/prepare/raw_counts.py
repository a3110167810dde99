"""Recognising counts or intensities that nobody has taken logs of."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, paste
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.prepare.survey import Survey

#: Logs, percentages, proportions and calls stay at or below this.
_LARGEST_TAME_VALUE = 100
#: The few are this share of the features, and most of the variance is this share of it.
_FEW, _MOST = 0.25, 0.75
_LEAST_FEATURES = 5
_MOST_NAMED = 8


def raw_count_symptom(seen: Survey, features: Sequence[str]) -> str | None:
    """Describe a view in which a few features hold most of the variance merely because they are abundant."""
    # Subtracting a background leaves intensities a little below 0.
    if seen.lowest < -0.01 * seen.highest or seen.highest <= _LARGEST_TAME_VALUE:
        return None
    varying = np.flatnonzero(~seen.moments.constant & (seen.moments.mean > 0))
    # One wild value can dwarf the negative ones, but not make most features' means positive.
    if len(varying) < max(_LEAST_FEATURES, 0.9 * (~seen.moments.constant).sum()):
        return None
    squares, mean = seen.moments.squares[varying], seen.moments.mean[varying]
    few = max(2, round(_FEW * len(varying)))
    share = np.sort(squares)[-few:].sum() / squares.sum()
    if share <= _MOST or np.ptp(np.log(mean)) < np.log(10):
        return None
    if np.corrcoef(np.log(mean), np.log(squares))[0, 1] < 0.7:
        return None
    top = int(np.argmax(squares))
    return (
        f"{few} of its {len(varying):,} features hold {share:.0%} of the variance, "
        f"{features[varying[top]]} alone {squares[top] / squares.sum():.0%}"
    )


def refuse_raw_counts(views: Sequence[Prepared]) -> None:
    """All at once, so that one rerun settles it."""
    raw = [view for view in views if view.raw_counts]
    if raw:
        found = "; ".join(f"{view.view.place} ({view.raw_counts})" for view in raw[:_MOST_NAMED])
        names = [f"{view.view.name}=" for view in raw] if len(raw) <= _MOST_NAMED or len(raw) < len(views) else [""]
        options = " ".join(paste("--transform", f"{name}log1p") for name in names)
        raise DataError(
            f"Raw counts or intensities would let a few abundant features decide the result: {found}. "
            f"Add {options}, or log-cpm for samples that differ in depth, or none to use the values as they are."
        )
