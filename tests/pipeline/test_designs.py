"""Batches, covariates and repeated measures."""

from pathlib import Path

import anndata
import designs
import h5py
import numpy as np
import pandas as pd
import pytest
from models import distance, distance_from_direct, frames, model
from scipy import sparse
from support import PUBLIC_DATA, ajive, fit_json, needs_public_data, read_matrix, refusal, save, save_all

import ajive_cli

RANKS = {"r": 2, "signal_ranks": 4, "weights": "none"}


def study(seed=0, n=120, widths=(300, 80)):
    return designs.batched(np.random.default_rng(seed), n, widths, 2)


def residuals(view, table):
    design = np.column_stack([np.ones(len(table)), pd.get_dummies(table).to_numpy(float)])
    return np.asarray(view) - design @ np.linalg.lstsq(design, view)[0]


@pytest.mark.parametrize("r", [0, 2])
def test_the_rank_is_right_under_a_batch_and_an_age_effect(r):
    assert (designs.adjusted_ranks(r, 8) == r).mean() >= 0.95


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(60, (90, 40)), (120, (9000, 80)), (9000, (200, 30))])
def test_it_is_the_svd_of_the_residuals(form, shape):
    views, table, _ = study(1, *shape)
    given, numbered = [form(view.to_numpy()) for view in views.values()], table.reset_index(drop=True)
    result = ajive_cli.fit(given, annotations=numbered, adjust=["batch", "age"], **RANKS)
    expected = [residuals(view, table) for view in views.values()]
    assert distance_from_direct(result, expected) < 1e-8
    part, record = result.views["view1"], result.described("view1")
    assert np.allclose(part.loadings, expected[0].T @ result.scores_of("view1"))
    assert record["dimension"] == len(table) - table.batch.nunique() - 1
    assert record["adjusted"]["variance"] == pytest.approx(
        1 - expected[0].var(axis=0).sum() / views["a"].var(ddof=0).sum()
    )
    assert np.allclose(ajive_cli.project(result, given, annotations=numbered), result.joint_scores, atol=1e-8)


@pytest.mark.parametrize("columns", [["sex", "person", "age"], ["sex"], ["age"], ["person", "height"]])
def test_columns_that_depend_on_each_other_get_the_least_effects(columns):
    views, table, _ = study(2)
    person = np.arange(len(table)) // 3
    table = table.assign(person=[f"p{one:02}" for one in person], sex=np.array(["f", "m"])[person % 2])
    table = table.assign(height=np.sqrt(person))[columns]
    result = ajive_cli.fit(views, annotations=table, adjust=columns, **RANKS)
    assert distance_from_direct(result, [residuals(view, table) for view in views.values()]) < 1e-8
    parts = [own / own.std(ddof=0) if own.dtype == float else pd.get_dummies(own) for _, own in table.items()]
    design = np.column_stack(parts).astype(float)
    expected = np.linalg.pinv(design - design.mean(axis=0), 1e-10) @ views["a"].to_numpy()
    assert np.allclose(result.views["a"].recipe.array("covariate_effects"), expected.T, atol=1e-9)


def test_a_covariate_that_dwarfs_the_rest_costs_no_digits():
    views, table, _ = study(2, 120, (9000, 80))
    views["a"] += 1e5 * np.outer(table.age, np.random.default_rng(0).standard_normal(9000))
    result = ajive_cli.fit(views, annotations=table, adjust="batch,age", **RANKS)
    assert distance_from_direct(result, [residuals(view, table) for view in views.values()]) < 1e-7


def test_one_view_may_have_covariates_of_its_own():
    views, table, _ = study(3)
    result = ajive_cli.fit(views, annotations=table, adjust=["age", "a=batch"], **RANKS)
    assert distance_from_direct(result, [residuals(views["a"], table), residuals(views["b"], table[["age"]])]) < 1e-8
    assert [len(view["adjusted"]["columns"]) for view in result.diagnostics["views"]] == [2, 1]


@pytest.mark.parametrize(
    "adjust", ["batch,age", {"a": "batch,age", "b": "batch", "c": "batch,age"}], ids=["all", "own"]
)
@pytest.mark.parametrize("damage", ["none", "uneven noise", "cells", "samples", "outliers"])
def test_it_works_with_every_option_and_command(damage, adjust):
    rng, (views, table, joint) = np.random.default_rng(0), study(4, 150, (400, 200, 100))
    if damage == "uneven noise":
        views = {
            name: view + rng.lognormal(0, 0.5, (150, 1)) * rng.standard_normal(view.shape)
            for name, view in views.items()
        }
    views["a"] = views["a"].mask(rng.random((150, 400)) < 0.15 * (damage == "cells"))
    views["b"] = views["b"][30 * (damage == "samples") :]
    views["c"] += 60 * (rng.random((150, 100)) < 0.01 * (damage == "outliers"))
    options = {"samples": "all", "robust": damage == "outliers", "partial": True, "bootstrap": 10, "report": True}
    ajive_cli.fit(views, annotations=table, adjust=adjust, out="out", **options)
    result = ajive_cli.load("out")
    assert result.joint_rank == 2 and distance(result.joint_scores, np.linalg.qr(residuals(joint, table))[0]) < 0.35
    missed = np.abs(ajive_cli.project(result, views, annotations=table).loc[result.samples] - result.joint_scores)
    assert missed.max().max() < (0.02 if damage in ("cells", "outliers") else 1e-8)
    assert ajive_cli.features(result, views).p.notna().all()
    with h5py.File(ajive_cli.export(result, views, out="matrices") / "b.h5") as file:
        total = sum(file[kind][()] for kind in ("joint", "individual", "residual"))
    own = table.loc[views["b"].index, [column.name for column in result.record_of("b").adjusted.columns]]
    assert damage == "outliers" or np.allclose(total, residuals(views["b"], own))


