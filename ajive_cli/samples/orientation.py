"""Which axis of each table holds the samples.

The user's word comes first, then the format's rule, then what a table says of itself, then the labels that
it shares with the other views. Shared labels may be features, so the values break a tie, and may object.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Transposed
from ajive_cli.model.orientation import Axis, OrientedBy
from ajive_cli.model.view import Input, View
from ajive_cli.readers.labels import axis_named_by, row_labels, tidied
from ajive_cli.readers.spec import option_for
from ajive_cli.samples.axes import AXES, OTHER, AxisClues
from ajive_cli.samples.ids import loosened, shortened
from ajive_cli.samples.looks import kind_by_look, usual_kind

#: An overlap below this share of another is no rival to it.
_SLIGHT = 0.25
_MOST_COMPARED = 8


def orient(
    views: Sequence[Input],
    samples_in: Mapping[str, Axis],
    *,
    id_pattern: str | None = None,
    known_features: Mapping[str, Sequence[str]] | None = None,
    decide: bool = True,
) -> list[Input]:
    """The views as samples × features, each with the reason for its orientation.

    Without `decide`, a view that nothing settles keeps ``samples_in=None`` and a conflict is no error.
    """
    tables = [AxisClues(view, id_pattern) for view in views]
    for table in tables:
        _judge_alone(table, samples_in.get(table.view.name), (known_features or {}).get(table.view.name))
    if any(table.axis is None or table.hinted for table in tables):
        try:
            _judge_together(tables)
        except DataError:
            if decide:
                raise
    for table in tables:
        if table.axis is None and decide:
            table.axis, table.decided_by = "rows", OrientedBy.DEFAULT
            table.reason = "the default, as nothing in the table tells"
    return [_turned(table) for table in tables]


def _judge_alone(table: AxisClues, chosen: Axis | None, known_features: Sequence[str] | None) -> None:
    view = table.view
    if chosen and isinstance(view, View):
        table.axis, table.decided_by, table.reason = chosen, OrientedBy.OPTION, "--samples-in"
    elif view.samples_in:
        table.axis, table.decided_by, table.reason = view.samples_in, view.oriented_by, view.orientation_reason
    elif known_features and (axis := _axis_of(table, set(loosened(known_features)))):
        table.axis, table.reason = OTHER[axis], f"its {axis} are the features of the fit"
    elif verdict := table.axis_by_look(kind_by_look):
        (table.axis, table.reason), table.hinted = verdict, True
    table.weak = table.axis is None
    # A corner cell may head the row to its right, as Xena's does, or have stayed when the table was transposed.
    if (axis := axis_named_by(view.corner)) and (table.axis is None or (table.hinted and table.axis == axis)):
        table.axis, table.reason, table.hinted = axis, f"its corner cell is {view.corner!r}", True


def _axis_of(table: AxisClues, features: set[str]) -> Axis | None:
    rows, columns = (len(features.intersection(loosened(table.labels(axis)))) for axis in AXES)
    return _clearly_more(rows, columns)


def _judge_together(tables: Sequence[AxisClues]) -> None:
    if all(table.axis is None for table in tables):
        _judge_first(tables)
    for table in tables:
        if table.hinted and table.weak:
            _overturn_corner(table, tables)
    samples = Counter(key for table in tables if table.axis for key in table.keys(table.axis))
    for table in tables:
        if table.axis is None and samples:
            _follow(table, samples)
    for table in tables:
        if table.hinted:
            _check_hint(table, tables, samples)
    if any(table.axis is None for table in tables):
        _judge_by_numbers(tables)
    if all(table.weak and table.axis for table in tables):
        _check_values(tables)


def _judge_first(tables: Sequence[AxisClues]) -> None:
    """With no view settled, settle the first by how much of each axis the others share."""
    labelled = [table for table in tables if table.labels("rows") or table.labels("columns")]
    if len(labelled) < 2:
        for table in labelled if len(tables) == 1 else ():
            table.axis, table.reason = table.axis_by_values or (None, "")
        return
    first, *others = labelled
    rows, columns = (sum(first.likeness(axis, other) for other in others) for axis in AXES)
    if not rows and not columns:
        return
    patterned = [axis for axis in AXES if shortened(first.labels(axis), first.id_pattern) != first.labels(axis)]
    if rows and columns and len(patterned) == 1:
        first.axis, first.reason = patterned[0], f"--id-pattern fits its {patterned[0]}"
    elif (axis := _clearly_more(rows, columns)) and not first.needs_pattern(OTHER[axis], others[0]):
        shown_by = "are as many as those of" if first.is_unnamed(axis) else "share labels with"
        first.axis, first.reason = axis, f"its {axis} {shown_by} the other views"
    else:
        _break_tie(labelled)
    for table in labelled:
        if table.axis and (table.is_unnamed(table.axis) or any(other.is_unnamed(table.axis) for other in others)):
            _follow_by_position(table, tables)
            break


def _break_tie(tables: Sequence[AxisClues]) -> None:
    """Both axes resemble the other views', so each table can only speak for itself."""
    by_values = [table.axis_by_values for table in tables]
    verdicts = by_values if any(by_values) else [table.axis_by_look(usual_kind) for table in tables]
    for table, verdict in zip(tables, verdicts, strict=True):
        table.axis, table.reason = verdict or (None, "")
    first, *others = [table for table in tables if table.axis] or tables[:1]
    if first.axis is None or any(_lie_differently(first, other) for other in others):
        for table in others:
            table.axis = None
        raise _conflict(tables[0], "both its rows and its columns resemble those of the other views", tables)


