"""A file that `ajive summarize` wrote: one view's stage 1 in place of its data."""

from ajive_cli.model.view import SummaryInput
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store


def recognises(store: Store) -> bool:
    return store.format == "ajive-summary"


def read(store: Store, spec: Spec) -> list[SummaryInput]:
    from ajive_cli.storage.summary_file import read_summary

    spec.refuse_key()
    return [read_summary(spec.path)]
