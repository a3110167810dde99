"""associate, features, project and --bootstrap."""

import math
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import studies
from models import frames, model
from scipy import sparse, stats
from support import MICE, NUTRIMOUSE, ajive, fit_json, read_matrix, read_table, refusal, save, save_all

import ajive_cli


def test_joint_components_go_with_genotype_and_diet(mice):
    found = read_table(ajive("associate", mice, NUTRIMOUSE / "samples.csv").stdout)
    assert list(found.columns) == ["component", "covariate", "test", "effect", "p", "q"]
    assert set(found[found.component.str.startswith("joint") & (found.q < 0.01)].covariate) == {"diet", "genotype"}
    assert np.allclose(found.q, stats.false_discovery_control(found.p))


def test_each_kind_of_column_gets_scipys_test(mice):
    scores, rng = (read_matrix(mice / "views/lipid/individual_scores.csv").individual2, np.random.default_rng(0))
    table = read_matrix(NUTRIMOUSE / "samples.csv").assign(
        weight=(scores + rng.normal(0, 0.2, 40)).round(1), batch=[1, 2, 3, 7] * 10
    )
    table = table.assign(tag=[f"t{i}" for i in range(40)], species="mouse")
    table.iloc[:3, 2] = np.nan
    table.rename(str.upper).iloc[::-1].reset_index().iloc[:, [1, 0, 2, 3, 4, 5, 6]].to_csv(
        "table.tsv", sep="\t", index=False
    )
    done = ajive("associate", mice, "table.tsv")
    assert "'tag', 'species'" in done.stderr
    found = read_table(done.stdout).query("component == 'lipid:individual2'").set_index("covariate")
    ppar, wt = (group for _, group in scores.groupby(table.genotype))
    pair, rho = (stats.mannwhitneyu(wt, ppar, method="asymptotic"), stats.spearmanr(scores[3:], table.weight[3:]))
    assert list(found.loc["genotype", ["effect", "p"]]) == pytest.approx([pair.statistic / 200 - 1, pair.pvalue])
    assert list(found.loc["weight", ["effect", "p"]]) == pytest.approx(list(rho))
    for name in ("diet", "batch"):
        assert found.p[name] == pytest.approx(
            stats.kruskal(*(group for _, group in scores.groupby(table[name]))).pvalue
        )


def test_covariates_of_pure_noise(mice):
    rng, columns = np.random.default_rng(1), {}
    for number in range(300):
        columns |= {
            f"x{number}": rng.lognormal(size=40),
            f"g{number}": rng.choice(list("ab" + "cd" * (number % 2)), 40),
        }
    found = ajive_cli.associate(mice, pd.DataFrame(columns, ajive_cli.load(mice).samples))
    assert 0.03 <= (found.p < 0.05).mean() <= 0.07


def test_annotations_from_an_anndata_and_tables_that_do_not_fit(mice):
    table = read_matrix(NUTRIMOUSE / "samples.csv")
    anndata.AnnData(obs=table.astype("category").set_axis(pd.Index(table.index, dtype=object))).write_h5ad("cells.h5ad")
    assert ajive("associate", mice, "cells.h5ad").stdout == ajive("associate", mice, NUTRIMOUSE / "samples.csv").stdout
    assert "--id-pattern" in refusal("associate", mice, save(table.rename("{}-liver".format), "long.csv"))
    assert "'mouse01'" in refusal("associate", mice, save(pd.concat([table, table[:1]]), "twice.csv"))
    assert "lacks 5 samples" in ajive("associate", mice, save(table[5:], "short.csv")).stderr


@pytest.mark.parametrize(
    ("trials", "d", "null_sd", "missing"),
    [(30, 20, 1, 0), (30, 20, 2, 0), (3, 600, 1, 0), (3, 600, 2, 0), (8, 120, 1, 0.2)],
)
def test_feature_p_values_are_valid_and_find_planted_features(trials, d, null_sd, missing):
    level, power = studies.feature_level(trials, d, null_sd, missing)
    assert 0.03 <= level <= 0.07 and power > 0.9


def test_features_table(mice):
    ajive("features", mice, "-o", "features.csv")
    found = read_table("features.csv")
    assert list(found.columns) == ["view", "feature", "component", "loading", "p", "q"] and len(found) == sum(
        view.loadings.size for view in ajive_cli.load(mice).views.values()
    )
    own = found.query("view == 'lipid' and component == 'joint2'")
    assert list(own.loading) == list(read_matrix(mice / "views/lipid/joint_loadings.csv").joint2)
    assert np.allclose(own.q, stats.false_discovery_control(own.p))
    pd.testing.assert_frame_equal(ajive_cli.features(mice), found, check_dtype=False)


