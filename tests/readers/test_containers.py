"""Binary formats, each written by its own library, and data in memory."""

import gzip
import json
import pickle
import subprocess
import sys
import tarfile
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import anndata
import h5py
import hdf5storage
import loompy
import mudata
import numpy as np
import pandas as pd
import pytest
import rdata
import scipy.io
import zarr
from scipy import sparse

from ajive_cli.errors import DataError, UsageError
from ajive_cli.readers import Spec, read_annotations, read_views
from ajive_cli.samples.orientation import orient

pytestmark = pytest.mark.filterwarnings("ignore:::tables", "ignore::UserWarning", "ignore::FutureWarning")

X = np.random.default_rng(0).poisson(1.0, (6, 4)).astype(float)
SAMPLES, FEATURES = [f"s{row}" for row in range(6)], ["a", "b", "ç", "d"]
FRAME = pd.DataFrame(X, index=SAMPLES, columns=FEATURES)
LARGE = np.random.default_rng(1).poisson(0.7, (700, 600)).astype(np.float32)
ALL = slice(None)


def read_all(inputs, memory=10**9):
    return orient(read_views(inputs, memory=memory), {})


def read(item, memory=10**9):
    [view] = read_all(item, memory)
    return view


def dense(block):
    return block.toarray() if sparse.issparse(block) else block


def assert_holds(view, values=X, samples=SAMPLES, features=FEATURES):
    assert (view.samples, view.features) == (samples, features)
    np.testing.assert_array_equal(dense(view.source.read(ALL, ALL)), values)


def write_hdf5(path, datasets, **options):
    with h5py.File(path, "w") as file:
        for key, values in datasets.items():
            file.create_dataset(key, data=values, **options)


def annotated(values=X):
    return anndata.AnnData(values, obs=FRAME[[]], var=FRAME.T[[]])


def write_tenx(path, values=X, types=None):
    matrix, (cells, genes) = sparse.csc_array(values.T), values.shape
    parts = {"data": matrix.data, "indices": matrix.indices.astype(np.int64), "indptr": matrix.indptr}
    parts |= {"shape": [genes, cells], "barcodes": [f"s{row}" for row in range(cells)]}
    names = FEATURES if values is X else [f"g{column}" for column in range(genes)]
    parts |= {"features/name": names, "features/feature_type": types} if types else {"gene_names": names}
    write_hdf5(path, {f"{'matrix' if types else 'hg19'}/{key}": part for key, part in parts.items()})


def write_mtx(folder, prefix="", types=("Gene Expression",) * 4):
    folder.mkdir(exist_ok=True)
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, sparse.coo_array(X.T))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(SAMPLES))
    pd.DataFrame({"name": FEATURES, "type": types}).to_csv(folder / f"{prefix}features.tsv.gz", sep="\t", header=False)


def write_tar(path):
    write_mtx(path.with_name("matrices"))
    with tarfile.open(path, "w:gz") as archive:
        archive.add(path.with_name("matrices"), "outs")


def write_matlab(path):
    cells = {"samples": np.array(SAMPLES, dtype=object), "genes": np.array(FEATURES, dtype=object)}
    hdf5storage.savemat(str(path), {"X": X, "n": 6.0, **cells}, appendmat=False, store_python_metadata=False)


def write_nullable(path):
    data = annotated()
    data.obs_names = pd.Index(SAMPLES, dtype="string")
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(path)


