"""Write docs/reference.md from the commands' own declarations, and docs/api.md from the docstrings."""

import inspect
import re
import textwrap
from operator import attrgetter
from pathlib import Path

import typer

import ajive_cli
from ajive_cli.cli import application

DOCS = Path(__file__).resolve().parents[1] / "docs"
INTRODUCTION = """# Command reference

Generated from the commands; `ajive COMMAND --help` shows the same. [Inputs](inputs.md) explains `VIEW`.
Options marked `[NAME=]` can be repeated, and without a name apply to every view. Every command takes `--debug`,
which shows a traceback with an error.
"""
API_INTRODUCTION = """# Python reference

Generated from the docstrings; `help` shows the same, with the keywords' types and defaults. Keywords are the
[commands' options](reference.md), with `_` for `-`; `--no-tables` is `tables=False`, and `--joint-rank` is `r`. One
that can differ between views takes a value, or a dictionary by name.
Expected failures raise `ajive_cli.DataError` or `UsageError`, and what the commands print as notes are `Notice`
warnings. A parameter is described where it first appears. The examples run in the source folder, after:

    import ajive_cli
    {}
    {}
"""
SETUP = (
    'mice = {name: f"sample_data/nutrimouse/{name}.csv" for name in ("gene", "lipid")}',
    "result = ajive_cli.fit(mice)",
)


def section(name, command):
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    usage = " ".join(["ajive", name, *(argument.metavar for argument in arguments)])
    rows = [row(parameter) for parameter in command.params if parameter.name != "debug"]
    return "\n".join([f"## {name}\n\n{command.help}\n\n    {usage}\n\n| | |\n|---|---|", *rows, ""])


def row(parameter):
    flags = "" if parameter.param_type_name == "argument" else ", ".join([*parameter.opts, *parameter.secondary_opts])
    default = f" Default: `{parameter.default}`." if isinstance(parameter.default, Path) else ""
    spelling = f"{flags} {parameter.metavar or ''}".strip().replace("|", r"\|")
    return f"| `{spelling}` | {parameter.help}{default} |"


def command_page():
    commands = typer.main.get_command(application()).commands
    return "\n".join([INTRODUCTION, *(section(name, command) for name, command in commands.items())])


def public_objects():
    """By name: the functions, the classes, the result's methods and the figures."""
    first = ["fit", "Result", *(f"Result.{name}" for name in vars(ajive_cli.Result) if name[0] != "_" and name != "of")]
    functions = [name for name in ajive_cli.__all__ if inspect.isfunction(getattr(ajive_cli, name))]
    names = [*first, *functions, "AJIVE", *(f"plot.{name}" for name in ajive_cli.plot.__all__)]
    return {name: attrgetter(name)(ajive_cli) for name in names}


def api_section(name, public, described):
    """`described` has the parameters that the page has explained already."""
    summary, *parts = re.split(r"\n+(\w+)\n-+\n", inspect.getdoc(public).replace("``", "`"))
    parameters = [] if name == "Result" else [one for one in inspect.signature(public).parameters if one != "self"]
    call = textwrap.fill(f"{name}({', '.join(parameters)})", 116, initial_indent="    ", subsequent_indent="        ")
    pieces = [f"## {name}", summary, *[call] * (name != "Result")]
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        entries = [(key, " ".join(words.split())) for key, words in re.findall(r"^(\S.*)((?:\n +.*)*)", text, re.M)]
        if title == "Examples":
            lines = [line for line in text.splitlines() if line.removeprefix(">>> ") not in SETUP]
            pieces.append("```pycon\n" + "\n".join(lines) + "\n```")
        elif title == "Returns":
            pieces += [f"Returns `{kind}`. {words}".strip() for kind, words in entries if kind != "None"]
        elif rows := [f"| `{key}` | {words} |" for key, words in entries if (key, words) not in described]:
            pieces.append("\n".join([f"| {title.lower()[:-1]} | |", "|---|---|", *rows]))
            described.update(entries)
    return "\n\n".join(pieces) + "\n"


def api_page():
    described = set()
    return "\n".join(
        [API_INTRODUCTION.format(*SETUP), *(api_section(*one, described) for one in public_objects().items())]
    )


PAGES = {"reference.md": command_page, "api.md": api_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
