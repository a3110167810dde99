"""The tables of instruments and their programs, each with the columns and rows that are not its matrix."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ajive_cli.errors import DataError
from ajive_cli.readers import Spec, read_views
from ajive_cli.samples.screening.screen import screened

SAMPLES, IDS = ["K1", "K2", "K3", "K4"], ["OID00001", "OID00002", "OID00003"]
#: Features × samples.
X = np.random.default_rng(0).integers(1000, 9000, (3, 4)).astype(float)
GAPPY = np.where(np.eye(3, 4) > 0, 0, X)


def block(heading, values=X):
    return {heading.format(sample): column for sample, column in zip(SAMPLES, values.T, strict=True)}


def text(columns, sep="\t", then=()):
    """`then` are further rows, which repeat the first but for the cells that they give."""
    table = pd.DataFrame(columns)
    more = [table.iloc[:1].assign(**cells) for cells in then]
    return pd.concat([table, *more]).to_csv(sep=sep, index=False)


def long(sample, feature, value):
    return {sample: np.tile(SAMPLES, 3), feature: np.repeat(IDS, 4), value: X.ravel()}


def rows(*lines):
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


BY_SAMPLE = dict(zip(IDS, X, strict=True))
WITH_ZEROS_AS_GAPS = {
    "MaxQuant": text(
        {"Protein IDs": IDS, "Peptides": 9, "Intensity": 7, **block("Intensity {}", 2 * X)}
        | {**block("LFQ intensity {}", GAPPY), "Reverse": "", "Potential contaminant": "", "id": [0, 1, 2]},
        then=[{"Protein IDs": "REV_1", "Reverse": "+"}, {"Protein IDs": "CON_1", "Potential contaminant": "+"}],
    ),
    "MaxQuant, through R": text({"Protein.IDs": IDS, "Q.value": 0, **block("LFQ.intensity.{}", GAPPY)}, ","),
    "MaxQuant sites": text(
        {"Proteins": "P1", "Localization prob": 1, **block("Intensity {}", GAPPY), **block("Intensity {}___1")}
        | {"Intensity___1": 5, "id": IDS}
    ),
    "FragPipe": text(
        {"Protein": IDS, "Protein Probability": 1, "Combined Spectral Count": 9, **block("{} Spectral Count")}
        | {**block("{} Intensity"), **block("{} MaxLFQ Intensity", GAPPY), **block("{} MaxLFQ Total Intensity")}
    ),
    "DIA-NN": text(
        {"Protein.Group": IDS, "Genes": ["A", "", "C"], "First.Protein.Description": "", "N.Sequences": 4}
        | block("D:\\runs\\{}.raw", GAPPY)
    ),
    "MZmine": text({"row ID": IDS, "row m/z": 1.5, **block("{}.mzML Peak area", GAPPY), "": ""}, ","),
    "MZmine 3": text(
        {"id": IDS, "area": 9, **block("datafile:{}.mzML:rt"), **block("datafile:{}.mzML:area", GAPPY)}, ","
    ),
    "MS-DIAL": rows(
        ["", "", "", "Class", *"aabb", "qc", "NA", "NA"],
        ["", "", "", "File type", *["Sample"] * 4, "QC", "NA", "NA"],
        ["", "", "", "Injection order", 1, 2, 3, 4, 5, "NA", "NA"],
        ["", "", "", "Batch ID", 1, 1, 1, 1, 1, "Average", "Stdev"],
        ["Alignment ID", "Average Rt(min)", "Fill %", "MS/MS spectrum", *SAMPLES, "pool", "a", "a"],
        *([label, 1.5, 0.5, "70.1:5 80.2:9", *row, 7, 8, 9] for label, row in zip(IDS, GAPPY, strict=True)),
    ),
}
AS_THEY_ARE = {
    "TMT-Integrator": text(
        {"Index": IDS, "NumberPSM": 3, "MaxPepProb": 1, "ReferenceIntensity": 20.5, **block("{}"), "RefInt_a": 3}
    ),
    "DIA-NN report": text(
        {key: np.repeat(cells, 2) for key, cells in long("Run", "Protein.Group", "PG.MaxLFQ").items()}
        | {"Precursor.Id": ["A2", "B2"] * 12, "RT": 3.5}
    ),
    "XCMS": text(
        {"": IDS, **dict.fromkeys(["mzmed", "mzmin", "mzmax", "rtmed", "rtmin", "rtmax"], 90.5), "npeaks": [4, 3, 5]}
        | {"group1": 2, "group2": [2, 1, 2], **block("{}.CDF"), "adduct": "", "pcgroup": [1, 1, 2]},
        ",",
    ),
    "Olink, long": text(
        long("SampleID", "OlinkID", "NPX") | {"LOD": 1.5, "SampleType": "SAMPLE"},
        ";",
        then=[{"SampleID": "NC1", "SampleType": "NEGATIVE_CONTROL", "NPX": npx} for npx in (1, 2)],
    ),
    "Olink, wide": rows(
        ["study", "NPX Manager", "", "", "", ""],
        ["Panel", *["Inflammation"] * 5],
        ["Assay", "IL6", "IL8", "TNF", "Plate ID", "QC Deviation from median"],
        ["OlinkID", *IDS, "", "Inc Ctrl"],
        [""] * 6,
        *([sample, *row, "plate1", 0.1] for sample, row in zip(SAMPLES, X.T, strict=True)),
        ["CONTROL_SAMPLE_1", 1, 2, "No Data", "plate1", 0.1],
        ["LOD", 1, 2, 3, "", ""],
        ["Missing Data freq.", "5%", "0%", "0%", "", ""],
        ["Normalization", *["IPC Normalized"] * 3, "", ""],
    ),
    "SomaScan": rows(
        ["!Checksum", "0f"],
        ["^HEADER"],
        ["^TABLE_BEGIN"],
        ["", "", "", "SeqId", *IDS],
        *[["", "", "", "Dilution", 20, 20, 0.5]] * 20,
        ["SlideId", "SampleId", "SampleType", "", "", "", ""],
        *([258, sample, "Sample", "", *row] for sample, row in zip(SAMPLES, X.T, strict=True)),
        *[[258, 17, "Calibrator", "", 1, 2, 3]] * 2,
    ),
    "MetaPhlAn": "#mpa_v30\n" + text({"clade_name": IDS, "NCBI_tax_id": [2, 2157, 10239], **block("{}")}),
    "mothur": text({"label": 0.03, "Group": SAMPLES, "numOtus": 3, **BY_SAMPLE}),
    "PLINK": text({"FID": 1, "IID": SAMPLES, "PAT": 0, "MAT": 0, "SEX": 2, "PHENOTYPE": -9, **BY_SAMPLE}, " "),
    "Illumina": text({"TargetID": IDS, **block("{}.AVG_Beta"), **block("{}.Detection Pval", 0 * X), "CHR": 1}),
    "Illumina, from GEO": rows(
        ["ID_REF", *(cell for sample in SAMPLES for cell in (sample, "Detection Pval"))],
        *([label, *(cell for value in row for cell in (value, 0))] for label, row in zip(IDS, X, strict=True)),
    ),
    "Firehose": rows(
        ["Hybridization REF", *np.repeat(SAMPLES, 3)],
        ["Composite Element REF", *["Beta_value", "Gene_Symbol", "Chromosome"] * 4],
        *([label, *(cell for value in row for cell in (value, "A", 1))] for label, row in zip(IDS, X, strict=True)),
    ),
    "GISTIC": text({"Gene Symbol": IDS, "Gene ID": [7, 8, 9], "Cytoband": "1p36", **block("{}")}),
    "GISTIC lesions": text(
        {"Unique Name": IDS, "q values": 0.01, "Amplitude Threshold": "0: t<0.1", **block("{}")},
        then=[{"Unique Name": "Amplification Peak 1 - CN values"}],
    ),
    "MetaboAnalyst": rows(["Sample", *SAMPLES], ["Label", 0, 0, 1, 1], *([a, *b] for a, b in zip(IDS, X, strict=True))),
    "MOFA": text(long("sample", "feature", "value") | {"group": "one"}),
}


def read(content, name="table.txt"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_views(name, memory=10**9)


def assert_holds(view, values=X, samples=SAMPLES):
    assert view.samples_in and (list(view.samples), list(view.features)) == (samples, IDS)
    np.testing.assert_array_equal(view.source.read(slice(None), slice(None)), values.T)


@pytest.mark.parametrize("layout", [*AS_THEY_ARE, *WITH_ZEROS_AS_GAPS])
def test_a_layout_gives_its_matrix(layout):
    [view] = read((AS_THEY_ARE | WITH_ZEROS_AS_GAPS)[layout])
    if layout == "MetaboAnalyst":
        [view] = screened([view], None)
    assert_holds(view, X if layout in AS_THEY_ARE else np.where(GAPPY > 0, X, np.nan))
    assert view.format.split()[0] == layout.split()[0].rstrip(",")


@pytest.mark.parametrize("layout", ["Olink, long", "DIA-NN report", "TMT-Integrator"])
@pytest.mark.parametrize("container", ["parquet", "xlsx"])
def test_a_layout_in_another_container(layout, container):
    table = pd.read_csv(io.StringIO(AS_THEY_ARE[layout]), sep="[;\t]", engine="python")
    table.to_parquet("t.parquet") if container == "parquet" else table.to_excel("t.xlsx", index=False)
    assert_holds(*read_views(f"t.{container}", memory=10**9))


def test_rows_that_are_flagged_are_reported():
    [view] = read(WITH_ZEROS_AS_GAPS["MaxQuant"])
    assert [out.labels for out in view.left_out if out.cause == "flagged"] == [["REV_1", "CON_1"]]


def test_geo_metadata_is_never_decoded():
    samples = [f"GSM{n}" for n in range(4)]
    table = text({"ID_REF": IDS, "IDENTIFIER": "A", **dict(zip(samples, X.T, strict=True)), "Gene ID": 7}).encode()
    soft = b"^DATABASE = Geo\n!title = 5 \xb5M\n!dataset_table_begin\n" + table + b"!dataset_table_end\n"
    assert_holds(*read(soft), samples=samples)
    with pytest.raises(DataError, match="series matrix of the same"):
        read("^DATABASE = Geo\n^SAMPLE = GSM1\n!sample_table_begin\n")


def test_a_long_table_gives_each_of_its_views():
    table = pd.DataFrame(long("sample", "feature", "value"))
    rna, protein = read(text(pd.concat([table.assign(view="rna"), table.assign(view="protein", value=1)])))
    assert (rna.name, protein.name) == ("rna", "protein")
    assert_holds(*read_views(Spec(None, rna.path, rna.key), memory=10**9))
    with pytest.raises(DataError, match="line 2: sample 'K1' has another value for 'OID00001'"):
        read(text(table, then=[{"value": 1}]))


@pytest.mark.parametrize(
    ("program", "content"),
    [
        ("RSEM", text({"gene_id": IDS, "length": 9, "expected_count": 1, "TPM": 2.5, "FPKM": 3.5})),
        ("STAR", rows(["N_unmapped", 9, 9, 9], ["N_noFeature", 9, 8, 7], *([label, 5, 1, 4] for label in IDS))),
        ("STAR", text({"gene_id": IDS, "unstranded": 5, "stranded_first": 1, "stranded_second": 4})),
        ("htseq-count", rows(*([label, 5] for label in IDS), ["__no_feature", 9])),
        ("salmon", text({"Name": IDS, "Length": 9, "EffectiveLength": 8, "TPM": 1.5, "NumReads": 3})),
        ("MetaPhlAn", "#mpa\n#" + text({"clade_name": IDS, "NCBI_tax_id": 2, "relative_abundance": 1.5})),
    ],
    ids=lambda value: value[:8],
)
def test_one_samples_file_is_named_as_such(program, content):
    with pytest.raises(DataError, match=f"{program}'s output for one sample"):
        read(content)
