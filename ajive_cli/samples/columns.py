"""What a column of annotations holds: numbers, or groups."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.readers.obs import Categories, Numbers
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.ids import folded

#: Whole numbers with no more values than this are taken for codes of groups.
_MOST_CODES = 6
_NUMBER = regex(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
#: Clinical tables from TCGA write their gaps as [Not Available] and the like.
_BRACKETED_GAP = regex(r"\[(Not [A-Z]\w+|Unknown|Discrepancy)\]")
#: Under the first headings whole numbers are labels, and under the second they are amounts however they repeat.
_LABELS = regex(
    r"(?<![a-z])(batch|plate|run|lane|pool|chip|slide|site|cent(er|re)|cage|litter|family|block|pair|group|cluster"
    r"|subject|patient|participant|donor|individual|animal|mouse|id)(?![a-z])(?!.*(order|age|size|weight|time))"
)
_AMOUNTS = regex(r"(?<![a-z])(age|dose|time|(hour|day|week|month|year)s?|score|count|number_of|n)(?![a-z])")
_LEAST_REPEATS, _GLANCE = 3, 20
_DECLARED = {":groups": False, ":linear": True}


def column_name(asked: str) -> str:
    return next((asked.removesuffix(suffix) for suffix in _DECLARED if asked.endswith(suffix)), asked)


def adjusted_for(asked: str, cells: Sequence[str | None], subject: str | None) -> Covariate:
    """A column as --adjust names it, with ``:groups`` or ``:linear`` or without."""
    name = column_name(asked)
    labels = name == subject or are_codes(name, cells)
    return covariate(name, cells, _DECLARED.get(asked.removeprefix(name), False if labels else None))


def are_codes(name: str, cells: Sequence[str | None], or_balanced: bool = False) -> bool:
    """Whether whole numbers are labels: by their heading, or since they count up from 0 or 1 and each is used again.

    With `or_balanced`, so are any that are all used equally often, unless their heading names an amount.
    """
    with suppress(ValueError):
        if any(float(cell) % 1 for cell in cells[:_GLANCE] if cell is not None):
            return False
        repeats = Counter(cell for cell in cells if cell is not None)
        numbers, counts = np.array(list(map(float, repeats))), np.array(list(repeats.values()))
        if len(numbers) and not (numbers % 1).any():
            words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
            numbered = numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1 and counts.min() > 1
            balanced = counts.min() == counts.max() >= _LEAST_REPEATS
            by_repeats = (numbered or balanced) and not _AMOUNTS.search(words) if or_balanced else numbered
            return bool(_LABELS.search(words) or by_repeats)
    return False


def covariate(name: str, cells: Sequence[str | None], numeric: bool | None = None) -> Covariate:
    """Numbers or groups, as the cells suggest unless `numeric` says."""
    if isinstance(cells, Numbers) and numeric is not False and _are_measured(cells.values):
        return Covariate(name, cells.values, None)
    levels = sorted(cell for cell in set(cells) if cell is not None and not _BRACKETED_GAP.fullmatch(cell))
    numbers = {level: float(level) for level in levels if _NUMBER.fullmatch(level)}
    words, measured = [level for level in levels if level not in numbers], _are_measured(np.array([*numbers.values()]))
    if numeric is None:
        numeric = measured and len(words) <= len(numbers) / 4 and not isinstance(cells, Categories)
    if numeric:
        return Covariate(name, np.array([numbers.get(cell or "", np.nan) for cell in cells]), None, words)
    usual = _usual_spellings(levels, cells)
    groups = sorted(set(usual.values()), key=lambda level: (numbers.get(level, np.inf), level))
    places = {group: float(place) for place, group in enumerate(groups)}
    values = np.array([places[usual[cell]] if cell in usual else np.nan for cell in cells])
    return Covariate(name, values, groups, respelt={own: other for own, other in usual.items() if own != other})


def _are_measured(values: Array) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) > _MOST_CODES or (len(distinct) > 2 and bool((distinct % 1).any()))


def spelling_keys(levels: Sequence[str]) -> list[str]:
    return ["".join(key.split()).removesuffix(".") for key in folded(levels)]


def _usual_spellings(levels: Sequence[str], cells: Sequence[str | None]) -> dict[str, str]:
    """For each level, the commonest of those that differ from it only in case, spaces, a full stop or Unicode form."""
    keys, counts = spelling_keys(levels), Counter(cells)
    commonest: dict[str, str] = {}
    for key, level in sorted(zip(keys, levels, strict=True), key=lambda pair: -counts[pair[1]]):
        commonest.setdefault(key, level)
    return {level: commonest[key] for level, key in zip(levels, keys, strict=True)}
