"""Reading a large text table, beside pandas: ``python tests/benchmarks/text_reading.py``.

Each reader runs in a process of its own, timed from start to end. The targets: either orientation as fast
as pandas reads the tall table, in at most 1.5 times the matrix's bytes plus 200 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WRITE = """
import sys, numpy as np, orjson
folder, samples, features = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
values = np.random.default_rng(0).normal(8, 2, (samples, features)).round(5)
ids, genes = [f"s{n}" for n in range(samples)], [f"g{n}" for n in range(features)]
for name, rows, columns, matrix in ("wide", ids, genes, values), ("tall", genes, ids, values.T):
    with open(f"{folder}/{name}.csv", "wb") as file:
        file.write(",".join(["", *columns]).encode() + b"\\n")
        for label, row in zip(rows, matrix):
            file.write(b"%s,%s\\n" % (label.encode(), orjson.dumps(row.tolist())[1:-1]))
print(values.sum())
"""
PANDAS = "import sys, pandas; print(pandas.read_csv(sys.argv[1], index_col=0).sum().sum())"
AJIVE = """
import sys
from ajive_cli.readers import read_views
[view] = read_views(sys.argv[1], memory=10**11)
print(view.source.read(slice(None), slice(None)).sum())
"""


def run(script, *arguments):
    """Seconds, peak bytes, and the number printed."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        printed = float(child.stdout.read())
        _, _, usage = os.wait4(child.pid, 0)
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), printed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--features", type=int, default=100_000)
    size = parser.parse_args()
    allowed = 1.5 * 8 * size.samples * size.features + 200e6
    with tempfile.TemporaryDirectory() as folder:
        *_, total = run(WRITE, folder, size.samples, size.features)
        results = {
            "pandas, tall": run(PANDAS, Path(folder, "tall.csv")),
            "ajive, tall": run(AJIVE, Path(folder, "tall.csv")),
            "ajive, wide": run(AJIVE, Path(folder, "wide.csv")),
        }
    print(f"{size.samples:,} samples × {size.features:,} features; memory target {allowed / 1e6:.0f} MB")
    for name, (seconds, peak, found) in results.items():
        assert abs(found - total) <= 1e-9 * abs(total), f"{name} read other numbers"
        print(f"{name:14}{seconds:7.2f} s{peak / 1e6:7.0f} MB")
    bar = results.pop("pandas, tall")[0]
    sys.exit(any(seconds > bar or peak > allowed for seconds, peak, _ in results.values()))


if __name__ == "__main__":
    main()
