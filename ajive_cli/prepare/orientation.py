"""Which axis of each table holds the samples.

The user's word comes first, then the format's rule, then what a table says of itself, then the labels that
it shares with the other views.
"""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Transposed
from ajive_cli.prepare.ids import loosened, prefix_pattern, shortened
from ajive_cli.readers.labels import axis_named_by, numbered_from, row_labels, tidied
from ajive_cli.view import Axis, View

AXES: tuple[Axis, Axis] = ("rows", "columns")
OTHER: dict[Axis, Axis] = {"rows": "columns", "columns": "rows"}

_SAMPLE_ID = re.compile(
    r"(TCGA|TARGET|GTEX)[-._]|(GSM|[SED]RR|ACH[-.])\d{4}|[ACGT]{14}|(?i:sample|patient).?\d"
)
_FEATURE_ID = re.compile(
    r"ENS[A-Z]*[GTP]\d{6}|cg\d{8}|(hsa|mmu)[-.]|ILMN_\d|\d+(_[a-z])?_at$|(?i:gene|feature).?\d"
)
#: Overlaps within this ratio are equal; one below `_SLIGHT` times the other is no rival to it.
_EQUAL, _SLIGHT = 0.9, 0.25


@dataclass
class _Table:
    """A view and the verdict on it so far, in terms of the file's own rows and columns."""

    view: View
    id_pattern: str | None
    axis: Axis | None = None
    reason: str = ""
    #: The verdict rests on a hint, which the other views may contradict.
    hinted: bool = False

    def labels(self, axis: Axis) -> Sequence[str]:
        """Row numbers are left out: they would match any other axis that counts."""
        labels = self.view.samples if axis == (self.view.samples_in or "rows") else self.view.features
        return () if labels is None or numbered_from(labels) is not None else labels

    def keys(self, axis: Axis) -> set[str]:
        return self._row_keys if axis == "rows" else self._column_keys

    @cached_property
    def _row_keys(self) -> set[str]:
        return set(loosened(shortened(self.labels("rows"), self.id_pattern)))

    @cached_property
    def _column_keys(self) -> set[str]:
        return set(loosened(shortened(self.labels("columns"), self.id_pattern)))


def orient(
    views: Sequence[View],
    samples_in: Mapping[str, Axis],
    *,
    id_pattern: str | None = None,
    known_features: Mapping[str, Sequence[str]] | None = None,
    decide: bool = True,
) -> list[View]:
    """The views as samples × features, each with the reason for its orientation.

    Without `decide`, a view that nothing settles keeps ``samples_in=None`` and a conflict is no error.
    """
    tables = [_Table(view, id_pattern) for view in views]
    for table in tables:
        _judge_alone(table, samples_in.get(table.view.name), (known_features or {}).get(table.view.name))
    if len(tables) > 1 and any(table.axis is None or table.hinted for table in tables):
        try:
            _judge_together(tables)
        except DataError:
            if decide:
                raise
    for table in tables:
        if table.axis is None and decide:
            table.axis, table.reason = "rows", "the default, as nothing in the table tells"
    return [_turned(table) for table in tables]


def _judge_alone(table: _Table, chosen: Axis | None, known_features: Sequence[str] | None) -> None:
    view = table.view
    if chosen:
        table.axis, table.reason = chosen, "--samples-in"
    elif view.samples_in:
        table.axis, table.reason = view.samples_in, view.orientation_reason
    elif known_features and (axis := _axis_of(table, set(loosened(known_features)))):
        table.axis, table.reason = OTHER[axis], f"its {axis} are the features of the fit"
    elif axis := axis_named_by(view.corner):
        table.axis, table.reason, table.hinted = axis, f"its corner cell is {view.corner!r}", True
    elif len(looks := _axes_by_look(table)) == 1:
        [(table.axis, table.reason)], table.hinted = looks.items(), True


def _axis_of(table: _Table, features: set[str]) -> Axis | None:
    rows, columns = (len(features.intersection(loosened(table.labels(axis)))) for axis in AXES)
    return _clearly_more(rows, columns)


def _axes_by_look(table: _Table) -> dict[Axis, str]:
    looks: dict[Axis, str] = {}
    for axis in AXES:
        labels = table.labels(axis)[:20]
        for pattern, kind, verdict in (_FEATURE_ID, "feature", OTHER[axis]), (_SAMPLE_ID, "sample", axis):
            if labels and all(map(pattern.match, labels)):
                looks[verdict] = f"its {axis} are named like {kind}s ({labels[0]!r})"
    return looks


