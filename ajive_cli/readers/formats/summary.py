"""A file that `ajive summarize` wrote: one view's stage 1 in place of its data."""

from dataclasses import replace

from ajive_cli.linalg.source import InMemory
from ajive_cli.model.summary import SUMMARY_VERSION, SummaryFile, ViewSummary
from ajive_cli.model.view import View
from ajive_cli.readers.spec import Spec
from ajive_cli.readers.store import Store
from ajive_cli.readers.views import make_view


def recognises(store: Store) -> bool:
    return store.format == "ajive-summary"


def read(store: Store, spec: Spec) -> list[View]:
    from ajive_cli.storage import own_files

    spec.refuse_key()
    with own_files.opened(spec.path, own_files.SUMMARY, SUMMARY_VERSION) as file:
        about, basis, spectrum = own_files.read_json(file, "about"), file["basis"][()], file["spectrum"][()]
        samples = own_files.read_labels(file, "samples") if "samples" in file else None
        numbers = (about[name] for name in ("n_features", "sum_of_squares", "centred", "capacity"))
        stored = SummaryFile(ViewSummary(basis, spectrum, *numbers), about["rank"], about["unit"], about["provenance"])
        # Scores times singular values have the view's own Gram matrix, which is all that a fit then asks of them.
        source = InMemory(basis * spectrum[: basis.shape[1]])
        view = make_view(source, samples, None, format="ajive summary", samples_in="rows", path=spec.path)
    return [replace(view, name=about["name"], summary=stored)]
