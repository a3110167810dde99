"""Stages 2 and 3 at known ranks: from the views' summaries to all their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ajive_cli.errors import UsageError
from ajive_cli.estimators.problem import Estimate, Problem
from ajive_cli.linalg.dense import signs
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result
from ajive_cli.options.choices import BASIS_METHODS, METHODS, implementation
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.ranks.joint.partial import Shared, Subset, repeat_partial, shared_by
from ajive_cli.runtime import workers
from ajive_cli.subspace.individual import Individual, individual_parts
from ajive_cli.subspace.signals import Signals, Stack


@dataclass(frozen=True)
class Separation:
    """The joint, partly shared and individual scores. Lists run over the stacks of `signals`."""

    signals: Signals
    joint: Array
    partial: Sequence[Shared]
    #: The joint scores and the partly shared ones that the stack has a part in, over its own samples.
    shared: Sequence[Array]
    individual: Sequence[Individual]

    def blocks(self, view: int) -> list[Array]:
        """One view's scores over its samples: the joint ones, those of each subset that it is in, and its own."""
        stack, place, part = self._places[view]
        shared = [self.joint, *(subset.scores for subset in self.partial if view in subset.views)]
        return [*map(stack.own_rows, shared), part.scores[place, :, : part.ranks[place]]]

    @cached_property
    def _places(self) -> dict[int, tuple[Stack, int, Individual]]:
        pairs = zip(self.signals, self.individual, strict=True)
        return {view: (stack, place, part) for stack, part in pairs for place, view in enumerate(stack.views.tolist())}


@dataclass(frozen=True)
class Blueprint:
    """The choices that a fit made, so that it can be repeated on slightly different data."""

    method: str
    kept: Array
    partial: Mapping[Subset, Array]
    individual_ranks: Array

    @classmethod
    def of(cls, result: Result) -> "Blueprint":
        record, names = result.diagnostics, list(result.views)
        kept = np.array([candidate["index"] - 1 for candidate in record["candidates"] if candidate["joint"]], dtype=int)
        partial = {
            tuple(map(names.index, part["views"])): np.array(part["indices"]) - 1 for part in record.get("partial", [])
        }
        return cls(record["method"], kept, partial, np.array([view["individual_rank"] for view in record["views"]]))


def estimate_joint(
    candidates: Candidates, kept: Array, method: str, individual_ranks: Array, truth: Array | None = None
) -> Estimate:
    if len(kept) == 0:
        return Estimate(np.zeros((candidates.signals.n_samples, 0)), None)
    if candidates.signals.ragged and method not in BASIS_METHODS:
        raise UsageError(
            "--robust found samples that are outlying throughout a view, and only --method ajive or refined can fit "
            "a view that lacks samples. Use one of those; its diagnostics name the samples, for --keep."
        )
    problem = Problem(candidates.signals, candidates.directions, kept, individual_ranks, truth)
    return implementation(METHODS, method)(problem)


def separate(signals: Signals, joint: Array, partial: Sequence[Shared], individual_ranks: Array) -> Separation:
    signals = signals.singly() if partial else signals
    joint = joint * signs(joint)
    partial = [Shared(part.views, part.scores * signs(part.scores), part.kept) for part in partial]
    scores = {id(stack): shared_by(int(stack.views[0]), joint, partial) for stack in signals}

    def individual(stack: Stack) -> Individual:
        return individual_parts(stack, stack.own_basis(scores[id(stack)]), individual_ranks[stack.views])

    cells = [stack.basis.size if stack.matrix is None else stack.matrix.cells for stack in signals]
    parts = workers.current().map_views(individual, signals.stacks, cells)
    return Separation(signals, joint, partial, [stack.own_rows(scores[id(stack)]) for stack in signals], parts)


def repeat(signals: Signals, blueprint: Blueprint) -> Separation:
    """The same fit, with no rule consulted."""
    candidates = Candidates.of(signals, seed=0)
    joint = estimate_joint(candidates, blueprint.kept, blueprint.method, blueprint.individual_ranks).scores
    partial = repeat_partial(signals, joint, blueprint.partial)
    return separate(signals, joint, partial, blueprint.individual_ranks)
