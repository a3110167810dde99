"""Components that only some of the views share: fitted with --partial, and otherwise looked for and mentioned."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.options.choices import BASIS_METHODS
from ajive_cli.options.groups import Options
from ajive_cli.ranks.joint.candidates import Candidates
from ajive_cli.ranks.joint.partial import EXHAUSTIVE_VIEWS, Shared, search_partial, subsets_to_try
from ajive_cli.ranks.joint.rules import joint_components
from ajive_cli.subspace.signals import Signals

#: Among more views than this, nothing is looked for unasked.
_MOST_VIEWS = 50


class Subsets(Frozen):
    fitted: Sequence[Shared] = ()
    #: Whether the search for those had to be bounded.
    bounded: bool = False
    #: What --partial would fit first.
    hinted: Sequence[Shared] = ()


def find_subsets(signals: Signals, joint: Array, options: Options, joint_rank_given: bool) -> Subsets:
    rule = options.ranks.joint_rule
    if options.method.partial:
        subsets, bounded = subsets_to_try(signals, joint)
        return Subsets(
            search_partial(signals, joint, subsets, lambda seen: joint_components(seen, rule), options.seed), bounded
        )
    if rule != "auto" or joint_rank_given or options.method.method not in BASIS_METHODS:
        return Subsets()
    return Subsets(hinted=_largest_subsets(signals, joint, options.seed))


def _largest_subsets(signals: Signals, joint: Array, seed: int) -> list[Shared]:
    """One weak view hides what the rest share, so each is left out in turn. If nothing is joint, more are."""
    nothing_joint, views = joint.shape[1] == 0, signals.with_signal().n_views
    if not 2 < views <= (_MOST_VIEWS if nothing_joint else EXHAUSTIVE_VIEWS):
        return []
    for _, subsets in groupby(subsets_to_try(signals, joint)[0], len):
        found = search_partial(signals, joint, list(subsets), _clearly_shared, seed)
        if found or not nothing_joint:
            return found
    return []


def _clearly_shared(candidates: Candidates) -> Array:
    """Many subsets are tried unasked, so each is held to a stricter level. That also spares most their cutoffs."""
    promising = candidates.count and candidates.first_p < 1e-3
    return joint_components(candidates, "auto") if promising else np.zeros(0, dtype=int)
