import pytest


@pytest.fixture
def unsynced_commits():
    """Here the database is as in the product."""
