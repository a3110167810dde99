"""With --samples all, every view must be tied to the others by samples that they have in common."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.prepare.cohort import Cohort

_LEAST_OVERLAP = 10


def check_ties(cohort: Cohort, ranks: Sequence[int]) -> None:
    """Two signal spaces always meet on as few samples as their ranks add up to, so a tie takes more than that."""
    if all(view.space.rows is None for view in cohort.views):
        return
    held = np.zeros((len(cohort.views), len(cohort.samples)), dtype=np.float32)
    for row, view in zip(held, cohort.views, strict=True):
        row[slice(None) if view.space.rows is None else view.space.rows] = 1
    common = (held @ held.T).astype(int)
    sizes = np.diagonal(common)
    needed = np.maximum(np.add.outer(ranks, ranks) + 2, _LEAST_OVERLAP)
    tied = common >= np.minimum(needed, np.minimum.outer(sizes, sizes))
    reached = tied[0]
    while not ((wider := tied[reached].any(axis=0)) == reached).all():
        reached = wider
    if not reached.all():
        names = np.array([view.view.name for view in cohort.views])
        across = np.ix_(reached, ~reached)
        best = np.unravel_index(np.argmax(common[across]), common[across].shape)
        raise DataError(
            f"--samples all: {few(names[reached].tolist(), 6)} and {few(names[~reached].tolist(), 6)} overlap too "
            f"little to be tied together: at most {common[across][best]} samples, where their ranks need "
            f"{needed[across][best]}. Check that the ids agree (--id-pattern), or fit the two groups separately."
        )
