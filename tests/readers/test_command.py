"""Files as analysts get them, through the real command."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support import NUTRIMOUSE, PUBLIC_DATA, ajive, needs_public_data

from ajive_cli.readers import read_views

RANKS = "--signal-ranks", "4", "--r", "2"


def scores(folder):
    return pd.read_csv(folder / "joint_scores.csv", index_col=0, float_precision="round_trip")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean") / "out"
    ajive("fit", NUTRIMOUSE / "gene.csv", NUTRIMOUSE / "lipid.csv", *RANKS, "-o", folder)
    return folder


def shuffled(name, seed):
    frame = pd.read_csv(NUTRIMOUSE / f"{name}.csv", index_col=0).rename_axis(None)
    return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)


def test_transposed_and_shuffled_files_give_the_clean_result(clean, tmp_path):
    shuffled("gene", 1).T.to_excel(tmp_path / "gene.xlsx", startrow=2, startcol=1)
    lipid = shuffled("lipid", 2).rename(index=str.upper).T.to_csv(sep=";", decimal=",")
    ajive("fit", tmp_path / "gene.xlsx", "lipid=-", *RANKS, "-o", tmp_path / "out", input="Lipids\n" + lipid)
    pd.testing.assert_frame_equal(scores(tmp_path / "out").sort_index(), scores(clean), rtol=0, atol=1e-8)


def test_the_options_in_a_refusal_can_be_pasted(clean, tmp_path):
    for name in "gene", "lipid":
        table = shuffled(name, 3).rename(index=lambda label: label.replace("mouse", "zq"))
        (table - table.mean()).T.to_csv(tmp_path / f"{name}.csv", index_label="sample")
    command = "fit", tmp_path / "gene.csv", tmp_path / "lipid.csv", *RANKS, "-o", tmp_path / "out"
    [offer] = [line for line in ajive(*command, status=1).stderr.splitlines() if "'zq" in line]
    ajive(*command, *offer.partition(" if ")[0].split())
    np.testing.assert_allclose(scores(tmp_path / "out").sort_index(), scores(clean), rtol=0, atol=1e-8)


def test_result_tables_read_back(clean):
    [view] = read_views(clean / "joint_scores.csv", memory=10**9)
    assert view.samples == list(scores(clean).index)
    np.testing.assert_array_equal(view.source.read(slice(None), slice(None)), scores(clean))
    assert "result of a fit" in ajive("inspect", clean / "result.h5", status=1).stderr


@needs_public_data
@pytest.mark.parametrize(
    ("views", "least_samples"),
    [
        (["text/BRCA.348.precursor.txt.gz", "text/rppaData-403Samp-171Ab-Trimmed.txt.gz"], 340),
        (["h5ad/pbmc_5k_protein_v3.h5ad", "h5ad/pbmc_5k_protein_v3.h5ad::obsm/protein_expression"], 200),
        (["h5mu/multiome_rna_atac_2020.h5mu"], 1000),
        (["../tcga_miniacc/rnaseq.csv", "../tcga_miniacc/copy_number.csv"], 70),
    ],
)
def test_public_files_fit_as_they_are(tmp_path, views, least_samples):
    paths = [PUBLIC_DATA / "formats" / view for view in views]
    command = ["fit", *paths, "--transform", "none", "--json", "-o", tmp_path / "out"]
    if "h5" not in views[0]:
        command += re.search("(--id-pattern) '(.*)'", ajive(*command, status=1).stderr).groups()
    assert json.loads(ajive(*command).stdout)["n_samples"] >= least_samples
