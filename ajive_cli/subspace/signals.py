"""The views' summaries with their signal ranks, stacked so that like views go through LAPACK together.

Each view was decomposed under its own samples' weights, but the views must meet under one set. So everything that
stage 2 sees of a stack is whitened by the cohort's weights, in the stack's `common` space. Where noise is even, that
is the view's own space, and nothing is converted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.dense import inverse_root, orthonormal, unit_columns
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tall import combined, inner
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import ViewSummary

#: Larger bases gain nothing from being stacked, and would be copied.
_STACKED_CELLS = 40_000


class Stack(Frozen):
    """Views of one shape, one sample space and one signal rank. The first axis of every array runs over them."""

    #: Their places among all the views.
    views: Array
    #: Singular vectors, whitened in `space`, and all the singular values.
    basis: Array
    spectrum: Array
    sum_of_squares: Array
    rank: int
    n_features: int
    space: SampleSpace
    #: The same samples under the cohort's weights, and with only the covariates taken out that all views share.
    common: SampleSpace
    #: The whitened data of a lone view whose basis is truncated, where it is at hand.
    matrix: Matrix | None = None

    def __len__(self) -> int:
        return len(self.views)

    @property
    def n_samples(self) -> int:
        return self.space.size

    @property
    def reweighted(self) -> bool:
        return self.space.weights is not self.common.weights

    @property
    def signal(self) -> Array:
        """Ũ_k, the orthonormal basis of each view's signal."""
        return self._straightened[0] if self.reweighted else self.basis[..., : self.rank]

    @cached_property
    def _straightened(self) -> tuple[Array, Array]:
        """The converted singular vectors made orthonormal again, and the matrix that does it."""
        converted = self.from_own(self.basis[..., : self.rank])
        straightening = inverse_root(inner(converted, converted))
        return combined(converted, straightening), straightening

    @property
    def residual(self) -> Array:
        return self.spectrum[:, self.rank :]

    @property
    def threshold(self) -> Array:
        """t_k, midway between the last signal value and the first of the noise."""
        edges = np.pad(self.spectrum[:, : self.rank + 1], ((0, 0), (1, 1)), constant_values=(np.inf, 0))
        return edges[:, self.rank : self.rank + 2].mean(axis=1)

    @cached_property
    def reliability(self) -> Array:
        """a_ki, the expected squared cosine between each signal vector and the truth.

        From the D-transform of the residual spectrum (Benaych-Georges and Nadakuditi 2012).
        """
        count = self.residual.shape[1]
        if count == 0:
            return np.ones((len(self), self.rank))
        ratios = (self.residual[:, None, :] / self.spectrum[:, : self.rank, None]) ** 2
        inverse = 1 / np.maximum(1 - ratios, 1e-12)
        level, slope = inverse.sum(axis=-1), ((1 + ratios) * inverse**2).sum(axis=-1)
        # With φ_N scaled by s_i and φ′_N by −s_i², a = 2φ_n · φ_n φ_d / (φ′_n φ_d + φ_n φ′_d).
        sides = [max(side - self.rank, count) for side in (self.space.dimension, self.n_features)]
        phi = [(level + side - count) / side for side in sides]
        derivative = [(slope + side - count) / side for side in sides]
        return np.minimum(1, 2 * phi[0] / (derivative[0] / phi[0] + derivative[1] / phi[1]))

    def own_rows(self, vectors: Array) -> Array:
        """Vectors over all the samples, cut to this stack's and centred again."""
        return vectors if self.space.rows is None else self.common.project(vectors[self.space.rows])

    def own_directions(self, vectors: Array) -> Array:
        return unit_columns(self.own_rows(vectors))

    def own_basis(self, vectors: Array) -> Array:
        return orthonormal(self.own_rows(vectors))

    def to_own(self, vectors: Array) -> Array:
        """The same scores, whitened by the views' own weights in place of the cohort's."""
        return self.space.whitened(self.common.weighed(vectors, -0.5)) if self.reweighted else vectors

    def from_own(self, vectors: Array) -> Array:
        if not self.reweighted:
            return vectors
        if self.space.nuisance.shape != self.common.nuisance.shape:
            return self.common.whitened(self.space.natural(vectors))
        # Whitening takes out the nuisance that centring would.
        ones = np.ones((self.n_samples, 1))
        return self.common.project(vectors * self.common.weighed(self.space.weighed(ones, -0.5)))

    def pulled_back(self, vectors: Array) -> Array:
        """The transpose of `from_own`: what the view in its own space must meet to give A_kᵀ · vectors."""
        if not self.reweighted:
            return vectors
        return self.space.weighed(self.space.centre(self.common.weighed(self.common.project(vectors))), -0.5)

    @property
    def factor(self) -> Array:
        """F such that FFᵀ = A_kA_kᵀ, as far as the basis goes."""
        return self.from_own(self.basis * self.spectrum[:, None, : self.basis.shape[2]])

    def gram_times(self, vectors: Array) -> Array:
        """A_kA_kᵀ · vectors, for each view."""
        own = self.pulled_back(vectors)
        if self.matrix is not None:
            # Without their nuisance part, which the view has none of, they may lie in what stage 1 explored.
            own = self.space.project(own.reshape(self.n_samples, -1))
            return self.from_own(self.matrix.gram_times(own, SAMPLES)[None])
        squares = self.spectrum[:, : self.basis.shape[2], None] ** 2
        return self.from_own(self.basis @ (squares * (self.basis.mT @ own)))

    def preimage(self, coordinates: Array) -> Array:
        """The vectors that `gram_times` takes to ``signal · coordinates``."""
        own = self._straightened[1] @ coordinates if self.reweighted else coordinates
        own = self.basis[..., : self.rank] @ (own / self.spectrum[:, : self.rank, None] ** 2)
        return self.common.weighed(self.space.weighed(own), -0.5) if self.reweighted else own

    def faint(self, vectors: Array) -> Array:
        """Views × vectors: whether ‖A_kᵀu‖, in the view's own space, falls short of its threshold."""
        own = unit_columns(self.to_own(self.own_rows(vectors)))
        known = self.basis.shape[2] if self.matrix is None else self.rank
        strength = np.linalg.norm(self.spectrum[:, :known, None] * inner(self.basis[..., :known], own), axis=1)
        faint = strength < self.threshold[:, None]
        # A truncated basis gives only a lower bound.
        if self.matrix is not None and len(unsure := np.flatnonzero(faint)):
            faint[0, unsure] = np.linalg.norm(self.matrix.transposed_times(own[:, unsure]), axis=0) < self.threshold
        return faint

    def singly(self) -> Iterator["Stack"]:
        if len(self) == 1:
            yield self
            return
        for index in range(len(self)):
            one = slice(index, index + 1)
            arrays = {name: getattr(self, name)[one] for name in ("views", "basis", "spectrum", "sum_of_squares")}
            yield replace(self, **arrays)


