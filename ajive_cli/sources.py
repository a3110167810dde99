"""From what the user named to prepared views: the front half that every command over data shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ajive_cli import progress
from ajive_cli.budget import Budget
from ajive_cli.options import Options, ReadOptions, for_each_view
from ajive_cli.prepare.cohort import Cohort, prepare_cohort
from ajive_cli.prepare.orientation import orient
from ajive_cli.ranks.plan import Request
from ajive_cli.readers import read_views
from ajive_cli.stages.per_view import repair_views
from ajive_cli.view import View


def read(inputs: Any, budget: Budget) -> list[View]:
    progress.begin("Reading")
    views = read_views(inputs, memory=budget.limit, processes=budget.threads)
    budget.admit([view.source.layout for view in views])
    return views


def oriented(views: Sequence[View], options: ReadOptions, **evidence: Any) -> list[View]:
    samples_in = for_each_view(options.samples_in, [view.name for view in views], "samples_in")
    return orient(views, samples_in, id_pattern=options.id_pattern, **evidence)


def read_oriented(inputs: Any, options: ReadOptions, budget: Budget) -> list[View]:
    return oriented(read(inputs, budget), options)


def prepared_cohort(
    views: Sequence[View], asked: Sequence[Request], options: Options, budget: Budget, grams: bool = True
) -> Cohort:
    cohort = prepare_cohort(views, options, budget.allow, grams)
    return replace(cohort, views=repair_views(cohort.views, asked, options))
