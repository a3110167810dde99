"""A view that is ready for stage 1, and the record of how it was made so."""

from collections.abc import Sequence
from dataclasses import dataclass

from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import LeftOut, View
from ajive_cli.prepare.fingerprint import Fingerprint
from ajive_cli.prepare.outliers import Spread


@dataclass(frozen=True)
class Recipe:
    """prepared = (transform(x) − centre) / scale, for each kept feature. New samples get the same."""

    transform: str
    centre: Array
    scale: Array
    #: What the transform learnt about each feature, if anything.
    weights: Array | None
    #: Prepared values times this are in the view's own units. It is 1 unless those would overflow when squared.
    unit: float


@dataclass(frozen=True)
class Repair:
    """What was done about missing cells and outliers."""

    #: The signal rank, which is found along the way.
    rank: int
    missing_share: float
    #: Rows of (sample, feature, residual in robust standard deviations); None without --robust.
    outliers: Array | None = None
    #: For each sample, the share of its cells that are outliers.
    outlier_shares: Array | None = None
    #: For each feature, the largest residual that was trusted, before scaling.
    limits: Array | None = None


@dataclass(frozen=True)
class Prepared:
    view: View
    #: Its samples' places among all the samples, ascending; None if it has all.
    rows: Array | None
    #: For a summary file, which has no features, scores times singular values.
    matrix: Matrix
    features: Sequence[str]
    recipe: Recipe
    fingerprint: Fingerprint
    left_out: Sequence[LeftOut]
    #: For each feature: its prepared sum of squares, and how many of its cells were observed.
    squares: Array
    counts: Array
    #: Norm of the error that storing the values as doubles has already made.
    rounding: float
    distinct_features: int
    #: Each feature's prepared mean: the first guess at a missing cell.
    means: Array | None = None
    #: The samples' Gram matrix, where the first pass could make it.
    gram: Array | None = None
    #: Why the values look like counts that nobody has logged, if they do.
    raw_counts: str | None = None
    #: With --robust: how the features are spread, and the samples that were set aside as wholly outlying.
    spread: Spread | None = None
    wild_samples: Sequence[str] = ()
    repair: Repair | None = None

    @property
    def missing_cells(self) -> int:
        return int(self.matrix.shape[0] * len(self.counts) - self.counts.sum())

    @property
    def observed_share(self) -> float:
        """Of the cells, those that are neither missing nor distrusted."""
        if self.repair is None:
            return 1.0
        distrusted = 0 if self.repair.outlier_shares is None else float(self.repair.outlier_shares.mean())
        return 1 - self.repair.missing_share - distrusted
