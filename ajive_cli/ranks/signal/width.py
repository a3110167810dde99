"""Whether a view's signal ends at a gap, and how far it may reach if it does not.

In the paper's model a few components stand above a plateau of noise, and ScreeNOT finds the step between them. A real
spectrum has no step: ever weaker components are still shared with the other views.
"""

import math

from ajive_cli.linalg.source import Array
from ajive_cli.ranks.signal import gavish_donoho
from ajive_cli.ranks.signal.scree import Scree

_LEAST_GAP = 1.25
#: The plateau is judged over this many values.
_PLATEAU = 4
_WIDEST, _WIDEST_FLOOR = 50, 20


def ends_at_gap(values: Array, rank: int) -> bool:
    """Whether the singular values drop more after `rank` than over the next few together. They do if none is left."""
    if rank >= len(values):
        return True
    decline = values[rank] / values[min(rank + _PLATEAU, (rank + len(values)) // 2)]
    return bool(values[rank - 1] / values[rank] > max(_LEAST_GAP, decline))


def looks_settled(scree: Scree, rank: int) -> bool:
    """Whether the spectrum by itself says that the signal ends at `rank`."""
    return ends_at_gap(scree.values, rank) if rank else gavish_donoho.choose(scree) == 0


def wide_rank(scree: Scree, narrow: int) -> int:
    """All that stands above white noise, and at least √n directions.

    Two random subspaces of √n dimensions share one dimension's worth by chance, so that many can be tried in any
    cohort. They matter in a small cohort or a narrow view, whose spectrum has no bulk to tell noise by. Where singular
    vectors are found by iteration, those inside the noise are too dear.
    """
    if narrow >= len(scree.values) or (scree.iterated and looks_settled(scree, narrow)):
        return narrow
    floor = 0 if scree.iterated else min(math.isqrt(scree.dimension + 1), _WIDEST_FLOOR, len(scree.values))
    return max(narrow, floor, min(gavish_donoho.choose(scree), _WIDEST))
