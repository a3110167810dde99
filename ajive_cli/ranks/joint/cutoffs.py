"""Monte Carlo cutoffs for the joint spectrum. They use the views' spectra and shapes, never their data."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ajive_cli.linalg.dense import orthonormal, side_by_side
from ajive_cli.linalg.source import Array
from ajive_cli.model.space import SampleSpace
from ajive_cli.runtime import workers
from ajive_cli.subspace.joint import directions
from ajive_cli.subspace.signals import Signals, Stack

_FIRST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWS = 40, 3, 4000
#: Standard error at which a cutoff is good enough, if no value of the spectrum is near it.
_PRECISION = 0.005
#: Random numbers that one cutoff may use. Only very many or very large views reach this, and their draws barely differ.
_MOST_NUMBERS = 2e7
_NUMBERS_AT_ONCE = 2e5
#: What a draw costs for each view, in random numbers, besides its own.
_OVERHEAD = 1000
#: A longer residual spectrum is taken in bands.
_MOST_ROWS, _BANDS = 2500, 50


def wedin_cutoff(signals: Signals, spectrum: Array, effort: float, rng: np.random.Generator) -> float:
    """5th percentile of K − Σ b_k², where b_k bounds the sine of view k's angle to its true signal space."""

    def draw(count: int, rng: np.random.Generator) -> Array:
        return signals.n_views - np.hstack([_squared_bounds(stack, count, rng) for stack in signals]).sum(axis=1)

    return _percentile(draw, 5, spectrum, sum(map(_cost_of_bounds, signals)), effort, rng)


class SharedBounds:
    """For the Wedin cutoffs of many subsets of the views. A view's bound is the same in each, so it is drawn once."""

    def __init__(self, signals: Signals, rng: np.random.Generator) -> None:
        self._views, self._rng = signals.with_signal().singly().stacks, rng

    def wedin_cutoff(self, subset: Signals) -> float:
        bounds = sum(self._draws[int(stack.views[0])] for stack in subset)
        return float(np.percentile(subset.n_views - bounds, 5, method="weibull"))

    @cached_property
    def _draws(self) -> dict[int, Array]:
        count = int(np.clip(_MOST_NUMBERS / sum(map(_cost_of_bounds, self._views)), _FIRST_DRAWS, _MOST_DRAWS))

        def draw(view: Stack, rng: np.random.Generator) -> Array:
            sizes = _batches(count, _cost_of_bounds(view))
            return np.concatenate([_squared_bounds(view, size, rng)[:, 0] for size in sizes])

        streams = list(zip(self._views, self._rng.spawn(len(self._views)), strict=True))
        draws = workers.current().map(lambda stream: draw(*stream), streams)
        return {int(view.views[0]): own for view, own in zip(self._views, draws, strict=True)}


def random_direction_cutoff(
    signals: Signals, bases: Sequence[Array], spectrum: Array, effort: float, rng: np.random.Generator
) -> float:
    """95th percentile of the top of the joint spectrum for views that share nothing."""
    if signals.ragged or signals.space.subjects is not None:
        return shuffle_cutoff(signals, bases, spectrum, effort, rng)
    ranks: Counter[int] = Counter()
    for basis in bases:
        ranks[basis.shape[2]] += len(basis)
    width, dimension = sum(rank * count for rank, count in ranks.items()), max(_even_freedom(signals.space), *ranks)
    rows = min(width, dimension)

    def draw(count: int, rng: np.random.Generator) -> Array:
        # The Bartlett factor has the Gram matrix of `dimension` rows of Gaussians, so its blocks span
        # subspaces at the same angles as independent uniform frames.
        gaussian = _bartlett((count,), dimension, width, rng)
        blocks = np.split(gaussian, np.cumsum([rank * views for rank, views in ranks.items()])[:-1], axis=2)
        frames = np.concatenate([_whitened(block, rank) for block, rank in zip(blocks, ranks, strict=True)], axis=2)
        return np.linalg.eigvalsh(frames @ frames.mT)[:, -1]

    cost = rows * width * (1 + rows / 100) + _OVERHEAD * signals.n_views
    return _percentile(draw, 95, spectrum, cost, effort, rng)


def shuffle_cutoff(
    signals: Signals, bases: Sequence[Array], spectrum: Array, effort: float, rng: np.random.Generator
) -> float:
    """95th percentile of the top of the joint spectrum when each view's samples are shuffled."""

    def top(rng: np.random.Generator) -> float:
        shuffled = [_shuffled(stack.common, basis, rng) for stack, basis in zip(signals, bases, strict=True)]
        return float(directions(signals, shuffled).spectrum[0])

    cost = sum(side_by_side(basis).size + _OVERHEAD * len(basis) for basis in bases)
    return _percentile(
        lambda count, rng: np.array([top(rng) for _ in range(count)]), 95, spectrum, 16 * cost, effort, rng, fewest=19
    )


def _even_freedom(space: SampleSpace) -> int:
    """Uneven weights put the signal on fewer samples: Kish's effective number of them."""
    if space.weights is None:
        return space.freedom
    weights = space.unit_sums(space.weights)
    return round(space.freedom * weights.mean() ** 2 / (weights**2).mean())


