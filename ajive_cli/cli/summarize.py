"""ajive summarize"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Force, command
from ajive_cli.options.groups import DesignOptions, RankOptions, ReadOptions, Resources, SampleOptions, ValueOptions

_NOT_FOR_ONE_VIEW = (
    "r",
    "signal_ranks",
    "individual_ranks",
    "joint_rule",
    "max_rank",
    "samples",
    "scale_view",
    "subject",
)
_Vectors = Annotated[
    int | None,
    typer.Option(
        "--vectors", metavar="N", min=1, help="Singular vectors to store. Fewer reveal less, and limit the rank."
    ),
]


@command(ReadOptions, SampleOptions, ValueOptions, DesignOptions, RankOptions, Resources, without=_NOT_FOR_ONE_VIEW)
def summarize(
    view: Annotated[str, typer.Argument(metavar="VIEW", help="A file of samples × features, as [NAME=]PATH[::KEY].")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The summary file.")],
    vectors: _Vectors = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a small file that fit takes in a view's place."""
    from ajive_cli.api import looking

    looking.summarize(view, out, vectors=vectors, force=force, **options)
    terminal.say(f"Wrote {out}. It holds the sample ids and their principal component scores, and no features.")
