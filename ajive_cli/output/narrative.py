"""The record of a fit in plain sentences, for the terminal and for the report."""

from collections import defaultdict
from collections.abc import Iterator

from ajive_cli.errors import counted, few
from ajive_cli.model.orientation import OrientedBy
from ajive_cli.model.record import Component, RankReason, Record, Regime, Technical

#: Among this many samples, a component of which one holds this share is that sample's.
_MANY_SAMPLES, _ONE_SAMPLE = 20, 0.4
_STABLE, _SMALL_THETA, _OVERLAPPING = 0.8, 0.05, 0.01
_MOST_RANKS_SHOWN = 8

_TECHNICAL = {Technical.TOTAL: "total", Technical.MEAN: "mean", Technical.GAPS: "share of gaps"}
_REGIMES = {
    Regime.NO_GAP: "The spectra have no gap, so sharing fades gradually: judge each component by its agreement.",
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


def evidence_table(record: Record) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each joint component."""
    header = ["component", "held-out agreement", "p", "largest sample"]
    rows = [
        [one.component, f"{one.agreement:.2f}", p_value(one.p), f"{one.largest_sample_share:.0%}"]
        for one in record.components
    ]
    if (bootstrap := record.bootstrap) and bootstrap.axis_stability:
        header += ["axis stability", "span stability"]
        for row, axis, span in zip(rows, bootstrap.axis_stability, bootstrap.stability, strict=True):
            row += [f"{axis:.2f}", f"{span:.2f}"]
    return header, rows


def views_table(record: Record) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each view."""
    parts = ("joint", *(["partial"] if record.partial else []), "individual", "residual")
    header = ["view", "features", "signal rank", "individual rank", *(f"{part} variance" for part in parts)]
    rows = [
        [
            view.name,
            *(f"{count:,}" for count in (view.n_features, view.signal_rank, view.individual_rank)),
            *(f"{view.variance.parts.get(part, 0):.1%}" for part in parts),
            f"{view.noise_sd:.3g}",
            "-" if view.signal_to_noise is None else f"{view.signal_to_noise:.3g}",
        ]
        for view in record.views
    ]
    return [*header, "noise sd", "SNR"], rows


def reading_the_evidence(record: Record) -> list[str]:
    """What the table of evidence means, and what in it calls for care. For a joint rank of 0, what was tested."""
    if record.joint_rank == 0:
        return [_what_was_tested(record)]
    if not record.components:  # A result of format version 1.
        values = ", ".join(f"{value:.2f}" for value in record.bootstrap.stability) if record.bootstrap else ""
        return [f"Stability of the components' span under resampling (1 is perfect): {values}."] if values else []
    sentences = ["Agreement is the correlation between the views' own scores in held-out samples."]
    sentences += [sentence for one in record.components for sentence in cautions(record, one)]
    if record.bootstrap:
        pairs = zip(record.components, record.bootstrap.axis_stability, record.bootstrap.stability, strict=True)
        if turning := [one.component for one, axis, span in pairs if axis < _STABLE <= span]:
            sentences.append(
                f"Under resampling, {few(turning, 6)} stay in the joint space but turn within it: "
                "read them together with their neighbours, not one by one."
            )
    return sentences


def cautions(record: Record, one: Component) -> Iterator[str]:
    if one.largest_sample_share > _ONE_SAMPLE and record.n_samples >= _MANY_SAMPLES:
        yield f"{one.component} is mostly one sample, {one.largest_sample!r}: check it."
    if one.technical:
        measure = _TECHNICAL[one.technical]
        yield f"{one.component} may be technical: it is mostly each sample's {measure} in {one.technical_in}."


def _what_was_tested(record: Record) -> str:
    with_signal = [view for view in record.views if view.signal_rank]
    if record.joint_rank_reason == RankReason.GIVEN:
        return "That rank was given, so nothing was tested."
    if len(with_signal) < 2 or not record.candidates:
        return "Fewer than two views have anything above their noise, so there was nothing to compare."
    ranks = ", ".join(str(view.signal_rank) for view in with_signal[:_MOST_RANKS_SHOWN])
    ranks += ", …" if len(with_signal) > _MOST_RANKS_SHOWN else ""
    tested, p = f"The views' leading components ({ranks}) were compared", record.candidates[0].p
    if p is None:
        return f"{tested}, and no direction passed the joint rule."
    if p >= _OVERLAPPING:
        alone = ", or fit only the samples that all views have" if record.options.samples.samples == "all" else ""
        check = "" if record.shared_by_some else f" If you expected more, check that the sample ids are right{alone}."
        return f"{tested}, and not every view overlaps with the rest clearly beyond chance (p = {p_value(p)}).{check}"
    return (
        f"{tested}. They overlap beyond chance (p = {p_value(p)}), but no direction is shared closely enough, by "
        "every view and by more than one sample. --r 1 would fit the closest."
    )


def p_value(p: float) -> str:
    return f"{p:.2g}" if p >= 0.001 else f"{p:.0e}"


def trust(record: Record) -> list[str]:
    """θ and the error estimate, each with what it means for this fit."""
    error, sentences = record.error, []
    if any(view.individual_rank for view in record.views):
        meaning = "close enough to pass for joint ones" if record.theta < _SMALL_THETA else "distinct from each other"
        sentences.append(f"The individual parts are {meaning} (θ = {record.theta:.3g}; at 0 they coincide).")
    if error.estimate is not None:
        scope = "that noise alone gives" if error.views_disagree or error.regime == Regime.NO_GAP else "of"
        sentences.append(
            f"Estimated error {scope} the shared basis: {error.estimate:.2g} (0 is exact, 1 is unrelated)."
        )
    if error.regime in _REGIMES and (
        not error.views_disagree or error.regime in (Regime.THETA_TOO_SMALL, Regime.NO_GAP)
    ):
        sentences.append(_REGIMES[error.regime])
    if truth := record.truth:
        wrong_rank = "" if truth.joint_rank == record.joint_rank else f" (the true joint rank is {truth.joint_rank})"
        sentences.append(f"Error against the truth: {truth.error:.3g}{wrong_rank}.")
    return sentences


def partly_shared(record: Record) -> list[str]:
    if record.partial is None:
        more = "more " if record.joint_rank else ""
        hints = [
            f"{', '.join(one.views)} share {counted(one.rank, f'{more}component')}" for one in record.shared_by_some
        ]
        return [f"Without the other views, {'; '.join(hints)}. Add --partial to fit those."] if hints else []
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
