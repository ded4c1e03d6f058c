"""What a translation depends on, apart from the function."""

from dataclasses import dataclass

from .numbers import Interval, Type


@dataclass(frozen=True)
class ArraySpec:
    type: Type
    shape: tuple[int, ...]
    order: tuple[int, ...]
    """Its axes, from the one that runs slowest in memory to the fastest."""
    first_position: int
    """That of the first argument that is this same array."""


@dataclass(frozen=True)
class NumberSpec:
    type: Type
    interval: Interval | None = None


@dataclass(frozen=True)
class Settings:
    """As `tandem.kernel` takes them."""

    checks: bool
    independent: bool
