"""From a fit to a finding. Each function takes a Result or the path of one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ajive_cli.analysis.reopening import new_views, reopened
from ajive_cli.api.arguments import PathLike, as_covariates, as_result, last_of, notify, refuse_inputs, running
from ajive_cli.errors import DataError, UsageError, counted, few
from ajive_cli.model.result import Result, numbered
from ajive_cli.options.groups import ReadOptions, Resources
from ajive_cli.output import matrices
from ajive_cli.output.csv_text import Table, file_name, table_mark
from ajive_cli.output.export import FILE_FORMATS
from ajive_cli.output.notes import MATCHED_BY_POSITION, respelling, screening_notes
from ajive_cli.output.ownership import REPORT, REPORT_MARK
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.readers import in_encoding
from ajive_cli.samples.annotations import Roster
from ajive_cli.samples.design import SampleTable
from ajive_cli.samples.matching import match_samples
from ajive_cli.storage.staging import whole_file, whole_files

if TYPE_CHECKING:
    import pandas as pd

FEATURE_COLUMNS = ("view", "feature", "component", "loading", "p", "q")
ASSOCIATIONS_MARK = table_mark(("component", "covariate", "test", "effect", "p", "q"))
FEATURES_MARK = table_mark(FEATURE_COLUMNS)
PROJECTION_MARK = table_mark(("sample",), then_joint_scores=True)
_MATRICES, _MATRICES_FOLDER = "matrices", "ajive_matrices"


def associate(
    result: Result | PathLike, table: Any, *, id_pattern: str | None = None, encoding: Any = None
) -> "pd.DataFrame":
    """Every component against every column of an annotation table, a DataFrame, or an AnnData's obs."""
    return _frame(association_table(result, table, id_pattern, encoding))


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
    encoding: Any = None,
    force: bool = False,
) -> Path:
    """Write one offline HTML page, by default into the result folder, and each figure into `figures`."""
    from ajive_cli.output.plotting import SVG_MARK
    from ajive_cli.output.report import render

    loaded, colours = as_result(result), [color_by] if isinstance(color_by, str) else color_by
    if colours and annotations is None:
        raise UsageError("--color-by names a column of the annotations: give the table too.")
    home = Path() if isinstance(result, Result) else Path(result) if Path(result).is_dir() else Path(result).parent
    target = home / REPORT if out is None else Path(out)
    refuse_inputs(target, loaded, result, annotations)
    with ExitStack() as writing:
        path = writing.enter_context(
            whole_file(target, force or (out is None and not isinstance(result, Result)), REPORT_MARK)
        )
        rendered = render(
            loaded, as_covariates(loaded, annotations, ReadOptions(id_pattern=id_pattern, encoding=encoding)), colours
        )
        path.write_bytes(rendered.page)
        if figures is not None:
            scratch = writing.enter_context(
                whole_files(Path(figures), dict.fromkeys(rendered.figures, SVG_MARK), force)
            )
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
    id_pattern: str | None = None,
    encoding: Any = None,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write a result as h5mu, h5ad, scores, multiqc or matrices; by default, what `out`'s extension says."""
    loaded, resources, format = as_result(result), last_of(options), _export_format(format, out)
    kind = FILE_FORMATS.get(format)
    if annotations is not None and not (kind and kind.takes_annotations):
        raise UsageError(f"--annotations go into an AnnData's obs, and --format {format} has none.")
    if kind is None:
        target = Path(_MATRICES_FOLDER if out is None else out)
        _export_matrices(loaded, views, target, force, resources, inputs=(loaded, result, views))
        return target
    if views is not None:
        raise UsageError(f"--format {format} needs no data: name views only with --format matrices.")
    target = Path(kind.default_name if out is None else out)
    refuse_inputs(target, loaded, result, annotations)
    with whole_file(target, force, kind.mark) as path:
        kind.write(
            path, loaded, as_covariates(loaded, annotations, ReadOptions(id_pattern=id_pattern, encoding=encoding))
        )
    return target


