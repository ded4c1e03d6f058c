import pickle

import numpy as np
import pytest

import tandem

pytestmark = pytest.mark.usefixtures("runtime")


@tandem.kernel
def step(i, values, by):
    values[i] += 12 // by


def test_launches_on_kept_arrays_are_in_order():
    start = np.arange(1000)
    kept = tandem.asarray(start)
    for by in range(1, 40):
        step[1000](kept, by)
    copy = kept.copy()
    step[1000](kept, 1)
    np.testing.assert_array_equal(copy, np.arange(1000) + sum(12 // by for by in range(1, 40)))
    np.testing.assert_array_equal(kept, np.asarray(copy) + 12)
    np.testing.assert_array_equal(start, np.arange(1000))


def test_a_failure_is_raised_by_the_next_wait():
    kept = tandem.zeros(10, int)
    step[10](kept, 0)
    with pytest.raises(ZeroDivisionError, match=r"test_arrays\.py"):
        tandem.wait()
    with pytest.raises(ZeroDivisionError):
        np.asarray(kept)


def test_kept_arrays_have_a_shape_and_a_type():
    kept = tandem.empty((2, 3, 4), np.float16)
    assert (kept.shape, kept.dtype, kept.ndim, kept.size, len(kept)) == ((2, 3, 4), np.float16, 3, 24, 2)
    np.testing.assert_array_equal(tandem.zeros((0, 3)), np.zeros((0, 3)))
    turned = np.arange(6, dtype=np.complex64).reshape(2, 3).T
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(tandem.asarray(turned))), turned, strict=True)
    with pytest.raises(TypeError, match="type <U1"):
        tandem.asarray(["a"])
    with pytest.raises(TypeError, match="one integer for each dimension"):
        tandem.zeros(((1, 1), (5, 5)))
    with pytest.raises(TypeError, match="no list"):
        step[2]([1, 2], 1)


def test_dlpack_on_the_host():
    class Tensor:
        def __init__(self, values):
            self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__

    values = np.arange(5)
    step[5](Tensor(values), 4)
    np.testing.assert_array_equal(np.from_dlpack(tandem.asarray(Tensor(values)), device="cpu"), np.arange(5) + 3)


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_dlpack_on_a_gpu_is_ordered_with_the_current_stream(runtime, library):
    if all(device.kind != "gpu" for device in runtime.devices()):
        pytest.skip("the runtime has no GPU")
    peer = pytest.importorskip(library)
    size, stream = 1 << 24, peer.cuda.Stream()
    with stream if library == "cupy" else peer.cuda.stream(stream):
        values = peer.zeros(size, dtype=peer.int64, **({"device": "cuda"} if library == "torch" else {}))
        for _ in range(200):
            values += 1
        step[size](values, 4)
        values *= 2
        kept = tandem.asarray(values)
        step[size](kept, 12)
        result = peer.from_dlpack(kept)
        assert (int(result.min()), int(result.max()), int(values.min())) == (407, 407, 406)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float32", "float64"])
def test_algorithms_agree_with_numpy(dtype):
    values = np.random.default_rng(1).integers(-100, 100, 5001).astype(dtype)
    for given in values, values[::-2], tandem.asarray(values):
        plain = np.asarray(given)
        for operation in "sum", "min", "max":
            np.testing.assert_array_equal(tandem.reduce(given, operation), getattr(np, operation)(plain), strict=True)
        np.testing.assert_array_equal(np.asarray(tandem.scan(given)), np.cumsum(plain), strict=True)
        np.testing.assert_array_equal(np.asarray(tandem.sort(given)), np.sort(plain), strict=True)


def test_algorithms_with_nans_and_nothing():
    values = np.array([2, np.nan, -1, np.inf])
    assert np.isnan(tandem.reduce(values, "min"))
    np.testing.assert_array_equal(tandem.sort(values), np.sort(values))
    assert tandem.reduce(values[:0]) == len(tandem.sort(values[:0])) == len(tandem.scan(values[:0])) == 0
