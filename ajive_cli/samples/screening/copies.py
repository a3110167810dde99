"""Features that have the same values in two views. Two assays never agree exactly, so such a column is a covariate."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.samples.levels import evenly

#: Samples by which features are first sorted into likely copies, and by which those are then compared.
_SKETCHED, _COMPARED = 64, 2000
#: Equal values count if chance would give them, anywhere in the views, once in e⁷ times or less.
_SURPRISE = 7

#: A view's place among the tables, and a feature's in that.
Place = tuple[int, int]


def copied_features(tables: Sequence[Array], rows: Sequence[Array], names: Sequence[Sequence[str]]) -> list[Array]:
    """For each table, its features that another has too. `rows` line up the samples that they all have.

    Views that are mostly copies of each other are what the user asked to compare, and are left as they are.
    """
    compared = [own[evenly(len(own), _COMPARED)] for own in rows]
    features = sum(table.shape[1] for table in tables)
    copies: list[set[int]] = [set() for _ in tables]
    for places in _same_sketch(tables, rows):
        alike: dict[bytes, list[Place]] = defaultdict(list)
        for view, column in places:
            alike[_with_gaps_marked(tables[view][compared[view], column]).tobytes()].append((view, column))
        for values, equal in alike.items():
            if len({view for view, _ in equal}) > 1:
                one_name = len({names[view][column].casefold() for view, column in equal}) == 1
                if _surprise(np.frombuffer(values)) > _SURPRISE + np.log(features if one_name else features**2):
                    for view, column in equal:
                        copies[view].add(column)
    return [
        np.array(sorted(own) if 2 * len(own) < table.shape[1] else [], int)
        for own, table in zip(copies, tables, strict=True)
    ]


def _same_sketch(tables: Sequence[Array], rows: Sequence[Array]) -> list[list[Place]]:
    """Groups of features, from more than one view, whose weighted sums over a few samples are equal."""
    some = evenly(len(rows[0]), _SKETCHED)
    weights = np.cos(np.arange(len(some)) ** 2.0) + 2
    sketches, places = [], []
    for view, (table, own) in enumerate(zip(tables, rows, strict=True)):
        values = _with_gaps_marked(table[own[some]])
        varying = np.flatnonzero((values != values[0]).any(axis=0))
        with np.errstate(over="ignore", invalid="ignore"):
            sketches.append((weights @ values)[varying])
        places.append(np.column_stack([np.full(len(varying), view), varying]))
    order = np.argsort(np.concatenate(sketches))
    ranked, owners = np.concatenate(sketches)[order], np.concatenate(places)[order]
    with np.errstate(over="ignore", invalid="ignore"):
        group = np.cumsum(~(np.abs(np.diff(ranked, prepend=np.nan)) <= 1e-13 * np.abs(ranked)))
    mixed = np.unique(group[1:][(group[1:] == group[:-1]) & (owners[1:, 0] != owners[:-1, 0])])
    spans = zip(np.searchsorted(group, mixed), np.searchsorted(group, mixed, "right"), strict=True)
    return [list(map(tuple, owners[start:stop].tolist())) for start, stop in spans]


def _with_gaps_marked(values: Array) -> Array:
    """Adding 0 turns −0 into 0, whose bytes differ."""
    return np.where(np.isnan(values), np.pi, values.astype(float, copy=False)) + 0.0


def _surprise(values: Array) -> float:
    """Minus the log of the chance that another feature with such values would have them all in the same places."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(-(counts * np.log(counts / len(values))).sum() + np.count_nonzero(distinct % 1) * np.log(10))
