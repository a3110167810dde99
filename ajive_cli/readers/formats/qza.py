"""A QIIME 2 artefact: a zip file whose one folder, named by a UUID, holds the feature table as BIOM 2."""

import io
import re
import zipfile
from dataclasses import replace

from ajive_cli.errors import DataError
from ajive_cli.model.view import View
from ajive_cli.readers.file import File, reading
from ajive_cli.readers.formats import biom
from ajive_cli.readers.limits import check_memory
from ajive_cli.readers.store import Store
from ajive_cli.runtime.patterns import regex

_FIRST_MEMBER = regex(rb"PK\x03\x04.{26}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/", re.DOTALL)
_TABLE = regex(r"[^/]+/data/feature-table\.biom")
#: The table is compressed inside its HDF5 file too.
_HELD_PER_BYTE = 5


def recognises(file: File) -> bool:
    return bool(_FIRST_MEMBER.match(file.magic))


def read(file: File) -> list[View]:
    import h5py

    with reading(file.place):
        archive = zipfile.ZipFile(io.BytesIO(file.raw.read()))
        member = next((member for member in archive.infolist() if _TABLE.fullmatch(member.filename)), None)
        if member is None:
            raise DataError(f"{file.place} is a QIIME 2 artefact, but no feature table. Name a FeatureTable.")
        check_memory(file.place, _HELD_PER_BYTE * member.file_size, file.memory)
        with h5py.File(io.BytesIO(archive.read(member))) as root:
            store = Store(file.spec.path, root, frozenset(root), "", file.memory, can_reopen=False)
            return [replace(view, format="QIIME 2") for view in biom.read(store, file.spec)]
