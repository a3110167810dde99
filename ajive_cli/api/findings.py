"""From a fit to a finding. Each function takes a Result or the path of one."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ajive_cli.analysis.reopening import new_views, reopened
from ajive_cli.api.arguments import PathLike, as_result, last_of, refuse_inputs, running
from ajive_cli.errors import DataError, Notice, UsageError, few
from ajive_cli.model.result import Result, numbered
from ajive_cli.options.groups import ReadOptions
from ajive_cli.output.csv_text import Table, file_name
from ajive_cli.output.folder import REPORT
from ajive_cli.output.narrative import counted
from ajive_cli.readers import read_annotations
from ajive_cli.samples.annotations import Covariate, lined_up
from ajive_cli.samples.matching import match_samples
from ajive_cli.storage.staging import whole_file, whole_files

if TYPE_CHECKING:
    import pandas as pd

FEATURE_COLUMNS = ("view", "feature", "component", "loading", "p", "q")
#: What each format is called unless the user says otherwise.
EXPORTS = {
    "h5mu": "ajive.h5mu",
    "h5ad": "ajive.h5ad",
    "scores": "ajive_own_joint_scores.csv",
    "multiqc": "ajive_mqc.json",
    "matrices": "ajive_matrices",
}


def associate(result: Result | PathLike, table: Any, *, id_pattern: str | None = None) -> "pd.DataFrame":
    """Every component against every column of an annotation table, a DataFrame, or an AnnData's obs."""
    return _frame(association_table(result, table, id_pattern))


def features(result: Result | PathLike, views: Any = None, **options: Any) -> "pd.DataFrame":
    """Loadings with p and q values. The data is reopened from its recorded paths, or taken from `views`."""
    import pandas as pd

    frames = [_frame(table) for table in feature_tables(result, views, **options)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=FEATURE_COLUMNS)


def project(result: Result | PathLike, views: Any, **options: Any) -> "pd.DataFrame":
    """Joint scores of new samples, indexed by sample, from all of the fitted views or only some."""
    return _frame(projection_table(result, views, **options)).set_index("sample")


def report(
    result: Result | PathLike,
    annotations: Any = None,
    *,
    out: PathLike | None = None,
    color_by: str | Sequence[str] = (),
    figures: PathLike | None = None,
    id_pattern: str | None = None,
    force: bool = False,
) -> Path:
    """Write one offline HTML page, by default into the result folder, and each figure into `figures`."""
    from ajive_cli.output.report import render

    loaded, colours = as_result(result), [color_by] if isinstance(color_by, str) else color_by
    if colours and annotations is None:
        raise UsageError("--color-by names a column of the annotations: give the table too.")
    home = Path() if isinstance(result, Result) else Path(result) if Path(result).is_dir() else Path(result).parent
    target = home / REPORT if out is None else Path(out)
    refuse_inputs(target, loaded, result, annotations)
    with ExitStack() as writing:
        path = writing.enter_context(whole_file(target, force or (out is None and not isinstance(result, Result))))
        rendered = render(loaded, _covariates(loaded, annotations, id_pattern), colours)
        path.write_bytes(rendered.page)
        if figures is not None:
            scratch = writing.enter_context(whole_files(Path(figures), rendered.figures, force))
            for name, svg in rendered.figures.items():
                (scratch / name).write_bytes(svg)
    return target


