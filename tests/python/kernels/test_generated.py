import os
import random

import numpy as np
import pytest
from generator import Generator
from oracle import agrees, run_in_python

import tandem

SEEDS = range(int(os.environ.get("TANDEM_TEST_KERNELS", "40")))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_does_what_its_function_does(seed, runtime, load):
    made = Generator(seed)
    print(made.text)
    agrees(load(made.text).kernel, made.grid, *made.arguments.values())


def test_most_random_kernels_run_to_their_end(load):
    kernels = [Generator(seed) for seed in SEEDS]
    raised = [run_in_python(load(one.text).kernel, one.grid, one.arguments.values()) for one in kernels]
    assert len(SEEDS) / 2 < raised.count(()) < len(SEEDS)


def in_place_kernel(seed):
    choose = random.Random(seed).choice
    conditions = ["True", "(i + j) % 2 == n % 2", "(i + j) & 1", "i % 2 == 0", "j % 3 == 1", "(i + 2 * j) % 3 != 0"]
    conditions += ["i > n and j > n", "i == n", "i < 3", "j == 0", "i % 2 and j % 2", "i % 2 or j % 2", "i == j"]

    def element():
        row, column = (
            choose([x] * 6 + [f"{x} - 1", f"{x} + 1", f"{x} + 2", f"2 * {x}", f"{x} // 2", "n", y])
            for x, y in ("ij", "ji")
        )
        return f"a[{row}, {column}]"

    lines = ["@tandem.kernel", "def kernel(i, j, a, n):", "    if i == 0 or j == 0: return"]
    for target in [element() for _ in range(choose([1, 1, 2]))]:
        lines.append(f"    if {choose(conditions)}: {target} = ({target} * 3 + {element()} + i) % 1009")
    return "\n".join(lines)


def test_items_are_shared_only_if_their_order_cannot_matter(load):
    start, items, shared = np.random.default_rng(1).integers(0, 1009, (16, 16)), list(np.ndindex(7, 7)), 0
    for seed in range(10 * len(SEEDS)):
        kernel = load(text := in_place_kernel(seed)).kernel
        try:
            if "one after the other" in kernel.explain((7, 7), start, seed % 4):
                continue
        except tandem.KernelError:
            continue
        results = start.copy(), start.copy()
        for result, order in zip(results, (items, items[::-1]), strict=True):
            for item in order:
                kernel.function(*item, result, seed % 4)
        assert np.array_equal(*results), text
        shared += 1
    assert shared > len(SEEDS)
