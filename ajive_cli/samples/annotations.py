"""A table of sample annotations, lined up with a result's samples."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ajive_cli.errors import DataError, few, paste
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.readers.labels import heads_labels, numbered_from, picked
from ajive_cli.readers.obs import Categories
from ajive_cli.samples.ids import folded, match_ids, prefix_pattern, repeated, respelt, shortened, shortened_once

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
    #: Spellings of a group that count as its usual one, such as ``WT`` among ``wt``.
    respelt: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Annotations:
    covariates: Sequence[Covariate]
    #: The result's samples that the table lacks.
    unmatched: Sequence[str]
    #: The table's ids that were matched to another spelling, and that spelling.
    respelt: Mapping[str, str]


def lined_up(result: Result, columns: Columns, place: str, id_pattern: str | None = None) -> Annotations:
    """The table's ids may be those of the fit's files, or what the fit's --id-pattern made of them.

    `id_pattern` shortens both the table's ids and the result's further, as from samples to patients.
    """
    fitted_with = result.record.options.read.id_pattern
    samples = result.samples if id_pattern == fitted_with else shortened(result.samples, id_pattern)
    ids = {
        name: shortened_once(own, id_pattern or fitted_with, samples) for name, own in _id_candidates(columns).items()
    }
    id_column, rows = _matched_rows(result, samples, ids, place)
    covariates = [_covariate(name, cells, rows.tolist()) for name, cells in columns.items() if name != id_column]
    unmatched, matched = picked(result.samples, np.flatnonzero(rows < 0)), np.flatnonzero(rows >= 0)
    if id_column is None:
        return Annotations(covariates, unmatched, {})
    table_ids = (ids[id_column][row] for row in rows[matched].tolist())
    return Annotations(covariates, unmatched, respelt(table_ids, picked(samples, matched)))


def _id_candidates(columns: Columns) -> dict[str, list[str]]:
    """The columns that could hold ids, likeliest first. Numbers match by chance, so those must be headed as ids."""
    ids = {name: [cell or f"\0{row}" for row, cell in enumerate(cells)] for name, cells in columns.items()}
    first, *others = ids
    varied = (name for name in others if len(set(ids[name])) > len(ids[name]) / 2)
    names = [first, *(name for name in varied if heads_labels(name) or not all(map(str.isdecimal, ids[name])))]
    return {name: ids[name] for name in sorted(names, key=lambda name: numbered_from(ids[name]) is not None)}


def _matched_rows(
    result: Result, samples: Sequence[str], ids: Mapping[str, Sequence[str]], place: str
) -> tuple[str | None, Array]:
    """The column that holds most of the samples' ids, and each sample's row."""
    found: dict[str, Array] = {}
    for name, own in ids.items():
        if numbered_from(own) is not None and any((rows >= 0).mean() > 0.5 for rows in found.values()):
            break  # Row numbers are the last resort.
        found[name] = match_ids(samples, own)
        if (found[name] >= 0).all() and not repeated(own):
            return name, found[name]
    best = max(found, key=lambda name: (found[name] >= 0).sum())
    keys = ids[best]
    numbered = result.record.matched_by == "position" and all(map(str.isdecimal, result.samples))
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
    return [label for entry in result.record.views[0].left_out if entry.kind == "sample" for label in entry.labels]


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
    usual = _usual_spellings(levels, cells)
    groups = sorted(set(usual.values()), key=lambda level: (numbers.get(level, np.inf), level))
    places = {group: float(place) for place, group in enumerate(groups)}
    values = np.array([places[usual[cell]] if cell in usual else np.nan for cell in cells])
    return Covariate(name, values, groups, respelt={own: other for own, other in usual.items() if own != other})


def _usual_spellings(levels: Sequence[str], cells: Sequence[str | None]) -> dict[str, str]:
    """For each level, the commonest of those that differ from it only in case, spaces or Unicode form."""
    keys, counts = ["".join(key.split()) for key in folded(levels)], Counter(cells)
    commonest: dict[str, str] = {}
    for key, level in sorted(zip(keys, levels, strict=True), key=lambda pair: -counts[pair[1]]):
        commonest.setdefault(key, level)
    return {level: commonest[key] for level, key in zip(levels, keys, strict=True)}
