"""What the tests share: the real command, and reading and writing files without ajive."""

import io
import json
import re
import resource
import shlex
import subprocess
import sys
import time
from pathlib import Path

import h5py
import pandas as pd
import pytest
from launching import forked

ROOT = Path(__file__).resolve().parents[1]
NUTRIMOUSE = ROOT / "sample_data" / "nutrimouse"
MICE = [NUTRIMOUSE / "gene.csv", NUTRIMOUSE / "lipid.csv"]
PUBLIC_DATA = ROOT.parent / "shared" / "data"
AJIVE = [sys.executable, "-m", "ajive_cli"]
#: Seconds that a test waits for a process. pytest-timeout bounds every test as a whole.
TIME_LIMIT = 240
#: The first release's defaults: no weights, and ranks by the spectra alone.
PLAIN = {"weights": "none", "rank_rule": "screenot", "joint_rule": "calibrated"}
PLAIN_FLAGS = [word for name, value in PLAIN.items() for word in (f"--{name.replace('_', '-')}", value)]

needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data sets are absent")


def ajive(*arguments, status=0, **options):
    """Run the real command and check its exit status. With subprocess's other options, it starts from scratch."""
    words = list(map(str, arguments))
    if set(options) - {"preexec_fn"}:
        done = subprocess.run([*AJIVE, *words], capture_output=True, text=True, **{"timeout": TIME_LIMIT} | options)
    else:
        done = forked(words, TIME_LIMIT, **options)
    assert done.returncode == status, done.stderr
    assert not any(word in done.stderr for word in ("Traceback", "unexpected", "Warning")), done.stderr
    return done


def refusal(*arguments, status=1, **options):
    """The message of a command that must fail, print no result, and leave the current folder as it was."""
    before = sorted(Path().rglob("*"))
    done = ajive(*arguments, status=status, **options)
    assert done.stdout == ""
    assert sorted(Path().rglob("*")) == before
    return done.stderr


def offered(message, option):
    """The words of the first `option` that a message offers, as a shell would take them."""
    return shlex.split(re.search(rf"{option} ('[^']*'|\S+)", message)[0])


def limit_file_size(limit):
    sys.dont_write_bytecode = True  # The limit would cut that short too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


def wait_until(condition, run):
    """Poll while the process `run` lives."""
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def fit_json(*arguments, **options):
    return strict_json(ajive("fit", *arguments, "--json", "--force", **options).stdout)


def read_table(source, **options):
    source = io.StringIO(source) if isinstance(source, str) and "\n" in source else source
    return pd.read_csv(source, float_precision="round_trip", keep_default_na=False, na_values=[""], **options)


def read_matrix(source):
    return read_table(source, index_col=0)


def save(table, path, sparse=None, **options):
    """Write a DataFrame as .csv, .h5, .h5ad or .zarr, with each format's own library."""
    path = Path(path)
    if path.suffix == ".csv":
        table.to_csv(path)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("X", data=table.to_numpy(), **options)
            file["samples"], file["features"] = list(table.index), list(table.columns)
    else:
        import anndata

        labels = [pd.DataFrame(index=pd.Index(list(axis), dtype=object)) for axis in table.axes]
        data = anndata.AnnData(sparse(table.to_numpy()) if sparse else table.to_numpy(), *labels)
        data.write_zarr(path) if path.suffix == ".zarr" else data.write_h5ad(path, **options)
    return path


def save_all(tables, suffix, **options):
    return [save(table, f"{name}{suffix}", **options) for name, table in tables.items()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def peak_memory(*command):
    """Bytes. A fresh, small parent is needed: a child's peak starts from its parent's size."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", script, *map(str, command)], check=True, stdout=subprocess.PIPE)
    return int(done.stdout.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