def test_feature_tests_count_the_lost_dimensions():
    null = []
    for seed in range(4):
        rng, views = np.random.default_rng([seed, 1]), model(seed, 48, (300, 100))[0]
        tables = frames([np.hstack([views[0], rng.standard_normal((48, 400))]), views[1]])
        table = pd.DataFrame({"plate": np.arange(48) % 16}, index=tables["a"].index)
        found = ajive_cli.features(ajive_cli.fit(tables, annotations=table, adjust="plate"), tables).query(
            "view == 'a'"
        )
        null += list(found.p[found.feature.str[1:].astype(int) >= 300] < 0.05)
    assert 0.03 <= np.mean(null) <= 0.07


def test_samples_alone_in_their_batch_change_nothing():
    tables = frames(model(5, 100, (500, 300))[0])
    table = pd.DataFrame({"batch": np.maximum(np.arange(100), 95)}, index=tables["a"].index)
    result = ajive_cli.fit(tables, annotations=table, adjust="batch")
    without = ajive_cli.fit({name: view[:96] for name, view in tables.items()})
    assert distance(result.joint_scores[:96], without.joint_scores) < 1e-8


def test_the_command_takes_a_table_or_obs_and_summaries_bring_their_own():
    views, table, _ = study(6)
    paths, notes = save_all(views, ".csv"), save(table[::-1], "samples.csv")
    shown = ajive("fit", *paths, "--annotations", notes, "--adjust", "batch,age", "--report").stdout
    assert Path("ajive_out/report.html").read_bytes() == ajive_cli.report("ajive_out", notes, out="r.html").read_bytes()
    assert f"a: adjusted for batch ({table.batch.nunique()} groups), age (linear), which took" in shown
    expected = ajive_cli.load("ajive_out")
    data = {
        name: anndata.AnnData(view, obs=table[[column]])
        for (name, view), column in zip(views.items(), table, strict=True)
    }
    for name, one in data.items():
        one.write_h5ad(f"{name}.h5ad")
        ajive("summarize", f"{name}.csv", "--annotations", notes, "--adjust", "batch,age", "-o", f"{name}.h5")
    for given, adjust in (
        (data, "batch,age"),
        (data, "Batch,AGE"),
        (["a.h5ad", "b.h5ad"], "age,batch"),
        (["a.h5", "b.h5"], None),
    ):
        found = ajive_cli.fit(given, adjust=adjust)
        assert distance(found.joint_scores, expected.joint_scores) < 1e-8 and found.record.components[
            0
        ].p == pytest.approx(expected.record.components[0].p)
    assert ajive_cli.choose_ranks(data, adjust="batch,age")["joint_rank"] == 2
    assert "made without --adjust sex" in refusal("fit", "a.h5", "b.csv", "--adjust", "sex", "-o", "x", status=2)
    assert "add --annotations" in refusal("project", "ajive_out", *paths, status=2)
    ajive("project", "ajive_out", "a.h5ad", "b.h5ad", "-o", "again.csv")
    assert np.allclose(read_matrix("again.csv"), expected.joint_scores)
    assert "is an input" in refusal("project", "ajive_out", *paths, "--annotations", notes, "-o", notes, "--force")


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--adjust", "sex"], 1, "no column 'sex'. Its columns are 'sample', 'batch'"),
        (["--adjust", "barcode"], 1, "'barcode' has a level for each sample"),
        (["--adjust", "bmi"], 1, "'bmi' of samples.csv has no value for 2 samples: 's3', 's4'"),
        (["--adjust", "c=batch"], 2, "no view is named 'c'"),
        (["--adjust", "batch", "--no-center"], 2, "--no-center"),
        (["--subject", "bmi"], 1, "--keep FILE"),
        (["--subject", "arm"], 1, "too few for chance"),
    ],
)
def test_columns_that_cannot_serve_are_refused_by_name(options, status, words):
    views, table, _ = study(7)
    table = table.assign(barcode="x" + table.index, bmi=table.age.drop(["s3", "s4"]), arm=np.arange(120) % 2)
    paths, notes = save_all(views, ".csv"), save(table, "samples.csv")
    assert words in refusal("fit", *paths, "--annotations", notes, *options, status=status)
    if options[1] == "bmi" and options[0] == "--adjust":
        Path("keep.txt").write_text("\n".join(table.dropna().index))
        assert fit_json(*paths, "--annotations", notes, *options, "--keep", "keep.txt")["n_samples"] == 118


