"""What a table's labels say about its axes, alone and beside another table's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ajive_cli.model.orientation import Axis, OrientedBy
from ajive_cli.model.view import Input, View
from ajive_cli.readers.labels import numbered_from, row_labels
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.ids import loosened, own_ids, prefix_pattern
from ajive_cli.samples.levels import axis_of_features

AXES: tuple[Axis, Axis] = ("rows", "columns")
OTHER: dict[Axis, Axis] = {"rows": "columns", "columns": "rows"}

#: R's names for columns that have none.
_PLACEHOLDER = regex(r"(V|X|\.\.\.)1")
#: An axis longer than this is not searched for a prefix that would match; no table has so many samples.
_MOST_PREFIXED = 20_000


@dataclass
class AxisClues:
    """A view and the verdict on it so far, in terms of the file's own rows and columns."""

    view: Input
    id_pattern: str | None
    axis: Axis | None = None
    decided_by: OrientedBy = OrientedBy.LABELS
    reason: str = ""
    #: The verdict rests on a hint, which the other views may contradict.
    hinted: bool = False
    #: Or on nothing but the corner cell or shared labels, which its own values may contradict too.
    weak: bool = True
    _keys: dict[Axis, set[str]] = field(default_factory=dict)

    def labels(self, axis: Axis) -> Sequence[str]:
        """Row numbers are left out: they would match any other axis that counts."""
        labels = self.view.samples if self._is_first(axis) else self.view.features
        return () if labels is None or numbered_from(labels) is not None else labels

    def numbers(self, axis: Axis) -> frozenset[str]:
        """The labels, if all are numbers from 1 up; programs count unnamed features from 0."""
        labels = (row_labels(self.view) if self._is_first(axis) else self.view.features) or ()
        return frozenset(labels if all(map(str.isdecimal, labels)) and "0" not in labels else ())

    def keys(self, axis: Axis) -> set[str]:
        """The labels as they would be matched if they were sample ids."""
        if axis not in self._keys:
            self._keys[axis] = set(loosened(own_ids(self.view, self.labels(axis), self.id_pattern)))
        return self._keys[axis]

    def overlap(self, keys: set[str], axes: Sequence[Axis] = AXES) -> float:
        """The Jaccard index of `keys` with the axis that is most like them."""
        counts = [(len(keys & self.keys(axis)), len(keys) + len(self.keys(axis))) for axis in axes]
        return max(shared / (both - shared) if shared else 0.0 for shared, both in counts)

    def size(self, axis: Axis) -> int:
        return self.view.shape[0 if self._is_first(axis) else 1]

    def is_unnamed(self, axis: Axis) -> bool:
        labels = self.labels(axis)
        stem = axis == "columns" and labels and _PLACEHOLDER.fullmatch(labels[0])
        return not labels or bool(stem and labels[-1] == f"{stem[1]}{len(labels)}")

    def likeness(self, axis: Axis, other: "AxisClues") -> float:
        """How far this axis could be one of the other table's. One without names is, if it is as long."""
        named = [theirs for theirs in AXES if not other.is_unnamed(theirs)]
        by_position = (self.is_unnamed(axis) or other.is_unnamed(axis)) and self.size(axis) == other.size(axis)
        return 1.0 if by_position else other.overlap(self.keys(axis), named) if named else 0.0

    def needs_pattern(self, axis: Axis, other: "AxisClues") -> bool:
        """Whether most labels of this axis match the other table's only by their start, as barcodes do."""
        for theirs in AXES:
            pair = self.labels(axis), other.labels(theirs)
            half = min(map(len, pair)) / 2
            if half > 0 and max(map(len, pair)) <= _MOST_PREFIXED:
                found = prefix_pattern(pair)
                if found and found[1] > half > len(self.keys(axis) & other.keys(theirs)):
                    return True
        return False

    def axis_by_look(self, judge: Callable[[Sequence[str]], tuple[str, str] | None]) -> tuple[Axis, str] | None:
        """Where the samples are by the style of the labels, and why; None if the styles say nothing, or clash."""
        verdicts: dict[Axis, str] = {}
        for axis in AXES:
            if look := judge(self.labels(axis)):
                kind, example = look
                verdicts[axis if kind == "sample" else OTHER[axis]] = f"its {axis} are named like {kind}s ({example!r})"
        return verdicts.popitem() if len(verdicts) == 1 else None

    @cached_property
    def axis_by_values(self) -> tuple[Axis, str] | None:
        """For a table that nothing has turned yet."""
        features = axis_of_features(self.view.source) if isinstance(self.view, View) else None
        if features is None:
            return None
        return OTHER[AXES[features]], f"its {AXES[features]} differ in level as features do"

    def _is_first(self, axis: Axis) -> bool:
        return axis == (self.view.samples_in or "rows")
