"""The workloads as CuPy's users write them: by its library, or as one fused kernel."""

from collections.abc import Callable

import cupy
import cupyx.scipy.sparse
from workloads import Arrays, Workload

_OPTIONS = """
    const double spread = 0.3 * sqrt(years), d1 = (log(spot / strike) + 0.065 * years) / spread;
    price = spot * normcdf(d1) - strike * exp(-0.02 * years) * normcdf(d1 - spread);"""
_BLUR = """
    const int x = i % m, y = i / m;
    out = x > 0 && y > 0 && x < m - 1 && y < m - 1 ? 0.25f * (u[i - m] + u[i + m] + u[i - 1] + u[i + 1]) : u[i];"""
_HEAT = """
    const int x = i % m, y = i / m % m, z = i / m / m;
    const bool inside = min(x, min(y, z)) > 0 && max(x, max(y, z)) < m - 1;
    out = inside ? (u[i - m * m] + u[i + m * m] + u[i - m] + u[i + m] + u[i - 1] + u[i + 1]) * (1.0f / 6) : u[i];"""
_CONVOLVE = """
    out = 0;
    for (int k = 0; k < 49; ++k) out += weights[k] * padded[(i / m + k / 7) * (m + 6) + i % m + k % 7];"""
_N_BODY = """
    const float x = place[3 * i], y = place[3 * i + 1], z = place[3 * i + 2];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < m; ++j) {
        const float dx = place[3 * j] - x, dy = place[3 * j + 1] - y, dz = place[3 * j + 2] - z;
        const float square = dx * dx + dy * dy + dz * dz + 0.01f, strength = mass[j] / (square * sqrtf(square));
        ax += strength * dx, ay += strength * dy, az += strength * dz;
    }
    pull[3 * i] = ax, pull[3 * i + 1] = ay, pull[3 * i + 2] = az;"""
_MANDELBROT = """
    const double real = 3.0 * (i % m) / m - 2, imaginary = 3.0 * (i / m) / m - 1.5;
    double x = 0, y = 0;
    for (dwell = 0; dwell < 512 && x * x + y * y <= 4; ++dwell) {
        const double next = x * x - y * y + real;
        y = 2 * x * y + imaginary, x = next;
    }"""


def _computation(name: str, n: int) -> Callable[..., Arrays]:
    """It takes the workload's arrays, and returns the output. In the texts, `m` is the grid's first extent."""

    def fused(inputs: str, output: str, text: str, **size: int) -> Callable[..., Arrays]:
        kernel = cupy.ElementwiseKernel(f"int32 m{inputs and ', '}{inputs}", output, text, name)
        return lambda *arrays: kernel(n, *arrays, **size)

    def sparse_product(starts: Arrays, columns: Arrays, values: Arrays, x: Arrays, _: Arrays) -> Arrays:
        return cupyx.scipy.sparse.csr_matrix((values, columns, starts), shape=(n, n)) @ x

    computations: dict[str, Callable[..., Arrays]] = {
        "options": fused("float64 spot, float64 strike, float64 years", "float64 price", _OPTIONS),
        "saxpy": fused("float32 x", "float32 y", "y += 2.5f * x"),
        "blur": fused("raw float32 u", "float32 out", _BLUR),
        "heat": fused("raw float32 u", "float32 out", _HEAT),
        "convolve": fused("raw float32 padded, raw float32 weights", "float32 out", _CONVOLVE),
        "n_body": fused("raw float32 place, raw float32 mass", "raw float32 pull", _N_BODY, size=n),
        "mandelbrot": fused("", "int32 dwell", _MANDELBROT),
        "histogram": lambda keys, bins: bins + cupy.bincount(keys, minlength=len(bins)),
        "sparse_product": sparse_product,
        "gather": lambda table, places, _: table[places],
        "dot": lambda x, y, total: total + x @ y,
    }
    return computations[name]


def on_gpu(work: Workload) -> Callable[[], None]:
    compute = _computation(work.function.__name__, work.grid[0])

    def run() -> None:
        output = cupy.asarray(work.output) if work.keeps_output else cupy.empty(work.output.shape, work.output.dtype)
        compute(*map(cupy.asarray, work.inputs), output).get(out=work.output)

    return run
