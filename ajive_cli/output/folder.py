"""The result folder: result.h5, diagnostics.json and the tables."""

import re
from functools import partial
from operator import call
from pathlib import Path

import numpy as np
import orjson

from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result, ViewResult, numbered
from ajive_cli.output import csv_text
from ajive_cli.output.csv_text import Table, cells, matrix_text, table_text
from ajive_cli.runtime import progress
from ajive_cli.runtime.forks import map_forked
from ajive_cli.storage import result_file

REPORT = "report.html"
#: Half-width of a 95% interval, in standard errors.
INTERVAL = 1.96
#: In numbers written: what a view's files cost by being files, and what a second process must have to do.
_FILE_COST, _WORTH_FORKING = 2000, 500_000

_OWN = re.compile(
    r"(joint_scores|partial_scores|principal_angles|variance_explained|variance_intervals)\.csv"
    r"|diagnostics\.json|result\.h5|report\.html"
    r"|views/[^/]+/(individual_scores|(joint|partial|individual)_loadings(_lower|_upper)?|outliers)\.csv"
)


def is_own(relative: Path) -> bool:
    """Whether a file in a result folder is one that ajive writes."""
    return _OWN.fullmatch(relative.as_posix()) is not None


def write_folder(folder: Path, result: Result, tables: bool, processes: int) -> None:
    progress.begin("Writing the result")
    (folder / "diagnostics.json").write_bytes(json_text(result.diagnostics))
    jobs = [partial(result_file.write_result, folder / result_file.NAME, result)]
    if tables:
        _write_shared_tables(folder, result)
        jobs += _view_jobs(folder / "views", result)
    numbers = sum(
        view.individual_loadings.size + view.joint_loadings.size + _FILE_COST for view in result.views.values()
    )
    map_forked(call, jobs, processes if numbers > _WORTH_FORKING else 1)


def json_text(record: object) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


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


def _write_shared_tables(folder: Path, result: Result) -> None:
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


def _view_jobs(folder: Path, result: Result) -> list[partial[None]]:
    """Two for each view: its joint and partly shared tables, and its own."""
    folder.mkdir()
    samples = cells(result.samples)

    def shared(home: Path, view: ViewResult) -> None:
        for kind in ("joint", "partial") if "partial" in result.diagnostics else ("joint",):
            _write_loadings(home, view, kind)
        if view.features and result.diagnostics["options"]["robust"]:
            csv_text.write(home / "outliers.csv", table_text(_outlier_rows(result, view)))

    def own(home: Path, view: ViewResult) -> None:
        held = samples if len(view.rows) == len(samples) else [samples[row] for row in view.rows.tolist()]
        _write_scores(home, "individual", held, view.individual_scores)
        _write_loadings(home, view, "individual")

    homes = [(folder / csv_text.file_name(name), view) for name, view in result.views.items()]
    for home, _ in homes:
        home.mkdir()
    return [partial(job, home, view) for home, view in homes for job in (own, shared)]


def _write_scores(folder: Path, kind: str, samples: list[bytes], scores: Array) -> None:
    csv_text.write(
        folder / f"{kind}_scores.csv", matrix_text("sample", numbered(kind, scores.shape[1]), samples, scores)
    )


def _write_loadings(home: Path, view: ViewResult, kind: str) -> None:
    if not view.features:
        return
    components, columns = view.components, view.columns_of(kind)
    versions = {"": (loadings := getattr(view, f"{kind}_loadings"))}
    if len(view.loading_errors):
        reach = INTERVAL * view.loading_errors[:, columns]
        versions |= {"_lower": loadings - reach, "_upper": loadings + reach}
    for suffix, values in versions.items():
        text = matrix_text("feature", [components[column] for column in columns], cells(view.features), values)
        csv_text.write(home / f"{kind}_loadings{suffix}.csv", text)


def _outlier_rows(result: Result, view: ViewResult) -> Table:
    rows, columns = view.outliers[:, :2].astype(int).T.tolist()
    samples = result.samples_of(view.name)
    return {
        "sample": [samples[row] for row in rows],
        "feature": [view.features[column] for column in columns],
        "residual_sds": view.outliers[:, 2],
    }
