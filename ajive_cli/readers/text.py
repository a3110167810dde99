"""Tables of text."""

import csv

import numpy as np
from xopen import xopen

from ajive_cli.linalg.source import InMemory
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.views import make_view
from ajive_cli.view import View


def read_rows(path: str) -> list[list[str]]:
    with xopen(path, encoding="utf-8-sig", threads=0) as file:
        lines = list(file)
    return list(csv.reader(lines, delimiter="\t" if "\t" in lines[0] else ","))


def read(spec: Spec, memory: int) -> list[View]:
    header, *rows = read_rows(spec.path)
    values = np.array([["nan" if cell in ("", "NA") else cell for cell in row[1:]] for row in rows], float)
    labels = [row[0] for row in rows], header[1:]
    return [make_view(InMemory(values), *labels, format="text", samples_in=None, path=spec.path)]
