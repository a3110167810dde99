"""Stages 2 and 3 at known ranks: from the views' summaries to all their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ajive_cli.choices import BASIS_METHODS, METHODS, implementation
from ajive_cli.errors import UsageError
from ajive_cli.estimators.problem import Estimate, Problem
from ajive_cli.linalg.dense import signs
from ajive_cli.linalg.source import Array
from ajive_cli.ranks.evidence import Evidence
from ajive_cli.ranks.partial import Shared, Subset, repeat_partial, shared_by
from ajive_cli.result import Result
from ajive_cli.runtime import workers
from ajive_cli.stages.individual import Individual, individual_parts
from ajive_cli.stages.signals import Batch, Signals


@dataclass(frozen=True)
class Separation:
    """The joint, partly shared and individual scores. Lists run over the batches of `signals`."""

    signals: Signals
    joint: Array
    partial: Sequence[Shared]
    #: The joint scores and the partly shared ones that the batch has a part in, over its own samples.
    shared: Sequence[Array]
    individual: Sequence[Individual]

    def blocks(self, view: int) -> list[Array]:
        """One view's scores over its samples: the joint ones, those of each subset that it is in, and its own."""
        batch, place, part = self._places[view]
        shared = [self.joint, *(subset.scores for subset in self.partial if view in subset.views)]
        return [*map(batch.own_rows, shared), part.scores[place, :, : part.ranks[place]]]

    @cached_property
    def _places(self) -> dict[int, tuple[Batch, int, Individual]]:
        pairs = zip(self.signals, self.individual, strict=True)
        return {view: (batch, place, part) for batch, part in pairs for place, view in enumerate(batch.views.tolist())}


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
    evidence: Evidence, kept: Array, method: str, individual_ranks: Array, truth: Array | None = None
) -> Estimate:
    if len(kept) == 0:
        return Estimate(np.zeros((evidence.signals.n_samples, 0)), None)
    if evidence.signals.ragged and method not in BASIS_METHODS:
        raise UsageError(
            "--robust found samples that are outlying throughout a view, and only --method ajive or refined can fit "
            "a view that lacks samples. Use one of those; its diagnostics name the samples, for --keep."
        )
    problem = Problem(evidence.signals, evidence.directions, kept, individual_ranks, truth)
    return implementation(METHODS, method)(problem)


def separate(signals: Signals, joint: Array, partial: Sequence[Shared], individual_ranks: Array) -> Separation:
    signals = signals.singly() if partial else signals
    joint = joint * signs(joint)
    partial = [Shared(part.views, part.scores * signs(part.scores), part.kept) for part in partial]
    scores = {id(batch): shared_by(int(batch.views[0]), joint, partial) for batch in signals}

    def individual(batch: Batch) -> Individual:
        return individual_parts(batch, batch.own_basis(scores[id(batch)]), individual_ranks[batch.views])

    cells = [batch.basis.size if batch.matrix is None else batch.matrix.cells for batch in signals]
    parts = workers.current().map_views(individual, signals.batches, cells)
    return Separation(signals, joint, partial, [batch.own_rows(scores[id(batch)]) for batch in signals], parts)


def repeat(signals: Signals, blueprint: Blueprint) -> Separation:
    """The same fit, with no rule consulted."""
    evidence = Evidence.of(signals, seed=0)
    joint = estimate_joint(evidence, blueprint.kept, blueprint.method, blueprint.individual_ranks).scores
    partial = repeat_partial(signals, joint, blueprint.partial)
    return separate(signals, joint, partial, blueprint.individual_ranks)
