"""Stage 1: each view's summary, by whichever route suits its data, and its signal rank."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ajive_cli.linalg.decompose import Decomposition, decompose, gives_whole_basis, is_direct, nonzero
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.record import Rank
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import ViewSummary
from ajive_cli.options.groups import Options
from ajive_cli.prepare.prepared import Member, Prepared, Presummarised
from ajive_cli.prepare.values import is_small
from ajive_cli.ranks.requests import Request
from ajive_cli.ranks.signal.parallel_analysis import shuffled_spectrum
from ajive_cli.ranks.signal.scree import Scree
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace.signals import Signals


@dataclass(frozen=True)
class Summarised:
    member: Member
    summary: ViewSummary
    scree: Scree
    rank: Rank
    #: The whitened data, where it is at hand.
    matrix: Matrix | None = None

    def transposed_times(self, vectors: Array) -> Array:
        """Aᵀ · vectors, for whitened ones. Without the data, the rows are the singular axes and not the features."""
        return self.summary.factor.T @ vectors if self.matrix is None else self.matrix.transposed_times(vectors)


def summarise_views(
    members: Sequence[Member], requests: Sequence[Request], options: Options, vectors: int = 0
) -> list[Summarised]:
    """With `vectors`, find at least twice the signal rank plus that many singular vectors."""
    progress.begin("Decomposing the views")
    known = _small_decompositions(members)

    def summarise(index: int) -> Summarised:
        return summarise_view(members[index], requests[index], options, known.get(index), vectors)

    cells = [0 if index in known else _cells_to_visit(member) for index, member in enumerate(members)]
    return workers.current().map_views(summarise, range(len(members)), cells)


def signals_of(views: Sequence[Summarised], space: SampleSpace) -> Signals:
    summaries, ranks = [view.summary for view in views], [view.rank.value for view in views]
    return Signals.of(summaries, ranks, space, [view.matrix for view in views])


def summarise_view(
    member: Member, request: Request, options: Options, known: Decomposition | None = None, vectors: int = 0
) -> Summarised:
    if isinstance(member, Presummarised):
        summary, matrix = member.summary, None
        scree = Scree(summary.spectrum, summary.space.dimension, summary.n_features, summary.capacity)
    else:
        assert isinstance(member, Prepared)
        matrix = member.matrix.cached() if _worth_caching(member.matrix) else member.matrix
        summary, scree = _decomposed(replace(member, matrix=matrix), request, options, known, vectors)
        member = replace(member, matrix=matrix, gram=None)
    rank = signal_rank(member, request, options, scree)
    request.check(rank.value, summary, member.view.place)
    return Summarised(member, summary, scree, rank, matrix)


def signal_rank(member: Member, request: Request, options: Options, scree: Scree) -> Rank:
    return request.signal_rank(scree, options.ranks, member.repair.filled_at if member.repair else None)


def _decomposed(
    view: Prepared, request: Request, options: Options, known: Decomposition | None, vectors: int
) -> tuple[ViewSummary, Scree]:
    matrix, dimension, d = view.matrix, view.space.dimension, view.matrix.shape[1]
    shuffled = cache(partial(shuffled_spectrum, matrix, options.seed))
    blank = Scree(np.zeros(0), dimension, d, min(dimension, view.distinct_features), shuffled)

    def wanted(spectrum: Array) -> int:
        # Whether the view is noiseless is settled afterwards; until then the rule itself says what to converge.
        rank = signal_rank(view, request, options, replace(blank, values=spectrum[:dimension], capacity=0)).value
        return 2 * rank + vectors if vectors else rank

    found = known or decompose(matrix, wanted, view.rounding, view.gram)
    spectrum, basis = found.spectrum[:dimension], found.basis[:, :dimension]
    capacity = blank.capacity
    if len(spectrum) < capacity:
        copies = view.space.size - _distinct_rows(basis)
        capacity = min(capacity, dimension - copies)
    scree = replace(blank, values=spectrum, capacity=capacity)
    if (rank := min(signal_rank(view, request, options, scree).value, len(spectrum))) > basis.shape[1]:
        basis = decompose(matrix, lambda _: rank, view.rounding).basis
    return ViewSummary(basis, spectrum, d, float(view.squares.sum()), view.space, capacity), scree


def _worth_caching(matrix: Matrix) -> bool:
    """An iterative solver makes dozens of passes. A truncated basis takes a few, which hurt if each decompresses."""
    compressed = not matrix.layout.sparse and matrix.layout.grain != (1, 1)
    return not is_direct(matrix) or (compressed and not gives_whole_basis(matrix))


def _distinct_rows(basis: Array) -> int:
    """Copies of a sample have equal scores."""
    return 1 + int((np.diff(np.sort(basis[:, :3].sum(axis=1))) > 1e-12).sum())


def _small_decompositions(members: Sequence[Member]) -> dict[int, Decomposition]:
    """Small views of one shape, stacked into one LAPACK call."""
    groups: dict[tuple[int, int], dict[int, Prepared]] = defaultdict(dict)
    for index, member in enumerate(members):
        if isinstance(member, Prepared) and is_small(member.matrix):
            groups[member.matrix.shape][index] = member
    found = {}
    for shape, views in groups.items():
        bases, spectra, _ = np.linalg.svd([view.matrix.dense() for view in views.values()], full_matrices=False)
        for (index, view), basis, values in zip(views.items(), bases, spectra, strict=True):
            spectrum = nonzero(values, shape, view.rounding)
            found[index] = Decomposition(basis[:, : len(spectrum)], spectrum)
    return found


def _cells_to_visit(member: Member) -> int:
    """A view whose Gram matrix is known needs no further pass."""
    return member.gram.size if isinstance(member, Prepared) and member.gram is not None else member.cells
