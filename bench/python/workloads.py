"""Kernels of different shapes. Tandem, Numba and numba-cuda all compile the same function."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Arrays = Any
MI = 1 << 20
DAMPING, SOFTENING, QUARTER, SIXTH = map(np.float32, (2.5, 0.01, 0.25, 1 / 6))


@dataclass(frozen=True)
class Workload:
    function: Callable[..., None]
    grid: tuple[int, ...]
    inputs: tuple[Arrays, ...]
    output: Arrays
    """The function's last argument."""
    keeps_output: bool = False
    """Its earlier values matter, so a GPU needs them too."""


def options(i: int, spot: Arrays, strike: Arrays, years: Arrays, price: Arrays) -> None:
    rate, volatility = 0.02, 0.3
    spread = volatility * math.sqrt(years[i])
    d1 = (math.log(spot[i] / strike[i]) + (rate + volatility * volatility / 2) * years[i]) / spread
    n1, n2 = 0.5 * math.erfc(-d1 / math.sqrt(2.0)), 0.5 * math.erfc((spread - d1) / math.sqrt(2.0))
    price[i] = spot[i] * n1 - strike[i] * math.exp(-rate * years[i]) * n2


def saxpy(i: int, x: Arrays, y: Arrays) -> None:
    y[i] += DAMPING * x[i]


def blur(i: int, j: int, source: Arrays, target: Arrays) -> None:
    if 0 < i < source.shape[0] - 1 and 0 < j < source.shape[1] - 1:
        target[i, j] = QUARTER * (source[i - 1, j] + source[i + 1, j] + source[i, j - 1] + source[i, j + 1])
    else:
        target[i, j] = source[i, j]


def heat(i: int, j: int, k: int, u: Arrays, target: Arrays) -> None:
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1 and 0 < k < u.shape[2] - 1:
        around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1]
        target[i, j, k] = SIXTH * around
    else:
        target[i, j, k] = u[i, j, k]


def convolve(i: int, j: int, padded: Arrays, weights: Arrays, target: Arrays) -> None:
    total = np.float32(0)
    for y in range(7):
        for x in range(7):
            total += weights[y, x] * padded[i + y, j + x]
    target[i, j] = total


def n_body(i: int, place: Arrays, mass: Arrays, pull: Arrays) -> None:
    ax, ay, az = np.float32(0), np.float32(0), np.float32(0)
    for j in range(len(mass)):
        dx, dy, dz = place[j, 0] - place[i, 0], place[j, 1] - place[i, 1], place[j, 2] - place[i, 2]
        square = dx * dx + dy * dy + dz * dz + SOFTENING
        strength = mass[j] / (square * math.sqrt(square))
        ax, ay, az = ax + strength * dx, ay + strength * dy, az + strength * dz
    pull[i, 0], pull[i, 1], pull[i, 2] = ax, ay, az


def mandelbrot(i: int, j: int, dwell: Arrays) -> None:
    real, imaginary = 3 * j / dwell.shape[1] - 2, 3 * i / dwell.shape[0] - 1.5
    x, y, count = 0.0, 0.0, 0
    while count < 512 and x * x + y * y <= 4:
        x, y, count = x * x - y * y + real, 2 * x * y + imaginary, count + 1
    dwell[i, j] = count


def histogram(i: int, keys: Arrays, bins: Arrays) -> None:
    bins[keys[i]] += 1


def sparse_product(row: int, starts: Arrays, columns: Arrays, values: Arrays, x: Arrays, y: Arrays) -> None:
    total = 0.0
    for entry in range(starts[row], starts[row + 1]):
        total += values[entry] * x[columns[entry]]
    y[row] = total


def gather(i: int, table: Arrays, places: Arrays, found: Arrays) -> None:
    found[i] = table[places[i]]


def dot(i: int, x: Arrays, y: Arrays, total: Arrays) -> None:
    total[0] += x[i] * y[i]


def workloads(scale: float) -> dict[str, Callable[[], Workload]]:
    """Each is made when it is wanted, with `scale` times the usual number of items."""
    random = np.random.default_rng(1)
    n, side, edge = round(64 * MI * scale), round(8192 * scale**0.5), round(400 * scale ** (1 / 3))
    half, bodies, rows = side // 2, round(32768 * scale**0.5), n // 32

    def floats(*shape: int) -> Arrays:
        return random.random(shape, np.float32)

    def below(limit: int, count: int) -> Arrays:
        return random.integers(0, limit, count, np.int32)

    def near_diagonal() -> tuple[Arrays, ...]:
        columns = (np.arange(16 * rows, dtype=np.int32) // 16 + below(10_000, 16 * rows)) % rows
        return np.arange(0, 16 * rows + 1, 16, dtype=np.int32), columns, random.random(16 * rows), random.random(rows)

    return {
        "options": lambda: Workload(
            options, (n,), tuple(random.uniform(1, top, n) for top in (100, 100, 5)), np.ones(n)
        ),
        "saxpy": lambda: Workload(saxpy, (n,), (floats(n),), floats(n), keeps_output=True),
        "blur": lambda: Workload(blur, (side, side), (floats(side, side),), floats(side, side)),
        "heat": lambda: Workload(heat, (edge,) * 3, (floats(edge, edge, edge),), floats(edge, edge, edge)),
        "convolve": lambda: Workload(
            convolve, (half, half), (floats(half + 6, half + 6), floats(7, 7)), floats(half, half)
        ),
        "n_body": lambda: Workload(n_body, (bodies,), (floats(bodies, 3), floats(bodies)), floats(bodies, 3)),
        "mandelbrot": lambda: Workload(mandelbrot, (half, half), (), np.ones((half, half), np.int32)),
        "histogram": lambda: Workload(histogram, (n,), (below(1000, n),), np.zeros(1000, np.int64), keeps_output=True),
        "sparse_product": lambda: Workload(sparse_product, (rows,), near_diagonal(), np.ones(rows)),
        "gather": lambda: Workload(gather, (n // 2,), (floats(n // 2), below(n // 2, n // 2)), floats(n // 2)),
        "dot": lambda: Workload(dot, (n,), (random.random(n), random.random(n)), np.zeros(1), keeps_output=True),
    }
