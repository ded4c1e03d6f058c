"""The workloads as Numba's users write them. Each function gives a call from NumPy arrays to a NumPy array."""

import math
from collections.abc import Callable

import numba
import numpy as np
from workloads import Arrays, Workload


def _histogram_on_cpu(keys: Arrays, bins: Arrays) -> None:
    parts = numba.get_num_threads()
    own = np.zeros((parts, len(bins)), bins.dtype)
    for part in numba.prange(parts):
        for i in range(len(keys) * part // parts, len(keys) * (part + 1) // parts):
            own[part, keys[i]] += 1
    bins += own.sum(axis=0)


def _dot_on_cpu(x: Arrays, y: Arrays, total: Arrays) -> None:
    result = 0.0
    for i in numba.prange(len(x)):
        result += x[i] * y[i]
    total[0] += result


def _define(work: Workload, body: object, lines: list[str], **names: object) -> Callable[..., None]:
    """Numba inlines only a call that names its arguments, so the loop around the body is made as text."""
    arrays = ", ".join(f"a{number}" for number in range(len(work.inputs) + 1))
    text = "\n".join([f"def run({arrays}):", *(" " * (depth + 1) + line for depth, line in enumerate(lines))])
    scope = {"body": body, **names}
    exec(text.replace("ARGUMENTS", ", ".join([*"ijk"[: len(work.grid)], arrays])), scope)
    return scope["run"]  # type: ignore[return-value]


def on_cpu(work: Workload) -> Callable[[], None]:
    reductions: dict[str, Callable[..., None]] = {"histogram": _histogram_on_cpu, "dot": _dot_on_cpu}
    loops = [f"for {'ijk'[axis]} in {'range' if axis else 'prange'}({size}):" for axis, size in enumerate(work.grid)]
    body = numba.njit(inline="always", error_model="numpy")(work.function)
    loop = reductions.get(work.function.__name__) or _define(
        work, body, [*loops, "body(ARGUMENTS)"], prange=numba.prange
    )
    run = numba.njit(parallel=True, error_model="numpy")(loop)
    return lambda: run(*work.inputs, work.output)


def on_gpu(work: Workload) -> Callable[[], None]:
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda imports it, and NumPy has dropped it.
    from numba import cuda

    def histogram(keys: Arrays, bins: Arrays) -> None:
        for i in range(cuda.grid(1), len(keys), cuda.gridsize(1)):
            cuda.atomic.add(bins, keys[i], 1)

    def dot(x: Arrays, y: Arrays, total: Arrays) -> None:
        own = 0.0
        for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
            own += x[i] * y[i]
        cuda.atomic.add(total, 0, own)

    reductions: dict[str, Callable[..., None]] = {"histogram": histogram, "dot": dot}
    dimensions = len(work.grid)
    threads = [(128,), (32, 8), (32, 4, 2)][dimensions - 1]
    blocks = tuple(math.ceil(size / count) for size, count in zip(reversed(work.grid), threads, strict=True))
    inside = " and ".join(f"{'ijk'[axis]} < {size}" for axis, size in enumerate(work.grid))
    lines = [f"{', '.join(reversed('ijk'[:dimensions]))} = cuda.grid({dimensions})\n if {inside}: body(ARGUMENTS)"]
    if reduction := reductions.get(work.function.__name__):
        kernel = cuda.jit(reduction)[1024, 256]
    else:
        kernel = cuda.jit(_define(work, cuda.jit(device=True)(work.function), lines, cuda=cuda))[blocks, threads]

    def run() -> None:
        output = cuda.to_device(work.output) if work.keeps_output else cuda.device_array_like(work.output)
        kernel(*map(cuda.to_device, work.inputs), output)
        output.copy_to_host(work.output)

    return run
