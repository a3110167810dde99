"""Tables that have several columns for each sample, such as ``S1_count`` and ``S1_FPKM``. Only one can be the view."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.view import View
from ajive_cli.readers.labels import literally
from ajive_cli.readers.spec import option_for
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.levels import evenly
from ajive_cli.samples.screening.values import SEVERE, measures, outside

_MEASURE = regex(
    r"(?<![a-z])(counts?|reads|[fr]pkm|[tc]pm|area|height|intensity|abundance|quantity|signal|ratio|beta|rt|mz"
    r"|[pq].?val(ue)?s?|detection|call|stderr|stdev|nbeads|num|frac|peptides|psms?|lod|flag|coverage)(?![a-z])",
    re.IGNORECASE,
)
_SEPARATOR = regex(r"[ ._:-]")
_LEAST_SAMPLES, _MOST_COLUMNS, _CELLS = 3, 20_000, 200

#: A measure's headings, with ``\0`` in the sample's place, and the columns that have it.
Measures = dict[str, list[int]]


def refuse_several_measures(view: View, values: Array) -> None:
    """The words may also be visits or tissues, so they must name measures, or the values be of different kinds."""
    labels = view.samples or ()
    if len(labels) > _MOST_COLUMNS:
        return
    for found in _measures(labels, at_end=True), _measures(labels, at_end=False):
        if len(found) > 1 and (any(map(_MEASURE.search, found)) or _differ_in_kind(found, values)):
            examples = [labels[columns[0]] for columns in found.values()]
            lines = [f"{view.place} has several columns for each sample, such as {few(examples)}. Add one of:"]
            lines += [f"  {option_for(view.name, 'columns', _pattern(form, found))}" for form in found]
            raise DataError("\n".join(lines))


def _measures(labels: Sequence[str], at_end: bool) -> Measures:
    """The largest set of endings, or beginnings, that all go with the same samples. One may be the bare name."""
    stems: dict[str, dict[str, int]] = defaultdict(dict)
    for column, label in enumerate(labels):
        for mark in _SEPARATOR.finditer(label):
            cut = mark.start() if at_end else mark.end()
            affix, stem = (label[cut:], label[:cut]) if at_end else (label[:cut], label[cut:])
            if re.search("[A-Za-z]", affix):
                stems[f"\0{affix}" if at_end else f"{affix}\0"][stem] = column
    forms = sorted((form for form in stems if len(stems[form]) >= _LEAST_SAMPLES), key=lambda form: -len(stems[form]))[
        :30
    ]
    stems["\0"] = {label: column for column, label in enumerate(labels)}
    grids = (
        {
            form: [stems[form][stem] for stem in stems[base]]
            for form in ["\0", *forms]
            if stems[base].keys() <= stems[form].keys()
        }
        for base in forms
    )
    return max(grids, key=lambda grid: (len(grid) > 1) * sum(map(len, grid.values())), default={})


def _differ_in_kind(found: Measures, values: Array) -> bool:
    first, *others = (columns[:_CELLS] for columns in found.values())
    cells = evenly(values.shape[1], _CELLS)
    for columns in others:
        usual = np.arange(len(first) + len(columns)) < len(first)
        own = measures(values[np.ix_(np.array(first + columns), cells)].astype(float), usual)
        if outside(own[~usual], own[usual], SEVERE).all(axis=0).any():
            return True
    return False


def _pattern(form: str, forms: Measures) -> str:
    """For the headings of this form, and of none that only adds to it."""
    start, end = form.split("\0")
    longer = [other for other in forms if other != form and other.startswith(start) and other.endswith(end)]
    excluded = "".join(f"(?!{literally(other).replace(chr(0), '.+')}$)" for other in longer)
    return f"^{excluded}{literally(start)}(.+){literally(end)}$"
