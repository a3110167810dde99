"""The files beside a Matrix Market file that label it, as Cell Ranger, STARsolo, kallisto and others name them."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

from ajive_cli.errors import DataError
from ajive_cli.frozen import Frozen
from ajive_cli.model.orientation import Axis
from ajive_cli.readers.file import decompressed
from ajive_cli.readers.views import Labels
from ajive_cli.runtime.patterns import regex

_COMPRESSED = r"(?:\.(?:gz|bz2|xz|zst))?"
MATRIX = regex(rf"(.*?)(matrix)?\.mtx{_COMPRESSED}")
_CELLS = ("barcodes", "cells", "cell_metadata", "samples")
_FEATURES = ("features", r"genes\.names", "genes", "all_genes", "peaks")

Opener = Callable[[str], Any]
Lines = list[list[str]]


class Found(Frozen):
    rows: Labels = None
    columns: Labels = None
    samples_in: Axis | None = None
    feature_types: Sequence[str] = ()


def labels_beside(path: str, matrix: str, shape: tuple[int, int], names: Sequence[str], opener: Opener) -> Found:
    """10x has cells in columns and kallisto in rows, so the numbers of labels decide."""
    cells_file, features_file = (_companion(matrix, names, kinds) for kinds in (_CELLS, _FEATURES))
    if not (cells_file and features_file):
        if any(name and re.search("barcodes|features|genes|peaks", name) for name in (cells_file, features_file)):
            absent = "features.tsv" if cells_file else "barcodes.tsv"
            raise DataError(f"{path}: there is no {absent} beside {matrix}. Put it there.")
        return Found()
    cell_lines, feature_lines = _lines(opener, cells_file), _lines(opener, features_file)
    by_cell = "cells_x_" in matrix
    for samples_in in ("rows", "columns") if by_cell else ("columns", "rows"):
        cells, features = shape if samples_in == "rows" else shape[::-1]
        # One line too many in both is a header.
        if (len(cell_lines) - cells, len(feature_lines) - features) in ((0, 0), (1, 1)):
            ids, lines = [line[0] for line in cell_lines[-cells:]], feature_lines[-features:]
            labels, types = _features(features_file, lines)
            return Found(ids, labels, "rows", types) if samples_in == "rows" else Found(labels, ids, "columns", types)
    raise DataError(
        f"{path}: {matrix} is {shape[0]:,} × {shape[1]:,}, but {cells_file} has {len(cell_lines):,} lines and "
        f"{features_file} has {len(feature_lines):,}. The labels do not belong to this matrix: write them again."
    )


def _companion(matrix: str, names: Sequence[str], kinds: Sequence[str]) -> str | None:
    """Of the files in its folder whose prefix the matrix has too, the one with the longest."""
    found = []
    for kind in kinds:
        pattern = re.compile(rf"(.*?)[._]?{kind}\.(?:tsv|txt|csv|bed){_COMPRESSED}")
        for match in filter(None, map(pattern.fullmatch, names)):
            rest = matrix.removeprefix(match[1])
            if matrix.startswith(match[1]) and "/" not in rest and not (match[1][-1:].isalnum() and rest[0].isdigit()):
                found.append(match)
    return max(found, key=lambda match: len(match[1])).string if found else None


def _lines(opener: Opener, name: str) -> Lines:
    delimiter = "," if ".csv" in name else "\t"
    with opener(name) as raw:
        lines = io.TextIOWrapper(decompressed(raw), encoding="utf-8-sig")
        return [
            line.rstrip("\n").replace('"', "").split(delimiter) for line in lines if line.strip() and line[0] != "#"
        ]


def _features(name: str, lines: Lines) -> tuple[list[str], list[str]]:
    """Their names, and their types where 10x gives them."""
    if ".bed" in name:
        return [f"{line[0]}:{'-'.join(line[1:3])}" for line in lines], []
    types = [line[2] for line in lines if len(line) > 2] if "features" in name else []
    return [line[1] if len(line) > 1 else line[0] for line in lines], types
