"""Times Python kernels beside Numba, numba-cuda and CuPy, with NumPy arrays in and out."""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import with_numba
from workloads import Arrays, Workload, workloads

import tandem


@contextmanager
def with_tandem(work: Workload, devices: str) -> Iterator[Callable[[], None]]:
    """On a runtime of its own, which knows nothing."""
    kernel = tandem.kernel(work.function)
    with tandem.Runtime(devices):
        yield lambda: kernel[work.grid](*work.inputs, work.output)


def measure(run: Callable[[], None], work: Workload, start: Arrays, runs: int) -> tuple[list[float], Arrays]:
    """The milliseconds of each run, and the last one's result."""
    times = []
    for _ in range(runs + 1):
        work.output[...] = start
        time.sleep(0.02)  # The threads of whoever ran last stop spinning.
        began = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - began))
    return times, work.output.copy()


def check(name: str, result: Arrays, expected: Arrays) -> None:
    """Fused arithmetic moves a few points across the edge of the Mandelbrot set."""
    is_close = np.isclose(result, expected, rtol=0, atol=1e-4 * np.abs(expected).max() * (expected.dtype.kind == "f"))
    if is_close.mean() < (0.999 if name == "mandelbrot" else 1):
        raise SystemExit(f"{name}: the results differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the workloads; all by default")
    parser.add_argument("--runs", type=int, default=10, help="after the first")
    parser.add_argument("--scale", type=float, default=1, help="of the number of items")
    parser.add_argument("--devices", action="append", default=[], help="another list to time Tandem on")
    parser.add_argument("--each", action="store_true", help="print each of Tandem's runs too")
    given = parser.parse_args()
    peers = {"Numba": with_numba.on_cpu}
    if importlib.util.find_spec("cupy"):
        peers |= {"numba-cuda": with_numba.on_gpu, "CuPy": importlib.import_module("with_cupy").on_gpu}
    lists = ["", *given.devices]

    print("Mean ms (first run), and Tandem's over the best peer's")
    print(f"{'':15}", *(f"{name:>17}" for name in peers), *(f"{devices or 'default':>23}" for devices in lists))
    ratios: dict[str, list[float]] = {devices: [] for devices in lists}
    for name, make in workloads(given.scale).items():
        if given.names and name not in given.names:
            continue
        work = make()
        start, expected, cells, best = work.output.copy(), None, [], float("inf")
        for contestant in [*peers, *lists]:
            with nullcontext(peers[contestant](work)) if contestant in peers else with_tandem(work, contestant) as run:
                (first, *later), result = measure(run, work, start, given.runs)
            check(name, result, expected := result if expected is None else expected)
            if given.each and contestant in lists:
                print("   ", *(f"{run_ms:.1f}" for run_ms in later))
            mean = statistics.fmean(later)
            cells.append(f"{mean:8.1f} ({first:6.0f})" + ("" if contestant in peers else f" {mean / best:5.2f}"))
            if contestant in peers:
                best = min(best, mean)
            elif name != "options":
                ratios[contestant].append(mean / best)
        print(f"{name:15}", *cells, flush=True)
    if ratios[""]:
        print("Geometric means without options:", *(f"{statistics.geometric_mean(one):.2f}" for one in ratios.values()))


if __name__ == "__main__":
    main()
