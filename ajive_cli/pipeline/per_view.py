"""Stage 1: each view's summary, by whichever route suits its data, and its signal rank."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.decompose import (
    Decomposition,
    decompose,
    gives_whole_basis,
    is_direct,
    is_large_and_single,
    is_worth_keeping,
    keeping_gram,
    nonzero,
)
from ajive_cli.linalg.dense import suits_single
from ajive_cli.linalg.known import Product
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.linalg.tall import over_stack
from ajive_cli.model.record import Rank
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import ViewSummary
from ajive_cli.options.groups import Options
from ajive_cli.prepare.prepared import Member, Prepared, Presummarised
from ajive_cli.prepare.values import is_small
from ajive_cli.ranks.requests import Request
from ajive_cli.ranks.signal.dimension import lost_dimensions
from ajive_cli.ranks.signal.parallel_analysis import shuffled_spectrum
from ajive_cli.ranks.signal.scree import Scree
from ajive_cli.ranks.signal.width import wide_rank
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace import noise_levels


class Summarised(Frozen):
    member: Member
    summary: ViewSummary
    scree: Scree
    rank: Rank
    #: The whitened data, where it is at hand and the basis is truncated.
    matrix: Matrix | None = None

    def knowing(self, products: Sequence[Product]) -> "Summarised":
        if self.matrix is None:
            return self
        return replace(self, matrix=self.matrix.knowing(products=[*products, *self.matrix.known.products]))

    def transposed_times(self, vectors: Array) -> Array:
        """Aᵀ · vectors, for whitened ones. Without the data, the rows are the singular axes and not the features."""
        if self.matrix is not None:
            return self.matrix.transposed_times(vectors)
        if isinstance(self.member, Prepared):
            space = self.summary.space
            return self.member.matrix.transposed_times(space.weighed(space.project(vectors)))
        return self.summary.factor.T @ vectors


class _NeedsDoubles(Exception):
    pass


class Needs(Frozen):
    """What one view's stage 1 must give."""

    request: Request
    options: Options
    #: If not 0: at least twice the signal rank plus this many singular vectors, whatever the rule.
    vectors: int = 0
    #: Whether single precision is being tried, and the solve is to stop if the spectrum does not suit that.
    on_trial: bool = False
    _shuffles: dict[bool, Array] = field(default_factory=dict, init=False, compare=False)

    def shuffled_spectrum(self, member: Prepared, space: SampleSpace) -> Array:
        """For the rule that asks for it. That takes dozens of decompositions, so it is kept."""
        weighted = space.weights is not None
        if weighted not in self._shuffles:
            self._shuffles[weighted] = shuffled_spectrum(space.whitened_matrix(member.matrix), self.options.seed)
        return self._shuffles[weighted]

    def rank(self, member: Member, scree: Scree) -> Rank:
        return self.request.signal_rank(scree, self.options.ranks, member.repair.filled_at if member.repair else None)

    def widest(self, scree: Scree, rank: int) -> int:
        """The rank that `auto` may raise this one to."""
        ranks = self.options.ranks
        if self.request.signal is not None or ranks.rank_rule != "auto":
            return rank
        return max(rank, min(wide_rank(scree, rank), ranks.max_rank or len(scree.values)))

    def vector_count(self, member: Member, scree: Scree) -> int:
        rank = self.rank(member, scree).value
        return max(2 * rank + self.vectors, wide_rank(scree, rank)) if self.vectors else self.widest(scree, rank)


class Whitened(NamedTuple):
    #: The view in `space`, or any matrix with the same Gram matrix over the samples.
    matrix: Matrix
    space: SampleSpace
    sum_of_squares: float


def summarise_views(members: Sequence[Member], needs: Sequence[Needs]) -> list[Summarised]:
    """A view too large for a complete basis is weighed first. `pipeline.weighing` then weighs the others."""
    progress.begin("Decomposing the views")
    known = _small_decompositions(members)

    def summarise(index: int) -> Summarised:
        member = members[index]
        if isinstance(member, Prepared) and not gives_whole_basis(member.matrix):
            return _summarise_large(member, needs[index], len(members))
        return summarise_view(member, needs[index], known.get(index))

    cells = [0 if index in known else _cells_to_visit(member) for index, member in enumerate(members)]
    return workers.current().map_views(summarise, range(len(members)), cells)


def summarise_view(member: Member, needs: Needs, known: Decomposition | None = None) -> Summarised:
    """Without weights, unless the member's space has some."""
    if isinstance(member, Presummarised):
        return ranked(member, member.summary, needs)
    assert isinstance(member, Prepared)
    member = replace(member, matrix=_cached_if_worth_it(member.matrix))
    view = Whitened(keeping_gram(member.matrix), member.space, member.sum_of_squares)
    return decomposed(replace(member, gram=None), view, needs, known, member.gram)


def ranked(member: Member, summary: ViewSummary, needs: Needs, whitened: Matrix | None = None) -> Summarised:
    """Choose the signal rank, within the dimension that the view turns out to have."""
    space = summary.space
    if lost := lost_dimensions(summary.spectrum, space.dimension + space.lost, summary.capacity):
        summary = replace(summary, space=replace(space, lost=lost))
    scree = _scree(member, summary.spectrum, summary.space, summary.n_features, summary.capacity, needs)
    rank = needs.rank(member, scree)
    if whitened is not None and summary.basis.shape[1] < rank.value <= len(summary.spectrum):
        summary = replace(summary, basis=decompose(whitened, lambda _: rank.value, member.rounding).basis)
    needs.request.check(rank.value, summary, member.view.place)
    return Summarised(member, summary, scree, rank, None if summary.complete else whitened)


