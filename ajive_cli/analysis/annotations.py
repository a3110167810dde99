"""A table of sample annotations, lined up with a result's samples."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError, few, paste
from ajive_cli.linalg.source import Array
from ajive_cli.prepare.ids import prefix_pattern, repeated, shortened
from ajive_cli.prepare.matching import match_ids
from ajive_cli.result import Result

Columns = Mapping[str, Sequence[str | None]]

#: Whole numbers with no more values than this are taken for codes of groups.
_MOST_CODES = 6
#: Clinical tables from TCGA write their gaps as [Not Available] and the like.
_BRACKETED_GAP = re.compile(r"\[(Not [A-Z]\w+|Unknown|Discrepancy)\]")


@dataclass(frozen=True)
class Covariate:
    name: str
    #: For each of the result's samples, a number or a place in `levels`; NaN if unknown.
    values: Array
    #: None for a numeric covariate.
    levels: Sequence[str] | None


@dataclass(frozen=True)
class Annotations:
    covariates: Sequence[Covariate]
    #: The result's samples that the table lacks.
    unmatched: Sequence[str]


def lined_up(result: Result, columns: Columns, place: str, id_pattern: str | None = None) -> Annotations:
    id_column, rows = _matched_rows(result, columns, place, id_pattern or result.diagnostics["options"]["id_pattern"])
    covariates = [
        _covariate(name, [None if row < 0 else cells[row] for row in rows.tolist()])
        for name, cells in columns.items()
        if name != id_column
    ]
    return Annotations(covariates, [result.samples[row] for row in np.flatnonzero(rows < 0).tolist()])


def _matched_rows(result: Result, columns: Columns, place: str, pattern: str | None) -> tuple[str | None, Array]:
    """The column that holds most of the samples' ids, and each sample's row."""
    ids = {name: [cell or f"\0{row}" for row, cell in enumerate(cells)] for name, cells in columns.items()}
    first, count = next(iter(ids)), len(result.samples)
    if result.diagnostics["matched_by"] == "position" and result.samples[0] == "1":
        if len(ids[first]) != count:
            raise DataError(
                f"The fit's samples have no ids, so {place} must have one row for each, in order: "
                f"it has {len(ids[first]):,} rows for {count:,} samples."
            )
        return None, np.arange(count)
    found = {}
    for name, own in ids.items():
        # Only a column that is nearly free of repeats can hold ids, however well small numbers happen to match.
        if name == first or len(set(own)) > len(own) / 2:
            found[name] = match_ids(result.samples, own, pattern)
            if (found[name] >= 0).all() and not repeated(shortened(own, pattern)):
                return name, found[name]
    best = max(found, key=lambda name: (found[name] >= 0).sum())
    if (found[best] < 0).all():
        offer = prefix_pattern([result.samples, ids[first]])
        remedy = f"Add {paste('--id-pattern', offer[0])}." if offer else "Use --id-pattern if a part of them agrees."
        raise DataError(
            f"No column of {place} holds the fit's sample ids, such as {few(result.samples)}; its first has "
            f"{few(ids[first])}. {remedy}"
        )
    keys = shortened(ids[best], pattern)
    if twice := sorted(set(repeated(keys)) & {keys[row] for row in found[best].tolist() if row >= 0}):
        raise DataError(
            f"{place}: column {best!r} has more than one row for {few(twice)}. Keep one row for each sample."
        )
    return best, found[best]


def _covariate(name: str, cells: Sequence[str | None]) -> Covariate:
    levels = sorted(cell for cell in set(cells) if cell is not None and not _BRACKETED_GAP.fullmatch(cell))
    with suppress(ValueError):
        numbers = {level: float(level) for level in levels}
        values = np.array([numbers.get(cell or "", np.nan) for cell in cells])
        values[np.isinf(values)] = np.nan
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) > 2 and (len(distinct) > _MOST_CODES or (distinct % 1).any()):
            return Covariate(name, values, None)
        codes = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
        return Covariate(name, codes, [f"{value:g}" for value in distinct])
    places = {level: float(place) for place, level in enumerate(levels)}
    return Covariate(name, np.array([places.get(cell or "", np.nan) for cell in cells]), levels)
