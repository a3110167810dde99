"""The report."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ajive_cli.analysis.reopening import data_at_hand
from ajive_cli.analysis.scores import score_blocks
from ajive_cli.api.arguments import as_result, as_study, refuse_inputs, running
from ajive_cli.api.findings import set_members, tested_sets
from ajive_cli.api.public import public
from ajive_cli.api.types import Names, PathLike, PerView, Table, Views
from ajive_cli.errors import UsageError
from ajive_cli.model.result import Result
from ajive_cli.options.groups import AssociationOptions, Resources
from ajive_cli.output.ownership import REPORT, REPORT_MARK
from ajive_cli.samples.annotations import Roster
from ajive_cli.storage.staging import whole_file, whole_files

if TYPE_CHECKING:
    from ajive_cli.output.report.content import Content


@public(AssociationOptions)
def report(
    result: Result | PathLike,
    annotations: Table | None = None,
    *,
    views: Views | None = None,
    gene_sets: PathLike | Mapping[str, Iterable[str]] | None = None,
    out: PathLike | None = None,
    color_by: Names = (),
    figures: PathLike | None = None,
    figure_format: str = "svg",
    force: bool = False,
    time: Names | None = None,
    event: str | None = None,
    adjust: Names | None = None,
    subject: str | None = None,
    categorical: Names | None = None,
    id_pattern: str | None = None,
    encoding: PerView[str] | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write one offline HTML page about a result, arranged by component.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    annotations
        The samples' table, for what goes with each component.
    views
        The fitted views, if they are not in the files that the result names. The heatmaps need them.
    gene_sets
        A GMT file, or a mapping from the sets' names to their members.
    out
        The page. By default report.html, in the result folder.
    color_by
        Colour the scores by these columns. By default, the two that go with them most.
    figures
        Also write each figure into this folder.
    figure_format
        Of those files: svg or pdf.
    {options}

    Returns
    -------
    Path
        Of the page.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ajive_cli.report(result, "sample_data/nutrimouse/samples.csv", out="mice.html").name
    'mice.html'
    """
    given = dict(locals())
    from ajive_cli.output.figures.plotting import MARKS
    from ajive_cli.output.report.page import render

    loaded, colours = as_result(result), [color_by] if isinstance(color_by, str) else color_by
    if colours and annotations is None:
        raise UsageError("--color-by names a column of the annotations: give the table too.")
    if figure_format not in MARKS or (figures is None and figure_format != "svg"):
        raise UsageError(f"--figure-format is {' or '.join(MARKS)}, for the files of --figures DIR.")
    home = Path() if isinstance(result, Result) else Path(result) if Path(result).is_dir() else Path(result).parent
    target = home / REPORT if out is None else Path(out)
    refuse_inputs(target, loaded, result, annotations, views, gene_sets if isinstance(gene_sets, str | Path) else None)
    renews = force or (out is None and not isinstance(result, Result))
    with ExitStack() as writing:
        path = writing.enter_context(whole_file(target, renews, REPORT_MARK))
        content = gathered(loaded, annotations, views, gene_sets, colours, given)
        rendered = render(content, None if figures is None else figure_format)
        path.write_bytes(rendered.page)
        if figures is not None:
            marks = dict.fromkeys(rendered.figures, MARKS[figure_format])
            scratch = writing.enter_context(whole_files(Path(figures), marks, force))
            for name, file in rendered.figures.items():
                (scratch / name).write_bytes(file)
    return target


def gathered(
    result: Result, annotations: Any, views: Any, gene_sets: Any, colour_by: Sequence[str], given: dict[str, Any]
) -> "Content":
    """Run the analyses that a report shows."""
    from ajive_cli.analysis.sample_checks import sample_checks
    from ajive_cli.analysis.top_features import top_values
    from ajive_cli.output.report.content import MOST_ILLUSTRATED, MOST_PANELS, Content

    study, tested = as_study(Roster.of_result(result), result.subjects, annotations, given), None
    members = None if gene_sets is None else set_members(result, gene_sets, given)
    illustrated = result.shared_components[:MOST_ILLUSTRATED]
    with running(Resources.taken_from(given)) as budget:
        wanted = members or (illustrated and len(result.views) <= MOST_PANELS)
        data = data_at_hand(result, views, budget, repair=bool(members)) if wanted else {}
        enrichments, values = (
            tested_sets(result, members, data) if members else None,
            top_values(result, illustrated, data),
        )
        if annotations is not None:
            from ajive_cli.analysis.association import associations

            tested = associations(score_blocks(result), study).table
        return Content(result, sample_checks(result), study, tested, enrichments, values, colour_by)
