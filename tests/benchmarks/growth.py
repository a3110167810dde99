"""How each command and option grows: `python tests/benchmarks/growth.py [JOB...]`.

Each runs through Python and as a whole command: on a small cohort, on ten times its samples, its features and its
views, and on a large one.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import write_labelled

import ajive_cli
from ajive_cli.options.choices import JOINT_RULES, RANK_RULES, TRANSFORMS
from ajive_cli.options.groups import flag_of

#: Samples, features, views.
SHAPES = {
    "small": (150, 200, 3),
    "samples": (1500, 200, 3),
    "features": (150, 2000, 3),
    "views": (150, 200, 30),
    "large": (700, 9000, 3),
}
SETTINGS = [
    *({"method": name} for name in ("refined", "stacked", "jive")),
    *({"rank_rule": name} for name in list(RANK_RULES)[1:]),
    *({"joint_rule": name} for name in list(JOINT_RULES)[1:]),
    *({name: True} for name in ("partial", "robust", "scale", "report")),
    {"r": 3, "signal_ranks": 10},
    {"weights": "none"},
    {"bootstrap": 20},
    {"top_features": 100},
    {"keep": "ids.txt"},
    {"id_pattern": r"\d+"},
    {"columns": "[02468]$"},
    {"adjust": "batch", "annotations": "notes.csv"},
    {"subject": "person", "annotations": "notes.csv"},
]


@dataclass(frozen=True)
class Job:
    function: str
    #: A list stands for several of the command's arguments.
    arguments: list
    keywords: dict = field(default_factory=dict)

    def in_python(self):
        getattr(ajive_cli, self.function)(*self.arguments, **self.keywords)

    def as_command(self):
        words = [self.function.removeprefix("choose_"), *np.hstack([[], *self.arguments])]
        for name, value in self.keywords.items():
            words += [flag_of(name)] if value is True else [flag_of(name), str(value)]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        subprocess.run([sys.executable, "-m", "ajive_cli", *words], check=True, capture_output=True, env=environment)


def write_cohort(n, d, count):
    """Twelve components that fade and are ever less shared, under uneven noise; and the same in other forms."""
    rng, ids = np.random.default_rng(1), [f"sample{row}" for row in range(n)]
    common, fading = rng.standard_normal((n, 12)), np.arange(1, 13) ** -0.6
    for place in range(count):
        scores = (common + rng.standard_normal((n, 12)) * np.linspace(0.1, 2, 12)) * fading
        values = scores @ rng.standard_normal((12, d)) + rng.standard_normal((n, d)) * rng.lognormal(0, 0.3, (n, 1))
        write_labelled(Path(f"v{place}.h5"), values)
        write_labelled(Path(f"gappy{place}.h5"), np.where(rng.random((n, d)) < 0.1, np.nan, values))
        write_labelled(Path(f"ragged{place}.h5"), values, np.flatnonzero(rng.random(n) > 0.1))
        write_labelled(Path(f"counts{place}.h5"), rng.binomial(100, 1 / (1 + np.exp(1 - 0.3 * values))))
        pd.DataFrame(values.round(4), ids).add_prefix("f").to_csv(f"text{place}.csv", index_label="sample")
    notes = {"batch": rng.choice(list("abcd"), n), "person": np.arange(n) // 3, "days": rng.exponential(300, n)}
    pd.DataFrame(notes | {"died": rng.integers(0, 2, n)}, ids).to_csv("notes.csv", index_label="sample")
    Path("ids.txt").write_text("\n".join(ids[10:]))
    sets = ([f"set{start}", "", *(f"v0_{one}" for one in range(start, min(d, 2000), 10))] for start in range(10))
    Path("sets.gmt").write_text("\n".join(map("\t".join, sets)))
    ajive_cli.fit([f"v{place}.h5" for place in range(count)], out="result")


def jobs(n, d, count):
    def files(stem, suffix="h5"):
        return [f"{stem}{place}.{suffix}" for place in range(count)]

    def fit(views, **keywords):
        return Job("fit", [views], {"out": "fitted", "force": True} | keywords)

    def writing(out, function, *arguments, **keywords):
        return Job(function, list(arguments), {"out": out, "force": True} | keywords)

    views = files("v")
    return {
        "fit": fit(views),
        **{"{}={}".format(*next(iter(own.items()))): fit(views, **own) for own in SETTINGS},
        **{f"transform={name}": fit(files("counts"), transform=name) for name in TRANSFORMS},
        "gaps": fit(files("gappy")),
        "text": fit(files("text", "csv")),
        "samples=all": fit(files("ragged"), samples="all"),
        "inspect": Job("inspect", [views]),
        "ranks": Job("choose_ranks", [views]),
        "qc": Job("qc", ["result"]),
        "associate": Job("associate", ["result", "notes.csv"], {"time": "days", "event": "died"}),
        "features": Job("features", ["result"]),
        "enrich": Job("enrich", ["result", "sets.gmt"]),
        "project": Job("project", ["result", views], {"individual": True}),
        "impute": Job("impute", ["result", views[1:]], {"target": "v0"}),
        "report": writing("report.html", "report", "result", annotations="notes.csv"),
        "export": writing("all.h5mu", "export", "result"),
        "matrices": writing("matrices", "export", "result", format="matrices"),
        "summarize": Job("summarize", [views[0]], {"out": "summary.h5", "force": True}),
        "simulate": writing("simulated", "simulate", n=n, d=d, views=count),
    }


def seconds(shape, run, job):
    with contextlib.chdir(shape):
        start = time.perf_counter()
        run(job)
        return time.perf_counter() - start


def row(name, interface, times, plain):
    small, large = (f"{times[shape]:.2f} s, {times[shape] / plain[shape]:.1f}× a fit" for shape in ("small", "large"))
    growth = (f"{times[shape] / times['small']:.1f}×" for shape in ("samples", "features", "views"))
    print("|", " | ".join([name, interface, small, *growth, large]), "|", flush=True)


def main():
    by_shape, plain = {shape: jobs(*size) for shape, size in SHAPES.items()}, {}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(by_shape['small'])}; default: all")
    names = dict.fromkeys(["fit", *(parser.parse_args().jobs or by_shape["small"])])
    for shape, size in SHAPES.items():
        Path(shape).mkdir()
        with contextlib.chdir(shape):
            write_cohort(*size)
    print("| job | through | small | 10× the samples | the features | the views | large |\n" + "|---" * 7 + "|")
    for name in names:
        seconds("small", Job.in_python, by_shape["small"][name])  # For its imports.
        for interface, run in ("Python", Job.in_python), ("command", Job.as_command):
            times = {shape: seconds(shape, run, own[name]) for shape, own in by_shape.items()}
            row(name, interface, times, plain.setdefault(interface, times))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ajive_cli.Notice)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
