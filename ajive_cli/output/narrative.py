"""The record of a fit in plain sentences, for the terminal and for the report."""

from collections import defaultdict

from ajive_cli.errors import counted, few
from ajive_cli.model.orientation import OrientedBy
from ajive_cli.model.record import Record, Regime

_REGIMES = {
    Regime.MORE_VIEWS_HELP: "The error is mostly noise that more views, or more features, would average out.",
    Regime.PLATEAU: "The error is mostly a bias that noise causes: on this plateau, more views will not help.",
    Regime.THETA_TOO_SMALL: (
        "The next direction is shared about as well as noise lets one tell: θ is too small for this noise "
        "to separate shared from individual, so the joint rank is uncertain."
    ),
    Regime.NOISE_UNKNOWN: "The error cannot be estimated, since a view is too small to show its noise.",
    Regime.NOISELESS: "The views show no noise.",
}


def headline(record: Record) -> str:
    rank, scope = record.joint_rank, f"{len(record.views):,} views of {record.n_samples:,} samples"
    if rank == 0:
        return f"The {scope} share no component (joint rank 0)."
    return f"The {scope} share {counted(rank, 'component')} (joint rank {rank})."


def trust(record: Record) -> list[str]:
    """How far to trust the shared basis."""
    error, sentences = record.error, []
    if error.estimate is not None:
        sentences.append(f"Estimated error of the shared basis: {error.estimate:.2g} (0 is exact, 1 is unrelated).")
    if error.views_disagree:
        sentences.append(
            "The views disagree by more than their noise explains, as real data often does: they share these "
            "components only approximately" + (", and the estimate covers the noise alone." if sentences else ".")
        )
    if error.regime in _REGIMES and (not error.views_disagree or error.regime == Regime.THETA_TOO_SMALL):
        sentences.append(_REGIMES[error.regime])
    if record.bootstrap and record.bootstrap.stability:
        values = ", ".join(f"{value:.2f}" for value in record.bootstrap.stability)
        sentences.append(f"Stability of the joint components under resampling (1 is perfect): {values}.")
    if truth := record.truth:
        wrong_rank = "" if truth.joint_rank == record.joint_rank else f" (the true joint rank is {truth.joint_rank})"
        sentences.append(f"Error against the truth: {truth.error:.3g}{wrong_rank}.")
    return sentences


def partly_shared(record: Record) -> list[str]:
    if record.partial is None:
        return []
    found = [
        f"{counted(part.rank, 'component')} shared by {', '.join(part.views)} only ({', '.join(part.components)})."
        for part in record.partial
    ]
    return found or ["No component is shared by only some of the views."]


def orientations(record: Record) -> list[str]:
    """Which way the tables were found to lie, where their format does not settle it."""
    views = defaultdict(list)
    for view in record.views:
        if view.input.path and view.input.oriented_by != OrientedBy.FORMAT:
            views[view.input.samples_in, view.input.orientation_reason].append(view.name)
    return [f"In {few(names, 6)}, samples are in {axis} ({reason})." for (axis, reason), names in views.items()]
