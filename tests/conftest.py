import os
from pathlib import Path
from uuid import uuid4

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def _own_recovery_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PCNN_RECOVERY_FOLDER", str(tmp_path_factory.getbasetemp() / "recovery" / uuid4().hex))


@pytest.fixture(scope="session")
def shared():
    """The reference folder beside the checkout, with real images and their truth."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return folder
