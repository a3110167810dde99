"""A summary file in a view's place: it was prepared where it was made, and can only be reordered."""

from collections.abc import Sequence
from dataclasses import replace

from ajive_cli.errors import DataError, UsageError, few, paste
from ajive_cli.linalg.source import Array
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.view import SummaryInput
from ajive_cli.options.groups import ValueOptions, flag_of
from ajive_cli.options.parsers import EVERY_VIEW
from ajive_cli.prepare.prepared import Presummarised, Repair, Treatment


def prepare_stored(
    view: SummaryInput, order: Array, space: SampleSpace, samples: Sequence[str], values: ValueOptions
) -> Presummarised:
    """`order` has the summary's row for each of `samples`."""
    made, summary, weights = view.provenance, view.summary, view.summary.space.weights
    if len(samples) != view.shape[0]:
        raise DataError(
            f"{view.place} summarises {view.shape[0]:,} samples, but {len(samples):,} are matched "
            f"({few(samples)}), and a summary cannot be subset. List the matched ids in keep.txt "
            "(`ajive inspect VIEW... --shared-ids > keep.txt`), and where the data is, rerun: "
            f"{paste('ajive', 'summarize', *made.arguments, '--keep', 'keep.txt', '-o', view.path, '--force')}"
        )
    _check_options(view, values)
    return Presummarised(
        view=view,
        space=space,
        treatment=Treatment(made.center, made.scale, made.transform, made.top_features, made.kind),
        covariates=[one.of(order) for one in view.covariates],
        adjusted_variance=made.adjusted.variance if made.adjusted else 0,
        unit=made.unit,
        fingerprint=made.fingerprint,
        repair=Repair(made.filled_at, made.missing_share) if made.missing_share or made.filled_at else None,
        n_features=summary.n_features,
        distinct_features=summary.capacity,
        summary=replace(
            summary, basis=summary.basis[order], space=space.with_weights(None if weights is None else weights[order])
        ),
        weighed=made.weights == "auto",
    )


def _check_options(view: SummaryInput, values: ValueOptions) -> None:
    """Options on the values cannot reach into a summary, so any that are given must be the ones it was made with."""
    asked: dict[str, object] = {"center": values.center}
    asked |= {name: True for name in ("scale", "robust") if getattr(values, name)}
    if view.name in (values.scale_view or ()):
        asked["scale"] = True
    if view.summary.space.weights is not None:
        asked["weights"] = values.weights
    for name in ("transform", "top_features"):
        given = getattr(values, name) or {}
        if (value := given.get(view.name, given.get(EVERY_VIEW))) not in (None, "auto"):
            asked[name] = value
    for name, value in asked.items():
        if getattr(view.provenance, name) != value:
            raise UsageError(
                f"{view.place} is a summary, made with another setting of {flag_of(name)} than this run's. "
                "Give that option to `ajive summarize`, or leave it out here."
            )
