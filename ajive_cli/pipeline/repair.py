"""Filling missing cells and, with --robust, outliers. That takes stage 1 of each such view, several times."""

from collections.abc import Sequence

from ajive_cli.model.summary import ViewSummary
from ajive_cli.options.groups import Options
from ajive_cli.pipeline.gaps import repaired
from ajive_cli.pipeline.per_view import summarise_view
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.ranks.requests import Request
from ajive_cli.runtime import progress, workers


def repair_views(views: Sequence[Prepared], requests: Sequence[Request], options: Options) -> list[Prepared]:
    def repair(index: int) -> Prepared:
        def summary_and_rank(trial: Prepared) -> tuple[ViewSummary, int]:
            done = summarise_view(trial, requests[index], options)
            return done.summary, done.rank

        view, values = views[index], options.values
        damaged = view.missing_cells or view.spread
        return repaired(view, summary_and_rank, values.center, values.scale) if damaged else view

    progress.begin("Filling gaps")
    return workers.current().map_views(repair, range(len(views)), [view.matrix.cells for view in views])
