"""What the tests share: the real command, model data, and the direct formulas to compare with."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
NUTRIMOUSE = ROOT / "sample_data" / "nutrimouse"
PUBLIC_DATA = ROOT.parent / "shared" / "data"

needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data sets are absent")


def ajive(*arguments, status=0, **options):
    """Run the real command and check its exit status."""
    command = [sys.executable, "-m", "ajive_cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