def _judge_together(tables: Sequence[_Table]) -> None:
    if all(table.axis is None for table in tables):
        _judge_first(tables)
    samples = Counter(key for table in tables if table.axis for key in table.keys(table.axis))
    for table in tables:
        if table.axis is None and samples:
            _follow(table, samples)
    for table in tables:
        if table.hinted:
            _check_hint(table, tables, samples)


def _judge_first(tables: Sequence[_Table]) -> None:
    """With no view settled, settle the first by how much of each axis the others share."""
    labelled = [table for table in tables if table.labels("rows") or table.labels("columns")]
    if len(labelled) < 2:
        return
    first, *others = labelled
    rows, columns = (sum(_overlap(first.keys(axis), other) for other in others) for axis in AXES)
    if not rows and not columns:
        return
    patterned = [
        axis for axis in AXES if shortened(first.labels(axis), first.id_pattern) != first.labels(axis)
    ]
    if rows and columns and len(patterned) == 1:
        first.axis, first.reason = patterned[0], f"--id-pattern fits its {patterned[0]}"
    elif min(rows, columns) >= _EQUAL * max(rows, columns):
        first.axis, first.reason = (
            "rows",
            "the default, as its rows and columns match the other views equally",
        )
    elif (axis := _clearly_more(rows, columns)) and not _match_by_prefix(first, OTHER[axis], others[0]):
        first.axis, first.reason = axis, f"its {axis} share labels with the other views"
    else:
        raise _conflict(first, "both its rows and its columns resemble those of the other views")


def _follow(table: _Table, samples: Counter[str]) -> None:
    rows, columns = (len(samples.keys() & table.keys(axis)) for axis in AXES)
    if axis := _clearly_more(rows, columns):
        table.axis, table.reason = axis, f"its {axis} are the other views' samples"
        samples.update(table.keys(axis))
    elif rows != columns:
        raise _conflict(table, "the other views' sample ids are among both its rows and its columns")


def _check_hint(table: _Table, tables: Sequence[_Table], samples: Counter[str]) -> None:
    """A hint is in doubt when it leaves the view no sample to share, and the other axis would."""
    assert table.axis
    if any(samples[key] > 1 for key in table.keys(table.axis)):
        return
    rival = table.keys(OTHER[table.axis])
    other = next((other for other in tables if other is not table and _overlap(rival, other) > _SLIGHT), None)
    if other and not _match_by_prefix(table, table.axis, other):
        raise _conflict(
            table, f"{table.reason}, yet only its {OTHER[table.axis]} share labels with {other.view.place}"
        )


def _overlap(keys: set[str], table: _Table) -> float:
    """The Jaccard index of `keys` with the axis of `table` that is most like them."""
    counts = [(len(keys & table.keys(axis)), len(keys) + len(table.keys(axis))) for axis in AXES]
    return max(shared / (both - shared) if shared else 0.0 for shared, both in counts)


def _match_by_prefix(table: _Table, axis: Axis, other: _Table) -> bool:
    """Whether an ``--id-pattern`` would make most labels of this axis match."""
    pairs = [(table.labels(axis), other.labels(theirs)) for theirs in AXES]
    found = ((prefix_pattern(pair), min(map(len, pair))) for pair in pairs if all(pair))
    return any(
        match and 2 * match[1] > most > 2 * len(table.keys(axis) & _all_keys(other)) for match, most in found
    )


def _all_keys(table: _Table) -> set[str]:
    return table.keys("rows") | table.keys("columns")


def _clearly_more(rows: float, columns: float) -> Axis | None:
    if columns < _SLIGHT * rows:
        return "rows"
    return "columns" if rows < _SLIGHT * columns else None


def _conflict(table: _Table, cause: str) -> DataError:
    """The error for evidence that conflicts, which also withdraws the verdict."""
    table.axis, table.reason = None, cause
    options = [
        f"  --samples-in {shlex.quote(f'{table.view.name}={axis}')}   if the samples are "
        f"{few(table.labels(axis)) or 'numbered'}"
        for axis in AXES
    ]
    message = f"{table.view.place}: it is unclear where the samples are: {cause}. Add one of:"
    return DataError("\n".join([message, *options]))


def _turned(table: _Table) -> View:
    view = table.view
    if table.axis and table.axis != (view.samples_in or "rows"):
        source = view.source.source if isinstance(view.source, Transposed) else Transposed(view.source)
        view = replace(
            view, source=source, samples=view.features, features=row_labels(view), numbered_from=None
        )
    elif (table.axis, table.reason) == (view.samples_in, view.orientation_reason):
        return view
    return tidied(replace(view, samples_in=table.axis, orientation_reason=table.reason))
