"""New samples: their scores, and the views that they lack."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ajive_cli.analysis import projection
from ajive_cli.analysis.columns import ACCURACY
from ajive_cli.analysis.embedding import embedding as embedded
from ajive_cli.analysis.embedding import embedding_names
from ajive_cli.analysis.imputation import Imputation, imputed
from ajive_cli.analysis.new_samples import Measured, measured
from ajive_cli.analysis.reopening import new_views
from ajive_cli.api.arguments import as_frame, as_result, notify, refuse_inputs, running
from ajive_cli.api.public import public
from ajive_cli.api.types import Codes, Names, PathLike, PerView, Table, Views
from ajive_cli.errors import DataError, UsageError, counted, few
from ajive_cli.model.result import Result, ViewResult, numbered
from ajive_cli.options.groups import ReadOptions, Resources
from ajive_cli.output import csv_text
from ajive_cli.output.notes import MATCHED_BY_POSITION, respelling, screening_notes
from ajive_cli.readers import in_encoding
from ajive_cli.readers.labels import picked
from ajive_cli.samples.annotations import Roster
from ajive_cli.samples.design import SampleTable
from ajive_cli.samples.matching import match_samples
from ajive_cli.storage.staging import whole_file

if TYPE_CHECKING:
    import pandas as pd


@public()
def project(
    result: Result | PathLike,
    views: Views,
    *,
    individual: bool = False,
    embedding: bool = False,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    annotations: Table | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Score new samples, from all of the fitted views or only some.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    views
        New samples of some or all of the fitted views, under those views' names.
    individual
        Also give their scores on those views' individual components.
    embedding
        Give their places in `Result.embedding` instead.
    {options}

    Returns
    -------
    DataFrame
        Samples × components.

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> list(ajive_cli.project(result, {"lipid": mice["lipid"]}, individual=True).columns[3:])
    ['joint4', 'lipid:individual1', 'lipid:individual2']
    """
    given = dict(locals())
    return as_frame(projection_table(as_result(result), views, individual, embedding, given)).set_index("sample")


