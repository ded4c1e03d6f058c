import numpy as np
import pytest
from oracle import agrees

import tandem

pytestmark = [pytest.mark.usefixtures("runtime"), pytest.mark.filterwarnings("error")]


@tandem.kernel
def blur(i, j, source, target):
    if 0 < i < source.shape[0] - 1:
        target[i, j] = (source[i - 1, j] + source[i + 1, j]) / 2


@tandem.kernel
def add(i, j, source, target):
    target[i, j] += source[i, j]


def random(*shape):
    return np.random.default_rng(1).integers(0, 100, shape).astype(float)


def test_explain_shows_accesses_and_source():
    @tandem.kernel
    def kernel(i, wide, table, places, out, total, _unused):
        if 3 <= i < len(wide) - 2:
            total[0] += wide[i - 3] + wide[i + 2]
        out[i] = table[places[i]]

    text = kernel.explain(100, random(100), random(7), np.zeros(100, int), random(100), random(1), random(1))
    assert "reads wide: each item's own element, and a halo of -3 to +2" in text
    assert "reads table: [0:7] for any item" in text
    assert "overwrites out: each item's own element" in text
    assert "reduces into total[0] by sum" in text
    assert "_unused" not in text
    assert "TANDEM_KERNEL" in text
    assert "writes target" in blur.explain((9, 9), random(9, 9), random(9, 9))


LAYOUTS = {
    "C": lambda: random(40, 30),
    "Fortran": lambda: np.asfortranarray(random(40, 30)),
    "window": lambda: random(50, 50)[3:43, 5:35],
    "steps": lambda: random(80, 90)[::2, ::3],
    "reversed": lambda: random(40, 30)[::-1, ::-1],
    "swapped": lambda: random(40, 30).astype(">f8"),
    "field": lambda: np.rec.fromarrays([random(40, 30).astype("u1"), random(40, 30)]).f1,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout):
    assert agrees(blur, (40, 30), LAYOUTS[layout](), random(40, 30))
    assert agrees(blur, (40, 30), random(40, 30), LAYOUTS[layout]())
    assert agrees(add, (40, 30), LAYOUTS[layout](), LAYOUTS[layout]())


def test_what_lies_between_elements_is_left_alone():
    whole = random(20, 20)
    expected = whole.copy()
    expected[:, 10:] += expected[:, :10]
    add[20, 10](whole[:, :10], whole[:, 10:])
    np.testing.assert_array_equal(whole, expected)


def test_read_only_and_mapped_arrays(tmp_path):
    np.save(tmp_path / "values.npy", random(40, 30))
    read_only = np.load(tmp_path / "values.npy", mmap_mode="r")
    assert agrees(blur, (40, 30), read_only, random(40, 30))
    assert agrees(add, (40, 30), np.broadcast_to(random(30), (40, 30)), random(40, 30))
    with pytest.raises(ValueError, match="target, which is read-only"):
        add[40, 30](random(40, 30), read_only)
    add[40, 30](random(40, 30), np.load(tmp_path / "values.npy", mmap_mode="r+"))
    np.testing.assert_array_equal(np.load(tmp_path / "values.npy"), 2 * random(40, 30))


def test_one_array_as_two_arguments():
    values = random(40, 30)
    assert agrees(add, (40, 30), values, values)
    for same in values, tandem.asarray(values):
        with pytest.raises(tandem.KernelError, match="any order"):
            blur[40, 30](same, same)
    with pytest.raises(ValueError, match="overlap"):
        add[39, 30](values[1:], values[:-1])


