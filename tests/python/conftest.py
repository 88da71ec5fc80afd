import pytest

from collsim import _algorithms


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder, and no algorithm of another test."""
    monkeypatch.chdir(tmp_path)
    yield
    _algorithms.registered.clear()
