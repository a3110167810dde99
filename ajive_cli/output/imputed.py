"""An imputed view as CSV, made block by block as it is written."""

from collections.abc import Iterator, Sequence

from ajive_cli.analysis.imputation import Imputation
from ajive_cli.output import csv_text
from ajive_cli.storage.marks import text_mark

#: The header is otherwise that of the user's own table of the view, so the corner alone is in quotes.
_CORNER = '"sample",'
MARK = text_mark(_CORNER + r'("[^"\n]*,[^"\n]*",)*[^"]')
_CELLS_AT_ONCE = 1_000_000


def text(samples: Sequence[str], features: Sequence[str], imputation: Imputation) -> Iterator[bytes]:
    yield _CORNER.encode() + csv_text.header(features)
    labels, step = csv_text.cells(samples), max(_CELLS_AT_ONCE // len(features), 1)
    for start in range(0, len(samples), step):
        yield from csv_text.labelled_rows(labels[start : start + step], imputation.values(slice(start, start + step)))
