import shutil
from pathlib import Path

import cv2
import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def _folder_with_photo(tmp_path, monkeypatch):
    shutil.copy(ROOT / "samples/data/grace_hopper.jpg", tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def photo():
    return cv2.imread("photo.jpg")


@pytest.fixture
def gray(photo):
    return cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
