"""Pairs of tables of several kinds, and columns of plausible annotation under names that ajive does not know."""

import numpy as np
import pandas as pd
from models import model

LETTERS = list("ABCDEFGHKLMNPRSTW")
KINDS = {
    "centred": lambda rng, view: view.round(4),
    "logs": lambda rng, view: (0.3 * view + rng.normal(8, 2, view.shape[1])).round(3),
    "counts": lambda rng, view: rng.poisson(np.exp(0.2 * view + rng.normal(4, 1.5, view.shape[1]))),
    "intensities": lambda rng, view: np.exp(0.2 * view + rng.normal(13, 1.5, view.shape[1])).round(1),
    "betas": lambda rng, view: (1 / (1 + np.exp(-0.3 * view - rng.normal(0, 1.5, view.shape[1])))).round(4),
}
ABOUT_SAMPLES = {
    "years_old": lambda rng, n: rng.integers(20, 85, n),
    "RNA integrity": lambda rng, n: rng.uniform(5, 10, n).round(1),
    "freezer": lambda rng, n: rng.integers(1, 5, n),
    "responder": lambda rng, n: rng.integers(0, 2, n),
    "mapped reads": lambda rng, n: rng.integers(10**7, 10**8, n),
    "weight_kg": lambda rng, n: rng.normal(75, 12, n).round(1),
    "stromal fraction": lambda rng, n: rng.uniform(0, 1, n).round(2),
    "hospital": lambda rng, n: rng.choice(["north", "south"], n),
}
ABOUT_FEATURES = {
    "mass": lambda rng, d: rng.uniform(100, 900, d).round(4),
    "elution (min)": lambda rng, d: rng.uniform(0.5, 15, d).round(2),
    "charge": lambda rng, d: rng.integers(1, 5, d),
    "match score": lambda rng, d: rng.uniform(0, 1, d).round(3),
    "exons": lambda rng, d: rng.poisson(9, d) + 1,
    "span_bp": lambda rng, d: rng.lognormal(9, 1, d).astype(int),
    "zscore": lambda rng, d: rng.normal(0, 1, d).round(2),
    "family": lambda rng, d: rng.choice(["kinase", "other"], d),
}


def clean_pair(rng):
    n = int(rng.choice([16, 40, 90]))
    views = model(int(rng.integers(10**6)), n, tuple(rng.choice([30, 70, 300], 2)), own=(1, 2), kind="uneven")[0]
    samples = [[f"K{i:02}" for i in range(n)], [f"{rng.choice(['WT', 'KO'])}_{i}" for i in range(n)]][rng.integers(2)]
    pair = []
    for stem, view in zip(("ft", "pk"), views, strict=True):
        numbered = [f"{stem}{j}" for j in range(view.shape[1])]
        symbols = ["".join(rng.choice(LETTERS, 4)) + f"{j % 7 or ''}{LETTERS[j % 17]}" for j in range(view.shape[1])]
        values = KINDS[rng.choice(list(KINDS))](rng, view)
        pair.append(pd.DataFrame(values, samples, [numbered, symbols][rng.integers(2)]))
    return pair


def with_annotation(rng, pair):
    """The tables as they are saved, the same with annotation, and the names of the columns that were added."""
    in_rows, both, where = rng.random() < 0.5, rng.random() < 0.5, rng.choice(["first", "last", "anywhere"])
    makers = ABOUT_SAMPLES if in_rows else ABOUT_FEATURES
    names = list(rng.choice(list(makers), rng.integers(1, 6), replace=False))
    clean = [table.rename_axis("sample") if in_rows else table.T.rename_axis("feature") for table in pair]
    about_samples = {name: makers[name](rng, len(pair[0])) for name in names}
    annotated = [table.copy() for table in clean]
    for table in annotated[: 1 + both]:
        for name in names:
            place = {"first": 0, "last": table.shape[1], "anywhere": rng.integers(table.shape[1])}[where]
            table.insert(int(place), name, about_samples[name] if in_rows else makers[name](rng, len(table)))
    return clean, annotated, names