@public()
def impute(
    result: Result | PathLike,
    views: Views | None = None,
    *,
    target: str,
    accuracy: PathLike | None = None,
    force: bool = False,
    samples_in: PerView[str] | None = None,
    id_pattern: str | None = None,
    layer: PerView[str] | None = None,
    columns: PerView[str] | None = None,
    id_column: PerView[str] | None = None,
    long: PerView[Names] | None = None,
    missing: PerView[Codes] | None = None,
    encoding: PerView[str] | None = None,
    annotations: Table | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Predict a whole view for the samples that lack it, from the views that they have.

    Parameters
    ----------
    result
        A `Result`, or the folder of one.
    views
        New samples of some or all of the fitted views, under those views' names. By default, the fit's own files.
    target
        The name of the view to predict.
    accuracy
        Write each feature's expected R² to this CSV file.
    {options}

    Returns
    -------
    DataFrame
        Samples × the target's features, on its transformed scale. ``attrs["r2"]`` has each feature's expected R².

    Examples
    --------
    >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
    >>> result = ajive_cli.fit(mice)
    >>> ajive_cli.impute(result, {"gene": mice["gene"]}, target="lipid").shape
    (40, 21)
    """
    given = dict(locals())
    import pandas as pd

    loaded = as_result(result)
    samples, found = imputation(loaded, views, target, accuracy, force, given)
    features = loaded.views[target].features
    frame = pd.DataFrame(found.values(slice(None)), pd.Index(samples, name="sample"), features)
    frame.attrs["r2"] = dict(zip(features, found.r_squared.tolist(), strict=True))
    return frame


def projection_table(
    result: Result, views: Any, individual: bool, embedding: bool, given: dict[str, Any]
) -> csv_text.Table:
    if individual and embedding:
        raise UsageError("The embedding holds the individual components already. Give --individual or --embedding.")
    if result.joint_rank == 0 and not (individual or embedding):
        raise DataError("The fit has joint rank 0: there are no joint scores to give new samples. Add --individual.")
    samples, new = _measured(result, views, individual or embedding, given)
    joint = projection.joint_scores(result, new, len(samples))
    counts = np.bincount(np.concatenate([view.rows for view in new]), minlength=len(samples))
    if (incomplete := (counts > 0) & (counts < len(new))).any():
        named = few(picked(samples, np.flatnonzero(incomplete)))
        notify(f"Not in every view given, and scored from those that hold them: {named}.")
    own = {view.name: projection.own_scores(result, view, joint) for view in new if individual or embedding}
    if embedding:
        return {"sample": samples, **dict(zip(embedding_names(result), embedded(result, joint, own).T, strict=True))}
    table = {"sample": samples, **dict(zip(numbered("joint", result.joint_rank), joint.T, strict=True))}
    for name, scores in own.items():
        components = result.views[name].components[result.joint_rank :]
        table |= {
            f"{name}:{one}": column for one, column in zip(components, scores.T, strict=True) if "individual" in one
        }
    return table


def imputation(
    result: Result, views: Any, target: str, accuracy: PathLike | None, force: bool, given: dict[str, Any]
) -> tuple[Sequence[str], Imputation]:
    """The samples that were predicted, and the prediction. The table of its accuracy is written here."""
    if target not in result.views or not result.views[target].features:
        known = [name for name, view in result.views.items() if view.features]
        raise UsageError(f"--target: the fit has no view {target!r} with features. It has {few(known, 8) or 'none'}.")
    if not result.views[target].components:
        raise DataError(f"{target!r} showed nothing above its noise in the fit, so there is nothing to predict.")
    if accuracy is not None:
        refuse_inputs(Path(accuracy), result, views, given.get("annotations"))
    samples, new = _measured(result, views, True, given)
    sources, having = [view for view in new if view.name != target], [view.rows for view in new if view.name == target]
    wanted = np.setdiff1d(
        np.concatenate([np.zeros(0, int), *(view.rows for view in sources)]), np.concatenate([[], *having])
    )
    if not len(wanted):
        raise DataError(
            f"No sample lacks {target!r} and has another view. To predict it for all, name only the other views."
        )
    found, features = imputed(result, target, sources, wanted, len(samples)), result.views[target].features
    leading = [features[place] for place in np.argsort(-found.r_squared, kind="stable")[:3].tolist()]
    notify(
        f"{target}: in fitted samples that were left out, this predicts {max(found.overall, 0):.0%} of the variance. "
        f"{counted(int((found.r_squared > 0.5).sum()), 'feature')} of {len(features):,} have an R² above 0.5; the best "
        f"are {few(leading)}." + " --accuracy FILE gives each one's." * (accuracy is None)
    )
    if accuracy is not None:
        with whole_file(Path(accuracy), force, csv_text.table_mark(ACCURACY)) as path:
            csv_text.write(path, csv_text.table_text(dict(zip(ACCURACY, (features, found.r_squared), strict=True))))
    return picked(samples, found.rows), found


def _measured(
    result: Result, views: Any, with_own: bool, given: dict[str, Any]
) -> tuple[Sequence[str], list[Measured]]:
    """The samples that any of the views holds, and each view's part."""
    reading = ReadOptions.taken_from(given)
    reading = replace(reading, id_pattern=(pattern := reading.id_pattern or result.record.options.read.id_pattern))
    with running(Resources.taken_from(given)) as budget:
        named = new_views(result, views, reading, budget)
        new = [view for view in named if _tells(result.views[view.name], with_own)]
        if not new:
            raise DataError(
                f"{few([view.name for view in named])} had no signal in the fit. Give one of its other views."
            )
        matching = match_samples(new, union=True, id_pattern=pattern)
        annotations = given.get("annotations")
        annotations = result.record.options.design.annotations if annotations is None and views is None else annotations
        table = SampleTable(in_encoding(annotations, reading), new, Roster.of_matching(matching, pattern))
        found = measured(result, new, matching, table, with_own)
    notify(*[MATCHED_BY_POSITION] * (matching.by_position and len(new) > 1))
    notify(*(respelling(view.name, own) for view, own in zip(new, matching.respelt, strict=True) if own))
    notify(*(note for view in new for note in screening_notes(view.name, view.left_out, view.doubtful)))
    notify(
        *(
            f"{one.name}: the new data lacks {counted(len(one.lacking), 'feature')}: {few(one.lacking)}."
            for one in found
            if one.lacking
        )
    )
    if unseen := dict.fromkeys(f"{column}={level}" for view in found for column, level in view.unseen):
        notify(
            f"The fit has not seen {few(list(unseen))}. Samples that share such a level were centred on their own "
            "mean, and a lone one has the fitted samples' average taken out."
        )
    if len(empty := np.setdiff1d(np.arange(len(matching.samples)), np.concatenate([view.rows for view in found]))):
        notify(f"Too few values to score: {few(picked(matching.samples, empty))}.")
    return matching.samples, found


def _tells(view: ViewResult, with_own: bool) -> bool:
    return bool(view.projection.shape[1] or (with_own and view.individual_scores.shape[1]))
