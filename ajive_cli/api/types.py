"""The types that the public functions take."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

T = TypeVar("T")


class Shaped(Protocol):
    """An array, a sparse matrix, a DataFrame, an AnnData or a MuData."""

    @property
    def shape(self) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
#: A table about the samples: a file, a DataFrame, or an AnnData or MuData for its obs.
Table: TypeAlias = PathLike | Shaped
#: One view or a MuData; a list of views; or a mapping from their names.
Views: TypeAlias = PathLike | Shaped | Sequence[Any] | Mapping[str, Any]
#: One value for every view, or a mapping from the names of some.
PerView: TypeAlias = T | Mapping[str, T]
#: One name, several with commas between them, or a list.
Names: TypeAlias = str | Sequence[str]
Codes: TypeAlias = str | float | Sequence[str | float]
#: One for every view, one for each in their order, or by name. None and "auto" leave a rank to its rule.
Ranks: TypeAlias = PerView[int | str | None] | Sequence[int | str | None]
