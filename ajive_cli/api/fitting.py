"""Fitting, and the steps before it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ajive_cli import pipeline
from ajive_cli.api.arguments import PathLike, last_of, refuse_inputs
from ajive_cli.budget import running
from ajive_cli.errors import UsageError
from ajive_cli.options import Options, RankOptions, ReadOptions, SampleOptions, ValueOptions
from ajive_cli.output import folder
from ajive_cli.output.result_file import read_result
from ajive_cli.output.staging import whole_file, whole_folder
from ajive_cli.result import Result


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
    With `out`, the result folder is written too.
    """
    settings, resources = Options.taken_from(options), last_of(options)
    if report and out is None:
        raise UsageError("report=True writes into the result folder: give out= too, or call ajive_cli.report.")
    # The folder is claimed first, so that a long fit does not end in a refusal to write it.
    with _claimed(out, force) as scratch, running(resources) as budget:
        result = pipeline.fit(views, settings, budget)
        if scratch:
            _write(scratch, result, tables, report, budget.threads)
    return result


def load(result: PathLike) -> Result:
    """Read a result folder, or its result.h5."""
    return read_result(result)


def save(result: Result, out: PathLike, *, force: bool = False, tables: bool = True, report: bool = False) -> None:
    """Write a result folder, as ``ajive fit`` does."""
    with whole_folder(Path(out), folder.is_own, force) as scratch:
        _write(scratch, result, tables, report, processes=1)


def choose_ranks(views: Any, **options: Any) -> dict[str, Any]:
    """Rank selection alone: what ``ajive ranks --json`` prints."""
    from ajive_cli.jobs.rank_survey import survey_ranks

    settings, resources = Options.taken_from(options), last_of(options)
    if settings.method != Options().method:
        raise UsageError("choose_ranks fits nothing, so it takes no method, partial, bootstrap or truth.")
    with running(resources) as budget:
        return survey_ranks(views, settings, budget)


def inspect(views: Any, **options: Any) -> list[dict[str, Any]]:
    """What files hold and how they would be read: what ``ajive inspect --json`` prints."""
    from ajive_cli.jobs import inspection

    reading = ReadOptions.taken_from(options)
    with running(last_of(options)) as budget:
        return inspection.inspect(views, reading, budget)


def shared_ids(views: Any, **options: Any) -> Sequence[str]:
    """The ids of the samples that every view has."""
    from ajive_cli.jobs import inspection

    reading = ReadOptions.taken_from(options)
    with running(last_of(options)) as budget:
        return inspection.shared_ids(views, reading, budget)


def summarize(view: Any, out: PathLike, *, vectors: int | None = None, force: bool = False, **options: Any) -> None:
    """Write one view's stage 1 as a small file that `fit` takes in the view's place."""
    from ajive_cli.jobs import summarising

    settings = Options(
        ranks=RankOptions(rank_rule=options.pop("rank_rule", None)),
        read=ReadOptions.taken_from(options),
        samples=SampleOptions(keep=options.pop("keep", None)),
        values=ValueOptions.taken_from(options),
    )
    refuse_inputs(Path(out), view, settings.samples.keep)
    with whole_file(Path(out), force) as path, running(last_of(options)) as budget:
        summarising.summarize(path, view, settings, vectors, budget)


@contextmanager
def _claimed(out: PathLike | None, force: bool) -> Iterator[Path | None]:
    if out is None:
        yield None
    else:
        with whole_folder(Path(out), folder.is_own, force) as scratch:
            yield scratch


def _write(scratch: Path, result: Result, tables: bool, report: bool, processes: int) -> None:
    folder.write_folder(scratch, result, tables, processes)
    if report:
        from ajive_cli.output.report import render

        (scratch / folder.REPORT).write_bytes(render(result).page)
