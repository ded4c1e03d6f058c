"""From one type of number to another."""

import math
import warnings
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from .bounds import Bounds, contains, hull
from .numbers import BOOL, COMPLEX, FLOAT, INT, Interval, Type
from .values import Scalar
from .writer import State, Writer

_PYTHON_TYPES = [BOOL, INT, FLOAT, COMPLEX]


def truth(value: Scalar) -> str:
    if value.type.kind == "b":
        return value.code
    return f"is_true({value.code})" if value.type.kind == "c" else f"({value.code} != 0)"


def rounded(code: str, type: Type) -> Scalar:
    """The result of an operation that C++ may have done in a wider type."""
    if type.tag == "f2":
        return Scalar(f"float(Half({code}))", type)
    return Scalar(f"{type.c_name}({code})" if type.dtype.itemsize < 4 else f"({code})", type)


HUGE = "an int from 2**63 on can be used only with numpy.uint64 or a float, or under a mask below that"


def is_huge(value: Scalar) -> bool:
    """Only a constant can be such an int. Its code has its low 64 bits."""
    return value.type == INT and isinstance(value.constant, int) and not contains(INT.limits, (value.constant,) * 2)


def convert(writer: Writer, value: Scalar, to: Type) -> Scalar:
    """As `to(value)` does: NumPy's integers wrap round, and Python's must fit."""
    source = value.type
    if is_huge(value):
        return _convert_huge(writer, value.constant, to)
    if source.dtype == to.dtype:
        return _retyped(writer, value, to)
    if source.kind == "c" and to.kind not in "cb":
        writer.refuse(f"a {source} cannot become a {to}; take its real part")
    if value.constant is not None and (folded := _fold(writer, value.constant, to)):
        return folded
    if to.tag == "f4" and value.as_float32:
        return Scalar(value.as_float32, to)
    if to.kind == "b":
        return Scalar(truth(value), to)
    if to.kind == "c":
        return Scalar(f"to_complex<{to.real.c_name}>({value.code})", to)
    if to.kind == "f":
        return rounded(value.code, to) if to.tag == "f2" else Scalar(f"{to.c_name}({value.code})", to)
    if source.kind == "f":
        return _truncate(writer, writer.keep(value), to)
    bounds = writer.bounds_of(value)
    if contains(to.limits, bounds.interval):
        return Scalar(f"{to.c_name}({value.code})", to, bounds)
    if source.is_python or to.is_python:
        value = writer.keep(value)
        message = f"OverflowError: an integer does not fit {'64 bits' if to.is_python else to}"
        writer.check(f"!fits<{to.c_name}>({value.code})", message)
    return Scalar(f"{to.c_name}({value.code})", to)


def _convert_huge(writer: Writer, constant: object, to: Type) -> Scalar:
    if to == INT:
        writer.refuse(HUGE)
    if folded := _fold(writer, constant, to):
        return folded
    writer.check("true", f"OverflowError: an integer does not fit {to}")
    return writer.constant(to.dtype.type(0))


def _retyped(writer: Writer, value: Scalar, to: Type) -> Scalar:
    folded = _fold(writer, value.constant, to) if value.constant is not None and to != value.type else None
    return folded or replace(value, type=to, as_python=None)


def _fold(writer: Writer, constant: object, to: Type) -> Scalar | None:
    """Nothing if that fails, which the item then finds if it gets there."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            converted = to.dtype.type(constant)
    except (ArithmeticError, ValueError, RuntimeWarning):
        return None
    return writer.constant(converted.item() if to.is_python else converted)


def _truncate(writer: Writer, value: Scalar, to: Type) -> Scalar:
    low, high = to.limits
    fits = f"(trunc({value.code}) >= {value.type.c_name}({low}.0)) & ({value.code} < {value.type.c_name}({high + 1}.0))"
    writer.check(f"{value.code} != {value.code}", "ValueError: NaN cannot become an integer")
    writer.check(f"!({fits})", f"OverflowError: a float does not fit {'64 bits' if to.is_python else to}")
    return Scalar(f"{to.c_name}({fits} ? {value.code} : 0)", to)


def shared_type(writer: Writer, values: list[tuple[Scalar, Bounds | None]]) -> Type:
    """The one that holds any of these, for a variable that may be each. The bounds are of those that are integers."""
    types = [value.type for value, _ in values]
    if all(type.is_python for type in types):
        return max(types, key=_PYTHON_TYPES.index)
    dtype = np.result_type(*(type.dtype for type in types if not type.is_python))
    for value, bounds in values:
        if not value.type.is_python:
            continue
        if value.type == INT and bounds and Type(dtype).is_integer:
            gives_way = contains(Type(dtype).limits, bounds.interval)
        else:
            gives_way = value.type in (BOOL, INT) or (
                value.constant is not None and _is_in_range(value.constant, dtype)
            )
        dtype = np.result_type(dtype, value.type.dtype.type(0).item() if gives_way else value.type.dtype)
    if dtype.kind == "f" and all(type.kind in "biu" for type in types):
        writer.refuse("no integer holds both a uint64 and a signed one; use one of them on every path")
    writer.records.shared_types.append(Type(dtype))
    return Type(dtype)


def _is_in_range(constant: Any, dtype: np.dtype[Any]) -> bool:
    size = abs(constant)
    return (
        dtype.kind not in "fc"
        or not 0 < size < math.inf
        or float(np.finfo(dtype).tiny) <= size <= float(np.finfo(dtype).max)
    )


def python_interval(writer: Writer, value: Scalar, state: State | None = None) -> Interval | None:
    """What it can be on the paths where it is one of Python's integers, if there are any."""
    return writer.bounds_of(value, state).interval if value.type in (INT, BOOL) else value.as_python


def python_hull(intervals: list[Interval | None], type: Type) -> Interval | None:
    """The same for something of that type that may be any of those."""
    known = [interval for interval in intervals if interval]
    return reduce(hull, known) if known and type.is_integer and not type.is_python else None
