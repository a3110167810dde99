"""What a signal-rank rule sees of a view."""

from collections.abc import Callable
from dataclasses import dataclass

from ajive_cli.linalg.source import Array
from ajive_cli.options.choices import RANK_RULES, implementation

#: With this few singular values there is no bulk to tell noise by.
ALL_SIGNAL = 10
_LEAST_VALUES = 4
#: Noise fills every direction. A view that uses no more than this share of them has none.
_NOISELESS_SHARE = 0.75


@dataclass(frozen=True)
class Scree:
    #: The non-zero singular values.
    values: Array
    #: Samples, less one if the view is centred.
    dimension: int
    n_features: int
    #: How many non-zero values noise would give.
    capacity: int
    #: The 95th percentile of each singular value when the features are shuffled; None without the data.
    shuffled: Callable[[], Array] | None = None

    @property
    def aspect(self) -> float:
        """Short side over long side."""
        return len(self.values) / max(self.dimension, self.n_features)

    def rank(self, rule: str) -> int:
        count = len(self.values)
        # A few samples of many features do show their noise: its singular values lie close together.
        few_samples = _LEAST_VALUES <= count == self.dimension and self.n_features > ALL_SIGNAL
        if (count <= ALL_SIGNAL and not few_samples) or count <= _NOISELESS_SHARE * self.capacity:
            return count
        return int(implementation(RANK_RULES, rule)(self))
