"""The formats that can be read. A new one is a module with `recognises` and `read`, and a line here."""

from pathlib import Path

from ajive_cli.errors import DataError
from ajive_cli.readers import h5ad, h5mu, hdf5, text
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import open_store
from ajive_cli.view import View

#: Layouts of an HDF5 file or a Zarr store: ``recognises(store)`` and ``read(store, spec)``. The first wins.
LAYOUTS = (
    h5mu,
    h5ad,
    hdf5,
)


def read_file(spec: Spec, memory: int) -> list[View]:
    if spec.path != "-" and not Path(spec.path).exists():
        raise DataError(f"{spec.path} does not exist. Check the path.")
    if Path(spec.path).suffix in (".h5", ".h5ad", ".h5mu", ".zarr", ".hdf5"):
        with open_store(spec.path) as store:
            return next(layout for layout in LAYOUTS if layout.recognises(store)).read(store, spec)
    return text.read(spec, memory)
