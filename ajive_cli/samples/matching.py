"""Which row of each view is which sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import LeftOut, View
from ajive_cli.samples.axes import OTHER
from ajive_cli.samples.ids import comparable, match_ids, prefix_pattern, repeated, shortened
from ajive_cli.samples.orientation import samples_in_option
from ajive_cli.samples.positions import ids_by_position, with_numbers_as_ids

__all__ = ["Matching", "match_ids", "match_samples"]

_MOST_VIEWS_SHOWN = 6


@dataclass(frozen=True)
class Matching:
    samples: list[str]
    #: For each view, the ascending rows of its source that take part, and their indices in `samples`.
    rows: list[Array]
    positions: list[Array]
    left_out: list[list[LeftOut]]
    by_position: bool


def match_samples(
    views: Sequence[View],
    *,
    union: bool = False,
    keep: Sequence[str] | None = None,
    id_pattern: str | None = None,
    absent: Mapping[str, Array] | None = None,
) -> Matching:
    """Match the samples that every view has or, with `union`, that any has.

    `absent` gives, by view name, rows that hold no value and so count as not in that view.
    """
    own_ids = with_numbers_as_ids(views, [_checked_ids(view, id_pattern) for view in views])
    by_position = None in own_ids
    ids = ids_by_position(views, own_ids, keep) if by_position else [own for own in own_ids if own]
    *keys, kept_keys = comparable([*ids, ids[0] if keep is None else shortened(keep, id_pattern)])
    codes, names, numbers = _numbered(ids, keys)
    if not union and np.bincount(np.concatenate(codes)).max() < len(views):
        raise _nothing_in_common(views, ids)

    present = [np.ones(len(own), dtype=bool) for own in ids]
    for view, mask in zip(views, present, strict=True):
        mask[(absent or {}).get(view.name, [])] = False
    held = np.concatenate([code[mask] for code, mask in zip(codes, present, strict=True)])
    enough = np.bincount(held, minlength=len(names)) >= (1 if union else len(views))
    wanted = np.full(len(names), keep is None)
    if keep is not None:
        wanted[[numbers[key] for key in kept_keys if key in numbers]] = True
    chosen = enough & wanted
    if not chosen.any():
        raise _none_left(names, enough, keep)

    position = np.cumsum(chosen) - 1
    rows = [np.flatnonzero(chosen[code] & mask) for code, mask in zip(codes, present, strict=True)]
    return Matching(
        samples=[names[code] for code in np.flatnonzero(chosen).tolist()],
        rows=rows,
        positions=[position[code[own]] for code, own in zip(codes, rows, strict=True)],
        left_out=[
            _left_out(own, mask, wanted[code], enough[code]) if len(taken) < len(own) else []
            for own, mask, code, taken in zip(ids, present, codes, rows, strict=True)
        ],
        by_position=by_position,
    )


def _checked_ids(view: View, id_pattern: str | None) -> Sequence[str] | None:
    if view.samples is None:
        return None
    originals = [label.strip() for label in view.samples]
    if "" in originals:
        raise DataError(f"{view.place}: sample {originals.index('') + 1} has no id. Name it, or remove it.")
    if repeats := repeated(originals):
        raise DataError(
            f"{view.place}: the sample id {few(repeats)} is repeated. Rename or remove the repeats; "
            f"if these are features, pass {_other_axis(view)}."
        )
    ids = shortened(originals, id_pattern)
    if id_pattern and (repeats := repeated(ids)):
        merged = [label for label, short in zip(originals, ids, strict=True) if short == repeats[0]]
        raise DataError(
            f"{view.place}: --id-pattern turns {few(merged)} into the one id {repeats[0]!r}. "
            "Give a pattern that keeps more of each id, or remove all but one of them."
        )
    return ids


def _numbered(
    ids: Sequence[Sequence[str]], keys: Sequence[Sequence[str]]
) -> tuple[list[Array], list[str], dict[str, int]]:
    """Number the samples as they come: each view's numbers, each number's id, each key's number."""
    numbers: dict[str, int] = {}
    codes: list[Array] = []
    names: list[str] = []
    for own_ids, own_keys in zip(ids, keys, strict=True):
        if codes and own_keys == keys[0]:
            codes.append(codes[0])
            continue
        codes.append(np.array([numbers.setdefault(key, len(numbers)) for key in own_keys]))
        names += [own_ids[row] for row in np.flatnonzero(codes[-1] >= len(names)).tolist()]
    return codes, names, numbers


def _left_out(ids: Sequence[str], present: Array, wanted: Array, enough: Array) -> list[LeftOut]:
    reasons = {
        "not in --keep": ~wanted,
        "empty or nearly so in this view": wanted & ~present,
        "not in every view": wanted & present & ~enough,
    }
    return [
        LeftOut("sample", reason, [ids[row] for row in np.flatnonzero(mask).tolist()])
        for reason, mask in reasons.items()
        if mask.any()
    ]


def _nothing_in_common(views: Sequence[View], ids: Sequence[Sequence[str]]) -> DataError:
    lines = ["No sample id is in every view."]
    lines += [f"  {view.place}: {few(own)}" for view, own in zip(views[:_MOST_VIEWS_SHOWN], ids, strict=False)]
    if found := prefix_pattern([view.samples or own for view, own in zip(views, ids, strict=True)]):
        pattern, count = found
        lines.append(f"{count:,} samples match by the start of their ids: add --id-pattern '{pattern}'")
    else:
        lines.append(
            "Give --id-pattern REGEX to match on a part of each id. If these are features, say where the "
            f"samples are, as in {_other_axis(_likely_transposed(views, ids))}."
        )
    return DataError("\n".join(lines))


def _none_left(names: Sequence[str], enough: Array, keep: Sequence[str] | None) -> DataError:
    if keep is None or not enough.any():
        return DataError("No sample has values in every view. Leave a view out, or pass --samples all.")
    shared = [names[code] for code in np.flatnonzero(enough).tolist()]
    return DataError(
        f"--keep lists {few(keep) or 'nothing'}, but the views' samples are {few(shared)}. "
        "List ids as the views spell them, or add --id-pattern if the list has a part of each."
    )


def _likely_transposed(views: Sequence[View], ids: Sequence[Sequence[str]]) -> View:
    known = set().union(*ids)
    return next((view for view in views if known.intersection(view.features or ())), views[-1])


def _other_axis(view: View) -> str:
    return samples_in_option(view, OTHER[view.samples_in or "rows"])
