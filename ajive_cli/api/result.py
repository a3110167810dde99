"""The result as Python callers get it: with labelled tables, and at home in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from html import escape
from typing import TYPE_CHECKING, Self

import numpy as np

from ajive_cli.api.arguments import as_frame
from ajive_cli.api.keywords import in_keywords
from ajive_cli.api.public import public
from ajive_cli.api.types import Shaped
from ajive_cli.linalg.source import Array
from ajive_cli.model import result as model
from ajive_cli.output import folder, narrative
from ajive_cli.output.notes import notes

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 20


@dataclass(frozen=True, repr=False)
class Result(model.Result):
    """What a fit found.

    Attributes
    ----------
    samples
        The ids, in the order of the scores' rows.
    joint_rank, theta
        The number of joint components, and the misalignment of the individual parts.
    joint_scores, partial_scores
        Arrays of samples × components.
    views
        By name, each view's arrays, as result.h5 has them.
    diagnostics
        The content of diagnostics.json.
    """

    @classmethod
    def of(cls, found: model.Result) -> Self:
        return cls(**{entry.name: getattr(found, entry.name) for entry in fields(found)})

    @public()
    def scores(self, view: str | None = None) -> "pd.DataFrame":
        """The samples' scores.

        Parameters
        ----------
        view
            Give this view's individual scores, in place of the joint and partly shared ones.

        Returns
        -------
        DataFrame
            Samples × components.

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> list(result.scores("lipid").columns)
        ['individual1', 'individual2']
        """
        if view is None:
            return _labelled(
                np.hstack([self.joint_scores, self.partial_scores]), self.samples, "sample", self.shared_components
            )
        scores = self.view_named(view).individual_scores
        return _labelled(scores, self.samples_of(view), "sample", model.numbered("individual", scores.shape[1]))

    @public()
    def loadings(self, view: str) -> "pd.DataFrame":
        """How each of a view's features follows each of its components.

        Parameters
        ----------
        view
            Its name.

        Returns
        -------
        DataFrame
            Features × components: joint, partly shared, individual.

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> result.loadings("gene").joint1.abs().idxmax()
        'FAS'
        """
        part = self.view_named(view)
        return _labelled(part.loadings, part.features, "feature", part.components)

    def embedding(self) -> "pd.DataFrame":
        """The joint and individual scores together, each weighed by its strength, for neighbours and clustering.

        Returns
        -------
        DataFrame
            Samples × components. It is ``obsm["X_ajive_all"]``.

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> result.embedding().shape
        (40, 11)
        """
        from ajive_cli.analysis.embedding import embedding_names, fitted_embedding

        return _labelled(fitted_embedding(self), self.samples, "sample", embedding_names(self))

    def components(self) -> "pd.DataFrame":
        """The evidence for each joint component.

        Returns
        -------
        DataFrame
            The table of components.csv, indexed by component.

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> print(result.components().agreement.round(2)["joint1"])
        0.91
        """
        return as_frame(folder.component_rows(self.record)).set_index("component")

    def variance(self) -> "pd.DataFrame":
        """Each component's share of each view's variance.

        Returns
        -------
        DataFrame
            Components and the ``residual`` × views; NaN where a view lacks the component.

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> result.variance().sum().round(6).tolist()
        [1.0, 1.0]
        """
        rows = as_frame(folder.variance_rows(self))
        kinds = ("joint", "partial", "individual", "residual")
        order = sorted(
            rows.component.unique(), key=lambda name: (kinds.index(name.rstrip("0123456789")), len(name), name)
        )
        return rows.pivot(index="component", columns="view", values="fraction").loc[order, list(self.views)]

    @public()
    def add_to(self, data: Shaped) -> None:
        """Put the scores, the loadings and the record into your own AnnData or MuData, and change nothing else.

        Samples are aligned by id and features by name. Those that the fit left out get NaN.

        Parameters
        ----------
        data
            An AnnData or a MuData, which is changed in place.

        Returns
        -------
        None

        Examples
        --------
        >>> mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}
        >>> result = ajive_cli.fit(mice)
        >>> import anndata, pandas
        >>> data = anndata.AnnData(pandas.read_csv(mice["gene"], index_col=0))
        >>> result.add_to(data)
        >>> data.obsm["X_ajive"].shape, data.varm["ajive"].shape
        ((40, 4), (120, 4))
        """
        from ajive_cli.output.into import add_in_memory

        add_in_memory(self, data)

    def _repr_html_(self) -> str:
        record = self.record
        sentences = [
            *narrative.reading_the_evidence(record),
            *narrative.partly_shared(record),
            *narrative.trust(record),
        ]
        remarks = "".join(f"<li>{escape(in_keywords(sentence))}</li>" for sentence in notes(record))
        return "".join(
            [
                f"<p><b>{escape(narrative.headline(record))}</b></p>",
                _html_table(*narrative.evidence_table(record)),
                _html_table(*narrative.views_table(record)),
                f"<p>{escape(in_keywords(' '.join(sentences)))}</p>",
                f"<details><summary>Notes</summary><ul>{remarks}</ul></details>" if remarks else "",
            ]
        )


def _labelled(values: Array, labels: Sequence[str], kind: str, columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(values, pd.Index(labels, name=kind), columns, copy=True)


def _html_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    more = f"<p>… and {len(rows) - _MOST_ROWS:,} more</p>" if len(rows) > _MOST_ROWS else ""
    body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{more}" if rows else ""