@pytest.mark.parametrize("width", [1, 2, 6])
def test_a_view_too_narrow_to_have_noise_is_tested_on_the_joint_scores(width):
    views, joint = model(1, widths=(100, 80), r=1)
    tables = frames([*views, 30 * joint + np.random.default_rng(0).standard_normal((100, width))])
    found = ajive_cli.features(ajive_cli.fit(tables, r=1), tables).query("view == 'c'")
    assert (found[found.component == "joint1"].p < 1e-6).all() and found[found.component != "joint1"].p.isna().all()


def test_data_that_is_not_the_fitted_data_is_refused():
    gene, lipid = (shutil.copy(path, ".") for path in MICE)
    ajive("fit", gene, lipid, "--scale", "--top-features", "gene=50")
    expected = ajive("features", "ajive_out").stdout
    Path(gene).rename("moved.csv")
    assert "no longer there" in refusal("features", "ajive_out")
    assert ajive("features", "ajive_out", lipid, "moved.csv").stdout == expected
    table = read_matrix("moved.csv")
    ajive("features", "ajive_out", save(table, "same.h5"), lipid)
    table.iloc[[3, 4], 7] = table.iloc[[4, 3], 7].to_numpy()
    assert "fingerprint" in refusal("features", "ajive_out", save(table, "gene.csv"), lipid)
    assert "fingerprint" in refusal("export", "ajive_out", "--format", "matrices")


@pytest.mark.parametrize("method", ["ajive", "refined", "stacked", "jive"])
@pytest.mark.parametrize("options", [{}, {"scale": True, "top_features": 40}, {"center": False}])
def test_training_samples_project_onto_their_scores(method, options):
    tables = {name: table + 3 for name, table in frames(model(2, widths=(150, 80, 60), own=(2, 3, 1))[0]).items()}
    result = ajive_cli.fit(tables, method=method, **options)
    shuffled = {name: tables[name].sample(frac=1, axis=1, random_state=0).assign(extra=1.5) for name in "cab"}
    assert np.abs(ajive_cli.project(result, shuffled) - result.joint_scores).max().max() < 1e-8


@pytest.mark.parametrize("method", ["ajive", "refined"])
def test_so_do_those_that_lacked_a_view(method):
    views = model(3, 150, (150, 80, 60), own=(2, 3, 1))[0]
    tables, options = studies.damaged("missing samples", views, np.random.default_rng(0))
    result = ajive_cli.fit(tables, method=method, **options)
    with pytest.warns(ajive_cli.Notice, match="Not in every view"):
        assert np.abs(ajive_cli.project(result, tables).loc[result.samples] - result.joint_scores).max().max() < 1e-8


def test_new_samples_from_one_view_or_with_gaps():
    views, joint = model(4, 300, strength=4)
    tables = frames(views)
    ajive("fit", *save_all({name: table[:200] for name, table in tables.items()}, ".h5"))
    expected = joint[200:] - joint[:200].mean(axis=0)
    expected = (
        expected @ np.linalg.lstsq(joint[:200] - joint[:200].mean(axis=0), read_matrix("ajive_out/joint_scores.csv"))[0]
    )
    new = tables["b"][200:]
    gappy = new.mask(np.random.default_rng(0).random(new.shape) < 0.2)
    for path in (
        save(new, "new.h5ad", sparse.csr_array),
        save(new.T, "turned.csv"),
        save(new.iloc[:, 12:], "few.h5"),
        save(gappy, "gappy.csv"),
    ):
        done = ajive("project", "ajive_out", path)
        assert np.linalg.norm(read_matrix(done.stdout) - expected) < 0.15 * np.linalg.norm(expected)
        assert ("lacks 12 features" in done.stderr) == (path.stem == "few")
    assert len(read_matrix(ajive("project", "ajive_out", save(new[:1], "one.csv")).stdout)) == 1
    assert "lacks 30 features" in refusal("project", "ajive_out", f"b={save(new.iloc[:, 30:], 'fewer.csv')}")


def test_bootstrap_intervals_cover_the_truth():
    loadings, shares = studies.bootstrap_coverage(15, 100, (200, 50), 3)
    assert 0.90 <= loadings <= 0.98 and 0.90 <= shares <= 0.98


