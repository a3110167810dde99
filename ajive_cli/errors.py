"""The failures that users are meant to see. Each message names the place, the cause and the remedy."""

import shlex
from collections.abc import Sequence


class AjiveError(Exception):
    """An expected failure: the command line prints its message and no traceback."""


class DataError(AjiveError, ValueError):
    """The data, or a file, cannot be used as it is. Exit status 1."""


class UsageError(AjiveError, ValueError):
    """The request is wrong whatever the data holds. Exit status 2."""


class Notice(UserWarning):
    """Something that the user should know about a result that is nonetheless right."""


def few(labels: Sequence[object], most: int = 3) -> str:
    """The first labels of a list, for a message: ``'a', 'b', 'c' and 7 more``."""
    shown = ", ".join(repr(str(label)) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def paste(*words: object) -> str:
    """Words of a command, quoted so that a shell takes them as text."""
    return shlex.join(map(str, words))


def locked(path: object) -> DataError:
    """For an HDF5 file that cannot be opened because a writer holds it."""
    return DataError(f"{path} is open for writing in another program, such as a notebook. Close it there, or copy it.")
