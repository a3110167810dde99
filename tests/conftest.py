import pytest
from support import NUTRIMOUSE, ajive
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def one_core_for_blas():
    """Tests run side by side, and BLAS's idle threads would spin on the cores that the others need."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Commands write to the current folder by default."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def mice(tmp_path_factory):
    """A default fit of nutrimouse. Tests must not change it."""
    folder = tmp_path_factory.mktemp("mice") / "result"
    ajive("fit", NUTRIMOUSE / "gene.csv", NUTRIMOUSE / "lipid.csv", "-o", folder)
    return folder
