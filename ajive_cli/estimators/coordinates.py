"""Tall views in an orthonormal basis of all their features together.

Whatever is built from the views lies in that span. There a product costs nothing, however many the samples are.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ajive_cli.estimators.least_squares import Product
from ajive_cli.linalg.dense import gram_spectrum, side_by_side
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.signals import Signals, Stack

_MOST_FEATURES, _AT_ONCE = 3000, 32
#: Among fewer, a product with a complete basis costs next to nothing as it is.
_MANY_SAMPLES = 2000


def suits(signals: Signals) -> bool:
    """Whether the products would be dear, and the features are few."""
    features = sum(len(stack) * _width(stack) for stack in signals)
    dear = signals.n_samples >= _MANY_SAMPLES or any(stack.matrix for stack in signals)
    return dear and features <= min(_MOST_FEATURES, signals.n_samples / 2)


class Coordinates:
    def __init__(self, signals: Signals) -> None:
        self._signals = signals
        self._ends = np.cumsum([len(stack) * _width(stack) for stack in signals])
        # Each view is at unit norm, so that its units do not decide what rounding hides.
        self._norms = np.concatenate([np.sqrt(stack.sum_of_squares).repeat(_width(stack)) for stack in signals])
        unit_vectors = np.hsplit(np.eye(self._ends[-1]), range(_AT_ONCE, self._ends[-1], _AT_ONCE))
        axes, lengths = gram_spectrum(np.hstack([self._transposed_times(self._times(some)) for some in unit_vectors]))
        seen = lengths > 1e-6 * lengths[0]
        self._whitener = axes[:, seen] / lengths[seen]
        self._features = (axes[:, seen] * lengths[seen]).T * self._norms

    @property
    def products(self) -> Sequence[Product]:
        """Each stack's `gram_times`, in these coordinates."""
        parts = zip(self._signals, np.hsplit(self._features, self._ends[:-1]), strict=True)
        return [partial(_gram_times, np.array(np.hsplit(own, len(stack)))) for stack, own in parts]

    def of(self, vectors: Array) -> Array:
        """Of vectors over the samples, or of a stack of them."""
        if vectors.ndim == 3:
            return np.array([self.of(own) for own in vectors])
        return self._whitener.T @ self._transposed_times(vectors)

    def over_samples(self, coordinates: Array) -> Array:
        if coordinates.ndim == 3:
            return np.array([self.over_samples(own) for own in coordinates])
        return self._times(self._whitener @ coordinates)

    def _times(self, vectors: Array) -> Array:
        product = np.zeros((self._signals.n_samples, vectors.shape[1]))
        for stack, own in zip(self._signals, np.vsplit(vectors / self._norms[:, None], self._ends[:-1]), strict=True):
            if own.any():
                product += stack.from_own(stack.matrix.times(own)) if stack.matrix else side_by_side(stack.factor) @ own
        return product

    def _transposed_times(self, vectors: Array) -> Array:
        parts = [
            stack.matrix.transposed_times(stack.pulled_back(vectors))
            if stack.matrix
            else side_by_side(stack.factor).T @ vectors
            for stack in self._signals
        ]
        return np.vstack(parts) / self._norms[:, None]


def _width(stack: Stack) -> int:
    return stack.matrix.shape[1] if stack.matrix else stack.basis.shape[2]


def _gram_times(views: Array, vectors: Array) -> Array:
    return views @ (views.mT @ vectors)
