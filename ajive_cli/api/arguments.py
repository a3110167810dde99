"""What the public functions take."""

import os
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ajive_cli.analysis.study import Study, study_of
from ajive_cli.api.keywords import for_caller
from ajive_cli.api.types import PathLike
from ajive_cli.errors import DataError, Notice, UsageError, counted, few, paste
from ajive_cli.linalg.budget import Budget
from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.json_form import text_path
from ajive_cli.model.result import Result
from ajive_cli.options.groups import AssociationOptions, ReadOptions, Resources
from ajive_cli.output.notes import respelling
from ajive_cli.readers import in_encoding, read_annotations
from ajive_cli.readers.spec import parse_spec
from ajive_cli.runtime import workers
from ajive_cli.runtime.machine import keep_freed_blocks, usable_cpus, usable_memory
from ajive_cli.samples.annotations import Annotations, Roster, lined_up, place_of
from ajive_cli.samples.survival import likely_times
from ajive_cli.storage.result_file import NAME, read_result

if TYPE_CHECKING:
    import pandas as pd

_MEMORY_SHARE = 0.75


@contextmanager
def running(resources: Resources) -> Iterator[Budget]:
    """Start the threads or the cluster that the passes over the data will use."""
    threads = resources.threads or usable_cpus()
    limit = int(_MEMORY_SHARE * usable_memory()) if resources.memory is None else resources.memory
    keep_freed_blocks()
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
        warnings.warn(for_caller(message), Notice, stacklevel=level)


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


def as_annotations(roster: Roster, table: Any, reading: ReadOptions) -> Annotations:
    """An annotation table, lined up with the samples."""
    place = place_of(table)
    found = lined_up(roster, read_annotations(in_encoding(table, reading)), place, reading.id_pattern)
    if found.unmatched:
        notify(f"{place} lacks {counted(len(found.unmatched), 'sample')} of the fit: {few(found.unmatched)}.")
    if found.respelt:
        notify(respelling(place, found.respelt))
    return found


def note_oddities(place: str, covariates: Sequence[Covariate]) -> None:
    for covariate in covariates:
        if covariate.respelt:
            notify(respelling(f"{place}, column {covariate.name!r}", covariate.respelt, "value"))
        if covariate.strays:
            notify(f"{place}: {few(covariate.strays)} among the numbers of {covariate.name!r} counts as unknown.")


def as_study(roster: Roster, subjects: Array | None, table: Any, given: dict[str, Any]) -> Study:
    """`given` has the options of `associate`, and `subjects` are those of the fit."""
    reading, options = ReadOptions.taken_from(dict(given)), AssociationOptions.taken_from(dict(given))
    if table is None:
        if options != AssociationOptions():
            raise UsageError("These options name columns of the annotations: give the table too.")
        return Study()
    found = as_annotations(roster, table, reading)
    study = study_of(found, options, subjects)
    note_oddities(found.place, study.covariates)
    times, events = study.unnamed_survival
    if times:
        offer = paste("--time", ",".join(likely_times(times)), "--event", events[0] if events else "COLUMN")
        named = few([*times, *events], 6)
        notify(f"Not tested, as survival that may be censored: {named}. For Cox regression, add {offer}")
    return study


def as_frame(table: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)


def joined(tables: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    frames = list(map(as_frame, tables))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)


def views_with_data(result: Result) -> list[str]:
    names = [name for name, view in result.views.items() if view.features]
    if not names:
        raise DataError("Every view of this fit was a summary, and this needs the data. Fit again with a view's data.")
    if len(names) < len(result.views):
        notify(f"Left out, being summaries: {few([name for name in result.views if name not in names])}.")
    return names