@pytest.mark.parametrize("width", [5, 65, 100])
def test_every_way_to_treat_an_edge(width):
    @tandem.kernel
    def edges(i, j, source, target, total):
        last = source.shape[1] - 1
        value = (
            source[i, max(j - 2, 0)]
            + 2 * source[i, min(j + 3, last)]
            + 3 * source[i, (j + 1) % width]
            + source[i, j - 1]
        )
        if 1 < j < last and i > 0:
            value *= source[i - 1, j - 2] - source[i, j + 1]
        target[i, j] = value
        total[0] += value if j != last else 0.5

    assert agrees(edges, (width, width), random(width, width), random(width, width), random(1))
    assert (
        "TANDEM_INTERIOR" in edges.explain((width, width), random(width, width), random(width, width), random(1))
    ) == (width > 5)


def test_a_red_black_sweep_in_place():
    @tandem.kernel
    def sweep(i, j, plate, colour):
        if 0 < i < plate.shape[0] - 1 and 0 < j < plate.shape[1] - 1 and (i + j) % 2 == colour:
            plate[i, j] = (plate[i - 1, j] + plate[i + 1, j] + plate[i, j - 1] + plate[i, j + 1]) / 4

    plate = random(60, 20)
    assert all(agrees(sweep, plate.shape, plate, step % 2) for step in range(4))


def test_items_that_may_meet_run_in_order():
    def count(i, j, keys, counts, best):
        before = counts[keys[i, j]]
        counts[keys[i, j]] = before * 3 % 1001 + j
        if keys[i, j] > best[0]:
            best[0], best[1] = keys[i, j], i

    keys = np.asfortranarray(random(300, 300), int)
    with pytest.warns(RuntimeWarning, match="one after the other") as caught:
        assert agrees(tandem.kernel(count), keys.shape, keys, random(100), np.zeros(2))
    assert caught[0].lineno == count.__code__.co_firstlineno + 2


def test_a_promise_that_items_are_independent():
    @tandem.kernel(independent=True)
    def shorten(i, j, paths, k):
        paths[i, j] = min(paths[i, j], paths[i, k] + paths[k, j])

    paths = random(12, 12)
    assert all(agrees(shorten, paths.shape, paths, k) for k in range(12))


def test_elimination_is_shown_to_keep_apart_at_every_step():
    @tandem.kernel
    def eliminate(i, j, matrix, k):
        if i > k and j > k:
            matrix[i, j] -= matrix[i, k] * matrix[k, j] / matrix[k, k]

    matrix = random(20, 20) + 1000 * np.eye(20)
    assert all(agrees(eliminate, matrix.shape, matrix, k) for k in range(19))


def test_rows_transposes_and_scatters():
    @tandem.kernel
    def rows(i, matrix, order, sums, turned, scattered):
        for j in range(matrix.shape[1]):
            sums[i] += matrix[i, j]
            turned[j, i] = matrix[i][j]
        scattered[order[i]] = i

    order = np.random.default_rng(2).permutation(50)
    assert agrees(rows, 50, random(50, 7), order, random(50), random(7, 50), random(60))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float32", "complex128"])
@pytest.mark.parametrize("bins", [1, 16, 20_000])
def test_sums_keep_what_was_there(dtype, bins):
    @tandem.kernel
    def count(i, keys, counts, totals):
        counts[keys[i] % len(counts)] += 1
        totals[0] += keys[i] % 3
        totals[2] = 3 + totals[2] - 1 - 1

    keys = np.random.default_rng(3).integers(0, 50_000, 3000, np.uint16)
    assert agrees(count, len(keys), keys, random(bins).astype(dtype), random(3).astype(dtype))


def test_least_and_greatest():
    @tandem.kernel
    def extremes(i, j, values, summary, most_by_column):
        summary[0] = min(summary[0], values[i, j])
        summary[-1] += values[i, j]
        most_by_column[j] = max(values[i, j], most_by_column[j])

    assert agrees(extremes, (50, 9), random(50, 9) - 20, np.zeros(2), np.full(9, 75.0))


def test_empty_grids_and_arrays():
    assert agrees(blur, (0, 5), random(0, 5), random(0, 5))
    assert agrees(blur, (1, 5), random(1, 5), random(0, 5))
