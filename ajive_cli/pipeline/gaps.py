"""Missing cells, and outliers taken as such, filled from a low-rank fit that is refined until it settles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.dense import orthonormal, outside
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Subtract, Tile
from ajive_cli.model.summary import ViewSummary
from ajive_cli.prepare.outliers import outlying_cells
from ajive_cli.prepare.prepared import Prepared, Repair
from ajive_cli.prepare.survey import survey
from ajive_cli.prepare.values import gram_in_survey

#: Stage 1 and the rank rule.
Summarise = Callable[[Prepared], tuple[ViewSummary, int]]

_MOST_SWEEPS = 300
#: Sweeps stop when the fit moves by this share of its own statistical error.
_TOLERANCE = 5e-3
_EXTRA_VECTORS = 5
#: A component is clear if it is this many times the largest value of the noise.
_CLEAR = 1.5


@dataclass(frozen=True)
class Fill:
    """L + gain · (x − L) in the trusted cells and L in the others, where L = scores · loadingsᵀ."""

    scores: Array
    loadings: Array
    #: For each feature, the largest residual that is trusted; None for any.
    limits: Array | None = None
    gain: float = 1.0

    def fitted(self, tile: Tile) -> Array:
        return self.scores[tile.rows] @ self.loadings[tile.columns].T

    def __call__(self, tile: Tile) -> Tile:
        fit = self.fitted(tile)
        residual = tile.dense() - fit
        trusted = np.abs(residual) <= (np.inf if self.limits is None else self.limits[tile.columns])
        # fmax and fmin turn NaN into 0 several times as fast as a masked assignment does.
        residual = np.fmax(residual, 0) + np.fmin(residual, 0)
        residual *= trusted if self.gain == 1 else trusted * self.gain
        return tile.holding(np.add(fit, residual, out=fit))


def repaired(view: Prepared, summarise: Summarise, centre: bool, scale: bool) -> Prepared:
    """The view with its gaps filled, and its signal rank.

    A crude filling leaves errors that can pass for weak components, and a component that is used for filling
    then confirms itself. So the clear components are fitted first, and the rank is chosen again on each refill.
    """
    assert view.means is not None
    (n, d), gappy, spread = view.matrix.shape, view.matrix.filled().cached(), view.spread
    missing_share = view.missing_cells / (n * d)
    observed = 1 - missing_share - (spread.sample_shares.mean() if spread else 0)
    filled = gappy.then(spread.winsorise if spread else Fill(np.ones((n, 1)), view.means[:, None]))
    summary, chosen = summarise(_restandardised(view, filled, centre) if spread else replace(view, matrix=filled))
    tried: list[int] = []
    while (rank := _next_rank(summary.spectrum, chosen, tried)) not in tried:
        tried.append(rank)
        while True:
            fill = _settled(gappy, filled, spread.limits if spread else None, summary, rank, observed)
            filled = gappy.then(fill)
            if not spread or not (tighter := spread.about(gappy.then(Subtract(fill.scores, fill.loadings)))):
                break
            spread, filled = tighter, gappy.then(replace(fill, limits=tighter.limits))
        summary, chosen = summarise(_restandardised(view, filled, centre))
    repair = Repair(tried[-1], missing_share)
    if spread:
        cells = outlying_cells(gappy, fill.fitted, spread)
        shares = np.bincount(cells[:, 0].astype(int), minlength=n) / d
        if shares.mean() > (1 - missing_share) / 2:
            raise DataError(
                f"{view.view.place}: --robust would distrust most of its cells, so they are no outliers. "
                "It may have too few samples for that option: leave it out."
            )
        repair = Repair(tried[-1], missing_share, cells, shares, spread.limits * view.recipe.scale)
    view = replace(view, repair=repair)
    # Filled cells carry no noise; stretching the others gives the view the noise level that its fit really has.
    final = gappy.then(replace(fill, gain=1 / view.observed_share))
    return _restandardised(view, final, centre, scale and spread is not None)


def _next_rank(spectrum: Array, chosen: int, tried: list[int]) -> int:
    # What the sweeps leave of a noiseless view is no signal.
    chosen = min(chosen, int((spectrum > 1e-6 * spectrum[0]).sum()))
    clear = int((spectrum[:chosen] > _CLEAR * spectrum[chosen:].max(initial=0)).sum())
    return clear if clear > max(tried, default=0) else chosen


def _settled(
    gappy: Matrix, filled: Matrix, limits: Array | None, summary: ViewSummary, rank: int, observed: float
) -> Fill:
    """Alternate between refilling the gaps and one step of subspace iteration on the filled view."""
    n, d = gappy.shape
    values = len(summary.spectrum)
    # A fit of full rank would explain the fillings as well as the data, and never move them.
    rank = rank if rank < summary.capacity else rank // 2
    constant = np.full((n, int(summary.centred)), n**-0.5)
    basis, fill = summary.basis[:, : min(rank + _EXTRA_VECTORS, values)], None
    for _ in range(_MOST_SWEEPS):
        products, squares = _sweep(filled, np.hstack([constant, basis]))
        means, loadings = np.hsplit(products, [constant.shape[1]])
        strengths, rotation = np.linalg.eigh(loadings.T @ loadings)
        strengths, rotation = strengths[::-1][:rank], rotation[:, ::-1][:, :rank]
        residual = max(squares - (means**2).sum() - strengths.sum(), 0)
        noise_level = residual / max(summary.capacity - rank, 1)
        shrinkage = np.maximum(0, 1 - noise_level / np.maximum(observed * strengths, 1e-100))
        scores = np.hstack([constant, basis @ rotation])
        previous, fill = fill, Fill(scores, np.hstack([means, loadings @ rotation * shrinkage]), limits)
        error = np.sqrt(residual * (rank + 1) * (1 / n + 1 / d))
        if previous and _distance(previous, fill) <= _TOLERANCE * error + 1e-11 * np.sqrt(squares):
            break
        if rank:
            # With the constant first, even columns that QR has to invent are orthogonal to it.
            basis = orthonormal(np.hstack([constant, filled.times(loadings)]))[:, constant.shape[1] :]
        filled = gappy.then(fill)
    assert fill is not None
    return fill


def _sweep(matrix: Matrix, vectors: Array) -> tuple[Array, float]:
    """Aᵀ · vectors and ‖A‖², in one pass."""
    product, squares = np.zeros((matrix.shape[1], vectors.shape[1])), 0.0
    for columns, part, part_squares in matrix.map(partial(_sweep_tile, vectors), dense=True):
        product[columns] += part
        squares += part_squares
    return product, squares


def _sweep_tile(vectors: Array, tile: Tile) -> tuple[slice, Array, float]:
    values = tile.dense()
    return tile.columns, values.T @ vectors[tile.rows], float(np.einsum("ij,ij->", values, values))


def _distance(first: Fill, second: Fill) -> float:
    """Frobenius distance between two fits with orthonormal scores, without forming them."""
    within = first.loadings @ (first.scores.T @ second.scores) - second.loadings
    astray = outside(first.scores, second.scores)
    return float(np.sqrt((within**2).sum() + abs((astray.T @ astray * (first.loadings.T @ first.loadings)).sum())))


def _restandardised(view: Prepared, matrix: Matrix, centre: bool, scale: bool = False) -> Prepared:
    """`view` with other values, which are centred afresh: filling moves the means."""
    seen = survey(matrix, (centre, scale) if gram_in_survey(matrix) else None)
    moments, recipe = seen.moments, view.recipe
    step = moments.standardiser(centre, scale)
    factors = 1 if step.scale is None else step.scale
    recipe = replace(recipe, centre=recipe.centre + centre * moments.mean * recipe.scale, scale=recipe.scale * factors)
    squares = (moments.squares if centre else moments.raw_squares) / factors**2
    return replace(view, matrix=matrix.then(step), recipe=recipe, squares=squares, gram=seen.gram)
