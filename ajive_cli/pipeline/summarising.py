"""Stage 1 of one view on its own, as a file that `fit` takes in the view's place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ajive_cli.errors import DataError, UsageError, few, paste
from ajive_cli.linalg.budget import Budget
from ajive_cli.model.summary import SUMMARY_VERSION
from ajive_cli.model.view import View
from ajive_cli.options.groups import Options, flag_of
from ajive_cli.pipeline.per_view import summarise_views
from ajive_cli.pipeline.reading import oriented, prepared_cohort, read
from ajive_cli.prepare.prepared import Prepared
from ajive_cli.ranks.requests import requests
from ajive_cli.storage import own_files

#: Of a wide view with at most this many samples, all the vectors are stored, and a fit loses nothing.
_MOST_SAMPLES_COMPLETE = 1000
_SPARE_VECTORS = 20


def summarize(path: Path, source: Any, options: Options, vectors: int | None, budget: Budget) -> None:
    view = _one_view(read(source, budget), options)
    asked = requests(options.ranks, [view.name])
    cohort = prepared_cohort([view], asked, options, budget)
    (done,) = summarise_views(cohort.views, asked, options, vectors or _SPARE_VECTORS)
    summary, prepared = done.summary, done.prepared
    complete = len(cohort.samples) <= min(_MOST_SAMPLES_COMPLETE, summary.n_features)
    count = vectors or (len(summary.spectrum) if complete else 2 * done.rank + _SPARE_VECTORS)
    with own_files.created(path, own_files.SUMMARY, SUMMARY_VERSION) as file:
        file["basis"], file["spectrum"] = summary.basis[:, :count], summary.spectrum
        if not cohort.by_position or prepared.wild_samples:
            own_files.write_labels(file, "samples", cohort.samples_of(prepared))
        numbers = {name: getattr(summary, name) for name in ("n_features", "sum_of_squares", "centred", "capacity")}
        rank = prepared.repair.rank if prepared.repair else None
        about = {"name": view.name, **numbers, "rank": rank, "unit": prepared.recipe.unit}
        own_files.write_json(file, "about", about | {"provenance": _provenance(prepared, options, vectors)})


def _one_view(views: Sequence[View], options: Options) -> View:
    if len(views) != 1:
        raise UsageError(f"A summary is of one view. Name one of {few([view.place for view in views], 8)}.")
    (view,) = oriented(views, options.read, decide=False)
    if view.summary:
        raise DataError(f"{view.place} is a summary already. Name the data that it was made from.")
    if view.samples_in is None:
        raise DataError(
            f"{view.place}: nothing says which way this table lies, and there is no other view to compare it with. "
            f"Add {paste('--samples-in', 'rows')} or {paste('--samples-in', 'columns')}."
        )
    return view


def _provenance(prepared: Prepared, options: Options, vectors: int | None) -> dict[str, Any]:
    values, view = options.values, prepared.view
    settings = {
        "center": values.center,
        "scale": values.scale,
        "robust": values.robust,
        "transform": prepared.recipe.transform,
        "top_features": next(iter((values.top_features or {}).values()), None),
    }
    # Enough to make the summary again. The file's folder is left out: summaries travel.
    arguments = [f"{view.name}={Path(view.path or 'VIEW').name}" + (f"::{view.key}" if view.key else "")]
    arguments += [flag_of(name) for name in ("scale", "robust") if settings[name]] + ["--no-center"] * (
        not values.center
    )
    others = {
        "transform": values.transform and settings["transform"],
        "top_features": settings["top_features"],
        "samples_in": options.read.samples_in and view.samples_in,
        "id_pattern": options.read.id_pattern,
        "vectors": vectors,
    }
    arguments += [word for name, value in others.items() if value for word in (flag_of(name), str(value))]
    missing_share = 1 - prepared.observed_share
    return settings | {"missing_share": missing_share, "fingerprint": prepared.fingerprint, "arguments": arguments}
