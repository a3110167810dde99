"""Which files of a result folder ajive wrote. Anything else there is the user's, whatever it is called."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from ajive_cli.errors import DataError
from ajive_cli.output.csv_text import file_name, table_mark
from ajive_cli.storage import result_file
from ajive_cli.storage.marks import text_mark

DIAGNOSTICS, REPORT = "diagnostics.json", "report.html"
REPORT_MARK = text_mark(r"\s*<!doctype html>.{0,400}Content-Security-Policy.{0,200}<title>AJIVE report</title>")


def written_by_ajive(folder: Path) -> list[Path]:
    """Relative paths. result.h5 lists them, but for the report, which can be added later and bears its own mark."""
    names = [*_listed(folder), *([REPORT] if REPORT_MARK(folder / REPORT) else [])]
    paths = (path for path in map(Path, names) if not path.is_absolute() and ".." not in path.parts)
    return [path for path in paths if (folder / path).is_file()]


def _listed(folder: Path) -> list[str]:
    """Where there is no list, as in format version 1 or when result.h5 is damaged, the diagnostics imply one."""
    stored = folder / result_file.NAME
    with suppress(DataError):
        listed = result_file.listed_files(stored)
        return list(_implied(folder, result_file.read_result(stored).diagnostics)) if listed is None else listed
    with suppress(OSError, ValueError, KeyError, TypeError):
        diagnostics = orjson.loads((folder / DIAGNOSTICS).read_bytes())
        return list(_implied(folder, diagnostics)) if "ajive_version" in diagnostics else []
    return []


def _implied(folder: Path, diagnostics: dict[str, Any]) -> Iterator[str]:
    yield from (result_file.NAME, DIAGNOSTICS)
    if not table_mark(("view", "component", "fraction"))(folder / "variance_explained.csv"):
        return  # It was written with --no-tables.
    shared = ("joint", "partial") if "partial" in diagnostics else ("joint",)
    bounds = ("", "_lower", "_upper") if "bootstrap" in diagnostics else ("",)
    tables = ["principal_angles", "variance_explained", *(f"{kind}_scores" for kind in shared)]
    tables += ["components"] if diagnostics["format_version"] > 1 else []
    tables += ["sample_weights"] if any(view.get("noisiest") for view in diagnostics["views"]) else []
    tables += ["variance_intervals"] if "bootstrap" in diagnostics else []
    per_view = ["individual_scores", *(f"{kind}_loadings{end}" for kind in (*shared, "individual") for end in bounds)]
    per_view += ["outliers"] if diagnostics["options"]["robust"] else []
    tables += [f"views/{file_name(view['name'])}/{table}" for view in diagnostics["views"] for table in per_view]
    yield from (f"{table}.csv" for table in tables)
