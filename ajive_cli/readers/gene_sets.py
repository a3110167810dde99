"""Sets of genes or other features: a GMT file, which has a line of name, description and members for each."""

from collections.abc import Iterable, Mapping
from typing import Any

from ajive_cli.errors import DataError, UsageError
from ajive_cli.readers.file import open_file
from ajive_cli.readers.labels import distinct
from ajive_cli.readers.limits import SIDE_FILE_MEMORY
from ajive_cli.readers.spec import as_spec


def read_gene_sets(source: Any) -> dict[str, list[str]]:
    """From a file, or from a mapping of names to members."""
    if isinstance(source, Mapping):
        return {str(name): _members(map(str, members)) for name, members in source.items()}
    if (spec := as_spec(source)) is None:
        raise UsageError(f"Gene sets cannot be of type {type(source).__name__}. Pass a GMT file or a dictionary.")
    with open_file(spec, SIDE_FILE_MEMORY) as file:
        if file.raw is None:
            raise DataError(f"{file.place} is a folder. Name the GMT file in it.")
        rows = [cells for _, line in file.lines() if len(cells := line.split("\t")) > 2 and not line.startswith("#")]
    if not rows:
        raise DataError(f"{file.place} is no GMT file: each line needs a name, a description and members, with tabs.")
    names = distinct([cells[0].strip('" ') for cells in rows])
    return {name: _members(cells[2:]) for name, cells in zip(names, rows, strict=True)}


def _members(cells: Iterable[str]) -> list[str]:
    """Enrichr writes a weight after each."""
    return [member for cell in cells if (member := cell.strip('" ').removesuffix(",1.0"))]
