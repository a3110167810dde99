"""The candidates for joint components, and what is known for and against each.

They are the leading directions of the stacked score bases, as many as the smallest signal rank. Each piece of
evidence is computed when a rule first asks for it.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint import cutoffs
from ajive_cli.ranks.joint.overlap import sequential_p
from ajive_cli.ranks.signal.width import ends_at_gap
from ajive_cli.subspace.joint import Directions, directions
from ajive_cli.subspace.signals import Signals, Stack

#: K − λ, for each view, that rounding alone can cause.
ROUNDING = 1e-12
#: Among many views of the paper's model, chance blurs the gap of a few.
_VIEWS_PER_EXCEPTION = 8
_STRICT_DISAGREEMENT = 2
#: b_k² for a view whose every feature is signal: 30°. Taking its noise for 0 would let it share nothing.
_UNSEEN_NOISE = 0.25


class Candidates(Frozen):
    #: The views that take part.
    signals: Signals
    #: Their score bases, or what is left of those after more widely shared components are taken out.
    bases: Sequence[Array]
    seed: int
    #: How many components were taken out.
    taken: int = 0
    #: Whether two views or more are logs of counts.
    of_counts: bool = False
    #: The share of the usual random draws that its cutoffs may take.
    effort: float = 1
    #: For one of many subsets of the views.
    bounds: cutoffs.SharedBounds | None = None
    #: Under the published rule the cutoffs are results in themselves, and are read beside every candidate.
    precise_everywhere: bool = False

    @classmethod
    def of(cls, signals: Signals, seed: int, of_counts: bool = False, precise_everywhere: bool = False) -> "Candidates":
        taking_part = signals.with_signal()
        bases = [stack.signal for stack in taking_part]
        return cls(taking_part, bases, seed, of_counts=of_counts, precise_everywhere=precise_everywhere)

    @cached_property
    def directions(self) -> Directions:
        return directions(self.signals, self.bases)

    @cached_property
    def count(self) -> int:
        return min(basis.shape[2] for basis in self.bases) if self.signals.n_views > 1 else 0

    @property
    def spectrum(self) -> Array:
        """The candidates' part of the joint spectrum."""
        return self.directions.spectrum[: self.count]

    @property
    def vectors(self) -> Array:
        return self.directions.vectors[:, : self.count]

    @cached_property
    def p(self) -> Array:
        """Against chance, for the sharing that is left when the earlier candidates are removed."""
        return sequential_p(self.signals, self.bases, self.vectors, self.taken)

    @property
    def first_p(self) -> float:
        """Without the work for the later candidates."""
        return float(sequential_p(self.signals, self.bases, self.vectors[:, :1], self.taken)[0])

    @cached_property
    def has_gaps(self) -> bool:
        """Whether the views' signals end at gaps, as the paper's model and Wedin's bound presume."""
        if self.narrow_views == self.signals.n_views:
            return bool(self.above(self.signals.n_views).any())
        spectra = ((values[: stack.space.freedom], stack.rank) for stack in self.signals for values in stack.spectrum)
        without = sum(not ends_at_gap(values, rank) for values, rank in spectra)
        return without <= self.signals.n_views // _VIEWS_PER_EXCEPTION

    @property
    def largest_unit_shares(self) -> Array:
        """Of each candidate's sum of squares, under the samples' weights."""
        return self.signals.space.unit_sums(self.vectors**2).max(axis=0)

    def above(self, cutoff: float) -> Array:
        return self.spectrum > cutoff - ROUNDING * self.signals.n_views

    @cached_property
    def wedin_cutoff(self) -> float:
        if self.bounds:
            return self.bounds.wedin_cutoff(self.signals)
        return cutoffs.wedin_cutoff(self.signals, self.spectrum, self.effort, self._rng(0))

    @cached_property
    def random_cutoff(self) -> float:
        """It must be precise only near the candidates that some rule would otherwise keep."""
        at_stake = self.spectrum[self.within_noise | self.nearly_exact | self.precise_everywhere]
        return cutoffs.random_direction_cutoff(self.signals, self.bases, at_stake, self.effort, self._rng(1))

    @property
    def within_noise(self) -> Array:
        """Above the Wedin cutoff, with an allowance for the views whose noise cannot be seen."""
        return self.above(self.wedin_cutoff - _UNSEEN_NOISE * self.narrow_views)

    @property
    def nearly_exact(self) -> Array:
        return self.disagreement[: self.count] <= _STRICT_DISAGREEMENT

    @cached_property
    def shuffle_cutoff(self) -> float:
        return cutoffs.shuffle_cutoff(self.signals, self.bases, self.spectrum, self.effort, self._rng(2))

    def beyond_chance(self, cutoff: float) -> Array:
        """Unlike `above`, a tie with chance is not enough."""
        return self.spectrum > cutoff + ROUNDING * self.signals.n_views

    @cached_property
    def faint(self) -> list[Array]:
        """For each stack, views × candidates: whether ‖A_kᵀu‖ falls short of the view's threshold."""
        return [stack.faint(self.vectors) for stack in self.signals]

    @property
    def in_every_view(self) -> Array:
        return np.vstack(self.faint).sum(axis=0) == 0

    @cached_property
    def disagreement(self) -> Array:
        """K − λ over what noise alone would make it, for the candidates and the next direction. About 1 if shared."""
        views = self.signals.n_views
        vectors = self.directions.vectors[:, : self.count + 1]
        coverage = self.signals.coverage()
        expected, presence = np.zeros((2, vectors.shape[1]))
        for stack in self.signals:
            rows = slice(None) if stack.space.rows is None else stack.space.rows
            mass = (vectors[rows] ** 2).sum(axis=0)
            # A sample's score absorbs the error of one of the views that hold it.
            unabsorbed = 1 - (1 / coverage[rows]).mean()
            errors = (direction_shares(stack, vectors) * (1 - stack.reliability[..., None])).sum(axis=(0, 1))
            expected += mass * unabsorbed * errors
            presence += mass * len(stack)
        shortfall = np.maximum(views - self.directions.spectrum[: vectors.shape[1]], 0)
        return shortfall / np.maximum(views * expected / np.maximum(presence, 1e-300), ROUNDING * views)

    @property
    def narrow_views(self) -> int:
        """How many are signal in every direction that they have, and so leave no residual to measure their noise by."""
        return sum(len(stack) for stack in self.signals if stack.rank == min(stack.n_features, stack.space.dimension))

    @property
    def exact_limit(self) -> float:
        """The disagreement that an exactly shared direction stays below: its spread is about 2/√n."""
        return max(1.5, 1 + 7 / np.sqrt(min(stack.n_samples for stack in self.signals)))

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])


def direction_shares(stack: Stack, vectors: Array) -> Array:
    """c_ki²: how each vector's part in view k's signal space divides over its directions. Views × i × vectors."""
    squares = (stack.signal.mT @ stack.own_rows(vectors)) ** 2 + 1e-300
    return squares / squares.sum(axis=1, keepdims=True)
