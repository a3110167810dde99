"""How a view's variance divides among its components."""

import numpy as np

from ajive_cli.linalg.source import Array


def variance_shares(products: Array, sum_of_squares: float, observed_share: float) -> Array:
    """Each component's share, and last the residual's. `products` is Aᵀ times an orthonormal basis of the scores.

    Filling gaps stretches the residual of the observed cells, which `observed_share` undoes.
    """
    explained = np.einsum("ij,ij->j", products, products)
    squares = np.append(explained, max(sum_of_squares - explained.sum(), 0) * observed_share)
    return squares / max(squares.sum(), 1e-300)
