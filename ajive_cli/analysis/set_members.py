"""Which of a view's features are in which set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ajive_cli.frozen import Frozen
from ajive_cli.runtime.patterns import regex

#: A set is tested if so many of the view's features are in it, and so many are not.
LEAST_MEMBERS = 5
#: A view is passed over if fewer of its features, and of the sets' members, are found in the other.
_LEAST_SHARE = 0.02
_AS_R_SPELLS = str.maketrans("-_ ", "...")
_PARTS = regex(r"[|;]| \(|\)| /// ")
#: Ensembl's and RefSeq's versions, and the numbers that tell repeats of a name apart.
_SUFFIX = regex(r"^((?:ENS|[NX][MRP]_)\w+)\.\d+$|^(.+)_\d+$")


class Membership(Frozen):
    sets: Sequence[str]
    #: Features × those sets, sparse, with 1 for a member.
    matrix: Any
    #: How many of the view's features are in any set, tested or not.
    matched: int


def memberships(features: Mapping[str, Sequence[str]], sets: Mapping[str, Sequence[str]]) -> dict[str, Membership]:
    """By view. Names match in any case, as R spells them, and as a part of ``TP53|7157`` or ``TP53 (7157)``."""
    numbers: dict[str, int] = {}
    keys = [_key("\0".join(members)).split("\0") if members else [] for members in sets.values()]
    members = [numbers.setdefault(key, len(numbers)) for own in keys for key in own]
    owners = np.repeat(np.arange(len(keys)), [len(own) for own in keys])
    holds = sparse.csr_array((np.ones(len(members)), (members, owners)), shape=(len(numbers), len(keys)))
    return {view: _membership(names, numbers, holds, list(sets)) for view, names in features.items()}


def _membership(features: Sequence[str], numbers: Mapping[str, int], holds: Any, sets: Sequence[str]) -> Membership:
    pairs = [
        (place, numbers[key])
        for place, name in enumerate(features)
        for key in _spellings(name, numbers)
        if key in numbers
    ]
    rows, columns = np.array(pairs, dtype=int).reshape(-1, 2).T
    named = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(features), len(numbers)))
    matrix, matched = sparse.csc_array(named @ holds > 0).astype(float), len(np.unique(rows))
    sizes, enough = matrix.sum(axis=0), matched >= _LEAST_SHARE * min(len(features), len(numbers))
    tested = np.flatnonzero((sizes >= LEAST_MEMBERS) & (sizes <= len(features) - LEAST_MEMBERS) & enough)
    return Membership([sets[place] for place in tested.tolist()], matrix[:, tested], matched)


def _spellings(name: str, known: Mapping[str, int]) -> Iterator[str]:
    if (key := _key(name)) in known or name.isalnum():
        yield key
        return
    for part in _PARTS.split(name):
        yield _key(_SUFFIX.sub(lambda found: found[1] or found[2], part.strip()))


def _key(name: str) -> str:
    return name.upper().translate(_AS_R_SPELLS)
