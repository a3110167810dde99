"""What the views' complete bases say of the samples: which are copies of each other, how many dimensions they have
lost, and how noisy each is. A view whose noise is uneven is decomposed again under its weights, without its data.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.linalg.dense import gram_spectrum
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import InMemory
from ajive_cli.model.space import SampleSpace
from ajive_cli.pipeline.gaps import FILLING_ERROR
from ajive_cli.pipeline.per_view import Needs, Summarised, Whitened, decomposed, ranked
from ajive_cli.prepare.prepared import Presummarised
from ajive_cli.ranks.signal.dimension import lost_dimensions, rank_above_rounding
from ajive_cli.runtime import progress, workers
from ajive_cli.subspace import noise_levels
from ajive_cli.subspace.replicates import replicate_units

#: In a larger cohort, the dimensions that a few groups take change nothing.
_MOST_SAMPLES_POOLED = 1000
#: Such a factor is decomposed faster as a square one, whose Gram matrix gives the samples' vectors directly.
_NEARLY_SQUARE = 0.8


def observed_space(views: Sequence[Summarised], space: SampleSpace, seeks_replicates: bool) -> SampleSpace:
    """The cohort's space, with the replicates and the lost dimensions that all its views show."""
    telling = [view.summary for view in views if _shows_its_samples(view)]
    # Adjusting for pairs makes opposites of their samples, and the dimension counts that already.
    paired = any(4 * view.summary.space.nuisance.shape[1] > view.summary.space.size for view in views)
    units = replicate_units(telling, space.size) if seeks_replicates and len(views) > 1 and not paired else None
    lost = _lost_by_all(views, space)
    return replace(space, units=units, lost=lost) if lost or units is not None else space


def weighed_views(views: Sequence[Summarised], needs: Sequence[Needs], space: SampleSpace) -> list[Summarised]:
    progress.begin("Weighing the samples")

    def weigh(index: int) -> Summarised:
        return _weighed(_in_cohort(views[index], needs[index], space), needs[index], len(views))

    return workers.current().map_views(weigh, range(len(views)), [view.summary.basis.size for view in views])


def _shows_its_samples(view: Summarised) -> bool:
    """Whether it has a complete basis and noise. What filling leaves of a noiseless view is none."""
    values = view.scree.values
    exactly_filled = view.member.repair is not None and values[len(values) // 2] < FILLING_ERROR * values[0]
    return view.summary.complete and not view.scree.noiseless and not exactly_filled


def _lost_by_all(views: Sequence[Summarised], space: SampleSpace) -> int:
    """A view with fewer features than samples cannot show lost dimensions by itself, but several together can."""
    ranks = [rank_above_rounding(view.summary.spectrum, space.dimension) for view in views]
    comparable = all(
        _shows_its_samples(view) and view.summary.space.nuisance.shape == space.nuisance.shape for view in views
    )
    if not comparable or max(ranks) == space.dimension or space.size > _MOST_SAMPLES_POOLED:
        return min(view.summary.space.lost for view in views)
    pooled = np.hstack(
        [view.summary.space.natural(view.summary.basis[:, :rank]) for view, rank in zip(views, ranks, strict=True)]
    )
    capacity = min(space.dimension, sum(ranks))
    values = gram_spectrum(pooled @ pooled.T)[1][:capacity]
    lost = lost_dimensions(np.maximum(values, 1e-7 * values[0]), space.dimension, capacity)
    # Copies of one view span no more than it does, and have lost nothing.
    return lost if space.dimension - lost > max(ranks) or any(view.summary.space.lost for view in views) else 0


def _in_cohort(view: Summarised, needs: Needs, cohort: SampleSpace) -> Summarised:
    """Ranked again, if the cohort has replicates or lost dimensions that the view did not show by itself."""
    own = view.summary.space
    if cohort.units is None and cohort.lost <= own.lost:
        return view
    space = replace(own.with_units(cohort.units, own.rows), lost=max(own.lost, cohort.lost))
    return ranked(view.member, replace(view.summary, space=space), needs, view.matrix)


def _weighed(view: Summarised, needs: Needs, views: int) -> Summarised:
    member, summary = view.member, view.summary
    done = summary.space.weights is not None or (isinstance(member, Presummarised) and member.weighed)
    if done or needs.options.values.weights == "none" or not _shows_its_samples(view):
        return view
    noise = noise_levels.from_summary(summary)
    weights = noise_levels.weights_for(noise, summary.space, member.observed_by_sample, views)
    if weights is None:
        return view
    space = summary.space.with_weights(weights)
    factor = space.whitened(summary.factor)
    if factor.shape[1] > _NEARLY_SQUARE * len(factor):
        factor = np.pad(factor, ((0, 0), (0, len(factor) - factor.shape[1])))
    whitened = Whitened(Matrix.of(InMemory(factor)), space, float(np.vdot(factor, factor)))
    return decomposed(member.weighed_by(weights), whitened, needs)