@pytest.mark.parametrize(
    ("column", "values", "groups"),
    [
        ("x", np.arange(120) % 12 + 1, 12),
        ("SubjectID", np.arange(120) // 3 * 7 + 1000, 40),
        ("age", np.arange(120) % 40 + 20, 0),
        ("run_order", np.arange(120) + 1, 0),
        ("x:linear", np.arange(120) % 4, 0),
        ("x:groups", np.arange(120) % 10 * 2.5, 10),
    ],
)
def test_numbers_are_groups_or_measurements(column, values, groups):
    views = study(8)[0]
    table = pd.DataFrame({column.partition(":")[0]: values}, index=views["a"].index)
    (found,) = ajive_cli.fit(views, annotations=table, adjust=column).record.views[0].adjusted.columns
    assert len(found.levels or ()) == groups


def test_new_samples_of_a_known_and_of_an_unseen_batch():
    views, table, joint = study(9, 400)
    unseen = (table.batch == "b0").to_numpy()
    held_out = unseen | (np.arange(400) % 5 == 0)
    result = ajive_cli.fit(
        {name: view[~held_out] for name, view in views.items()}, annotations=table, adjust="batch,age"
    )
    with pytest.warns(ajive_cli.Notice, match="has not seen 'batch=b0'"):
        scores = ajive_cli.project(result, {name: view[held_out] for name, view in views.items()}, annotations=table)
    truth = joint @ np.linalg.lstsq(joint[~held_out], result.joint_scores)[0]
    assert np.abs(scores[unseen[held_out]].mean()).max() < 1e-10
    for rows in (unseen, held_out & ~unseen):
        assert np.linalg.norm(scores[rows[held_out]] - truth[rows]) < 0.4 * np.linalg.norm(truth[rows])


def test_subjects_invent_components_unless_they_are_named():
    assert (designs.subject_ranks(0, 1) > 0).all()
    assert (designs.subject_ranks(0, 7, subject="subject") == 0).mean() >= 0.95
    assert (designs.subject_ranks(2, 10, (30, 100), subject="subject") == 2).mean() >= 0.8


@pytest.mark.parametrize("subject", [None, "subject"])
@pytest.mark.parametrize("r", [0, 2])
def test_adjusting_for_the_subject_gives_the_within_subject_analysis(r, subject):
    assert (designs.subject_ranks(r, 5, (30, 100), adjust="subject", subject=subject) == r).mean() >= 0.9


def test_agreement_and_the_bootstrap_take_subjects_whole():
    rng = np.random.default_rng(0)
    whose = np.repeat(np.arange(30), 14)
    levels = [rng.standard_normal((30, 6)) @ rng.standard_normal((6, d)) for d in (200, 100)]
    tables = frames([level[whose] + rng.normal(0, 0.5, (420, level.shape[1])) for level in levels])
    options = {"annotations": pd.DataFrame({"who": whose}, index=tables["a"].index), "r": 1, "signal_ranks": 6}
    naive, whole = (ajive_cli.fit(tables, bootstrap=30, subject=subject, **options) for subject in (None, "who"))
    assert whole.record.n_subjects == 30 and whole.record.components[0].p > 0.01 > naive.record.components[0].p
    assert whole.record.components[0].agreement < naive.record.components[0].agreement - 0.2
    assert whole.views["a"].loading_errors.mean() > 2 * naive.views["a"].loading_errors.mean()


@needs_public_data
def test_infants():
    assert (designs.infants_with_subjects_shuffled(10, visits_in_order=False, subject="Subject") == 0).mean() >= 0.9
    folder = PUBLIC_DATA / "infants"
    record = fit_json(*sorted(folder.glob("*.gz")), "--annotations", folder / "samples.csv", "--subject", "Subject")
    assert record["joint_rank"] >= 2 and [view["transform"] for view in record["views"]] == ["counts", "log"]


def test_a_slip_in_a_level_is_mended_or_named():
    views, table, _ = designs.batched(np.random.default_rng(0), 60, (80, 50), 1)
    expected = ajive_cli.fit(views, annotations=table, adjust="batch").scores()
    table.loc["s0", "batch"] += "."
    assert ajive_cli.fit(views, annotations=table, adjust="batch").scores().equals(expected)
    table.loc["s0", "batch"] = "b99"
    with pytest.warns(ajive_cli.Notice, match="only one sample of 'b99'"):
        ajive_cli.fit(views, annotations=table, adjust="batch")
