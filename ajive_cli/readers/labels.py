"""Labels: which are only row numbers, how repeats are told apart, and what a heading says of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from ajive_cli.errors import DataError, few
from ajive_cli.linalg.source import Array
from ajive_cli.model.orientation import Axis
from ajive_cli.model.view import Input, View
from ajive_cli.runtime.patterns import regex

InputT = TypeVar("InputT", bound=Input)

_SAMPLE_WORDS = (
    "sample|patient|subject|participant|individual|donor|case|specimen|cell|cellline|barcode|obs|observation"
    "|mouse|animal|tumou?r|tumorsample|library|run|depmap|model|xenasample|eid|iid|ptid|u?subjid|seqn|mrn"
)
_FEATURE_WORDS = (
    "gene|feature|probe|probeset|protein|peptide|transcript|mirna|mrna|metabolite|compound|lipid|antibody"
    "|analyte|marker|cpg|snp|peak|region|otu|asv|taxon|taxa|var|variable|symbol|hugo|hgnc|entrez|entrezgene"
    "|ensembl|ensemblgene|uniprot|idref|compositeelementref|tracking|target|proteingroup|majorityprotein"
    "|genefamily|pathway|clade|taxonomy|species|genus|chromosomearm|precursor|hybridizationref"
)
_SUFFIX = "(ids?|names?|symbols?|barcode|code|number|no|identifier|accession)?"
_SAMPLE_HEADING = regex(f"({_SAMPLE_WORDS})s?{_SUFFIX}")
_FEATURE_HEADING = regex(f"({_FEATURE_WORDS})s?{_SUFFIX}")
_PLAIN_HEADING = regex("|ids?|names?|index|labels?|rows?|rownames?|rowid|unnamed0|identifier|accession")
#: What describes a sample in most studies, with the words that may stand beside it.
_COVARIATE_HEADING = regex(
    r"^(?:(?:sample|patient|subject|class|disease|clinical|treatment|seq(?:uencing)?|tumou?r)[ ._-]?)?"
    r"(?:age|sex|gender|bmi|batch|plate|label|class|group|phenotype|pheno|condition|treatment|diagnosis|disease"
    r"|status|outcome|cohort|visit|time[ ._-]?point|replicate|race|ethnicity|smoker|smoking|stage|grade|purity"
    r"|(?:injection|run)[ ._-]?order|case[ ._-]?control|lib(?:rary)?[ ._-]?size)"
    r"(?:[ ._-]?\(?(?:id|no|number|code|group|status|y|yrs?|years|months|weeks|days|at[ ._-]\w+)[).]?)?$",
    re.IGNORECASE | re.MULTILINE,
)
#: None of those is longer, or has a digit.
_MAY_BE_COVARIATE = regex(r"^[^\d\n]{3,40}$", re.MULTILINE)


def covariates_among(headings: Sequence[str]) -> set[str]:
    """Those that are the usual names of covariates."""
    return set(filter(_COVARIATE_HEADING.match, _MAY_BE_COVARIATE.findall("\n".join(headings))))


def bare(heading: str) -> str:
    """A heading without its case and punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def axis_named_by(corner: str) -> Axis | None:
    """Where the samples are in a table whose row labels have this heading."""
    if _SAMPLE_HEADING.fullmatch(bare(corner)):
        return "rows"
    return "columns" if _FEATURE_HEADING.fullmatch(bare(corner)) else None


def heads_labels(heading: str) -> bool:
    """Whether a column with this heading holds labels, even if they are numbers."""
    ends_in_id = re.search(r"[\W_](id|ID|Id)$|[a-z]I[Dd]$", heading)
    return bool(axis_named_by(heading) or _PLAIN_HEADING.fullmatch(bare(heading)) or ends_in_id)


def may_hold_ids(heading: str) -> bool:
    return heads_labels(heading) or bool(re.search("sample|barcode|patient|subject|name", heading, re.IGNORECASE))


def find_column(headings: Sequence[str], name: str, flag: str, place: str) -> int:
    """Where the column of this name is, in its own case or else in another."""
    for spelt in headings, [heading.casefold() for heading in headings]:
        if wanted := next((own for own in (name, name.casefold()) if own in spelt), None):
            return spelt.index(wanted)
    raise no_column(flag, place, name, headings)


def no_column(flag: str, place: str, name: str, known: Sequence[str]) -> DataError:
    return DataError(f"{flag}: {place} has no column {name!r}. Its columns are {few(known, 12)}.")


def chosen_columns(headings: Sequence[str], pattern: str, place: str) -> dict[int, str]:
    """The places of the headings that --columns matches, and their labels."""
    matches = enumerate(map(re.compile(pattern).search, headings))
    chosen = {index: (found.groups() or ("",))[0] or found.string for index, found in matches if found}
    if not chosen:
        known = f"Its columns are {few(headings, 12)}." if any(headings) else "Its columns have no names."
        raise DataError(f"--columns: no column of {place} matches {pattern}. {known}")
    return chosen


def literally(heading: str) -> str:
    """As a pattern for --columns."""
    return re.escape(heading).replace("\\ ", " ")


def numbered_from(labels: Sequence[str] | None) -> int | None:
    """0 or 1 if the labels only count up from there."""
    if not labels or labels[0] not in ("0", "1"):
        return None
    first = int(labels[0])
    return first if all(label == str(number) for number, label in enumerate(labels, first)) else None


def row_labels(view: Input) -> Sequence[str] | None:
    """The view's row labels as the file has them, row numbers included."""
    if view.numbered_from is None:
        return view.samples
    return [str(view.numbered_from + row) for row in range(view.shape[0])]


def distinct(names: Sequence[str], key: Callable[[str], str] = str) -> Sequence[str]:
    """The names with ``_2``, ``_3``, ... after each repeat."""
    taken = set(map(key, names))
    if len(taken) == len(names):
        return names
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        count = repeats.get(key(name), 0) + 1
        while count > 1 and key(f"{name}_{count}") in taken:
            count += 1
        repeats[key(name)] = count
        result.append(name if count == 1 else f"{name}_{count}")
        taken.add(key(result[-1]))
    return result


def tidied(view: InputT) -> InputT:
    """The view without row numbers for ids and, once its features are known, with distinct names for them."""
    first = numbered_from(view.samples)
    if first is not None:
        view = replace(view, samples=None, numbered_from=first)
    if view.samples_in is None or view.features is None:
        return view
    names = view.features if all(view.features) else [name or "unnamed" for name in view.features]
    names = distinct(names)
    return view if names is view.features else replace(view, features=names)


def picked(labels: Sequence[str], which: Array | None) -> Sequence[str]:
    """The labels at ascending places; None stands for all."""
    return labels if which is None or len(which) == len(labels) else [labels[index] for index in which.tolist()]


def feature_names(view: View) -> Sequence[str]:
    if view.features is not None:
        return view.features
    return [f"feature{number}" for number in range(1, view.shape[1] + 1)]