def test_bootstrap_tells_a_real_component_from_a_forced_one():
    paths = save_all(frames(model(5, r=1)[0]), ".csv")
    real, forced = fit_json(*paths, "--r", 2, "--signal-ranks", 8, "--bootstrap", 40)["bootstrap"]["stability"]
    assert real > 0.95 and forced < 0.7


def test_the_written_intervals_are_as_wide_as_the_loadings_vary_between_cohorts():
    rng = np.random.default_rng(0)
    truth = [3 * rng.standard_normal((1, d)) for d in (60, 40)]

    def cohort():
        scores = rng.standard_normal((200, 1))
        return frames([scores @ one + rng.standard_normal((200, one.size)) for one in truth]), scores.std()

    cohorts = [cohort() for _ in range(60)]
    fits = [ajive_cli.fit(views, r=1, signal_ranks=1).views["a"] for views, _ in cohorts]
    ajive("fit", *save_all(cohorts[0][0], ".csv"), "--r", 1, "--signal-ranks", 1, "--bootstrap", 200)
    lower, upper = (read_matrix(f"ajive_out/views/a/joint_loadings_{end}.csv").joint1 for end in ("lower", "upper"))
    # Scores have unit length, so a loading is in units of its own cohort's spread.
    loadings = np.array([fit.joint_loadings[:, 0] / sd for fit, (_, sd) in zip(fits, cohorts, strict=True)])
    spread = (loadings * np.sign(loadings @ truth[0].T)).std(axis=0) * cohorts[0][1]
    assert np.median((upper - lower) / (2 * 1.96 * spread)) == pytest.approx(1, abs=0.3)
    share = read_table("ajive_out/variance_intervals.csv").iloc[0]
    assert share.upper - share.lower == pytest.approx(2 * 1.96 * np.std([fit.variance[0] for fit in fits]), rel=0.35)


@pytest.mark.filterwarnings("ignore:Not tested")
@pytest.mark.parametrize("start", [0, 1])
def test_numbered_samples_keep_their_numbers_and_find_their_annotations(mice, start):
    def numbered(table):
        return table.set_axis(pd.RangeIndex(start, 40 + start, name="sample"))

    ajive("fit", *(save(numbered(read_matrix(path)), path.name) for path in MICE))
    assert list(read_matrix("ajive_out/joint_scores.csv").index) == list(range(start, 40 + start))
    notes, expected = (
        numbered(read_matrix(NUTRIMOUSE / "samples.csv")),
        ajive_cli.associate(mice, NUTRIMOUSE / "samples.csv"),
    )
    for table in (notes.sort_values("diet"), notes.sort_values("diet").reset_index(), NUTRIMOUSE / "samples.csv"):
        found = ajive_cli.associate("ajive_out", table)
        assert np.allclose(found[found.covariate.isin(["diet", "genotype"])].p, expected.p)
    assert "lacks 5 samples" in ajive("associate", "ajive_out", save(notes[5:], "short.csv")).stderr
    assert "only numbered" in refusal(
        "associate", "ajive_out", save(notes.rename(lambda i: i + 1)[::-1], "shifted.csv")
    )


def test_clusters_stay_groups_and_a_stray_word_does_not_make_groups(mice):
    table = read_matrix(NUTRIMOUSE / "samples.csv")
    table = table.assign(leiden=pd.Categorical((np.arange(40) % 9).astype(str)), age=[">89", *map(str, range(20, 59))])
    data = anndata.AnnData(obs=table[["leiden"]].set_axis(pd.Index(table.index, dtype=object)))
    data.write_h5ad("cells.h5ad")
    assert set(ajive_cli.associate(mice, "cells.h5ad").test) == {"kruskal-wallis"}
    with pytest.warns(ajive_cli.Notice, match="'>89' among the numbers of 'age'"):
        tests = ajive_cli.associate(mice, table).groupby("covariate").test.first()
    assert (tests["leiden"], tests["age"]) == ("kruskal-wallis", "spearman")


@pytest.mark.parametrize("strength", [3, 50])
def test_a_robust_fit_projects_its_samples_back_and_resists_new_outliers(strength):
    tables = frames(model(6, strength=strength)[0])
    result = ajive_cli.fit(tables, robust=True)
    spiked = {
        name: table + 500 * (np.random.default_rng(0).random(table.shape) < 0.02) for name, table in tables.items()
    }
    for new in (tables, spiked):
        assert np.abs(ajive_cli.project(result, new) - result.joint_scores).max().max() < 0.015


