"""A result in the user's own AnnData or MuData, and the embedding that goes there."""

import anndata
import designs
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from models import frames, model
from scipy import sparse
from scipy.spatial.distance import pdist
from support import AJIVE, PUBLIC_DATA, ajive, needs_public_data, peak_memory, refusal, save

import ajive_cli

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def own_data():
    """Two modalities, with much of the user's own in them. The second lacks ten cells, and has another order."""
    views = frames(model(0, 120)[0])
    views["b"] = views["b"][10:][::-1]
    modalities = {}
    for name, view in views.items():
        obs, var = (pd.DataFrame(index=pd.Index(list(axis), dtype=object)) for axis in view.axes)
        obs["kind"] = pd.Categorical.from_codes(np.arange(len(obs)) % 3, pd.Index(list("xyz"), dtype=object))
        slots = {"obsm": {"X_pca": view.to_numpy()[:, :3]}, "layers": {"doubled": 2 * view.to_numpy()}}
        modalities[name] = anndata.AnnData(sparse.csr_matrix(view.to_numpy()), obs, var, {"mine": {"k": 15}}, **slots)
    return mudata.MuData(modalities)


def stored(path):
    """Every dataset's values and every element's attributes."""
    found = {}

    def note(name, element):
        values = np.asarray(element[()]).tolist() if isinstance(element, h5py.Dataset) else None
        found[name] = values, {key: np.asarray(value).tolist() for key, value in element.attrs.items()}

    with h5py.File(path) as file:
        file.visititems(note)
    return found


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_mudata_gets_the_result_and_keeps_all_that_it_had(in_memory):
    data = own_data()
    data.write("own.h5mu")
    result = ajive_cli.fit("own.h5mu", out="out")
    if in_memory:
        result.add_to(data)
        data.write("both.h5mu")
    else:
        for _ in range(2):
            ajive("export", "out", "--into", "own.h5mu", "-o", "both.h5mu", "--force")
    before, after = stored("own.h5mu"), stored("both.h5mu")
    assert all(after[name] == element for name, element in before.items())
    assert all("ajive" in name for name in after.keys() - before.keys())
    data = mudata.read_h5mu("both.h5mu")
    for holder in data, data["a"], data["b"]:
        for key, scores in ("X_ajive", result.scores()), ("X_ajive_all", result.embedding()):
            assert np.array_equal(holder.obsm[key], scores.reindex(holder.obs_names), equal_nan=True)
    assert np.isnan(data.obsm["X_ajive"]).any(axis=1).sum() == 10
    assert np.array_equal(data["b"].obsm["X_ajive_individual"], result.scores("b").loc[data["b"].obs_names])
    assert np.array_equal(data["b"].varm["ajive"], result.views["b"].joint_loadings)
    assert data.uns["ajive"]["joint_rank"] == 2


def test_an_anndata_with_other_cells_and_features_and_a_later_result():
    views = frames(model(1)[0])
    result = ajive_cli.fit(views, top_features={"a": 100})
    data = anndata.read_h5ad(save(views["a"].iloc[::-2, ::-1].rename(index={"s1": "stranger"}), "own.h5ad"))
    result.add_to(data)
    expected = result.loadings("a").filter(like="joint").reindex(data.var_names)
    assert np.array_equal(data.varm["ajive"], expected, equal_nan=True)
    assert np.array_equal(data.obsm["X_ajive_individual_b"], result.scores("b").reindex(data.obs_names), equal_nan=True)
    ajive_cli.fit(views, r=1, individual_ranks=0).add_to(data)
    assert data.obsm["X_ajive"].shape == (50, 1) and not any("individual" in key for key in [*data.obsm, *data.varm])


def test_what_does_not_fit_is_refused_and_left_as_it_was(mice):
    other = save(frames(model(1)[0])["a"], "other.h5ad")
    assert "mouse01" in refusal("export", mice, "--into", other, "-o", "new.h5ad")
    assert "is an input" in refusal("export", mice, "--into", other, "-o", other, "--force")
    assert "no .h5ad" in refusal("export", mice, "--into", mice / "joint_scores.csv", "-o", "new.h5ad")
    data = anndata.read_h5ad(other)
    with pytest.raises(ajive_cli.DataError):
        ajive_cli.load(mice).add_to(data)
    assert not data.obsm and not data.uns


def test_the_file_is_never_held_in_memory():
    views = frames(model(2)[0])
    ajive_cli.fit(views, out="out")
    with h5py.File(save(views["a"], "own.h5ad"), "r+") as file:
        anndata.io.write_elem(file["obsm"], "large", np.ones((100, 500_000)))
    assert peak_memory(*AJIVE, "export", "out", "--into", "own.h5ad", "-o", "both.h5ad") < 300e6


@pytest.mark.parametrize("own", [False, True])
def test_muon_and_scanpy_find_neighbours_and_plot_markers(own):
    muon, scanpy = pytest.importorskip("muon"), pytest.importorskip("scanpy")
    data = own_data()
    muon.pp.intersect_obs(data)
    result = ajive_cli.fit(data)
    if own:
        result.add_to(data)
    else:
        data = muon.read_h5mu(ajive_cli.export(result))
    scanpy.pp.neighbors(data, use_rep="X_ajive_all", method="gauss")
    assert data.obsp["distances"].shape == (110, 110)
    marker = result.loadings("a").joint1.abs().idxmax()
    colours = muon.pl.embedding(data, "X_ajive", color=marker, sort_order=False, show=False).collections[0].get_array()
    assert abs(np.corrcoef(colours, result.scores().joint1[data.obs_names])[0, 1]) > 0.5


def test_an_export_has_the_denoised_values():
    views = {name: 10 + view for name, view in frames(model(3)[0]).items()}
    result = ajive_cli.fit(views, scale=True)
    scores = np.column_stack([np.ones(100), result.scores(), result.scores("b")])
    expected = scores @ np.linalg.lstsq(scores, views["b"])[0]
    assert np.allclose(mudata.read_h5mu(ajive_cli.export(result))["b"].X, expected, atol=1e-4)
    assert np.allclose(anndata.read_h5ad(ajive_cli.export(result, format="h5ad")).X[:, 150:], expected, atol=1e-4)


def test_no_view_dominates_the_embedding_by_its_units_or_its_width():
    first, second = model(4, widths=(4000, 40), strength=30)[0]
    embedding = ajive_cli.fit([first, 1e6 * second]).embedding()
    views = [view / np.linalg.norm(view) for view in (first, second)]
    balanced, *alone = (np.corrcoef(pdist(embedding), pdist(one))[0, 1] for one in (np.hstack(views), *views))
    assert balanced > 0.95 > max(alone) and abs(alone[0] - alone[1]) < 0.15


@needs_public_data
@pytest.mark.parametrize(("name", "pca"), [("snare_cortex", 0.87), ("patchseq_m1", 0.93), ("cite_mosaic", 0.98)])
def test_the_embedding_tells_cell_types_as_well_as_concatenated_pca(name, pca):
    embedding = ajive_cli.fit(PUBLIC_DATA / "cells" / f"{name}.h5mu").embedding()
    assert designs.label_accuracy(embedding, designs.cells(name)[1].celltype) >= pca - 0.01
