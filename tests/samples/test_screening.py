"""Annotation and covariates among the measurements are set aside, and real samples and features are not."""

import ast
import re

import numpy as np
import pandas as pd
import pytest
from annotated import clean_pair, with_annotation
from models import distance_between, frames, model
from support import PUBLIC_DATA, ajive, needs_public_data, offered, refusal, save_all

import ajive_cli

TABLES = frames(model(2, 40, (30, 20))[0])


def fitted(tables, **options):
    return ajive_cli.fit(save_all(dict(zip("ab", tables, strict=True)), ".csv"), **options)


def test_annotation_under_unknown_names_leaves_the_fit_as_it_is_or_is_refused():
    refused = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        clean, annotated, _ = with_annotation(rng, clean_pair(rng))
        expected, columns = fitted(clean), {}
        assert not any(view.input.doubtful for view in expected.record.views)
        for _ in range(len(annotated) + 1):
            try:
                assert distance_between(expected, fitted(annotated, columns=columns)) < 1e-8
                break
            except ajive_cli.DataError as error:
                columns |= ast.literal_eval(re.search("columns=({.*})", str(error))[1])
        else:
            pytest.fail(f"still refused with {columns}")
        refused += bool(columns)
    assert 0 < refused <= 4


def test_whole_numbers_under_an_odd_name_are_the_users_to_decide():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(3, 1.5, 60), (40, 60)), TABLES["a"].index).add_prefix("ft")
    counts.insert(30, "freezer (old)", rng.integers(5, 25, 40))
    paths = save_all(TABLES | {"a": counts.assign(age=np.arange(40), site=["north", "south"] * 20)}, ".csv")
    _, without, kept = refusal("fit", *paths).splitlines()
    for line, expected in (without, counts.drop(columns="freezer (old)")), (kept, counts):
        ajive("fit", *paths, *offered(line, "--columns"), "--force")
        assert list(ajive_cli.load("ajive_out").views["a"].features) == list(expected)


@pytest.mark.parametrize(("name", "highest"), [("Unclassified", 50), ("Chromothripsis", 1)])
def test_words_that_name_features_are_fitted(name, highest):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, highest + 1, (40, 60)), TABLES["a"].index)
    table = table.add_prefix("ft").rename(columns={"ft30": name})
    assert name in fitted([table, TABLES["b"]]).views["a"].features


@pytest.mark.parametrize("name", ["age", "Age (years)", "PHENOTYPE", "Label", "a99"])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_covariate_with_ordinary_values(name, transposed):
    """By its name, or by standing in both views."""
    values = pd.Series(np.random.default_rng(0).normal(0, 2, 40), TABLES["a"].index)
    tables = [table.assign(**{name: values}).sample(frac=1, axis=1, random_state=0) for table in TABLES.values()]
    tables[1] = tables[1][::-1]
    result = fitted([table.T.rename_axis("gene") if transposed else table for table in tables])
    assert distance_between(result, ajive_cli.fit(TABLES)) < 1e-8
    assert [out.labels for view in result.record.views for out in view.left_out] == [[name]] * 2


def test_columns_brings_a_covariate_back():
    paths = save_all(TABLES | {"a": TABLES["a"].assign(age=np.arange(40) % 7)}, ".csv")
    summary = " ".join(ajive("fit", *paths).stdout.split())
    assert "a: 1 column left out, named as a covariate: 'age'" in summary
    assert "age" not in ajive("features", "ajive_out").stdout
    ajive("fit", *paths, *offered(summary, "--columns"), "--force")
    assert "a,age," in ajive("features", "ajive_out").stdout
    assert ajive("project", "ajive_out", *paths).stderr == ""


def test_views_that_match_only_on_annotation_are_not_fitted_on_it():
    rng = np.random.default_rng(0)
    for name, table in TABLES.items():
        facts = pd.DataFrame({fact: rng.uniform(1, 900, table.shape[1]) for fact in ("mass", "apex", "left", "right")})
        values = np.exp(12 + table.T / 5).add_suffix(f"_{name}").reset_index(drop=True)
        pd.concat([facts, values], axis=1).set_axis(table.columns).to_csv(f"{name}.csv", index_label="peak")
    ajive("fit", "a.csv", "b.csv", *offered(refusal("fit", "a.csv", "b.csv"), "--id-pattern"))
    assert len(ajive_cli.load("ajive_out").samples) == 40


def test_a_sample_that_is_named_like_the_rest_stays_but_is_named():
    tables = [table / 5 + np.linspace(2, 14, table.shape[1]) for table in TABLES.values()]
    tables[0].iloc[-1] = np.random.default_rng(0).permutation(tables[0].iloc[-1])
    with pytest.warns(ajive_cli.Notice, match="1 sample kept, though unlike the others in values: 's39'"):
        assert len(ajive_cli.fit(tables).samples) == 40


def test_copies_by_chance_and_whole_copies_stay():
    rng = np.random.default_rng(0)
    calls = [pd.DataFrame(rng.random((40, 400)) < 0.03).add_prefix("g").astype(int) for _ in range(2)]
    for pair in calls, [TABLES["a"]] * 2:
        assert not any(view["left_out"] for view in ajive_cli.inspect(pair))


@needs_public_data
def test_nothing_real_is_set_aside_even_when_sorted():
    paths = list(PUBLIC_DATA.glob("panel/*/*.csv.gz"))
    for path in paths:
        table = pd.read_csv(path, index_col=0)
        for order in table.columns, table.mean().sort_values().index, table.std().sort_values().index:
            assert not ajive_cli.inspect(table[order])[0]["left_out"], path
    assert len(paths) > 20
