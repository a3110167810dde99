"""Summary files: the writer of today's version, and a reader for each released one. See docs/formats.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py

from ajive_cli.model import covariates
from ajive_cli.model.json_form import from_json, to_json
from ajive_cli.model.orientation import OrientedBy
from ajive_cli.model.space import SampleSpace
from ajive_cli.model.summary import Provenance, ViewSummary
from ajive_cli.model.view import SummaryInput
from ajive_cli.storage import own_files, version_1

VERSION = 2
_FORMAT = "ajive summary"


def write_summary(path: Path, stored: SummaryInput) -> None:
    summary, provenance = stored.summary, stored.provenance
    about = {
        "name": stored.name,
        "n_features": summary.n_features,
        "sum_of_squares": summary.sum_of_squares,
        "centred": summary.space.centred,
        "capacity": summary.capacity,
        "rank": provenance.filled_at.rank.value if provenance.filled_at else None,
        "unit": provenance.unit,
        "provenance": provenance,
    }
    with own_files.created(path, own_files.SUMMARY, VERSION) as file:
        file["basis"], file["spectrum"] = summary.basis, summary.spectrum
        if summary.space.weights is not None:
            file["sample_weights"] = summary.space.weights
        if stored.covariates:
            file["covariates"] = covariates.stored(stored.covariates)[1]
        if stored.samples is not None:
            own_files.write_labels(file, "samples", stored.samples)
        own_files.write_json(file, "about", to_json(about))


def read_summary(path: str) -> SummaryInput:
    def version_1_file(file: h5py.File) -> SummaryInput:
        about = own_files.read_json(file, "about")
        return _read(path, file, about | {"provenance": version_1.upgraded_provenance(about)})

    def version_2_file(file: h5py.File) -> SummaryInput:
        return _read(path, file, own_files.read_json(file, "about"))

    return own_files.read(path, own_files.SUMMARY, {1: version_1_file, 2: version_2_file})


def _read(path: str, file: h5py.File, about: Mapping[str, Any]) -> SummaryInput:
    basis, provenance = file["basis"][()], from_json(Provenance, about["provenance"])
    space = SampleSpace.of(len(basis), about["centred"])
    space = space.with_weights(file["sample_weights"][()] if "sample_weights" in file else None)
    return SummaryInput(
        name=about["name"],
        samples=own_files.read_labels(file, "samples") if "samples" in file else None,
        path=path,
        format=_FORMAT,
        samples_in="rows",
        oriented_by=OrientedBy.FORMAT,
        orientation_reason=f"the rule for {_FORMAT}",
        shortened_by=provenance.id_pattern,
        summary=ViewSummary(
            basis, file["spectrum"][()], about["n_features"], about["sum_of_squares"], space, about["capacity"]
        ),
        provenance=provenance,
        covariates=covariates.restored(provenance.adjusted.columns, file["covariates"][()])
        if provenance.adjusted
        else (),
    )
