"""Joint and individual variation in multi-view data.

>>> result = ajive_cli.fit(["rna.h5ad", "protein.csv"])
>>> result.joint_scores
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ajive_cli.errors import AjiveError, DataError, Notice, UsageError
from ajive_cli.version import __version__

if TYPE_CHECKING:
    from ajive_cli.api.findings import associate, export, features, project, report
    from ajive_cli.api.fitting import choose_ranks, fit, inspect, load, save, shared_ids, summarize
    from ajive_cli.api.simulating import experiment, simulate
    from ajive_cli.model.result import Result, ViewResult

__all__ = [
    "AjiveError",
    "DataError",
    "Notice",
    "Result",
    "UsageError",
    "ViewResult",
    "__version__",
    "associate",
    "choose_ranks",
    "experiment",
    "export",
    "features",
    "fit",
    "inspect",
    "load",
    "project",
    "report",
    "save",
    "shared_ids",
    "simulate",
    "summarize",
]

_HOMES = ("model.result", "api.fitting", "api.simulating", "api.findings")


def __getattr__(name: str) -> Any:
    """Load the numerical libraries when a function is first asked for, so that ``ajive --help`` needs none."""
    if name in __all__:
        modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
