"""`--transform auto`: telling counts, unlogged intensities and mixed units from values that are ready to fit."""

import re
from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, paste
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Tile
from ajive_cli.model.record import Kind
from ajive_cli.model.view import Input, View
from ajive_cli.prepare.margins import Margins, least_positive, margins, once_for_each_matrix, over
from ajive_cli.prepare.survey import Survey
from ajive_cli.runtime.patterns import regex

TRANSFORM_FOR = {Kind.COUNTS: "counts", Kind.PEAKS: "tfidf", Kind.INTENSITIES: "log", Kind.NORMALISED_COUNTS: "log1p"}

#: Logs, percentages, proportions and calls stay at or below the first. Genotypes and 0/1 calls stay at the second.
_LARGEST_TAME_VALUE, _LARGEST_CALL = 100, 2
#: Counts vary at least as much as Poisson's, of which this share is asked, and reach several times their mean.
_LEAST_DISPERSION, _LEAST_REACH = 0.8, 3
_MOST_PLOIDY_DISPERSION = 1.5
#: An instrument's whole numbers start far above 1: the first if there are zeros too, the second if there are none.
_DETECTION_LIMITS = 10, 1000
#: A standard deviation this large against the mean takes a long upper tail, if no value is negative.
_SKEWED = 0.6
#: The few are this share of the features, and most of the variance is this share of it.
_FEW, _MOST = 0.25, 0.75
_LEAST_FEATURES, _NARROW = 5, 50
#: Units plainly differ if the larger standard deviations are this many times the smaller.
_OTHER_UNITS = 50
_MOST_NAMED = 8
_PEAKS = regex(r"(?<![a-z])(sc|sn)?(atac|peaks)", re.IGNORECASE)
_REGION = regex(r"[\w.]+[-:_]\d+[-_]\d{3,}")


def refuse_unclear(views: Sequence[Input]) -> None:
    """All at once, so that one rerun settles it."""
    if shown := views[:_MOST_NAMED]:
        scaling = " ".join(paste("--scale-view", view.name) for view in shown)
        as_given = " ".join(paste("--transform", f"{view.name}=none") for view in shown)
        raise DataError(
            f"{'; '.join(view.place for view in shown)}: a few abundant features would decide the result, as in "
            "unlogged intensities, but some values are negative and have no logarithm. "
            f"Add {scaling} to give each feature the same variance, or {as_given} to use the values as they are."
        )


def may_be_counts(raw: Matrix) -> bool:
    """A guess that saves a pass. A wrong one changes nothing else."""
    values = raw.glimpse()
    return not ((values < 0) | (np.floor(values) < values)).any()


def may_be_raw(seen: Survey, raw: Matrix) -> bool:
    """From the survey of the values as given: whether `kind_of` could find anything."""
    unlogged = seen.highest > _LARGEST_TAME_VALUE and _hardly_negative(seen.lowest, seen.highest)
    return unlogged or (raw.shape[1] <= _NARROW and _in_other_units(seen.moments.deviation[~seen.moments.constant]))


def kind_of(raw: Matrix, view: View) -> Kind:
    sums = margins(raw)
    varying = sums.feature_variances > 1e-12 * sums.feature_means**2
    if not varying.any() or not np.isfinite(sums.feature_squares).all():
        return Kind.READY
    means, deviations = sums.feature_means[varying], np.sqrt(sums.feature_variances[varying])
    narrow, large = raw.shape[1] <= _NARROW, sums.highest > _LARGEST_TAME_VALUE
    # The parts of a whole have one unit, however much they differ.
    mixed = narrow and _in_other_units(deviations) and not _has_even_totals(sums)
    if sums.lowest >= 0 and len(means) >= _LEAST_FEATURES:
        spreads = deviations / means
        if mixed and not _spread_as_intensities(spreads):
            return Kind.MIXED_UNITS
        counted = sums.whole_numbers and _are_counts(sums, means, deviations)
        counted = counted and not (large and _are_readings(raw, view))
        # Peaks are often stored as 0 or 1. In bulk, where most have reads, they are counts like any other.
        if sums.whole_numbers and np.median(means) < 1 and _are_peaks(view, counted):
            return Kind.PEAKS
        if counted:
            return Kind.COUNTS
        if large and (np.median(spreads) > _SKEWED or _abundance_decides(means, deviations) or _zeros_stand_apart(raw)):
            return _kind_of_unlogged(raw, sums)
    if mixed:
        return Kind.MIXED_UNITS
    unlogged = large and _hardly_negative(sums.lowest, sums.highest) and _abundance_decides(means, deviations)
    return Kind.UNCLEAR if unlogged else Kind.READY


def are_no_counts(raw: Matrix) -> bool:
    """Whether the values have plainly been logged or normalised."""
    sums = margins(raw)
    even = raw.shape[0] > 2 and _has_even_totals(sums)
    return not sums.whole_numbers and (sums.highest <= _LARGEST_TAME_VALUE or even)


def _hardly_negative(lowest: float, highest: float) -> bool:
    """Subtracting a background leaves intensities a little below 0."""
    return lowest >= -0.01 * highest


