"""Each operator and function means what it does in Python and NumPy."""

import itertools

import numpy as np
import pytest
from oracle import agrees

INTEGERS = ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPARISONS = ["x < y", "x >= y", "x == y", "np.minimum(x, y)", "np.maximum(x, y)", "not x"]
ARITHMETIC = [
    "x + y",
    "x - y",
    "x * y",
    "x / y",
    "x // y",
    "x % y",
    "-x",
    "abs(x)",
    "np.sign(x)",
    "x ** 2",
    "x + 1",
    "x * 0.5",
]
BITS = ["x & y", "x | y", "x ^ y", "~x", "x << y", "x >> y", "np.fmod(x, y)"]


def edges(dtype):
    if np.dtype(dtype).kind == "f":
        return np.array([0.0, -0.0, 1, -1, 0.1, 2.5, -7.5, 3, 1e-7, 60000, np.inf, -np.inf, np.nan], dtype)
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.max, *(n for n in (0, 1, -1, 2, 7, -7, 33, 64, 100) if n >= limits.min)], dtype)


def table(load, expressions, xs, ys, results="float64", convert="", tolerance=0.0):
    """Each expression for every pair of values."""
    lines = [f"    out[i, j, {number}] = {expression}" for number, expression in enumerate(expressions)]
    head = f"@tandem.kernel\ndef kernel(i, j, xs, ys, out):\n    x, y = {convert}(xs[i]), {convert}(ys[j])"
    out = np.zeros((len(xs), len(ys), len(lines)), results)
    return agrees(load("\n".join([head, *lines])).kernel, out.shape[:2], xs, ys, out, tolerance=tolerance)


@pytest.mark.usefixtures("runtime")
class TestOperators:
    @pytest.mark.parametrize("dtype", INTEGERS)
    def test_of_integers(self, load, dtype):
        values = edges(dtype)
        assert table(
            load, [one for one in ARITHMETIC + BITS if " / " not in one and "." not in one[3:]], values, values, dtype
        )
        assert table(load, [*COMPARISONS, "x / y", "x * 0.5"], values, values)

    @pytest.mark.parametrize("dtype", FLOATS)
    def test_of_floats(self, load, dtype):
        assert table(load, ARITHMETIC + COMPARISONS, edges(dtype), edges(dtype))

    @pytest.mark.parametrize(
        "pair", [("int8", "uint8"), ("uint64", "int64"), ("int32", "float32"), ("uint8", "float16")]
    )
    def test_of_mixed_types(self, load, pair):
        assert table(load, ARITHMETIC + COMPARISONS, *map(edges, pair))

    @pytest.mark.parametrize("convert", ["int", "float"])
    def test_of_pythons_own_numbers(self, load, convert):
        values = np.array([-7.5, -3, -1, 1, 2, 5.25, 1000])
        assert table(
            load,
            [*ARITHMETIC, *COMPARISONS, "round(x / 2)", "math.floor(x / y)", "divmod(x, y)[0]"],
            values,
            values,
            convert=convert,
        )

    @pytest.mark.parametrize("dtype", ["complex64", "complex128"])
    def test_of_complex_numbers(self, load, dtype):
        values = np.array([complex(*pair) for pair in itertools.product([-2, 0.5, 3], [-1, 0, 0.25])], dtype)
        expressions = [
            "x + y",
            "x * y",
            "x / y",
            "x ** 3",
            "x ** y",
            "abs(x)",
            "x.real - 2j * y.imag",
            "x.conjugate()",
            "x == y",
        ]
        expressions += ["np.exp(x)", "np.sqrt(x)", "cmath.log(x)", "cmath.phase(x)", "np.sin(x)", "complex(y.real, 1)"]
        assert table(load, expressions, values, values, "complex128", tolerance=100 * np.finfo(dtype).eps)

    @pytest.mark.parametrize("dtype", ["float32", "float64"])
    def test_of_maths(self, load, dtype):
        names = ["sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "expm1", "log", "log2", "log10", "log1p", "sqrt"]
        expressions = [f"{module}.{name}(x)" for name in names for module in ("math", "np")]
        expressions += ["math.erf(x)", "math.asin(x)", "np.arccos(x)", "math.atan2(x, y)", "np.hypot(x, y)", "x ** y"]
        expressions += [
            "math.gamma(x)",
            "math.log(x, y + 2)",
            "np.clip(x, 0.2, 0.7)",
            "np.where(x < y, x, 1)",
            "math.pi * x",
            "y * math.exp(x)",
            "y / math.sqrt(x)",
        ]
        values = np.linspace(0.05, 0.95, 19, dtype=dtype)
        assert table(load, expressions, values, values, tolerance=20 * np.finfo(dtype).eps)

    @pytest.mark.parametrize(
        "expression",
        [
            "1 / int(x)",
            "float(x) ** -1",
            "1.0 % float(x)",
            "math.sqrt(x - 1)",
            "math.log(x)",
            "math.exp(x + 1000)",
            "int(1 / x)",
            "int(x / x)",
            "np.int8(int(x) + 200)",
            "np.uint8(y) + int(x - 1)",
        ],
    )
    def test_raise_what_python_raises(self, load, expression):
        assert not table(load, [expression], np.array([2.0, 0.0, 1.0]), np.ones(1))

    def test_an_int_that_leaves_64_bits_is_an_error(self, load):
        module = load("@tandem.kernel\ndef grow(i, n, out):\n    out[i] = (i + 2) ** n % 7")
        assert agrees(module.grow, 2, 39, np.zeros(2))
        with pytest.raises(OverflowError, match="64 bits"):
            module.grow[2](40, np.zeros(2))

    def test_under_a_mask_may_leave_64_bits(self, load):
        expressions = [
            "(x * 0x5851F42D4C957F2D + 1) & 0xFFFFFFFF",
            "(x * 0x5DEECE66D * y + 0xB) & ((1 << 48) - 1)",
            "((x ^ 0xCBF29CE484222325) * 0x100000001B3 - y) % 2**40",
            "(x ^ x << 50 | y << 70) & 2**63 - 1",
            "(x * y * 2**62 & -3 + y) & 0xFFFF",
            "0x9E3779B97F4A7C15 & abs(x) % 2**32",
        ]
        values = np.array([-(2**50), -7, 0, 1, 12345678901234567])
        assert table(load, expressions, values, values, "int64", convert="int")

    def test_with_constants_past_63_bits(self, load):
        values = np.array([-(2**62), -1, 0, 5])
        expressions = ["x < 2**63", "x == 2**64 - 1", "x * 0.5 + 2**63", "np.uint64(abs(x)) ^ 2**63"]
        assert table(load, expressions, values, values, convert="int")
        assert not table(load, ["np.int32(y) + (2**64 - 1)"], values[1:], values[1:], convert="int")
        assert not table(load, ["2**63"], values, values, "int64")
