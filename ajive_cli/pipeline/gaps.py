"""Missing cells, and outliers taken as such, filled from a low-rank fit that is refined until it settles."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.dense import orthonormal, outside
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tile import Subtract, Tile
from ajive_cli.model.record import Rank
from ajive_cli.model.summary import FilledAt, ViewSummary
from ajive_cli.prepare.adjusting import adjusted
from ajive_cli.prepare.filling import Fill, signal_share
from ajive_cli.prepare.outliers import outlying_cells
from ajive_cli.prepare.prepared import Prepared, Repair
from ajive_cli.prepare.survey import survey
from ajive_cli.prepare.values import gram_in_survey

#: Stage 1 and the rank rule.
Summarise = Callable[[Prepared], tuple[ViewSummary, Rank]]

#: What the sweeps leave of a noiseless view stays below this share of its largest singular value.
FILLING_ERROR = 1e-6
_MOST_SWEEPS = 300
#: Sweeps stop when the fit moves by this share of its own statistical error.
_TOLERANCE = 5e-3
#: Cells at the edge of trust can go in and out for ever. So with limits, sweeps also stop when so many in a row have
#: each moved it by under this share, and none by clearly less than an earlier one.
_FLICKERS, _FLICKER = 6, 0.05
_EXTRA_VECTORS = 5
#: A component is clear if it is this many times the largest value of the noise.
_CLEAR = 1.5
#: A sparse view is mostly noise. So few gaps, in samples that have so much, weigh nothing in it, and get the means.
_FEW, _NEARLY_ALL = 1e-5, 0.99


def repaired(view: Prepared, summarise: Summarise, rule: str) -> Prepared:
    """The view with its gaps filled, and its signal rank.

    A crude filling leaves errors that can pass for weak components, and a component that is used for filling
    then confirms itself. So the clear components are fitted first, and the rank is chosen again on each refill.
    """
    centre, scale = view.treatment.centre, view.treatment.scale
    (n, d), spread = view.matrix.shape, view.spread
    missing_share, by_means = view.missing_cells / (n * d), Fill(np.ones((n, 1)), view.means[:, None])
    if view.matrix.layout.sparse and not spread and missing_share < _FEW and view.observed.min() > _NEARLY_ALL:
        return adjusted(replace(view, matrix=view.matrix.then(by_means), repair=Repair(None, missing_share)))
    gappy = (view.matrix.filled() if spread else view.matrix).cached()
    observed = 1 - missing_share - (spread.sample_shares.mean() if spread else 0)
    filled = gappy.then(spread.winsorise if spread else by_means)
    summary, chosen = summarise(
        _restandardised(view, filled, centre) if spread else adjusted(replace(view, matrix=filled))
    )
    tried: list[int] = []
    while (rank := _next_rank(summary.spectrum, chosen.value, tried)) not in tried:
        tried.append(rank)
        while True:
            fill = _settled(gappy, filled, spread.limits if spread else None, summary, rank, observed)
            filled = gappy.then(fill)
            if not spread or not (tighter := spread.about(gappy.then(Subtract(fill.scores, fill.loadings)))):
                break
            spread, filled = tighter, gappy.then(replace(fill, limits=tighter.limits))
        summary, chosen = summarise(_restandardised(view, filled, centre))
    filled_at = FilledAt(rule, Rank(tried[-1], chosen.reason))
    repair = Repair(filled_at, missing_share)
    if spread:
        cells = outlying_cells(gappy, fill.fitted, spread)
        shares = np.bincount(cells[:, 0].astype(int), minlength=n) / d
        if shares.mean() > (1 - missing_share) / 2:
            raise DataError(
                f"{view.view.place}: --robust would distrust most of its cells, so they are no outliers. "
                "It may have too few samples, or too little noise, for that option: leave it out."
            )
        repair = Repair(
            filled_at, missing_share, cells, shares, spread.limits * view.unit * view.recipe.stored().array("scale")
        )
    view = replace(view, repair=repair)
    # Filled cells carry no noise; stretching the others gives the view the noise level that its fit really has.
    final = gappy.then(replace(fill, gain=1 / view.observed_share))
    return _restandardised(view, final, centre, scale and spread is not None)


def _next_rank(spectrum: Array, chosen: int, tried: list[int]) -> int:
    chosen = min(chosen, int((spectrum > FILLING_ERROR * spectrum[0]).sum()))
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
    nuisance = summary.space.nuisance
    basis = summary.basis[:, : min(rank + _EXTRA_VECTORS, values)]
    # Distrust can make two fits take turns for ever, so then a return to the last but one is no move either.
    recent: deque[Fill] = deque(maxlen=1 if limits is None else 2)
    moves: list[float] = []
    for _ in range(_MOST_SWEEPS):
        products, images, squares = _sweep(filled, np.hstack([nuisance, basis]))
        means, loadings = np.hsplit(products, [nuisance.shape[1]])
        strengths, rotation = np.linalg.eigh(loadings.T @ loadings)
        strengths, rotation = strengths[::-1][:rank], rotation[:, ::-1][:, :rank]
        residual = max(squares - (means**2).sum() - strengths.sum(), 0)
        noise_level = residual / max(summary.capacity - rank, 1)
        shrinkage = signal_share(observed * strengths, noise_level)
        scores = np.hstack([nuisance, basis @ rotation])
        fill = Fill(scores, np.hstack([means, loadings @ rotation * shrinkage]), limits)
        error = np.sqrt(residual * (rank + 1) * (1 / n + 1 / d))
        moves.append(min((_distance(earlier, fill) for earlier in recent), default=np.inf))
        recent.append(fill)
        settled = moves[-1] <= _TOLERANCE * error + 1e-11 * np.sqrt(squares)
        if settled or (limits is not None and _only_flickers(moves, error)):
            break
        if rank:
            images = filled.times(loadings) if images is None else images[:, nuisance.shape[1] :]
            # With the nuisance first, even columns that QR has to invent are orthogonal to it.
            basis = orthonormal(np.hstack([nuisance, images]))[:, nuisance.shape[1] :]
        filled = gappy.then(fill)
    return fill


def _only_flickers(moves: list[float], error: float) -> bool:
    earlier, latest = moves[:-_FLICKERS], moves[-_FLICKERS:]
    return max(latest) <= _FLICKER * error and min(latest) >= 0.95 * min(earlier)


def _sweep(matrix: Matrix, vectors: Array) -> tuple[Array, Array | None, float]:
    """In one pass: Aᵀ · vectors; A times that, if each tile holds whole features; and ‖A‖²."""
    product, image, squares = np.zeros((matrix.shape[1], vectors.shape[1])), None, 0.0
    for columns, part, part_image, part_squares in matrix.map(partial(_sweep_tile, vectors)):
        product[columns] += part
        image = part_image if image is None else image + part_image
        squares += part_squares
    return product, image, squares


def _sweep_tile(vectors: Array, tile: Tile) -> tuple[slice, Array, Array | None, float]:
    part, image = tile.transposed().times(vectors[tile.rows]), None
    if tile.values.shape[0] == len(vectors):
        image = np.empty(vectors.shape)
        image[tile.rows] = tile.times(part)
    return tile.columns, part, image, float(tile.row_squares().sum())


def _distance(first: Fill, second: Fill) -> float:
    """Frobenius distance between two fits with orthonormal scores, without forming them."""
    within = first.loadings @ (first.scores.T @ second.scores) - second.loadings
    astray = outside(first.scores, second.scores)
    return float(np.sqrt((within**2).sum() + abs((astray.T @ astray * (first.loadings.T @ first.loadings)).sum())))


def _restandardised(view: Prepared, matrix: Matrix, centre: bool, scale: bool = False) -> Prepared:
    """`view` with other values, which are centred and adjusted afresh: filling moves the means."""
    seen = survey(matrix, (centre, scale) if gram_in_survey(matrix) else None)
    step = seen.moments.standardiser(centre, scale)
    recipe = view.recipe.standardised_again(step.in_units_of(view.unit))
    squares = (seen.moments.squares if centre else seen.moments.raw_squares) / step.scale**2
    return adjusted(replace(view, matrix=step.apply(matrix), recipe=recipe, squares=squares, gram=seen.gram))
