"""What files hold, and how they would be read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ajive_cli.linalg.budget import Budget
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.model.json_form import path_text, to_json
from ajive_cli.model.view import Input, View
from ajive_cli.options.groups import ReadOptions
from ajive_cli.pipeline.reading import oriented, read, read_oriented
from ajive_cli.prepare.cells import naming_cells
from ajive_cli.prepare.survey import survey
from ajive_cli.readers.labels import feature_names
from ajive_cli.samples.matching import match_samples
from ajive_cli.samples.screening.screen import screened

_LABELS_SHOWN = 3


def inspect(inputs: Any, options: ReadOptions, budget: Budget) -> list[dict[str, Any]]:
    views = oriented(read(inputs, options, budget), options, decide=False)
    return list(map(_described, screened(views, options.id_pattern)))


def shared_ids(inputs: Any, options: ReadOptions, budget: Budget) -> Sequence[str]:
    return match_samples(read_oriented(inputs, options, budget), id_pattern=options.id_pattern).samples


def _described(view: Input) -> dict[str, Any]:
    totals = _totals(view) if isinstance(view, View) else dict.fromkeys(("n_missing", "sum", "n_constant"))
    return {
        "name": view.name,
        "n_samples": view.shape[0],
        "n_features": view.shape[1],
        **totals,
        "path": view.path and path_text(view.path),
        "key": view.key,
        "format": view.format,
        "sparse": isinstance(view, View) and view.source.layout.sparse,
        "samples_in": view.samples_in or "undecided",
        "orientation_reason": view.orientation_reason,
        "first_samples": None if view.samples is None else list(view.samples[:_LABELS_SHOWN]),
        "first_features": None if view.features is None else list(view.features[:_LABELS_SHOWN]),
        "left_out": to_json(view.left_out),
        "doubtful": to_json(view.doubtful),
    }


def _totals(view: View) -> dict[str, Any]:
    matrix = Matrix.of(view.source)
    samples = view.samples or [str(row) for row in range(1, matrix.shape[0] + 1)]
    with naming_cells(view.place, samples, feature_names(view)), np.errstate(over="ignore"):
        seen = survey(matrix)
        total, constant = seen.moments.mean @ seen.moments.count, seen.moments.constant.sum()
    return {"n_missing": int(seen.gaps.sum()), "sum": float(total), "n_constant": int(constant)}
