"""When two spellings are one sample id."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ajive_cli.errors import UsageError
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import Input
from ajive_cli.readers.labels import numbered_from
from ajive_cli.runtime.patterns import regex

#: What R's ``make.names`` turns into a dot, and the start before which it puts an X.
_PUNCTUATION = regex(r"[^\w.\0]")
_ASCII_DOTS = _PUNCTUATION.sub(".", "".join(map(chr, range(128))))
_R_PREFIX = regex(r"\0x(?=[\d_.])")
#: An id that R cannot have written: it has punctuation, lacks the X, or has a small x in its place.
_NOT_FROM_R = regex(r"[^\w.]|^x?[\d_]|^x\.")
_FIELD = regex(r"[^\W_]+")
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


def shortened_once(ids: Sequence[str], id_pattern: str | None, known: Sequence[str]) -> Sequence[str]:
    """`shortened`, but for ids that are among `known`, which the pattern has shortened already."""
    if id_pattern is None:
        return ids
    done = set(loosened(known))
    triples = zip(ids, loosened(ids), shortened(ids, id_pattern), strict=True)
    return [label if key in done else short for label, key, short in triples]


def own_ids(view: Input, ids: Sequence[str], id_pattern: str | None) -> Sequence[str]:
    """`shortened`, unless the view was stored with this pattern applied."""
    return ids if id_pattern == view.shortened_by else shortened(ids, id_pattern)


def folded(ids: Sequence[str]) -> list[str]:
    """Ids without case, stray spaces or Unicode's several forms."""
    return _folded_text(ids).split("\0")[1:]


def loosened(ids: Sequence[str]) -> list[str]:
    """`folded`, and as R would spell them, less its X. Ids that may be one sample are alike in this form."""
    joined = _folded_text(ids)
    dotted = joined.translate(_ASCII_DOTS) if joined.isascii() else _PUNCTUATION.sub(".", joined)
    return _R_PREFIX.sub("\0", dotted).split("\0")[1:]


def _folded_text(ids: Sequence[str]) -> str:
    return unicodedata.normalize(
        "NFKC", "\0".join(["", *(label.replace("\0", "").strip() for label in ids)])
    ).casefold()


def comparable(id_lists: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Keys that are equal where ids mean one sample.

    ``CD4.`` is what R makes of ``CD4+``, and so matches it. ``CD4-`` does not, and beside both, ``CD4.`` matches
    neither. Ids that would merge with another of their own list keep their spelling.
    """
    if all(ids == id_lists[0] for ids in id_lists):
        return id_lists
    loose = [loosened(ids) for ids in id_lists]
    merged = {key for keys in loose for key in repeated(keys)}
    unclear = _with_several_originals(id_lists, loose)
    if not merged and not unclear:
        return loose

    def key(label: str, loose_key: str) -> str:
        if loose_key in merged:
            return f"\0{label.strip()}"
        return _folded_text([label]) if loose_key in unclear else loose_key

    return [list(map(key, ids, keys)) for ids, keys in zip(id_lists, loose, strict=True)]


def _with_several_originals(id_lists: Sequence[Sequence[str]], loose: Sequence[Sequence[str]]) -> set[str]:
    """The loosened keys behind which stand two ids that differ by more than R's doing."""
    spellings = {
        label: key for ids, keys in zip(id_lists, loose, strict=True) for label, key in zip(ids, keys, strict=True)
    }
    varied = set(repeated(list(spellings.values())))
    originals = [label for label, key in spellings.items() if key in varied and _NOT_FROM_R.search(label.strip())]
    return set(repeated(loosened(list(set(folded(originals))))))


def repeated(ids: Sequence[str]) -> list[str]:
    return [] if len(set(ids)) == len(ids) else [label for label, count in Counter(ids).items() if count > 1]


def match_ids(wanted: Sequence[str], available: Sequence[str]) -> Array:
    """For each wanted id, its index in `available` (the first, if it repeats there), or -1."""
    if wanted == available and not repeated(wanted):
        return np.arange(len(wanted))
    if len(wanted) == len(available) and None not in (numbered_from(wanted), numbered_from(available)):
        return np.arange(len(wanted))
    wanted_keys, keys = comparable([wanted, available])
    places = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    return np.array([places.get(key, -1) for key in wanted_keys], dtype=np.intp)


def respelt(ids: Iterable[str], matched: Iterable[str]) -> dict[str, str]:
    """The ids that differ from those that they were matched to."""
    return {own: other for own, other in zip(ids, matched, strict=True) if own.strip() != other.strip()}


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


def number_pattern(ids: Sequence[str]) -> str:
    """An ``--id-pattern`` under which ``S07`` is ``7``. It spells out the ids' stem, so that features do not fit it."""
    stems = {label.rstrip("0123456789") for label in ids} - {""}
    return (f"^{re.escape(stems.pop())}" if len(stems) == 1 else "") + r"0*(\d+)$"


def _is_vial(prefix: str) -> bool:
    return bool(re.search(r"[\W_]\d+[A-Za-z]$", prefix))
