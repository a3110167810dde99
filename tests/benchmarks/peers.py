"""What ajive is compared with: `python peers.py NAME ARGUMENT...`. None of them writes anything."""

import sys

import numpy as np


def read(path):
    if ".csv" in path:
        import pandas as pd

        return pd.read_csv(path, index_col=0).to_numpy()
    import h5py

    with h5py.File(path) as file:
        return file["X"][()]


def mvlearn(*paths):
    from mvlearn.decomposition import AJIVE

    AJIVE().fit([read(path) for path in paths])


def script(joint_rank, signal_ranks, *paths):
    """Algorithm 1 by hand, with scikit-learn's PCA and the true ranks."""
    from sklearn.decomposition import PCA

    views, r = [read(path) for path in paths], int(joint_rank)
    ranks = np.resize([int(rank) for rank in signal_ranks.split(",")], len(views))
    bases = [PCA(rank, whiten=True).fit_transform(view) for view, rank in zip(views, ranks, strict=True)]
    joint = np.linalg.svd(np.hstack(bases), full_matrices=False)[0][:, :r]
    for view, rank in zip(views, ranks, strict=True):
        PCA(rank - r).fit_transform(view - joint @ (joint.T @ view))


def arpack(path):
    """One PCA of 30 components, as scanpy does it."""
    import h5py
    from scipy import sparse
    from sklearn.decomposition import PCA

    with h5py.File(path) as file:
        group = file["X"]
        values = sparse.csr_matrix(tuple(group[key][()] for key in ("data", "indices", "indptr")), group.attrs["shape"])
    PCA(30, svd_solver="arpack").fit_transform(values)


def scanpy(path):
    """Each modality normalised, logged and reduced to 30 principal components."""
    import anndata
    import h5py
    import scanpy as sc

    with h5py.File(path) as file:
        for group in file["mod"].values():
            data = anndata.io.read_elem(group)
            sc.pp.normalize_total(data, target_sum=1e4)
            sc.pp.log1p(data)
            sc.pp.pca(data, 30)


def mofa(path):
    """15 factors from each modality's 2,000 most variable features, in mofapy2's fastest mode."""
    import anndata
    import h5py
    from mofapy2.run.entry_point import entry_point
    from scipy import sparse
    from sklearn.preprocessing import normalize

    views = []
    with h5py.File(path) as file:
        for group in file["mod"].values():
            logs = (1e4 * normalize(sparse.csr_array(anndata.io.read_elem(group["X"]), dtype="f4"), "l1")).log1p()
            variances = (logs**2).mean(axis=0) - logs.mean(axis=0) ** 2
            views.append([logs[:, np.argsort(-variances)[:2000]].toarray()])
    model = entry_point()
    model.set_data_options(use_float32=True)
    model.set_data_matrix(views, likelihoods=["gaussian"] * len(views))
    model.set_model_options(factors=15)
    model.set_train_options(convergence_mode="fast", seed=0)
    model.build()
    model.run()


def sweep(trials, *points):
    """A figure in plain batched NumPy. Each point is n,d,K,theta,sigma,loadings,method."""
    rng = np.random.default_rng(0)
    for point in points:
        *numbers, loadings, method = point.split(",")
        for _ in range(int(trials)):
            trial(rng, *map(int, numbers[:3]), *map(float, numbers[3:]), loadings == "shared", method == "oracle")


def trial(rng, n, d, count, theta, sigma, shared, oracle):
    first = np.linalg.qr(rng.standard_normal((n, 4)))[0]
    own = rng.standard_normal((count, n, 2))
    own = np.sqrt(1 - theta) * first[:, 2:] + np.sqrt(theta) * np.linalg.qr(own - first @ (first.T @ own))[0]
    v, w = np.linalg.qr(rng.standard_normal((2, 1 if shared else count, d, 2)))[0].swapaxes(2, 3)
    joint = first[:, :2]
    views = joint @ v + 0.5 * own @ w + sigma * rng.standard_normal((count, n, d))
    if oracle:
        basis = np.linalg.svd(views - joint @ (joint.T @ views), full_matrices=False)[0][..., :2]
        stack = views - basis @ (basis.swapaxes(1, 2) @ views)
    else:
        stack = np.linalg.svd(views, full_matrices=False)[0][..., :4]
    stack = stack.swapaxes(0, 1).reshape(n, -1)
    found = np.linalg.eigh(stack @ stack.T)[1][:, -2:]
    return np.linalg.norm(found - joint @ (joint.T @ found), 2)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
