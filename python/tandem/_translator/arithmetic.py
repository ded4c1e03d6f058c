"""Operators and NumPy's functions, with the meaning that they have for Python's numbers and for NumPy's."""

import ast
import operator
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import bounds as b
from .bounds import Bounds
from .conversions import convert, is_huge, python_hull, python_interval, rounded, shared_type, truth
from .numbers import BOOL, COMPLEX, FLOAT, INT, Type, type_of
from .values import Scalar
from .writer import Writer

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder", ast.Pow: "power", ast.LShift: "left_shift", ast.RShift: "right_shift",
    ast.BitAnd: "bitwise_and", ast.BitOr: "bitwise_or", ast.BitXor: "bitwise_xor", ast.USub: "negative",
    ast.UAdd: "positive", ast.Invert: "invert", ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater",
    ast.GtE: "greater_equal", ast.Eq: "equal", ast.NotEq: "not_equal",
}  # fmt: skip
COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!="}
_PYTHON_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "floor_divide": operator.floordiv, "remainder": operator.mod, "power": operator.pow,
    "left_shift": operator.lshift, "right_shift": operator.rshift, "bitwise_and": operator.and_,
    "bitwise_or": operator.or_, "bitwise_xor": operator.xor, "negative": operator.neg, "positive": operator.pos,
    "invert": operator.invert, "absolute": operator.abs, "less": operator.lt, "less_equal": operator.le,
    "greater": operator.gt, "greater_equal": operator.ge, "equal": operator.eq, "not_equal": operator.ne,
}  # fmt: skip

