"""The failures that users are meant to see. Each message names the place, the cause and the remedy."""

from collections.abc import Sequence


class AjiveError(Exception):
    """An expected failure: the command line prints its message and no traceback."""


class DataError(AjiveError, ValueError):
    """The data, or a file, cannot be used as it is. Exit status 1."""


class UsageError(AjiveError, ValueError):
    """The request is wrong whatever the data holds. Exit status 2."""


def few(labels: Sequence[object], most: int = 3) -> str:
    """The first labels of a list, for a message: ``'a', 'b', 'c' and 7 more``."""
    shown = ", ".join(repr(str(label)) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"
