"""Columns such as ``freezer`` in a table of counts. The name says covariate, and whole numbers cannot say otherwise."""

import re
from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import View
from ajive_cli.readers.labels import feature_names, literally
from ajive_cli.readers.spec import option_for
from ajive_cli.runtime.patterns import regex

#: Among calls of 0, 1 and 2, a word is the name of an event, such as ``Chromothripsis``.
_LARGEST_CALL = 2
#: The reads that no other feature took.
_LEFTOVERS = regex(r"(?<![a-z])(other|unknown|unclassified|unassigned|unmapped|ambiguous)", re.IGNORECASE)


def refuse_undecided(view: View, values: Array, suspects: Sequence[str]) -> None:
    """`suspects` are features with an odd name and ordinary values. Only a column can be left out by an option."""
    if view.samples_in != "rows" or np.nanmax(values) <= _LARGEST_CALL:
        return
    names, suspects = list(feature_names(view)), [name for name in suspects if not _LEFTOVERS.search(name)]
    whole = [name for name in suspects if not np.nan_to_num(values[:, names.index(name)] % 1).any()]
    if whole:
        aside = [label for entry in view.left_out if entry.kind == "column" for label in entry.labels]
        raise DataError(
            f"{view.place}: the names of {few(whole, 8)} are unlike the other features', but the values could be "
            "counts. Add one of:\n"
            f"  {option_for(view.name, 'columns', _all_but([*whole, *aside]))}   if they describe the samples\n"
            f"  {option_for(view.name, 'columns', _all_but(aside))}   if they are features"
        )


def _all_but(headings: Sequence[str]) -> str:
    return f"^(?!(?:{'|'.join(map(literally, headings))})$)" if headings else "."
