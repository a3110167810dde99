"""The result folder: result.h5, diagnostics.json and the tables."""

import re
from pathlib import Path

import numpy as np
import orjson

from ajive_cli import progress
from ajive_cli.linalg.source import Array
from ajive_cli.output import csv_text, result_file
from ajive_cli.output.csv_text import Table, cells, matrix_text, table_text
from ajive_cli.result import Result, ViewResult, numbered

REPORT = "report.html"
#: Half-width of a 95% interval, in standard errors.
INTERVAL = 1.96

_OWN = re.compile(
    r"(joint_scores|partial_scores|principal_angles|variance_explained|variance_intervals)\.csv"
    r"|diagnostics\.json|result\.h5|report\.html"
    r"|views/[^/]+/(individual_scores|(joint|partial|individual)_loadings(_lower|_upper)?|outliers)\.csv"
)


def is_own(relative: Path) -> bool:
    """Whether a file in a result folder is one that ajive writes."""
    return _OWN.fullmatch(relative.as_posix()) is not None


def write_folder(folder: Path, result: Result, tables: bool = True) -> None:
    progress.begin("Writing the result")
    result_file.write_result(folder / result_file.NAME, result)
    (folder / "diagnostics.json").write_bytes(json_text(result.diagnostics))
    if tables:
        _write_tables(folder, result)


def json_text(record: object) -> bytes:
    return orjson.dumps(
        record, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    )


def angle_rows(result: Result) -> Table:
    names = [*result.views, "joint"]
    first, second, index = result.principal_angles[:, :3].astype(int).T
    return {
        "view_a": [names[place] for place in first.tolist()],
        "view_b": [names[place] for place in second.tolist()],
        "index": index,
        "degrees": result.principal_angles[:, 3],
    }


def variance_rows(result: Result) -> Table:
    views = result.views.values()
    return {
        "view": [view.name for view in views for _ in range(len(view.variance))],
        "component": [name for view in views for name in (*view.components, "residual")],
        "fraction": np.concatenate([view.variance for view in views]),
    }


def _write_tables(folder: Path, result: Result) -> None:
    samples, variance = cells(result.samples), variance_rows(result)
    _write_scores(folder, "joint", samples, result.joint_scores)
    if "partial" in result.diagnostics:
        _write_scores(folder, "partial", samples, result.partial_scores)
    csv_text.write(folder / "principal_angles.csv", table_text(angle_rows(result)))
    csv_text.write(folder / "variance_explained.csv", table_text(variance))
    if "bootstrap" in result.diagnostics:
        reach = INTERVAL * np.concatenate([view.variance_errors for view in result.views.values()])
        bounds = {
            "lower": np.maximum(variance["fraction"] - reach, 0),
            "upper": np.minimum(variance["fraction"] + reach, 1),
        }
        csv_text.write(folder / "variance_intervals.csv", table_text({**variance, **bounds}))
    (folder / "views").mkdir()
    for view in progress.counted(result.views.values(), len(result.views)):
        home = folder / "views" / csv_text.file_name(view.name)
        home.mkdir()
        own = samples if len(view.rows) == len(samples) else [samples[row] for row in view.rows.tolist()]
        _write_scores(home, "individual", own, view.individual_scores)
        if view.features:
            _write_loadings(
                home, view, ("joint", "individual", *(["partial"] if "partial" in result.diagnostics else []))
            )
        if view.features and result.diagnostics["options"]["robust"]:
            csv_text.write(home / "outliers.csv", table_text(_outlier_rows(result, view)))


def _write_scores(folder: Path, kind: str, samples: list[bytes], scores: Array) -> None:
    csv_text.write(
        folder / f"{kind}_scores.csv", matrix_text("sample", numbered(kind, scores.shape[1]), samples, scores)
    )


def _write_loadings(home: Path, view: ViewResult, kinds: tuple[str, ...]) -> None:
    features, components = cells(view.features), view.components
    for kind in kinds:
        columns = [column for column, name in enumerate(components) if name.startswith(kind)]
        versions = {"": (loadings := getattr(view, f"{kind}_loadings"))}
        if len(view.loading_errors):
            reach = INTERVAL * view.loading_errors[:, columns]
            versions |= {"_lower": loadings - reach, "_upper": loadings + reach}
        for suffix, values in versions.items():
            text = matrix_text("feature", [components[column] for column in columns], features, values)
            csv_text.write(home / f"{kind}_loadings{suffix}.csv", text)


def _outlier_rows(result: Result, view: ViewResult) -> Table:
    rows, columns = view.outliers[:, :2].astype(int).T.tolist()
    samples = result.samples_of(view.name)
    return {
        "sample": [samples[row] for row in rows],
        "feature": [view.features[column] for column in columns],
        "residual_sds": view.outliers[:, 2],
    }
