"""The reading options on a view whose reader did not apply them: any that is not a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.model.hints import NO_HINTS, Hints, numbers_among
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.view import Input, View
from ajive_cli.readers.annotations import read_annotations
from ajive_cli.readers.labels import chosen_columns, find_column, may_hold_ids
from ajive_cli.readers.sources import with_gaps
from ajive_cli.readers.views import with_features


def with_hints(view: Input, hints: Hints) -> Input:
    """A summary was read where it was made, so they pass it by."""
    if not isinstance(view, View):
        return view
    if hints != NO_HINTS:
        view = replace(_applied(view, hints.beyond(view.hints)), hints=hints)
    numbered = view.own_obs is not None and (view.samples is None or all(map(str.isdecimal, view.samples)))
    return replace(view, spare_ids=_spare_ids(view)) if numbered and not hints.id_column else view


def _applied(view: View, hints: Hints) -> View:
    if hints.long:
        raise DataError(f"--long: {view.place} is {view.format}, not a table. Write NAME= before the columns.")
    if hints.id_column:
        view = replace(view, samples=_ids_in(view, hints.id_column))
    if hints.columns:
        view = _with_columns(view, hints.columns)
    return replace(view, source=with_gaps(view.source, numbers_among(hints.missing)))


def _with_columns(view: View, pattern: str) -> View:
    """Outside tables, the columns are the features."""
    names = view.features or ()
    chosen = chosen_columns(names, pattern, view.place)
    others = [name for place, name in enumerate(names) if place not in chosen]
    view = replace(with_features(view, np.array(list(chosen))), features=list(chosen.values()))
    return replace(view, left_out=[*view.left_out, LeftOut("column", Omission.NOT_CHOSEN, others)]) if others else view


def _ids_in(view: View, column: str) -> list[str]:
    if view.own_obs is None:
        raise DataError(f"--id-column: {view.place} has no columns of labels. Write NAME= before {column!r}.")
    table = read_annotations(view.own_obs)
    cells = list(table.values())[find_column(list(table), column, "--id-column", view.place)]
    if None in cells:
        raise DataError(f"--id-column: {view.place} has no {few([column])} for sample {cells.index(None) + 1:,}.")
    return [cell for cell in cells if cell is not None]


def _spare_ids(view: View) -> dict[str, Sequence[str]]:
    table = read_annotations(view.own_obs, only=may_hold_ids)
    columns = {name: [cell for cell in cells if cell is not None] for name, cells in list(table.items())[1:]}
    return {name: ids for name, ids in columns.items() if len(set(ids)) == view.shape[0] and ids != view.samples}
