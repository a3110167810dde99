"""A result in plain sentences, for the terminal and for the report."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ajive_cli.errors import few

Record = dict[str, Any]

#: Where sharing drops more than this share of the samples, --samples all is worth a mention.
_MANY_DROPPED = 0.1
_MOST_VIEWS_NOTED = 8

_REGIMES = {
    "more_views_help": "The error is mostly noise that more views, or more features, would average out.",
    "plateau": "The error is mostly a bias that noise causes: it is on the plateau, where more views will not help.",
    "theta_too_small": (
        "The next direction is shared about as well as noise lets one tell: θ is too small for this noise "
        "to separate shared from individual, so the joint rank is uncertain."
    ),
    "noise_unknown": "The error cannot be estimated, since a view is too small to show its noise.",
    "noiseless": "The views show no noise.",
}
_METHODS = {
    "ajive": "AJIVE (Feng et al. 2018; Yang and Ma)",
    "refined": "AJIVE (Feng et al. 2018; Yang and Ma), weighting each signal direction by its estimated reliability",
    "stacked": "the SVD of the concatenated views, each scaled to unit Frobenius norm",
    "jive": "JIVE (Lock et al. 2013) by alternating least squares, each view scaled to unit Frobenius norm",
    "oracle": "the oracle spectral estimator of Yang and Ma",
}
_RANK_RULES = {
    "screenot": "ScreeNOT (Donoho et al. 2023)",
    "gavish-donoho": "the optimal hard threshold (Gavish and Donoho 2014)",
    "elbow": "the profile-likelihood elbow (Zhu and Ghodsi 2006)",
    "permutation": "parallel analysis",
}
_JOINT_RULES = {
    "calibrated": "the Wedin and random-direction bounds, less a tail of components that the views agreed on much less",
    "wedin": "the Wedin and random-direction bounds",
    "strict": "the agreement expected under each view's noise",
    "permutation": "permuting each view's samples",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(record: Record) -> str:
    rank, scope = record["joint_rank"], f"{len(record['views']):,} views of {record['n_samples']:,} samples"
    if rank == 0:
        return f"The {scope} share no component (joint rank 0)."
    return f"The {scope} share {counted(rank, 'component')} (joint rank {rank})."


def trust(record: Record) -> list[str]:
    """How far to trust the shared basis."""
    error, sentences = record["error"], []
    if error["estimate"] is not None:
        sentences.append(f"Estimated error of the shared basis: {error['estimate']:.2g} (0 is exact, 1 is unrelated).")
    if error["views_disagree"]:
        sentences.append(
            "The views disagree by more than their noise explains, as real data often does: they share these "
            "components only approximately" + (", and the estimate covers the noise alone." if sentences else ".")
        )
    if error["regime"] in _REGIMES and (not error["views_disagree"] or error["regime"] == "theta_too_small"):
        sentences.append(_REGIMES[error["regime"]])
    if stability := record.get("bootstrap", {}).get("stability"):
        values = ", ".join(f"{value:.2f}" for value in stability)
        sentences.append(f"Stability of the joint components under resampling (1 is perfect): {values}.")
    if "truth" in record:
        rank = record["truth"]["joint_rank"]
        wrong_rank = "" if rank == record["joint_rank"] else f" (the true joint rank is {rank})"
        sentences.append(f"Error against the truth: {record['truth']['error']:.3g}{wrong_rank}.")
    return sentences


def partly_shared(record: Record) -> list[str]:
    if "partial" not in record:
        return []
    found = [
        f"{counted(part['rank'], 'component')} shared by {', '.join(part['views'])} only "
        f"({', '.join(part['components'])})."
        for part in record["partial"]
    ]
    return found or ["No component is shared by only some of the views."]


def orientations(record: Record) -> list[str]:
    """Which way the tables were found to lie, where their format does not settle it."""
    views = defaultdict(list)
    for view in record["views"]:
        source = view["input"]
        if source["path"] and not source["orientation_reason"].startswith("the rule for"):
            views[source["samples_in"], source["orientation_reason"]].append(view["name"])
    return [f"In {few(names, 6)}, samples are in {axis} ({reason})." for (axis, reason), names in views.items()]


def notes(record: Record) -> list[str]:
    """What was decided, left out or filled in on the way."""
    sentences = [*_fit_notes(record)]
    by_view = [own for view in record["views"] if (own := list(_view_notes(view)))]
    sentences += [sentence for own in by_view[:_MOST_VIEWS_NOTED] for sentence in own]
    if len(by_view) > _MOST_VIEWS_NOTED:
        sentences.append(f"diagnostics.json has notes like these on {len(by_view) - _MOST_VIEWS_NOTED:,} more views.")
    return sentences


def methods_paragraph(record: Record) -> str:
    options, views = record["options"], record["views"]
    listed = len(views) <= _MOST_VIEWS_NOTED

    def each(key: str) -> str:
        values = [view[key] for view in views]
        return ", ".join(f"{value:,}" for value in values) if listed else f"{min(values):,} to {max(values):,}"

    names = f"{', '.join(view['name'] for view in views)}, with " if listed else ""
    transforms = sorted({view["transform"] for view in views} - {"none"})
    steps = {
        f"transformed where noted ({', '.join(transforms)})": transforms,
        "reduced to the most variable": options["top_features"],
        "centred": options["center"],
        "scaled to unit variance": options["scale"],
    }
    sentences = [
        f"{len(views)} views ({names}{each('n_features')} features) of {record['n_samples']:,} samples were "
        f"decomposed into joint and individual variation with ajive {record['ajive_version']}, "
        f"using {_described(_METHODS, record['method'])}.",
        f"Features were {' and '.join(step for step, done in steps.items() if done) or 'used as given'}.",
    ]
    if any(view["missing_share"] for view in views) or options["robust"]:
        cells = "Missing and outlying cells" if options["robust"] else "Missing cells"
        sentences.append(f"{cells} were filled by iterating a shrunken low-rank fit.")
    given = options["signal_ranks"] or (options["r"] is not None and options["individual_ranks"])
    how = "set by hand" if given and None not in given else f"chosen by {_described(_RANK_RULES, options['rank_rule'])}"
    sentences.append(f"Signal ranks ({each('signal_rank')}) were {how}.")
    fixed = options["r"] is not None or (options["signal_ranks"] and options["individual_ranks"])
    how = "set by hand" if fixed else f"chosen by {_described(_JOINT_RULES, options['joint_rule'])}"
    sentences.append(
        f"The joint rank ({record['joint_rank']}) was {how}; individual ranks were {each('individual_rank')}."
    )
    return " ".join(sentences)


def _described(descriptions: dict[str, str], name: str) -> str:
    return descriptions.get(name, f"its {name!r} procedure")


def _fit_notes(record: Record) -> Iterator[str]:
    options, views = record["options"], record["views"]
    if record["matched_by"] == "position":
        yield "Samples were matched by position, since not every view has ids."
    unshared = {label for view in views for label in _unshared(view)}
    if options["samples"] == "shared" and len(unshared) > _MANY_DROPPED * (len(unshared) + record["n_samples"]):
        yield f"{len(unshared):,} samples are not in every view. --samples all would fit them too."
    if record["method"] in ("stacked", "jive"):
        yield f"For --method {record['method']}, each view was given unit Frobenius norm."
    if not record["converged"]:
        yield "The alternating least squares had not converged at its limit of steps."
    if record.get("partial_search_bounded"):
        yield "The search for subsets reached its bound: only those that pairs of views suggested were tried."
    for number, candidate in enumerate((one for one in record["candidates"] if one["joint"]), start=1):
        if candidate["faint_in"]:
            yield f"joint{number} is no stronger than noise in {few(candidate['faint_in'])}; --r kept it."


def _unshared(view: Record) -> Iterator[str]:
    for entry in view["left_out"]:
        if entry["reason"] == "not in every view":
            yield from entry["labels"]


def _view_notes(view: Record) -> Iterator[str]:
    name = view["name"]
    for entry in view["left_out"]:
        labels = entry["labels"]
        yield f"{name}: {counted(len(labels), entry['kind'])} left out, {entry['reason']}: {few(labels)}."
    if view["missing_share"]:
        yield f"{name}: {view['missing_share']:.1%} of the cells were missing, and were filled."
    if outliers := view.get("outliers"):
        samples = f"; many of them in {few(outliers['samples'])}" if outliers["samples"] else ""
        yield f"{name}: {counted(outliers['cells'], 'cell')} distrusted{samples}."
    if view["signal_rank"] >= min(view["n_features"], view["n_samples"] - 1):
        yield f"{name} is too small to show its noise, so all of it counts as signal."
    if view["signal_rank"] == 0:
        yield f"{name} shows nothing above its noise, so it took no part in finding the shared components."
    if view["input"]["format"] == "ajive summary":
        yield f"{name} is a summary, so it has scores but no loadings."
