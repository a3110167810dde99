"""The data that the benchmarks run on. Each workload is made once, in a folder of its own."""

from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np


@dataclass(frozen=True)
class Workload:
    files: list[Path]
    joint_rank: int = 0
    signal_ranks: tuple[int, ...] = ()
    #: The scores that the views were made to share, for checking an answer. They are the generator's first draws.
    shared: np.ndarray | None = None

    @property
    def ranks(self):
        return ["--r", self.joint_rank, "--signal-ranks", ",".join(map(str, self.signal_ranks))]


def first_draws(n, count):
    return np.random.default_rng(0).standard_normal((n, count))


def scores_of(rng, n, joint_rank, signal_ranks):
    joint = rng.standard_normal((n, joint_rank))
    return [np.hstack([joint, rng.standard_normal((n, rank - joint_rank))]) for rank in signal_ranks]


def dense_view(rng, scores, d, dtype):
    """Components from 2 to 5 times the edge of the noise."""
    n, rank = scores.shape
    strengths = rng.permutation(np.linspace(2, 5, rank)) * (n**-0.5 + d**-0.5)
    view = (scores * strengths).astype(dtype) @ rng.standard_normal((rank, d), dtype)
    for row in view:
        row += rng.standard_normal(d, dtype)
    return view


def as_counts(rng, view):
    """Deep counts of uneven depth, whose logs follow the view."""
    logs = 0.5 * (view - view.mean(axis=0)) / view.std(axis=0).mean() + rng.normal(3, 1.5, view.shape[1])
    return rng.poisson(np.exp(logs + rng.normal(0, 0.6, (len(view), 1)))).astype(view.dtype)


def covariates(path, n):
    """Twenty columns of a design: a batch of 11 levels, and ten numbers."""
    rng = np.random.default_rng(0)
    rows = (f"sample{row},b{row % 11},{','.join(map(str, rng.standard_normal(10).round(3)))}" for row in range(n))
    names = ",".join(["batch", *(f"x{number}" for number in range(10))])
    path.write_text("\n".join([f"sample,{names}", *rows]))
    return ["--annotations", path, "--adjust", names]


def notes(path, n):
    """Groups, a number and survival for each sample."""
    rows = (
        f"sample{row},{'abc'[row % 3]},{row % 2},{row * 37 % 101},{row * 53 % 997},{row % 5 // 3}" for row in range(n)
    )
    path.write_text("\n".join(["sample,group,treated,age,days,died", *rows]))
    return path


