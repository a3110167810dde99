"""The columns that `--adjust` and `--subject` name: found, lined up with the samples, and checked."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ajive_cli.errors import DataError, UsageError, counted, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.view import Input, View
from ajive_cli.readers import read_annotations
from ajive_cli.readers.labels import no_column, picked
from ajive_cli.readers.obs import Categories
from ajive_cli.samples.annotations import (
    Columns,
    Roster,
    cells_at,
    facing,
    headings_named,
    matched_rows,
    place_of,
)
from ajive_cli.samples.columns import adjusted_for, column_name, covariate

_FEWEST_SUBJECTS = 3


class SampleTable:
    """--annotations, or else the obs of the views that have one. Nothing is read until a column is asked for."""

    def __init__(self, given: Any, views: Sequence[Input], roster: Roster) -> None:
        own = [view.obs for view in views if isinstance(view, View) and view.obs is not None]
        distinct = {source if isinstance(source, str) else id(source): source for source in own}
        self._sources = list(distinct.values()) if given is None else [given]
        self._roster = roster

    @property
    def place(self) -> str:
        return " or ".join(dict.fromkeys(map(place_of, self._sources)))

    def cells(self, name: str, flag: str) -> list[str | None]:
        """From the first table that has a value for the sample. A MuData's may be in each modality, as rna:batch."""
        if not self._sources:
            raise UsageError(f"{flag} needs the samples' column {name!r}: add --annotations TABLE.")
        found = [
            cells_at(own, rows)
            for columns, rows in self._tables
            for own in map(columns.__getitem__, headings_named(columns, name))
        ]
        if not found:
            known = [heading for columns, _ in self._tables for heading in columns]
            raise no_column(flag, self.place, name, known)
        if len(found) == 1:
            return found[0]
        kind = Categories if isinstance(found[0], Categories) else list
        return kind(next((cell for cell in cells if cell is not None), None) for cells in zip(*found, strict=True))

    def adjusted_for(self, asked: str, subject: str | None) -> Covariate:
        """Over all the samples. Some may be unknown: see `complete`."""
        return adjusted_for(asked, self.cells(column_name(asked), "--adjust"), subject)

    def complete(self, one: Covariate, rows: Array | None, flag: str) -> Covariate:
        """For the samples at `rows`, each of which must have a value."""
        samples = picked(self._roster.samples, rows)
        if len(unknown := np.flatnonzero(np.isnan(one.values if rows is None else one.values[rows]))):
            strays = f", counting {few(one.strays)} among its numbers" if one.strays else ""
            raise DataError(
                f"{flag}: column {one.name!r} of {self.place} has no value for {counted(len(unknown), 'sample')}"
                f"{strays}: {few(picked(samples, unknown))}. Fill them in, or leave them out: "
                "list the other samples in a file, and add --keep FILE."
            )
        return one.of(rows)

    def subjects(self, name: str) -> Array:
        """For each sample a number from 0."""
        found = self.complete(covariate(name, self.cells(name, "--subject"), numeric=False), None, "--subject")
        if found.width < _FEWEST_SUBJECTS:
            raise DataError(
                f"--subject: column {name!r} has only {few(found.levels or ())}, too few for chance to be judged by. "
                "To take out what differs between them, name it in --adjust instead."
            )
        return found.values.astype(int)

    @cached_property
    def _tables(self) -> list[tuple[Columns, Array]]:
        tables = ((facing(self._roster, read_annotations(source)), place_of(source)) for source in self._sources)
        return [(columns, matched_rows(self._roster, columns, place)[1]) for columns, place in tables]
