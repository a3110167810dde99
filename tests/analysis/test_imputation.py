"""impute, and project's individual scores and embedding."""

import cohorts
import followups
import numpy as np
import pytest
from models import frames, model
from support import MICE, ROOT, ajive, needs_public_data, read_matrix, refusal, save, save_all

import ajive_cli


def three_views(n):
    """One component is in all of them, and a second in a and b alone. Half of a's features follow neither."""
    rng = np.random.default_rng(0)
    joint, pair = rng.standard_normal((2, n, 1))
    signals = [joint * rng.normal(size=60) + share * pair * rng.normal(size=60) for share in (1, 1, 0)]
    signals[0][:, 30:] = 0
    views = frames([5 + signal + rng.normal(0, 0.7, signal.shape) for signal in signals])
    return views, 5 + signals[0]


@pytest.mark.parametrize("scale", [False, True])
def test_new_samples_get_the_signal_and_an_honest_accuracy(scale):
    views, signal = three_views(1200)
    result = ajive_cli.fit({name: view[:200] for name, view in views.items()}, scale=scale)
    predicted = ajive_cli.impute(result, {name: views[name][200:] for name in "bc"}, target="a")
    assert list(predicted.index) == list(views["a"].index[200:])
    assert ((predicted - signal[200:]) ** 2).to_numpy().mean() < 0.05 * signal.var()
    actual = 1 - ((predicted - views["a"][200:]) ** 2).mean() / views["a"][200:].var()
    # An R² from 200 samples has a standard error of up to 0.06.
    errors = actual - list(predicted.attrs["r2"].values())
    assert errors.abs().mean() < 0.05 and abs(errors.mean()) < 0.03


def test_fitted_samples_that_lack_the_view_are_found_in_the_fits_own_files():
    views, signal = three_views(300)
    paths = save_all(views | {"a": views["a"][:250], "b": views["b"][:280]}, ".csv")
    for samples in ("shared", "all"):
        ajive("fit", *paths, "--samples", samples, "-o", samples)
        for _ in range(2):
            ajive("impute", samples, "--target", "a", "-o", "imputed.csv", "--accuracy", "accuracy.csv", "--force")
        predicted = read_matrix("imputed.csv")
        assert list(predicted.index) == list(views["a"].index[250:])
        assert ((predicted - signal[250:])[:30] ** 2).to_numpy().mean() < 0.05 * signal.var()
        assert list(read_matrix("accuracy.csv").index) == list(predicted.columns)


def test_what_cannot_be_imputed_is_refused(mice):
    assert "'gene', 'lipid'" in refusal("impute", mice, "--target", "protein", status=2)
    assert "No sample lacks" in refusal("impute", mice, "--target", "lipid")
    own = save(read_matrix(MICE[1]), "own.csv")
    assert "own.csv" in refusal("impute", mice, MICE[0], "--target", "lipid", "-o", own, "--force")


def test_a_result_of_the_first_release_imputes():
    folder = ROOT / "tests" / "released" / "version_1"
    predicted = ajive_cli.impute(folder / "subsets.h5", {"a": folder / "new_a.csv"}, target="b")
    actual = read_matrix(folder / "new_b.csv").loc[predicted.index, predicted.columns]
    assert predicted.corrwith(actual).mean() > 0.3


@needs_public_data
def test_imputation_nears_ridge_regression_on_real_cohorts():
    sums = np.zeros(2)
    for name in cohorts.cohort_names():
        views, folds = cohorts.load(name)
        sums += followups.imputed_variance(views, folds)[0], cohorts.ridge_variance(views, folds)
    assert sums[0] >= 0.92 * sums[1]


@pytest.mark.parametrize("options", [{}, {"partial": True}, {"scale": True}, {"method": "stacked"}])
def test_fitted_samples_get_their_own_individual_scores_and_places_back(options):
    views = three_views(150)[0] if "partial" in options else frames(model(0, widths=(150, 80, 60), own=(2, 3, 1))[0])
    views["b"] *= np.random.default_rng(0).lognormal(0, 0.4, (len(views["b"]), 1))
    result = ajive_cli.fit(views, **options)
    found = ajive_cli.project(result, views, individual=True)
    # Each view scores a partly shared component by itself, where the fit had them agree.
    tolerance = 0.2 if "partial" in options else 1e-8
    for name in views:
        assert np.allclose(found.filter(like=f"{name}:"), result.scores(name), atol=tolerance / 10)
    assert np.allclose(ajive_cli.project(result, views, embedding=True), result.embedding(), atol=tolerance)
