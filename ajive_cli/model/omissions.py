"""What takes no part in a fit, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal


class Omission(StrEnum):
    ANNOTATION = auto()
    TITLE = auto()
    NOTE = auto()
    TOTAL = auto()
    BLANK = auto()
    NOT_KEPT = auto()
    NOT_SHARED = auto()
    NEARLY_EMPTY = auto()
    OUTLYING = auto()
    TOO_FEW_VALUES = auto()
    CONSTANT = auto()
    LESS_VARIABLE = auto()


_WORDS = {
    Omission.ANNOTATION: "annotation",
    Omission.TITLE: "above the table",
    Omission.NOTE: "a note",
    Omission.TOTAL: "a total",
    Omission.BLANK: "empty",
    Omission.NOT_KEPT: "not in --keep",
    Omission.NOT_SHARED: "not in every view",
    Omission.NEARLY_EMPTY: "empty or nearly so in this view",
    Omission.OUTLYING: "outlying in most of its cells",
    Omission.TOO_FEW_VALUES: "too few values",
    Omission.CONSTANT: "constant",
    Omission.LESS_VARIABLE: "not among the most variable",
}


@dataclass(frozen=True)
class LeftOut:
    kind: Literal["sample", "feature", "row", "column"]
    cause: Omission
    labels: Sequence[str]
    #: The cause in words, for people only. By default its usual words.
    reason: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", self.reason or _WORDS[self.cause])
