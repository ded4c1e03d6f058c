"""Arrays that stay on the devices."""

import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._borrowing import Foreign, check_layout
from ._runtimes import Runtime, current_runtime

ShapeLike = SupportsIndex | Iterable[SupportsIndex]

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_ROCM = 1, 2, 10


def shape_of(shape: ShapeLike) -> tuple[int, ...]:
    try:
        extents = tuple(map(operator.index, shape)) if isinstance(shape, Iterable) else (operator.index(shape),)
    except TypeError:
        raise TypeError(f"a shape or a grid is one integer for each dimension, and not {shape!r}") from None
    if min(extents, default=0) < 0:
        raise ValueError(f"the shape {extents} has a negative extent")
    return extents


class Array:
    """One that each device keeps the parts of that it needs, from one kernel to the next.

    Launches on such arrays do not wait. `numpy.asarray` waits, and gives a copy. So does `from_dlpack` of CuPy or
    PyTorch, on the runtime's first GPU if it has one.
    """

    __slots__ = ("buffer", "dtype", "key", "runtime", "shape")

    def __init__(self, shape: ShapeLike, dtype: DTypeLike = np.float64, runtime: Runtime | None = None) -> None:
        self.shape = shape_of(shape)
        self.dtype: np.dtype[Any] = np.dtype(dtype).newbyteorder("=")
        check_layout(self.shape, self.dtype)
        self.runtime = runtime or current_runtime()
        self.buffer = self.runtime.queue.new_buffer(self.dtype.kind, self.dtype.itemsize, list(self.shape[::-1]))
        self.key = f"{self.dtype.str}{self.shape}"

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"tandem.Array(shape={self.shape}, dtype={self.dtype})"

    def __reduce__(self) -> tuple[object, ...]:
        return asarray, (np.asarray(self),)

    def copy(self) -> "Array":
        """It does not wait."""
        return self._copy_on(None)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy can only have a copy of a tandem.Array")
        result = np.empty(self.shape, self.dtype)
        target = Foreign.of(result)
        assert target is not None
        with target.borrowed(self.runtime, tuple(range(self.ndim)), is_written=True, allows_gaps=False) as buffer:
            self.runtime.wait(self.runtime.queue.copy(self.buffer, buffer, None))
        return result if dtype is None else result.astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = self._gpu()
        if gpu is None:
            return _DLPACK_CPU, 0
        return _DLPACK_CUDA if gpu.architecture.startswith("sm_") else _DLPACK_ROCM, int(gpu.name.removeprefix("gpu"))

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The copy is complete on return, so every stream may use it."""
        gpu, device = self._gpu(), self.__dlpack_device__()
        if copy is False or (dl_device is not None and tuple(dl_device) not in (device, (_DLPACK_CPU, 0))):
            raise BufferError("a tandem.Array is exported as a copy, on its runtime's first GPU or on the CPU")
        if gpu is None or (dl_device is not None and dl_device[0] == _DLPACK_CPU):
            return np.asarray(self).__dlpack__(**({"max_version": max_version} if max_version else {}))  # type: ignore[arg-type]
        exported = self._copy_on(gpu.number)
        self.runtime.wait()
        return _core.export_tensor(exported.buffer, gpu, device[1], self.dtype.kind)

    def _gpu(self) -> _core.DeviceInfo | None:
        return next((device for device in self.runtime.core.devices() if device.kind == "gpu"), None)

    def _copy_on(self, device: int | None) -> "Array":
        result = Array(self.shape, self.dtype, self.runtime)
        self.runtime.queue.copy(self.buffer, result.buffer, device)
        return result


def asarray(values: ArrayLike | Array, dtype: DTypeLike | None = None) -> Array:
    """A copy that stays on the devices, of anything that NumPy or DLPack takes. An Array of that type is not copied."""
    if isinstance(values, Array) and (dtype is None or np.dtype(dtype) == values.dtype):
        return values
    source = None if isinstance(values, Array | np.ndarray) else Foreign.of(values)
    if source is not None and source.gpu is not None and dtype is not None and np.dtype(dtype) != source.dtype:
        raise TypeError("an array on a GPU keeps its type here; convert it there first")
    if source is None or source.gpu is None:
        source = Foreign.of(np.asanyarray(values if source is None else source.owner, dtype))
    assert source is not None
    result = Array(source.shape, source.dtype)
    with source.borrowed(result.runtime, tuple(range(result.ndim)), is_written=False, allows_gaps=False) as buffer:
        result.runtime.wait(result.runtime.queue.copy(buffer, result.buffer, None))
    return result


def zeros(shape: ShapeLike, dtype: DTypeLike = np.float64) -> Array:
    """It takes no memory on a device until a kernel uses it there."""
    return Array(shape, dtype)


def empty(shape: ShapeLike, dtype: DTypeLike = np.float64) -> Array:
    """As `zeros`, which costs no more."""
    return Array(shape, dtype)
