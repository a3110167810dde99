"""ajive ranks"""

from collections.abc import Iterator, Sequence
from typing import Any

from ajive_cli.cli import terminal
from ajive_cli.cli.declaring import Json, Views, command
from ajive_cli.options.choices import JOINT_RULES, RANK_RULES
from ajive_cli.options.groups import (
    DesignOptions,
    RankOptions,
    ReadOptions,
    Resources,
    SampleOptions,
    Seed,
    ValueOptions,
)

_HEIGHT, _LEAST_WIDTH, _MOST_WIDTH, _MOST_PLOTS = 5, 30, 76, 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"


@command(RankOptions, Seed, ReadOptions, SampleOptions, ValueOptions, DesignOptions, Resources)
def ranks(views: Views, json: Json = False, **options: Any) -> None:
    """Show the scree plots and each rule's ranks."""
    from ajive_cli.api import looking

    record = looking.choose_ranks(views, **options)
    if json:
        terminal.write_json(record)
    else:
        _show(record)


def _show(record: dict[str, Any]) -> None:
    console = terminal.console()
    for view in record["views"][:_MOST_PLOTS]:
        rank, values = view["signal_rank"], view["singular_values"]
        console.print(f"{view['name']}: signal rank {rank}; singular values from {values[0]:.3g} down", style="bold")
        shown = values[: min(max(_LEAST_WIDTH, 2 * rank), _MOST_WIDTH)]
        stretch = 2 if len(shown) <= _MOST_WIDTH // 2 else 1
        for line in _bars(shown, stretch):
            console.print(line[: rank * stretch], style="blue", end="")
            console.print(line[rank * stretch :].rstrip(), style="dim")
        console.print("^" * min(rank, len(shown)) * stretch + (" signal\n" if rank else "no signal\n"), style="blue")
    rows = [
        (view["name"], *("-" if rank is None else rank for rank in view["rules"].values())) for view in record["views"]
    ]
    terminal.show_table(console, ("signal rank by rule", *RANK_RULES), rows)
    console.print()
    rows = [(row["from"], _listed(row["signal_ranks"]), *row["joint_rank"].values()) for row in record["joint_ranks"]]
    terminal.show_table(console, ("joint rank by rule", "at signal ranks", *JOINT_RULES), rows, text_columns=2)
    chosen = _listed([view["signal_rank"] for view in record["views"]])
    console.print(f"\najive fit would use signal ranks {chosen} and joint rank {record['joint_rank']}.", style="bold")


def _bars(values: Sequence[float], stretch: int) -> Iterator[str]:
    heights = [max(1, round(8 * _HEIGHT * value / values[0])) for value in values]
    for level in reversed(range(_HEIGHT)):
        yield "".join(_EIGHTHS[min(max(height - 8 * level, 0), 8)] * stretch for height in heights)


def _listed(ranks: Sequence[int]) -> str:
    return ",".join(map(str, ranks[: terminal.MOST_ROWS])) + ",…" * (len(ranks) > terminal.MOST_ROWS)
