"""The scores that `project` wrote, in a result's place."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ajive_cli.analysis.scores import Block
from ajive_cli.errors import DataError, few
from ajive_cli.model.view import View
from ajive_cli.readers import read_views
from ajive_cli.readers.labels import feature_names, row_labels
from ajive_cli.readers.sources import ALL
from ajive_cli.runtime.machine import usable_memory
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.annotations import Roster

_COMPONENT = regex(r"joint\d+|partial\d+|.+:individual\d+")


def is_table(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return hasattr(source, "iloc")
    path = Path(source)
    return str(source) == "-" or (
        path.exists() and not path.is_dir() and path.suffix != ".h5" and not (path.is_file() and h5py.is_hdf5(path))
    )


def read_scores(source: Any) -> tuple[Roster, list[Block]]:
    [view] = read_views(source, memory=usable_memory())
    assert isinstance(view, View)
    names = feature_names(view)
    if not all(map(_COMPONENT.fullmatch, names)):
        raise DataError(f"{view.place} is neither a result nor a table of its scores: it has the columns {few(names)}.")
    scores, alike = view.source.read(ALL, ALL).astype(float), defaultdict(list)
    for column in range(len(names)):
        alike[np.isnan(scores[:, column]).tobytes()].append(column)
    blocks = []
    for columns in alike.values():
        rows = np.flatnonzero(~np.isnan(scores[:, columns[0]]))
        blocks.append(Block([names[column] for column in columns], rows, scores[rows][:, columns]))
    samples = row_labels(view) or [str(row + 1) for row in range(len(scores))]
    return Roster(samples, view.samples is None, (), None), blocks