def test_sample_totals_are_taken_over_the_training_features():
    tables = {name: np.exp(table / 4) for name, table in frames(model(7)[0]).items()}
    result = ajive_cli.fit(tables, transform="log-cpm", top_features=30, r=2)
    wider = {name: table.assign(extra=np.arange(100.0) ** 2) for name, table in tables.items()}
    assert np.allclose(ajive_cli.project(result, wider), result.joint_scores)
    with pytest.raises(ajive_cli.DataError, match=r"lacks 120 features .* of its samples' totals"):
        ajive_cli.project(result, {"a": tables["a"][result.views["a"].features]})


def test_bootstrap_with_very_few_samples():
    first, second, third = frames(model(8, 60, (30, 30, 30), 1, (1, 1, 1), strength=10)[0]).values()
    result = ajive_cli.fit([first, second, third[:8]], samples="all", r=1, individual_ranks=1, bootstrap=100)
    assert result.views["view3"].loading_errors.max() < 10 * np.abs(result.views["view3"].loadings).max()
    with pytest.raises(ajive_cli.DataError, match="too few samples"):
        ajive_cli.fit([first[:4], second[:4]], r=1, signal_ranks=3, bootstrap=10)


@pytest.mark.parametrize(("known", "exact"), [(4, 2 / 24), (6, 2 / 720), (8, 2 / 40320)])
def test_a_covariate_known_in_a_few_samples_gets_the_exact_p(mice, known, exact):
    table = read_matrix(mice / "joint_scores.csv")[["joint1"]][:known] * 1000
    found = read_table(ajive("associate", mice, save(table, "few.csv")).stdout).iloc[0]
    assert (found.test, found.effect, found.p) == ("spearman", pytest.approx(1), pytest.approx(exact))


@pytest.mark.filterwarnings("ignore::ajive_cli.Notice")
def test_small_groups_get_the_exact_p_and_no_p_is_below_what_the_samples_allow(mice):
    scores = read_matrix(mice / "joint_scores.csv").joint1
    order = scores.sort_values().index
    table = pd.DataFrame(
        {
            "two": pd.Series(list("abaabbabbb"), order[:10]),
            "three": pd.Series(list("aabbcc"), order[:6]),
            "number": pd.Series(np.arange(20) + 0.5, order[:20]),
        }
    )
    p = ajive_cli.associate(mice, table).query("component == 'joint1'").set_index("covariate").p
    groups = (group for _, group in scores.groupby(table.two))
    assert p["two"] == pytest.approx(stats.mannwhitneyu(*groups, method="exact").pvalue)
    assert p["three"] == pytest.approx(6 / 90)
    assert p["number"] * math.factorial(20) >= 0.999


@pytest.mark.parametrize("robust", [False, True])
def test_new_samples_on_another_scale_are_refused(robust):
    rng = np.random.default_rng(0)
    logged = {name: table / 2 + rng.normal(8, 2, table.shape[1]).clip(3) for name, table in frames(model(9)[0]).items()}
    raw = {name: np.expm1(table).clip(lower=0) for name, table in logged.items()}
    as_given, transformed = ajive_cli.fit(logged, robust=robust), ajive_cli.fit(raw, transform="log1p", robust=robust)
    new = logged["a"].clip(lower=0)
    mistakes = [(as_given, raw["a"]), (as_given, np.log1p(new)), (as_given, new - new.mean()), (transformed, new)]
    for result, wrong in mistakes:
        for table in wrong, wrong[:1]:
            with pytest.raises(ajive_cli.DataError, match="another scale"):
                ajive_cli.project(result, {"a": table})
    another_batch = new + rng.normal(0.3, 1, new.shape[1])
    another_batch.iloc[0] *= 100
    assert ajive_cli.project(as_given, {"a": another_batch}).notna().all().all()


@pytest.mark.parametrize(("n", "views"), [(60, 20), (9000, 2)])
def test_feature_p_values_are_valid_with_many_views_and_with_tall_ones(n, views):
    rng = np.random.default_rng(0)
    joint, width = rng.standard_normal((n, 1)), 1000 // views
    data = [np.hstack([joint + rng.standard_normal((n, 10)), rng.standard_normal((n, width))]) for _ in range(views)]
    p = ajive_cli.features(ajive_cli.fit(data, r=1, signal_ranks=1), data).p.to_numpy().reshape(views, -1)
    assert 0.03 <= (p[:, 10:] < 0.05).mean() <= 0.07 and p[:, :10].max() < 0.01
