"""What every test of scores against a covariate gives."""

from dataclasses import dataclass

from ajive_cli.linalg.source import Array


@dataclass(frozen=True)
class Outcome:
    test: str
    #: For each column of the scores.
    effect: Array
    p: Array
