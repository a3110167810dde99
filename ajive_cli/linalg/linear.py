"""A matrix's last steps, where they are linear. A product applies those to its vectors, and not to every tile."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tall import combined, inner
from ajive_cli.linalg.tile import ScaleColumns, ScaleRows, Step, Subtract

_LINEAR = ScaleRows, ScaleColumns, Subtract


class Side(Frozen):
    """What the steps do along one axis. Together they make B, scaled by both sides' factors, less
    ``terms · (the other's terms)ᵀ``.
    """

    #: A column; None for ones.
    factors: Array | None
    terms: Array

    def part(self, places: Array | slice) -> "Side":
        return Side(None if self.factors is None else self.factors[places], self.terms[places])

    def times(self, factors: Array) -> "Side":
        return Side(self._scaled(factors[:, None]), self.terms * factors[:, None])

    def with_terms(self, terms: Array) -> "Side":
        """A nuisance basis may be large, so it is not copied without need."""
        return Side(self.factors, np.hstack([self.terms, terms]) if self.terms.size else terms)

    def entered(self, vectors: Array) -> tuple[Array, Array]:
        """For vectors along this axis: what B must meet, and their coefficients on the terms."""
        return self._scaled(vectors), inner(self.terms, vectors)

    def finished(self, product: Array, coefficients: Array) -> Array:
        """From B's product, and the coefficients that the other side gave."""
        product = self._scaled(product)
        return combined(self.terms, coefficients, taken_from=product) if len(coefficients) else product

    def _scaled(self, vectors: Array) -> Array:
        return vectors if self.factors is None else vectors * self.factors


def linear_from(steps: Sequence[Step]) -> int:
    """The place from which all the steps are linear."""
    return max((place + 1 for place, step in enumerate(steps) if not isinstance(step, _LINEAR)), default=0)


def sides(steps: Sequence[Step], shape: tuple[int, int]) -> tuple[Side, Side]:
    """Of linear steps: over the samples, and over the features."""
    samples, features = (Side(None, np.zeros((extent, 0))) for extent in shape)
    for step in steps:
        if isinstance(step, ScaleRows):
            samples = samples.times(step.factors)
        elif isinstance(step, ScaleColumns):
            features = features.times(step.factors)
        else:
            assert isinstance(step, Subtract)
            samples, features = samples.with_terms(step.left), features.with_terms(step.right)
    return samples, features
