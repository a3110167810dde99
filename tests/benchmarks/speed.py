"""Whole processes of ajive beside its peers: `python tests/benchmarks/speed.py [WORKLOAD...]`.

The data (8 GB) and an environment for the peers are made on the first run, in --folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import workloads

import ajive_cli
from ajive_cli.simulation.paper import FIGURES

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OUTPUT = Path("output")
PUBLIC = ROOT.parent / "shared" / "data"
#: A small parent, since a child's peak memory starts from its parent's size.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""
#: Runs are repeated, up to five times, until they have taken this long; the fastest counts.
SECONDS_OF_REPEATS = 20
#: Of the variance of the true joint scores. For real data, the held-out agreement on the first component.
LEAST_FOUND = 0.7


def timed(*command):
    """Seconds and peak megabytes. A job is a function without arguments that returns these."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    shutil.rmtree(OUTPUT, ignore_errors=True) if OUTPUT.is_dir() else OUTPUT.unlink(missing_ok=True)
    output = subprocess.check_output([sys.executable, "-S", "-c", TIMER, *map(str, command)], env=environment)
    return tuple(map(float, output.split()))


def fastest(*jobs):
    """Each job's best run. They take turns, since a machine's speed drifts."""
    runs = [[] for _ in jobs]
    for _ in range(5):
        for job, own in zip(jobs, runs, strict=True):
            if sum(seconds for seconds, _ in own) < SECONDS_OF_REPEATS:
                own.append(job())
    return [min(own) for own in runs]


def ajive(command, *arguments):
    return partial(timed, sys.executable, "-m", "ajive_cli", command, *arguments, "-o", OUTPUT)


def fit(data, *options):
    return partial(checked, ajive("fit", *data.files, *options), data)


def checked(job, data):
    run, result = job(), ajive_cli.load(OUTPUT)
    if data.shared is None:
        found = result.components().agreement.iloc[0]
    else:
        truth = data.shared[[int(sample.removeprefix("sample")) for sample in result.samples]]
        found = ((result.joint_scores.T @ truth) ** 2).sum() / (truth.var(axis=0).sum() * len(truth))
    assert found >= LEAST_FOUND, f"the fit of {data.files[0]} found only {found:.0%}"
    return run


