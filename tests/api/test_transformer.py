"""AJIVE in scikit-learn."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from models import frames, model
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ajive_cli
from ajive_cli import AJIVE

VIEWS, JOINT = model(0, 150)
TABLE, LABELS = pd.concat(frames(VIEWS), axis=1), JOINT[:, 0] > 0


def classifier(step):
    return make_pipeline(step, StandardScaler(), LogisticRegression())


@pytest.mark.parametrize(
    ("data", "step"), [(TABLE, AJIVE()), (np.hstack(VIEWS), AJIVE(widths=(150, 80), output="embedding"))]
)
def test_cross_validation(data, step):
    assert cross_val_score(classifier(step), data, LABELS, cv=3, error_score="raise").mean() > 0.9


def test_a_grid_search_and_a_pickle():
    search = GridSearchCV(classifier(AJIVE()), {"ajive__r": [1, 2]}, cv=3, error_score="raise").fit(TABLE, LABELS)
    assert search.best_params_ == {"ajive__r": 2}
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(TABLE), search.predict(TABLE))


def test_rows_keep_their_order_and_their_labels_even_if_repeated():
    step, expected = clone(AJIVE(r=2).set_output(transform="pandas")), ajive_cli.fit(frames(VIEWS), r=2).scores()
    pd.testing.assert_frame_equal(step.fit_transform(TABLE), expected)
    pd.testing.assert_frame_equal(step.transform(TABLE.iloc[[9, 2, 9]]), expected.iloc[[9, 2, 9]])
    piped = make_pipeline(AJIVE(r=2), StandardScaler()).set_output(transform="pandas").fit_transform(TABLE)
    assert list(piped.columns) == ["joint1", "joint2"]
    assert isinstance(AJIVE().fit_transform(VIEWS), np.ndarray)
    with pytest.raises(ajive_cli.UsageError, match="not fitted"):
        AJIVE().transform(TABLE)


def test_scikit_learn_is_not_needed():
    script = (
        "import sys, numpy; sys.modules['sklearn'] = None; import ajive_cli; "
        "ajive_cli.AJIVE(r=1, signal_ranks=2).fit_transform(list(numpy.random.normal(size=(2, 30, 9))))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
