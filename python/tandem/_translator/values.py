"""What a name or an expression stands for while a kernel is translated."""

from dataclasses import dataclass
from typing import TypeAlias

from .arguments import ArraySpec
from .bounds import Bounds
from .numbers import Interval, Type


@dataclass(frozen=True)
class Scalar:
    code: str
    """A C++ expression without effects."""
    type: Type
    bounds: Bounds | None = None
    """Of an integer, if more is known than its type says."""
    constant: object = None
    """Its value, if the text alone gives it."""
    as_python: Interval | None = None
    """Of one of NumPy's integers that is Python's on some path: what it can be there."""
    as_float32: str | None = None
    """A quicker way to it, if it is to be rounded to that anyway."""


@dataclass(frozen=True)
class Array:
    """An argument."""

    name: str
    spec: ArraySpec

    @property
    def type(self) -> Type:
        return self.spec.type

    @property
    def shape(self) -> tuple[int, ...]:
        return self.spec.shape


@dataclass(frozen=True)
class LocalArray:
    name: str
    type: Type
    shape: tuple[int, ...]
    bounds: Bounds | None = None
    """Of all the elements of one that stands for a tuple."""


@dataclass(frozen=True)
class Part:
    """An array with its first indices given, which are in range: none, or as in `row = a[i]`."""

    array: Array | LocalArray
    indices: tuple[Scalar, ...] = ()


@dataclass(frozen=True)
class Known:
    """A module, a function, a type, None or some such, which leaves no trace in the kernel."""

    thing: object


Value: TypeAlias = Scalar | Part | Known | tuple["Value", ...]
