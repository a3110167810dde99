"""The interchangeable parts, by the names that users give them. The first of each table is its default.

Entries are imported on use, so that listing them (``ajive --help``) loads no numerical library.
"""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name
from typing import Any

RANK_RULES = {
    # It starts from ScreeNOT's rank, and `pipeline.widening` then asks the other views about the next directions.
    "auto": "ranks.signal.screenot:choose",
    "screenot": "ranks.signal.screenot:choose",
    "gavish-donoho": "ranks.signal.gavish_donoho:choose",
    "elbow": "ranks.signal.elbow:choose",
    "permutation": "ranks.signal.parallel_analysis:choose",
}
JOINT_RULES = {
    "auto": "ranks.joint.rules:auto",
    "calibrated": "ranks.joint.rules:calibrated",
    "wedin": "ranks.joint.rules:wedin",
    "strict": "ranks.joint.rules:strict",
    "permutation": "ranks.joint.rules:permutation",
}
METHODS = {
    "ajive": "estimators.ajive:estimate",
    "refined": "estimators.refined:estimate",
    "stacked": "estimators.stacked:estimate",
    "jive": "estimators.jive:estimate",
    "oracle": "estimators.oracle:estimate",
}
#: Those that work on score bases alone, and so can take views that lack samples, and subsets of views.
BASIS_METHODS = ("ajive", "refined")
TRANSFORMS = {
    "none": "prepare.transforms:AsGiven",
    "counts": "prepare.transforms:Counts",
    "log": "prepare.transforms:Log",
    "log1p": "prepare.transforms:Log1p",
    "log-cpm": "prepare.transforms:LogCpm",
    "clr": "prepare.transforms:Clr",
    "clr-log1p": "prepare.transforms:ClrLog1p",
    "tfidf": "prepare.transforms:Tfidf",
    "logit": "prepare.transforms:Logit",
}
_OF_COUNTS = ("counts", "log1p", "log-cpm", "clr", "clr-log1p", "tfidf")
#: All that a stored recipe can name.
STEPS = TRANSFORMS | {"standardise": "prepare.recipe:Standardise"}


_resolved = cache(resolve_name)


def implementation(table: dict[str, str], name: str) -> Any:
    return _resolved(f"ajive_cli.{table[name]}")


def logs_of_counts(transforms: Iterable[str]) -> bool:
    """Whether two views or more are, so that the logarithm's curvature can be shared."""
    return sum(transform in _OF_COUNTS for transform in transforms) > 1
