"""What files hold, and how they would be read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ajive_cli.linalg.budget import Budget
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.model.view import View
from ajive_cli.options.groups import ReadOptions
from ajive_cli.pipeline.reading import oriented, read, read_oriented
from ajive_cli.prepare.cells import naming_cells
from ajive_cli.prepare.survey import survey
from ajive_cli.prepare.values import feature_names
from ajive_cli.samples.matching import match_samples

_LABELS_SHOWN = 3


def inspect(inputs: Any, options: ReadOptions, budget: Budget) -> list[dict[str, Any]]:
    return [_described(view) for view in oriented(read(inputs, budget), options, decide=False)]


def shared_ids(inputs: Any, options: ReadOptions, budget: Budget) -> Sequence[str]:
    return match_samples(read_oriented(inputs, options, budget), id_pattern=options.id_pattern).samples


def _described(view: View) -> dict[str, Any]:
    layout = view.source.layout
    return {
        "name": view.name,
        "n_samples": layout.shape[0],
        "n_features": view.summary.summary.n_features if view.summary else layout.shape[1],
        **(dict.fromkeys(("n_missing", "sum", "n_constant")) if view.summary else _totals(view)),
        "path": view.path,
        "key": view.key,
        "format": view.format,
        "sparse": layout.sparse,
        "samples_in": view.samples_in or "undecided",
        "orientation_reason": view.orientation_reason,
        "first_samples": None if view.samples is None else list(view.samples[:_LABELS_SHOWN]),
        "first_features": None if view.features is None else list(view.features[:_LABELS_SHOWN]),
        "left_out": [{**vars(entry), "labels": list(entry.labels)} for entry in view.left_out],
    }


def _totals(view: View) -> dict[str, Any]:
    matrix = Matrix.of(view.source)
    samples = view.samples or [str(row) for row in range(1, matrix.shape[0] + 1)]
    with naming_cells(view.place, samples, feature_names(view)), np.errstate(over="ignore"):
        seen = survey(matrix)
        total, constant = seen.moments.mean @ seen.moments.count, seen.moments.constant.sum()
    return {"n_missing": int(seen.gaps.sum()), "sum": float(total), "n_constant": int(constant)}
