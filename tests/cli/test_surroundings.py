"""The commands in odd surroundings: other encodings, closed streams, labels that hold escape codes, and a hang."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import AJIVE, MICE, TIME_LIMIT, ajive, read_matrix, save, wait_until

import ajive_cli


def run(*arguments, **options):
    return subprocess.run([*AJIVE, *arguments], timeout=TIME_LIMIT, **options)


@pytest.mark.parametrize(
    "setting",
    [{"PYTHONIOENCODING": "latin-1"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}],
    ids=["Latin-1", "ASCII"],
)
def test_a_terminal_that_lacks_letters(setting):
    views = [f"θ-gène={MICE[0]}", MICE[1]]
    for command in (
        ["fit", *views],
        ["ranks", *views],
        ["inspect", *views],
        ["fit", "--help"],
        ["features", "ajive_out"],
    ):
        done = run(*command, env=os.environ | setting, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"") and done.stdout
    assert list(ajive_cli.load("ajive_out").views) == ["θ-gène", "lipid"]


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
def test_names_that_are_not_utf8():
    folder = Path(os.fsdecode(b"donn\xe9es"))
    folder.mkdir()
    views = [save(read_matrix(MICE[0]), folder / os.fsdecode(b"g\xe8ne.h5")), shutil.copy(MICE[1], folder)]
    (folder / "keep.txt").write_text("\n".join(read_matrix(MICE[0]).index))
    ajive("fit", *views, "--keep", folder / "keep.txt", "-o", folder / "out", "--report")
    ajive("inspect", *views, "--json")
    ajive("summarize", views[0], "-o", folder / "site.h5")
    ajive("export", folder / "out", "-o", folder / "out.h5ad")
    assert set(read_matrix(ajive("features", folder / "out").stdout).index) == {"g\ufffdne", "lipid"}


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
def test_closed_streams(mice, closed):
    options = {"capture_output": True, "preexec_fn": lambda: list(map(os.close, closed))}
    for command in (["fit", *MICE, "--report"], ["qc", mice]):
        done = run(*command, **options)
        assert (done.returncode, b"Error" in done.stdout + done.stderr) == (0, False)
    assert ajive_cli.load("ajive_out").samples and Path("ajive_out/report.html").exists()
    assert run("fit", MICE[0], "--force", **options).returncode == 2


def test_escape_codes_in_labels_do_not_reach_the_terminal():
    code = "\x1b]0;title\x07\x9b2J"
    lipid = read_matrix(MICE[1]).rename(columns={"C14.0": code})
    views = [f"a{code}={MICE[0]}", save(lipid, f"b{code}.csv")]
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    for command in (["fit", *views], ["inspect", *views], ["ranks", *views], ["inspect", f"absent{code}"]):
        run(*command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "dumb"})
        shown = os.read(ours, 100_000).decode(errors="replace")
        assert "title" in shown and not any(part in shown for part in ("\x1b]", "\x07", "\x9b"))


def status_after(number, script):
    """Run a fit in `script`, and signal it once it has made the file `hanging`."""
    view = save(read_matrix(MICE[0]), "gene.h5")
    with subprocess.Popen([sys.executable, "-c", script, "fit", view, MICE[1]]) as hung:
        try:
            wait_until(Path("hanging").exists, hung)
            hung.send_signal(number)
            return hung.wait(60)
        finally:
            hung.kill()


HANGING = """
import ctypes, pathlib, ajive_cli.cli, ajive_cli.readers.on_disk as on_disk

def hang(*arguments):
    pathlib.Path("hanging").touch()
    # As a loop inside HDF5 does, this holds the interpreter's lock and outlasts any signal.
    library, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(64)
    for _ in range(2):
        library.pthread_mutex_lock(mutex)

on_disk._open_hdf5 = hang
ajive_cli.cli.main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="a mutex of zeros is Linux's")
def test_sigterm_ends_a_run_that_hangs_in_a_library():
    assert status_after(signal.SIGTERM, HANGING) in (-signal.SIGKILL, 143)
    ajive("fit", *MICE)
    assert not list(Path().glob(".*"))


DEAF = """
import pathlib, signal, time, ajive_cli.cli, ajive_cli.readers.on_disk as on_disk

class Finalised:
    def __del__(self):  # Python drops what is raised in here.
        pathlib.Path("hanging").touch()
        while True:  # One long sleep could miss the first signal, and leave the second to be dropped.
            time.sleep(0.01)

def miss_a_signal(*arguments):
    Finalised()
    time.sleep(60)

signal.signal(signal.SIGINT, signal.default_int_handler)
on_disk._open_hdf5 = miss_a_signal
ajive_cli.cli.main()
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_run_that_misses_a_signal_still_ends_cleanly(number, status):
    assert status_after(number, DEAF) == status
    assert not list(Path().glob(".*"))
