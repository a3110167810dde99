"""A few numbers by which a later command knows that it has the data that was fitted.

They are weighted sums, so they do not depend on the file's format or on how it was cut into blocks,
beyond rounding.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from ajive_cli.model.record import Fingerprint
from ajive_cli.prepare.survey import Moments, sketch_weights


def fingerprint(moments: Moments, samples: Sequence[str], features: Sequence[str]) -> Fingerprint:
    labels = "\0".join([*samples, "", *features]).encode(errors="surrogatepass")
    return Fingerprint(
        labels=hashlib.sha256(labels).hexdigest()[:32],
        observed=int(moments.count.sum()),
        norm=float(np.sqrt(moments.raw_squares.sum())),
        sketch=float(sketch_weights(len(features)) @ moments.sketch),
    )


def same_data(first: Fingerprint, second: Fingerprint) -> bool:
    if (first.labels, first.observed) != (second.labels, second.observed):
        return False
    return max(abs(first.norm - second.norm), abs(first.sketch - second.sketch)) <= 1e-11 * first.norm
