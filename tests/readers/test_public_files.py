"""Files in their original bytes, against the shapes and sums that each format's own library gives."""

import re

import numpy as np
import pytest
from support import PUBLIC_DATA, needs_public_data

from ajive_cli.errors import DataError
from ajive_cli.readers import read_annotations, read_views
from ajive_cli.samples.matching import match_samples
from ajive_cli.samples.orientation import orient

pytestmark = needs_public_data

FORMATS = PUBLIC_DATA / "formats"
MATRIX = re.compile(r"(?:^|; )(?:([\w /]+): )?(\d+) x (\d+), sum ([-\d.e]+)")
REFUSED = {
    "h5mu/mudata_v0.3.10_axis1.h5mu": "share features",
    "hdf5/mortality_matlab_v5_not_hdf5.mat": "MATLAB 5",
    "text/modzs_n25x50.gct": "declares 15 annotation rows",
    "text/GSE99709_series_matrix.txt.gz": "empty table",
}


def listed_matrices():
    lines = (FORMATS / "SOURCE.md").read_text().splitlines() if FORMATS.is_dir() else []
    for cells in (line.strip("| ").split(" | ") for line in lines if line.startswith("| ")):
        if cells[0] not in REFUSED:
            yield from ((cells[0], *found) for found in MATRIX.findall(cells[-1]))


@pytest.mark.parametrize(("file", "key", "samples", "features", "total"), list(listed_matrices()))
def test_true_shape_and_sum(file, key, samples, features, total):
    key = f"data/{key}" if "mofa" in file else key
    views = read_views(f"v={FORMATS / file}::{key}", memory=10**9)
    [view] = orient(views, {"v": "columns"} if "R_write" in file else {}, decide=False)
    values = view.source.read(slice(None), slice(None))
    assert values.shape == (int(samples), int(features))
    stored = values.data if view.source.layout.sparse else values
    assert np.nansum(stored, dtype=float) == pytest.approx(float(total), rel=1e-6)


@pytest.mark.parametrize("file", REFUSED)
def test_files_that_cannot_be_views(file):
    with pytest.raises(DataError, match=REFUSED[file]):
        read_views(FORMATS / file, memory=10**9)


@pytest.mark.parametrize(
    "files",
    [
        ["formats/text/BRCA.348.precursor.txt.gz", "formats/text/rppaData-403Samp-171Ab-Trimmed.txt.gz"],
        ["tcga_miniacc/rnaseq.csv", "tcga_miniacc/copy_number.csv"],
        [f"tcga_miniacc/{name}.csv" for name in ("rnaseq", "copy_number", "mirna", "rppa", "mutations")],
    ],
)
def test_tcga_barcodes_match_with_the_offered_pattern(files):
    views = read_views([PUBLIC_DATA / file for file in files], memory=10**9)
    with pytest.raises(DataError) as refusal:
        match_samples(orient(views, {}))
    pattern = re.search("--id-pattern '(.*)'", str(refusal.value))[1]
    samples = match_samples(orient(views, {}, id_pattern=pattern), id_pattern=pattern).samples
    assert len(samples) > 40
    assert all(sample.startswith("TCGA") for sample in samples)


def test_cbioportal_clinical_table():
    columns = read_annotations(FORMATS / "text/cbioportal_data_clinical_samples.txt")
    assert {name: len(cells) for name, cells in columns.items()} == dict.fromkeys(
        ["PATIENT_ID", "SAMPLE_ID", "SUBTYPE"], 845
    )