C_MATHS = {name: name for name in ("cbrt", "sqrt", "exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "fabs")}
C_MATHS |= {name: name for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")}
C_MATHS |= {f"arc{name}": f"a{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh", "tan2")}
C_MATHS |= {name: name for name in ("hypot", "copysign", "fmod", "fmin", "fmax", "rint", "floor", "ceil", "trunc")}

# By the kinds that a form is for, and then by NumPy's name for the function.
_FORMS: dict[str, dict[str, str]] = {
    "biufc": {
        "add": "{} + {}", "multiply": "{} * {}", "positive": "{}", "square": "{0} * {0}", "conjugate": "conjugate({})",
        "isnan": "{0} != {0}", "isinf": "is_infinite({})", "isfinite": "({0} == {0}) & !is_infinite({0})",
        "absolute": "absolute({})",
    },
    "iufc": {"subtract": "{} - {}", "negative": "-{}", "power": "power({}, {})"},
    "biu": {
        "bitwise_and": "{} & {}", "bitwise_or": "{} | {}", "bitwise_xor": "{} ^ {}", "floor": "{}", "ceil": "{}",
        "trunc": "{}", "fmin": "minimum({}, {})", "fmax": "maximum({}, {})",
    },
    "biuf": {"minimum": "minimum({}, {})", "maximum": "maximum({}, {})"},
    "iuf": {"floor_divide": "floor_divide({}, {})", "remainder": "modulo({}, {})", "sign": "sign({})"},
    "b": {"invert": "!{}"},
    "iu": {
        "invert": "~{}", "left_shift": "shift_left({}, {})", "right_shift": "shift_right({}, {})",
        "fmod": "truncated_rest({}, {})",
    },
    "fc": {"divide": "{} / {}", "reciprocal": "reciprocal({})"},
    "f": {name: f"{function}({'{}, {}' if getattr(np, name).nin == 2 else '{}'})" for name, function in C_MATHS.items()}
    | {
        "signbit": "copysign(1.0, double({})) < 0", "deg2rad": "radians({})", "radians": "radians({})",
        "rad2deg": "degrees({})", "degrees": "degrees({})",
    },
    "c": {name: f"{name}({{}})" for name in ("exp", "log", "sqrt", "sin", "cos")},
}  # fmt: skip
_LOGICAL = {"logical_and": "{} & {}", "logical_or": "{} | {}", "logical_xor": "{} != {}", "logical_not": "!{}"}


def apply_operator(writer: Writer, name: str, *operands: Scalar) -> Scalar:
    """`name` is NumPy's."""
    if folded := fold(writer, _PYTHON_OPERATORS[name], operands):
        return folded
    if all(operand.type.is_python for operand in operands):
        return _python_operator(writer, name, operands)
    return _held_to_python(writer, name, operands, apply_ufunc(writer, name, *operands))


def apply_wrapping(writer: Writer, name: str, one: Scalar, other: Scalar) -> Scalar:
    """For Python's integers, of whose result only the low 64 bits count."""
    if one.constant is not None and other.constant is not None:
        return apply_operator(writer, name, one, other)
    if name == "left_shift":
        other = convert(writer, other, INT)
    operands = [
        writer.constant((number.constant + 2**63) % 2**64 - 2**63) if isinstance(number.constant, int) else number
        for number in (one, other)
    ]
    return _python_integer(writer, name, operands, may_wrap=True)


def _held_to_python(writer: Writer, name: str, operands: tuple[Scalar, ...], result: Scalar) -> Scalar:
    """On a path where all the operands are Python's, the result must not wrap round."""
    intervals = [python_interval(writer, operand) for operand in operands]
    if None in intervals or not result.type.is_integer or result.type.dtype == INT.dtype:
        return result
    exact = _bounds_after(writer, name, [Scalar("", INT, Bounds.within(one)) for one in intervals if one])
    if exact and not b.contains(result.type.limits, exact.interval):
        writer.refuse(f"this is done with an int on one path and a {result.type} on another; use one of them on both")
    return replace(result, as_python=exact.interval if exact else result.type.limits)


def fold(writer: Writer, function: Callable[..., Any], operands: tuple[Scalar, ...]) -> Scalar | None:
    """Nothing unless all are constants and that goes well. An item that gets there then meets the error."""
    constants = [operand.constant for operand in operands]
    is_endless = function in (operator.pow, operator.lshift) and isinstance(constants[1], int) and constants[1] > 2**12
    if is_endless or any(constant is None for constant in constants):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = function(*constants)
    except (ArithmeticError, ValueError, TypeError):
        return None
    return writer.constant(result) if type_of(result) else None


def apply_ufunc(writer: Writer, name: str, *operands: Scalar) -> Scalar:
    ufunc = getattr(np, name)
    if len(operands) != ufunc.nin:
        writer.refuse(f"{name} takes {ufunc.nin} numbers here, and no output")
    if name in _LOGICAL:
        return rounded(_LOGICAL[name].format(*map(truth, operands)), Type(np.dtype(bool)))
    if name in COMPARISONS and all(operand.type.kind in "biu" for operand in operands):
        return _compare_integers(writer, name, operands, Type(np.dtype(bool)))
    try:
        *inputs, output = ufunc.resolve_dtypes((*(operand.type.for_numpy for operand in operands), None))
    except (TypeError, ValueError):
        writer.refuse(f"NumPy has no {name} of {' and '.join(str(operand.type) for operand in operands)}")
    given = [convert(writer, operand, Type(dtype)) for operand, dtype in zip(operands, inputs, strict=True)]
    if name == "power" and given[1].type.kind == "i" and writer.interval_of(given[1])[0] < 0:
        writer.check(f"{given[1].code} < 0", "ValueError: NumPy's integers have no negative powers")
    return _compute(writer, name, given, Type(output))


def _compute(writer: Writer, name: str, operands: list[Scalar], result: Type) -> Scalar:
    """The operands have the types that it is done in."""
    type = operands[0].type
    if name == "power" and operands[1].constant in (1, 2):
        name, operands = "positive" if operands[1].constant == 1 else "square", operands[:1]
    form = next((forms[name] for kinds, forms in _FORMS.items() if type.kind in kinds and name in forms), None)
    if name in COMPARISONS and (type.kind != "c" or name in ("equal", "not_equal")):
        form = f"{{}} {COMPARISONS[name]} {{}}"
    if form is None:
        writer.refuse(f"a kernel has no {name} of {type}")
    if "{0}" in form:
        operands = [writer.keep(operands[0])]
    exact = _bounds_after(writer, name, operands) if result.is_integer else None
    bounds = exact if exact and b.contains(result.limits, exact.interval) else None
    codes = [operand.code for operand in operands]
    if type.is_integer and name in ("floor_divide", "remainder"):
        (least, most), (least_divisor, _) = map(writer.interval_of, operands)
        form = ("{} / {}" if name == "floor_divide" else "{} % {}") if least >= 0 and least_divisor > 0 else form
        if name == "remainder" and 0 <= least <= most < least_divisor and writer.is_interior_index(operands[0]):
            form = "{}"
    if type.is_integer and not bounds and name in ("add", "subtract", "multiply", "negative", "square"):
        # Signed numbers may not wrap round in C++.
        unsigned = "uint64_t" if type.dtype.itemsize == 8 else "uint32_t"
        return Scalar(f"{result.c_name}({form.format(*(f'{unsigned}({code})' for code in codes))})", result)
    return replace(rounded(form.format(*codes), result), bounds=bounds)


def _bounds_after(writer: Writer, name: str, operands: list[Scalar]) -> Bounds | None:
    """Those of the true result, which may not fit the type."""
    if not all(operand.type.is_integer for operand in operands):
        return None
    one, other = writer.bounds_of(operands[0]), writer.bounds_of(operands[-1])
    (low, high), (other_low, other_high) = one.interval, other.interval
    match name:
        case "add":
            return one + other
        case "subtract":
            return one + -other
        case "multiply" | "square":
            return one * other
        case "positive":
            return one
        case "negative":
            return -one
        case "invert":
            return -one + Bounds.within((-1, -1))
        case "absolute":
            return one if low >= 0 else Bounds.within((0, max(-low, high)))
        case "minimum" | "maximum":
            return b.extreme(min if name == "minimum" else max, one, other, writer.state.items)
        case "remainder" if other_low >= 0:
            return b.remainder(one, other.interval)
        case "floor_divide" if other_low > 0:
            quotients = [number // divisor for number in one.interval for divisor in other.interval]
            return Bounds.within((min(quotients), max(quotients)))
        case "bitwise_and" if other_low == other_high >= 0 and other_low & (other_low + 1) == 0:
            return b.remainder(one, (other_low + 1, other_low + 1))
        case "bitwise_and" if max(low, other_low) >= 0:
            return Bounds.within((0, min(most for least, most in (one.interval, other.interval) if least >= 0)))
        case "bitwise_or" | "bitwise_xor" if min(low, other_low) >= 0:
            return Bounds.within((0, 2 ** max(high, other_high).bit_length() - 1))
        case "right_shift" if other_low >= 0 and low >= 0:
            return Bounds.within((low >> min(other_high, 64), high >> min(other_low, 64)))
        case "left_shift" if other_low >= 0 and other_high < 64:
            return one * Bounds.within((2**other_low, 2**other_high))
    return None


def _compare_integers(writer: Writer, name: str, operands: tuple[Scalar, ...], result: Type) -> Scalar:
    """By their true values, whatever their types."""
    intervals = [writer.interval_of(operand) for operand in operands]
    one, other = (f"uint64_t({operand.code})" if is_huge(operand) else operand.code for operand in operands)
    types = [operand.type for operand in operands if operand.constant is None] + [INT, Type(np.dtype(np.uint64))]
    for type in types:
        if all(b.contains(type.limits, interval) for interval in intervals):
            return Scalar(f"({type.c_name}({one}) {COMPARISONS[name]} {type.c_name}({other}))", result)
    return Scalar(f"(compare({one}, {other}) {COMPARISONS[name]} 0)", result)


def _python_operator(writer: Writer, name: str, given: tuple[Scalar, ...]) -> Scalar:
    type = shared_type(writer, [(operand, None) for operand in given])
    if name in COMPARISONS and type.kind in "bi":
        return _compare_integers(writer, name, given, BOOL)
    if type == BOOL and not name.startswith("bitwise"):
        type = INT
    has_fraction = name == "divide" or (name == "power" and type == INT and writer.interval_of(given[1])[1] < 0)
    type = FLOAT if type == INT and has_fraction else type
    operands = [convert(writer, operand, type) for operand in given]
    if name in ("divide", "floor_divide", "remainder") and _may_be_zero(writer, given[1]):
        operands[1] = writer.keep(operands[1])
        writer.check(f"!{truth(operands[1])}", "ZeroDivisionError: division by zero")
    if type == INT:
        return _python_integer(writer, name, operands)
    if name == "power" and type == FLOAT:
        operands = list(map(writer.keep, operands))
        writer.check(
            f"({operands[0].code} == 0) & ({operands[1].code} < 0)", "ZeroDivisionError: a negative power of 0"
        )
        return check_maths(writer, lambda kept: _compute(writer, name, kept, type), operands, "OverflowError")
    return _compute(
        writer,
        name,
        operands,
        BOOL if name in COMPARISONS else FLOAT if (name, type) == ("absolute", COMPLEX) else type,
    )


def _may_be_zero(writer: Writer, value: Scalar) -> bool:
    return b.contains(writer.interval_of(value), (0, 0)) if value.type.kind in "bi" else not value.constant


def _python_integer(writer: Writer, name: str, operands: list[Scalar], may_wrap: bool = False) -> Scalar:
    """Python's integers have no limit, so one that leaves 64 bits is an error and no wrong result."""
    if name in ("power", "left_shift", "right_shift") and writer.interval_of(operands[1])[0] < 0:
        what = "power of an integer is a float; make the base one" if name == "power" else "shift count"
        writer.check(f"{operands[1].code} < 0", f"ValueError: a negative {what}")
    exact = _bounds_after(writer, name, operands)
    may_grow = name in ("add", "subtract", "multiply", "negative", "absolute", "power", "left_shift", "floor_divide")
    if may_grow and not may_wrap and not (exact and b.contains(INT.limits, exact.interval)):
        operands = [writer.keep(operand) for operand in operands]
        codes = ", ".join(operand.code for operand in operands)
        writer.check(
            f"{name}_overflows({codes})",
            "OverflowError: an int does not fit 64 bits, where a numpy.uint64 would wrap round",
        )
    return _compute(writer, name, operands, INT)


def check_maths(
    writer: Writer, compute: Callable[[list[Scalar]], Scalar], given: list[Scalar], on_infinity: str
) -> Scalar:
    """As the module `math` does, it raises where a function makes a NaN or an infinity that it was not given."""
    operands = [writer.keep(operand) for operand in given]
    result = writer.keep(compute(operands))
    were_numbers = " & ".join(f"({operand.code} == {operand.code})" for operand in operands)
    were_finite = " & ".join(f"!is_infinite({operand.code})" for operand in operands)
    writer.check(f"({result.code} != {result.code}) & {were_numbers}", "ValueError: math domain error")
    reason = "range" if on_infinity == "OverflowError" else "domain"
    writer.check(f"is_infinite({result.code}) & {were_finite}", f"{on_infinity}: math {reason} error")
    return result


def extreme(writer: Writer, pick: Callable[..., Any], one: Scalar, other: Scalar) -> Scalar:
    """As `min` or `max`, which keep the first unless the second is beyond it."""
    if folded := fold(writer, pick, (one, other)):
        return folded
    type = shared_type(
        writer, [(value, writer.bounds_of(value) if value.type.is_integer else None) for value in (one, other)]
    )
    if type.kind == "c":
        writer.refuse("complex numbers have no order")
    as_python = python_hull([python_interval(writer, one), python_interval(writer, other)], type)
    one, other = convert(writer, one, type), convert(writer, other, type)
    code = f"{'Minimum' if pick is min else 'Maximum'}{{}}({one.code}, {other.code})"
    if not type.is_integer:
        return Scalar(code, type)
    for low, high in (one, other), (other, one):
        if writer.interval_of(low)[1] <= writer.interval_of(high)[0] and any(
            map(writer.is_interior_index, (low, high))
        ):
            code = low.code if pick is min else high.code
    bounds = b.extreme(pick, writer.bounds_of(one), writer.bounds_of(other), writer.state.items)
    return Scalar(code, type, bounds, as_python=as_python)
