"""truth.h5, which `ajive simulate` writes and `--truth` reads. See docs/formats.md."""

import os

import h5py

from ajive_cli.linalg.source import Array
from ajive_cli.storage import own_files

NAME = "truth.h5"
VERSION = 1


def read_truth_file(path: str | os.PathLike[str]) -> tuple[Array, list[str]]:
    """The true joint scores, and their samples."""
    return own_files.read(path, own_files.TRUTH, {1: _read_version_1})


def _read_version_1(file: h5py.File) -> tuple[Array, list[str]]:
    return file["joint_scores"][()], own_files.read_labels(file, "samples")