def _shuffled(space: SampleSpace, bases: Array, rng: np.random.Generator) -> Array:
    """A stack's bases, with nothing left of their pairing with other views. Samples keep their weights and clusters."""
    clustered = space.units is not None or space.subjects is not None
    if not clustered:
        order = rng.permuted(np.indices(bases.shape[:2])[1], axis=1)
        bases = space.weighed(np.take_along_axis(space.weighed(bases, -0.5), order[..., None], axis=1))
    if clustered or not space.centred:  # A shuffle leaves the views' means aligned; random signs do not.
        bases = bases * rng.choice([-1, 1], (len(bases), space.clusters.max() + 1, 1))[:, space.clusters]
    leaves_the_space = clustered or space.weights is not None or space.nuisance.shape[1] > 1
    return orthonormal(space.project(bases)) if leaves_the_space else bases


def _percentile(
    draw: Callable[[int, np.random.Generator], Array],
    level: float,
    spectrum: Array,
    cost: float,
    effort: float,
    rng: np.random.Generator,
    fewest: int = _FEWEST_DRAWS,
) -> float:
    """Draw until the percentile is precise, and further while a value of the spectrum is within its error."""
    most = int(np.clip(effort * _MOST_NUMBERS / cost, fewest, _MOST_DRAWS))
    draws, goal = np.zeros(0), min(_FIRST_DRAWS, most)
    while True:
        counts = _batches(goal - len(draws), cost)
        stacks = list(zip(counts, rng.spawn(len(counts)), strict=True))
        draws = np.concatenate([draws, *workers.current().map(lambda stack: draw(*stack), stacks)])
        cutoff = float(np.percentile(draws, level, method="weibull"))
        error = 2.1 * draws.std() / np.sqrt(len(draws))
        if goal == most or (error <= _PRECISION and not (np.abs(spectrum - cutoff) < 3 * error).any()):
            return cutoff
        goal = min(most, goal + max(goal // 2, _FIRST_DRAWS))


def _batches(count: int, cost: float) -> list[int]:
    at_once = max(1, int(_NUMBERS_AT_ONCE / cost))
    return [min(at_once, count - done) for done in range(0, count, at_once)]


def _cost_of_bounds(stack: Stack) -> int:
    return len(stack) * (stack.residual.shape[1] * stack.rank + _OVERHEAD)


def _squared_bounds(stack: Stack, count: int, rng: np.random.Generator) -> Array:
    """Draws of b_k², count × views."""
    if stack.residual.shape[1] == 0:
        return np.zeros((count, len(stack)))
    short, long = sorted(side - stack.rank for side in (stack.space.dimension, stack.n_features))
    residual = stack.residual / stack.spectrum[:, stack.rank - 1, None]
    # A frame in a much larger space catches much less of the residual, and never gives the maximum.
    spaces = (short,) if long > 8 * short else (short, long)
    return np.minimum(1, np.max([_frame_norms(residual, space, stack.rank, count, rng) for space in spaces], axis=0))


def _frame_norms(residual: Array, space: int, rank: int, count: int, rng: np.random.Generator) -> Array:
    """‖diag(residual) · (leading rows of a uniform frame of `rank` columns in `space` dimensions)‖²."""
    views, rows = residual.shape
    if rank >= space:
        return np.broadcast_to(residual[:, 0] ** 2, (count, views))
    if rows > _MOST_ROWS:
        # Many rows of nearly one weight count only through their Gram matrix.
        size = rows // _BANDS
        rows, factors = size * _BANDS, _bartlett((count, views, _BANDS), size, rank, rng)
        levels = np.sqrt((residual[:, :rows].reshape(views, _BANDS, size) ** 2).mean(axis=2))
        leading, residual = factors.reshape(count, views, -1, rank), levels.repeat(factors.shape[3], axis=1)
    else:
        leading = rng.standard_normal((count, views, rows, rank))
    rest = _bartlett((count, views), max(space - rows, 0), rank, rng)
    whitener = np.linalg.inv(np.linalg.cholesky(leading.mT @ leading + rest.mT @ rest))
    leading *= residual[..., None]
    return np.linalg.eigvalsh(whitener @ (leading.mT @ leading) @ whitener.mT)[..., -1]


def _bartlett(shape: tuple[int, ...], freedom: int, width: int, rng: np.random.Generator) -> Array:
    """Triangular T such that TᵀT is Wishart with `freedom` degrees of freedom."""
    rows = min(freedom, width)
    factor = np.triu(rng.standard_normal((*shape, rows, width)), 1)
    diagonal = np.arange(rows)
    factor[..., diagonal, diagonal] = np.sqrt(rng.chisquare(freedom - diagonal, (*shape, rows)))
    return factor


def _whitened(blocks: Array, rank: int) -> Array:
    """Orthonormalise each run of `rank` columns."""
    count, rows, width = blocks.shape
    if width == 0:
        return blocks
    frames = np.linalg.qr(blocks.reshape(count, rows, -1, rank).transpose(0, 2, 1, 3))[0]
    return frames.transpose(0, 2, 1, 3).reshape(count, rows, width)
