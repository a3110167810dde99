"""Finding the views of an earlier fit: the same data again, or new samples of the same assays."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ajive_cli.errors import DataError, UsageError, few
from ajive_cli.linalg.budget import Budget
from ajive_cli.model.hints import NO_HINTS
from ajive_cli.model.json_form import text_path
from ajive_cli.model.record import InputRecord
from ajive_cli.model.result import Result
from ajive_cli.model.view import Input, View
from ajive_cli.options.groups import ReadOptions
from ajive_cli.pipeline.reading import oriented, read
from ajive_cli.pipeline.repair import repair_views
from ajive_cli.prepare.cohort import prepare_cohort
from ajive_cli.prepare.fingerprint import same_data
from ajive_cli.prepare.prepared import Member, Prepared
from ajive_cli.ranks.requests import requests
from ajive_cli.readers import Spec
from ajive_cli.readers.spec import STDIN
from ajive_cli.samples.screening.screen import as_screened_before, with_true_samples


def reopened(result: Result, inputs: Any, budget: Budget, repair: bool) -> Sequence[Member]:
    """The fitted views, prepared as they were, from `inputs` or else from the recorded paths."""
    names, options = list(result.views), result.record.options
    records = {view.name: view.input for view in result.record.views}
    if options.samples.keep is not None:
        options = replace(options, samples=replace(options.samples, keep=result.samples))
    if inputs is None:
        views = _recorded_views(result, names, budget)
    else:
        views = sorted(renamed(result, read(inputs, options.read, budget)), key=lambda view: names.index(view.name))
        if len(views) != len(names):
            raise UsageError(
                f"The fit has {len(names)} views ({few(names, 8)}), and {len(views)} were given. Give all."
            )
        views = oriented(views, options.read, known_features=known_features(result))
    views = [as_screened_before(view, result.record_of(view.name).left_out) for view in views]
    ranks = [view.signal_rank for view in result.record.views]
    cohort = prepare_cohort(views, options, partial(budget.allow, all_ranks=ranks), recalled=result)
    for member in cohort.views:
        if not same_data(records[member.view.name].fingerprint, member.fingerprint):
            raise DataError(
                f"{member.view.place} is not the data that was fitted as {member.view.name!r}: its fingerprint "
                "differs. Name the original files after RESULT, or fit again."
            )
    asked = requests(options.ranks, names, options.method.partial)
    return repair_views(cohort.views, asked, options) if repair else cohort.views


def data_at_hand(result: Result, inputs: Any, budget: Budget, repair: bool) -> dict[str, Prepared]:
    """By name. Empty if no views are given, and the fit's own files are no longer as they were."""
    try:
        members = reopened(result, inputs, budget, repair)
    except DataError:
        if inputs is not None:
            raise
        return {}
    return {member.view.name: member for member in members if isinstance(member, Prepared)}


def _recorded_views(result: Result, names: Sequence[str], budget: Budget) -> list[Input]:
    records = {name: result.record_of(name).input for name in names}
    views = read([_recorded_spec(name, record) for name, record in records.items()], ReadOptions(), budget)
    samples_in = {name: record.samples_in for name, record in records.items() if record.samples_in}
    return oriented(views, replace(result.record.options.read, samples_in=samples_in))


def new_views(result: Result, inputs: Any, options: ReadOptions, budget: Budget) -> list[View]:
    """Samples of some of the fitted views, under those views' names. Without `inputs`, all in the fit's own files."""
    if result.record.method == "oracle":
        raise UsageError("A fit by --method oracle rests on the truth, and cannot score new samples.")
    if inputs is None:
        views = _recorded_views(result, [name for name, view in result.views.items() if view.features], budget)
    else:
        given = read(inputs, options, budget)
        views = renamed(result, given)
        aliases = {old.name: new.name for old, new in zip(given, views, strict=True)}
        samples_in = {aliases.get(name, name): axis for name, axis in (options.samples_in or {}).items()}
        views = oriented(views, replace(options, samples_in=samples_in), known_features=known_features(result))
    usable = []
    for view in with_true_samples(views):
        if not isinstance(view, View) or result.record_of(view.name).input.is_summary:
            raise DataError(
                f"{view.place}: new samples need data, and a view that was fitted from data, not a summary."
            )
        usable.append(view)
    return usable


def known_features(result: Result) -> dict[str, Sequence[str]]:
    return {name: view.features for name, view in result.views.items()}


def renamed(result: Result, views: Sequence[Input]) -> list[Input]:
    """Each view under the name of the fitted one that it stands for: by name, by its features, or by place."""
    names = list(result.views)
    chosen = [view.name if view.name in result.views else _by_features(result, view) for view in views]
    if len(views) == len(names) and all(name in (None, place) for name, place in zip(chosen, names, strict=True)):
        chosen = list(names)
    for view, name in zip(views, chosen, strict=True):
        if name is None or chosen.count(name) > 1:
            raise DataError(
                f"Cannot tell which of the fit's views ({few(names, 8)}) {view.place} stands for. Write NAME=PATH."
            )
    return [replace(view, name=name) for view, name in zip(views, chosen, strict=True) if name]


def _by_features(result: Result, view: Input) -> str | None:
    labels = {*(view.features or ()), *(view.samples or ())}
    fitted = known_features(result).items()
    holding = [name for name, features in fitted if features and len(labels.intersection(features)) > len(features) / 2]
    return holding[0] if len(holding) == 1 else None


def _recorded_spec(name: str, record: InputRecord) -> Spec:
    path = record.path and text_path(record.path)
    if path is None or path == STDIN or path.startswith(("/dev/", "/proc/")) or Path(path).is_fifo():
        raise DataError(
            f"View {name!r} came from memory or a pipe, and a result holds no raw values. Give the views again."
        )
    if not Path(path).exists():
        raise DataError(
            f"{path}, which was fitted as {name!r}, is no longer there. Name the views' files after RESULT."
        )
    return Spec(name, path, record.key, record.hints or NO_HINTS)
