"""A table as a view, with an account of what was set aside."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.linalg.source import Array, InMemory
from ajive_cli.model.formulas import unescaped
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.orientation import Axis
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.tables.body import Body
from ajive_cli.readers.tables.grid import Grid
from ajive_cli.readers.tables.plan import Plan, is_total, no_numbers
from ajive_cli.readers.views import make_view

_BLOCK_VALUES = 2**20


def table_view(file: File, grid: Grid, plan: Plan, format: str, samples_in: Axis | None = None) -> View:
    body = Body(grid, plan, file.check_growth)
    values, labels, data = body.values, body.labels, plan.data
    worded = body.worded_columns()
    while len(labels) > 2 and is_total(labels[-1]):
        values = values[:-1]
        body.aside.setdefault(Omission.TOTAL, []).append(labels.pop())
    while plan.label is None and len(values) and np.isnan(values[-1]).all():
        values = values[:-1]
    dropped = {*worded, *_blank_columns(values, plan)}
    if not len(values) or len(dropped) == len(data):
        raise no_numbers(grid.place)
    if dropped:
        kept = [position for position in range(len(data)) if position not in dropped]
        values = _compacted(values, kept)
    view = make_view(
        InMemory(values),
        None if plan.label is None else list(map(unescaped, labels)),
        [unescaped(plan.headings[index]) for at, index in enumerate(data) if at not in dropped]
        if any(plan.headings)
        else None,
        format=format,
        samples_in=samples_in,
        path=file.spec.path,
    )
    return replace(view, corner=plan.corner, left_out=_left_out(grid, plan, body, worded))


def _blank_columns(values: Array, plan: Plan) -> list[int]:
    """Columns with no heading and no value; where there is no header, only those at the end."""
    blank = []
    for position in reversed(range(len(plan.data))):
        if not plan.headings[plan.data[position]] and np.isnan(values[:, position]).all():
            blank.append(position)
        elif not plan.headings[plan.data[position]] and not any(plan.headings):
            break
    return blank


def _compacted(values: Array, kept: Sequence[int]) -> Array:
    """The kept columns, moved up within the same memory."""
    flat, width, step = values.reshape(-1), len(kept), max(_BLOCK_VALUES // values.shape[1], 1)
    for start in range(0, len(values), step):
        block = values[start : start + step].take(kept, axis=1)
        flat[start * width : start * width + block.size] = block.ravel()
    return flat[: len(values) * width].reshape(-1, width)


def _left_out(grid: Grid, plan: Plan, body: Body, worded: Sequence[int]) -> list[LeftOut]:
    used = {plan.label, *plan.data} - {plan.data[position] for position in worded}
    columns = [
        heading or f"column {index + 1}"
        for index, heading in enumerate(plan.headings)
        if index not in used and (heading or index in plan.text)
    ]
    above = [row for row in grid.rows if row.number < plan.start - any(plan.headings)]
    titles = [" ".join(filter(None, row.cells))[:60] for row in above]
    rows = {Omission.TITLE: titles, **body.aside}
    left_out = [LeftOut("row", cause, names) for cause, names in rows.items() if names]
    return left_out + ([LeftOut("column", Omission.ANNOTATION, columns)] if columns else [])
