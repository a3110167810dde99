"""Views without ids: when their row numbers are ids after all, and when their order can be trusted."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.errors import DataError, few, paste
from ajive_cli.model.view import Input, View
from ajive_cli.readers.labels import axis_named_by, bare, heads_labels, row_labels, tidied
from ajive_cli.samples.ids import comparable, loosened, number_pattern

Ids = Sequence[str] | None


def with_spare_ids(views: Sequence[Input]) -> list[Input]:
    """An AnnData whose index is only numbers may have its ids in a column of obs."""
    return [_with_spare_ids(view, views) if isinstance(view, View) and view.spare_ids else view for view in views]


def _with_spare_ids(view: View, views: Sequence[Input]) -> View:
    others = [other for other in views if other is not view]
    spares = (ids for other in others if isinstance(other, View) for ids in other.spare_ids.values())
    theirs = [set(loosened(ids)) for ids in [*filter(None, (other.samples for other in others)), *spares]]

    def is_shared(ids: Sequence[str]) -> bool:
        keys = set(loosened(ids))
        return any(2 * len(keys & own) > min(len(keys), len(own)) for own in theirs)

    column = next((name for name, ids in view.spare_ids.items() if is_shared(ids)), None)
    # A MuData's numbers line its modalities up. Elsewhere, position is a last resort that any ids are better than.
    in_one_file = bool(others) and all(isinstance(other, View) and _same(other.obs, view.obs) for other in others)
    if column is None and view.samples is None and not in_one_file and not is_shared(row_labels(view) or ()):
        column = next(filter(heads_labels, view.spare_ids), None)
    return view if column is None else tidied(replace(view, samples=view.spare_ids[column], numbered_from=None))


def _same(first: Any, second: Any) -> bool:
    return first == second if isinstance(first, str) and isinstance(second, str) else first is second


def with_numbers_as_ids(views: Sequence[Input], ids: Sequence[Ids]) -> list[Ids]:
    """Rows counted 1..n are ids when another view has those numbers for ids, shuffled or in part."""
    if all(view.numbered_from is None for view in views):
        return list(ids)
    if _are_headed_ids(views):
        return [row_labels(view) for view in views]
    named = {key for own in ids if own for key in loosened(own)}
    return [own or (_numbers_among(view, named) if named else None) for view, own in zip(views, ids, strict=True)]


def _are_headed_ids(views: Sequence[Input]) -> bool:
    """Columns headed ``sample`` that all count from 1, but not equally far."""
    headed = all(view.numbered_from == 1 and _heads_ids(view.corner) for view in views)
    return headed and len({view.shape[0] for view in views}) > 1


def _numbers_among(view: Input, named: set[str]) -> Ids:
    numbers = row_labels(view) or []
    shared, most = len(named.intersection(numbers)), min(len(named), len(numbers))
    if 2 * shared <= most:
        return None
    if view.numbered_from == 0 and shared < most:
        raise DataError(
            f"{view.place} counts its rows from 0, and another view has numbers for ids that are not all "
            "among them, so it is unclear which sample is which. Give this view its sample ids."
        )
    return numbers


def ids_by_position(views: Sequence[Input], ids: Sequence[Ids], keep: Ids) -> list[Sequence[str]]:
    """The same ids for every view, if nothing speaks against matching row to row."""
    unnamed = views[ids.index(None)]
    count = unnamed.shape[0]
    unsafe = f"{unnamed.place} has no sample ids, so samples are matched by position"
    for view in views:
        if view.shape[0] != count:
            raise DataError(
                f"{unsafe}, but it has {count:,} samples and {view.place} has "
                f"{view.shape[0]:,}. Give every view sample ids or, if a matrix is "
                "features × samples, pass --samples-in NAME=columns."
            )
    labelled = [(view, own) for view, own in zip(views, ids, strict=True) if own]
    if not labelled:
        starts = {view.numbered_from for view in views}
        if keep is not None and starts > {0}:
            raise DataError(f"{unsafe}, and --keep could count them from 0 or from 1. Give the views ids.")
        return [[str(row + (starts != {0})) for row in range(count)]] * len(views)
    first, first_ids = labelled[0]
    _refuse_other_order(views, first, first_ids)
    keys = comparable([own for _, own in labelled])
    for (view, own), own_keys in zip(labelled, keys, strict=True):
        if own_keys != keys[0]:
            row = next(row for row in range(count) if own_keys[row] != keys[0][row])
            raise DataError(
                f"{unsafe}, but sample {row + 1} is {few([first_ids[row]])} in {first.place} and "
                f"{few([own[row]])} in {view.place}. Give every view sample ids."
            )
    return [first_ids] * len(views)


def _refuse_other_order(views: Sequence[Input], labelled: Input, ids: Sequence[str]) -> None:
    """A column headed ``sample`` that counts 1, 2, 3 is not in step with ids M1, M10, M11 or 003, 001, 002."""
    numbers = [int(found[1]) for label in ids if (found := re.fullmatch(r"(?:.*\D)??(\d{1,9})(\.0)?", label))]
    for view in views:
        if view.numbered_from is not None and _heads_ids(view.corner):
            own = list(range(view.numbered_from, view.numbered_from + len(ids)))
            if numbers != own and sorted(numbers) == own:
                raise DataError(
                    f"{view.place} numbers its samples {few(own)}, and {labelled.place} has them as {few(ids)}, "
                    "which is another spelling and another order. If the numbers are the same samples, add "
                    f"{paste('--id-pattern', number_pattern(ids))}"
                )


def _heads_ids(corner: str) -> bool:
    return axis_named_by(corner) == "rows" or (heads_labels(corner) and bare(corner).endswith("id"))
