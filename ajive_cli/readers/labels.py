"""Labels: which are only row numbers, how repeats are told apart, and what a heading says of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from ajive_cli.linalg.source import Array
from ajive_cli.model.orientation import Axis
from ajive_cli.model.view import Input, View

InputT = TypeVar("InputT", bound=Input)

_SAMPLE_WORDS = (
    "sample|patient|subject|participant|individual|donor|case|specimen|cell|cellline|barcode|obs|observation"
    "|mouse|animal|tumou?r|tumorsample|library|run|depmap|model"
)
_FEATURE_WORDS = (
    "gene|feature|probe|probeset|protein|peptide|transcript|mirna|mrna|metabolite|compound|lipid|antibody"
    "|analyte|marker|cpg|snp|peak|region|otu|asv|taxon|taxa|var|variable|symbol|hugo|hgnc|entrez|entrezgene"
    "|ensembl|ensemblgene|uniprot|idref|compositeelementref|tracking|target|proteingroup|majorityprotein"
)
_SUFFIX = "(ids?|names?|symbols?|barcode|code|number|no|identifier|accession)?"
_SAMPLE_HEADING = re.compile(f"({_SAMPLE_WORDS})s?{_SUFFIX}")
_FEATURE_HEADING = re.compile(f"({_FEATURE_WORDS})s?{_SUFFIX}")
_PLAIN_HEADING = re.compile("|ids?|names?|index|labels?|rows?|rownames?|rowid|unnamed0|identifier|accession")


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
