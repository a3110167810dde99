"""A table as a view, with an account of what was set aside."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.source import Array, InMemory
from ajive_cli.model.formulas import unescaped
from ajive_cli.model.hints import Hints
from ajive_cli.model.omissions import LeftOut, Omission
from ajive_cli.model.orientation import Axis
from ajive_cli.model.view import View
from ajive_cli.readers.file import File
from ajive_cli.readers.tables.body import Body
from ajive_cli.readers.tables.grid import Grid
from ajive_cli.readers.tables.layouts import COLUMNS_OF_ONE_SAMPLE, COUNTERS
from ajive_cli.readers.tables.long import refuse_long
from ajive_cli.readers.tables.plan import Plan, is_total, no_numbers
from ajive_cli.readers.views import make_view

_BLOCK_VALUES = 2**20


def table_view(file: File, grid: Grid, plan: Plan, format: str, samples_in: Axis | None = None) -> View:
    body = Body(grid, plan, file.spec, file.check_growth)
    values, labels, names = body.values, body.labels, list(plan.roles.data.values())
    worded = body.worded_columns()
    _refuse_one_sample(grid.place, plan, body)
    if samples_in is None and not file.spec.hints.columns:
        refuse_long(grid.place, file.spec, body.columns_of_text, names)
    while len(labels) > 2 and is_total(labels[-1]):
        values = values[:-1]
        body.aside.setdefault(Omission.TOTAL, []).append(labels.pop())
    while plan.roles.label is None and len(values) and np.isnan(values[-1]).all():
        values = values[:-1]
    dropped = {*worded, *_blank_columns(values, names, any(plan.headings))}
    if not len(values) or len(dropped) == len(names):
        raise no_numbers(grid.place)
    if dropped:
        kept = [position for position in range(len(names)) if position not in dropped]
        values, names = _compacted(values, kept), [names[position] for position in kept]
    view = make_view(
        InMemory(values),
        None if plan.roles.label is None else list(map(unescaped, labels)),
        list(map(unescaped, names)) if any(plan.headings) else None,
        format=format,
        samples_in=samples_in,
        path=file.spec.path,
    )
    return replace(
        view,
        corner=plan.corner,
        left_out=_left_out(grid, plan, body, worded, file.spec.hints),
        hints=replace(file.spec.hints, missing=None, long=None),
    )


def one_sample(place: str, program: str) -> DataError:
    return DataError(
        f"{place} is {program}'s output for one sample, and a view needs them all. Merge the samples' files into "
        "one table, with a column of the same measure for each sample."
    )


def _refuse_one_sample(place: str, plan: Plan, body: Body) -> None:
    for program, counters in COUNTERS.items():
        counted = set(counters).intersection(body.aside.get(Omission.ANNOTATION, ()))
        if counted and not any(plan.headings) and len(plan.roles.data) == COLUMNS_OF_ONE_SAMPLE[program]:
            raise one_sample(place, program)


def _blank_columns(values: Array, names: Sequence[str], has_header: bool) -> list[int]:
    """Columns with no heading and no value; where there is no header, only those at the end."""
    blank = []
    for position in reversed(range(len(names))):
        if not names[position] and np.isnan(values[:, position]).all():
            blank.append(position)
        elif not has_header:
            break
    return blank


def _compacted(values: Array, kept: Sequence[int]) -> Array:
    """The kept columns, moved up within the same memory."""
    flat, width, step = values.reshape(-1), len(kept), max(_BLOCK_VALUES // values.shape[1], 1)
    for start in range(0, len(values), step):
        block = values[start : start + step].take(kept, axis=1)
        flat[start * width : start * width + block.size] = block.ravel()
    return flat[: len(values) * width].reshape(-1, width)


def _left_out(grid: Grid, plan: Plan, body: Body, worded: Sequence[int], hints: Hints) -> list[LeftOut]:
    data = list(plan.roles.data)
    used = {plan.roles.label, *data} - {data[position] for position in worded}
    columns = [
        heading or f"column {index + 1}"
        for index, heading in enumerate(plan.headings)
        if index not in used and (heading or index in plan.roles.text)
    ]
    above = [row for row in grid.rows if row.number < plan.start - any(plan.headings)]
    titles = [" ".join(filter(None, row.cells))[:60] for row in above]
    rows = {Omission.TITLE: titles, **body.aside}
    left_out = [LeftOut("row", cause, names) for cause, names in rows.items() if names]
    cause = Omission.NOT_CHOSEN if hints.columns else Omission.ANNOTATION
    return left_out + ([LeftOut("column", cause, columns)] if columns else [])
