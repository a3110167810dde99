"""Turning a repeated fit's scores to face the original's."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.linalg.dense import orthonormal, rotated_to
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import Result


def block_widths(result: Result, name: str) -> list[int]:
    """How a view's components divide into the joint block, a block for each subset, and the individual block."""
    partial = [part.rank for part in result.record.partial or () if name in part.views]
    return [result.joint_rank, *partial, result.views[name].individual_scores.shape[1]]


def aligned_blocks(blocks: Sequence[Array], original: Array, widths: Sequence[int]) -> Array:
    """Each block rotated within itself to match its columns of `original`, and given their lengths and angles."""
    targets = np.hsplit(original, np.cumsum(widths)[:-1])
    turned = []
    for block, target in zip(blocks, targets, strict=True):
        basis, triangle = np.linalg.qr(target)
        turned.append(rotated_to(orthonormal(block), basis) @ triangle)
    return np.hstack(turned)
