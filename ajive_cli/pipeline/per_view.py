"""Stage 1: each prepared view's summary and its signal rank."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ajive_cli.linalg.decompose import Decomposition, decompose, gives_whole_basis, is_direct, nonzero
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.summary import ViewSummary
from ajive_cli.options.groups import Options
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.prepare.values import is_small
from ajive_cli.ranks.requests import Request
from ajive_cli.ranks.signal.parallel_analysis import shuffled_spectrum
from ajive_cli.ranks.signal.scree import Scree
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace.signals import Signals


@dataclass(frozen=True)
class Summarised:
    prepared: Prepared
    summary: ViewSummary
    scree: Scree
    rank: int


def summarise_views(
    views: Sequence[Prepared], requests: Sequence[Request], options: Options, vectors: int = 0
) -> list[Summarised]:
    """With `vectors`, find at least twice the signal rank plus that many singular vectors."""
    progress.begin("Decomposing the views")
    known = _small_decompositions(views)

    def summarise(index: int) -> Summarised:
        return summarise_view(views[index], requests[index], options, known.get(index), vectors)

    cells = [0 if index in known else _cells_to_visit(view) for index, view in enumerate(views)]
    return workers.current().map_views(summarise, range(len(views)), cells)


def signals_of(views: Sequence[Summarised], ranks: Sequence[int], n_samples: int) -> Signals:
    matrices = [None if view.prepared.view.summary else view.prepared.matrix for view in views]
    rows = [view.prepared.rows for view in views]
    return Signals.of([view.summary for view in views], ranks, n_samples, rows, matrices)


def summarise_view(
    view: Prepared, request: Request, options: Options, known: Decomposition | None = None, vectors: int = 0
) -> Summarised:
    if stored := view.view.summary:
        order = slice(None) if view.matrix.rows is None else view.matrix.rows
        summary = replace(stored.summary, basis=stored.summary.basis[order])
        scree = Scree(summary.spectrum, len(summary.basis) - summary.centred, summary.n_features, summary.capacity)
    else:
        view = replace(view, matrix=view.matrix.cached()) if _worth_caching(view.matrix) else view
        summary, scree = _decomposed(view, request, options, known, vectors)
    rank = request.checked(_rank(view, request, options, scree), summary, view.view.place)
    return Summarised(replace(view, gram=None), summary, scree, rank)


def _decomposed(
    view: Prepared, request: Request, options: Options, known: Decomposition | None, vectors: int
) -> tuple[ViewSummary, Scree]:
    matrix, centred = view.matrix, options.values.center
    n, d = matrix.shape
    shuffled = cache(partial(shuffled_spectrum, matrix, options.seed))
    blank = Scree(np.zeros(0), n - centred, d, min(n - centred, view.distinct_features), shuffled)

    def wanted(spectrum: Array) -> int:
        # Whether the view is noiseless is settled afterwards; until then the rule itself says what to converge.
        rank = _rank(view, request, options, replace(blank, values=spectrum[: n - centred], capacity=0))
        return 2 * rank + vectors if vectors else rank

    found = known or decompose(matrix, wanted, view.rounding, view.gram)
    spectrum, basis = found.spectrum[: n - centred], found.basis[:, : n - centred]
    capacity = blank.capacity
    if len(spectrum) < capacity:
        capacity = min(capacity, _distinct_rows(basis) - centred)
    scree = replace(blank, values=spectrum, capacity=capacity)
    if (rank := min(_rank(view, request, options, scree), len(spectrum))) > basis.shape[1]:
        basis = decompose(matrix, lambda _: rank, view.rounding).basis
    return ViewSummary(basis, spectrum, d, float(view.squares.sum()), centred, capacity), scree


def _worth_caching(matrix: Matrix) -> bool:
    """An iterative solver makes dozens of passes. A truncated basis takes a few, which hurt if each decompresses."""
    compressed = not matrix.layout.sparse and matrix.layout.grain != (1, 1)
    return not is_direct(matrix) or (compressed and not gives_whole_basis(matrix))


def _rank(view: Prepared, request: Request, options: Options, scree: Scree) -> int:
    return request.signal_rank(scree, options.ranks, view.repair.rank if view.repair else None)


def _distinct_rows(basis: Array) -> int:
    """Copies of a sample have equal scores."""
    return 1 + int((np.diff(np.sort(basis[:, :3].sum(axis=1))) > 1e-12).sum())


def _small_decompositions(views: Sequence[Prepared]) -> dict[int, Decomposition]:
    """Small views of one shape, stacked into one LAPACK call."""
    groups = defaultdict(list)
    for index, view in enumerate(views):
        if is_small(view.matrix) and not view.view.summary:
            groups[view.matrix.shape].append(index)
    found = {}
    for shape, members in groups.items():
        stack = np.array([views[index].matrix.dense() for index in members])
        bases, spectra, _ = np.linalg.svd(stack, full_matrices=False)
        for index, basis, values in zip(members, bases, spectra, strict=True):
            spectrum = nonzero(values, shape, views[index].rounding)
            found[index] = Decomposition(basis[:, : len(spectrum)], spectrum)
    return found


def _cells_to_visit(view: Prepared) -> int:
    """A view whose Gram matrix is known needs no further pass."""
    return view.matrix.cells if view.gram is None else view.gram.size
