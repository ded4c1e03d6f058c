"""Reduce, scan and sort, on all devices. Each gives back a new array, of the kind that it is given."""

from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, asarray
from ._kernel import kernel

Values = TypeVar("Values", bound=Array | NDArray[Any])


@kernel
def _sum(i: int, values: Any, total: Any, _nans: Any) -> None:
    total[0] += values[i]


@kernel
def _min(i: int, values: Any, total: Any, nans: Any) -> None:
    total[0] = min(total[0], values[i])
    nans[0] += values[i] != values[i]


@kernel
def _max(i: int, values: Any, total: Any, nans: Any) -> None:
    total[0] = max(total[0], values[i])
    nans[0] += values[i] != values[i]


@kernel
def _convert(i: int, source: Any, target: Any) -> None:
    target[i] = source[i]


def _vector(values: Array | NDArray[Any]) -> None:
    if values.ndim != 1:
        raise ValueError(f"this takes an array of one dimension, and was given one of {values.ndim}")


def _as_type(values: Array | NDArray[Any], dtype: np.dtype[Any]) -> Array:
    """A new one."""
    if values.dtype == dtype:
        return values.copy() if isinstance(values, Array) else asarray(values)
    result = Array(values.shape, dtype, values.runtime if isinstance(values, Array) else None)
    _convert[values.shape](values, result)
    return result


def _like(given: Values, result: Array, dtype: np.dtype[Any]) -> Values:
    result = result if result.dtype == dtype else _as_type(result, dtype)
    return cast(Values, result if isinstance(given, Array) else np.asarray(result))


def reduce(values: Array | NDArray[Any], operation: Literal["sum", "min", "max"] = "sum") -> np.generic:
    """As `numpy.sum`, `min` or `max` of a vector."""
    _vector(values)
    if operation not in ("sum", "min", "max"):
        raise ValueError("the operation must be sum, min or max")
    if operation != "sum" and len(values) == 0:
        raise ValueError(f"an empty array has no {operation}")
    kind = values.dtype.kind
    total: NDArray[Any]
    if operation == "sum":
        total = np.zeros(1, {"f": np.float64, "c": np.complex128, "u": np.uint64}.get(kind, np.int64))
    else:
        limits = np.iinfo(values.dtype if kind in "iu" else np.uint8)
        least, most = (limits.min, limits.max) if kind in "iub" else (-np.inf, np.inf)
        total = np.full(1, most if operation == "min" else least, values.dtype if kind != "b" else np.uint8)
    nans = np.zeros(1, np.int64)
    {"sum": _sum, "min": _min, "max": _max}[operation][len(values)](values, total, nans)
    result_type = np.sum(np.zeros(0, values.dtype)).dtype if operation == "sum" else values.dtype
    return cast(np.generic, result_type.type(np.nan if nans[0] else total[0]))


def scan(values: Values) -> Values:
    """As `numpy.cumsum` of a vector of real numbers."""
    _vector(values)
    if values.dtype.kind == "c":
        raise TypeError("scan takes real numbers")
    result_type = np.cumsum(np.zeros(0, values.dtype)).dtype
    sums = _as_type(values, np.result_type(result_type, np.float32) if result_type.kind == "f" else result_type)
    sums.runtime.queue.add_up(sums.buffer, sums.buffer)
    return _like(values, sums, result_type)


def sort(values: Values) -> Values:
    """As `numpy.sort` of a vector of real numbers."""
    _vector(values)
    if values.dtype.kind == "c":
        raise TypeError("sort takes real numbers")
    dtype = values.dtype.newbyteorder("=")
    keys = _as_type(values, dtype if dtype.itemsize >= 4 else np.dtype(np.float32 if dtype.kind == "f" else np.int32))
    keys.runtime.queue.sort(keys.buffer)
    return _like(values, keys, dtype)
