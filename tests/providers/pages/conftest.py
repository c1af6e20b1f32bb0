import pytest

from pinned_providers import Session


@pytest.fixture(scope="module")
def extracted():
    """Reads a file in a real worker."""
    with Session() as web:
        yield web.extract
