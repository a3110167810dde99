"""A summary file in a view's place: it was prepared where it was made, and can only be reordered."""

from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, UsageError, few, paste
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.source import Array
from ajive_cli.model.summary import SummaryFile
from ajive_cli.model.view import View
from ajive_cli.options.groups import Options, flag_of
from ajive_cli.prepare.prepared import Prepared, Recipe, Repair


def prepare_stored(
    view: View, stored: SummaryFile, matrix: Matrix, rows: Array | None, samples: Sequence[str], options: Options
) -> Prepared:
    made = stored.provenance
    if len(samples) != len(stored.summary.basis):
        raise DataError(
            f"{view.place} summarises {len(stored.summary.basis):,} samples, but {len(samples):,} are matched "
            f"({few(samples)}), and a summary cannot be subset. List the matched ids in keep.txt "
            "(`ajive inspect VIEW... --shared-ids > keep.txt`), and where the data is, rerun: "
            f"{paste('ajive', 'summarize', *made['arguments'], '--keep', 'keep.txt', '-o', view.path, '--force')}"
        )
    _check_options(view, stored, options)
    nothing = np.zeros(0)
    return Prepared(
        view=view,
        rows=rows,
        matrix=matrix,
        features=[],
        recipe=Recipe(made["transform"], nothing, nothing, None, stored.unit),
        fingerprint=made["fingerprint"],
        left_out=[],
        squares=nothing,
        counts=nothing,
        rounding=0,
        distinct_features=stored.summary.n_features,
        repair=None if stored.rank is None else Repair(stored.rank, made["missing_share"]),
    )


def _check_options(view: View, stored: SummaryFile, options: Options) -> None:
    """Options on the values cannot reach into a summary, so any that are given must be the ones it was made with."""
    values, made = options.values, stored.provenance
    asked: dict[str, object] = {"center": values.center}
    asked |= {name: True for name in ("scale", "robust") if getattr(values, name)}
    for name in ("transform", "top_features"):
        given = getattr(values, name) or {}
        if (value := given.get(view.name, given.get(""))) is not None:
            asked[name] = value
    for name, value in asked.items():
        if made[name] != value:
            raise UsageError(
                f"{view.place} is a summary, made with another setting of {flag_of(name)} than this run's. "
                "Give that option to `ajive summarize`, or leave it out here."
            )
