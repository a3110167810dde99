"""How each command and option grows: `python tests/benchmarks/growth.py`.

They run through Python on a small cohort, and on ten times its samples, its features and its views.
"""

import contextlib
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import ajive_cli

SHAPES = {"small": (150, 200, 3), "samples": (1500, 200, 3), "features": (150, 2000, 3), "views": (150, 200, 30)}
OPTIONS = {
    **{f"method={name}": {"method": name} for name in ("refined", "stacked", "jive")},
    **{f"{name}=permutation": {name: "permutation"} for name in ("rank_rule", "joint_rule")},
    **{name: {name: True} for name in ("partial", "robust", "scale")},
    "bootstrap=20": {"bootstrap": 20},
    "top_features": {"top_features": 100},
}


def cohort(n, d, count):
    """Twelve components that fade and are ever less shared, under uneven noise."""
    rng, index = np.random.default_rng(1), [f"s{row}" for row in range(n)]
    common, fading, views = rng.standard_normal((n, 12)), np.arange(1, 13) ** -0.6, {}
    for place in range(count):
        scores = (common + rng.standard_normal((n, 12)) * np.linspace(0.1, 2, 12)) * fading
        values = scores @ rng.standard_normal((12, d)) + rng.standard_normal((n, d)) * rng.lognormal(0, 0.3, (n, 1))
        views[f"v{place}"] = pd.DataFrame(values, index).add_prefix(f"f{place}_")
    columns = {"batch": rng.choice(list("abcd"), n), "person": np.arange(n) // 3, "days": rng.exponential(300, n)}
    return views, pd.DataFrame(columns | {"died": rng.integers(0, 2, n)}, index)


def jobs(views, table):
    result, others = ajive_cli.fit(views), dict(list(views.items())[1:])
    sets = {f"set{start}": views["v0"].columns[start::10] for start in range(10)}
    gappy = {name: view.mask(np.random.default_rng(0).random(view.shape) < 0.1) for name, view in views.items()}
    return {
        "fit": lambda: ajive_cli.fit(views),
        **{name: lambda options=options: ajive_cli.fit(views, **options) for name, options in OPTIONS.items()},
        "gaps": lambda: ajive_cli.fit(gappy),
        "samples=all": lambda: ajive_cli.fit(views | {"v0": views["v0"][20:]}, samples="all"),
        "adjust": lambda: ajive_cli.fit(views, annotations=table, adjust="batch"),
        "subject": lambda: ajive_cli.fit(views, annotations=table, subject="person"),
        "inspect": lambda: ajive_cli.inspect(views),
        "choose_ranks": lambda: ajive_cli.choose_ranks(views),
        "summarize": lambda: ajive_cli.summarize(views["v0"], "summary.h5", force=True),
        "associate": lambda: ajive_cli.associate(result, table, time="days", event="died"),
        "features": lambda: ajive_cli.features(result, views),
        "enrich": lambda: ajive_cli.enrich(result, sets, views),
        "qc": lambda: ajive_cli.qc(result),
        "project": lambda: ajive_cli.project(result, views, individual=True),
        "impute": lambda: ajive_cli.impute(result, others, target="v0"),
        "export": lambda: ajive_cli.export(result, out=Path("all.h5mu"), force=True),
        "report": lambda: ajive_cli.report(result, table, views=views, out="report.html", force=True),
    }


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore", ajive_cli.Notice)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        by_shape = [jobs(*cohort(*shape)) for shape in SHAPES.values()]
        print("| job | seconds | 10× the samples | the features | the views |\n|---|---|---|---|---|")
        for name, small in by_shape[0].items():
            small()  # For its imports.
            first, *larger = (seconds(own[name]) for own in by_shape)
            print(f"| {name} | {first:.2f} |", " | ".join(f"{one / first:.1f}×" for one in larger), "|", flush=True)
