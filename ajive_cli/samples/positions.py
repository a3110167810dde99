"""Views without ids: when their row numbers are ids after all, and when their order can be trusted."""

import re
from collections.abc import Sequence

from ajive_cli.errors import DataError, few
from ajive_cli.model.view import Input
from ajive_cli.readers.labels import axis_named_by, row_labels
from ajive_cli.samples.ids import comparable, loosened

Ids = Sequence[str] | None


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
    headed = all(view.numbered_from == 1 and axis_named_by(view.corner) == "rows" for view in views)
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
    bare = views[ids.index(None)]
    count = bare.shape[0]
    unsafe = f"{bare.place} has no sample ids, so samples are matched by position"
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
    numbers = [int(found[1]) for label in ids if (found := re.fullmatch(r"\D*(\d{1,9})(\.0)?", label))]
    for view in views:
        if view.numbered_from is not None and axis_named_by(view.corner) == "rows":
            own = list(range(view.numbered_from, view.numbered_from + len(ids)))
            if numbers != own and sorted(numbers) == own:
                raise DataError(
                    f"{view.place} numbers its samples {few(own)}, and {labelled.place} has them as {few(ids)}, "
                    "which is another spelling and another order. Spell the ids alike in both."
                )
