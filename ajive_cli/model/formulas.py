"""Labels that a spreadsheet would run as formulas.

In ajive's tables such a label gets an apostrophe in front, which keeps it text, and ajive's readers take that off
again. So that this can be undone, a label that looks escaped already gets one more.
"""

import re

from ajive_cli.runtime.patterns import regex

_FORMULA = regex(
    r"""
    '*\s*(?:
        [=@]
      | [-+](?![\d.]+(?:[eE][-+]?\d+)?$)          # A sign, but not a number,
        (?: .*(?:[(|!=]|\w\s*[-+*/^&<>]\s*[\w"])  # before a call, a link or a sum,
          | \$?[A-Za-z]{1,3}\$?\d+$ )             # or before a cell's address.
    )
    """,
    re.VERBOSE | re.DOTALL,
)


def escaped(label: str) -> str:
    return f"'{label}" if _FORMULA.match(label) else label


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
