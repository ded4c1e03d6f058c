"""The types of numbers, and how C++ spells them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

Interval = tuple[int, int]
"""Both ends are in it."""

_C_NAMES = {
    "b1": "bool",
    "f2": "float",
    "f4": "float",
    "f8": "double",
    "c8": "Complex<float>",
    "c16": "Complex<double>",
}
for _size in (1, 2, 4, 8):
    _C_NAMES |= {f"i{_size}": f"int{8 * _size}_t", f"u{_size}": f"uint{8 * _size}_t"}


@dataclass(frozen=True)
class Type:
    """One of NumPy's, or one of Python's own, which gives way to NumPy's in arithmetic."""

    dtype: np.dtype[Any]
    is_python: bool = False

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def tag(self) -> str:
        return f"{self.kind}{self.dtype.itemsize}"

    @property
    def c_name(self) -> str:
        """A float16 is a float that is rounded after each operation."""
        return _C_NAMES[self.tag]

    @property
    def stored_name(self) -> str:
        return "Half" if self.tag == "f2" else self.c_name

    @property
    def limits(self) -> Interval:
        if self.kind == "b":
            return 0, 1
        bits = 8 * self.dtype.itemsize
        return (0, 2**bits - 1) if self.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)

    @property
    def real(self) -> "Type":
        return Type(np.dtype(f"f{self.dtype.itemsize // 2}"), self.is_python) if self.kind == "c" else self

    @property
    def for_numpy(self) -> Any:
        """What stands for it where NumPy works out types."""
        return {"i": int, "f": float, "c": complex}.get(self.kind, self.dtype) if self.is_python else self.dtype

    def __str__(self) -> str:
        return {"b": "bool", "i": "int", "f": "float", "c": "complex"}[self.kind] if self.is_python else str(self.dtype)


BOOL, INT, FLOAT, COMPLEX = (Type(np.dtype(code), True) for code in ("?", "i8", "f8", "c16"))


def is_supported(dtype: np.dtype[Any]) -> bool:
    return Type(dtype).tag in _C_NAMES


def type_of(value: object) -> Type | None:
    if isinstance(value, np.generic):
        return Type(value.dtype) if is_supported(value.dtype) else None
    kinds = (bool, BOOL), (int, INT), (float, FLOAT), (complex, COMPLEX)
    return next((found for kind, found in kinds if isinstance(value, kind)), None)


def literal(value: Any, type: Type) -> str:
    if type.kind == "b":
        return "true" if value else "false"
    if type.kind == "c":
        return f"{type.c_name}{{{literal(value.real, type.real)}, {literal(value.imag, type.real)}}}"
    if type.is_integer:
        digits = f"{int(value)}LL" if abs(int(value)) < 2**63 else f"{int(value) % 2**64}ULL"
        return digits if type.tag == "i8" and 0 <= value < 2**63 else f"{type.c_name}({digits})"
    if not math.isfinite(value):
        return f"{type.c_name}(from_bits({int(np.float64(value).view(np.uint64))}ULL))"
    return f"{type.c_name}({float(value)!r})"
