"""The content of diagnostics.json."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ajive_cli.diagnostics.angles import theta_of
from ajive_cli.diagnostics.error import error_report
from ajive_cli.diagnostics.noise import noise_sd, noise_to_signal
from ajive_cli.estimators.problem import Estimate
from ajive_cli.linalg.dense import subspace_distance
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import FORMAT_VERSION, ViewResult
from ajive_cli.options.groups import Options
from ajive_cli.pipeline.loadings import view_shares
from ajive_cli.pipeline.per_view import Summarised
from ajive_cli.pipeline.separation import Separation
from ajive_cli.prepare.cohort import Cohort
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.version import __version__

#: A sample is named as distrusted when this share of its cells are outliers, and several times the view's share.
_DISTRUSTED_SHARE, _DISTRUSTED_FACTOR = 0.1, 3


@dataclass(frozen=True)
class Findings:
    """Everything that the stages produced on the way to a result."""

    cohort: Cohort
    views: Sequence[Summarised]
    candidates: Candidates
    kept: Array
    estimate: Estimate
    separation: Separation
    search_bounded: bool
    truth: Array | None


def diagnostics(found: Findings, parts: Sequence[ViewResult], options: Options) -> dict[str, Any]:
    candidates, theta = found.candidates, theta_of(found.separation.signals, found.separation.individual)
    names = [part.name for part in parts]
    record = {
        "format_version": FORMAT_VERSION,
        "ajive_version": __version__,
        "numpy_version": np.__version__,
        "method": options.method.method,
        "converged": found.estimate.converged,
        "n_samples": len(found.cohort.samples),
        "matched_by": "position" if found.cohort.by_position else "id",
        "joint_rank": len(found.kept),
        "theta": theta,
        "joint_spectrum": candidates.directions.spectrum.tolist(),
        "thresholds": _thresholds(candidates, options),
        "candidates": _candidate_entries(candidates, found.kept, names),
        "views": _views(found, parts),
        "error": error_report(candidates, found.kept, found.estimate, theta),
    }
    if found.truth is not None:
        error = subspace_distance(found.separation.joint, found.truth)
        record["truth"] = {"error": error, "joint_rank": found.truth.shape[1]}
    if options.method.partial:
        record |= {"partial": _partial(found.separation, parts), "partial_search_bounded": found.search_bounded}
    if options.samples.samples == "all" or found.separation.signals.ragged:
        record["sample_views"] = _sample_views(found.cohort.samples, parts)
    return as_json(record | {"seed": options.seed, "options": options.flat()})


def as_json(record: dict[str, Any]) -> dict[str, Any]:
    """As strict JSON gives it back: lists for arrays, None for NaN and infinity, text for other objects."""
    return orjson.loads(orjson.dumps(record, _plain_value))


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else f"<{type(value).__name__}>"


def _thresholds(candidates: Candidates, options: Options) -> dict[str, float | None]:
    if candidates.count == 0:
        return {"wedin": None, "random_direction": None}
    extra = {"permutation": candidates.shuffle_cutoff} if options.ranks.joint_rule == "permutation" else {}
    return {"wedin": candidates.wedin_cutoff, "random_direction": candidates.random_cutoff, **extra}


def _candidate_entries(candidates: Candidates, kept: Array, names: Sequence[str]) -> list[dict[str, Any]]:
    faint = candidates.signals.by_view(candidates.faint) if candidates.count else {}
    return [
        {
            "index": index + 1,
            "value": value,
            "joint": index in kept,
            "disagreement": candidates.disagreement[index],
            "faint_in": [names[view] for view, flags in faint.items() if flags[index]],
        }
        for index, value in enumerate(candidates.spectrum)
    ]


def _views(found: Findings, parts: Sequence[ViewResult]) -> list[dict[str, Any]]:
    signals, taking_part = found.separation.signals, found.candidates.signals
    columns = [(noise_sd(stack), noise_to_signal(stack), stack.threshold) for stack in signals]
    figures = signals.by_view(np.column_stack(three) for three in columns)
    weights = taking_part.by_view(view_shares(taking_part, found.estimate)) if len(found.kept) else {}
    entries = []
    for index, (view, part) in enumerate(zip(found.views, parts, strict=True)):
        prepared, (deviation, ratio, threshold) = view.prepared, figures[index].tolist()
        entries.append(
            {
                "name": part.name,
                "n_samples": len(part.rows),
                "n_features": view.summary.n_features,
                "signal_rank": view.rank,
                "individual_rank": part.individual_scores.shape[1],
                "signal_threshold": threshold * prepared.recipe.unit,
                "noise_sd": deviation * prepared.recipe.unit * prepared.observed_share**0.5,
                "signal_to_noise": 1 / (ratio * len(part.rows) ** 0.5) if ratio else None,
                "weight": weights.get(index, 0.0),
                "variance": _variance(part),
                "transform": prepared.recipe.transform,
                "missing_share": prepared.repair.missing_share if prepared.repair else 0.0,
                **_outliers(prepared, found.cohort.samples_of(prepared)),
                "input": _input(prepared),
                "left_out": [vars(entry) for entry in prepared.left_out],
            }
        )
    return entries


def _variance(part: ViewResult) -> dict[str, float]:
    shares, joint, partial = part.variance.tolist(), part.joint_loadings.shape[1], len(part.partial_columns)
    return {
        "joint": float(sum(shares[:joint])),
        **({"partial": sum(shares[joint : joint + partial])} if partial else {}),
        "individual": float(sum(shares[joint + partial : -1])),
        "residual": shares[-1],
    }


def _outliers(view: Prepared, samples: Sequence[str]) -> dict[str, Any]:
    if view.repair is None or view.repair.outliers is None or (shares := view.repair.outlier_shares) is None:
        return {}
    distrusted = np.flatnonzero(shares > max(_DISTRUSTED_SHARE, _DISTRUSTED_FACTOR * np.median(shares)))
    named = [*view.wild_samples, *(samples[row] for row in distrusted.tolist())]
    return {"outliers": {"cells": len(view.repair.outliers), "samples": named}}


def _input(prepared: Prepared) -> dict[str, Any]:
    view = prepared.view
    return {
        "path": view.path if view.path in (None, "-") else str(Path(view.path or "").absolute()),
        "key": view.key,
        "format": view.format,
        "samples_in": view.samples_in,
        "orientation_reason": view.orientation_reason,
        "fingerprint": prepared.fingerprint,
    }


def _partial(separation: Separation, parts: Sequence[ViewResult]) -> list[dict[str, Any]]:
    entries, first = [], 1
    for shared in separation.partial:
        components = [f"partial{number}" for number in range(first, first + len(shared.kept))]
        first += len(components)
        members = [parts[index] for index in shared.views]
        variance = {p.name: sum(p.variance[p.components.index(name)] for name in components) for p in members}
        entry = {"views": list(variance), "rank": len(components), "components": components, "variance": variance}
        entries.append(entry | {"indices": shared.kept + 1})
    return entries


def _sample_views(samples: Sequence[str], parts: Sequence[ViewResult]) -> dict[str, list[str]]:
    holders: list[list[str]] = [[] for _ in samples]
    for part in parts:
        for row in part.rows.tolist():
            holders[row].append(part.name)
    return dict(zip(samples, holders, strict=True))
