"""Whole processes of ajive beside its peers: `python tests/benchmarks/speed.py [WORKLOAD...]`.

The data (7 GB) and an environment for the peers are made on the first run, in --folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads

from ajive_cli.simulation.paper import FIGURES

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OUTPUT = Path("output")
BRCA = ROOT.parent / "shared" / "data" / "brca348"
#: A small parent, since a child's peak memory starts from its parent's size.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""
#: Runs are repeated, up to five times, until they have taken this long; the fastest counts.
SECONDS_OF_REPEATS = 12


def measure(*command):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    runs = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < SECONDS_OF_REPEATS:
        shutil.rmtree(OUTPUT, ignore_errors=True) if OUTPUT.is_dir() else OUTPUT.unlink(missing_ok=True)
        output = subprocess.check_output([sys.executable, "-S", "-c", TIMER, *map(str, command)], env=environment)
        runs.append(tuple(map(float, output.split())))
    return min(runs)


def ajive(command, *arguments):
    return measure(sys.executable, "-m", "ajive_cli", command, *arguments, "-o", OUTPUT)


def peer(*arguments):
    python = Path("peers/bin/python").absolute()
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "peers"], check=True)
        for packages in (["scikit-learn<1.6", "matplotlib", "seaborn", "h5py"], ["--no-deps", "mvlearn==0.5.0"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return measure(python, HERE / "peers.py", *arguments)


def script(data):
    return peer("script", *data.ranks[1::2], *data.files)


def faster(name, ours, other, theirs, target):
    row(name, ours, other, theirs, f"{theirs[0] / ours[0]:.1f}× as fast", f"at least {target}×")


def within(name, ours, other, theirs, target):
    row(name, ours, other, theirs, f"{ours[0] / theirs[0]:.2f}× the time", f"at most {target}×")


def row(name, ours, other, theirs, ratio, target):
    ours, theirs = ("{:.2f} s, {:,.0f} MB".format(*run) for run in (ours, theirs))
    print(f"| {name} | {ours} | {other}: {theirs} | {ratio} | {target} |", flush=True)


def nutrimouse():
    files = [ROOT / "sample_data" / "nutrimouse" / f"{name}.csv" for name in ("gene", "lipid")]
    faster("nutrimouse", ajive("fit", *files), "mvlearn", peer("mvlearn", *files), 3)


def brca348():
    if BRCA.is_dir():
        files = [*sorted(BRCA.glob("*.gz")), BRCA / "protein.csv"]
        faster("brca348", ajive("fit", *files), "mvlearn", peer("mvlearn", *files), 5)


def bulk():
    data = workloads.bulk(Path("bulk"))
    faster("bulk", ajive("fit", *data.files), "script", script(data), 3)


def bulk_mvlearn():
    data = workloads.bulk(Path("bulk"))
    faster("bulk", ajive("fit", *data.files), "mvlearn", peer("mvlearn", *data.files), 60)


def wide():
    data = workloads.wide(Path("wide"))
    faster("wide", ajive("fit", *data.files), "script", script(data), 3)


def cells():
    data = workloads.cells(Path("cells"), 50_000)
    pca = peer("arpack", data.files[0])
    within("cells, ranks given", ajive("fit", *data.files, *data.ranks), "one PCA", pca, 1)
    within("cells", ajive("fit", *data.files), "one PCA", pca, 2.5)


def atlas():
    small, large = workloads.cells(Path("cells"), 50_000), workloads.cells(Path("atlas"), 500_000)
    for name, ranks in (("atlas, ranks given", small.ranks), ("atlas", [])):
        ours = ajive("fit", *large.files, *ranks, "--memory", "2GB")
        within(f"{name}, `--memory 2GB`", ours, "cells", ajive("fit", *small.files, *ranks), 12)


def many():
    data = workloads.many(Path("many"))
    within("5,000 views, ranks given", ajive("fit", *data.files, *data.ranks), "script", script(data), 2)


def cohorts():
    files = workloads.bulk(Path("bulk")).files
    plain = ajive("fit", *files)
    gappy, ragged = (workloads.bulk(Path(f"bulk_{damage}"), damage).files for damage in ("cells", "samples"))
    within("10% of cells missing", ajive("fit", *gappy), "fit", plain, 10)
    within("`--robust`", ajive("fit", *files, "--robust"), "fit", plain, 10)
    within("`--samples all`", ajive("fit", *ragged, "--samples", "all"), "fit", plain, 2)
    within("`--partial`", ajive("fit", *files, "--partial"), "fit", plain, 2)


def designs():
    """Ranks are given for the cells, so that both runs solve for as many vectors."""
    bulk_counts, cell_counts = (
        workloads.bulk(Path("bulk_counts"), "counts"),
        workloads.cells(Path("cell_counts"), 50_000, counted=True),
    )
    for name, n, data, counted, ranks in (
        ("bulk", 616, workloads.bulk(Path("bulk")), bulk_counts, []),
        ("cells", 50_000, workloads.cells(Path("cells"), 50_000), cell_counts, cell_counts.ranks),
    ):
        adjust, plain = workloads.covariates(Path("covariates.csv"), n), ajive("fit", *data.files, *ranks)
        within(f"{name}, `--adjust` with 20 columns", ajive("fit", *data.files, *ranks, *adjust), "fit", plain, 1.3)
        within(f"{name} as counts", ajive("fit", *counted.files, *ranks), "fit", plain, 1.3)


def findings():
    files = workloads.bulk(Path("bulk")).files
    plain = ajive("fit", *files)
    shutil.rmtree("result", ignore_errors=True)
    OUTPUT.rename("result")
    rows = (f"sample{row},{'abc'[row % 3]},{row % 2},{row * 37 % 101}" for row in range(616))
    Path("notes.csv").write_text("\n".join(["sample,group,treated,age", *rows]))
    for command in (
        ["report", "--annotations", "notes.csv"],
        ["associate", "notes.csv"],
        ["features"],
        ["project", *files],
        ["export", "--format", "h5mu"],
    ):
        within(f"`{command[0]}`", ajive(command[0], "result", *command[1:]), "fit", plain, 3)
    within("`export --format matrices`", ajive("export", "result", "--format", "matrices"), "fit", plain, 3)
    within("`--bootstrap 100`", ajive("fit", *files, "--bootstrap", 100), "fit", plain, 20)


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


BENCHMARKS = {
    run.__name__: run
    for run in (nutrimouse, brca348, bulk, bulk_mvlearn, wide, cells, atlas, many, cohorts, designs, findings, figures)
}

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