def export(
    result: Result | PathLike,
    views: Any = None,
    *,
    out: PathLike | None = None,
    format: str | None = None,
    annotations: Any = None,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write a result as h5mu, h5ad, scores, multiqc or matrices; by default, what `out`'s extension says."""
    from ajive_cli.output.export import FILE_WRITERS, write_matrices

    loaded, resources, format = as_result(result), last_of(options), _export_format(format, out)
    target = Path(EXPORTS[format] if out is None else out)
    if annotations is not None and format not in ("h5mu", "h5ad"):
        raise UsageError(f"--annotations go into an AnnData's obs, and --format {format} has none.")
    if format != "matrices":
        if views is not None:
            raise UsageError(f"--format {format} needs no data: name views only with --format matrices.")
        refuse_inputs(target, loaded, result, annotations)
        with whole_file(target, force) as path:
            FILE_WRITERS[format](path, loaded, _covariates(loaded, annotations, None))
        return target
    names = {name: f"{file_name(name)}.h5" for name in _views_with_data(loaded)}
    with whole_files(target, names.values(), force) as scratch, running(resources) as budget:
        for view in reopened(loaded, views, budget, repair=False):
            if name := names.get(view.view.name):
                refuse_inputs(target / name, loaded, result, view.view.path)
                write_matrices(scratch / name, loaded, view)
    return target


def association_table(result: Result | PathLike, table: Any, id_pattern: str | None) -> Table:
    from ajive_cli.analysis.association import associations

    loaded = as_result(result)
    found = associations(loaded, _covariates(loaded, table, id_pattern))
    if found.skipped and len(found.table["p"]):
        _notice(f"Not tested, being constant, nearly empty or an identifier: {few(found.skipped, 6)}.")
    elif not len(found.table["p"]):
        _notice("Nothing could be tested: the fit has no components, or the table has only constants and identifiers.")
    return found.table


def feature_tables(result: Result | PathLike, views: Any, **options: Any) -> Iterator[Table]:
    """A table for each view and component. All the testing is done before the first is given."""
    from ajive_cli.analysis.feature_tests import feature_tests

    loaded = as_result(result)
    if loaded.diagnostics["method"] == "oracle":
        raise UsageError("Features cannot be tested on a fit by --method oracle, which rests on the truth.")
    _views_with_data(loaded)
    with running(last_of(options)) as budget:
        tests = list(feature_tests(loaded, reopened(loaded, views, budget, repair=True)))
    return (
        dict(zip(FEATURE_COLUMNS, (test.view.name, test.view.features, name, *numbers), strict=True))
        for test in tests
        for name, *numbers in zip(test.view.components, test.view.loadings.T, test.p.T, test.q.T, strict=True)
    )


def projection_table(result: Result | PathLike, views: Any, **options: Any) -> Table:
    from ajive_cli.analysis.projection import projected

    loaded = as_result(result)
    reading = ReadOptions.taken_from(options)
    pattern = reading.id_pattern or loaded.diagnostics["options"]["id_pattern"]
    with running(last_of(options)) as budget:
        new = new_views(loaded, views, ReadOptions(reading.samples_in, pattern), budget)
        found = projected(loaded, new, match_samples(new, union=True, id_pattern=pattern))
    for name, labels in found.lacking.items():
        _notice(f"{name}: the new data lacks {counted(len(labels), 'feature')}: {few(labels)}.")
    if found.incomplete:
        _notice(f"Not in every view given, and scored from those that hold them: {few(found.incomplete)}.")
    if empty := [found.samples[row] for row in np.flatnonzero(np.isnan(found.scores[:, 0])).tolist()]:
        _notice(f"Too few values to score: {few(empty)}.")
    return {"sample": found.samples, **dict(zip(numbered("joint", loaded.joint_rank), found.scores.T, strict=True))}


def _covariates(result: Result, table: Any, id_pattern: str | None) -> Sequence[Covariate]:
    if table is None:
        return ()
    place = os.fspath(table) if isinstance(table, str | os.PathLike) else "the annotation table"
    found = lined_up(result, read_annotations(table), place, ReadOptions(id_pattern=id_pattern).id_pattern)
    if found.unmatched:
        _notice(f"{place} lacks {counted(len(found.unmatched), 'sample')} of the fit: {few(found.unmatched)}.")
    for covariate in found.covariates:
        if covariate.strays:
            _notice(f"{place}: {few(covariate.strays)} among the numbers of {covariate.name!r} counts as unknown.")
    return found.covariates


def _views_with_data(result: Result) -> list[str]:
    names = [name for name, view in result.views.items() if view.features]
    if not names:
        raise DataError("Every view of this fit was a summary, and this needs the data. Fit again with a view's data.")
    if len(names) < len(result.views):
        _notice(f"Left out, being summaries: {few([name for name in result.views if name not in names])}.")
    return names


def _export_format(format: str | None, out: PathLike | None) -> str:
    suffixes = {Path(name).suffix: kind for kind, name in EXPORTS.items()}
    chosen = format or ("h5mu" if out is None else suffixes.get(Path(out).suffix))
    if chosen not in EXPORTS:
        cause = f"--format {format} is unknown" if format else f"{out} has no extension that names a format"
        raise UsageError(f"{cause}. Give --format {'|'.join(EXPORTS)}.")
    return chosen


def _notice(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=4)


def _frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)
