"""What a cell holds: nothing, a number in some notation, or a word."""

import math
import re
from collections.abc import Iterable, Sequence

from ajive_cli.frozen import Frozen
from ajive_cli.runtime.patterns import regex

#: Spellings of a missing value that are nobody's name for a category.
NO_TEXT = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#na", "<na>", "[not available]"})
NO_NUMBER = NO_TEXT | {"none", "missing", "-nan", ".", "-", "--", "–", "—", "?", "\\n"}

_SPACERS = "' ’\u00a0\u202f\u2009"
#: Anything that was meant as a number, even one that cannot be read: ``<0.1``, ``12%``, ``1.234,5``, ``Inf``.
_NUMBER = regex(
    rf"[<>≤≥~$€£(]?\s*[-+−]?(?:(?:\d+(?:[.,{_SPACERS}]\d{{3}})*(?:[.,]\d*)?|[.,]\d+)(?:e[-+−]?\d+)?|inf(?:inity)?|∞)"
    r"\s*[%)]?",
    re.IGNORECASE,
)
_PLAIN = str.maketrans({"−": "-"} | dict.fromkeys(_SPACERS))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def is_integer(cell: str) -> bool:
    return cell.strip().removeprefix("-").isdecimal()


def is_text(cells: Iterable[str]) -> bool:
    """Whether a row or column is words, as a group's name is, and not numbers with faults among them.

    Whole numbers may stand among varied words, as they do among gene symbols that a spreadsheet has seen.
    """
    present = [cell for cell in cells if not is_missing(cell)]
    numbers = [cell for cell in present if is_number(cell)]
    if not numbers:
        return bool(present)
    varied = len(set(present) - set(numbers)) > 1
    return varied and 3 * len(numbers) < len(present) and all(map(is_integer, numbers))


class Notation(Frozen):
    #: The decimal mark, or "" while no number has shown it.
    mark: str = "."
    #: Whether the other mark is known to group thousands.
    grouped: bool = False

    def read(self, cell: str) -> float:
        """The value of a cell that is no word. Raises ValueError with the cause and the remedy."""
        if is_missing(cell):
            return math.nan
        text = cell.strip().translate(_PLAIN)
        mark = self.mark or ("," if "," in text else ".")
        other = "," if mark == "." else "."
        if other in text and not ((self.grouped or mark in text) and _groups(text, other)):
            raise ValueError(
                f"could have {other!r} as its decimal mark or between its thousands. Save the table with "
                "one decimal mark throughout and no thousands separators"
            )
        try:
            value = float(text.replace(other, "").replace(",", "."))
        except ValueError:
            raise ValueError("is not a plain number. Write it as one, or leave the cell empty") from None
        if math.isinf(value):
            raise ValueError("is infinite. If it is the log of 0, take log(1 + x), or leave the cell empty")
        return value


def notation_of(cells: Sequence[str], delimiter: str) -> Notation:
    """What a sample of cells proves. ``1,234`` proves nothing, except between semicolons."""
    if "," not in "".join(cells):
        return Notation(_mark_between_semicolons(cells) if delimiter == ";" else ".")
    marked = [text for cell in cells if ("," in cell or "." in cell) and is_number(text := cell.strip())]
    for text in marked:
        last = "," if text.rfind(",") > text.rfind(".") else "."
        if text.count(last) > 1:
            return Notation("," if last == "." else ".", grouped=True)
        if "," in text and "." in text:
            return Notation(last, grouped=True)
    proven = {mark for text in marked for mark in ".," if mark in text and not _groups(text, mark)}
    return Notation("," if proven == {","} or (delimiter == ";" and not proven) else ".")


def _mark_between_semicolons(cells: Sequence[str]) -> str:
    """With no comma in sight. ``1.234`` beside ``750`` may be a German count, so it proves no point."""
    dotted = [cell for cell in cells if "." in cell and is_number(cell)]
    if not dotted:
        return ""
    return "," if all(_groups(cell, ".") for cell in dotted) and any(map(is_integer, cells)) else "."


def _groups(text: str, mark: str) -> bool:
    """Whether `mark` stands where a separator of thousands would."""
    return bool(re.fullmatch(rf"[-+−]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d*)?", text))
