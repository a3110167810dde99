"""Messages are written for the command line. For callers in Python, their options are respelt as keywords."""

import re
import shlex
from contextvars import ContextVar
from dataclasses import fields
from functools import cache

from ajive_cli.options.choices import TRANSFORMS
from ajive_cli.options.groups import GROUPS, Declaration
from ajive_cli.runtime.patterns import regex
from ajive_cli.simulation.settings import FileOptions, Model, SweepOptions

IN_A_SHELL = ContextVar("in_a_shell", default=False)

#: Those that only some functions have, and the first of which take no value.
_SWITCHES = ("force", "report", "tables", "individual", "embedding")
_OTHERS = ("out", "color_by", "figures", "figure_format", "gene_sets", "into", "target", "accuracy", "vectors")
#: A command for a shell stays as it is, and so does a label in quotes.
_WORDS = regex(
    r"`ajive [^`]*`|ajive summarize .*|(?<![\w-])'[^'\n]*'(?!\w)"
    r"|(?<![\w./-])(--[a-z][a-z-]*[a-z]|--r|-o)(?![\w-])( '[^'\n]*'| [^\s']+)?"
)
_NEIGHBOURS = regex(r"(\w+)=\{([^{}]*)\} \1=\{|(\w+)=\[([^][]*)\] \3=\[")


@cache
def declarations() -> dict[str, Declaration]:
    """By keyword. Where two groups have one, that of `fit` counts."""
    groups = (Model, FileOptions, SweepOptions, *reversed(GROUPS))
    return {entry.name: entry.metadata["declared"] for group in groups for entry in fields(group)}


def for_caller(message: str) -> str:
    return message if IN_A_SHELL.get() else in_keywords(message)


def in_keywords(message: str) -> str:
    """``--samples-in a=rows --samples-in b=rows`` becomes ``samples_in={'a': 'rows', 'b': 'rows'}``."""
    message, merged = _WORDS.sub(_respelt, message).replace("after RESULT", "in views="), 1
    while merged:
        message, merged = _NEIGHBOURS.subn(
            lambda found: f"{found[1]}={{{found[2]}, " if found[1] else f"{found[3]}=[{found[4]}, ", message
        )
    return message


def _respelt(found: re.Match[str]) -> str:
    flag, following = found[1], found[2] or ""
    name = "out" if flag == "-o" else (flag or "").removeprefix("--").replace("-", "_")
    declared = declarations().get(plain := name.removeprefix("no_"))
    if plain in _SWITCHES or (declared and not declared.metavar):
        return f"{plain}={plain == name}{in_keywords(following)}"
    if declared is None and name not in _OTHERS:
        return f"{flag}{in_keywords(following)}" if flag else found[0]
    word = following.strip() if following.endswith(("'", "=.")) else following.strip().rstrip(".,;:)")
    if not _is_value(word, declared):
        return f"{name}={in_keywords(following)}"
    return f"{name}={_as_python(shlex.split(word)[0], declared)}{following[len(word) + 1 :]}"


def _is_value(word: str, declared: Declaration | None) -> bool:
    """Or else the sentence simply goes on."""
    if not word or word.startswith("--") or '"' in word.strip("'") or word.endswith("\\"):
        return False
    metavar = declared.metavar.removeprefix("[NAME=]") if declared else ""
    choices = (*metavar.split("|"), *(TRANSFORMS if metavar == "KIND" else ()))
    return word in choices or metavar == "NAME" or not re.fullmatch(r"\(?[a-z]+", word)


def _as_python(value: str, declared: Declaration | None) -> str:
    view, equals, own = value.partition("=")
    if equals and declared and declared.metavar.startswith("[NAME=]"):
        return f"{{{view!r}: {_literal(own)}}}"
    return f"[{value!r}]" if declared and declared.metavar == "NAME" else _literal(value)


def _literal(text: str) -> str:
    """Numbers, and placeholders such as FILE, take no quotes."""
    return text if re.fullmatch(r"-?\d+(\.\d+)?|[A-Z]{3,}|N", text) else repr(text)
