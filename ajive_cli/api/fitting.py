"""Fitting, and storing the result."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from ajive_cli.api.arguments import input_paths, notify, refuse_inputs, running
from ajive_cli.api.public import public
from ajive_cli.api.result import Result
from ajive_cli.api.types import Codes, Names, PathLike, PerView, Ranks, Shaped, Table, Views
from ajive_cli.errors import UsageError
from ajive_cli.options.groups import Options, Resources
from ajive_cli.output import folder
from ajive_cli.output.notes import notes
from ajive_cli.output.ownership import REPORT, written_by_ajive
from ajive_cli.pipeline.fitting import fit_views
from ajive_cli.storage.result_file import read_result
from ajive_cli.storage.staging import whole_folder


@public()
def fit(
    views: Views,
    *,
    out: PathLike | None = None,
    force: bool = False,
    tables: bool = True,
    report: bool = False,
    r: int | None = None,
    signal_ranks: Ranks | None = None,
    individual_ranks: Ranks | None = None,
    rank_rule: str = "auto",
    joint_rule: str = "auto",
    max_rank: int | None = None,
    method: str = "ajive",
    partial: bool = False,
    bootstrap: int | None = None,
    truth: PathLike | Shaped | None = None,
    seed: int = 0,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    samples: str = "shared",
    keep: PathLike | Iterable[object] | None = None,
    center: bool = True,
    scale: PerView[bool] = False,
    scale_view: Names | None = None,
    transform: PerView[str] | None = None,
    top_features: PerView[int] | None = None,
    weights: str = "auto",
    robust: bool = False,
    annotations: Table | None = None,
    adjust: PerView[Names] | None = None,
    subject: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> Result:
    """Choose ranks, and split two or more views of the same samples into joint and individual parts.

    What was left out, filled in or transformed is told by `Notice` warnings.

    Parameters
    ----------
    views
        A list, or a mapping from names, of paths (``[NAME=]PATH[::KEY]``), arrays, sparse matrices, DataFrames or
        AnnData objects; or one MuData. In memory, samples are in rows.
    out
        Also write the result folder here.
    tables
        Whether that has the CSV tables, or only result.h5 and diagnostics.json.
    report
        Whether it has report.html.
    {options}

    Returns
    -------
    Result
        The scores, the loadings, and the record of the fit.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> ajive_cli.fit(mice, signal_ranks={"lipid": 5}, r=2).scores().shape
    (40, 2)
    """
    result = fit_quietly(views, out, force, tables, report, dict(locals()))
    notify(*notes(result.record))
    return result


def fit_quietly(
    views: Any, out: PathLike | None, force: bool, tables: bool, report: bool, options: dict[str, Any]
) -> Result:
    """`fit`, for a caller that shows the notes itself."""
    settings, resources = Options.taken_from(options), Resources.taken_from(options)
    if report and out is None:
        raise UsageError("report=True writes into the result folder: give out= too, or call ajive_cli.report.")
    # The folder is claimed first, so that a long fit does not end in a refusal to write it.
    inputs = views, settings.method.truth, settings.samples.keep, settings.design.annotations
    with nullcontext() if out is None else _result_folder(Path(out), force, tables, report, inputs) as scratch:
        with running(resources) as budget:
            result = Result.of(fit_views(views, settings, budget))
        if scratch:
            folder.write_folder(scratch, result, tables)
        if scratch and report:
            in_memory = not any(view.input.path for view in result.record.views)
            reading = {"id_pattern": settings.read.id_pattern, "encoding": settings.read.encoding}
            _write_report(
                scratch, result, settings.design.annotations, views if in_memory else None, reading | vars(resources)
            )
    return result


@public()
def load(result: PathLike) -> Result:
    """Read a result that any release has stored.

    Parameters
    ----------
    result
        A result folder, or its result.h5.

    Returns
    -------
    Result

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> _ = ajive_cli.fit(mice, out="stored")
    >>> ajive_cli.load("stored").joint_rank
    4
    """
    return Result.of(read_result(result))


@public()
def save(result: Result, out: PathLike, *, force: bool = False, tables: bool = True, report: bool = False) -> None:
    """Write a result folder, as ``ajive fit`` does.

    Parameters
    ----------
    result
        What `fit` returned.
    out
        The folder.
    tables
        Whether it has the CSV tables, or only result.h5 and diagnostics.json.
    report
        Whether it has report.html.
    {options}

    Returns
    -------
    None

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> ajive_cli.save(ajive_cli.fit(mice), "saved")
    """
    with _result_folder(Path(out), force, tables, report, result) as scratch:
        folder.write_folder(scratch, result, tables)
        if report:
            _write_report(scratch, result, None, None, {})


def _result_folder(out: Path, force: bool, tables: bool, report: bool, inputs: Any) -> AbstractContextManager[Path]:
    home = out.resolve()
    inside = [path for path in input_paths(inputs) if path.resolve().is_relative_to(home)] if home.is_dir() else []
    own = set(written_by_ajive(home)) if force and inside else set()
    for path in inside:
        if path.resolve().relative_to(home) in own:
            refuse_inputs(path, path)
    return whole_folder(out, written_by_ajive, folder.usual_files(tables, report), force)


def _write_report(scratch: Path, result: Result, annotations: Any, views: Any, options: dict[str, Any]) -> None:
    from ajive_cli.api.reporting import gathered
    from ajive_cli.output.report.page import render

    (scratch / REPORT).write_bytes(render(gathered(result, annotations, views, None, (), options)).page)
