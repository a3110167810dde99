"""A table of sample annotations, lined up with a result's samples."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError, few, paste
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.readers.labels import heads_labels, numbered_from
from ajive_cli.readers.obs import Categories
from ajive_cli.samples.ids import prefix_pattern, repeated, shortened
from ajive_cli.samples.matching import match_ids

Columns = Mapping[str, Sequence[str | None]]

#: Whole numbers with no more values than this are taken for codes of groups.
_MOST_CODES = 6
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
#: Clinical tables from TCGA write their gaps as [Not Available] and the like.
_BRACKETED_GAP = re.compile(r"\[(Not [A-Z]\w+|Unknown|Discrepancy)\]")


@dataclass(frozen=True)
class Covariate:
    name: str
    #: For each of the result's samples, a number or a place in `levels`; NaN if unknown.
    values: Array
    #: None for a numeric covariate.
    levels: Sequence[str] | None
    #: Words among a numeric covariate's numbers, such as ``>89``, which count as unknown.
    strays: Sequence[str] = ()


@dataclass(frozen=True)
class Annotations:
    covariates: Sequence[Covariate]
    #: The result's samples that the table lacks.
    unmatched: Sequence[str]


def lined_up(result: Result, columns: Columns, place: str, id_pattern: str | None = None) -> Annotations:
    ids = _id_candidates(columns)
    id_column, rows = _matched_rows(result, ids, place, id_pattern or result.diagnostics["options"]["id_pattern"])
    covariates = [_covariate(name, cells, rows.tolist()) for name, cells in columns.items() if name != id_column]
    return Annotations(covariates, [result.samples[row] for row in np.flatnonzero(rows < 0).tolist()])


def _id_candidates(columns: Columns) -> dict[str, list[str]]:
    """The columns that could hold ids, likeliest first. Numbers match by chance, so those must be headed as ids."""
    ids = {name: [cell or f"\0{row}" for row, cell in enumerate(cells)] for name, cells in columns.items()}
    first, *others = ids
    varied = (name for name in others if len(set(ids[name])) > len(ids[name]) / 2)
    names = [first, *(name for name in varied if heads_labels(name) or not all(map(str.isdecimal, ids[name])))]
    return {name: ids[name] for name in sorted(names, key=lambda name: numbered_from(ids[name]) is not None)}


def _matched_rows(
    result: Result, ids: dict[str, list[str]], place: str, pattern: str | None
) -> tuple[str | None, Array]:
    """The column that holds most of the samples' ids, and each sample's row."""
    found: dict[str, Array] = {}
    for name, own in ids.items():
        if numbered_from(own) is not None and any((rows >= 0).mean() > 0.5 for rows in found.values()):
            break  # Row numbers are the last resort.
        found[name] = match_ids(result.samples, own, pattern)
        if (found[name] >= 0).all() and not repeated(shortened(own, pattern)):
            return name, found[name]
    best = max(found, key=lambda name: (found[name] >= 0).sum())
    keys = shortened(ids[best], pattern)
    numbered = result.diagnostics["matched_by"] == "position" and all(map(str.isdecimal, result.samples))
    if numbered and not {*result.samples, *_left_out_samples(result)}.issuperset(keys):
        return None, _by_position(result, ids[best], place, numbers=bool((found[best] >= 0).any()))
    if (found[best] < 0).all():
        offer = prefix_pattern([result.samples, ids[best]])
        remedy = f"Add {paste('--id-pattern', offer[0])}." if offer else "Use --id-pattern if a part of them agrees."
        raise DataError(
            f"No column of {place} holds the fit's sample ids, such as {few(result.samples)}; {best!r} has "
            f"{few(ids[best])}. {remedy}"
        )
    if twice := sorted(set(repeated(keys)) & {keys[row] for row in found[best].tolist() if row >= 0}):
        raise DataError(
            f"{place}: column {best!r} has more than one row for {few(twice)}. Keep one row for each sample."
        )
    return best, found[best]


def _left_out_samples(result: Result) -> list[str]:
    entries = result.diagnostics["views"][0]["left_out"]
    return [label for entry in entries if entry["kind"] == "sample" for label in entry["labels"]]


def _by_position(result: Result, ids: Sequence[str], place: str, numbers: bool) -> Array:
    """For a fit whose samples are only numbered. `numbers` says that the table has some of those numbers for ids."""
    if numbers or len(ids) != len(result.samples):
        raise DataError(
            f"The fit's {len(result.samples):,} samples are only numbered ({few(result.samples)}), and {place} has "
            f"{len(ids):,} rows ({few(ids)}). Give it those numbers for ids, or one row for each sample, in order."
        )
    return np.arange(len(ids))


def _covariate(name: str, column: Sequence[str | None], rows: Sequence[int]) -> Covariate:
    cells = [None if row < 0 else column[row] for row in rows]
    levels = sorted(cell for cell in set(cells) if cell is not None and not _BRACKETED_GAP.fullmatch(cell))
    numbers = {level: float(level) for level in levels if _NUMBER.fullmatch(level)}
    words, distinct = [level for level in levels if level not in numbers], set(numbers.values())
    measured = len(distinct) > _MOST_CODES or (len(distinct) > 2 and any(value % 1 for value in distinct))
    if measured and len(words) <= len(numbers) / 4 and not isinstance(column, Categories):
        return Covariate(name, np.array([numbers.get(cell or "", np.nan) for cell in cells]), None, words)
    levels.sort(key=lambda level: numbers.get(level, np.inf))
    places = {level: float(place) for place, level in enumerate(levels)}
    return Covariate(name, np.array([places.get(cell or "", np.nan) for cell in cells]), levels)
