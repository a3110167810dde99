"""The command line. Each command's module declares its options, makes one library call, and shows the outcome."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.running import quick_exit
from ajive_cli.version import __version__

#: Each is a function in the module of its name.
COMMANDS = (
    "fit",
    "ranks",
    "inspect",
    "qc",
    "associate",
    "features",
    "enrich",
    "report",
    "project",
    "impute",
    "export",
    "summarize",
    "simulate",
    "experiment",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ajive {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find what varies in all your views together, and what is particular to each.

    Start with: ajive fit a.csv b.h5ad
    """


def application(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in commands:
        app.command()(getattr(import_module(f"{__name__}.{name}"), name))
    return app


def main() -> None:
    # Start-up and labels make very many objects and no cycles, so the usual rate of collection only costs time.
    gc.set_threshold(1_000_000)
    terminal.open_streams()
    # Declaring the other commands would only delay the one that is named.
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    with quick_exit():
        application(named or COMMANDS)(prog_name="ajive")