def write_kallisto(folder):
    folder.mkdir()
    with gzip.open(folder / "cells_x_genes.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, sparse.coo_array(X))
    for kind, labels in ("barcodes", SAMPLES), ("genes", FEATURES):
        (folder / f"cells_x_genes.{kind}.txt").write_text("\n".join(labels))


def write_numbered(path):
    """As anndata 0.14 does with compat="0.14": members are numbered, and named in a list."""
    datasets = {"X": X, "layers/item_0": 2 * X, "layers/keys": ["a/b"], "var/column_0": FEATURES, "var/columns": [""]}
    write_hdf5(path, datasets | {"obs/column_0": ["x"] * 6, "obs/column_1": SAMPLES, "obs/columns": ["kind", ""]})
    with h5py.File(path, "r+") as file:
        file["layers"].attrs.update({"encoding-type": "dict", "encoding-version": "0.2.0"})
        for frame, index, shape in ("obs", 1, (6, 2)), ("var", 0, (4, 1)):
            file[frame].attrs.update({"encoding-type": "dataframe", "encoding-version": "0.3.0"})
            file[frame].attrs.update({"df:index": index, "df:shape": shape})


def write_biom(path):
    parts = {"sample/ids": SAMPLES, "observation/ids": FEATURES}
    for axis, matrix in ("sample", sparse.csr_array(X)), ("observation", sparse.csr_array(X.T)):
        parts |= {f"{axis}/matrix/{name}": getattr(matrix, name) for name in ("data", "indices", "indptr")}
    write_hdf5(path, parts)


def write_qza(path):
    write_biom(path.with_name("t.biom"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{uuid.UUID(int=1)}/metadata.yaml", "type: FeatureTable[Frequency]")
        archive.write(path.with_name("t.biom"), f"{uuid.UUID(int=1)}/data/feature-table.biom")


BIOM = {
    "rows": [{"id": name} for name in FEATURES],
    "columns": [{"id": name} for name in SAMPLES],
    "matrix_type": "sparse",
    "data": [[int(row), int(column), X[column, row]] for column, row in np.argwhere(X)],
}
WRITERS = {
    "labelled": lambda p: write_hdf5(p, {"X": X, "samples": SAMPLES, "features": FEATURES}),
    "labelled by R": lambda p: write_hdf5(p, {"X": X.T, "samples": SAMPLES, "features": FEATURES}),
    "labels apart": lambda p: write_hdf5(
        p, {"data/counts": X.T, "meta/sample_type": ["t"] * 6, "meta/sample_id": SAMPLES, "meta/genes": FEATURES}
    ),
    "obs and var": lambda p: write_hdf5(p, {"X": X, "obs": SAMPLES, "var": FEATURES}),
    "R dimnames": lambda p: write_hdf5(p, {"m": X.T, "rownames": SAMPLES, "colnames": FEATURES}),
    "R data frame": lambda p: write_hdf5(p, {"frame": FRAME.to_records(index_dtypes="S2")}),
    "MATLAB 7.3": write_matlab,
    "pandas fixed": lambda p: FRAME.to_hdf(p, key="frame"),
    "pandas blocks": lambda p: FRAME.astype({"d": int}).assign(group="x").to_hdf(p, key="frame"),
    "pandas table": lambda p: FRAME.assign(group="x").to_hdf(p, key="deep/frame", format="table"),
    "h5ad": lambda p: annotated().write_h5ad(p),
    "h5ad CSR": lambda p: annotated(sparse.csr_matrix(X)).write_h5ad(p, compression="gzip"),
    "h5ad CSC": lambda p: annotated(sparse.csc_matrix(X)).write_h5ad(p),
    "h5ad nullable strings": write_nullable,
    "h5mu": lambda p: mudata.MuData({"rna": annotated()}).write_h5mu(p),
    "Zarr": lambda p: annotated().write_zarr(p),
    "Zarr CSR": lambda p: annotated(sparse.csr_matrix(X)).write_zarr(p),
    "loom": lambda p: loompy.create(str(p), X.T, {"Gene": FEATURES}, {"CellID": SAMPLES}),
    "GCTX": lambda p: write_hdf5(p, {"0/DATA/0/matrix": X, "0/META/COL/id": SAMPLES, "0/META/ROW/id": FEATURES}),
    "10x version 2": write_tenx,
    "10x version 3": lambda p: write_tenx(p, types=["Gene Expression"] * 4),
    "10x folder": write_mtx,
    "10x folder from GEO": lambda p: write_mtx(p, "GSM1_"),
    "10x tar": write_tar,
    "kallisto": write_kallisto,
    "loom, any index": lambda p: loompy.create(str(p), X.T, {"Gene": FEATURES}, {"a": ["x"] * 6, "well": SAMPLES}),
    "ARCHS4": lambda p: write_hdf5(
        p,
        {"data/expression": X.T, "meta/genes/genes": FEATURES, "meta/samples/geo_accession": SAMPLES}
        | {"meta/samples/data_row_count": ["0"] * 6},
    ),
    "h5ad 0.14": write_numbered,
    "Parquet": lambda p: FRAME.to_parquet(p),
    "Feather": lambda p: FRAME.T.rename_axis("gene").reset_index().assign(Length=7).to_feather(p),
    "RDS": lambda p: rdata.write_rds(p, FRAME),
    "RData": lambda p: rdata.write_rda(p, {"counts": FRAME, "n": 6}),
    "BIOM 1": lambda p: p.write_text(json.dumps(BIOM)),
    "BIOM 2": write_biom,
    "qza": write_qza,
    "xlsx": lambda p: FRAME.to_excel(p, engine="openpyxl"),
}


@pytest.mark.parametrize("format", WRITERS)
def test_formats_are_known_by_content_and_can_be_reopened(tmp_path, format):
    WRITERS[format](tmp_path / "data.xlsx")
    view = read((tmp_path / "data.xlsx").rename(tmp_path / "data.bin"))
    assert_holds(view)
    assert_holds(read(Spec(view.name, view.path, view.key)))


# Blosc stores so small a chunk as it is, and does not check its length.
@pytest.mark.parametrize("format", [format for format in WRITERS if format != "Zarr"])
def test_a_file_cut_short_is_named(tmp_path, format):
    path = tmp_path / "data.xlsx"
    WRITERS[format](path)
    files = [path] if path.is_file() else [*path.glob("*.mtx.gz"), *path.glob("X/**/0*")]
    for share in (0.6, 0.3, 0):
        for file in filter(lambda file: file.is_file(), files):
            file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        with pytest.raises(DataError, match=r"data\.xlsx"):
            read(path)


def test_keys_of_anndata(tmp_path):
    data = annotated()
    data.raw = annotated(X + 1)
    data.layers["counts"] = sparse.csc_matrix(2 * X)
    data.obsm = {"protein_expression": X[:, :2], "frame": FRAME[["b", "a"]]}
    data.uns["protein_names"] = ["CD3", "CD4"]
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    assert_holds(read(f"{path}::raw"), X + 1)
    assert_holds(read(f"{path}::layers/counts"), 2 * X)
    assert_holds(read(f"{path}::obsm/protein_expression"), X[:, :2], features=["CD3", "CD4"])
    assert_holds(read(f"{path}::obsm/frame"), X[:, [1, 0]], features=["b", "a"])
    with pytest.raises(DataError, match=r"(?s)no matrix 'counts'.*cells.h5ad::layers/counts"):
        read(f"{path}::counts")


def test_numbered_members_go_by_their_names(tmp_path):
    write_numbered(tmp_path / "cells.h5ad")
    assert_holds(read(f"{tmp_path}/cells.h5ad::layers/a/b"), 2 * X)
    assert read_annotations(tmp_path / "cells.h5ad") == {"sample": SAMPLES, "kind": ["x"] * 6}


def test_labels_beside_several_matrices_and_peaks(tmp_path):
    write_mtx(tmp_path / "velo")
    for name in "spliced", "unspliced":
        scipy.io.mmwrite(tmp_path / "velo" / f"{name}.mtx", sparse.coo_array(len(name) * X.T))
    assert_holds(read(tmp_path / "velo" / "spliced.mtx"), 7 * X)
    (tmp_path / "velo" / "features.tsv.gz").unlink()
    (tmp_path / "velo" / "peaks.bed").write_text("".join(f"chr1\t{n}\t{n + 5}\n" for n in range(4)))
    assert read(tmp_path / "velo" / "spliced.mtx").features[1] == "chr1:1-6"


def test_a_modality_without_a_matrix_is_named(tmp_path):
    data = mudata.MuData({"airr": anndata.AnnData(obs=FRAME[[]]), "rna": annotated()})
    data.write_h5mu(tmp_path / "cells.h5mu")
    for item in data, tmp_path / "cells.h5mu":
        view = read(item)
        assert (view.name, [out.labels for out in view.left_out]) == ("rna", [["airr"]])


@pytest.mark.parametrize("values", [X, LARGE], ids=["held", "on disk"])
@pytest.mark.parametrize(
    ("dtype", "code", "declared"), [("i4", -(2**31), {}), ("f4", -99.9, {"_FillValue": np.float32(-99.9)})]
)
def test_declared_and_r_codes_are_gaps(tmp_path, values, dtype, code, declared):
    stored, expected = values.astype(dtype), values.astype(float)
    stored[1, 2], expected[1, 2] = code, np.nan
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.create_dataset("m", data=stored).attrs.update(declared)
    assert_holds(read(tmp_path / "m.h5"), expected, None, None)


def test_parts_that_were_never_written_are_not_zeros(tmp_path):
    for name, fill in ("zeros", 0), ("gaps", -1):
        with h5py.File(tmp_path / f"{name}.h5", "w") as file:
            file.create_dataset("m", X.shape, "f8", chunks=(3, 4), fillvalue=fill)[:3] = X[:3]
    with pytest.raises(DataError, match="1 of its 2 chunks are absent"):
        read(tmp_path / "zeros.h5")
    assert_holds(read(tmp_path / "gaps.h5"), np.vstack([X[:3], np.nan * X[3:]]), None, None)
    layout = h5py.VirtualLayout(X.shape, "f8")
    for part in 0, 3:
        write_hdf5(tmp_path / f"part{part}.h5", {"m": X[part : part + 3]})
        layout[part : part + 3] = h5py.VirtualSource(f"part{part}.h5", "m", (3, 4))
    with h5py.File(tmp_path / "whole.h5", "w") as file:
        file.create_virtual_dataset("m", layout)
    assert_holds(read(tmp_path / "whole.h5"), X, None, None)
    (tmp_path / "part3.h5").unlink()
    with pytest.raises(DataError, match=r"part3\.h5, which is not there"):
        read(tmp_path / "whole.h5")
    zarr.create_array(tmp_path / "zeros.zarr", shape=X.shape, dtype="f8", chunks=(3, 4))[:3] = X[:3]
    assert_holds(read(tmp_path / "zeros.zarr"), np.vstack([X[:3], 0 * X[3:]]), None, None)


def test_mudata_gives_a_view_for_each_modality(tmp_path):
    data = mudata.MuData({"rna": annotated(), "adt": annotated(2 * X)[:5].copy()})
    data.write_h5mu(path := tmp_path / "cells.h5mu")
    for item in data, path:
        rna, adt = read_all(item)
        assert (rna.name, adt.name) == ("rna", "adt")
        assert_holds(adt, 2 * X[:5], SAMPLES[:5])
    mudata.MuData({"a": annotated()[:3].copy(), "b": annotated()[3:].copy()}, axis=1).write_h5mu(path)
    with pytest.raises(DataError, match="share features"):
        read_all(path)


def test_feature_types_are_views(tmp_path):
    write_mtx(tmp_path / "small", types=["Gene Expression", "Antibody Capture"] * 2)
    genes, antibodies = read_all(tmp_path / "small")
    assert (genes.name, antibodies.name) == ("Gene_Expression", "Antibody_Capture")
    assert_holds(read(Spec(None, antibodies.path, antibodies.key)), X[:, 1::2], features=["b", "d"])
    write_tenx(tmp_path / "large.h5", LARGE, ["Peaks", "Gene Expression"] * 300)
    source = read(f"{tmp_path}/large.h5::Peaks").source
    assert source.layout.resident == 0
    np.testing.assert_array_equal(source.read(slice(5, 50), slice(3, 9)).toarray(), LARGE[5:50, 6:18:2])


def test_several_matrices_are_listed_and_keep_their_own_labels(tmp_path):
    datasets = {"rna/X": X, "rna/samples": SAMPLES, "adt/X": 2 * X, "adt/samples": SAMPLES[::-1], "other/X": X}
    write_hdf5(path := tmp_path / "all.h5", datasets)
    with pytest.raises(DataError, match=r"(?s)all.h5::adt/X.*all.h5::rna/X"):
        read(path)
    assert_holds(read(f"{path}::adt/X"), 2 * X, SAMPLES[::-1], None)
    assert_holds(read(f"{path}::other/X"), X, None, None)


LARGE_WRITERS = {
    "contiguous": (lambda p: write_hdf5(p, {"m": LARGE}), (1, 1)),
    "chunked": (lambda p: write_hdf5(p, {"m": LARGE}, chunks=(64, 50)), (1, 1)),
    "compressed": (lambda p: write_hdf5(p, {"m": LARGE}, chunks=(64, 50), compression="gzip"), (64, 50)),
    "Zarr array": (lambda p: zarr.create_array(p, data=LARGE, chunks=(300, 200)), (300, 200)),
    "CSR": (lambda p: anndata.AnnData(sparse.csr_matrix(LARGE)).write_h5ad(p), (1, 600)),
    "CSC": (lambda p: anndata.AnnData(sparse.csc_matrix(LARGE)).write_h5ad(p), (700, 1)),
    "Zarr CSC": (lambda p: anndata.AnnData(sparse.csc_matrix(LARGE)).write_zarr(p), (700, 1)),
}


@pytest.mark.parametrize("storage", LARGE_WRITERS)
def test_large_matrices_stay_on_disk_and_give_any_rectangle(tmp_path, monkeypatch, storage):
    write, grain = LARGE_WRITERS[storage]
    write(tmp_path / "large")
    monkeypatch.chdir(tmp_path)
    source = pickle.loads(pickle.dumps(read("large").source))
    monkeypatch.chdir("/")
    assert (source.layout.shape, source.layout.grain, source.layout.resident) == (LARGE.shape, grain, 0)
    rectangles = [(ALL, ALL), (slice(10, 99), ALL), (ALL, slice(590, 900)), (slice(3, 5), slice(7, 8))]
    with ThreadPoolExecutor(4) as pool:
        blocks = list(pool.map(lambda rectangle: source.read(*rectangle), rectangles))
    for rectangle, block in zip(rectangles, blocks, strict=True):
        assert block.dtype == np.float32
        assert not sparse.issparse(block) or block.indices.dtype == np.int32
        np.testing.assert_array_equal(dense(block), LARGE[rectangle])


def test_a_cut_across_millions_of_sparse_values(tmp_path):
    values = np.tile(LARGE.astype(np.int8), (22, 1))
    anndata.AnnData(sparse.csr_matrix(values)).write_h5ad(tmp_path / "large.h5ad")
    block = read(tmp_path / "large.h5ad").source.read(ALL, slice(5, 9))
    np.testing.assert_array_equal(block.toarray(), values[:, 5:9])


def test_sparse_duplicates_are_summed_and_wild_indices_refused(tmp_path):
    matrix = sparse.csr_matrix(([1.0, 2.0, 3.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    anndata.AnnData(matrix).write_h5ad(path := tmp_path / "cells.h5ad")
    assert list(read(path).source.read(ALL, ALL).data) == [2, 4]
    with h5py.File(path, "r+") as file:
        file["X/indices"][0] = -7
    with pytest.raises(DataError, match="outside its shape"):
        read(path)


def test_a_corrupt_chunk_names_its_file(tmp_path):
    write_hdf5(path := tmp_path / "large.h5", {"m": LARGE}, chunks=(64, 50), compression="gzip")
    with h5py.File(path) as file:
        offset = file["m"].id.get_chunk_info(5).byte_offset
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(100))
    source = read(path).source
    with pytest.raises(DataError, match=r"large\.h5 cannot be read"):
        source.read(ALL, ALL)


def test_declared_sizes_are_refused_before_anything_is_allocated(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("X", (10**7, 10**7), "f8", chunks=(10, 10))
    with pytest.raises(DataError, match="past the limit"):
        read(tmp_path / "huge.h5")
    (tmp_path / "m.mtx").write_text("%%MatrixMarket matrix coordinate real general\n99999 99999 9000000000\n")
    with pytest.raises(DataError, match=r"needs about 252\.0 GB"):
        read(tmp_path / "m.mtx")


def test_files_that_are_not_views(tmp_path):
    with h5py.File(tmp_path / "truth.h5", "w") as file:
        file.attrs["format"], file["basis"] = "ajive-truth", X
    scipy.io.savemat(tmp_path / "old.mat", {"X": X})
    write_hdf5(tmp_path / "short.h5", {"X": X, "samples": SAMPLES[1:], "features": FEATURES})
    write_hdf5(tmp_path / "words.h5", {"samples": SAMPLES})
    write_hdf5(tmp_path / "stray.h5", {"data": X, "samples": SAMPLES[1:]})
    pd.DataFrame(LARGE[:50]).to_hdf(tmp_path / "blosc.h5", key="frame", complib="blosc", complevel=5)
    FRAME.set_index(["a", "b"]).to_hdf(tmp_path / "levels.h5", key="frame", format="table")
    faults = {
        "levels.h5": "MultiIndex",
        "stray.h5": "fits neither axis",
        "blosc.h5": "a filter that HDF5 lacks",
        "truth.h5": "--truth",
        "old.mat": "MATLAB 5",
        "short.h5": "5 sample names for 6 samples",
        "words.h5": "no numeric matrix",
        "absent.csv": "does not exist",
        "": "neither a Zarr store nor 10x",
    }
    for name, message in faults.items():
        with pytest.raises(DataError, match=message):
            read(tmp_path / name)


def test_objects_in_memory(tmp_path):
    annotated(sparse.csr_matrix(X)).write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    with_ids = FRAME.reset_index(names="sample").assign(group="x")
    for item in FRAME, FRAME.convert_dtypes(), with_ids, annotated(), backed:
        assert_holds(read(item))
    assert_holds(read(backed[:2]), X[:2], SAMPLES[:2])
    for item in X, sparse.coo_matrix(X), np.asmatrix(X), [X.tolist()]:
        assert_holds(read(item), X, None, None)
    assert read(anndata.AnnData(X)).samples is None
    with pytest.raises(DataError, match=r"column 'a', row 's1': 'x'"):
        read(FRAME.assign(a=[1, "x", 2, 3, 4, 5]))
    with pytest.raises(DataError, match="shape"):
        read(X[0])
    with pytest.raises(UsageError, match="of type int"):
        read(3)


def test_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "rna.v2.csv.gz", "k=5::a.csv":
        FRAME.set_axis(["a", "a", "a_2", "a"], axis=1).to_csv(name)
    views = read_all(["rna.v2.csv.gz", "RNA.v2=k=5::a.csv", "k=5::a.csv", X])
    assert [view.name for view in views] == ["rna.v2", "RNA.v2_2", "k=5::a", "view4"]
    assert views[0].features == ["a", "a_3", "a_2", "a_4"]
    assert [view.name for view in read_all({"x": X, "y": "rna.v2.csv.gz"})] == ["x", "y"]


def test_common_formats_and_stdin_load_no_heavy_library(tmp_path):
    paths = [tmp_path / format for format in ("labelled", "h5ad", "h5mu")]
    for path in paths:
        WRITERS[path.name](path)
    script = (
        "import sys; from ajive_cli.readers import read_views\n"
        "print([view.source.layout.shape for view in read_views(sys.argv[1:], memory=10**9)])\n"
        "print(sorted({'pandas', 'scipy', 'anndata', 'zarr'} & set(sys.modules)))"
    )
    piped = gzip.compress(FRAME.to_csv().encode())
    done = subprocess.run([sys.executable, "-c", script, "-", *paths], input=piped, capture_output=True)
    assert done.stdout.decode().splitlines() == [str([(6, 4)] * 4), "[]"], done.stderr
