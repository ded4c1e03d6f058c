import linecache
import math
import types

import numpy as np
import pytest
from oracle import agrees

import tandem

pytestmark = pytest.mark.usefixtures("runtime")
SCALE = 3


def test_loops_helpers_tuples_and_local_arrays():
    weights = (0.25, 0.5, 0.25)

    def ordered(one, other, gap=0):
        if one > other:
            return other, one + gap
        return one, other + gap

    @tandem.kernel
    def mix(i, values, out):
        window = np.zeros(3, values.dtype)
        for k in range(3):
            window[k] = values[(i + k - 1) % len(values)] * weights[k]
        for last in range(2, 0, -1):
            for k in range(last):
                window[k], window[k + 1] = ordered(window[k], window[k + 1])
        steps, n = 0, i + 1
        while True:
            if n == 1:
                break
            steps += 1
            if n % 2 == 0:
                n //= 2
                continue
            n = 3 * n + 1
        out[i, 0], out[i, 1] = window[1], steps * SCALE

    assert agrees(mix, 200, np.random.default_rng(1).random(200, np.float32), np.zeros((200, 2)))


def test_loops_over_tuples_and_rows():
    neighbours = ((0, 1), (-1, 0), (2, 2))

    @tandem.kernel
    def walk(i, points, out):
        x, y, z = points[i]
        least = 1e300
        for value in points[i]:
            if value < x:
                least = float(value)
        for step, weight in neighbours:
            out[i] += points[(i + step) % len(points), weight] * neighbours[i % 3][1]
        out[i] += y - z + ((i * 2**62) & 0xFF)
        out[i] += least

    assert agrees(walk, 50, np.random.default_rng(1).integers(0, 9, (50, 3)).astype(np.float32), np.zeros(50))


def test_a_loop_leaves_what_its_last_turn_has_set(load):
    @tandem.kernel
    def escape(i, limit, out):
        for k in range(limit):
            last = k
            if k > i:
                break
            if k % 2:
                continue
            last = k / 4
        for near in range(i + 2, i, -1):
            out[i, 0] = near
        out[i, 1], out[i, 2], out[i, 3] = k, last, near

    for limit in 1, 4, 7:
        assert agrees(escape, 9, limit, np.zeros((9, 4)))
    module = load("@tandem.kernel\ndef last(i, out):\n    for k in range(i, i + 2):\n        pass\n    out[k] = i")
    assert "writes out" in module.last.explain(3, np.zeros(4))
    module = load("@tandem.kernel\ndef none(i, out):\n    for k in range(i):\n        pass\n    out[i] = k")
    with pytest.raises(tandem.KernelError, match="k has no value on some path"):
        module.none[3](np.zeros(3))


def test_a_total_in_a_number_is_refused():
    @tandem.kernel
    def add(i, values, total):
        total += values[i]

    with pytest.raises(tandem.KernelError, match=r"total\[0\]"):
        add[5](np.ones(5), 0.0)


def test_complex_iteration():
    @tandem.kernel
    def mandelbrot(y, x, dwell, limit=50):
        c = complex(x / 16 - 2, y / 16 - 1)
        z, count = 0j, 0
        while count < limit and z.real**2 + z.imag**2 <= 4:
            z, count = z * z + c, count + 1
        dwell[y, x] = count

    assert agrees(mandelbrot, (32, 48), np.zeros((32, 48), np.uint8))
    mandelbrot[2, 2](dwell := np.zeros((2, 2)), limit=0)
    assert not dwell.any()


def test_an_index_out_of_range_names_its_line():
    @tandem.kernel
    def gather(i, table, places, out):
        out[i] = table[places[i]]

    table, places, out = np.arange(10.0), np.arange(-10, 10), np.zeros(20)
    assert agrees(gather, 20, table, places, out)
    for place, index in (0, -11), (19, 10):
        wrong = np.where(np.arange(20) == place, index, places)
        line = gather.function.__code__.co_firstlineno + 2
        with pytest.raises(IndexError, match=rf"index {index} is out of bounds.*test_language.py, line {line}"):
            gather[20](table, wrong, out)
    with pytest.raises(IndexError):
        gather[21](table, places, out)
    assert agrees(gather, 20, table, places, out)


