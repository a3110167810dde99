"""Setting aside what is no measurement, once it is known which way each table lies."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.omissions import SCREENED, Doubt, LeftOut, Omission
from ajive_cli.model.view import Input, View
from ajive_cli.readers.labels import covariates_among, feature_names, picked, tidied
from ajive_cli.readers.sources import ALL
from ajive_cli.readers.spec import option_for
from ajive_cli.readers.views import with_features, with_samples
from ajive_cli.samples.axes import OTHER
from ajive_cli.samples.levels import held_values, is_held
from ajive_cli.samples.matching import match_samples
from ajive_cli.samples.screening.copies import copied_features
from ajive_cli.samples.screening.measures import refuse_several_measures
from ajive_cli.samples.screening.strangers import strangers
from ajive_cli.samples.screening.undecided import refuse_undecided


def screened(views: Sequence[Input], id_pattern: str | None) -> list[Input]:
    views = with_true_samples(views)
    copies = _copies([view for view in views if _is_table(view) and is_held(view.source)], id_pattern)
    return [_with_true_features(view, copies.get(view.name, ())) if _is_table(view) else view for view in views]


def with_true_samples(views: Sequence[Input]) -> list[Input]:
    """All that new samples need: of their features, only those of the fit are used."""
    return [_with_true_samples(view) if _is_table(view) and not view.hints.columns else view for view in views]


def as_screened_before(view: Input, left_out: Sequence[LeftOut]) -> Input:
    """Without what an earlier fit set aside, whatever today's rules would make of it."""
    for entry in left_out:
        if entry.cause in SCREENED and isinstance(view, View):
            view = _without(view, entry.cause, entry.labels)
    return view


def _is_table(view: Input) -> TypeGuard[View]:
    return isinstance(view, View) and view.free_form and view.samples_in is not None


def _with_true_samples(view: View) -> View:
    if view.samples is None or (values := held_values(view.source)) is None:
        return view
    if view.samples_in == "columns":
        refuse_several_measures(view, values)
    found = strangers(view.samples, values, are_samples=True)
    doubts = (
        Doubt("sample", "values", picked(view.samples, found.by_values)),
        Doubt("sample", "name", picked(view.samples, np.setdiff1d(found.by_name, found.by_values))),
    )
    return _without(_doubting(view, *doubts), Omission.UNLIKE_SAMPLES, picked(view.samples, np.sort(found.certain)))


def _with_true_features(view: View, copies: Sequence[str]) -> View:
    if view.hints.columns and view.samples_in == "rows":
        return view
    named = covariates_among(view.features or ())
    values, names = held_values(view.source), view.features
    unlike: Sequence[str] = ()
    doubtful: list[str] = []
    if values is not None and names is not None and not view.hints.columns:
        found = strangers(names, values.T, are_samples=False)
        unlike = picked(names, np.sort(found.certain))
        doubtful = [name for name in picked(names, found.by_name) if name not in {*named, *copies}]
    for cause, labels in (
        (Omission.COVARIATE, list(named)),
        (Omission.COPIED, copies),
        (Omission.UNLIKE_FEATURES, unlike),
    ):
        view = _without(view, cause, labels)
    if doubtful:
        refuse_undecided(view, view.source.read(ALL, ALL), doubtful)
    return _doubting(view, Doubt("feature", "name", doubtful))


def _copies(tables: Sequence[View], id_pattern: str | None) -> dict[str, Sequence[str]]:
    """By view, the features that another has too. If the samples do not match, the fit will say so."""
    with suppress(DataError):
        if len(tables) > 1:
            matching = match_samples(tables, id_pattern=id_pattern)
            rows, names = [matching.rows_of(place)[0] for place in range(len(tables))], list(map(feature_names, tables))
            found = copied_features([view.source.read(ALL, ALL) for view in tables], rows, names)
            return {view.name: picked(own, copies) for view, own, copies in zip(tables, names, found, strict=True)}
    return {}


def _doubting(view: View, *doubts: Doubt) -> View:
    raised = [doubt for doubt in doubts if doubt.labels]
    return replace(view, doubtful=[*view.doubtful, *raised]) if raised else view


def _without(view: View, cause: Omission, labels: Sequence[str]) -> View:
    if not labels:
        return view
    are_samples, unwanted = cause == Omission.UNLIKE_SAMPLES, set(labels)
    names = view.samples or () if are_samples else feature_names(view)
    gone: Array = np.array([name in unwanted for name in names], dtype=bool)
    if not gone.any():
        return view
    if gone.all():
        raise DataError(
            f"{view.place} holds only covariates ({few(names)}), which --annotations takes. To fit them as a view "
            f"all the same, put them in columns and add {option_for(view.name, 'columns', '.')}"
        )
    axis = view.samples_in or "rows"
    entry = LeftOut(
        "row" if (axis if are_samples else OTHER[axis]) == "rows" else "column",
        cause,
        picked(names, np.flatnonzero(gone)),
    )
    view = (with_samples if are_samples else with_features)(view, np.flatnonzero(~gone))
    return tidied(replace(view, left_out=[*view.left_out, entry]))
