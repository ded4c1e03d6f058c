import json
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tandem

SCRIPT = """
import numpy as np, tandem

@tandem.kernel
def spin(i, out, turns):
    for _ in range(turns):
        out[i] = out[i] * 0.5 + 1

out = np.zeros(1 << 24)
spin[4](out, 1)
print(out[0], flush=True)
"""


def test_a_script_is_recorded_for_the_lab(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT + "spin[out.size](out, 20)\n")
    record = tmp_path / "work.json"
    subprocess.run([sys.executable, script], env={**os.environ, "TANDEM_RECORD": str(record)}, check=True)
    workload = json.loads(record.read_text())
    assert [step["items"] for step in workload["steps"] if step["kind"] == "kernel"] == [4, 1 << 24]
    assert {kernel["name"] for kernel in workload["kernels"]} == {"spin"}
    assert {buffer["start"] for buffer in workload["buffers"]} == {"wrapped"}


@tandem.kernel
def average(i, j, source, target):
    above, below = source[max(i - 1, 0), j], source[min(i + 1, len(source) - 1), j]
    target[i, j] = (above + below) / 2


def start(tmp_path, text, **variables):
    script = tmp_path / f"script{len(list(tmp_path.iterdir()))}.py"
    script.write_text(text)
    command = [sys.executable, script]
    return subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_arrays_four_times_the_capacity():
    device = "gpu0" if os.environ.get("TANDEM_REQUIRE_GPU") else "emulated"
    expected = np.random.default_rng(1).random((2048, 512))
    with tandem.Runtime(f"{device}:capacity=4M"):
        source, target = tandem.asarray(expected), tandem.empty(expected.shape)
        for _ in range(4):
            average[expected.shape](source, target)
            source, target = target, source
            padded = np.pad(expected, ((1, 1), (0, 0)), "edge")
            expected = (padded[:-2] + padded[2:]) / 2
        np.testing.assert_array_equal(source, expected)
        (stats,) = (one for one in tandem.stats() if one.name == "average")
    assert [one.share for one in stats.devices.values() if one.items] == [1]


@pytest.mark.parametrize(
    "last_use",
    [
        "uses.append(lambda: spin[4](out, 1))",
        "threading.Thread(target=lambda: [spin[4](out, 1) for _ in itertools.count()], daemon=True).start()",
    ],
    ids=["exit handler", "daemon thread"],
)
def test_the_runtime_outlives_the_interpreter_and_then_writes_its_trace(tmp_path, last_use):
    first = "import atexit, itertools, threading\nuses = []\natexit.register(lambda: [use() for use in uses])"
    process = start(tmp_path, first + SCRIPT + last_use, TANDEM_TRACE=str(tmp_path / "trace.json"))
    assert process.communicate()[0] == "1.0\n"
    assert process.returncode == 0
    assert any(event["name"] == "spin" for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"])


def test_statistics_and_a_trace(tmp_path):
    with tandem.Runtime("cpu,emulated", trace=tmp_path / "trace.json", shares=[1, 3]) as runtime:
        for _ in range(2):
            average[400, 10](np.ones((400, 10)), np.ones((400, 10)))
        stats = runtime.stats()[0]
    assert (stats.name, stats.launches) == ("average", 2)
    assert [round(one.share, 1) for one in stats.devices.values()] == [0.2, 0.8]
    assert any(event["name"] == "average" for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"])


def test_a_kernel_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(average)) is average


def test_objectives():
    with tandem.Runtime("cpu,emulated", objective="least_energy"):
        assert tandem.reduce(np.ones(1000)) == 1000
    with pytest.raises(TypeError, match="list of weights"):
        tandem.Runtime("cpu", shares={"cpu": 1})
    with pytest.raises(ValueError, match="least_time"):
        tandem.Runtime(objective="cheap")


def test_threads_share_a_kernel_and_an_input():
    source = np.ones((300, 300))

    def run(_):
        average[source.shape](source, target := np.zeros_like(source))
        return target.sum()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(run, range(40))) == {source.size}


def test_ctrl_c_ends_a_long_launch(tmp_path):
    process = start(
        tmp_path,
        SCRIPT
        + """
import signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in a shell's background ignores it.
def report():
    while not out[4:].any(): time.sleep(0.01)
    print("running", flush=True)
threading.Thread(target=report).start()
try:
    spin[len(out)](out, 100_000)
except KeyboardInterrupt:
    spin[4](again := np.zeros(4), 2)
    print(again[0])
""",
        TANDEM_DEVICES="cpu",
    )
    assert [process.stdout.readline() for _ in range(2)] == ["1.0\n", "running\n"]
    process.send_signal(signal.SIGINT)
    assert process.communicate()[0] == "1.5\n"


def test_processes_share_a_cache(tmp_path):
    processes = [start(tmp_path, SCRIPT, TANDEM_CACHE=str(tmp_path / "cache"), TANDEM_DEVICES="cpu") for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["1.0\n"] * 3
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_without_a_compiler_the_extra_is_used_or_named(tmp_path):
    without = "import sys; sys.modules['ziglang'] = None\n"
    assert (
        "pip install 'tandem-runtime[compiler]'"
        in start(tmp_path, without + SCRIPT, PATH="", TANDEM_DEVICES="cpu").communicate()[0]
    )
    pytest.importorskip("ziglang")
    assert start(tmp_path, SCRIPT, PATH="", TANDEM_DEVICES="cpu").communicate()[0] == "1.0\n"


def test_a_child_of_fork_runs_kernels(tmp_path):
    text = SCRIPT + "import os\nif os.fork() == 0:\n    spin[4](out, 1)\n    print(out[0])\nelse:\n    os.wait()\n"
    assert start(tmp_path, text, TANDEM_DEVICES="cpu", PYTHONWARNINGS="ignore").communicate()[0] == "1.0\n1.5\n"
