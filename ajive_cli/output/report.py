"""One HTML page, with everything in it, that says what a fit found."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np

from ajive_cli.analysis.association import associations
from ajive_cli.errors import DataError, few, paste
from ajive_cli.model.covariates import Covariate
from ajive_cli.model.json_form import to_json
from ajive_cli.model.record import Record
from ajive_cli.model.result import Result, ViewResult
from ajive_cli.options.groups import Options, flag_of
from ajive_cli.output import narrative, report_figures
from ajive_cli.output.methods_paragraph import methods_paragraph
from ajive_cli.output.notes import notes
from ajive_cli.runtime import progress

_COLOURINGS = 2
_TOP_FEATURES, _ASSOCIATIONS_LISTED = 5, 12
_COMPONENTS_LISTED = {"joint": 6, "partial": 2, "individual": 2}


@dataclass(frozen=True)
class Report:
    page: bytes
    #: SVG, by file name.
    figures: Mapping[str, bytes]


def render(result: Result, covariates: Sequence[Covariate] = (), colour_by: Sequence[str] = ()) -> Report:
    progress.begin("Drawing the report")
    record, found = result.record, _strongest_associations(result, covariates)
    colourings = _colourings(covariates, colour_by, found)
    drawn = {
        "variance": report_figures.variance(result),
        "scree": report_figures.scree(result),
        "joint_spectrum": report_figures.joint_spectrum(result),
        "principal_angles": report_figures.angles(result),
    }
    for number, covariate in enumerate(colourings, start=1):
        drawn[f"joint_scores_{number}"] = report_figures.joint_scores(result, covariate)
    drawn["individual_scores"] = report_figures.individual_scores(result, colourings[0])
    figures = {f"{name}.svg": svg for name, svg in drawn.items() if svg}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"few": few, "percent": "{:.0%}".format, "digits": _digits, "grouped": "{:,}".format}
    page = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).render(
        record=record,
        narrative=narrative,
        notes=notes(record),
        methods=methods_paragraph(record),
        images={name: base64.b64encode(svg).decode() for name, svg in figures.items()},
        associations=found[:_ASSOCIATIONS_LISTED] if covariates else None,
        top_features=[_top_features(view) for view in list(result.views.values())[: report_figures.MOST_PANELS]],
        command=_command(record),
        most_panels=report_figures.MOST_PANELS,
        most_rows=report_figures.MOST_ROWS,
    )
    return Report(page.encode(), figures)


def _strongest_associations(result: Result, covariates: Sequence[Covariate]) -> list[dict[str, Any]]:
    table = associations(result, covariates).table
    return [
        {name: column[row] for name, column in table.items()}
        for row in np.argsort(table["p"])
        if table["q"][row] < 0.05
    ]


def _colourings(
    covariates: Sequence[Covariate], asked: Sequence[str], found: Sequence[dict[str, Any]]
) -> Sequence[Covariate | None]:
    """The covariates asked for, or else those that go with the joint components most."""
    usable = {
        covariate.name: covariate
        for covariate in covariates
        if len(covariate.levels or ()) <= report_figures.MOST_LEVELS and not np.isnan(covariate.values).all()
    }
    if unusable := [name for name in asked if name not in usable]:
        raise DataError(
            f"--color-by {few(unusable)}: the annotations have no such column of numbers or of at most "
            f"{report_figures.MOST_LEVELS} groups. They have {few(list(usable), 10) or 'none'}."
        )
    ranked = [row["covariate"] for row in sorted(found, key=lambda row: not row["component"].startswith("joint"))]
    best = [name for name in dict.fromkeys([*ranked, *usable]) if name in usable][:_COLOURINGS]
    return [usable[name] for name in asked or best] or [None]


def _top_features(view: ViewResult) -> dict[str, Any]:
    rows, loadings = [], view.loadings
    leading = [column for kind, count in _COMPONENTS_LISTED.items() for column in view.columns_of(kind)[:count]]
    for column in leading if view.features else []:
        own = loadings[:, column]
        top = np.argsort(-np.abs(own), kind="stable")[:_TOP_FEATURES]
        rows.append(
            (view.components[column], view.variance[column], [(view.features[place], own[place]) for place in top])
        )
    return {"name": view.name, "rows": rows}


def _command(record: Record) -> str:
    """A command line that repeats the fit. The page is for sending on, so it leaves out the files' folders."""
    words = ["ajive", "fit"]
    for view in record.views[: report_figures.MOST_ROWS]:
        path, key = PurePath(view.input.path or "<in memory>").name, view.input.key
        words.append(f"{view.name}={path}" + (f"::{key}" if key else ""))
    words += ["..."] * (len(record.views) > report_figures.MOST_ROWS)
    defaults = Options().flat()
    for name, value in to_json(record.options).items():
        if value != defaults.get(name):
            words += _option_words(name, value)
    return paste(*words)


def _option_words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag_of(name if value else f"no_{name}")]
    if isinstance(value, dict):
        lists = {view: own if isinstance(own, list) else [own] for view, own in value.items()}
        values = [
            (view, one)
            for view, own in lists.items()
            for one in (own if name == "missing" else [",".join(map(str, own))])
        ]
        return [word for view, one in values for word in (flag_of(name), f"{view}={one}" if view else one)]
    if isinstance(value, list):
        value = "<ids>" if name == "keep" else ",".join("auto" if item is None else str(item) for item in value)
    return [flag_of(name), PurePath(value).name if name in ("keep", "truth", "annotations") else str(value)]


def _digits(value: float | None) -> str:
    return "–" if value is None else f"{value:.3g}"
