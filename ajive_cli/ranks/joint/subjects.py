"""The overlap of `ranks.joint.overlap` where a subject's samples are not independent.

No formula then gives what chance does. So each subject's rows of one view get a random sign, which keeps all that the
samples of a subject have in common and ends the pairing with the other views.
"""

from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.dense import column_space, inverse_root, outside, unit_columns
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.joint.normal_scores import normal_scores
from ajive_cli.subspace.signals import Signals

_DRAWS = 200
#: More subjects are pooled into this many sets, which are just as independent of each other.
_MOST_SETS = 256


class SubjectOverlap:
    """It serves as `Overlap` does."""

    def __init__(self, signals: Signals, bases: Sequence[Array]) -> None:
        sets = signals.space.clusters % _MOST_SETS
        self._signals, self._sets = signals, [np.flatnonzero(sets == number) for number in range(sets.max() + 1)]
        # The first draw is the data as it is.
        self._signs = np.vstack(
            [np.ones(len(self._sets)), np.random.default_rng(0).choice([-1, 1], (_DRAWS, len(self._sets)))]
        )
        self._bases = [
            list(stack.space.embedded(own, signals.n_samples)) for stack, own in zip(signals, bases, strict=True)
        ]
        self._taken = signals.space.whitened_nuisance

    def scores(self, first: Sequence[Array] | None = None) -> list[Array]:
        every = [basis for stack in self._bases for basis in stack]
        counts = np.zeros(len(every), dtype=int) if first is None else np.concatenate(first)
        scores = [
            self._score(basis[:, count:], basis[:, :count], np.hstack(every[:place] + every[place + 1 :]))
            for place, (basis, count) in enumerate(zip(every, counts, strict=True))
        ]
        return np.split(np.array(scores), np.cumsum([len(stack) for stack in self._bases])[:-1])

    def remove(self, direction: Array) -> None:
        for stack in self._bases:
            for place, basis in enumerate(stack):
                own = unit_columns(basis.T @ direction[:, None])
                stack[place] = basis @ np.linalg.qr(own, mode="complete")[0][:, 1:]
        self._taken = np.hstack([self._taken, unit_columns(outside(direction[:, None], self._taken))])

    def _score(self, tested: Array, given: Array, others: Array) -> float:
        """Changing signs moves a basis into the directions that are ruled out, so it is taken out of those again."""
        if not tested.shape[1]:
            return -np.inf
        ruled_out = column_space(np.hstack([self._taken, given])) if given.size else self._taken
        against = np.hstack([ruled_out, outside(others, ruled_out)])
        by_set = np.array([tested[rows].T @ against[rows] for rows in self._sets])
        astray, cosines = np.split(np.tensordot(self._signs, by_set, 1), [ruled_out.shape[1]], axis=2)
        overlaps = ((inverse_root(np.eye(tested.shape[1]) - astray @ astray.mT) @ cosines) ** 2).sum(axis=(1, 2))
        return float(normal_scores(overlaps[0], overlaps[1:].mean(), overlaps[1:].var()))
