"""The text of a kernel as it grows, and what is known at its end."""

import ast
import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NoReturn, TypeAlias

from .bounds import Bounds, Items, Residue
from .numbers import INT, Interval, Type, literal, type_of
from .source import Source
from .values import Array, Scalar, Value

Block: TypeAlias = list["str | Block"]

SITE_BITS = 16
"""A failing item returns the number of a check in so many bits, and above them an index that was out of range."""


@dataclass(frozen=True)
class State:
    """What holds at one place."""

    variables: dict[str, Value]
    items: Items
    facts: dict[str, Interval] = field(default_factory=dict)
    """What conditions have shown of expressions, by their code."""
    set_arrays: frozenset[Array] = frozenset()
    """Those of which the item has set its own element."""
    residues: frozenset[Residue] = frozenset()
    """Those that are 0 for every item that gets there."""
    is_for_all: bool = True
    """Every one of `items` gets there."""
    is_possible: bool = True
    """False if the shapes rule it out."""


@dataclass(frozen=True)
class Path:
    """One that leads to a meeting. What its variables need to get their types there goes into `moves`."""

    state: State
    moves: Block


@dataclass(frozen=True)
class Access:
    array: Array
    action: str
    """It is `read`, `write`, or how it accumulates: `sum`, `minimum`, `maximum` or `other`."""
    indices: tuple[Bounds, ...]
    """As they are written, so they may be negative or out of range."""
    state: State
    source: Source
    node: ast.stmt | ast.expr


@dataclass(frozen=True)
class Check:
    message: str
    """It starts with the name of the exception, and may have a place for the index."""
    place: str


@dataclass
class Records:
    """All that a loop's body adds to, and takes back if it has to be translated again."""

    declarations: dict[str, str] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    extents: dict[str, int] = field(default_factory=dict)
    """Those that the text uses, by the names of their parameters."""
    ends: list[State] = field(default_factory=list)
    """Where an item returns."""
    returns: list[Path] = field(default_factory=list)
    """Those of the helper functions that are being written."""
    shared_types: list[Type] = field(default_factory=list)
    """Those that were chosen where paths meet."""
    names_made: int = 0
    returns_index: bool = False

    def copy(self) -> "Records":
        return Records(**{name: copy.copy(value) for name, value in vars(self).items()})


def c_identifier(name: str) -> str:
    """Different names stay different, and end in an underscore, as no word of C++ or of the prelude does."""
    return (
        "".join(one if one.isascii() and one.isalnum() else f"_{ord(one):x}x" if one != "_" else "__" for one in name)
        + "_"
    )


def lines_of(block: Block, depth: int) -> Iterator[str]:
    for entry in block:
        if isinstance(entry, str):
            yield "    " * depth + entry
        else:
            yield from lines_of(entry, depth + 1)


class Writer:
    def __init__(self, source: Source, state: State, checks: bool) -> None:
        self.source = source
        self.node: ast.stmt | ast.expr = source.tree
        self.state = state
        self.block: Block = []
        self.records = Records()
        self.checks = checks
        #: Set for the items away from the ends of these axes, whose text drops what their indices decide.
        self.interior_axes: list[int] = []

    def refuse(self, message: str) -> NoReturn:
        raise self.source.error(self.node, message)

    @contextmanager
    def at(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        outer, self.node = self.node, node
        yield
        self.node = outer

    @contextmanager
    def into(self, block: Block, state: State) -> Iterator[None]:
        outer = self.block, self.state
        self.block, self.state = block, state
        yield
        self.block, self.state = outer

    def new_name(self, stem: str) -> str:
        self.records.names_made += 1
        return f"{stem}{self.records.names_made}"

    def constant(self, value: object) -> Scalar:
        type = type_of(value)
        assert type is not None
        bounds = Bounds.within((int(value),) * 2) if type.is_integer else None  # type: ignore[call-overload]
        return Scalar(literal(value, type), type, bounds, value)

    def keep(self, value: Scalar) -> Scalar:
        """The same, worked out now and only once."""
        if value.constant is not None or value.code.isidentifier():
            return value
        return self.assign(self.new_name("t"), value)

    def assign(self, name: str, value: Scalar) -> Scalar:
        bounds = self.bounds_of(value) if value.type.is_integer else None
        self.records.declarations[name] = f"{value.type.c_name} {name}{{}};"
        self.block.append(f"{name} = {value.code};")
        if any(name in code for code in self.state.facts):
            facts = {code: fact for code, fact in self.state.facts.items() if name not in code}
            self.state = replace(self.state, facts=facts)
        return replace(value, code=name, bounds=bounds)

    def bounds_of(self, value: Scalar, state: State | None = None) -> Bounds:
        """Of an integer or a boolean."""
        state = state or self.state
        bounds = value.bounds or Bounds.within(value.type.limits)
        return bounds.narrowed(state.facts.get(value.code, bounds.interval), state.items)

    def interval_of(self, value: Scalar) -> Interval:
        return self.bounds_of(value).interval

    def is_interior_index(self, value: Scalar) -> bool:
        return any(self.bounds_of(value).scales[axis] != 0 for axis in self.interior_axes)

    def extent(self, array: Array, axis: int) -> Scalar:
        name = f"{array.name}extent{axis}"
        size = self.records.extents[name] = array.shape[axis]
        return Scalar(name, INT, Bounds.within((size, size)))

    def check(self, has_failed: str, message: str) -> None:
        """The item goes on, which keeps its loop fit for vectors. So what follows must be harmless either way."""
        if self.checks and self.state.is_possible:
            self.block.append(f"fail_if({has_failed}, {self._add_check(message)}, failure);")

    def index_failure(self, index: str, message: str) -> str:
        """What an item returns for an index out of range."""
        self.records.returns_index = True
        return f"failed_at(failure, {self._add_check(message)}, {index})"

    def stop_after_failure(self) -> None:
        """Before what might never end with values that Python would not have gone on with."""
        self.block.append("if (failure != 0) return failure;")

    def _add_check(self, message: str) -> int:
        check = Check(message, self.source.place_of(self.node))
        if check not in self.records.checks:
            self.records.checks.append(check)
        if len(self.records.checks) >= 2**SITE_BITS:
            self.refuse("the kernel is too long")
        return self.records.checks.index(check) + 1