def decomposed(
    member: Member,
    view: Whitened,
    needs: Needs,
    known: Decomposition | None = None,
    gram: Array | None = None,
) -> Summarised:
    whitened, space, sum_of_squares = view
    n_features, dimension = member.n_features, space.dimension + space.lost

    def wanted(spectrum: Array) -> int:
        # An iterated view's smaller values are only estimates in any precision.
        telling = max(min(whitened.shape) // (1 if is_direct(whitened) else 2), needs.request.signal or 0)
        if needs.on_trial and not (len(spectrum) >= telling and suits_single(spectrum[:telling], min(whitened.shape))):
            raise _NeedsDoubles
        # Whether the view is noiseless is settled afterwards; until then the rule itself says what to converge.
        return needs.vector_count(member, _scree(member, spectrum, space, n_features, 0, needs))

    found = known or decompose(whitened, wanted, member.rounding, gram)
    spectrum, basis = found.spectrum[:dimension], found.basis[:, :dimension]
    capacity = min(dimension, member.distinct_features)
    if len(spectrum) < capacity:
        copies = space.size - _distinct_rows(space.weighed(basis[:, :3], -0.5))
        capacity = min(capacity, dimension - copies)
    summary = ViewSummary(basis, spectrum, n_features, float(sum_of_squares), space, capacity)
    return ranked(member, summary, needs, whitened.knowing(explored=found.explored, products=found.products))


def _summarise_large(member: Prepared, needs: Needs, views: int) -> Summarised:
    """Single precision is nearly twice as fast, so it is tried first. The spectrum tells whether it did."""
    if member.is_near_zero and (not is_direct(member.matrix) or _may_do_as_stored(member)):
        with suppress(_NeedsDoubles):
            single = member.matrix.in_single_precision()
            return _weighed_first(replace(member, matrix=single), replace(needs, on_trial=True), views)
    return _weighed_first(member, needs, views)


def _may_do_as_stored(member: Prepared) -> bool:
    """The last singular value is at most the weakest feature's norm. The first often has a tenth of the squares."""
    extremes = np.sqrt([member.sum_of_squares / 10, member.squares.min()])
    return suits_single(extremes, member.n_features) and is_large_and_single(member.raw)


def _weighed_first(member: Prepared, needs: Needs, views: int) -> Summarised:
    member = replace(member, matrix=_cached_if_worth_it(member.matrix))
    if needs.options.values.weights == "none":
        return summarise_view(member, needs)
    squares = member.matrix.row_squares()
    noise = noise_levels.from_matrix(member.matrix, squares, member.space)
    weights = noise_levels.weights_for(noise, member.space, member.observed_by_sample, views)
    if weights is None:
        return summarise_view(member, needs)
    space = member.space.with_weights(weights)
    whitened, taken = space.whitening(member.matrix)
    view = Whitened(keeping_gram(whitened), space, weights @ squares - taken)
    return decomposed(replace(member.weighed_by(weights), gram=None), view, needs)


def _scree(member: Member, spectrum: Array, space: SampleSpace, n_features: int, capacity: int, needs: Needs) -> Scree:
    scree = Scree(spectrum[: space.freedom], space.freedom, n_features, min(capacity, space.freedom))
    if not isinstance(member, Prepared):
        return scree
    return replace(
        scree, shuffled=partial(needs.shuffled_spectrum, member, space), iterated=not is_direct(member.matrix)
    )


def _cached_if_worth_it(matrix: Matrix) -> Matrix:
    """An iterative solver makes dozens of passes."""
    if not is_direct(matrix):
        return matrix.cached(for_products=True)
    return matrix.cached() if is_worth_keeping(matrix) else matrix


def _distinct_rows(basis: Array) -> int:
    """Copies of a sample have equal scores."""
    return 1 + int((np.diff(np.sort(basis.sum(axis=1))) > 1e-12).sum())


def _small_decompositions(members: Sequence[Member]) -> dict[int, Decomposition]:
    """Small views of one shape, stacked into one LAPACK call."""
    groups: dict[tuple[int, int], dict[int, Prepared]] = defaultdict(dict)
    for index, member in enumerate(members):
        if isinstance(member, Prepared) and is_small(member.matrix):
            groups[member.matrix.shape][index] = member
    found = {}
    for shape, views in groups.items():
        stack = np.array([view.matrix.dense() for view in views.values()])
        bases, spectra, _ = over_stack(partial(np.linalg.svd, full_matrices=False), stack)
        for (index, view), basis, values in zip(views.items(), bases, spectra, strict=True):
            spectrum = nonzero(values, shape, view.rounding)
            found[index] = Decomposition(basis[:, : len(spectrum)], spectrum)
    return found


def _cells_to_visit(member: Member) -> int:
    """A view whose Gram matrix is known needs no further pass."""
    return member.gram.size if isinstance(member, Prepared) and member.gram is not None else member.cells
