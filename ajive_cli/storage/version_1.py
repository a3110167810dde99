"""Format version 1 in today's terms. It gave causes only in words and ranks without reasons, so both are derived."""

from typing import Any

Json = dict[str, Any]

_SUMMARY = "ajive summary"
_CAUSES = {
    "annotation": "annotation",
    "above the table": "title",
    "a note": "note",
    "a total": "total",
    "empty": "blank",
    "not in --keep": "not_kept",
    "not in every view": "not_shared",
    "empty or nearly so in this view": "nearly_empty",
    "outlying in most of its cells": "outlying",
    "too few values": "too_few_values",
    "constant": "constant",
}
#: Transforms whose names have since gone to another formula.
_STEPS = {"clr": "clr-log1p"}
_ORIENTED_BY = {"--samples-in": "option", "the rule for": "format", "the default": "default"}


def upgraded_diagnostics(old: Json) -> Json:
    options = old["options"]
    asked = [_asked(options, place) for place in range(len(old["views"]))]
    implied = not options["partial"] and any(None not in pair for pair in asked)
    joint_given = options["r"] is not None or implied
    views = [_upgraded_view(view, old, *pair, joint_given) for view, pair in zip(old["views"], asked, strict=True)]
    return old | {
        "joint_rank_reason": "given" if joint_given else "rule",
        "views": views,
        "options": options | {"weights": "none"},
    }


def recipe_steps(old: Json) -> list[list[str]]:
    return [
        [] if view["input"]["format"] == _SUMMARY else [_STEPS.get(view["transform"], view["transform"]), "standardise"]
        for view in old["views"]
    ]


def upgraded_provenance(about: Json) -> Json:
    """Of a summary. The rule behind its rank was not stored, and is taken for the default of that time."""
    arguments = about["provenance"]["arguments"]
    rank = {"value": about["rank"], "reason": "rule"}
    return about["provenance"] | {
        "unit": about["unit"],
        "filled_at": None if about["rank"] is None else {"rule": "screenot", "rank": rank},
        "id_pattern": arguments[arguments.index("--id-pattern") + 1] if "--id-pattern" in arguments else None,
    }


def _asked(options: Json, place: int) -> tuple[int | None, int | None]:
    """The signal rank and the individual rank that were given for a view."""
    signal, individual = (options[name] or [None] for name in ("signal_ranks", "individual_ranks"))
    return signal[place % len(signal)], individual[place % len(individual)]


def _upgraded_view(view: Json, old: Json, signal: int | None, individual: int | None, joint_given: bool) -> Json:
    options, source = old["options"], view["input"]
    # Without --partial, any two ranks gave the third.
    derives = joint_given and not options["partial"]
    least = max(old["joint_rank"] if joint_given else 0, individual or 0)
    signal_given = signal is not None or (derives and individual is not None)
    individual_reason = "remainder" if derives and signal is not None else "threshold"
    tops = options["top_features"] or {}
    oriented_by = (code for start, code in _ORIENTED_BY.items() if source["orientation_reason"].startswith(start))
    return view | {
        "signal_rank_reason": "given" if signal_given else _signal_rank_reason(view, options, least),
        "individual_rank_reason": individual_reason if individual is None else "given",
        "scaled": options["scale"],
        "top_features": tops.get(view["name"], tops.get("")),
        "input": source | {"is_summary": source["format"] == _SUMMARY, "oriented_by": next(oriented_by, "labels")},
        "left_out": [entry | {"cause": _CAUSES.get(entry["reason"], "less_variable")} for entry in view["left_out"]],
        "respelt": {},
    }


def _signal_rank_reason(view: Json, options: Json, least: int) -> str:
    rank, short_side = view["signal_rank"], min(view["n_features"], view["n_samples"] - options["center"])
    if rank == options["max_rank"]:
        return "capped"
    if rank == least > 0:
        return "raised"
    if rank == short_side:
        return "too_small"
    if view["noise_sd"] == 0:
        return "noiseless"
    return "few_samples" if short_side <= 10 and options["rank_rule"] == "screenot" else "rule"
