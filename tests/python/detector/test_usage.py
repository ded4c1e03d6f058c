"""What a script does, beside any version of OpenCV."""

import json
import multiprocessing
import re
import runpy
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import tandem

ROOT = Path(__file__).parents[3]
FACE = [[155, 105, 222, 222]]


@pytest.fixture
def faces():
    return tandem.CascadeClassifier("frontalface_default")


def test_the_usual_face_and_eyes_script(photo, gray):
    faces = tandem.CascadeClassifier(tandem.data.haarcascades + "haarcascade_frontalface_default.xml")
    eyes = tandem.CascadeClassifier()
    assert eyes.empty()
    assert eyes.load(tandem.data.haarcascades + "haarcascade_eye_tree_eyeglasses.xml")
    assert not eyes.empty()

    [(x, y, width, height)] = faces.detectMultiScale(gray, 1.3, 5)
    cv2.rectangle(photo, (x, y), (x + width, y + height), (255, 0, 0), 2)
    # OpenCV 4 finds this one eye too.
    assert eyes.detectMultiScale(gray[y : y + height, x : x + width]).tolist() == [[139, 65, 37, 37]]
    assert photo[y, x].tolist() == [255, 0, 0]
    assert faces.detectMultiScale(gray[400:]) == ()


@pytest.mark.parametrize(("content", "cause"), [(None, "there is no cascade"), ("<!DOCTYPE html><html>", "web page")])
def test_a_bad_model_leaves_it_empty_and_says_why(faces, gray, content, cause):
    path = Path("model\udcff.xml")
    if content:
        path.write_text(content)
    with pytest.warns(RuntimeWarning, match=cause):
        assert not faces.load(path)
    assert faces.empty()
    with pytest.raises(tandem.error, match=cause):
        faces.detectMultiScale(gray)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": np.zeros((50, 50))}, "float64"),
        ({"image": np.zeros(50, np.uint8)}, "dimensions"),
        ({"image": np.zeros((50, 50, 2), np.uint8)}, "channels"),
        ({"scaleFactor": 1}, "scale factor"),
        ({"minSize": (1, 2, 3)}, "a width and a height"),
    ],
)
def test_wrong_arguments_are_named(faces, gray, arguments, cause):
    with pytest.raises(tandem.error, match=cause):
        faces.detectMultiScale(**{"image": gray, **arguments})


def test_a_slice_is_not_copied(faces, photo):
    part = photo[:, 1:]
    faces.detectMultiScale(part)
    tracemalloc.start()
    faces.detectMultiScale(part)
    faces.detectMultiScaleBatch([part])
    assert tracemalloc.get_traced_memory()[1] < part.size / 10
    faces.detectMultiScale(part[:, ::-1])
    assert tracemalloc.get_traced_memory()[1] >= part.size
    tracemalloc.stop()


def test_other_threads_run_during_a_search(faces, gray):
    large = np.tile(gray, (3, 3))
    faces.detectMultiScale(gray)
    sightings = 0
    most_sightings = 0

    def search():
        nonlocal sightings, most_sightings
        # On a busy machine the other thread may get no core during a whole search.
        deadline = time.monotonic() + 60
        while most_sightings <= 5 and time.monotonic() < deadline:
            sightings = 0
            faces.detectMultiScale(large)
            most_sightings = max(most_sightings, sightings)

    # From here on a thread keeps the GIL until it gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=search)
    thread.start()
    while thread.is_alive():
        sightings += 1
        time.sleep(0.001)
    sys.setswitchinterval(interval)
    assert most_sightings > 5


def test_threads_share_a_classifier(faces, gray):
    parts = [gray[: 400 + 10 * (number % 5)] for number in range(20)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(faces.detectMultiScale, parts))
    assert [boxes.tolist() for boxes in together] == [faces.detectMultiScale(part).tolist() for part in parts]


def test_a_child_of_fork_can_search(faces, gray):
    faces.detectMultiScale(gray)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(0 if faces.detectMultiScale(gray).tolist() == FACE else 1)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_the_interpreter_ends_while_a_daemon_thread_searches():
    script = """
import threading, numpy, tandem
faces = tandem.CascadeClassifier("frontalface_default")
has_searched = threading.Event()
def search():
    while True:
        faces.detectMultiScale(numpy.zeros((30, 30), numpy.uint8))
        has_searched.set()
threading.Thread(target=search, daemon=True).start()
assert has_searched.wait(60)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_a_batch_takes_arrays_and_files(faces, photo, gray):
    with pytest.warns(RuntimeWarning, match=r"missing\.png"):
        boxes = faces.detectMultiScaleBatch(iter([photo, "missing.png", gray[400:], Path("photo.jpg"), gray]))
    assert [np.array(found).tolist() for found in boxes] == [FACE, [], [], FACE, FACE]


def test_devices_are_listed_and_chosen(gray):
    assert tandem.devices()[0].kind == "cpu"
    assert [(one.name, one.compute_units) for one in tandem.devices("cpu:threads=1")] == [("cpu", 1)]
    emulated = tandem.CascadeClassifier("frontalface_default", devices="cpu,emulated")
    assert emulated.detectMultiScale(gray).tolist() == FACE
    with pytest.raises(tandem.error, match="unknown device 'tpu'"):
        tandem.devices("tpu")


def test_the_package_has_models_licences_and_types():
    models = list(Path(tandem.data.haarcascades).glob("haarcascade_*.xml"))
    assert len(models) == 17
    assert "Redistribution" in Path(tandem.data.haarcascades, "LICENCES").read_text()
    assert Path(tandem.__file__).with_name("py.typed").exists()


def test_the_command_is_installed():
    command = [Path(sys.executable).with_name("tandem"), "detect", "photo.jpg", "--json"]
    [box] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["detections"]
    assert [[box["x"], box["y"], box["width"], box["height"]]] == FACE


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "15992000.0\n[[155"), ("docs/python.md", "155"), ("docs/python-kernels.md", "1.0\n3000.0 1.0")],
)
def test_the_code_in_the_docs_runs(page, printed, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TANDEM_CACHE", str(tmp_path / "cache"))
    Path("page.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)))
    runpy.run_path("page.py")
    assert printed in capsys.readouterr().out
