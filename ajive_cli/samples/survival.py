"""Survival among the annotations: the columns that hold it, and those that look as if they did."""

import re
from collections.abc import Sequence

import numpy as np

from ajive_cli.errors import DataError, few
from ajive_cli.frozen import Frozen
from ajive_cli.linalg.source import Array
from ajive_cli.model.covariates import Covariate
from ajive_cli.runtime.patterns import regex
from ajive_cli.samples.annotations import Annotations
from ajive_cli.samples.columns import covariate

_HAPPENED = regex(r"1(\.0+)?(:.*)?|t(rue)?|y(es)?|dead|deceased|died|death|event|progress.*|relaps.*|recurr.*")
_CENSORED = regex(r"0(\.0+)?(:.*)?|f(alse)?|no?|alive|living|censored|(disease|progression).?free")
_UNKNOWN = regex("not reported|unknown")
_ENDPOINTS = "os|dfs|dfi|pfs|pfi|dss|rfs|efs|dmfs|mfs"
_TIME = regex(
    rf"({_ENDPOINTS})(_?(time|days|months|years|t))?|.*surv.*|.*follow_?up.*|fu_?(time|days|months)|tt[dtpr]"
    r"|(time|days|months|years)_?to_?(death|last|event|relapse|progress|recurr|new_tumor|metasta|treat).*"
)
_EVENT = regex(rf"({_ENDPOINTS})(_?(status|event|e))?|.*(vital|surv.*)_?status|event|died|dead|death|cens.*|fustat")
#: These mean survival only beside each other.
_PLAIN_TIME, _PLAIN_EVENT = regex("time|days|months"), regex("status")


class Survival(Frozen):
    #: The columns that it was made of, the event's last.
    columns: Sequence[str]
    #: For each sample; NaN if either is unknown. An event is 1, and 0 is censored.
    time: Array
    event: Array

    @property
    def name(self) -> str:
        return self.columns[0]


def survival_of(table: Annotations, times: Sequence[str], event: str) -> Survival:
    headings = [table.heading(name, "--time") for name in times]
    time = np.full(len(table.rows), np.nan)
    for heading in headings:
        own = covariate(heading, table.cells[heading], numeric=True)
        if np.isnan(own.values).all() and own.strays:
            raise DataError(f"--time: column {heading!r} of {table.place} holds {few(own.strays)}, not numbers.")
        time = np.where(np.isnan(time), own.values, time)
    headings.append(table.heading(event, "--event"))
    happened = _events(covariate(headings[-1], table.cells[headings[-1]], numeric=False), table.place)
    known = (time >= 0) & ~np.isnan(happened)
    if not happened[known].any():
        raise DataError(f"--event: no sample of the fit has both a time and an event in {table.place}.")
    return Survival(headings, np.where(known, time, np.nan), np.where(known, happened, np.nan))


def _events(column: Covariate, place: str) -> Array:
    levels = [level.strip().lower() for level in column.levels or ()]
    if [level.removesuffix(".0") for level in levels] == ["1", "2"]:  # As R's survival package has it.
        return column.values
    meanings = {_HAPPENED: 1, _CENSORED: 0, _UNKNOWN: np.nan}
    codes = [next((code for words, code in meanings.items() if words.fullmatch(level)), None) for level in levels]
    if None in codes:
        raise DataError(
            f"--event: column {column.name!r} of {place} holds {few(column.levels or (), 5)}. Write 1, TRUE or dead "
            "where the event happened, and 0, FALSE or alive where the time is censored."
        )
    return np.array([*codes, np.nan], dtype=float)[np.nan_to_num(column.values, nan=-1).astype(int)]


def like_survival(covariates: Sequence[Covariate]) -> tuple[list[str], list[str]]:
    """The columns that look like times to an event, and like events. A time that may be censored is no plain number."""
    words = {one.name: re.sub(r"[\W_]+", "_", one.name.rpartition(":")[2].lower()).strip("_") for one in covariates}
    numbers = [one.name for one in covariates if one.levels is None]
    flags = [one.name for one in covariates if one.levels is not None and len(one.levels) in (2, 3)]
    times = [name for name in numbers if _TIME.fullmatch(words[name])]
    events = [name for name in flags if _EVENT.fullmatch(words[name])]
    plain_events = events or [name for name in flags if _PLAIN_EVENT.fullmatch(words[name])]
    times = times or [name for name in numbers if plain_events and _PLAIN_TIME.fullmatch(words[name])]
    return times, plain_events if times else []


def likely_times(times: Sequence[str]) -> Sequence[str]:
    """For --time. TCGA has one column for those who died, and another for those who were last seen alive."""
    pair = [next((name for name in times if word in name.lower()), "") for word in ("death", "follow")]
    return pair if all(pair) else times[:1]