def test_checks_are_proved_away_or_left_out():
    def blur(i, source, target, places):
        if 0 < i < len(source) - 1:
            target[i] = source[i - 1] + source[i + 1] + source[places[i]]

    arguments = np.zeros(100), np.zeros(100), np.zeros(100, int)
    assert tandem.kernel(blur).explain(100, *arguments).count("for IndexError") == 1
    assert "IndexError" not in tandem.kernel(checks=False)(blur).explain(100, *arguments)
    assert agrees(tandem.kernel(checks=False)(blur), 100, np.arange(100.0), *arguments[1:])


def test_a_changed_global_is_seen(monkeypatch):
    offset, settings = 1, types.SimpleNamespace(rounding=math.floor)

    def helper(x):
        return x * SCALE

    @tandem.kernel
    def fill(i, out):
        out[i] = settings.rounding(helper(i) + offset + 0.5)

    def second():
        fill[2](kept)
        return np.asarray(kept)[1]

    kept = tandem.zeros(2)
    assert second() == 4
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert second() == 6
    offset = 2
    assert second() == 7
    settings.rounding = math.ceil
    assert second() == 8


def test_a_notebooks_cell(monkeypatch):
    text = "@tandem.kernel\ndef größe(i, int):\n    float = i * 2  # */ \\\n    int[i] = float\n"
    monkeypatch.setitem(linecache.cache, "<cell-1>", (len(text), None, text.splitlines(keepends=True), "<cell-1>"))
    exec(compile(text, "<cell-1>", "exec"), names := {"tandem": tandem})
    assert agrees(names["größe"], 5, np.zeros(5))


@pytest.mark.parametrize(
    ("body", "marked", "message"),
    [
        ("print(i)", "print(i)", "cannot call print"),
        ("a[i] = sum([1, 2])", "[1, 2]", "no list"),
        ("a[i] = a[1:3]", "1:3", "no slice"),
        ("a[i] = unheard_of", "unheard_of", "not defined"),
        ("a[i / 2] = 1", "a[i / 2]", "must be an integer"),
        ("a[i, 0] = 1", "a[i, 0]", "too many indices"),
        ("return i", "return i", "returns nothing"),
        ("del i", "del i", "statement of this kind"),
        ("a[i] = TABLE[i]", "TABLE", "could change unseen"),
        ("a[i] = a[i - 1]", "a[i - 1]", "any order"),
        ("a[0] = i", "a[0]", "any order"),
        ("a[0] *= 2", "a[0] *= 2", "any order; items may share only a sum"),
        ("a[i] = i + 2**63", "i + 2**63", "only with numpy.uint64"),
        ("a[i] = -i & 2**64 - 1", "-i & 2**64 - 1", "only with numpy.uint64"),
        ("a[i] = 2**63 if i else 1", "2**63 if i else 1", "only with numpy.uint64"),
        ("a[i] = (np.uint8(a[i]) if i else 0) - 1", "(np.uint8(a[i]) if i else 0) - 1", "int on one path"),
        ("a[i] = max(-1, np.uint64(a[i]))", "max(-1, np.uint64(a[i]))", "no integer holds"),
    ],
)
def test_a_refusal_points_at_its_cause(load, body, marked, message):
    module = load(f"TABLE = np.ones(9)\n@tandem.kernel\ndef kernel(i, a):\n    {body}\n")
    with pytest.raises(tandem.KernelError, match=message) as raised:
        module.kernel[9](np.zeros(9))
    error = raised.value
    assert (error.filename, error.lineno) == (module.__file__, 5)
    assert error.text[error.offset - 1 : error.end_offset - 1] == marked
