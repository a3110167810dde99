"""Standard errors and stability, by resampling the samples and repeating the fit at the same ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.dense import left_singular, orthonormal
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.model.summary import ViewSummary
from ajive_cli.options.groups import Options
from ajive_cli.pipeline.alignment import aligned_blocks, block_widths
from ajive_cli.pipeline.per_view import Summarised
from ajive_cli.pipeline.separation import Blueprint, repeat
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace.signals import Signals

#: Singular vectors past the signal that a resample may draw on.
_NOISE_VECTORS = 50
_MOST_ATTEMPTS = 200
#: Cells of the scores or the loadings of the draws that are held at once.
_CELLS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class _Draw:
    #: Squared cosine between each joint component and the resample's joint space.
    stability: Array
    #: For each view: how often each sample was drawn; Q, summed over a sample's copies; R. The scores are QR.
    views: Sequence[tuple[Array, Array, Array]]


def bootstrapped(result: Result, views: Sequence[Summarised], options: Options) -> Result:
    count, blueprint = options.method.bootstrap or 0, Blueprint.of(result)
    factors = [_factor(view.summary, view.rank) for view in views]
    scores = [result.scores_of(name) for name in result.views]

    def draw(number: int) -> _Draw:
        return _draw(result, views, factors, scores, blueprint, np.random.default_rng([options.seed, 3, number]))

    cells = sum(max(view.prepared.matrix.shape) * (own.shape[1] + 1) for view, own in zip(views, scores, strict=True))
    step, stability = max(1, min(_CELLS_AT_ONCE, views[0].prepared.matrix.allowance.block_cells) // cells), []
    moments = [(_Spread(), _Spread()) for _ in views]
    for start in range(0, count, step):
        progress.begin(f"Resampling ({start} of {count})")
        draws = list(workers.current().map(draw, range(start, min(start + step, count))))
        stability += [one.stability for one in draws]
        for index, (view, spreads) in enumerate(zip(views, moments, strict=True)):
            _measure(view, [one.views[index] for one in draws], *spreads)
    parts = {
        name: replace(
            part,
            loading_errors=loadings.deviation[: len(part.features)] * view.prepared.recipe.unit,
            variance_errors=variance.deviation,
        )
        for (name, part), view, (loadings, variance) in zip(result.views.items(), views, moments, strict=True)
    }
    record = {
        "draws": count,
        "stability": np.mean(stability, axis=0).tolist(),
        "stability_5th_percentile": np.percentile(stability, 5, axis=0).tolist() if result.joint_rank else [],
    }
    return replace(result, views=parts, diagnostics=result.diagnostics | {"bootstrap": record})


def _factor(summary: ViewSummary, rank: int) -> tuple[Array, float]:
    """F and c such that AAᵀ ≈ FFᵀ + c·I.

    Only F is resampled. In a wide view, a sample drawn four times would otherwise stand out by its own
    noise, and pass for a component.
    """
    count = min(summary.basis.shape[1], rank + _NOISE_VECTORS)
    squares = summary.spectrum**2
    wide = summary.n_features >= len(summary.basis) and rank < len(squares)
    floor = float(squares[min(count, len(squares) - 1)]) if wide else 0.0
    return summary.basis[:, :count] * np.sqrt(squares[:count] - floor), floor


def _draw(
    result: Result,
    views: Sequence[Summarised],
    factors: Sequence[tuple[Array, float]],
    scores: Sequence[Array],
    blueprint: Blueprint,
    rng: np.random.Generator,
) -> _Draw:
    n, centred = len(result.samples), views[0].summary.centred
    chosen, held, own = _resample(result, views, scores, rng)
    summaries = [_resampled(view, *factor, rows) for view, factor, rows in zip(views, factors, own, strict=True)]
    ranks = [view.rank for view in views]
    again = repeat(
        Signals.of(summaries, ranks, n, [None if len(places) == n else places for places in held]), blueprint
    )
    parts = []
    for index, (name, original, rows) in enumerate(zip(result.views, scores, own, strict=True)):
        target = original[rows] - centred * original[rows].mean(axis=0)
        basis, triangle = np.linalg.qr(aligned_blocks(again.blocks(index), target, block_widths(result, name)))
        summed = np.zeros(original.shape)
        np.add.at(summed, rows, basis)
        parts.append((np.bincount(rows, minlength=len(original)), summed, triangle))
    joint = result.joint_scores[chosen] - centred * result.joint_scores[chosen].mean(axis=0)
    return _Draw(((orthonormal(again.joint).T @ joint) ** 2).sum(axis=0) / (joint**2).sum(axis=0), parts)


def _resample(
    result: Result, views: Sequence[Summarised], scores: Sequence[Array], rng: np.random.Generator
) -> tuple[Array, list[Array], list[Array]]:
    """The samples drawn; and for each view, the places among those that it holds, and its own rows for them."""
    n, parts = len(result.samples), list(result.views.values())
    for _ in range(_MOST_ATTEMPTS):
        chosen = np.sort(rng.integers(n, size=n))
        held = [np.flatnonzero(np.isin(chosen, part.rows)) for part in parts]
        own = [np.searchsorted(part.rows, chosen[places]) for part, places in zip(parts, held, strict=True)]
        if all(carried := list(map(_carries, views, scores, own))):
            return chosen, held, own
    name = parts[carried.index(False)].name
    raise DataError(
        f"--bootstrap: view {name!r} has too few samples for a resample to carry its components. "
        "Give smaller ranks, or leave --bootstrap out."
    )


def _carries(view: Summarised, scores: Array, rows: Array) -> bool:
    """Whether the components can still be told apart on these rows."""
    distinct = np.unique(rows)
    if len(distinct) <= max(view.rank, scores.shape[1]) + view.summary.centred:
        return False
    drawn = scores[distinct] - view.summary.centred * scores[distinct].mean(axis=0)
    return bool(np.linalg.eigvalsh(drawn.T @ drawn).min(initial=1) > 1e-10)


def _resampled(view: Summarised, factor: Array, floor: float, rows: Array) -> ViewSummary:
    summary, drawn = view.summary, factor[rows]
    basis, values = left_singular(drawn - summary.centred * drawn.mean(axis=0), exact=max(view.rank, 1))
    leading = np.maximum(np.sqrt(values**2 + floor), 1e-12 * summary.spectrum[0])
    return replace(summary, basis=basis, spectrum=np.concatenate([leading, summary.spectrum[len(leading) :]]))


class _Spread:
    """A running standard deviation, about the first draw so that digits do not cancel."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, value: Array) -> None:
        if self._count == 0:
            self._origin, self._sum, self._squares = value, np.zeros(value.shape), np.zeros(value.shape)
        self._count += 1
        self._sum += value - self._origin
        self._squares += (value - self._origin) ** 2

    @property
    def deviation(self) -> Array:
        return np.sqrt(np.maximum(self._squares - self._sum**2 / self._count, 0) / (self._count - 1))


def _measure(
    view: Summarised, draws: Sequence[tuple[Array, Array, Array]], loadings: _Spread, variance: _Spread
) -> None:
    """One pass over the view gives the loadings and the variance explained of several draws."""
    summary, stored = view.summary, view.summary.spectrum[: view.summary.basis.shape[1]]
    row_squares = np.einsum("ij,ij,j->i", summary.basis, summary.basis, stored**2)
    row_squares += (summary.sum_of_squares - row_squares.sum()) / len(row_squares)
    vectors = np.hstack([np.column_stack([basis, counts]) for counts, basis, _ in draws])
    products = np.hsplit(view.prepared.matrix.transposed_times(vectors), len(draws))
    for (counts, _, triangle), product in zip(draws, products, strict=True):
        loadings.add(product[:, :-1] @ np.linalg.pinv(triangle).T)
        squares = np.einsum("ij,ij->j", product, product)
        total = counts @ row_squares - summary.centred * squares[-1] / counts.sum()
        shares = np.append(squares[:-1], max(total - squares[:-1].sum(), 0) * view.prepared.observed_share)
        variance.add(shares / max(shares.sum(), 1e-300))
