"""Files and objects in, views out. `formats` lists what can be read."""

from ajive_cli.readers.annotations import read_annotations, read_ids
from ajive_cli.readers.inputs import read_views
from ajive_cli.readers.spec import Spec

__all__ = ["Spec", "read_annotations", "read_ids", "read_views"]
