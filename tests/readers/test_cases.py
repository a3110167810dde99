"""Small files in real programs' layouts, each against its stated reading."""

import json
import re

import pytest
from support import PUBLIC_DATA, needs_public_data

import ajive_cli

pytestmark = needs_public_data

CASES = PUBLIC_DATA / "cases"
ENCODINGS = {"excel-unicode-text": "utf-16", "windows-1252": "cp1252"}
REFUSED = {"pandas-multiindex-table": "MultiIndex", "virtual-source-absent": "not there"}


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.glob("*") if "annotations" not in path.name))
def test_case(case):
    expected = json.loads((CASES / case / "expected.json").read_text())
    path = CASES / case / expected["file"]
    options = {"encoding": {path.stem: ENCODINGS[case]}} if case in ENCODINGS else {}
    if case in REFUSED:
        with pytest.raises(ajive_cli.DataError, match=REFUSED[case]):
            ajive_cli.inspect(path)
        return
    view = ajive_cli.inspect(path, **options)[0]
    assert (view["n_samples"], view["n_features"]) == (expected["n_samples"], expected["n_features"])
    assert view["sum"] == pytest.approx(expected.get("sum", view["sum"]))
    assert view["first_samples"][0] == expected.get("first_sample", view["first_samples"][0])
    record = ajive_cli.fit([path, *(CASES / case).glob("partner.csv")], **options).record
    assert (record.n_samples, record.matched_by) == (expected["n_samples"], "id")
    if rank := re.search(r"joint rank\D*(\d)", expected["what"]):
        assert record.joint_rank == int(rank[1])
