"""What a table's labels say about its axes, alone and beside another table's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ajive_cli.model.orientation import Axis, OrientedBy
from ajive_cli.model.view import Input
from ajive_cli.readers.labels import numbered_from, row_labels
from ajive_cli.samples.ids import loosened, own_ids, prefix_pattern

AXES: tuple[Axis, Axis] = ("rows", "columns")
OTHER: dict[Axis, Axis] = {"rows": "columns", "columns": "rows"}

_SAMPLE_ID = re.compile(r"(TCGA|TARGET|GTEX)[-._]|(GSM|[SED]RR|ACH[-.])\d{4}|[ACGT]{16}-\d|(?i:sample|patient).?\d")
_FEATURE_ID = re.compile(r"ENS[A-Z]*[GTP]\d{6}|cg\d{8}|(hsa|mmu)[-.]|ILMN_\d|\d+(_[a-z])?_at$|(?i:gene|feature).?\d")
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

    def axes_by_look(self) -> dict[Axis, str]:
        """Where the samples are by the style of the labels, and why; both axes if the styles clash."""
        looks: dict[Axis, str] = {}
        for axis in AXES:
            labels = self.labels(axis)[:20]
            for style, kind, verdict in (_FEATURE_ID, "feature", OTHER[axis]), (_SAMPLE_ID, "sample", axis):
                if labels and all(map(style.match, labels)):
                    looks[verdict] = f"its {axis} are named like {kind}s ({labels[0]!r})"
        return looks

    def _is_first(self, axis: Axis) -> bool:
        return axis == (self.view.samples_in or "rows")
