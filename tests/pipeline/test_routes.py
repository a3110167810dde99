"""Dense, sparse, streamed, one-thread, Dask and summary routes give one answer."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pytest
from models import distance, distance_between, distance_from_direct, frame, frames, model, top
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds
from support import (
    AJIVE,
    PLAIN,
    TIME_LIMIT,
    ajive,
    contents,
    fit_json,
    peak_memory,
    read_matrix,
    refusal,
    save,
    save_all,
    wait_until,
)

import ajive_cli
from ajive_cli.linalg.krylov import lanczos

LAYOUTS = {
    "contiguous": (".h5", {}),
    "rows compressed": (".h5", {"chunks": (4, 100), "compression": "lzf"}),
    "csr": (".h5ad", {"sparse": sparse.csr_array}),
    "csc": (".h5ad", {"sparse": sparse.csc_array}),
    "zarr": (".zarr", {}),
    "zarr csr": (".zarr", {"sparse": sparse.csr_array}),
}


def fitted(*arguments):
    ajive("fit", *arguments, "--force")
    return ajive_cli.load("ajive_out")


@pytest.fixture(scope="module", params=[(150, (16_000, 100)), (22_000, (200, 100))], ids=["wide", "tall"])
def large(request):
    """Views of several blocks, of which the second has its samples in another order."""
    views = [np.where(view > 0.3, view, 0) for view in model(1, *request.param, strength=5)[0]]
    tables = frames(views)
    return views, {"a": tables["a"], "b": tables["b"].sample(frac=1, random_state=0)}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_in_any_layout_stream_to_the_direct_answer(large, layout):
    (views, tables), (suffix, options) = large, LAYOUTS[layout]
    ranks = ["--r", 2, "--individual-ranks", "2,3", "--weights", "none"]
    result = fitted(*save_all(tables, suffix, **options), *ranks, "--memory", "300MB")
    assert distance_from_direct(result, views) < 1e-8
    assert np.allclose(result.views["a"].loadings, (views[0] - views[0].mean(axis=0)).T @ result.scores_of("a"))


def test_one_thread_gives_the_same_tables(large):
    paths = save_all(large[1], ".h5")
    assert distance_between(fitted(*paths, "--threads", 1), fitted(*paths, "--threads", 3)) < 1e-10


@pytest.fixture(scope="module")
def cells():
    """A sparse view with both sides too long for a Gram matrix, and a narrow dense one."""
    rng = np.random.default_rng(2)
    scores = frame(rng, 3000, 7, np.ones((3000, 1))) * np.sqrt(3000)
    rates = np.exp(-3.5 + scores[:, :5] * np.linspace(0.45, 0.25, 5) @ rng.standard_normal((5, 2700)))
    return sparse.csr_array(np.log1p(rng.poisson(rates))), scores[:, 3:] @ rng.standard_normal(
        (4, 60)
    ) + rng.standard_normal((3000, 60))


def arpack(matrix, count, without):
    mean = matrix.mean(axis=0)

    def projected(vector):
        return vector - without @ (without.T @ vector)

    operator = LinearOperator(
        matrix.shape,
        lambda x: projected(matrix @ x - mean @ x),
        lambda y: matrix.T @ projected(y.ravel()) - mean * y.sum(),
    )
    return svds(operator, count, rng=0)[0]


@pytest.mark.parametrize("form", ["csr", "csc", "dense", "transposed"])
def test_the_iterative_route_agrees_with_arpack(cells, form):
    rna, protein = (cells[0].T.tocsr(), cells[1][:2700]) if form == "transposed" else cells
    given = rna.toarray() if form == "dense" else rna.tocsc() if form == "csc" else rna
    result = ajive_cli.fit([given, protein], r=2, individual_ranks=(3, 2), weights="none")
    part = result.views["view1"]
    assert distance(part.signal_basis, arpack(rna, 5, np.zeros((len(protein), 0)))) < 1e-4
    assert distance(part.individual_scores, arpack(rna, 3, result.joint_scores)) < 1e-4


def test_ranks_from_the_estimated_spectrum_are_those_from_the_whole_one(cells, monkeypatch):
    estimated = ajive_cli.fit(cells, **PLAIN)
    monkeypatch.setattr("ajive_cli.linalg.decompose._LONGEST_SHORT_SIDE", 3000)
    exact = ajive_cli.fit(cells, **PLAIN)
    assert distance_between(estimated, exact) < 1e-4
    assert estimated.diagnostics["thresholds"] == pytest.approx(exact.diagnostics["thresholds"], abs=0.01)
    assert estimated.diagnostics["error"]["estimate"] == pytest.approx(exact.diagnostics["error"]["estimate"], rel=0.02)
    assert np.abs(ajive_cli.project(estimated, cells) - estimated.joint_scores).max().max() < 1e-5


@pytest.mark.parametrize("values", [np.linspace(2, 1, 900), np.r_[[5.0] * 40, np.zeros(860)], 0.8 ** np.arange(900)])
def test_lanczos_through_restarts_ties_and_decay(values):
    count = 40 if values[0] == 5 else 12
    found = lanczos(lambda block: values[:, None] ** 2 * block, 900, lambda _: count)
    vectors, spectrum = found.vectors, found.values
    assert distance(vectors[:, :count], np.eye(900)[:, :count]) < 1e-4
    assert np.allclose(spectrum[:count], values[:count]) and np.abs(spectrum - values).max() < 0.06 * values[0]


def test_the_budget_is_kept_for_a_file_larger_than_it():
    rng = np.random.default_rng(3)
    with h5py.File("large.h5", "w") as file:
        values = file.create_dataset("X", (600, 80_000), "f8")
        for start in range(0, 600, 100):
            values[start : start + 100] = rng.random((100, 80_000))
    save(frames([rng.random((600, 50))])["a"], "small.h5")
    assert peak_memory(*AJIVE, "fit", "large.h5", "small.h5", "--r", 1, "--memory", "250MB") < 250e6
    message = refusal("fit", "large.h5", "small.h5", "--memory", "110MB", "-o", "other")
    assert "needs about" in message and "110MB" in message
    Path("large.h5").unlink()


def test_a_gap_in_a_sparse_view_does_not_break_the_budget():
    rng = np.random.default_rng(3)
    values = sparse.random_array((20_000, 1500), density=0.01, format="csr", rng=rng)
    values.data[5] = np.nan
    anndata.AnnData(values).write_h5ad("thin.h5ad")
    save(frames([rng.random((20_000, 15))])["a"], "small.h5")
    assert peak_memory(*AJIVE, "fit", "thin.h5ad", "small.h5", "--memory", "400MB", "--threads", 2) < 400e6


@pytest.mark.parametrize("trouble", ["an offset", "no noise", "a wide range", "small units"])
def test_the_iterative_route_keeps_its_digits_where_single_precision_would_not(cells, trouble):
    rng, (rna, protein) = np.random.default_rng(0), cells
    scores = frame(rng, 3000, 3, np.ones((3000, 1)))
    view = {
        "an offset": lambda: sparse.hstack([rna, sparse.csr_array(1e7 + protein[:, :1] / 10)], "csr"),
        "no noise": lambda: scores * [3, 2, 1] @ rng.standard_normal((3, 2600)),
        "a wide range": lambda: rna.toarray() + 1e5 * scores[:, :1] @ rng.standard_normal((1, 2700)),
        "small units": lambda: rna * 1e-25,
    }[trouble]()
    ranks = {"signal_ranks": [None if trouble == "no noise" else 3, 4], "r": 1}
    found = ajive_cli.fit([view, protein], weights="none", transform="none", **ranks).views["view1"].signal_basis
    plain = view.toarray() if sparse.issparse(view) else view
    plain = plain - plain.mean(axis=0)
    assert distance(found, svds(plain / np.abs(plain).max(), 3, rng=0)[0]) < 1e-4


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("strongest", "noise"), [(3, 1e-7), (1e9, 0)])
def test_the_iterative_route_ends_where_only_rounding_is_left(form, strongest, noise):
    rng = np.random.default_rng(0)
    shapes = (2700, 3), (3, 2600), (2700, 2600)
    scores, loadings, errors = (rng.standard_normal(shape) * (rng.random(shape) < 0.1) for shape in shapes)
    views = [form(scores * [strongest, 2, 1] @ loadings + noise * errors), scores @ rng.standard_normal((3, 9))]
    found = ajive_cli.fit(views, weights="none", transform="none", joint_rule="wedin", r=3).views["view1"]
    assert distance(found.signal_basis, np.linalg.qr(scores - scores.mean(axis=0))[0]) < 1e-6
    assert found.individual_scores.shape[1] == 0


@pytest.mark.parametrize(("offset", "strength"), [(0, 2), (1e4, 2), (0, 3000)])
@pytest.mark.parametrize(("n", "widths"), [(100, (82_000, 300)), (41_000, (200, 30))])
def test_a_large_float32_file_agrees_with_a_direct_svd(offset, strength, n, widths):
    views = [(view + offset).astype("f4") for view in model(5, n, widths, strength=strength)[0]]
    with h5py.File("large.h5", "w", userblock_size=512) as file:
        file["X"] = views[0].astype(">f4" if offset else "<f4")
    result = ajive_cli.fit(["large.h5", views[1]], r=2, individual_ranks=(2, 3), weights="none", transform="none")
    exact = [view.astype(float) for view in views]
    assert distance_from_direct(result, exact) < 1e-5
    loadings = (exact[0] - exact[0].mean(axis=0)).T @ result.scores_of("large")
    assert np.abs(result.views["large"].loadings - loadings).max() < 1e-5 * np.abs(loadings).max()


@pytest.mark.parametrize("shape", [(40, 205_000), (205_000, 40)])
@pytest.mark.parametrize("strongest", [22, 90])
def test_a_weak_component_keeps_its_digits_beside_a_strong_one_in_float32(shape, strongest):
    rng = np.random.default_rng(0)
    scores, loadings = (frame(rng, side, 2, np.ones((side, 1))) for side in shape)
    view = (scores * [strongest, 1] @ loadings.T * max(shape) ** 0.5 + rng.standard_normal(shape)).astype("f4")
    views = [view, scores @ rng.standard_normal((2, 9))]
    found = ajive_cli.fit(views, signal_ranks=2, r=2, weights="none", transform="none").views["view1"].signal_basis
    exact = np.linalg.svd(view - view.mean(axis=0, dtype=float), full_matrices=False)[0][:, :2]
    assert distance(found, exact) < 1e-5


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(("gaps", "tolerance"), [(2, 0.01), (5000, 1e-8)])
def test_gaps_in_a_sparse_view_are_filled_as_in_a_dense_one(form, gaps, tolerance):
    rng = np.random.default_rng(0)
    first, second = (rng.poisson(np.exp(view / 3 - 1)).astype(float) for view in model(6, 600, (500, 80))[0])
    first.flat[rng.choice(first.size, gaps)] = np.nan
    options = {"r": 2, "individual_ranks": (2, 3), "transform": "counts"}
    assert distance_between(*(ajive_cli.fit([one, second], **options) for one in (form(first), first))) < tolerance


@pytest.mark.parametrize("n", [4000, 40_000], ids=["complete bases", "a truncated one"])
def test_jive_converges_on_tall_views_with_many_weak_components(n):
    rng = np.random.default_rng(0)
    common, fading = rng.standard_normal((n, 20)), np.arange(1, 21) ** -0.6
    scores = [(common + rng.standard_normal(common.shape) / fading / 4) * fading for _ in range(2)]
    views = [
        own @ rng.standard_normal((20, d)) + rng.standard_normal((n, d))
        for own, d in zip(scores, (110, 40), strict=True)
    ]
    views[1] *= rng.lognormal(0, 0.3, (n, 1))
    result = ajive_cli.fit(views, method="jive", r=5, individual_ranks=8, weights="none")
    assert result.diagnostics["converged"]
    # At JIVE's optimum, the joint scores are the leading vectors of what the individual parts leave.
    parts = zip(views, result.views.values(), strict=True)
    left = [
        (view - part.centre - part.individual_scores @ part.individual_loadings.T)
        / view.std(axis=0).dot(view.std(axis=0)) ** 0.5
        for view, part in parts
    ]
    assert distance(result.joint_scores, top(np.hstack(left), 5)) < 1e-6


def test_summaries_stand_in_for_their_views():
    tables = frames(model(4, 80, (900, 300, 200), own=(2, 3, 1))[0])
    tables["b"] = tables["b"].iloc[::-1]
    whole = fitted(*save_all(tables, ".h5"))
    for name in "ab":
        ajive("summarize", f"{name}.h5", "-o", f"site_{name}.h5")
    mixed = fitted("site_a.h5", "site_b.h5", "c.h5")
    assert distance_between(mixed, whole) < 1e-8 and list(mixed.views) == ["a", "b", "c"]
    assert np.allclose(mixed.views["a"].variance, whole.views["a"].variance)
    assert [path.name for path in Path("ajive_out/views/a").iterdir()] == ["individual_scores.csv"]
    assert (
        Path("site_a.h5").stat().st_size < Path("a.h5").stat().st_size / 5
        and b"a899" not in Path("site_a.h5").read_bytes()
    )
    assert set(read_matrix(ajive("features", "ajive_out").stdout).index) == {"c"}
    assert "joint rank 2" in ajive("ranks", "site_a.h5", "site_b.h5").stdout
    assert "shuffles the data" in refusal("fit", "site_a.h5", "c.h5", "--rank-rule", "permutation", "-o", "x", status=2)
    assert "--scale" in refusal("fit", "site_a.h5", "c.h5", "--scale", "-o", "x", status=2)


def test_summaries_of_tall_or_gappy_views_give_the_same_shared_basis():
    tables = frames(model(5, 900, (120, 90))[0])
    tables["b"] = tables["b"].mask(np.random.default_rng(0).random((900, 90)) < 0.1)
    for path in save_all(tables, ".h5"):
        ajive_cli.summarize(path, f"site_{path}")
    whole, summarised = ajive_cli.fit(["a.h5", "b.h5"]), ajive_cli.fit(["site_a.h5", "site_b.h5"])
    assert distance(whole.joint_scores, summarised.joint_scores) < 1e-8 and distance_between(whole, summarised) < 0.01


def test_a_summary_is_not_subset_and_the_error_says_what_to_run():
    tables = frames(model(6)[0])
    save_all({"a": tables["a"], "b": tables["b"][10:]}, ".csv")
    ajive("summarize", "a.csv", "--scale", "-o", "site.h5")
    command = re.search("rerun: ajive (.*)", refusal("fit", "site.h5", "b.csv"))[1]
    Path("keep.txt").write_text(ajive("inspect", "site.h5", "b.csv", "--shared-ids").stdout)
    ajive(*shlex.split(command))
    assert distance_between(fitted("site.h5", "b.csv", "--scale"), fitted("a.csv", "b.csv", "--scale")) < 1e-8


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback."""
    from distributed import Client

    def start(*arguments):
        options = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "dask.json",
        ]
        return subprocess.Popen([sys.executable, "-m", "dask", *arguments, *options], stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        with Client(scheduler_file="dask.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait(TIME_LIMIT)


def test_dask_gives_the_same_result_even_if_a_worker_is_killed(cluster):
    client, workers = cluster
    tables = frames(model(7, 200, (30_000, 80))[0])
    tables["a"].iloc[::3, ::5] = np.nan
    paths = [save(tables["a"], "a.h5"), save(tables["b"], "b.csv")]
    expected = fitted(*paths)
    run = subprocess.Popen([*AJIVE, "fit", *paths, "--scheduler", client.scheduler.address, "-o", "remote", "--quiet"])
    wait_until(lambda: min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 3, run)
    workers[0].kill()
    assert run.poll() is None and run.wait(TIME_LIMIT) == 0
    assert distance_between(ajive_cli.load("remote"), expected) < 1e-10


def test_a_local_cluster():
    paths = save_all(frames(model(8, 100, (12_000, 80))[0]), ".h5")
    ajive("fit", *paths, "-o", "threads")
    assert fit_json(*paths, "--scheduler", "local", "--threads", 2)["joint_rank"] == 2
    assert contents("threads/views") == contents("ajive_out/views")
