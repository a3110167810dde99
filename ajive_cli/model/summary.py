"""Stage 1 of one view: all that rank selection, stage 2 and most diagnostics need to know of it."""

from dataclasses import dataclass
from typing import Any

from ajive_cli.linalg.source import Array

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class ViewSummary:
    #: Leading left singular vectors of the prepared view, samples × k.
    basis: Array
    #: All its non-zero singular values.
    spectrum: Array
    n_features: int
    sum_of_squares: float
    centred: bool
    #: The rank that noise would give it, counting repeated samples or features once.
    capacity: int

    @property
    def complete(self) -> bool:
        return self.basis.shape[1] == len(self.spectrum)


@dataclass(frozen=True)
class SummaryFile:
    """What `ajive summarize` stores."""

    summary: ViewSummary
    #: The signal rank, where finding it took the data itself (missing cells, outliers); else None.
    rank: int | None
    #: The summary's numbers times this are in the view's own units.
    unit: float
    #: How the view was prepared, and its fingerprint.
    provenance: dict[str, Any]
