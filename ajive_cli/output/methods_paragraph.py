"""The paragraph that users paste into a paper. Every clause rests on a reason in the record, so that it is true."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ajive_cli.model.record import RankReason, Record, ViewRecord
from ajive_cli.options.choices import logs_of_counts
from ajive_cli.output.notes import columns_in_words

_MOST_VIEWS_LISTED = 8

_METHODS = {
    "ajive": "AJIVE (Feng et al. 2018; Yang and Ma)",
    "refined": "AJIVE (Feng et al. 2018; Yang and Ma), weighting each signal direction by its estimated reliability",
    "stacked": "the SVD of the concatenated views, each scaled to unit Frobenius norm",
    "jive": "JIVE (Lock et al. 2013) by alternating least squares, each view scaled to unit Frobenius norm",
    "oracle": "the oracle spectral estimator of Yang and Ma",
}
_RANK_RULES = {
    "auto": "ScreeNOT (Donoho et al. 2023)",
    "screenot": "ScreeNOT (Donoho et al. 2023)",
    "gavish-donoho": "the optimal hard threshold (Gavish and Donoho 2014)",
    "elbow": "the profile-likelihood elbow (Zhu and Ghodsi 2006), up to the optimal hard threshold's rank",
    "permutation": "parallel analysis",
}
_TRANSFORMS = {
    "counts": "normalised to the median total, logged (log1p), corrected for the Poisson expectation at each depth",
    "log": "logged with zeros taken as missing",
}
_CALIBRATED = "the Wedin and random-direction bounds, less a tail of components that the views agreed on much less"
_BY_CHANCE = "sequential tests of each view's overlap with the others against chance (Pillai's trace)"
_JOINT_RULES = {
    "auto": _CALIBRATED,
    "calibrated": _CALIBRATED,
    "wedin": "the Wedin and random-direction bounds",
    "strict": "the agreement expected under each view's noise",
    "permutation": "permuting each view's samples",
}
_REASONS = {
    RankReason.GIVEN: "set by hand",
    RankReason.WIDENED: (
        "the optimal hard threshold's rank (Gavish and Donoho 2014; at most 50), or √n (at most 20) if more, "
        "as the further directions overlapped with the other views"
    ),
    RankReason.BEYOND_CHANCE: f"chosen by {_BY_CHANCE}",
    RankReason.CAPPED: "at an upper limit that was set by hand",
    RankReason.RAISED: "the least that the ranks set by hand allow",
    RankReason.TOO_SMALL: "the full rank of a view too small to show its noise",
    RankReason.NOISELESS: "the numerical rank of a view without noise",
    RankReason.FEW_SAMPLES: f"chosen by {_RANK_RULES['gavish-donoho']}",
    RankReason.SHEER_DROP: "placed at a sheer drop in the singular values",
    RankReason.REMAINDER: "the signal rank less the shared components",
    RankReason.THRESHOLD: "the number of components left above the signal threshold",
}


def methods_paragraph(record: Record) -> str:
    views, options = record.views, record.options
    names = f"{', '.join(view.name for view in views)}, with " if len(views) <= _MOST_VIEWS_LISTED else ""
    by_rule = f"chosen by {_RANK_RULES[options.ranks.rank_rule]}"
    joint = _REASONS.get(record.joint_rank_reason) or f"chosen by {_JOINT_RULES[options.ranks.joint_rule]}"
    if options.ranks.joint_rule == "auto" and record.joint_rank_reason != RankReason.GIVEN:
        counted = logs_of_counts(view.transform for view in views)
        joint += ", not counting a tail that only the curvature of the logarithm would explain" if counted else ""
    sentences = [
        f"{len(views)} views ({names}{_each([view.n_features for view in views])} features) of "
        f"{record.n_samples:,} samples were decomposed into joint and individual variation with "
        f"ajive {record.ajive_version}, using {_METHODS[record.method]}.",
        f"Features were {_by_view(views, lambda view: _preparation(view, options.values.center))}.",
        *_incomplete_data(record),
        *_samples(record),
        f"Signal ranks ({_each([view.signal_rank for view in views])}) were "
        f"{_by_view(views, lambda view: _REASONS.get(view.signal_rank_reason, by_rule))}.",
        f"The joint rank ({record.joint_rank}) was {joint}.",
        *_subsets(record),
        f"Individual ranks ({_each([view.individual_rank for view in views])}) were "
        f"{_by_view(views, lambda view: _REASONS[view.individual_rank_reason])}.",
    ]
    return " ".join(sentences)


def _each(values: Sequence[int]) -> str:
    if len(values) > _MOST_VIEWS_LISTED:
        return f"{min(values):,} to {max(values):,}"
    return ", ".join(f"{value:,}" for value in values)


def _by_view(views: Sequence[ViewRecord], phrase: Callable[[ViewRecord], str]) -> str:
    """One phrase if it holds for all the views; otherwise each with the views that it holds for."""
    groups = defaultdict(list)
    for view in views:
        groups[phrase(view)].append(view.name)
    if len(groups) == 1:
        return next(iter(groups))
    return "; ".join(f"{words} in {_listed(names)}" for words, names in groups.items())


def _listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_VIEWS_LISTED:
        return f"{len(words):,} views"
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _preparation(view: ViewRecord, centred: bool) -> str:
    steps = {
        _TRANSFORMS.get(view.transform, f"transformed by {view.transform}"): view.transform != "none",
        f"reduced to the {view.n_features:,} most variable": view.top_features == view.n_features,
        "centred": centred,
        "scaled to unit variance": view.scaled,
    }
    if view.adjusted:
        steps[f"adjusted by linear regression for {columns_in_words(view.adjusted)}"] = True
    return _listed([step for step, done in steps.items() if done] or ["used as given"])


def _incomplete_data(record: Record) -> Iterator[str]:
    robust = any(view.outliers for view in record.views)
    if robust or any(view.missing_share for view in record.views):
        cells = "Missing and outlying cells" if robust else "Missing cells"
        yield f"{cells} were filled by iterating a shrunken low-rank fit."
    if any(view.n_samples < record.n_samples for view in record.views):
        held = _each([view.n_samples for view in record.views])
        yield f"The views held {held} of the samples, and each sample was scored from the views that held it."


def _samples(record: Record) -> Iterator[str]:
    if weighted := [view.name for view in record.views if view.noisiest]:
        yield (
            f"In {_listed(weighted)}, samples were weighted by the inverse of their noise variance, estimated from "
            "leave-one-out ridge residuals (after Landa and Kluger 2023)."
        )
    if record.n_subjects:
        yield f"Chance was judged by giving random signs to the samples of each of {record.n_subjects:,} subjects."
    if record.replicates:
        yield f"Near-identical samples ({record.replicates.groups:,} groups) counted once a group against chance."


def _subsets(record: Record) -> Iterator[str]:
    if record.partial is not None:
        count = sum(part.rank for part in record.partial)
        rule = _JOINT_RULES[record.options.ranks.joint_rule]
        if record.options.ranks.joint_rule == "auto":
            rule = f"Wedin's bound where each spectrum had a gap, and otherwise by {_BY_CHANCE}"
        yield f"Components shared by only some views ({count}) were chosen by {rule}."
