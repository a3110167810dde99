"""Simulated views and their truth, as files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import h5py
import numpy as np

from ajive_cli.linalg.source import Array
from ajive_cli.model.result import numbered
from ajive_cli.output import csv_text
from ajive_cli.runtime import progress
from ajive_cli.simulation.model import Scores, draw_loadings, exact_scores, observe
from ajive_cli.simulation.settings import Model
from ajive_cli.storage import own_files, truth_file
from ajive_cli.storage.marks import Mark, format_mark, hdf5_mark, text_mark
from ajive_cli.storage.staging import whole_files

_CELLS_AT_ONCE = 2_000_000


def simulate(folder: Path, model: Model, form: str, seed: int, force: bool) -> list[Path]:
    model.check(centred=True)
    rng, names = np.random.default_rng(seed), numbered("view", model.n_views)
    files = {f"{name}.{form}": _view_mark(name, form) for name in names} | {
        truth_file.NAME: format_mark(own_files.TRUTH)
    }
    scores, samples = exact_scores(model, rng), numbered("sample", model.n)
    progress.begin("Simulating")
    with (
        whole_files(folder, files, force) as scratch,
        own_files.created(scratch / truth_file.NAME, own_files.TRUTH, truth_file.VERSION) as truth,
    ):
        truth.attrs.update(theta=scores.theta, sigma=model.sigma, gamma=model.gamma, loadings=model.loadings, seed=seed)
        truth["joint_scores"] = scores.joint
        own_files.write_labels(truth, "samples", samples)
        views = list(zip(names, model.widths, model.own_ranks, scores.individual, strict=True))
        loadings = None
        for name, width, rank, individual in progress.counted(views, len(views)):
            if loadings is None or model.loadings == "random":
                loadings = draw_loadings(model, width, 1, rng)
            group = truth.create_group(f"views/{name}")
            group["individual_scores"], group["joint_loadings"] = individual[:, :rank], loadings[0][0]
            group["individual_loadings"] = loadings[1][0, :, :rank]
            blocks = _row_blocks(Scores(scores.joint, individual[None]), loadings, model.sigma, rng)
            WRITERS[form](scratch / f"{name}.{form}", samples, numbered(f"{name}_feature", width), blocks)
    return [folder / name for name in files]


def _view_mark(name: str, form: str) -> Mark:
    """A simulated view is known by the names of its features."""
    first = f"{name}_feature1"
    if form == "csv":
        return text_mark(rf"sample,{first}\b")
    return hdf5_mark(lambda file: file["features" if form == "h5" else "var/_index"][0] == first.encode())


def _row_blocks(
    scores: Scores, loadings: tuple[Array, Array], sigma: float, rng: np.random.Generator
) -> Iterator[Array]:
    step = max(1, _CELLS_AT_ONCE // loadings[0].shape[1])
    for start in range(0, len(scores.joint), step):
        rows = slice(start, start + step)
        yield observe(Scores(scores.joint[rows], scores.individual[:, rows]), loadings, sigma, rng)[0]


def _write_h5(path: Path, samples: Sequence[str], features: Sequence[str], blocks: Iterable[Array]) -> None:
    with own_files.new_hdf5(path) as file:
        _write_values(file, (len(samples), len(features)), blocks)
        own_files.write_labels(file, "samples", samples)
        own_files.write_labels(file, "features", features)


def _write_h5ad(path: Path, samples: Sequence[str], features: Sequence[str], blocks: Iterable[Array]) -> None:
    import anndata

    from ajive_cli.output.scverse import labelled_frame

    with own_files.new_hdf5(path) as file:
        anndata.io.write_elem(file, "/", anndata.AnnData(obs=labelled_frame(samples), var=labelled_frame(features)))
        # anndata writes only whole arrays, and this one may not fit in memory.
        file.pop("X", None)
        values = _write_values(file, (len(samples), len(features)), blocks)
        values.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})


def _write_csv(path: Path, samples: Sequence[str], features: Sequence[str], blocks: Iterable[Array]) -> None:
    labels = iter(csv_text.cells(samples))
    rows = (csv_text.labelled_rows([next(labels) for _ in block], block) for block in blocks)
    csv_text.write(path, chain([csv_text.header(["sample", *features])], chain.from_iterable(rows)))


def _write_values(file: h5py.File, shape: tuple[int, int], blocks: Iterable[Array]) -> h5py.Dataset:
    values, start = file.create_dataset("X", shape, float), 0
    for block in blocks:
        values[start : start + len(block)] = block
        start += len(block)
    return values


WRITERS = {"h5": _write_h5, "csv": _write_csv, "h5ad": _write_h5ad}
