"""What the public functions take."""

import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from ajive_cli.errors import DataError, Notice, UsageError, counted, few
from ajive_cli.linalg.budget import Budget
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.json_form import text_path
from ajive_cli.model.result import Result
from ajive_cli.options.groups import ReadOptions, Resources
from ajive_cli.output.notes import respelling
from ajive_cli.readers import in_encoding, read_annotations
from ajive_cli.readers.spec import parse_spec
from ajive_cli.runtime import workers
from ajive_cli.runtime.machine import usable_cpus, usable_memory
from ajive_cli.samples.annotations import Roster, lined_up, place_of
from ajive_cli.storage.result_file import NAME, read_result

_MEMORY_SHARE = 0.75

PathLike: TypeAlias = str | os.PathLike[str]


def last_of(keywords: dict[str, Any]) -> Resources:
    """Take the resource options, which must be all that is left."""
    resources = Resources.taken_from(keywords)
    if keywords:
        raise UsageError(f"No such option here: {few(list(keywords))}.")
    return resources


@contextmanager
def running(resources: Resources) -> Iterator[Budget]:
    """Start the threads or the cluster that the passes over the data will use."""
    threads = resources.threads or usable_cpus()
    limit = int(_MEMORY_SHARE * usable_memory()) if resources.memory is None else resources.memory
    with ExitStack() as cleanup:
        if resources.scheduler is None:
            pool = workers.Threads(threads, cleanup)
        else:
            from ajive_cli.runtime.cluster import Cluster

            pool = Cluster(resources.scheduler, threads, cleanup)
        cleanup.enter_context(workers.using(pool))
        yield Budget(limit, threads)


def notify(*messages: str) -> None:
    """Warn at the line of the caller's that called into this package."""
    frames = enumerate(frame for frame, _ in traceback.walk_stack(sys._getframe()))
    outside = (depth for depth, frame in frames if not frame.f_globals.get("__name__", "").startswith("ajive_cli"))
    level = 1 + next(outside, 0)
    for message in messages:
        warnings.warn(message, Notice, stacklevel=level)


def as_result(result: Result | PathLike) -> Result:
    return result if isinstance(result, Result) else read_result(result)


def refuse_inputs(target: Path, *inputs: Any) -> None:
    """Not even --force writes over an input, or over the result.h5 in a folder that is one."""
    if target.is_file():
        paths = (path / NAME if path.is_dir() else path for path in input_paths(inputs))
        if any(path.is_file() and path.samefile(target) for path in paths):
            raise DataError(f"{target} is an input, and ajive never changes those. Choose another name with -o.")


def input_paths(item: Any) -> list[Path]:
    """The files that arguments name, or that the views of a Result came from."""
    if isinstance(item, Result):
        return [Path(text_path(view.input.path)) for view in item.record.views if view.input.path]
    if isinstance(item, dict | list | tuple):
        return [path for part in (item.values() if isinstance(item, dict) else item) for path in input_paths(part)]
    return [Path(parse_spec(os.fspath(item)).path)] if isinstance(item, str | os.PathLike) else []


def as_covariates(result: Result, table: Any, reading: ReadOptions) -> Sequence[Covariate]:
    """Every column of an annotation table, lined up with the result's samples."""
    if table is None:
        return ()
    place = place_of(table)
    found = lined_up(Roster.of_result(result), read_annotations(in_encoding(table, reading)), place, reading.id_pattern)
    if found.unmatched:
        notify(f"{place} lacks {counted(len(found.unmatched), 'sample')} of the fit: {few(found.unmatched)}.")
    if found.respelt:
        notify(respelling(place, found.respelt))
    for covariate in found.covariates:
        if covariate.respelt:
            notify(respelling(f"{place}, column {covariate.name!r}", covariate.respelt, "value"))
        if covariate.strays:
            notify(f"{place}: {few(covariate.strays)} among the numbers of {covariate.name!r} counts as unknown.")
    return found.covariates
