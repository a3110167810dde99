"""AJIVE as a scikit-learn transformer. It keeps to that library's conventions, and does not need it."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from ajive_cli.analysis.embedding import embedding_names
from ajive_cli.api.fitting import fit
from ajive_cli.api.predicting import project
from ajive_cli.api.public import described
from ajive_cli.api.result import Result
from ajive_cli.api.types import Names, PerView, Ranks, Table, Views
from ajive_cli.errors import DataError, UsageError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.result import numbered

_OUTPUTS = ("joint", "embedding")


class AJIVE:
    """Joint scores as a step of a scikit-learn pipeline.

    `fit` and `transform` take the views as `ajive_cli.fit` does, with a row for each sample. Cross-validation needs one
    object that it can cut by rows: give it ``pandas.concat(views, axis=1)`` of a dictionary of DataFrames, whose upper
    level of columns names the views; or one array, with `widths`.

    Parameters
    ----------
    output
        joint for the joint scores, or embedding for `Result.embedding`.
    widths
        Where the views stand side by side in one matrix, the number of columns of each.
    transforms
        What ``transform`` is to `ajive_cli.fit`.
    {options}

    Attributes
    ----------
    result_
        The `Result` of the fit.

    Examples
    --------
    >>> import pandas as pd
    >>> views = {name: pd.read_csv(f"sample_data/nutrimouse/{name}.csv", index_col=0) for name in ("gene", "lipid")}
    >>> mice = pd.concat(views, axis=1)
    >>> ajive_cli.AJIVE(r=2).fit(mice[:30]).transform(mice[30:]).shape
    (10, 2)
    """

    result_: Result

    def __init__(
        self,
        *,
        output: str = "joint",
        widths: Sequence[int] | None = None,
        r: int | None = None,
        signal_ranks: Ranks | None = None,
        individual_ranks: Ranks | None = None,
        rank_rule: str = "auto",
        joint_rule: str = "auto",
        max_rank: int | None = None,
        method: str = "ajive",
        partial: bool = False,
        layer: PerView[str] | None = None,
        samples: str = "shared",
        center: bool = True,
        scale: PerView[bool] = False,
        transforms: PerView[str] | None = None,
        top_features: PerView[int] | None = None,
        weights: str = "auto",
        robust: bool = False,
        annotations: Table | None = None,
        adjust: PerView[Names] | None = None,
        subject: str | None = None,
        seed: int = 0,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.output = output
        self.widths = widths
        self.r = r
        self.signal_ranks = signal_ranks
        self.individual_ranks = individual_ranks
        self.rank_rule = rank_rule
        self.joint_rule = joint_rule
        self.max_rank = max_rank
        self.method = method
        self.partial = partial
        self.layer = layer
        self.samples = samples
        self.center = center
        self.scale = scale
        self.transforms = transforms
        self.top_features = top_features
        self.weights = weights
        self.robust = robust
        self.annotations = annotations
        self.adjust = adjust
        self.subject = subject
        self.seed = seed
        self.threads = threads
        self.memory = memory

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {name: getattr(self, name) for name in inspect.signature(AJIVE).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change parameters, as a grid search does."""
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise UsageError(f"AJIVE has no parameter {few(unknown)}.")
        vars(self).update(params)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """With ``pandas``, `transform` gives a DataFrame, and with ``default`` an array."""
        if transform not in (None, "default", "pandas"):
            raise UsageError(f"AJIVE gives arrays or pandas' DataFrames, not {transform!r}.")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # Under this name, scikit-learn's clones keep it.
        return self

    def fit(self, X: Views, y: object = None) -> Self:
        """Fit the views. `y` is not used."""
        if self.output not in _OUTPUTS:
            raise UsageError(f"output={self.output!r}: expected one of {', '.join(_OUTPUTS)}.")
        options = {name: value for name, value in self.get_params().items() if name not in ("output", "widths")}
        self.result_ = fit(self._views(X)[0], transform=options.pop("transforms"), **options)
        return self

    def transform(self, X: Views) -> Any:
        """The scores of these samples, in their order."""
        if not self.__sklearn_is_fitted__():
            raise UsageError("This AJIVE is not fitted yet. Call fit first.")
        views, index = self._views(X)
        shared = {name: getattr(self, name) for name in ("layer", "annotations", "threads", "memory")}
        scores = project(self.result_, views, embedding=self.output == "embedding", **shared)
        if index is not None:
            scores = (scores if self.annotations is None else scores.reindex(index.astype(str))).set_axis(index)
        return scores if self._container() == "pandas" else scores.to_numpy()

    def fit_transform(self, X: Views, y: object = None) -> Any:
        """`fit`, and then `transform` of the same views."""
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The names of the columns that `transform` gives."""
        result = self.result_
        names = embedding_names(result) if self.output == "embedding" else numbered("joint", result.joint_rank)
        return np.array(names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(sparse=True, allow_nan=True)
        return Tags(None, TargetTags(required=False), transformer_tags=TransformerTags(), input_tags=inputs)

    def __repr__(self) -> str:
        defaults = inspect.signature(AJIVE).parameters
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != repr(defaults[name].default))
        return f"AJIVE({', '.join(changed)})"

    def _container(self) -> str:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        return getattr(self, "_sklearn_output_config", {}).get("transform", usual)

    def _views(self, X: Any) -> tuple[Any, Any]:
        """The views and, if they are DataFrames with one index, that index.

        Their rows then go by position, which also holds where resampling has repeated some.
        """
        views = self._split(X)
        parts = list(views.values() if isinstance(views, Mapping) else views if isinstance(views, list | tuple) else [])
        if not parts or not all(hasattr(part, "iloc") and part.index.equals(parts[0].index) for part in parts):
            return views, None
        if self.annotations is not None:
            return views, parts[0].index
        plain = [part.reset_index(drop=True) for part in parts]
        return dict(zip(views, plain, strict=True)) if isinstance(views, Mapping) else plain, parts[0].index

    def _split(self, X: Any) -> Any:
        if self.widths is not None:
            if X.shape[1] != sum(self.widths):
                raise DataError(f"The widths add up to {sum(self.widths):,}, and X has {X.shape[1]:,} columns.")
            columns = X.iloc if hasattr(X, "iloc") else X
            return [columns[:, start:stop] for start, stop in pairwise([0, *accumulate(self.widths)])]
        if hasattr(X, "iloc") and X.columns.nlevels > 1:
            return {name: X[name] for name in X.columns.unique(level=0)}
        return X


AJIVE.__doc__ = described(AJIVE.__doc__, AJIVE)
