"""A command line that repeats a fit."""

from pathlib import PurePath
from typing import Any

from ajive_cli.errors import paste
from ajive_cli.model.json_form import to_json
from ajive_cli.model.record import Record
from ajive_cli.options.groups import Options, flag_of

_MOST_VIEWS = 50


def command(record: Record) -> str:
    """The page is for sending on, so it leaves out the files' folders."""
    words = ["ajive", "fit"]
    for view in record.views[:_MOST_VIEWS]:
        path, key = PurePath(view.input.path or "<in memory>").name, view.input.key
        words.append(f"{view.name}={path}" + (f"::{key}" if key else ""))
    words += ["..."] * (len(record.views) > _MOST_VIEWS)
    defaults = Options().flat()
    for name, value in to_json(record.options).items():
        if value != defaults.get(name):
            words += _option_words(name, value)
    return paste(*words)


def _option_words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag_of(name if value else f"no_{name}")]
    if isinstance(value, dict) and name.endswith("_ranks"):
        value = [f"{view}={'auto' if rank is None else rank}" for view, rank in value.items()]
    if isinstance(value, dict):
        lists = {view: own if isinstance(own, list) else [own] for view, own in value.items()}
        values = [
            (view, one)
            for view, own in lists.items()
            for one in (own if name == "missing" else [",".join(map(str, own))])
        ]
        return [word for view, one in values for word in (flag_of(name), f"{view}={one}" if view else one)]
    if isinstance(value, list) and name == "scale_view":
        return [word for view in value for word in (flag_of(name), view)]
    if isinstance(value, list):
        value = "<ids>" if name == "keep" else ",".join("auto" if item is None else str(item) for item in value)
    return [flag_of(name), PurePath(value).name if name in ("keep", "truth", "annotations") else str(value)]
