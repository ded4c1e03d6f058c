"""The functions that a kernel may call, apart from the user's own."""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from .arithmetic import apply_operator, apply_ufunc, check_maths, extreme, fold
from .conversions import convert, truth
from .elements import extents_of, make_local_array
from .numbers import BOOL, COMPLEX, FLOAT, INT, Type, is_supported
from .values import Known, Part, Scalar, Value
from .writer import Writer

_PYTHON_TYPES = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX}

# Where the operand tells whether a function raises. That is a ValueError, but for exp.
_BAD_OPERANDS = {
    "sqrt": "{} < 0", "log": "{} <= 0", "log2": "{} <= 0", "log10": "{} <= 0", "log1p": "{} <= -1", "acosh": "{} < 1",
    "acos": "fabs({}) > 1", "asin": "fabs({}) > 1", "atanh": "fabs({}) >= 1", "sin": "is_infinite({})",
    "cos": "is_infinite({})", "tan": "is_infinite({})", "exp": "({0} > 709.782712893384) & !is_infinite({0})",
}  # fmt: skip
# The name in C, and what the module raises if the function makes an infinity. None: no result makes it raise.
_MATHS: dict[object, tuple[str, str | None]] = {
    getattr(math, name): (name, on_infinity)
    for on_infinity, names in {
        None: f"asinh atan atan2 cbrt copysign erf erfc fabs tanh degrees radians {' '.join(_BAD_OPERANDS)}",
        "ValueError": "fmod lgamma",
        "OverflowError": "cosh exp2 expm1 hypot pow sinh",
    }.items()
    for name in names.split()
    if hasattr(math, name)
} | {math.gamma: ("tgamma", "ValueError")}
_TWO_OPERANDS = (math.atan2, math.copysign, math.fmod, math.hypot, math.pow)
_ROUNDINGS: dict[object, str] = {math.floor: "floor", math.ceil: "ceil", math.trunc: "trunc", round: "rint"}
_TESTS: dict[object, str] = {
    getattr(module, name): name for module in (math, cmath) for name in ("isnan", "isinf", "isfinite")
}
_COMPLEX_MATHS: dict[object, str] = {getattr(cmath, name): name for name in ("exp", "log", "sqrt", "sin", "cos")}
_LOCAL_ARRAYS: dict[object, int | None] = {np.zeros: 0, np.empty: 0, np.ones: 1, np.full: None}


def type_named(writer: Writer, value: Value) -> Type:
    thing: Any = value.thing if isinstance(value, Known) else None
    try:
        dtype = np.dtype(thing if thing is not None else object)
    except TypeError:
        dtype = np.dtype(object)
    if not is_supported(dtype):
        writer.refuse("this needs the type of a number, such as numpy.float32")
    return Type(dtype)


