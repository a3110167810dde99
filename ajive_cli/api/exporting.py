"""A result for other tools."""

from pathlib import Path
from typing import Any

from ajive_cli.analysis.reopening import reopened
from ajive_cli.api.arguments import (
    as_annotations,
    as_result,
    note_oddities,
    notify,
    refuse_inputs,
    running,
    views_with_data,
)
from ajive_cli.api.public import public
from ajive_cli.api.types import PathLike, PerView, Table, Views
from ajive_cli.errors import UsageError
from ajive_cli.model.result import Result
from ajive_cli.options.groups import ReadOptions, Resources
from ajive_cli.output import matrices
from ajive_cli.output.csv_text import file_name
from ajive_cli.output.denoised import is_too_large
from ajive_cli.output.export import FILE_FORMATS
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.samples.annotations import Roster
from ajive_cli.storage.staging import whole_file, whole_files

_MATRICES, _MATRICES_FOLDER = "matrices", "ajive_matrices"


@public()
def export(
    result: Result | PathLike,
    views: Views | None = None,
    *,
    out: PathLike | None = None,
    format: str | None = None,
    into: PathLike | None = None,
    annotations: Table | None = None,
    force: bool = False,
    id_pattern: str | None = None,
    encoding: PerView[str] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a result for scanpy, muon, R or MultiQC, or as matrices.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    views
        The fitted views, if they are not in the files that the result names. Only matrices need them.
    out
        The file, or the folder of matrices. By default a name that starts with ajive.
    format
        h5mu, h5ad, scores, multiqc or matrices. By default what the extension of `out` says, or h5mu.
    into
        Your own .h5ad or .h5mu file. `out` is then a copy of it with the result added, as by `Result.add_to`.
    annotations
        The samples' table, for obs.
    {options}

    Returns
    -------
    Path
        Of what was written.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ajive_cli.export(result, out="mice.h5mu").name
    'mice.h5mu'
    """
    given, loaded = dict(locals()), as_result(result)
    if into is not None:
        if out is None or any(one is not None for one in (views, format, annotations, id_pattern, encoding)):
            raise UsageError(
                "--into writes a copy of that file with the result added. Name the copy with -o, and give no more."
            )
        return _export_into(loaded, Path(into), Path(out), force, result)
    format = _export_format(format, out)
    kind = FILE_FORMATS.get(format)
    if annotations is not None and not (kind and kind.takes_annotations):
        raise UsageError(f"--annotations go into an AnnData's obs, and --format {format} has none.")
    if kind is None:
        target = Path(_MATRICES_FOLDER if out is None else out)
        _export_matrices(loaded, views, target, force, Resources.taken_from(given), inputs=(loaded, result, views))
        return target
    if views is not None:
        raise UsageError(f"--format {format} needs no data: name views only with --format matrices.")
    target, covariates = Path(kind.default_name if out is None else out), []
    refuse_inputs(target, loaded, result, annotations)
    with whole_file(target, force, kind.mark) as path:
        if annotations is not None:
            table = as_annotations(Roster.of_result(loaded), annotations, ReadOptions.taken_from(given))
            note_oddities(table.place, covariates := table.covariates())
        kind.write(path, loaded, covariates)
    if kind.takes_annotations and is_too_large(loaded):
        notify(
            "X has values only for the features that the components move most, which var['in_X'] marks. To plot any "
            "feature, add the result to your own file with --into FILE."
        )
    return target


def _export_into(result: Result, source: Path, target: Path, force: bool, inputs: Any) -> Path:
    from ajive_cli.output import into

    refuse_inputs(target, result, inputs, source)
    with whole_file(target, force, into.MARK) as path:
        into.add_to_copy(result, source, path)
    return target


def _export_matrices(result: Result, views: Any, target: Path, force: bool, resources: Resources, inputs: Any) -> None:
    names = {name: f"{file_name(name)}.h5" for name in views_with_data(result)}
    for name in names.values():
        refuse_inputs(target / name, inputs)
    marks = dict.fromkeys(names.values(), matrices.MARK)
    with whole_files(target, marks, force) as scratch, running(resources) as budget:
        for member in reopened(result, views, budget, repair=False):
            if isinstance(member, Prepared):
                matrices.write_matrices(scratch / names[member.view.name], result, member)


def _export_format(format: str | None, out: PathLike | None) -> str:
    suffixes = {Path(kind.default_name).suffix: name for name, kind in FILE_FORMATS.items()} | {"": _MATRICES}
    chosen = format or ("h5mu" if out is None else suffixes.get(Path(out).suffix))
    if chosen not in suffixes.values():
        cause = f"--format {format} is unknown" if format else f"{out} has no extension that names a format"
        raise UsageError(f"{cause}. Give --format {'|'.join(suffixes.values())}.")
    return str(chosen)
