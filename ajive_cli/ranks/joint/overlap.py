"""How much each view's directions overlap with the other views', against chance.

The measure is the sum of squared cosines, tr(P_k S), with P_k the projection on view k's directions and S the sum of
the others' projections. For two views it is Pillai's trace. It gains from every weakly shared direction at once, and if
view k's directions are uniformly random its mean and variance are known exactly, so nothing is drawn.
"""

import math
from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.dense import gram_spectrum, side_by_side, unit_columns
from ajive_cli.linalg.matrix import total
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint.normal_scores import normal_scores
from ajive_cli.ranks.joint.subjects import SubjectOverlap
from ajive_cli.subspace.signals import Signals

#: The tail is approximated, so a smaller p would claim more than is known.
LEAST_P = 1e-15


class Overlap:
    """The views' bases (one array a stack), from which directions can be removed one at a time."""

    def __init__(self, signals: Signals, bases: Sequence[Array], taken: int = 0) -> None:
        """`taken` is the number of directions that the bases have been made orthogonal to."""
        self._signals, self._bases, self._freedom = signals, bases, signals.space.freedom - taken
        self._ranks = [basis.shape[2] for basis in bases]
        self._coordinates = _compressed(signals, bases)
        self._leverages = [
            self._by_unit(place, np.einsum("vij,vij->iv", basis, basis)) for place, basis in enumerate(bases)
        ]
        self._remaining = [
            np.tile(np.eye(rank), (len(basis), 1, 1)) for rank, basis in zip(self._ranks, bases, strict=True)
        ]

    def scores(self, first: Sequence[Array] | None = None) -> list[Array]:
        """For each stack, its views' overlaps as standard normal scores.

        With `first`, each view's directions before that place count as given, and only the later ones are tested.
        """
        together = np.hstack([side_by_side(own) for own in self._coordinates])
        summed, leverage = together @ together.T, np.sum([own.sum(axis=1) for own in self._leverages], axis=0)
        return [
            self._stack_scores(
                place, summed, leverage, np.zeros(len(own), dtype=int) if first is None else first[place]
            )
            for place, own in enumerate(self._coordinates)
        ]

    def remove(self, direction: Array) -> None:
        """Take from each view its own version of one direction over all the samples."""
        for place, (stack, basis) in enumerate(zip(self._signals, self._bases, strict=True)):
            own = unit_columns(self._remaining[place] @ (basis.mT @ stack.own_rows(direction[:, None])))
            self._remaining[place] = self._remaining[place] - own @ own.mT
            self._coordinates[place] = self._coordinates[place] - (self._coordinates[place] @ own) @ own.mT
            self._leverages[place] = self._leverages[place] - self._by_unit(place, (basis @ own)[..., 0].T ** 2)
            self._ranks[place] -= 1
        self._freedom -= 1

    def _stack_scores(self, place: int, summed: Array, total_leverage: Array, given: Array) -> Array:
        own = self._coordinates[place]
        is_given, image = np.arange(own.shape[2]) < given[:, None], summed @ own
        within = own.mT @ image
        diagonal = np.diagonal(within, axis1=1, axis2=2)
        tested, room = self._ranks[place] - given, np.maximum(self._freedom - given, 2)
        observed = (diagonal * ~is_given).sum(axis=1) - tested
        # The trace of S and of S², on the space that the given directions leave.
        trace = np.trace(summed) - (diagonal * is_given).sum(axis=1) - tested
        squares = (summed**2).sum() - 2 * ((image**2).sum(axis=1) * is_given).sum(axis=1) - 2 * observed - tested
        squares += (within**2 * is_given[:, :, None] * is_given[:, None, :]).sum(axis=(1, 2))
        inflation = self._inflation(place, total_leverage, float(np.trace(summed)))
        mean = inflation * tested * trace / room
        variance = inflation**2 * 2 * tested * (room - tested) * (squares - trace**2 / room)
        return normal_scores(observed, mean, variance / (room * (room - 1) * (room + 2)))

    def _inflation(self, place: int, total_leverage: Array, total_rank: float) -> Array:
        """Chance does more where the same samples have high leverage in the view and in the others."""
        own, rank = self._leverages[place], self._ranks[place]
        coincidence = (own * (total_leverage[:, None] - own)).sum(axis=0) * self._signals.space.n_units
        inflation = coincidence / max(rank * (total_rank - rank), 1e-300)
        # Views with few samples in common do have less to align by.
        return inflation if self._signals.ragged else np.maximum(inflation, 1)

    def _by_unit(self, place: int, values: Array) -> Array:
        space = self._signals.space
        return space.unit_sums(self._signals.stacks[place].space.embedded(values, space.size))


def overlap_of(signals: Signals, bases: Sequence[Array], taken: int = 0) -> Overlap | SubjectOverlap:
    return Overlap(signals, bases, taken) if signals.space.subjects is None else SubjectOverlap(signals, bases)


def sequential_p(signals: Signals, bases: Sequence[Array], directions: Array, taken: int) -> Array:
    """For each direction: with the earlier ones removed, the p value of the view that overlaps least."""
    overlap, scores = overlap_of(signals, bases, taken), []
    for direction in directions.T:
        scores.append(min(own.min() for own in overlap.scores()))
        overlap.remove(direction)
    return np.maximum.accumulate([max(math.erfc(score / math.sqrt(2)) / 2, LEAST_P) for score in scores])


def weakest_holds(signals: Signals, bases: Sequence[Array], directions: Array) -> Array:
    """For each direction, the least that any view holds of the other views' version of it.

    That is a standard normal score, against what a random subspace would hold.
    """
    n, freedom = signals.n_samples, signals.space.freedom
    versions = [basis @ (basis.mT @ stack.own_rows(directions)) for stack, basis in zip(signals, bases, strict=True)]
    summed = total(stack.space.embedded(own.sum(axis=0), n) for stack, own in zip(signals, versions, strict=True))
    weakest = np.full(directions.shape[1], np.inf)
    for stack, basis, own in zip(signals, bases, versions, strict=True):
        held = ((basis.mT @ unit_columns(stack.own_rows(summed) - own)) ** 2).sum(axis=1)
        room = min(freedom, stack.space.freedom)
        share = np.full(held.shape, basis.shape[2] / room)
        weakest = np.minimum(weakest, normal_scores(held, share, 2 * share * (1 - share) / (room + 2)).min(axis=0))
    return weakest


def _compressed(signals: Signals, bases: Sequence[Array]) -> list[Array]:
    """The bases over all the samples or, if that is shorter, in coordinates that keep all their cosines."""
    embedded = [stack.space.embedded(basis, signals.n_samples) for stack, basis in zip(signals, bases, strict=True)]
    widths = [len(basis) * basis.shape[2] for basis in bases]
    if sum(widths) >= signals.n_samples:
        return embedded
    together = np.hstack([side_by_side(basis) for basis in embedded])
    axes, lengths = gram_spectrum(together.T @ together)
    parts = np.hsplit((axes * lengths).T, np.cumsum(widths)[:-1])
    return [
        part.reshape(len(part), *basis.shape[::2]).transpose(1, 0, 2) for part, basis in zip(parts, bases, strict=True)
    ]
