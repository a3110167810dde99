"""Files and objects in, views out. `formats` lists what can be read."""

from ajive_cli.readers.annotations import in_encoding, read_annotations, read_ids
from ajive_cli.readers.inputs import read_views
from ajive_cli.readers.spec import Spec

__all__ = ["Spec", "in_encoding", "read_annotations", "read_ids", "read_views"]
