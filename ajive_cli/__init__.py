"""Joint and individual variation in multi-view data.

>>> result = ajive_cli.fit(["rna.h5ad", "protein.csv"])
>>> result.scores()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ajive_cli.errors import AjiveError, DataError, Notice, UsageError
from ajive_cli.version import __version__

if TYPE_CHECKING:
    from ajive_cli import plot
    from ajive_cli.api.exporting import export
    from ajive_cli.api.findings import associate, enrich, features, qc
    from ajive_cli.api.fitting import fit, load, save
    from ajive_cli.api.looking import choose_ranks, inspect, shared_ids, summarize
    from ajive_cli.api.predicting import impute, project
    from ajive_cli.api.reporting import report
    from ajive_cli.api.result import Result
    from ajive_cli.api.simulating import experiment, simulate
    from ajive_cli.api.transformer import AJIVE
    from ajive_cli.model.result import ViewResult

__all__ = [
    "AJIVE",
    "AjiveError",
    "DataError",
    "Notice",
    "Result",
    "UsageError",
    "ViewResult",
    "__version__",
    "associate",
    "choose_ranks",
    "enrich",
    "experiment",
    "export",
    "features",
    "fit",
    "impute",
    "inspect",
    "load",
    "plot",
    "project",
    "qc",
    "report",
    "save",
    "shared_ids",
    "simulate",
    "summarize",
]

_HOMES = {
    "api.exporting": ("export",),
    "api.findings": ("associate", "enrich", "features", "qc"),
    "api.fitting": ("fit", "load", "save"),
    "api.looking": ("choose_ranks", "inspect", "shared_ids", "summarize"),
    "api.predicting": ("impute", "project"),
    "api.reporting": ("report",),
    "api.result": ("Result",),
    "api.simulating": ("experiment", "simulate"),
    "api.transformer": ("AJIVE",),
    "model.result": ("ViewResult",),
}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> Any:
        """Load the numerical libraries when a function is first asked for, so that ``ajive --help`` needs none."""
        if name == "plot":
            return import_module(f"{__name__}.plot")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