def _export_matrices(result: Result, views: Any, target: Path, force: bool, resources: Resources, inputs: Any) -> None:
    names = {name: f"{file_name(name)}.h5" for name in _views_with_data(result)}
    for name in names.values():
        refuse_inputs(target / name, inputs)
    marks = dict.fromkeys(names.values(), matrices.MARK)
    with whole_files(target, marks, force) as scratch, running(resources) as budget:
        for member in reopened(result, views, budget, repair=False):
            if isinstance(member, Prepared):
                matrices.write_matrices(scratch / names[member.view.name], result, member)


def association_table(
    result: Result | PathLike, table: Any, id_pattern: str | None = None, encoding: Any = None
) -> Table:
    from ajive_cli.analysis.association import associations

    loaded = as_result(result)
    found = associations(loaded, as_covariates(loaded, table, ReadOptions(id_pattern=id_pattern, encoding=encoding)))
    if found.skipped and len(found.table["p"]):
        notify(f"Not tested, being constant, nearly empty or an identifier: {few(found.skipped, 6)}.")
    elif not len(found.table["p"]):
        notify("Nothing could be tested: the fit has no components, or the table has only constants and identifiers.")
    return found.table


def feature_tables(result: Result | PathLike, views: Any, **options: Any) -> Iterator[Table]:
    """A table for each view and component. All the testing is done before the first is given."""
    from ajive_cli.analysis.feature_tests import feature_tests

    loaded = as_result(result)
    if loaded.record.method == "oracle":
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
    reading, annotations = ReadOptions.taken_from(options), options.pop("annotations", None)
    pattern = reading.id_pattern or loaded.record.options.read.id_pattern
    with running(last_of(options)) as budget:
        new = new_views(loaded, views, replace(reading, id_pattern=pattern), budget)
        matching = match_samples(new, union=True, id_pattern=pattern)
        found = projected(
            loaded,
            new,
            matching,
            SampleTable(in_encoding(annotations, reading), new, Roster.of_matching(matching, pattern)),
        )
    if matching.by_position and len(new) > 1:
        notify(MATCHED_BY_POSITION)
    notify(*(respelling(view.name, own) for view, own in zip(new, matching.respelt, strict=True) if own))
    notify(*(note for view in new for note in screening_notes(view.name, view.left_out, view.doubtful)))
    for name, labels in found.lacking.items():
        notify(f"{name}: the new data lacks {counted(len(labels), 'feature')}: {few(labels)}.")
    if found.unseen:
        notify(
            f"The fit has not seen {few([f'{column}={level}' for column, level in found.unseen])}. Samples that share "
            "such a level were centred on their own mean, and a lone one has the fitted samples' average taken out."
        )
    if found.incomplete:
        notify(f"Not in every view given, and scored from those that hold them: {few(found.incomplete)}.")
    if empty := [found.samples[row] for row in np.flatnonzero(np.isnan(found.scores[:, 0])).tolist()]:
        notify(f"Too few values to score: {few(empty)}.")
    return {"sample": found.samples, **dict(zip(numbered("joint", loaded.joint_rank), found.scores.T, strict=True))}


def _views_with_data(result: Result) -> list[str]:
    names = [name for name, view in result.views.items() if view.features]
    if not names:
        raise DataError("Every view of this fit was a summary, and this needs the data. Fit again with a view's data.")
    if len(names) < len(result.views):
        notify(f"Left out, being summaries: {few([name for name in result.views if name not in names])}.")
    return names


def _export_format(format: str | None, out: PathLike | None) -> str:
    suffixes = {Path(kind.default_name).suffix: name for name, kind in FILE_FORMATS.items()} | {"": _MATRICES}
    chosen = format or ("h5mu" if out is None else suffixes.get(Path(out).suffix))
    if chosen not in suffixes.values():
        cause = f"--format {format} is unknown" if format else f"{out} has no extension that names a format"
        raise UsageError(f"{cause}. Give --format {'|'.join(suffixes.values())}.")
    return str(chosen)


def _frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table)
