"""ajive inspect"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Json, Views, command
from ajive_cli.errors import UsageError, few
from ajive_cli.options.groups import ReadOptions, Resources

_SharedIds = Annotated[bool, typer.Option("--shared-ids", help="Print the ids that all the views have, for --keep.")]


@command(ReadOptions, Resources)
def inspect(views: Views, json: Json = False, shared_ids: _SharedIds = False, **options: Any) -> None:
    """Show what files hold, and how they would be read."""
    from ajive_cli.api import looking
    from ajive_cli.model.formulas import escaped

    if shared_ids and json:
        raise UsageError("--shared-ids prints one id a line, not JSON. Give one of the two options.")
    if shared_ids:
        terminal.write(f"{escaped(sample)}\n".encode() for sample in looking.shared_ids(views, **options))
    elif json:
        terminal.write_json(looking.inspect(views, **options))
    else:
        _show(looking.inspect(views, **options))


def _show(views: list[dict[str, Any]]) -> None:
    console = terminal.console()
    rows = [
        (
            view["name"],
            view["format"] + ", sparse" * view["sparse"],
            view["samples_in"],
            *("-" if view[key] is None else f"{view[key]:,}" for key in ("n_samples", "n_features", "n_missing")),
            "-" if view["sum"] is None else f"{view['sum']:.10g}",
        )
        for view in views
    ]
    terminal.show_table(console, ("view", "format", "samples in", "samples", "features", "missing", "sum"), rows, 3)
    for view in views[: terminal.MOST_ROWS]:
        console.print(f"\n{view['name']}: {view['path']}" + (f"::{view['key']}" if view["key"] else ""), style="bold")
        for line in _details(view):
            console.print(f"  {line}")


def _details(view: dict[str, Any]) -> Iterator[str]:
    if view["samples_in"] == "undecided":
        yield "orientation: undecided, and shown with samples in rows; other views or --samples-in would decide it"
    else:
        yield f"orientation: {view['orientation_reason']}"
    for kind in ("samples", "features"):
        labels = view[f"first_{kind}"]
        yield f"{kind}: {'no labels' if labels is None else few(labels) + ', …' * (view[f'n_{kind}'] > len(labels))}"
    if view["n_constant"]:
        yield f"constant or empty features: {view['n_constant']:,}"
    for entry in view["left_out"]:
        yield f"{entry['kind']}s set aside, {entry['reason']}: {few(entry['labels'], 6)}"
    for doubt in view["doubtful"]:
        yield f"{doubt['kind']}s kept, though unlike the others in {doubt['odd']}: {few(doubt['labels'], 6)}"