def call_library(writer: Writer, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    name = getattr(function, "__name__", type(function).__name__)
    if not callable(function) or not isinstance(name, str) or type(function).__hash__ is None:
        writer.refuse("a kernel cannot call this")
    if function in _LOCAL_ARRAYS:
        return _local_array(writer, _LOCAL_ARRAYS[function], arguments, keywords)
    if keywords:
        writer.refuse(f"a kernel calls {name} without keywords")
    match arguments:
        case [tuple() as values] if function is len:
            return writer.constant(len(values))
        case [Part() as part] if function is len:
            return extents_of(writer, part)[0]
        case [tuple() as values] if function in (min, max):
            arguments = list(values)
    numbers = [argument for argument in arguments if isinstance(argument, Scalar)]
    result = _call_on_numbers(writer, function, numbers) if numbers and len(numbers) == len(arguments) else None
    if result is None:
        writer.refuse(f"a kernel cannot call {name}" + (" with these arguments" if _is_known(function) else ""))
    return result


def _is_known(function: object) -> bool:
    return function in _MATHS or function in _ROUNDINGS or function in (len, min, max, abs, pow, divmod, *_PYTHON_TYPES)


def _call_on_numbers(writer: Writer, function: Callable[..., Any], numbers: list[Scalar]) -> Value | None:
    if isinstance(function, np.ufunc) and getattr(np, function.__name__, None) is function:
        return fold(writer, function, tuple(numbers)) or apply_ufunc(writer, function.__name__, *numbers)
    if function in (min, max) and len(numbers) > 1:
        return reduce(lambda one, other: extreme(writer, function, one, other), numbers)
    if function is math.log and len(numbers) == 2:
        return apply_operator(writer, "divide", *(_maths(writer, math.log, [number]) for number in numbers))
    if function is math.hypot and len(numbers) > 2:
        return reduce(lambda one, other: _maths(writer, function, [one, other]), numbers)
    if function in _MATHS and len(numbers) == 1 + (function in _TWO_OPERANDS):
        return _maths(writer, function, numbers)
    match numbers:
        case [number]:
            return _call_on_one(writer, function, number)
        case [one, other] if function is pow:
            return apply_operator(writer, "power", one, other)
        case [one, other] if function is divmod:
            one, other = writer.keep(one), writer.keep(other)
            return apply_operator(writer, "floor_divide", one, other), apply_operator(writer, "remainder", one, other)
        case [real, imaginary] if function is complex:
            parts = ", ".join(convert(writer, part, FLOAT).code for part in (real, imaginary))
            return fold(writer, complex, (real, imaginary)) or Scalar(f"Complex<double>{{{parts}}}", COMPLEX)
        case [number, low, high] if function is np.clip:
            return apply_ufunc(writer, "minimum", apply_ufunc(writer, "maximum", number, low), high)
        case [condition, one, other] if function is np.where:
            type = Type(
                np.result_type(
                    *(
                        side.type.dtype.type(0).item() if side.type.is_python else side.type.dtype
                        for side in (one, other)
                    )
                )
            )
            return Scalar(
                f"({truth(condition)} ? {convert(writer, one, type).code} : {convert(writer, other, type).code})", type
            )
    return None


def _call_on_one(writer: Writer, function: Callable[..., Any], number: Scalar) -> Scalar | None:
    if function in _PYTHON_TYPES:
        return convert(writer, number, _PYTHON_TYPES[function])  # type: ignore[index]
    if isinstance(function, type) and issubclass(function, np.generic):
        return convert(writer, number, type_named(writer, Known(function)))
    if function is abs:
        return apply_operator(writer, "absolute", number)
    if function in _ROUNDINGS:
        if number.type.kind == "f" and number.constant is None:
            number = Scalar(f"{_ROUNDINGS[function]}({number.code})", number.type)
        return fold(writer, function, (number,)) or convert(writer, number, INT)
    if function in _TESTS:
        return replace(apply_ufunc(writer, _TESTS[function], number), type=BOOL)
    if function in _COMPLEX_MATHS:
        return Scalar(f"{_COMPLEX_MATHS[function]}({convert(writer, number, COMPLEX).code})", COMPLEX)
    if function in (cmath.phase, np.angle):
        number = writer.keep(convert(writer, number, COMPLEX) if function is cmath.phase else number)
        angle = apply_ufunc(writer, "arctan2", part_of(writer, number, "imag"), part_of(writer, number, "real"))
        return replace(angle, type=FLOAT) if function is cmath.phase else angle
    if function in (np.real, np.imag):
        return part_of(writer, number, function.__name__)
    if function is np.round:
        return apply_ufunc(writer, "positive" if number.type.is_integer else "rint", number)
    return None


def part_of(writer: Writer, number: Scalar, name: str) -> Scalar:
    """`name` is real or imag."""
    if number.type.kind == "c":
        return Scalar(f"{number.code}.{name}", number.type.real)
    return number if name == "real" else convert(writer, writer.constant(0), number.type)


def _maths(writer: Writer, function: Callable[..., Any], numbers: list[Scalar]) -> Scalar:
    name, on_infinity = _MATHS[function]

    def compute(operands: list[Scalar]) -> Scalar:
        return Scalar(f"{name}({', '.join(operand.code for operand in operands)})", FLOAT)

    if folded := fold(writer, function, tuple(numbers)):
        return folded
    # A copy of its own lasts as long as the result does.
    numbers = [writer.assign(writer.new_name("t"), number) for number in numbers]
    operands = [convert(writer, number, FLOAT) for number in numbers]
    if on_infinity:
        return check_maths(writer, compute, operands, on_infinity)
    if name in _BAD_OPERANDS:
        error = "OverflowError: math range error" if name == "exp" else "ValueError: math domain error"
        writer.check(_BAD_OPERANDS[name].format(operands[0].code), error)
    is_narrow = all(number.type.tag == "f4" for number in numbers)
    return replace(compute(operands), as_float32=compute(numbers).code if is_narrow else None)


def _local_array(writer: Writer, first_value: int | None, arguments: list[Value], keywords: dict[str, Value]) -> Part:
    names = ["shape", "dtype"] if first_value is not None else ["shape", "fill_value", "dtype"]
    given = dict(zip(names, arguments, strict=False)) | keywords
    fill = given.get("fill_value") if first_value is None else writer.constant(float(first_value))
    if (
        len(given) != len(arguments) + len(keywords)
        or "shape" not in given
        or set(given) - set(names)
        or not isinstance(fill, Scalar)
    ):
        writer.refuse(f"a local array is made from these alone: {', '.join(names)}")
    type = type_named(writer, given["dtype"]) if "dtype" in given else Type(fill.type.dtype)
    return make_local_array(writer, given["shape"], convert(writer, fill, type))
