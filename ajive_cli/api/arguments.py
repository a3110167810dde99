"""What the public functions take."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from ajive_cli.errors import DataError, UsageError, few
from ajive_cli.options import Resources
from ajive_cli.output.result_file import NAME, read_result
from ajive_cli.readers.spec import parse_spec
from ajive_cli.result import Result

PathLike: TypeAlias = str | os.PathLike[str]


def last_of(keywords: dict[str, Any]) -> Resources:
    """Take the resource options, which must be all that is left."""
    resources = Resources.taken_from(keywords)
    if keywords:
        raise UsageError(f"No such option here: {few(list(keywords))}.")
    return resources


def as_result(result: Result | PathLike) -> Result:
    return result if isinstance(result, Result) else read_result(result)


def refuse_inputs(target: Path, *inputs: Any) -> None:
    """Not even --force writes over an input: a named file, a stored result, or the data behind a Result."""
    paths = []
    for item in inputs:
        if isinstance(item, Result):
            paths += [Path(path) for view in item.diagnostics["views"] if (path := view["input"]["path"])]
        elif isinstance(item, str | os.PathLike):
            path = Path(parse_spec(os.fspath(item)).path)
            paths += [path, path / NAME]
    if target.is_file() and any(path.is_file() and path.samefile(target) for path in paths):
        raise DataError(f"{target} is an input, and ajive never changes those. Choose another name with -o.")