def peer(*arguments):
    python = Path("peers/bin/python").absolute()
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "peers"], check=True)
        usual = ["scikit-learn<1.6", "matplotlib", "seaborn", "h5py", "anndata", "mofapy2"]
        for packages in (usual, ["--no-deps", "mvlearn==0.5.0"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return partial(timed, python, HERE / "peers.py", *arguments)


def script(data):
    return peer("script", *data.ranks[1::2], *data.files)


def faster(name, ours, other, theirs, target):
    ours, theirs = fastest(ours, theirs)
    row(name, ours, other, theirs, f"{theirs[0] / ours[0]:.1f}× as fast", f"at least {target}×")


def within(name, ours, other, theirs, target):
    ours, theirs = fastest(ours, theirs)
    row(name, ours, other, theirs, f"{ours[0] / theirs[0]:.2f}× the time", f"at most {target}×")


def row(name, ours, other, theirs, ratio, target):
    ours, theirs = ("{:.2f} s, {:,.0f} MB".format(*run) for run in (ours, theirs))
    print(f"| {name} | {ours} | {other}: {theirs} | {ratio} | {target} |", flush=True)


def nutrimouse():
    data = workloads.Workload([ROOT / "sample_data" / "nutrimouse" / f"{name}.csv" for name in ("gene", "lipid")])
    faster("nutrimouse", fit(data), "mvlearn", peer("mvlearn", *data.files), 3)


def brca348():
    if PUBLIC.is_dir():
        data = workloads.Workload([*sorted(PUBLIC.glob("brca348/*.gz")), PUBLIC / "brca348" / "protein.csv"])
        faster("brca348", fit(data), "mvlearn", peer("mvlearn", *data.files), 7)


def bulk():
    data = workloads.bulk(Path("bulk"))
    faster("bulk", fit(data), "script", script(data), 6)


def bulk_mvlearn():
    data = workloads.bulk(Path("bulk"))
    faster("bulk", fit(data), "mvlearn", peer("mvlearn", *data.files), 100)


def real_spectrum():
    data = workloads.real_spectrum(Path("real_spectrum"))
    record = ajive_cli.fit(data.files).record
    chosen = workloads.Workload(data.files, record.joint_rank, [view.signal_rank for view in record.views])
    faster("bulk, real spectrum", fit(data), "script", script(chosen), 5)


def wide():
    data = workloads.wide(Path("wide"))
    faster("wide", fit(data), "script", script(data), 5)


def cells():
    both = {
        "cells": workloads.cells(Path("cells"), 50_000),
        "fading cells": workloads.fading_cells(Path("fading_cells")),
    }
    for name, data in both.items():
        pca = peer("arpack", data.files[0])
        within(f"{name}, ranks given", fit(data, *data.ranks), "one PCA", pca, 0.5)
        within(name, fit(data), "one PCA", pca, 0.8)


def multiome():
    data = workloads.multiome(Path("multiome"))
    within("multiome", fit(data), "one PCA", peer("arpack", data.files[0]), 0.8)


def snare():
    """scanpy comes from this environment's `peers` extra."""
    if PUBLIC.is_dir():
        data = workloads.Workload([PUBLIC / "cells" / "snare_cortex.h5mu"])
        scanpy = partial(timed, sys.executable, HERE / "peers.py", "scanpy", *data.files)
        within("SNARE-seq", fit(data), "scanpy", scanpy, 0.5)
        faster("SNARE-seq", fit(data), "mofapy2", peer("mofa", *data.files), 20)


def many():
    data = workloads.many(Path("many"))
    within("5,000 views, ranks given", fit(data, *data.ranks), "script", script(data), 2)


def cohorts():
    data = workloads.bulk(Path("bulk"))
    plain = fit(data)
    gappy, ragged = (workloads.bulk(Path(f"bulk_{damage}"), damage) for damage in ("cells", "samples"))
    within("10% of cells missing", fit(gappy), "fit", plain, 10)
    within("`--robust`", fit(data, "--robust"), "fit", plain, 10)
    within("`--samples all`", fit(ragged, "--samples", "all"), "fit", plain, 2)
    within("`--partial`", fit(data, "--partial"), "fit", plain, 2)
    within("`--bootstrap 100`", fit(data, "--bootstrap", 100), "fit", plain, 20)


def designs():
    """Ranks are given for the cells, so that both runs solve for as many vectors."""
    bulk_counts = workloads.bulk(Path("bulk_counts"), "counts")
    cell_counts = workloads.cells(Path("cell_counts"), 50_000, counted=True)
    for name, n, data, counted, ranks in (
        ("bulk", 616, workloads.bulk(Path("bulk")), bulk_counts, []),
        ("cells", 50_000, workloads.cells(Path("cells"), 50_000), cell_counts, cell_counts.ranks),
    ):
        adjust, plain = workloads.covariates(Path("covariates.csv"), n), fit(data, *ranks)
        within(f"{name}, `--adjust` with 20 columns", fit(data, *ranks, *adjust), "fit", plain, 1.3)
        within(f"{name} as counts", fit(counted, *ranks), "fit", plain, 1.3)


def following(plain, data, n, stem, features):
    """Run the job `plain`, and give the arguments of the commands that follow it."""
    plain()
    shutil.rmtree("result", ignore_errors=True)
    OUTPUT.rename("result")
    notes, sets = workloads.notes(Path("notes.csv"), n), workloads.gene_sets(Path("sets.gmt"), stem, features)
    narrow = min(data.files, key=lambda path: path.stat().st_size)
    return {
        "associate": [notes, "--time", "days", "--event", "died"],
        "enrich": [sets],
        "qc": [],
        "impute": [*(path for path in data.files if path != narrow), "--target", narrow.stem],
        "features": [],
        "project": data.files,
        "report": ["--annotations", notes],
        "export": ["--format", "h5mu"],
    }


def findings():
    data = workloads.bulk(Path("bulk"))
    plain = fit(data)
    for name, arguments in following(plain, data, 616, "v0_", 16_615).items():
        within(f"`{name}`", ajive(name, "result", *arguments), "fit", plain, 3)
    within("`export --format matrices`", ajive("export", "result", "--format", "matrices"), "fit", plain, 3)


def atlas():
    """The cells and ten times as many: the fit, and the commands that might grow with the square of the samples."""
    fits = {}
    for name, n in ("cells", 50_000), ("atlas", 500_000):
        data = workloads.cells(Path(name), n)
        plain = fit(data, "--memory", "2GB")
        fits[name] = cache(plain) if name == "atlas" else plain  # It is too long to repeat.
        commands = following(fits[name], data, n, "gene", 20_000)
        for command in "associate", "enrich", "qc", "impute":
            within(f"{name}, `{command}`", ajive(command, "result", *commands[command]), "fit", fits[name], 3)
    within("atlas, `--memory 2GB`", fits["atlas"], "cells", fits["cells"], 10)


def figures(trials=20):
    for name, panels in FIGURES.items():
        points = [
            f"{model.n},{model.d[0]},{model.views},{model.theta},{model.sigma},{model.loadings},{panel.methods[0]}"
            for panel in panels
            for _, model in panel.points
        ]
        faster(
            f"{name}, {trials} trials",
            ajive("experiment", name, "--trials", trials),
            "NumPy",
            peer("sweep", trials, *points),
            1,
        )


FITS = nutrimouse, brca348, bulk, bulk_mvlearn, real_spectrum, wide, cells, multiome, snare, atlas, many
BENCHMARKS = {run.__name__: run for run in (*FITS, cohorts, designs, findings, figures)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "ajive-benchmarks")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    print("| workload | ajive | beside | ratio | target |\n|---|---|---|---|---|")
    for workload in arguments.workloads or BENCHMARKS:
        BENCHMARKS[workload]()
