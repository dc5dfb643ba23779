"""Fixtures. pytest.rs runs these tests, with the package on PYTHONPATH."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
import toolcrib
from support import Open, Style, call_async, call_sync


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """No test sees the real one."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOOLCRIB_HOME", str(tmp_path / "state"))
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path: Path) -> Path:
    (tmp_path / "project").mkdir()
    (tmp_path / "project/notes.md").write_text("TODO: ship it\n")
    return tmp_path / "project"


@pytest.fixture
def folders(tmp_path: Path) -> toolcrib.Folders:
    """New but for compiled code."""
    return toolcrib.Folders(tmp_path / "state", tmp_path / "state/data", Path(os.environ["TOOLCRIB_CACHE"]))


@pytest.fixture
def open_session(folders: toolcrib.Folders, root: Path) -> Iterator[Open]:
    opener = Open(folders, root)
    yield opener
    for host in opener.hosts:
        host.close()


@pytest.fixture(params=[call_sync, call_async], ids=["call", "acall"])
def call(request: pytest.FixtureRequest) -> Style:
    style: Style = request.param
    return style
