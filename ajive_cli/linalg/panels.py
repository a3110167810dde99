"""Cutting a sparse matrix that is in memory along its long side, where its file was cut along the short one.

A strip that spans the long side gives products of that length, which outgrow the CPU's cache and must all be summed.
A panel spans the short side. It has its own part of a long product, and a Gram product takes one pass and not two.
"""

from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.source import Values
from ajive_cli.linalg.tile import Tile
from ajive_cli.runtime import workers
from ajive_cli.runtime.machine import return_freed_memory


def panels_from(strips: list[Tile], axis: int, ranges: Sequence[slice]) -> list[Tile]:
    """The tiles at `ranges` of `axis`. `strips` span that axis, and are used up, so that nothing is held twice."""
    from scipy import sparse

    if axis == 0:
        strips[:] = map(Tile.transposed, strips)
    height = sum(strip.values.shape[0] for strip in strips)
    order = np.argsort(np.concatenate([np.arange(height)[strip.rows] for strip in strips]))
    # The strips' second terms are parts of one product.
    right = strips[0].right
    left = None if right is None else np.vstack([np.asarray(strip.left) for strip in strips])[order]
    waiting = dict(enumerate(strips))
    strips.clear()

    def split(place: int) -> dict[int, Values]:
        values = waiting.pop(place).values.tocsc()
        return {number: values[:, columns].tocsr() for number, columns in enumerate(ranges)}

    def join(number: int) -> Tile:
        values, columns = sparse.vstack([own.pop(number) for own in pieces], format="csr"), ranges[number]
        panel = Tile(slice(0, height), columns, values[order], left, None if right is None else right[columns])
        return_freed_memory()
        return (panel.transposed() if axis == 0 else panel).for_products()

    pieces = workers.current().share(split, range(len(waiting)))
    return workers.current().share(join, range(len(ranges)))
