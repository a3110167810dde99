"""The result folder: result.h5, diagnostics.json and the tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ajive_cli.linalg.source import Array
from ajive_cli.model.record import Record
from ajive_cli.model.result import Result, ViewResult, numbered
from ajive_cli.output import csv_text
from ajive_cli.output.csv_text import Table, cells, matrix_text, table_text
from ajive_cli.output.ownership import DIAGNOSTICS, REPORT
from ajive_cli.runtime import progress
from ajive_cli.storage import result_file

#: Half-width of a 95% interval, in standard errors.
INTERVAL = 1.96

#: A file's path in the folder, and its text, which is made only as it is written.
_File = tuple[str, Iterable[bytes]]


def usual_files(tables: bool, report: bool) -> list[str]:
    """Those whose names are known before the fit."""
    usual_tables = ["components.csv", "joint_scores.csv", "principal_angles.csv", "variance_explained.csv"]
    return [result_file.NAME, DIAGNOSTICS, *(usual_tables if tables else []), *([REPORT] if report else [])]


def write_folder(folder: Path, result: Result, tables: bool) -> None:
    progress.begin("Writing the result")
    files: list[_File] = [(DIAGNOSTICS, [json_text(result.diagnostics)])]
    if tables:
        samples = cells(result.samples)
        files += _shared_tables(result, samples)
        for name, view in result.views.items():
            home = f"views/{csv_text.file_name(name)}"
            (folder / home).mkdir(parents=True)
            files += [(f"{home}/{table}", text) for table, text in _view_tables(result, view, samples)]
    for name, text in progress.counted(files, len(files)):
        csv_text.write(folder / name, text)
    result_file.write_result(folder / result_file.NAME, result, [result_file.NAME, *(name for name, _ in files)])


def json_text(record: object) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def component_rows(record: Record) -> Table:
    components = record.components
    table: dict[str, Any] = {"component": [one.component for one in components]}
    for name in ("agreement", "p", "largest_sample_share"):
        table[name] = np.array([getattr(one, name) for one in components])
    table["largest_sample"] = [one.largest_sample for one in components]
    for name in ("technical", "technical_in"):
        table[name] = [str(getattr(one, name) or "") for one in components]
    if record.bootstrap:
        table["axis_stability"] = np.array(record.bootstrap.axis_stability)
        table["span_stability"] = np.array(record.bootstrap.stability[: len(components)])
    return table


def _sample_weights(result: Result) -> Array:
    weights = np.full((len(result.samples), len(result.views)), np.nan)
    for column, view in enumerate(result.views.values()):
        weights[view.rows, column] = view.sample_weights
    return weights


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


def _shared_tables(result: Result, samples: list[bytes]) -> Iterator[_File]:
    variance = variance_rows(result)
    yield _scores("joint", samples, result.joint_scores)
    if result.record.partial is not None:
        yield _scores("partial", samples, result.partial_scores)
    yield "components.csv", table_text(component_rows(result.record))
    if any(view.noisiest for view in result.record.views):
        yield "sample_weights.csv", matrix_text("sample", list(result.views), samples, _sample_weights(result))
    yield "principal_angles.csv", table_text(angle_rows(result))
    yield "variance_explained.csv", table_text(variance)
    if result.record.bootstrap:
        reach = INTERVAL * np.concatenate([view.variance_errors for view in result.views.values()])
        bounds = {
            "lower": np.maximum(variance["fraction"] - reach, 0),
            "upper": np.minimum(variance["fraction"] + reach, 1),
        }
        yield "variance_intervals.csv", table_text({**variance, **bounds})


def _view_tables(result: Result, view: ViewResult, samples: list[bytes]) -> Iterator[_File]:
    held = samples if len(view.rows) == len(samples) else [samples[row] for row in view.rows.tolist()]
    yield _scores("individual", held, view.individual_scores)
    if not view.features:
        return
    features = cells(view.features)
    for kind in ("joint", "individual") if result.record.partial is None else ("joint", "partial", "individual"):
        yield from _loadings(view, kind, features)
    if result.record.options.values.robust:
        yield "outliers.csv", table_text(_outlier_rows(result, view))


def _scores(kind: str, samples: list[bytes], scores: Array) -> _File:
    return f"{kind}_scores.csv", matrix_text("sample", numbered(kind, scores.shape[1]), samples, scores)


def _loadings(view: ViewResult, kind: str, features: list[bytes]) -> Iterator[_File]:
    components, columns = view.components, view.columns_of(kind)
    versions = {"": (loadings := getattr(view, f"{kind}_loadings"))}
    if len(view.loading_errors):
        reach = INTERVAL * view.loading_errors[:, columns]
        versions |= {"_lower": loadings - reach, "_upper": loadings + reach}
    for suffix, values in versions.items():
        names = [components[column] for column in columns]
        yield f"{kind}_loadings{suffix}.csv", matrix_text("feature", names, features, values)


def _outlier_rows(result: Result, view: ViewResult) -> Table:
    rows, columns = view.outliers[:, :2].astype(int).T.tolist()
    samples = result.samples_of(view.name)
    return {
        "sample": [samples[row] for row in rows],
        "feature": [view.features[column] for column in columns],
        "residual_sds": view.outliers[:, 2],
    }