class Signals(Frozen):
    stacks: Sequence[Stack]
    #: That of all the samples, under the weights in which the views meet.
    space: SampleSpace

    @classmethod
    def of(
        cls,
        summaries: Sequence[ViewSummary],
        ranks: Sequence[int],
        space: SampleSpace,
        matrices: Sequence[Matrix | None] | None = None,
    ) -> "Signals":
        """`space` is the cohort's, without weights. `matrices` are whitened."""
        space = space.with_weights(_common_weights([summary.space for summary in summaries], space.size))
        groups = defaultdict(list)
        # An order that the views' own shapes decide keeps random draws independent of how they were listed.
        for index in sorted(range(len(summaries)), key=lambda index: _signature(summaries[index])):
            summary = summaries[index]
            alone = not summary.complete or summary.basis.size > _STACKED_CELLS
            groups[index if alone else (summary.space, summary.basis.shape, summary.n_features, ranks[index])].append(
                index
            )
        stacks = []
        for members in groups.values():
            lead, first = members[0], summaries[members[0]]
            basis, spectrum, squares = (
                _stacked([getattr(summaries[index], name) for index in members])
                for name in ("basis", "spectrum", "sum_of_squares")
            )
            matrix = None if first.complete or matrices is None else matrices[lead]
            common = space.part(first.space.rows)
            alike = (ranks[lead], first.n_features, first.space, common, matrix)
            stacks.append(Stack(np.array(members), basis, spectrum, squares, *alike))
        return cls(stacks, space)

    def __iter__(self) -> Iterator[Stack]:
        return iter(self.stacks)

    @property
    def n_samples(self) -> int:
        return self.space.size

    @property
    def n_views(self) -> int:
        return sum(map(len, self.stacks))

    @property
    def ragged(self) -> bool:
        """Whether some view lacks some sample."""
        return any(stack.space.rows is not None for stack in self)

    def with_signal(self) -> "Signals":
        """The views that take part in stage 2: one of rank 0 must not veto what the others share."""
        return replace(self, stacks=[stack for stack in self if stack.rank > 0])

    def singly(self) -> "Signals":
        return replace(self, stacks=[one for stack in self for one in stack.singly()])

    def coverage(self, shares: Sequence[Array] | None = None) -> Array:
        """For each sample, the number of views that hold it, or the sum of their `shares`."""
        counts = np.zeros(self.n_samples)
        for index, stack in enumerate(self):
            rows = slice(None) if stack.space.rows is None else stack.space.rows
            counts[rows] += len(stack) if shares is None else shares[index].sum()
        return counts

    def by_view(self, arrays: Iterable[Array]) -> dict[int, Array]:
        """One array a stack, taken apart into one a view, in the views' order."""
        pairs = (
            pair
            for stack, array in zip(self, arrays, strict=True)
            for pair in zip(stack.views.tolist(), array, strict=True)
        )
        return dict(sorted(pairs, key=lambda pair: pair[0]))


def _common_weights(spaces: Sequence[SampleSpace], size: int) -> Array | None:
    """A joint score is a mean over the views, so its noise variance is the mean of theirs."""
    if all(space.weights is None for space in spaces):
        return None
    variances, counts = np.zeros((2, size))
    for space in spaces:
        rows = slice(None) if space.rows is None else space.rows
        variances[rows] += 1 if space.weights is None else 1 / space.weights
        counts[rows] += 1
    return np.divide(counts, variances, out=np.ones(size), where=counts > 0)


def _signature(summary: ViewSummary) -> tuple[float, ...]:
    top_share = summary.spectrum[0] ** 2 / summary.sum_of_squares if len(summary.spectrum) else 0
    return (summary.n_features, len(summary.basis), top_share)


def _stacked(arrays: list[Array]) -> Array:
    return np.asarray(arrays[0])[None] if len(arrays) == 1 else np.array(arrays)
