"""What a result puts into an AnnData or a MuData, slot by slot."""

from typing import Any

import numpy as np
import orjson

from ajive_cli.analysis.embedding import fitted_embedding
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result, ViewResult
from ajive_cli.output.csv_text import file_name


def shared_scores(result: Result) -> dict[str, Array]:
    scores = _filled({"X_ajive_partial": result.partial_scores})
    return scores | {"X_ajive": result.joint_scores, "X_ajive_all": fitted_embedding(result)}


def own_scores(view: ViewResult) -> dict[str, Array]:
    return _filled({"X_ajive_individual": view.individual_scores, "X_ajive_own_joint": view.own_joint_scores})


def own_loadings(view: ViewResult) -> dict[str, Array]:
    return _filled({"ajive_individual": view.individual_loadings, "ajive_partial": view.partial_loadings})


def for_view(arrays: dict[str, Array], view: ViewResult) -> dict[str, Array]:
    """Under the keys that they have where several views share one object."""
    return {f"{key}_{file_name(view.name)}": array for key, array in arrays.items()}


def about(result: Result) -> dict[str, Any]:
    diagnostics = result.diagnostics
    numbers = ("signal_rank", "individual_rank", "noise_sd", "variance")
    record = {
        **{key: diagnostics[key] for key in ("ajive_version", "method", "joint_rank", "theta", "thresholds", "error")},
        "joint_spectrum": np.array(result.record.joint_spectrum, dtype=float),
        "views": {file_name(view["name"]): {key: view[key] for key in numbers} for view in diagnostics["views"]},
        "diagnostics_json": orjson.dumps(diagnostics).decode(),
    }
    return _without_nulls(record)


def placed(values: Array, rows: Array, count: int, blank: float = np.nan) -> Array:
    """At `rows` of so many. A row of −1 has no place."""
    whole = np.full((count, values.shape[1]), blank, dtype=float)
    whole[rows[rows >= 0]] = values[rows >= 0]
    return whole


def _without_nulls(mapping: dict[str, Any]) -> dict[str, Any]:
    """Older readers of AnnData have no encoding for None."""
    present = {key: value for key, value in mapping.items() if value is not None}
    return {key: _without_nulls(value) if isinstance(value, dict) else value for key, value in present.items()}


def _filled(arrays: dict[str, Array]) -> dict[str, Array]:
    return {key: array for key, array in arrays.items() if array.shape[1]}
