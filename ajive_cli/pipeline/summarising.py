"""Stage 1 of one view on its own, as a file that `fit` takes in the view's place."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ajive_cli.errors import DataError, UsageError, few, paste
from ajive_cli.linalg.budget import Budget
from ajive_cli.model.json_form import path_text
from ajive_cli.model.summary import Provenance
from ajive_cli.model.view import Input, SummaryInput, View
from ajive_cli.options.groups import Options, RankOptions, flag_of
from ajive_cli.pipeline.first_stage import first_stage
from ajive_cli.pipeline.reading import oriented, prepared_cohort, read
from ajive_cli.prepare.prepared import Member
from ajive_cli.ranks.requests import requests
from ajive_cli.ranks.signal.width import wide_rank
from ajive_cli.samples.matching import Matching
from ajive_cli.samples.screening.screen import screened
from ajive_cli.storage.summary_file import write_summary

#: Of a wide view with at most this many samples, all the vectors are stored, and a fit loses nothing.
_MOST_SAMPLES_COMPLETE = 1000
_SPARE_VECTORS = 20


def summarize(path: Path, source: Any, options: Options, vectors: int | None, budget: Budget) -> Matching:
    view = _one_view(read(source, options.read, budget), options)
    asked = requests(options.ranks, [view.name])
    cohort = prepared_cohort([view], asked, options, budget)
    (done,) = first_stage(cohort, asked, options, budget, vectors or _SPARE_VECTORS).views
    summary, member, rank = done.summary, done.member, done.rank.value
    complete = len(cohort.samples) <= min(_MOST_SAMPLES_COMPLETE, summary.n_features)
    count = vectors or (
        len(summary.spectrum) if complete else max(2 * rank + _SPARE_VECTORS, wide_rank(done.scree, rank))
    )
    has_ids = not cohort.matching.by_position or member.wild_samples
    stored = SummaryInput(
        name=view.name,
        samples=cohort.samples_of(member) if has_ids else None,
        summary=replace(summary, basis=summary.basis[:, :count]),
        provenance=_provenance(member, options, vectors),
        covariates=member.covariates,
    )
    write_summary(path, stored)
    return cohort.matching


def _one_view(views: Sequence[Input], options: Options) -> View:
    if len(views) != 1:
        raise UsageError(f"A summary is of one view. Name one of {few([view.place for view in views], 8)}.")
    (view,) = screened(oriented(views, options.read, decide=False), options.read.id_pattern)
    if not isinstance(view, View):
        raise DataError(f"{view.place} is a summary already. Name the data that it was made from.")
    if view.samples_in is None:
        raise DataError(
            f"{view.place}: nothing says which way this table lies, and there is no other view to compare it with. "
            f"Add {paste('--samples-in', 'rows')} or {paste('--samples-in', 'columns')}."
        )
    return view


def _provenance(member: Member, options: Options, vectors: int | None) -> Provenance:
    treatment = member.treatment
    return Provenance(
        center=treatment.centre,
        scale=treatment.scale,
        robust=options.values.robust,
        transform=treatment.transform,
        kind=treatment.kind,
        adjusted=member.adjustment,
        top_features=treatment.top_features,
        missing_share=1 - member.observed_share,
        filled_at=member.repair.filled_at if member.repair else None,
        unit=member.unit,
        fingerprint=member.fingerprint,
        id_pattern=options.read.id_pattern,
        weights=options.values.weights,
        arguments=_arguments(member, options, vectors),
    )


def _arguments(member: Member, options: Options, vectors: int | None) -> list[str]:
    """Enough to make the summary again. The file's folder is left out: summaries travel."""
    view, treatment = member.view, member.treatment
    switches = {"--scale": treatment.scale, "--robust": options.values.robust, "--no-center": not treatment.centre}
    values = {
        "transform": treatment.kind is None and treatment.transform,
        "annotations": isinstance(table := options.design.annotations, str | Path) and Path(path_text(table)).name,
        "adjust": ",".join(column for own in (options.design.adjust or {}).values() for column in own),
        "top_features": treatment.top_features,
        "rank_rule": options.ranks.rank_rule != RankOptions().rank_rule and options.ranks.rank_rule,
        "weights": options.values.weights == "none" and "none",
        "samples_in": options.read.samples_in and view.samples_in,
        "id_pattern": options.read.id_pattern,
        **vars(view.hints),
        "long": ",".join(view.hints.long or ()),
        "missing": None,
        "vectors": vectors,
    }
    return [
        f"{view.name}={Path(path_text(view.path or 'VIEW')).name}" + (f"::{view.key}" if view.key else ""),
        *(flag for flag, given in switches.items() if given),
        *(word for name, value in values.items() if value for word in (flag_of(name), str(value))),
        *(f"--missing={value}" for value in view.hints.missing or ()),
    ]
