"""The steps before a fit: how files are read, which ranks the rules choose, and a view's summary."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ajive_cli.api.arguments import notify, refuse_inputs, running
from ajive_cli.api.public import public
from ajive_cli.api.types import Codes, Names, PathLike, PerView, Ranks, Shaped, Table, Views
from ajive_cli.options.groups import Options, ReadOptions, Resources
from ajive_cli.output.notes import keep_notes
from ajive_cli.storage.marks import format_mark
from ajive_cli.storage.own_files import SUMMARY
from ajive_cli.storage.staging import whole_file


@public()
def inspect(
    views: Views,
    *,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Show what files hold, and how they would be read.

    Parameters
    ----------
    views
        A list, or a mapping from names, of paths (``[NAME=]PATH[::KEY]``), arrays, sparse matrices, DataFrames or
        AnnData objects; or one MuData. In memory, samples are in rows.
    {options}

    Returns
    -------
    list of dict
        For each view, what ``ajive inspect --json`` prints.

    Examples
    --------
    >>> ajive_cli.inspect("sample_data/nutrimouse/lipid.csv")[0]["n_features"]
    21
    """
    given = dict(locals())
    from ajive_cli.pipeline import inspection

    with running(Resources.taken_from(given)) as budget:
        return inspection.inspect(views, ReadOptions.taken_from(given), budget)


@public()
def shared_ids(
    views: Views,
    *,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> Sequence[str]:
    """List the samples that every view has.

    Parameters
    ----------
    views
        A list, or a mapping from names, of paths (``[NAME=]PATH[::KEY]``), arrays, sparse matrices, DataFrames or
        AnnData objects; or one MuData. In memory, samples are in rows.
    {options}

    Returns
    -------
    list of str
        Their ids, as the first view spells and orders them.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> ajive_cli.shared_ids(mice)[:2]
    ['mouse01', 'mouse02']
    """
    given = dict(locals())
    from ajive_cli.pipeline import inspection

    with running(Resources.taken_from(given)) as budget:
        return inspection.shared_ids(views, ReadOptions.taken_from(given), budget)


@public()
def choose_ranks(
    views: Views,
    *,
    r: int | None = None,
    signal_ranks: Ranks | None = None,
    individual_ranks: Ranks | None = None,
    rank_rule: str = "auto",
    joint_rule: str = "auto",
    max_rank: int | None = None,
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
) -> dict[str, Any]:
    """Find the spectra and each rule's ranks, without fitting.

    Parameters
    ----------
    views
        A list, or a mapping from names, of paths (``[NAME=]PATH[::KEY]``), arrays, sparse matrices, DataFrames or
        AnnData objects; or one MuData. In memory, samples are in rows.
    {options}

    Returns
    -------
    dict
        What ``ajive ranks --json`` prints.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> ajive_cli.choose_ranks(mice)["joint_rank"]
    4
    """
    given = dict(locals())
    from ajive_cli.pipeline.rank_survey import survey_ranks

    settings = Options.taken_from(given)
    with running(Resources.taken_from(given)) as budget:
        survey, matching = survey_ranks(views, settings, budget)
    notify(*keep_notes(matching.keep_unknown, matching.keep_respelt))
    return survey


@public()
def summarize(
    view: PathLike | Shaped,
    out: PathLike,
    *,
    vectors: int | None = None,
    force: bool = False,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    keep: PathLike | Iterable[object] | None = None,
    center: bool = True,
    scale: bool = False,
    transform: PerView[str] | None = None,
    top_features: PerView[int] | None = None,
    weights: str = "auto",
    robust: bool = False,
    annotations: Table | None = None,
    adjust: PerView[Names] | None = None,
    rank_rule: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> None:
    """Write one view's stage 1 as a small file, which `fit` takes in the view's place.

    Parameters
    ----------
    view
        A path, an array, a sparse matrix, a DataFrame or an AnnData.
    out
        The summary file.
    vectors
        Singular vectors to store. Fewer reveal less, and limit the rank.
    {options}

    Returns
    -------
    None

    Examples
    --------
    >>> ajive_cli.summarize("sample_data/nutrimouse/gene.csv", "gene_summary.h5")
    >>> ajive_cli.fit(["gene_summary.h5", "sample_data/nutrimouse/lipid.csv"]).joint_rank
    4
    """
    given = dict(locals())
    from ajive_cli.pipeline import summarising

    settings = Options.taken_from(given)
    refuse_inputs(Path(out), view, keep, annotations)
    with whole_file(Path(out), force, format_mark(SUMMARY)) as path, running(Resources.taken_from(given)) as budget:
        matching = summarising.summarize(path, view, settings, vectors, budget)
    notify(*keep_notes(matching.keep_unknown, matching.keep_respelt))
