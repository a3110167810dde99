"""Numbers such as −999 that stand for "not measured", and would be fitted as values."""

from functools import partial

import numpy as np

from ajive_cli.errors import DataError
from ajive_cli.linalg.matrix import Matrix
from ajive_cli.linalg.tile import Tile
from ajive_cli.model.view import View
from ajive_cli.readers.spec import option_for
from ajive_cli.runtime.patterns import regex

#: What people and programs use, as ``%.7g`` prints it: nines, a round negative number, or the limit of a type.
_CODE = regex(
    r"-9+(\.9+)?|9{2,}(\.9+)?|-?(8{3,}|7{3,}|6{3,})|-100+|-1e\+\d\d|-?(3276[78]|65535|2\.147484e\+09)"
    r"|-?(1e\+(20|3\d)|9\.96921e\+36|3\.402823e\+38|1\.797693e\+308)"
)
#: A code lies so many times the range of all other values beyond them, or is the only negative one among amounts.
_FAR_BELOW, _FAR_ABOVE = 0.75, 4
#: Logged intensities lie from about 10 to 35, and some programs write 0 for those that were not measured.
_HIGHEST_LOGS, _FAR_FROM_ZERO = (10, 100), 1 / 3
#: As --missing, it says that no number is a code.
_ALL_ARE_VALUES = "NA"


def refuse_codes(view: View, raw: Matrix, lowest: float, highest: float) -> None:
    """`lowest` and `highest` are the view's extremes. Only if one looks like a code does this cost a pass."""
    codes = [value for value in (lowest, highest) if _CODE.fullmatch(f"{value:.7g}")]
    if lowest == 0 and _may_be_logs_with_zeros(raw, highest):
        codes.append(0.0)
    if not codes or _ALL_ARE_VALUES in map(str.upper, view.hints.missing or ()):
        return
    extremes = np.array(list(raw.map(partial(_extremes_without, codes))))
    low, high = extremes[:, 0].min(), extremes[:, 1].max()
    for code in codes:
        reach = _FAR_ABOVE if code > 0 else _FAR_BELOW if code else _FAR_FROM_ZERO
        far = max(low - code, code - high) > reach * (high - low)
        if high > low and (far or code < 0 <= low):
            shown = repr(code).removesuffix(".0")
            raise DataError(
                f"{view.place} holds {shown}, and all its other values lie from {low:.4g} to {high:.4g}. Add one of:\n"
                f"  {option_for(view.name, 'missing', shown)}   if it means not measured\n"
                f"  {option_for(view.name, 'missing', _ALL_ARE_VALUES)}   if it is a value"
            )


def _may_be_logs_with_zeros(raw: Matrix, highest: float) -> bool:
    if raw.layout.sparse or not _HIGHEST_LOGS[0] < highest < _HIGHEST_LOGS[1]:
        return False
    some = raw.glimpse()
    return bool((some == 0).any() and (some % 1).any() and not ((some > 0) & (some < highest / 4)).any())


def _extremes_without(codes: list[float], tile: Tile) -> tuple[float, float]:
    others = tile.stored[~np.isin(tile.stored, codes) & ~np.isnan(tile.stored)]
    if tile.sparse:
        return others.min(initial=0), others.max(initial=0)
    return others.min(initial=np.inf), others.max(initial=-np.inf)
