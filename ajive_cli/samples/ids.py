"""When two spellings are one sample id."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import UsageError
from ajive_cli.linalg.source import Array
from ajive_cli.readers.labels import numbered_from

_PUNCTUATION = re.compile(r"[^\w\0]")
_ASCII_DOTS = _PUNCTUATION.sub(".", "".join(map(chr, range(128))))
_R_PREFIX = re.compile(r"\0x(?=\d)")
_FIELD = re.compile(r"[^\W_]+")
_MOST_FIELDS = 8


def shortened(ids: Sequence[str], id_pattern: str | None) -> Sequence[str]:
    """Each id's first group or whole match; an id that the pattern does not match stays as it is."""
    if id_pattern is None:
        return ids
    try:
        pattern = re.compile(id_pattern)
    except re.error as error:
        raise UsageError(f"--id-pattern {id_pattern!r} is not a regular expression: {error}.") from error
    group = min(pattern.groups, 1)
    return [(match[group] or label) if (match := pattern.search(label)) else label for label in ids]


def loosened(ids: Sequence[str]) -> list[str]:
    """Ids without case, stray spaces, or what R does to names: dots for punctuation, X before a digit."""
    joined = unicodedata.normalize(
        "NFKC", "\0".join(["", *(label.replace("\0", "").strip() for label in ids)])
    ).casefold()
    dotted = joined.translate(_ASCII_DOTS) if joined.isascii() else _PUNCTUATION.sub(".", joined)
    return _R_PREFIX.sub("\0", dotted).split("\0")[1:]


def comparable(id_lists: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Keys that are equal where ids mean one sample. Ids that loosening would merge keep their spelling."""
    if all(ids == id_lists[0] for ids in id_lists):
        return id_lists
    loose = [loosened(ids) for ids in id_lists]
    merged = {key for keys in loose for key in repeated(keys)}
    if not merged:
        return loose
    return [
        [f"\0{label.strip()}" if key in merged else key for label, key in zip(ids, keys, strict=True)]
        for ids, keys in zip(id_lists, loose, strict=True)
    ]


def repeated(ids: Sequence[str]) -> list[str]:
    return [] if len(set(ids)) == len(ids) else [label for label, count in Counter(ids).items() if count > 1]


def match_ids(wanted: Sequence[str], available: Sequence[str], id_pattern: str | None) -> Array:
    """For each wanted id, its index in `available` (the first, if it repeats there), or -1."""
    if len(wanted) == len(available) and None not in (numbered_from(wanted), numbered_from(available)):
        return np.arange(len(wanted))
    wanted_keys, keys = comparable([shortened(wanted, id_pattern), shortened(available, id_pattern)])
    places = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    return np.array([places.get(key, -1) for key in wanted_keys], dtype=np.intp)


def prefix_pattern(id_lists: Sequence[Sequence[str]]) -> tuple[str, int] | None:
    """An ``--id-pattern`` that keeps the ids' first fields, and how many samples all lists then share.

    It merges no two ids of a list. Of the patterns that match most samples, it is the longest.
    """
    first = id_lists[0][0]
    ends = [field.end() for field in _FIELD.finditer(first)][:_MOST_FIELDS]
    by_fields = [rf"^(?:[^\W_]+[\W_]+){{{count}}}[^\W_]+" for count in range(len(ends))]
    # A field may end in a letter that differs between assays, as the vial does in TCGA-A8-A07E-01A.
    by_length = [f"^.{{{end - cut}}}" for end in ends for cut in (1, 0) if not cut or _is_vial(first[:end])]
    best = None
    for pattern in [*by_fields, *by_length]:
        keys = [loosened(shortened(ids, pattern)) for ids in id_lists]
        shared = len(set(keys[0]).intersection(*keys[1:]))
        if shared >= (best[1] if best else 2) and not any(map(repeated, keys)):
            best = pattern, shared
    return best


def _is_vial(prefix: str) -> bool:
    return bool(re.search(r"[\W_]\d+[A-Za-z]$", prefix))
