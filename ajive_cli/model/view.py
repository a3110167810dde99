"""A view as it was read: a matrix, its labels, and where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ajive_cli.linalg.source import Source

if TYPE_CHECKING:
    from ajive_cli.model.summary import SummaryFile

Axis = Literal["rows", "columns"]


@dataclass(frozen=True)
class LeftOut:
    """Labels that take no part in the fit, and why."""

    kind: Literal["sample", "feature", "row", "column"]
    reason: str
    labels: Sequence[str]


@dataclass(frozen=True)
class View:
    name: str
    #: Samples × features. While `samples_in` is None it is the table as the file shows it.
    source: Source
    #: None where the file has no ids, or only row numbers.
    samples: Sequence[str] | None = None
    features: Sequence[str] | None = None
    #: The file or folder as the user named it; None for data in memory.
    path: str | None = None
    #: The ``::KEY`` that picks exactly this matrix from `path` again.
    key: str | None = None
    format: str = "array"
    #: Which axis of the file holds the samples; None while nothing has decided it.
    samples_in: Axis | None = None
    #: What decided `samples_in`, as it is told to the user.
    orientation_reason: str = ""
    left_out: Sequence[LeftOut] = field(default=())
    #: Stage 1, when the file holds that in place of the data.
    summary: "SummaryFile | None" = None
    #: 0 or 1 where `samples` is None because the file only counts its rows from there.
    numbered_from: int | None = None
    #: The heading of a table's column of row labels, which often tells what the rows are.
    corner: str = ""

    @property
    def place(self) -> str:
        """How messages name this view."""
        if self.path is None:
            return f"view {self.name!r}"
        return f"{self.path}::{self.key}" if self.key else self.path
