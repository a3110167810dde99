"""From what the user named to prepared views: the front half that every command over data shares."""

import re
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from ajive_cli.errors import Notice
from ajive_cli.linalg.budget import USUAL_RANK, Budget
from ajive_cli.model.view import Input, View
from ajive_cli.options.groups import Options, ReadOptions, for_each_view
from ajive_cli.prepare.cohort import Cohort, prepare_cohort
from ajive_cli.ranks.requests import Request
from ajive_cli.readers import read_views
from ajive_cli.runtime import progress
from ajive_cli.samples.orientation import orient
from ajive_cli.samples.positions import with_spare_ids
from ajive_cli.samples.screening.screen import screened


def read(inputs: Any, options: ReadOptions, budget: Budget) -> list[Input]:
    progress.begin("Reading")
    views = read_views(inputs, memory=budget.for_data, options=options)
    budget.admit([view.source.layout for view in views if isinstance(view, View)])
    return views


def oriented(views: Sequence[Input], options: ReadOptions, **clues: Any) -> list[Input]:
    samples_in = for_each_view(options.samples_in, [view.name for view in views], "samples_in")
    return with_spare_ids(orient(views, samples_in, id_pattern=options.id_pattern, **clues))


def read_oriented(inputs: Any, options: ReadOptions, budget: Budget) -> list[Input]:
    pattern = options.id_pattern
    views = screened(oriented(read(inputs, options, budget), options), pattern)
    samples = (sample for view in views for sample in view.samples or ())
    if (
        pattern
        and all(view.shortened_by != pattern for view in views)
        and not any(map(re.compile(pattern).search, samples))
    ):
        warnings.warn(f"The pattern {pattern} matches no sample id, so the ids were used whole.", Notice, stacklevel=2)
    return views


def prepared_cohort(views: Sequence[Input], asked: Sequence[Request], options: Options, budget: Budget) -> Cohort:
    """With its gaps not yet filled."""
    usual = min(USUAL_RANK, options.ranks.max_rank or USUAL_RANK)
    expected = [usual if request.signal is None else request.signal for request in asked]
    return prepare_cohort(views, options, partial(budget.allow, all_ranks=expected))
