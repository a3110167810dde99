"""Published and peer values on public data."""

import re
import shlex

import numpy as np
import pytest
from support import (
    MICE,
    PLAIN,
    PLAIN_FLAGS,
    PUBLIC_DATA,
    ajive,
    fit_json,
    needs_public_data,
    read_matrix,
    read_table,
    refusal,
)

import ajive_cli

BRCA = [
    PUBLIC_DATA / "brca348" / name
    for name in ("expression.csv.gz", "methylation.csv.gz", "mirna.csv.gz", "protein.csv")
]
MORTALITY = [PUBLIC_DATA / "spanish_mortality" / f"{sex}.csv" for sex in ("male", "female")]
ACC = [PUBLIC_DATA / "tcga_miniacc" / f"{name}.csv" for name in ("rnaseq", "copy_number", "rppa", "mutations", "mirna")]
FORMATS = PUBLIC_DATA / "formats"


def public(*values):
    return pytest.param(*values, marks=needs_public_data)


@pytest.mark.parametrize(
    ("paths", "signal", "individual", "cutoffs", "spectrum", "angles", "theta"),
    [
        (MICE, "4,4", [2, 2], [1.65, 1.62], [1.87064, 1.78616, 1.63610], [29.466, 38.172, 50.499], 0.18820),
        public(
            BRCA,
            "17,12,16,12",
            [15, 10, 13, 9],
            [3.01, 1.78],
            [3.71798, 3.30559, 3.27285],
            [21.337, 28.451, 33.634],
            0.24759,
        ),
        public(MORTALITY, "3,2", [1, 0], [1.91, 1.33], [1.99924, 1.97144, 1.0], [2.228, 13.726], 0.5),
    ],
)
def test_mvlearn_and_direct_svd_values(paths, signal, individual, cutoffs, spectrum, angles, theta):
    record = fit_json(*paths, "--signal-ranks", signal, "--joint-rule", "wedin", "--weights", "none")
    assert record["joint_rank"] == (3 if paths is BRCA else 2)
    assert [view["individual_rank"] for view in record["views"]] == individual
    assert list(record["thresholds"].values()) == pytest.approx(cutoffs, abs=0.02)
    record = fit_json(*paths, "--signal-ranks", signal, "--r", record["joint_rank"], "--weights", "none")
    assert record["joint_spectrum"][:3] == pytest.approx(spectrum, abs=1e-5)
    assert list(read_table("ajive_out/principal_angles.csv").degrees[: len(angles)]) == pytest.approx(angles, abs=1e-3)
    assert record["theta"] == pytest.approx(theta, abs=1e-5)


@needs_public_data
def test_breast_tumours():
    record = fit_json(*BRCA, *PLAIN_FLAGS)
    assert [view["signal_rank"] for view in record["views"]] == [17, 12, 16, 12]
    assert 2 <= record["joint_rank"] <= 5 and record["error"]["views_disagree"]
    assert fit_json(*BRCA)["components"][0]["agreement"] > 0.85
    first = read_matrix("ajive_out/joint_scores.csv").joint1
    clusters = read_matrix(PUBLIC_DATA / "brca348" / "samples.csv").bcc_cluster
    assert first.groupby(clusters).transform("mean").var() / first.var() >= 0.7
    assert max(view["weight"] for view in fit_json(*BRCA, "--method", "refined")["views"]) < 0.5


@needs_public_data
def test_new_tumours_fall_with_their_subtype():
    train, test = PUBLIC_DATA / "breast_tcga_train", PUBLIC_DATA / "breast_tcga_test"
    ajive("fit", *(train / f"{name}.csv" for name in ("mrna", "mirna", "protein")))
    centroids = read_matrix("ajive_out/joint_scores.csv").groupby(read_matrix(train / "samples.csv").subtype).mean()
    scores = read_matrix(ajive("project", "ajive_out", test / "mrna.csv", test / "mirna.csv").stdout)
    nearest = scores.apply(lambda row: ((centroids - row) ** 2).sum(axis=1).idxmin(), axis=1)
    assert (nearest == read_matrix(test / "samples.csv").subtype[nearest.index]).mean() >= 0.88


@needs_public_data
@pytest.mark.parametrize(("samples", "count"), [("shared", 184), ("all", 200)])
def test_leukaemia_scores_follow_ighv(samples, count):
    folder = PUBLIC_DATA / "cll_partial"
    assert fit_json(folder / "drugs.csv", folder / "mutations.csv", "--samples", samples)["n_samples"] == count
    scores = read_matrix("ajive_out/joint_scores.csv")
    ighv = read_matrix(folder / "samples.csv").IGHV.replace("NA", np.nan).astype(float)
    assert scores.corrwith(ighv).abs().max() >= 0.8


def pasted(message, option):
    return shlex.split(re.search(rf"{option} ('[^']*'|[^\s,]+)", message)[0])


@needs_public_data
def test_five_assays_fit_with_the_options_that_the_errors_give():
    options = pasted(refusal("fit", *ACC), "--id-pattern")
    record = fit_json(*ACC, *options)
    assert record["n_samples"] == 43
    transformed = {view["name"]: view["transform"] for view in record["views"] if view["transform"] != "none"}
    assert transformed == {"mirna": "counts", "rnaseq": "log1p"}
    assert "--samples all" in ajive("fit", *ACC, *options, "--force").stdout
    record = fit_json(*ACC, *options, "--samples", "all")
    assert record["n_samples"] == len(record["sample_views"]) == 92


@needs_public_data
@pytest.mark.parametrize(
    ("views", "options", "samples"),
    [
        (
            ["text/BRCA.348.precursor.txt.gz", "text/rppaData-403Samp-171Ab-Trimmed.txt.gz"],
            "--id-pattern ^.{16} --transform BRCA.348.precursor=log1p",
            348,
        ),
        (
            ["h5ad/pbmc_5k_protein_v3.h5ad", "h5ad/pbmc_5k_protein_v3.h5ad::obsm/protein_expression"],
            "--transform log1p",
            200,
        ),
        (["h5mu/multiome_rna_atac_2020.h5mu"], "--transform rna=log-cpm --transform atac=tfidf", 1000),
    ],
)
def test_files_fit_as_they_are(views, options, samples):
    assert fit_json(*(f"{FORMATS}/{view}" for view in views), *options.split())["n_samples"] == samples


@needs_public_data
def test_mortality_says_that_its_orientation_was_a_default():
    assert "samples are in rows" in ajive("fit", *MORTALITY).stdout
    assert ajive_cli.load("ajive_out").samples[0] == "1908"


@needs_public_data
def test_no_partly_shared_component_is_found_twice_or_depends_on_the_order_of_views():
    first, second = (ajive_cli.fit(paths, partial=True, **PLAIN) for paths in (BRCA, BRCA[::-1]))
    for name in first.views:
        assert np.linalg.cond(first.scores_of(name)) < 3
    found = [{frozenset(part["views"]): part["rank"] for part in fit.diagnostics["partial"]} for fit in (first, second)]
    assert found[0] == found[1]
