"""ajive simulate"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, Quiet, command
from ajive_cli.errors import few
from ajive_cli.options.groups import Seed
from ajive_cli.simulation.settings import FileOptions, Model


@command(FileOptions, Model, Seed)
def simulate(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where the files go.")] = Path(),
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Write views with a known truth: view1 … viewK, and truth.h5."""
    from ajive_cli.api import simulating

    *views, truth = simulating.simulate(out, force=force, **options)
    if not quiet:
        terminal.say(f"Wrote {few(views)}, and the truth as {truth}")
