"""Model data and Algorithm 1, written from their definitions and with nothing of ajive's."""

import numpy as np
import pandas as pd


def frame(rng, n, columns, avoiding=None):
    draws = rng.standard_normal((n, columns))
    if avoiding is not None:
        basis = np.linalg.qr(avoiding)[0]
        draws -= basis @ (basis.T @ draws)
    return np.linalg.qr(draws)[0]


def noise(rng, n, d, kind="normal"):
    if kind == "none":
        return np.zeros((n, d))
    if kind == "heavy":
        return rng.standard_t(5, (n, d)) / np.sqrt(5 / 3)
    scales = np.ones(d) if kind == "normal" else rng.uniform(0.5, 1.5, d)
    return rng.standard_normal((n, d)) * scales / np.sqrt(np.mean(scales**2))


def view_of(rng, scores, d, strength, kind="normal", spread=2):
    """Its signal values run from `strength` times the noise's edge to `spread` times that."""
    n, rank = scores.shape
    values = strength * (np.sqrt(n) + np.sqrt(d)) * np.linspace(1, spread, rank)
    return scores @ frame(rng, rank, rank) * values @ frame(rng, d, rank).T + noise(rng, n, d, kind)


def model(seed, n=100, widths=(150, 80), r=2, own=(2, 3), mixing=1.0, strength=3, kind="normal"):
    """Views and their true joint basis. Individual parts are orthogonal at `mixing` 1, and the same at 0."""
    rng = np.random.default_rng(seed)
    basis = frame(rng, n, r + max(own) + sum(own), np.ones((n, 1)))
    joint, common, *apart = np.hsplit(basis, np.cumsum([r, max(own), *own[:-1]]))
    individual = [np.sqrt(1 - mixing) * common[:, : z.shape[1]] + np.sqrt(mixing) * z for z in apart]
    pairs = zip(individual, widths, strict=True)
    return [view_of(rng, np.hstack([joint, scores]), d, strength, kind) for scores, d in pairs], joint


def labelled(view, prefix="f"):
    n, d = view.shape
    return pd.DataFrame(view, pd.Index([f"s{i}" for i in range(n)], name="sample"), [f"{prefix}{j}" for j in range(d)])


def frames(views):
    return {name: labelled(view, name) for name, view in zip("abcdefghijklmnop", views, strict=False)}


def top(matrix, count):
    if matrix.shape[1] > 2 * matrix.shape[0]:
        matrix = np.linalg.qr(matrix.T, "r").T  # It has the same left singular vectors.
    return np.linalg.svd(matrix, full_matrices=False)[0][:, :count]


def direct_ajive(views, r, own, centre=True):
    views = [view - centre * view.mean(axis=0) for view in views]
    joint = top(np.hstack([top(view, r + rank) for view, rank in zip(views, own, strict=True)]), r)
    return joint, [top(view - joint @ (joint.T @ view), rank) for view, rank in zip(views, own, strict=True)]


def distance(first, second):
    """‖P − Q‖ for two orthonormal bases."""
    if first.shape != second.shape:
        return 1.0
    return np.linalg.norm(first - second @ (second.T @ first), 2) if first.size else 0.0


def distance_from_direct(result, views, centre=True):
    """The largest, over the joint and the individual spaces."""
    own = [view.individual_scores for view in result.views.values()]
    joint, individual = direct_ajive(views, result.joint_rank, [scores.shape[1] for scores in own], centre)
    return max(distance(result.joint_scores, joint), *map(distance, own, individual))


def distance_between(first, second):
    own = ([view.individual_scores for view in result.views.values()] for result in (first, second))
    return max(distance(first.joint_scores, second.joint_scores), *map(distance, *own))