def _lie_differently(first: AxisClues, second: AxisClues) -> bool:
    """Whether what one takes for its samples are the other's features."""
    assert first.axis and second.axis
    if first.is_unnamed(first.axis) and second.is_unnamed(second.axis):
        return first.size(first.axis) != second.size(second.axis)
    samples = first.keys(first.axis)
    return second.overlap(samples, [OTHER[second.axis]]) > second.overlap(samples, [second.axis])


def _follow_by_position(leader: AxisClues, tables: Sequence[AxisClues]) -> None:
    axis = leader.axis
    assert axis
    for table in tables:
        by_position = table.is_unnamed(axis) or leader.is_unnamed(axis)
        if table.axis is None and by_position and table.size(axis) == leader.size(axis):
            table.axis, table.reason = axis, f"its {axis} are as many as the other views' samples"


def _overturn_corner(table: AxisClues, tables: Sequence[AxisClues]) -> None:
    """Where only its other axis is like another view's, and the values say that this one holds the samples."""
    assert table.axis
    others = [other for other in tables[:_MOST_COMPARED] if other is not table]
    if not others or any(other.overlap(table.keys(table.axis)) for other in others):
        return
    shared = any(other.overlap(table.keys(OTHER[table.axis])) > _SLIGHT for other in others)
    if shared and table.axis_by_values and table.axis_by_values[0] != table.axis:
        table.axis, table.reason = table.axis_by_values


def _check_values(tables: Sequence[AxisClues]) -> None:
    """Only corner cells or shared labels have spoken, and they are in doubt if every table's values object."""
    first, *others = tables
    assert first.axis
    features_match = not others or first.likeness(OTHER[first.axis], others[0]) > _SLIGHT
    if first.hinted and not features_match:
        return
    if all(table.axis_by_values and table.axis_by_values[0] != table.axis for table in tables):
        assert first.axis_by_values
        raise _conflict(first, f"{first.reason}, yet {first.axis_by_values[1]}", tables)


def _follow(table: AxisClues, samples: Counter[str]) -> None:
    rows, columns = (len(samples.keys() & table.keys(axis)) for axis in AXES)
    if axis := _clearly_more(rows, columns):
        table.axis, table.reason = axis, f"its {axis} are the other views' samples"
        samples.update(table.keys(axis))
    elif rows != columns:
        raise _conflict(table, "the other views' sample ids are among both its rows and its columns")


def _judge_by_numbers(tables: Sequence[AxisClues]) -> None:
    """Columns numbered from 1 are samples if another view has the same numbers and the rows are names."""
    numbers = Counter(table.numbers(axis) for table in tables for axis in AXES if table.axis in (None, axis))
    for table in tables:
        own, rows = table.numbers("columns"), table.labels("rows")
        if table.axis is None and own and numbers[own] > 1 and len(rows) not in (0, len(own)):
            table.axis, table.reason = ("columns", "its columns have the same numbers as another view's samples")


def _check_hint(table: AxisClues, tables: Sequence[AxisClues], samples: Counter[str]) -> None:
    """A hint is in doubt when it leaves the view no sample to share, and the other axis would."""
    assert table.axis
    if any(samples[key] > 1 for key in table.keys(table.axis)):
        return
    rival = table.keys(OTHER[table.axis])
    other = next((other for other in tables if other is not table and other.overlap(rival) > _SLIGHT), None)
    if other and not table.needs_pattern(table.axis, other):
        cause = f"{table.reason}, yet only its {OTHER[table.axis]} share labels with {other.view.place}"
        raise _conflict(table, cause, tables)


def _clearly_more(rows: float, columns: float) -> Axis | None:
    if columns < _SLIGHT * rows:
        return "rows"
    return "columns" if rows < _SLIGHT * columns else None


def _conflict(table: AxisClues, cause: str, tables: Sequence[AxisClues] = ()) -> DataError:
    """The error for evidence that conflicts, which also withdraws the verdict."""
    table.axis, table.reason = None, cause
    lines = [f"{table.view.place}: it is unclear where the samples are: {cause}. Add one of:"]
    for axis in AXES:
        choices = [(table, axis), *_overturned(tables, table, axis)]
        options = " ".join(samples_in_option(chosen.view, side) for chosen, side in choices)
        lines.append(f"  {options}   if the samples are {few(table.labels(axis)) or 'numbered'}")
    return DataError("\n".join(lines))


def _overturned(tables: Sequence[AxisClues], table: AxisClues, axis: Axis) -> list[tuple[AxisClues, Axis]]:
    """The hints that would have to give way too if the samples were there, and the tables that could not follow."""
    rivals = [(other, OTHER[other.axis]) for other in tables if other.hinted and other.axis]
    overturned = [(other, side) for other, side in rivals if other.overlap(table.keys(axis), [side]) > _SLIGHT]
    unnamed = (other for other in tables if other is not table and not other.hinted and other.is_unnamed(axis))
    return overturned + [(other, axis) for other in unnamed if other.size(axis) == table.size(axis)]


def samples_in_option(view: Input, axis: Axis) -> str:
    return option_for(view.name, "samples_in", axis)


def _turned(table: AxisClues) -> Input:
    view = table.view
    if isinstance(view, View) and table.axis and table.axis != (view.samples_in or "rows"):
        source = view.source.source if isinstance(view.source, Transposed) else Transposed(view.source)
        view = replace(view, source=source, samples=view.features, features=row_labels(view), numbered_from=None)
    elif (table.axis, table.reason) == (view.samples_in, view.orientation_reason):
        return view
    return tidied(replace(view, samples_in=table.axis, oriented_by=table.decided_by, orientation_reason=table.reason))
