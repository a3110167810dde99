"""Write docs/reference.md from the commands' own declarations."""

from pathlib import Path

import typer

from ajive_cli.cli import application

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Command reference

Generated from the commands; `ajive COMMAND --help` shows the same. [Inputs](inputs.md) explains `VIEW`.
Options marked `[NAME=]` can be repeated, and without a name apply to every view. Every command takes `--debug`,
which shows a traceback with an error.
"""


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


def page():
    commands = typer.main.get_command(application()).commands
    return "\n".join([INTRODUCTION, *(section(name, command) for name, command in commands.items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
