"""Rank selection alone: each rule's choice, and how the joint rank moves with the signal ranks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ajive_cli.linalg.budget import Budget
from ajive_cli.options.choices import JOINT_RULES, RANK_RULES
from ajive_cli.options.groups import Options
from ajive_cli.pipeline.fitting import first_stage
from ajive_cli.pipeline.per_view import Summarised, signals_of
from ajive_cli.pipeline.recording import as_json
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.ranks.joint.rules import joint_components
from ajive_cli.ranks.requests import Request
from ajive_cli.runtime import progress

_OFFSETS = (-2, -1, 1, 2)
_VALUES_SHOWN = 100
#: On larger views, the rule that shuffles the data is run only when it is asked for.
_MOST_CELLS_SHUFFLED = 1_000_000


def survey_ranks(inputs: Any, options: Options, budget: Budget) -> dict[str, Any]:
    cohort, asked, views = first_stage(inputs, options, budget, vectors=max(_OFFSETS))
    chosen = [view.rank for view in views]
    progress.begin("Comparing the rules")
    by_rule = [{rule: _choice(view, rule, options) for rule in RANK_RULES} for view in views]
    trials: dict[str, list[Any]] = {"chosen": chosen}
    trials |= {rule: [choices[rule] for choices in by_rule] for rule in RANK_RULES}
    trials |= {f"chosen {offset:+}": [_moved(view, offset) for view in views] for offset in _OFFSETS}
    outcomes: dict[tuple[int, ...], dict[str, int]] = {}
    for ranks in map(tuple, trials.values()):
        if ranks not in outcomes and all(map(_available, views, ranks)):
            candidates = Candidates.of(signals_of(views, ranks, len(cohort.samples)), options.seed)
            outcomes[ranks] = {rule: len(joint_components(candidates, rule)) for rule in JOINT_RULES}
    given = asked[0].joint
    return as_json(
        {
            "n_samples": len(cohort.samples),
            "rank_rule": options.ranks.rank_rule,
            "joint_rule": options.ranks.joint_rule,
            "joint_rank": outcomes[tuple(chosen)][options.ranks.joint_rule] if given is None else given,
            "views": [_described(view, choices) for view, choices in zip(views, by_rule, strict=True)],
            "joint_ranks": [
                {"from": label, "signal_ranks": ranks, "joint_rank": outcomes[tuple(ranks)]}
                for label, ranks in trials.items()
                if tuple(ranks) in outcomes
            ],
        }
    )


def _choice(view: Summarised, rule: str, options: Options) -> int | None:
    costly = view.scree.shuffled is None or view.prepared.matrix.cells > _MOST_CELLS_SHUFFLED
    if rule == "permutation" and rule != options.ranks.rank_rule and costly:
        return None
    found = view.prepared.repair.rank if view.prepared.repair and rule == options.ranks.rank_rule else None
    unconstrained = options.ranks.r is None and options.ranks.signal_ranks is None
    return Request().signal_rank(view.scree, replace(options.ranks, rank_rule=rule), found if unconstrained else None)


def _moved(view: Summarised, offset: int) -> int:
    return min(max(view.rank + offset, 0), view.summary.basis.shape[1])


def _available(view: Summarised, rank: int | None) -> bool:
    return rank is not None and rank <= view.summary.basis.shape[1]


def _described(view: Summarised, choices: dict[str, int | None]) -> dict[str, Any]:
    spectrum: Sequence[float] = view.summary.spectrum[: max(_VALUES_SHOWN, 2 * view.rank)].tolist()
    return {
        "name": view.prepared.view.name,
        "n_features": view.summary.n_features,
        "signal_rank": view.rank,
        "rules": choices,
        "singular_values": [value * view.prepared.recipe.unit for value in spectrum],
    }
