"""Times a kernel's first call in a new process, and a small launch with its wait, beside Numba and CuPy."""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from workloads import saxpy, workloads

import tandem

PROCESSES, ROUNDS, LAUNCHES = 5, 10, 1000


def seconds_of(run: Callable[[], object], times: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(times):
        run()
    return (time.perf_counter() - began) / times


def call_once(library: str) -> float:
    """Imports are not counted. Tandem's time has the start of its runtime."""
    work = workloads(1e-4)["options"]()
    if library == "numba":
        return seconds_of(importlib.import_module("with_numba").on_cpu(work))
    return seconds_of(lambda: tandem.kernel(work.function)[work.grid](*work.inputs, work.output))


def compare_first_calls() -> None:
    times: dict[str, list[float]] = {"Numba": [], "Tandem": [], "Tandem from its cache": []}
    for _ in range(PROCESSES):
        with tempfile.TemporaryDirectory() as cache:
            for name, seconds in times.items():
                command = [sys.executable, __file__, name.lower()]
                seconds.append(float(subprocess.check_output(command, env=os.environ | {"TANDEM_CACHE": cache})))
    for name, seconds in times.items():
        print(f"First call, {name}: {1000 * statistics.fmean(seconds):.1f} ms")


def small_launch(runtime: tandem.Runtime) -> Callable[[], None]:
    kernel, x, y = tandem.kernel(saxpy), tandem.Array(1000, "f4", runtime), tandem.Array(1000, "f4", runtime)

    def run() -> None:
        kernel[1000](x, y)
        runtime.wait()

    return run


def compare_small_launches() -> None:
    launches = {"Tandem": small_launch(tandem.Runtime())}
    if importlib.util.find_spec("cupy"):
        import cupy

        x, y, stream = cupy.zeros(1000, "f4"), cupy.zeros(1000, "f4"), cupy.cuda.get_current_stream()
        kernel = cupy.ElementwiseKernel("float32 x", "float32 y", "y += 2.5f * x")
        launches["Tandem on gpu0"] = small_launch(tandem.Runtime("gpu0"))
        launches["CuPy"] = lambda: (kernel(x, y), stream.synchronize())[1]
    firsts = {name: seconds_of(run) for name, run in launches.items()}
    rounds = [{name: seconds_of(run, LAUNCHES) for name, run in launches.items()} for _ in range(ROUNDS)]
    for name, first in firsts.items():
        mean = statistics.fmean(one[name] for one in rounds)
        print(f"A small launch and a wait, {name}: {1e6 * mean:.1f} us (the first: {1000 * first:.0f} ms)")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(call_once(sys.argv[1]))
    else:
        compare_first_calls()
        compare_small_launches()
