"""The views' summaries with their signal ranks, grouped so that like views go through LAPACK together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ajive_cli.linalg.dense import orthonormal
from ajive_cli.linalg.matrix import SAMPLES, Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.summary import ViewSummary

#: Larger bases gain nothing from being stacked, and would be copied.
_STACKED_CELLS = 40_000


@dataclass(frozen=True)
class Stack:
    """Views of one shape and one signal rank. The first axis of every array runs over them."""

    #: Their places among all the views.
    views: Array
    basis: Array
    spectrum: Array
    sum_of_squares: Array
    rank: int
    n_features: int
    centred: bool
    #: Their samples' places among all the samples; None if they have all.
    rows: Array | None = None
    #: The data of a lone view whose basis is truncated, where it is at hand.
    matrix: Matrix | None = None

    def __len__(self) -> int:
        return len(self.views)

    @property
    def n_samples(self) -> int:
        return self.basis.shape[1]

    @property
    def dimension(self) -> int:
        """Of the space that the scores lie in: centring costs one."""
        return self.n_samples - self.centred

    @property
    def signal(self) -> Array:
        """Ũ_k"""
        return self.basis[..., : self.rank]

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
        sides = [max(side - self.rank, count) for side in (self.dimension, self.n_features)]
        phi = [(level + side - count) / side for side in sides]
        derivative = [(slope + side - count) / side for side in sides]
        return np.minimum(1, 2 * phi[0] / (derivative[0] / phi[0] + derivative[1] / phi[1]))

    def own_rows(self, scores: Array) -> Array:
        """Scores of all the samples, cut to this stack's and centred again."""
        if self.rows is None:
            return scores
        return scores[self.rows] - self.centred * scores[self.rows].mean(axis=0)

    def own_directions(self, scores: Array) -> Array:
        """`own_rows` with columns of unit length."""
        own = self.own_rows(scores)
        return own if self.rows is None else own / np.maximum(np.linalg.norm(own, axis=0), 1e-12)

    def own_basis(self, scores: Array) -> Array:
        return orthonormal(self.own_rows(scores))

    def embedded(self, vectors: Array, n_samples: int) -> Array:
        """Vectors over this stack's samples, with zeros for the other samples."""
        if self.rows is None:
            return vectors
        whole = np.zeros((*vectors.shape[:-2], n_samples, vectors.shape[-1]))
        whole[..., self.rows, :] = vectors
        return whole

    def gram_times(self, vectors: Array) -> Array:
        """A_k A_kᵀ · vectors, for each view."""
        if self.matrix is not None:
            return self.matrix.gram_times(vectors.reshape(self.n_samples, -1), SAMPLES)[None]
        squares = self.spectrum[:, : self.basis.shape[2], None] ** 2
        return self.basis @ (squares * (self.basis.mT @ vectors))

    def strength(self, directions: Array) -> Array:
        """‖A_kᵀu‖ for each view and each column u."""
        if self.matrix is not None:
            return np.linalg.norm(self.matrix.transposed_times(directions), axis=0)[None]
        return np.linalg.norm(self.spectrum[:, : self.basis.shape[2], None] * (self.basis.mT @ directions), axis=1)

    def singly(self) -> Iterator["Stack"]:
        for index in range(len(self)):
            one = slice(index, index + 1)
            arrays = {name: getattr(self, name)[one] for name in ("views", "basis", "spectrum", "sum_of_squares")}
            yield replace(self, **arrays)


@dataclass(frozen=True)
class Signals:
    stacks: Sequence[Stack]
    n_samples: int

    @classmethod
    def of(
        cls,
        summaries: Sequence[ViewSummary],
        ranks: Sequence[int],
        n_samples: int,
        rows: Sequence[Array | None],
        matrices: Sequence[Matrix | None] | None = None,
    ) -> "Signals":
        groups = defaultdict(list)
        # An order that the views' own shapes decide keeps random draws independent of how they were listed.
        for index in sorted(range(len(summaries)), key=lambda index: _signature(summaries[index])):
            summary = summaries[index]
            alone = rows[index] is not None or not summary.complete or summary.basis.size > _STACKED_CELLS
            groups[index if alone else (summary.basis.shape, summary.n_features, ranks[index])].append(index)
        stacks = []
        for members in groups.values():
            lead, first = members[0], summaries[members[0]]
            basis, spectrum, squares = (
                _stacked([getattr(summaries[index], name) for index in members])
                for name in ("basis", "spectrum", "sum_of_squares")
            )
            matrix = None if first.complete or matrices is None else matrices[lead]
            shared = (ranks[lead], first.n_features, first.centred, rows[lead], matrix)
            stacks.append(Stack(np.array(members), basis, spectrum, squares, *shared))
        return cls(stacks, n_samples)

    def __iter__(self) -> Iterator[Stack]:
        return iter(self.stacks)

    @property
    def n_views(self) -> int:
        return sum(map(len, self.stacks))

    @property
    def centred(self) -> bool:
        return all(stack.centred for stack in self)

    @property
    def ragged(self) -> bool:
        """Whether some view lacks some sample."""
        return any(stack.rows is not None for stack in self)

    def with_signal(self) -> "Signals":
        """The views that take part in stage 2: one of rank 0 must not veto what the others share."""
        return replace(self, stacks=[stack for stack in self if stack.rank > 0])

    def singly(self) -> "Signals":
        return replace(self, stacks=[one for stack in self for one in stack.singly()])

    def coverage(self, shares: Sequence[Array] | None = None) -> Array:
        """For each sample, the number of views that hold it, or the sum of their `shares`."""
        counts = np.zeros(self.n_samples)
        for index, stack in enumerate(self):
            counts[slice(None) if stack.rows is None else stack.rows] += (
                len(stack) if shares is None else shares[index].sum()
            )
        return counts

    def by_view(self, arrays: Iterable[Array]) -> dict[int, Array]:
        """One array a stack, taken apart into one a view, in the views' order."""
        pairs = (
            pair
            for stack, array in zip(self, arrays, strict=True)
            for pair in zip(stack.views.tolist(), array, strict=True)
        )
        return dict(sorted(pairs, key=lambda pair: pair[0]))


def _signature(summary: ViewSummary) -> tuple[float, ...]:
    top_share = summary.spectrum[0] ** 2 / summary.sum_of_squares if len(summary.spectrum) else 0
    return (summary.n_features, len(summary.basis), top_share)


def _stacked(arrays: list[Array]) -> Array:
    return np.asarray(arrays[0])[None] if len(arrays) == 1 else np.array(arrays)
