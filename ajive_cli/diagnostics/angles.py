"""Principal angles between the views' signal spaces, and the misalignment θ of their individual parts."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ajive_cli.linalg.dense import misalignment, orthonormal, principal_angles, side_by_side
from ajive_cli.linalg.source import Array
from ajive_cli.subspace.individual import Individual
from ajive_cli.subspace.signals import Signals, Stack

#: With more views than this, each is compared with the shared basis instead of with every other.
MOST_VIEWS_IN_PAIRS = 50
SHARED_BASIS = -1


def angle_table(signals: Signals, joint_scores: Array) -> Array:
    """Rows of (view a, view b, index from 1, degrees)."""
    joint = signals.space.whitened(joint_scores)
    pairs = _pairs(signals) if signals.n_views <= MOST_VIEWS_IN_PAIRS else _against_joint(signals, joint)
    rows = [(a, b, index, angle) for a, b, angles in pairs for index, angle in enumerate(angles.tolist(), start=1)]
    return np.array(rows, dtype=float).reshape(-1, 4)


def theta_of(signals: Signals, individual: Sequence[Individual]) -> float:
    parts = zip(signals, individual, strict=True)
    bases = [stack.space.embedded(side_by_side(part.scores), signals.n_samples) for stack, part in parts]
    return misalignment(np.hstack(bases), signals.n_views)


def _pairs(signals: Signals) -> Iterator[tuple[int, int, Array]]:
    views = sorted(signals.with_signal().singly(), key=lambda stack: stack.views[0])
    for first, second in combinations(views, 2):
        bases = _on_common_samples(first, second, signals.n_samples)
        if len(bases[0]) > max(first.rank, second.rank) or not signals.ragged:
            yield first.views[0], second.views[0], np.degrees(principal_angles(*bases))


def _on_common_samples(first: Stack, second: Stack, n_samples: int) -> list[Array]:
    if first.space.rows is None and second.space.rows is None:
        return [first.signal[0], second.signal[0]]
    rows = [stack.space.own_rows(np.arange(n_samples)) for stack in (first, second)]
    _, *places = np.intersect1d(rows[0], rows[1], return_indices=True)
    if not len(places[0]):
        return [first.signal[0, :0], second.signal[0, :0]]
    both = first.common.part(places[0])
    return [
        orthonormal(both.project(stack.signal[0][place])) for stack, place in zip((first, second), places, strict=True)
    ]


def _against_joint(signals: Signals, joint: Array) -> Iterator[tuple[int, int, Array]]:
    angles = (np.degrees(principal_angles(stack.signal, stack.own_basis(joint))) for stack in signals)
    return ((view, SHARED_BASIS, own) for view, own in signals.by_view(angles).items())