def gene_sets(path, stem, features, count=1000):
    rng = np.random.default_rng(0)
    members = (rng.choice(features, min(rng.integers(15, 200), features // 2), replace=False) for _ in range(count))
    lines = ("\t".join([f"set{place}", "", *(f"{stem}{one}" for one in own)]) for place, own in enumerate(members))
    path.write_text("\n".join(lines))
    return path


def write_labelled(path, view, rows=None):
    rows = np.arange(len(view)) if rows is None else rows
    with h5py.File(path, "w") as file:
        file["X"] = view[rows]
        file["samples"] = [f"sample{row}" for row in rows]
        file["features"] = [f"{path.stem}_{column}" for column in range(view.shape[1])]


def dense(folder, n, widths, joint_rank, signal_ranks, dtype=np.float64, damage=None):
    rng, files = np.random.default_rng(0), [folder / f"v{index}.h5" for index in range(len(widths))]
    if not files[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        for path, scores, d in zip(files, scores_of(rng, n, joint_rank, signal_ranks), widths, strict=True):
            view = dense_view(rng, scores, d, dtype)
            if damage == "cells":
                view[rng.random(view.shape) < 0.1] = np.nan
            if damage == "counts":
                view = as_counts(rng, view)
            write_labelled(path, view, np.flatnonzero(rng.random(n) > 0.1) if damage == "samples" else None)
    return Workload(files, joint_rank, signal_ranks, first_draws(n, joint_rank))


def bulk(folder, damage=None):
    return dense(folder, 616, (16_615, 24_174, 187, 18_256), 3, (20, 16, 15, 27), damage=damage)


def real_spectrum(folder, n=616, widths=(16_615, 24_174, 187, 18_256), count=200):
    """No gap: strengths fall as i^−0.6, each component is less shared than the last, and features differ in scale."""
    rng, files = np.random.default_rng(0), [folder / f"v{index}.h5" for index in range(len(widths))]
    if not files[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        common, places = rng.standard_normal((n, count)), np.arange(1, count + 1)
        shared = 1 / (1 + places / 15)
        for path, d in zip(files, widths, strict=True):
            scores = np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.standard_normal((n, count))
            view = scores * 0.6 * places**-0.6 @ rng.standard_normal((count, d)) + rng.standard_normal((n, d))
            write_labelled(path, view * rng.lognormal(0, 0.5, d))
    return Workload(files, shared=first_draws(n, count)[:, :5])


def wide(folder):
    return dense(folder, 500, (400_000, 20_000, 1_000), 3, (10, 10, 8), np.float32)


def many(folder):
    return replace(dense(folder, 20, [20] * 5000, 2, [4] * 5000), signal_ranks=(4,))


def logged_values(rng, scores, loadings, density):
    from scipy import sparse

    part = sparse.random_array((len(scores), len(loadings)), density=density, rng=rng)
    signal = np.einsum("ij,ij->i", scores[part.row], loadings[part.col])
    part.data = np.log1p(np.exp(signal + rng.standard_normal(part.nnz)))
    return part.tocsr()


def molecules(rng, scores, loadings, density):
    """Counts of uneven depth: molecules are drawn by their genes' abundance, and kept with a chance that is signal."""
    from scipy import sparse

    abundance = np.random.default_rng(1).lognormal(0, 1, len(loadings))
    depths = rng.poisson(2.2 * density * len(loadings) * rng.lognormal(-0.18, 0.6, len(scores)))
    rows = np.repeat(np.arange(len(scores)), depths)
    columns = rng.choice(len(loadings), len(rows), p=abundance / abundance.sum())
    kept = np.einsum("ij,ij->i", scores[rows], loadings[columns]) > rng.logistic(size=len(rows))
    return sparse.csr_array(
        (np.ones(kept.sum()), (rows[kept].astype(np.int32), columns[kept].astype(np.int32))),
        (len(scores), len(loadings)),
    )


def write_cells(path, values):
    import anndata
    import pandas as pd

    kinds = zip(("sample", "gene"), values.shape, strict=True)
    labels = [pd.DataFrame(index=[f"{kind}{number}" for number in range(count)]) for kind, count in kinds]
    anndata.AnnData(values, *labels).write_h5ad(path)


def fading_scores(rng, n, count):
    return rng.standard_normal((n, count)) * 0.5 * np.arange(1, count + 1) ** -0.5


def sparse_counts(rng, scores, d, log_depths=0):
    """Poisson, at about 5% density."""
    from scipy import sparse

    loadings, levels = rng.standard_normal((scores.shape[1], d), np.float32), rng.normal(-4.2, 1.3, d).astype("f4")
    depths = np.broadcast_to(np.exp(log_depths), len(scores)).astype("f4")[:, None]
    parts = np.array_split(np.arange(len(scores)), len(scores) // 1000)
    rates = (depths[rows] * np.exp(scores[rows].astype("f4") @ loadings + levels) for rows in parts)
    return sparse.vstack([sparse.csr_array(rng.poisson(block)).astype("f4") for block in rates])


def multiome(folder, n=11_000, widths=(130_000, 25_000), count=25):
    """Raw counts of uneven depth, with more features than cells. Peaks and genes have the same fading factors."""
    rng, files = np.random.default_rng(0), [folder / "atac.h5ad", folder / "rna.h5ad"]
    if not files[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        scores, log_depths = fading_scores(rng, n, count), rng.normal(0, 0.4, n)
        for path, d in zip(files, widths, strict=True):
            write_cells(path, sparse_counts(rng, scores, d, log_depths))
    return Workload(files, shared=first_draws(n, count))


def fading_cells(folder, n=48_000, genes=21_000, proteins=180, count=30):
    """log1p of counts, from factors whose strengths fall as i^−½. Proteins have every third."""
    rng, files = np.random.default_rng(0), [folder / "rna.h5ad", folder / "protein.h5"]
    if not files[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        scores = fading_scores(rng, n, count)
        write_cells(files[0], sparse_counts(rng, scores, genes).log1p())
        own = np.hstack([scores[:, ::3], 0.2 * rng.standard_normal((n, 5))])
        signal = own @ rng.standard_normal((own.shape[1], proteins))
        write_labelled(
            files[1], (signal + rng.standard_normal((n, proteins)) * rng.lognormal(0, 0.2, proteins)).astype("f4")
        )
    return Workload(files, 10, (30, 15), first_draws(n, count)[:, ::3])


def cells(folder, n, genes=20_000, density=0.03, counted=False):
    """A sparse h5ad of float32, and 200 dense proteins."""
    from scipy import sparse

    rng, files, ranks = np.random.default_rng(0), [folder / "rna.h5ad", folder / "protein.h5"], (15, 10)
    if not files[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        rna, protein = scores_of(rng, n, 5, ranks)
        loadings, parts = rng.standard_normal((genes, 15)) * np.linspace(0.5, 0.2, 15), []
        for block in np.array_split(rna, n // 2000):
            parts.append((molecules if counted else logged_values)(rng, block, loadings, density).astype(np.float32))
        write_cells(files[0], sparse.vstack(parts))
        write_labelled(files[1], dense_view(rng, protein, 200, np.float32))
    return Workload(files, 5, ranks, first_draws(n, 5))
