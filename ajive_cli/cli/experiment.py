"""ajive experiment"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, Quiet, command
from ajive_cli.options.groups import Resources, Seed
from ajive_cli.simulation.settings import EXPERIMENTS, Model, SweepOptions


@command(SweepOptions, Model, Seed, Resources, without=("memory", "scheduler"))
def experiment(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(EXPERIMENTS)}.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For NAME.csv and NAME.svg.")] = Path(
        "ajive_experiments"
    ),
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Reproduce the paper's figures, or run your own sweep."""
    from ajive_cli.api import simulating

    curves = simulating.experiment(name, out, force=force, **options)
    if quiet:
        return
    rows = [
        (
            curve.panel,
            curve.parameter,
            curve.label,
            f"{curve.errors[0]:.2g} → {curve.errors[-1]:.2g}",
            *("-" if slope is None else f"{slope:.2f}" for slope in (curve.slope, curve.expected_slope)),
        )
        for curve in curves
    ]
    console = terminal.console()
    terminal.show_table(console, ("panel", "against", "curve", "error", "log-log slope", "theory"), rows, 3)
    console.print(f"Wrote {out}", style="dim")
