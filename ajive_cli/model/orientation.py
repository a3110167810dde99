"""Which way a table lies."""

from enum import StrEnum, auto
from typing import Literal

Axis = Literal["rows", "columns"]


class OrientedBy(StrEnum):
    """What decided which axis of a file holds the samples."""

    OPTION = auto()
    FORMAT = auto()
    LABELS = auto()
    DEFAULT = auto()
