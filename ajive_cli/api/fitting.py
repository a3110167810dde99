"""Fitting, and the steps before it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from ajive_cli.api.arguments import PathLike, as_covariates, input_paths, last_of, notify, refuse_inputs, running
from ajive_cli.errors import UsageError
from ajive_cli.model.result import Result
from ajive_cli.options.groups import DesignOptions, Options, RankOptions, ReadOptions, SampleOptions, ValueOptions
from ajive_cli.output import folder
from ajive_cli.output.notes import keep_notes, notes
from ajive_cli.output.ownership import REPORT, written_by_ajive
from ajive_cli.pipeline.fitting import fit_views
from ajive_cli.storage.marks import format_mark
from ajive_cli.storage.own_files import SUMMARY
from ajive_cli.storage.result_file import read_result
from ajive_cli.storage.staging import whole_file, whole_folder


def fit(
    views: Any,
    *,
    out: PathLike | None = None,
    force: bool = False,
    tables: bool = True,
    report: bool = False,
    **options: Any,
) -> Result:
    """Choose ranks and split two or more views into joint and individual parts.

    `views` is a list, or a mapping from names, of paths (``[NAME=]PATH[::KEY]``), arrays, sparse matrices,
    DataFrames or AnnData objects, with samples in rows; or one MuData. Options are those of ``ajive fit``,
    such as ``r=2``, ``signal_ranks=[20, "auto"]`` or ``transform={"rna": "log-cpm"}``.
    With `out`, the result folder is written too. What was left out or filled in is told by `Notice` warnings.
    """
    result = fit_quietly(views, out, force, tables, report, options)
    notify(*notes(result.record))
    return result


def fit_quietly(
    views: Any, out: PathLike | None, force: bool, tables: bool, report: bool, options: dict[str, Any]
) -> Result:
    """`fit`, for a caller that shows the notes itself."""
    settings, resources = Options.taken_from(options), last_of(options)
    if report and out is None:
        raise UsageError("report=True writes into the result folder: give out= too, or call ajive_cli.report.")
    # The folder is claimed first, so that a long fit does not end in a refusal to write it.
    inputs = views, settings.method.truth, settings.samples.keep, settings.design.annotations
    with (
        nullcontext() if out is None else _result_folder(Path(out), force, tables, report, inputs) as scratch,
        running(resources) as budget,
    ):
        result = fit_views(views, settings, budget)
        if scratch:
            _write(scratch, result, tables, report, settings.design.annotations)
    return result


def load(result: PathLike) -> Result:
    """Read a result folder, or its result.h5."""
    return read_result(result)


def save(result: Result, out: PathLike, *, force: bool = False, tables: bool = True, report: bool = False) -> None:
    """Write a result folder, as ``ajive fit`` does."""
    with _result_folder(Path(out), force, tables, report, result) as scratch:
        _write(scratch, result, tables, report)


def choose_ranks(views: Any, **options: Any) -> dict[str, Any]:
    """Rank selection alone: what ``ajive ranks --json`` prints."""
    from ajive_cli.pipeline.rank_survey import survey_ranks

    settings, resources = Options.taken_from(options), last_of(options)
    if settings.method != Options().method:
        raise UsageError("choose_ranks fits nothing, so it takes no method, partial, bootstrap or truth.")
    with running(resources) as budget:
        survey, matching = survey_ranks(views, settings, budget)
    notify(*keep_notes(matching.keep_unknown, matching.keep_respelt))
    return survey


def inspect(views: Any, **options: Any) -> list[dict[str, Any]]:
    """What files hold and how they would be read: what ``ajive inspect --json`` prints."""
    from ajive_cli.pipeline import inspection

    reading = ReadOptions.taken_from(options)
    with running(last_of(options)) as budget:
        return inspection.inspect(views, reading, budget)


def shared_ids(views: Any, **options: Any) -> Sequence[str]:
    """The ids of the samples that every view has."""
    from ajive_cli.pipeline import inspection

    reading = ReadOptions.taken_from(options)
    with running(last_of(options)) as budget:
        return inspection.shared_ids(views, reading, budget)


def summarize(view: Any, out: PathLike, *, vectors: int | None = None, force: bool = False, **options: Any) -> None:
    """Write one view's stage 1 as a small file that `fit` takes in the view's place."""
    from ajive_cli.pipeline import summarising

    settings = Options(
        ranks=RankOptions(rank_rule=options.pop("rank_rule", None)),
        read=ReadOptions.taken_from(options),
        samples=SampleOptions(keep=options.pop("keep", None)),
        values=ValueOptions.taken_from(options),
        design=DesignOptions(options.pop("annotations", None), options.pop("adjust", None)),
    )
    refuse_inputs(Path(out), view, settings.samples.keep, settings.design.annotations)
    with whole_file(Path(out), force, format_mark(SUMMARY)) as path, running(last_of(options)) as budget:
        matching = summarising.summarize(path, view, settings, vectors, budget)
    notify(*keep_notes(matching.keep_unknown, matching.keep_respelt))


def _result_folder(out: Path, force: bool, tables: bool, report: bool, inputs: Any) -> AbstractContextManager[Path]:
    home = out.resolve()
    inside = [path for path in input_paths(inputs) if path.resolve().is_relative_to(home)] if home.is_dir() else []
    own = set(written_by_ajive(home)) if force and inside else set()
    for path in inside:
        if path.resolve().relative_to(home) in own:
            refuse_inputs(path, path)
    return whole_folder(out, written_by_ajive, folder.usual_files(tables, report), force)


def _write(scratch: Path, result: Result, tables: bool, report: bool, annotations: Any = None) -> None:
    folder.write_folder(scratch, result, tables)
    if report:
        from ajive_cli.output.report import render

        (scratch / REPORT).write_bytes(
            render(result, as_covariates(result, annotations, result.record.options.read)).page
        )