def _in_other_units(deviations: Array) -> bool:
    if len(deviations) < 2 or deviations.max() < _OTHER_UNITS * deviations.min():
        return False
    low, middle, high, top = np.quantile(np.log(deviations), [0.1, 0.5, 0.9, 1])
    return bool(max(high - low, top - middle) > np.log(_OTHER_UNITS))


def _has_even_totals(sums: Margins) -> bool:
    return bool(sums.lowest >= 0 and sums.sample_totals.std() < 0.01 * sums.sample_totals.mean())


def _are_counts(sums: Margins, means: Array, deviations: Array) -> bool:
    """Of whole numbers from 0 up. The others are calls, copy numbers, scores and percentages."""
    percentages = sums.highest == 100 and means.mean() > 10
    reaches = sums.highest > max(_LARGEST_CALL, _LEAST_REACH * means.mean())
    dispersion, (low, high) = np.median(deviations**2 / means), np.quantile(means, [0.1, 0.9])
    around_the_ploidy = 1 < low <= high < 2 * low and dispersion < _MOST_PLOIDY_DISPERSION
    return bool(reaches and dispersion > _LEAST_DISPERSION and not percentages and not around_the_ploidy)


def _spread_as_intensities(spreads: Array) -> bool:
    """One instrument's features vary in proportion to their levels, by much or all alike."""
    low, middle, high = np.quantile(spreads, [0.1, 0.5, 0.9])
    return bool(middle > _SKEWED or (middle > _SKEWED / 4 and high < 4 * low))


def _are_peaks(view: View, counted: bool) -> bool:
    """By the name of the view, its modality or its 10x feature type. Calls may be named for regions too."""
    regions = view.features is not None and all(map(_REGION.fullmatch, view.features[:100]))
    return bool(_PEAKS.search(f"{view.name} {view.key}")) or (counted and regions)


def _are_readings(raw: Matrix, view: View) -> bool:
    """Whether whole numbers are an instrument's intensities."""
    if (((some := raw.glimpse()) > 0) & (some < _DETECTION_LIMITS[0])).any() and raw.rows is None:
        return False
    with_zeros, without = _DETECTION_LIMITS
    return bool(least_positive(raw).min() >= (with_zeros if view.zero_is_gap or _by_feature(raw)[0].any() else without))


def _zeros_stand_apart(raw: Matrix) -> bool:
    """Whether there are zeros, and then nothing below an instrument's limit of detection."""
    some = raw.glimpse()
    if (some.all() and not raw.layout.sparse) or ((some > 0) & (some < _LARGEST_TAME_VALUE)).any():
        return False
    return bool(least_positive(raw).min() >= _LARGEST_TAME_VALUE and _by_feature(raw)[0].any())


def _abundance_decides(means: Array, deviations: Array) -> bool:
    """Whether a few features hold most of the variance merely because they are abundant."""
    # One wild value can dwarf the negative ones, but not make most features' means positive.
    if (positive := means > 0).sum() < max(_LEAST_FEATURES, 0.9 * len(means)):
        return False
    logs, squares = np.log(means[positive]), (deviations[positive] / deviations.max()) ** 2
    share = np.sort(squares)[-max(2, round(_FEW * len(squares))) :].sum() / squares.sum()
    return bool(share > _MOST and np.ptp(logs) >= np.log(10) and np.corrcoef(logs, np.log(squares))[0, 1] >= 0.7)


def _kind_of_unlogged(raw: Matrix, sums: Margins) -> Kind:
    """It turns on what a 0 means. One that came of counting is a small value, and is found in rare features only."""
    zeros, whole = _by_feature(raw)
    positives = sums.feature_counts - zeros
    if not zeros.any() or (least_positive(raw).min() >= _DETECTION_LIMITS[0] and not _has_even_totals(sums)):
        return Kind.INTENSITIES
    # Counts that were estimated, as by salmon or RSEM, are often whole all the same.
    if whole.sum() > 0.2 * positives.sum():
        return Kind.COUNTS
    levels = over(sums.feature_totals, positives)
    abundant, shares = levels >= np.quantile(levels[positives > 0], 0.75), over(zeros, sums.feature_counts)
    dropouts = shares[abundant].mean() > shares[positives > 0].mean() / 2 and shares[abundant].mean() < 0.5
    return Kind.INTENSITIES if dropouts and not _has_even_totals(sums) else Kind.NORMALISED_COUNTS


@once_for_each_matrix
def _by_feature(raw: Matrix) -> Array:
    """For each feature, how many of its values are 0, and how many are other whole numbers."""
    counts = np.zeros((2, raw.shape[1]))
    for columns, own in raw.map(_tile_counts):
        counts[:, columns] += own
    return counts


def _tile_counts(tile: Tile) -> tuple[slice, Array]:
    not_zero = tile.stored != 0
    others, whole = (tile.storing(marks).values.sum(axis=0) for marks in (not_zero, not_zero & (tile.stored % 1 == 0)))
    return tile.columns, np.array([tile.values.shape[0] - others, whole])
