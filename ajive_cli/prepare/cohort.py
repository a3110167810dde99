"""All the views together: the samples that are fitted, and each view prepared over its part of them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.blocks import Allowance
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import LeftOut, View
from ajive_cli.options.groups import Options, for_each_view
from ajive_cli.prepare.outliers import feature_spread
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.prepare.raw_counts import refuse_raw_counts
from ajive_cli.prepare.stored import prepare_stored
from ajive_cli.prepare.values import EmptySamples, Treatment, picked, prepare_values
from ajive_cli.readers import read_ids
from ajive_cli.runtime import progress, workers
from ajive_cli.samples.matching import Matching, match_samples

_LEAST_SAMPLES = 3


@dataclass(frozen=True)
class Cohort:
    samples: Sequence[str]
    views: Sequence[Prepared]
    by_position: bool

    def samples_of(self, view: Prepared) -> Sequence[str]:
        return picked(self.samples, view.rows)


def prepare_cohort(
    views: Sequence[View], options: Options, allow: Callable[[Sequence[Matrix]], Allowance], grams: bool = True
) -> Cohort:
    """Match and prepare. `allow` sees the matched shapes before any data is read, and may refuse the job."""
    treatments = _treatments(views, options, grams)
    keep = _kept_ids(options.samples.keep)
    absent: dict[str, Array] = {}
    while True:
        matching = match_samples(
            views, union=options.samples.samples == "all", keep=keep, id_pattern=options.read.id_pattern, absent=absent
        )
        matrices, outcomes = _prepare_matched(views, matching, treatments, allow, options)
        if not any(isinstance(outcome, EmptySamples) for outcome in outcomes):
            break
        for view, matrix, outcome in zip(views, matrices, outcomes, strict=True):
            if isinstance(outcome, EmptySamples):
                rows = outcome.rows if matrix.rows is None else matrix.rows[outcome.rows]
                absent[view.name] = np.union1d(absent.get(view.name, rows), rows)
    prepared = [
        replace(outcome, left_out=[*view.left_out, *dropped, *outcome.left_out])
        for view, dropped, outcome in zip(views, matching.left_out, outcomes, strict=True)
        if isinstance(outcome, Prepared)
    ]
    refuse_raw_counts(prepared)
    return Cohort(matching.samples, prepared, matching.by_position)


def matched_matrix(view: View, matching: Matching, index: int) -> tuple[Matrix, Array | None]:
    """The view with its rows in the order of the matched samples, and their places if it lacks some."""
    positions = matching.positions[index]
    order = np.argsort(positions)
    places = None if len(positions) == len(matching.samples) else positions[order]
    return Matrix.of(view.source, matching.rows[index][order]), places


def _prepare_matched(
    views: Sequence[View],
    matching: Matching,
    treatments: Sequence[Treatment],
    allow: Callable[[Sequence[Matrix]], Allowance],
    options: Options,
) -> tuple[list[Matrix], list[Prepared | EmptySamples]]:
    matched = [matched_matrix(view, matching, index) for index, view in enumerate(views)]
    for view, (matrix, _) in zip(views, matched, strict=True):
        _check_size(view, matrix)
    allowance = allow([matrix for matrix, _ in matched])
    matrices = [replace(matrix, allowance=allowance) for matrix, _ in matched]

    def prepare(index: int) -> Prepared | EmptySamples:
        view, rows = views[index], matched[index][1]
        samples = picked(matching.samples, rows)
        if view.summary is not None:
            return prepare_stored(view, view.summary, matrices[index], rows, samples, options)
        outcome = prepare_values(view, matrices[index], rows, samples, treatments[index])
        if options.values.robust and isinstance(outcome, Prepared):
            return _with_spread(outcome, matrices[index], samples, treatments[index])
        return outcome

    progress.begin("Measuring the views")
    return matrices, workers.current().map_views(prepare, range(len(views)), [matrix.cells for matrix in matrices])


def _with_spread(view: Prepared, matrix: Matrix, samples: Sequence[str], treatment: Treatment) -> Prepared:
    """A sample that is outlying nearly everywhere becomes absent from this view, and rests on the others."""
    spread = feature_spread(view.matrix)
    tame = np.setdiff1d(np.arange(len(samples)), spread.wild_samples)
    if len(tame) < len(samples):
        rest = Matrix.of(matrix.source, tame if matrix.rows is None else matrix.rows[tame], matrix.allowance)
        places = tame if view.rows is None else view.rows[tame]
        again = prepare_values(view.view, rest, places, picked(samples, tame), treatment)
        if isinstance(again, Prepared):
            wild = picked(samples, spread.wild_samples)
            left_out = [*again.left_out, LeftOut("sample", "outlying in most of its cells", wild)]
            view, spread = replace(again, wild_samples=wild, left_out=left_out), feature_spread(again.matrix)
    return replace(view, spread=spread)


def _check_size(view: View, matrix: Matrix) -> None:
    if (n := matrix.shape[0]) < _LEAST_SAMPLES:
        raise DataError(
            f"{view.place}: only {n} of its samples can be used, and a fit needs at least {_LEAST_SAMPLES}. "
            "`ajive inspect` shows how the file is read."
        )


def _treatments(views: Sequence[View], options: Options, grams: bool) -> list[Treatment]:
    names, values = [view.name for view in views], options.values
    transforms = for_each_view(values.transform, names, "transform")
    tops = for_each_view(values.top_features, names, "top_features")
    wants_gram = grams and not values.robust
    return [Treatment(values.center, values.scale, transforms.get(name), tops.get(name), wants_gram) for name in names]


def _kept_ids(keep: object) -> Sequence[str] | None:
    if isinstance(keep, str | os.PathLike):
        return read_ids(os.fspath(keep))
    return None if keep is None else [str(sample) for sample in keep]  # type: ignore[attr-defined]
