"""The stages of a fit, in order:

files → View → Prepared → ViewSummary → ranks → joint basis → components → Result
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ajive_cli.diagnostics.angles import angle_table
from ajive_cli.errors import UsageError
from ajive_cli.linalg.budget import Budget
from ajive_cli.linalg.dense import orthonormal
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.options.groups import Options
from ajive_cli.pipeline.bootstrap import bootstrapped
from ajive_cli.pipeline.loadings import view_results
from ajive_cli.pipeline.overlap import check_overlap
from ajive_cli.pipeline.per_view import Summarised, signals_of, summarise_views
from ajive_cli.pipeline.reading import prepared_cohort, read_oriented
from ajive_cli.pipeline.readout import readouts
from ajive_cli.pipeline.recording import Findings, record_of
from ajive_cli.pipeline.repair import repair_views
from ajive_cli.pipeline.separation import estimate_joint, separate
from ajive_cli.pipeline.truth import read_truth
from ajive_cli.prepare.cohort import Cohort
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.ranks.joint.partial import Shared, search_partial, subsets_to_try
from ajive_cli.ranks.joint.rules import joint_components
from ajive_cli.ranks.requests import Request, requests
from ajive_cli.runtime import progress
from ajive_cli.subspace.individual import AUTO
from ajive_cli.subspace.signals import Signals


def fit_views(inputs: Any, options: Options, budget: Budget) -> Result:
    truth = read_truth(options.method.truth)
    if truth and options.method.method == "oracle" and options.ranks.r is None:
        options = replace(options, ranks=replace(options.ranks, r=truth.rank))
    cohort, asked = read_cohort(inputs, options, budget)
    views = first_stage(cohort, asked, options, budget)
    cohort = replace(cohort, views=[view.member for view in views])
    signals = signals_of(views, cohort.space)

    progress.begin("Finding what the views share")
    candidates = Candidates.of(signals, options.seed)
    kept = joint_components(candidates, options.ranks.joint_rule, asked[0].joint)
    true_basis = truth.basis_for(cohort, options.read.id_pattern) if truth else None
    whitened_truth = None if true_basis is None else orthonormal(signals.space.whitened(true_basis))
    individual_ranks = np.array([AUTO if request.individual is None else request.individual for request in asked])
    estimate = estimate_joint(candidates, kept, options.method.method, individual_ranks, whitened_truth)
    partial, bounded = _partly_shared(signals, estimate.scores, options)

    progress.begin("Finding each view's own components")
    if estimate.individual_ranks is not None:
        individual_ranks = estimate.individual_ranks
    separation = separate(signals, estimate.scores, partial, individual_ranks)
    found = Findings(cohort, asked, views, candidates, kept, estimate, separation, bounded, true_basis)
    result = _result(found, options)
    return bootstrapped(result, views, options, budget) if options.method.bootstrap else result


def read_cohort(inputs: Any, options: Options, budget: Budget) -> tuple[Cohort, list[Request]]:
    """Read, match and prepare the views, and check the ranks that were given."""
    views = read_oriented(inputs, options.read, budget)
    if len(views) < 2:
        given = f"{views[0].place} gives only one" if views else "none was given"
        raise UsageError(f"AJIVE compares two or more views of the same samples, and {given}. Name another view.")
    asked = requests(options.ranks, [view.name for view in views], options.method.partial)
    return prepared_cohort(views, asked, options, budget), asked


def first_stage(
    cohort: Cohort, asked: Sequence[Request], options: Options, budget: Budget, vectors: int = 0
) -> list[Summarised]:
    """Fill the gaps, decompose, and choose the signal ranks."""
    views = summarise_views(repair_views(cohort.views, asked, options), asked, options, vectors)
    ranks = [view.rank.value for view in views]
    budget.allow({place: view.matrix for place, view in enumerate(views) if view.matrix}, ranks)
    check_overlap(cohort, ranks)
    return views


def _partly_shared(signals: Signals, joint: Array, options: Options) -> tuple[list[Shared], bool]:
    if not options.method.partial:
        return [], False
    subsets, bounded = subsets_to_try(signals, joint)
    rule = options.ranks.joint_rule
    return search_partial(signals, joint, subsets, lambda seen: joint_components(seen, rule), options.seed), bounded


def _result(found: Findings, options: Options) -> Result:
    separation = found.separation
    parts = view_results(found.views, separation, readouts(found.candidates.signals, found.estimate, separation.joint))
    partial_scores = [np.zeros((len(found.cohort.samples), 0))]
    for shared in separation.partial:
        held = np.zeros((len(found.cohort.samples), 1), dtype=bool)
        held[np.concatenate([parts[index].rows for index in shared.views])] = True
        partial_scores.append(np.where(held, shared.scores, np.nan))
    return Result(
        samples=found.cohort.samples,
        joint_scores=separation.joint,
        partial_scores=np.hstack(partial_scores),
        views={part.name: part for part in parts},
        principal_angles=angle_table(separation.signals, separation.joint),
        record=record_of(found, parts, options),
    )
