"""Regular expressions that are compiled at their first use. A run needs few of them, and all would take 15 ms."""

import re
from typing import Any, AnyStr, cast


class _Pattern:
    def __init__(self, text: Any, flags: int) -> None:
        self._arguments = text, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found


def regex(text: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constants. It has a compiled pattern's methods, but `re`'s own functions do not take it."""
    return cast(re.Pattern[AnyStr], _Pattern(text, flags))
