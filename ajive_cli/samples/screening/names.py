"""Which labels of an axis belong to a series, and which are named unlike the rest."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.looks import spread

#: Odd names are at most so many, and at most this share unless they stand together at the table's edges.
_MOST_ODD, _MOST_ODD_SHARE = 40, 0.4
_MOST_TELLING = 8
#: The fewest labels that make a series, and that make the want of words a rule.
_LEAST_SERIES, _LEAST_SYMBOLS = 5, 15
_WORD = regex("(?!orf)[a-z]{3}")
_DIGIT = regex(r"\d")
_LIKE_A_HEADING = regex(r"[A-Za-z][A-Za-z _.()%/-]{2,30}")


class Names(Frozen):
    """For each label."""

    #: Whether others differ from it only in their numbers, it starts as most do, or it is a sample's code.
    #: Annotation is named otherwise.
    serial: Array
    #: Whether it lacks what the rest have: their series, their want of words or, for samples, the look of an id.
    odd: Array
    #: Whether it is so odd, and so like a heading, that this alone is worth a mention.
    telling: Array


def judged(labels: Sequence[str], are_samples: bool) -> Names:
    skeletons = re.sub(r"\d+", "0", "\0".join(labels)).split("\0")
    counts = Counter(skeletons)
    commonest, count = counts.most_common(1)[0]
    if count == len(labels) or len(skeletons) != len(labels):
        return Names(np.ones(len(labels), dtype=bool), *np.zeros((2, len(labels)), dtype=bool))
    series = np.array(skeletons, dtype=object) == commonest
    if prefix := _usual_prefix(spread(labels)):
        series |= [label.startswith(prefix) for label in labels]
    serial = series | [counts[skeleton] > 1 for skeleton in skeletons] if count > 1 or prefix else series & False
    odd, telling = np.zeros((2, len(labels)), dtype=bool)
    wordless = np.array([not _WORD.search(label) for label in labels])
    numbered = np.array([are_samples and bool(_DIGIT.search(label)) for label in labels])
    like_ids = numbered | [are_samples and label.isupper() for label in labels]
    serial |= numbered & wordless
    for usual, least in (series, _LEAST_SERIES), (wordless, _LEAST_SYMBOLS), (like_ids, _LEAST_SERIES):
        lacking = ~usual & ~serial
        inner = np.flatnonzero(~lacking)
        few = (~usual).mean() <= _MOST_ODD_SHARE
        at_the_edges = usual.sum() > 0.8 * len(inner) > 0 and np.ptp(inner) == len(inner) - 1
        if usual.sum() >= least and lacking.sum() <= _MOST_ODD and (few or at_the_edges):
            odd |= lacking
            telling |= lacking & (lacking.sum() <= _MOST_TELLING)
    telling[telling] = [bool(_LIKE_A_HEADING.fullmatch(labels[place])) for place in np.flatnonzero(telling).tolist()]
    return Names(serial, odd, telling & ~wordless)


def _usual_prefix(labels: Sequence[str]) -> str:
    start, count = Counter(label[:2] for label in labels).most_common(1)[0]
    holders = [label for label in labels if label.startswith(start)]
    if 2 * count <= len(labels) or len(start) < 2:
        return ""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*holders, strict=False))
    return "".join(letters[0] for letters in shared)
