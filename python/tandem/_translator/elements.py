"""The elements of arrays: their indices, and reading, setting and accumulating into them."""

import math
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from .bounds import Bounds, common, contains, hull, is_empty
from .conversions import convert, shared_type
from .numbers import INT, Type
from .values import Array, LocalArray, Part, Scalar, Value
from .writer import Access, Block, Writer

MOST_LOCAL_BYTES = 4096


@dataclass(frozen=True)
class Reduction:
    """An array that several items accumulate into. They add to totals apart, which are merged into it afterwards."""

    operations: tuple[str, ...]
    """One for each cell, or else one for all elements."""
    cells: tuple[tuple[int, ...], ...]
    """If only these few elements get anything, each has a total of its own, in a register. Otherwise empty."""

    @staticmethod
    def total_type(type: Type) -> Type:
        """Devices combine words, and a complex number's parts apart."""
        return Type(np.dtype(f"{type.real.kind}{max(type.real.dtype.itemsize, 4)}"))


def extents_of(writer: Writer, part: Part) -> tuple[Scalar, ...]:
    array = part.array
    axes = range(len(part.indices), len(array.shape))
    return tuple(
        writer.extent(array, axis) if isinstance(array, Array) else writer.constant(array.shape[axis]) for axis in axes
    )


def make_local_array(writer: Writer, shape: Value, fill: Scalar) -> Part:
    extents = [
        one.constant if isinstance(one, Scalar) else None for one in (shape if isinstance(shape, tuple) else (shape,))
    ]
    sizes = tuple(int(extent) for extent in extents if isinstance(extent, int | np.integer) and extent > 0)
    if not 0 < len(sizes) == len(extents):
        writer.refuse("the shape of a local array must be made of constants above 0")
    if math.prod(sizes) * fill.type.dtype.itemsize > MOST_LOCAL_BYTES:
        writer.refuse(f"a local array may take {MOST_LOCAL_BYTES} bytes at most")
    name = writer.new_name("local")
    writer.records.declarations[name] = f"{fill.type.c_name} {name}[{math.prod(sizes)}];"
    writer.block.append(f"for (auto& element : {name}) element = {writer.keep(fill).code};")
    return Part(LocalArray(name, fill.type, sizes))


def as_local_array(writer: Writer, table: Value) -> Part:
    """A tuple, which may be of tuples, for an index that is known only as the kernel runs."""
    shape, values = [], [table]
    while values and all(isinstance(one, tuple) for one in values):
        rows = [one for one in values if isinstance(one, tuple)]
        shape.append(len(rows[0]))
        values = [one for row in rows for one in row] if all(len(row) == shape[-1] for row in rows) else []
    numbers = [value for value in values if isinstance(value, Scalar)]
    if not 0 < len(numbers) == len(values):
        writer.refuse("this needs a tuple of numbers, or of such tuples that are equally long")
    known = [(one, writer.bounds_of(one) if one.type.is_integer else None) for one in numbers]
    type = shared_type(writer, known)
    codes = [convert(writer, number, type).code for number in numbers]
    name = writer.new_name("table")
    writer.records.declarations[name] = f"{type.c_name} {name}[{len(codes)}];"
    writer.block.extend(f"{name}[{index}] = {code};" for index, code in enumerate(codes))
    intervals = [bounds.interval for _, bounds in known if bounds]
    bounds = Bounds.within(reduce(hull, intervals)) if type.is_integer and len(intervals) == len(known) else None
    return Part(LocalArray(name, type, tuple(shape), bounds))


def index_into(writer: Writer, part: Part, given: Value) -> Part:
    indices = given if isinstance(given, tuple) else (given,)
    if len(part.indices) + len(indices) > len(part.array.shape):
        writer.refuse(f"too many indices for an array of {len(part.array.shape) - len(part.indices)} dimensions")
    for index in indices:
        if not isinstance(index, Scalar) or not index.type.is_integer:
            writer.refuse(
                "an index must be an integer" + (f", and this is a {index.type}" if isinstance(index, Scalar) else "")
            )
        part = Part(part.array, (*part.indices, _in_range(writer, index, part)))
    return part


def _in_range(writer: Writer, index: Scalar, part: Part) -> Scalar:
    """Its code is from 0 up to the extent. Its bounds stay those of the index as it was written."""
    bounds = writer.bounds_of(index)
    axis = len(part.indices)
    size = part.array.shape[axis]
    code = index.code if index.type.tag == "i8" else f"int64_t({index.code})"
    if not contains((0, size - 1), bounds.interval) and writer.state.is_possible:
        given, extent = writer.keep(Scalar(code, INT)).code, extents_of(writer, part)[0].code
        wrapped = f"({given} < 0 ? {given} + {extent} : {given})" if bounds.interval[0] < 0 else given
        if contains((-size, size - 1), bounds.interval) or not writer.checks:
            return Scalar(writer.keep(Scalar(wrapped, INT)).code, INT, bounds)
        # One comparison lets the usual index pass.
        code = writer.assign(writer.new_name("t"), Scalar(given, INT)).code
        failure = writer.index_failure(given, f"IndexError: index {{index}} is out of bounds for axis {axis}")
        is_outside = f"uint64_t({code}) >= uint64_t({extent})"
        rarely: Block = [f"{code} = {wrapped};", f"if ({is_outside}) return {failure};"]
        writer.block += [f"if (__builtin_expect({is_outside}, 0)) {{", rarely, "}"]
    return Scalar(code, INT, bounds)


def touched(index: Bounds, size: int) -> Bounds | None:
    """The places that an index as it is written can come to, or nothing if it is always out of range."""
    if index.interval[1] < 0:
        index = index + Bounds.within((size, size))
    elif index.interval[0] < 0:
        index = Bounds.within((0, size - 1))
    interval = common(index.interval, (0, size - 1))
    return None if is_empty(interval) else replace(index, interval=interval)


def is_own_element(indices: tuple[Bounds, ...], dimensions: int) -> bool:
    """Whether they are the item's own, in some order."""
    axes = {index.sole_axis for index in indices if index.offsets == (0, 0) and max(index.scales) == 1}
    return len(indices) == dimensions and axes == set(range(dimensions))


class Elements:
    """Reads and writes through the views `<name>in` and `<name>out`, and notes each access."""

    def __init__(self, writer: Writer, reductions: dict[Array, Reduction]) -> None:
        self._writer = writer
        self._reductions = reductions

    def read(self, element: Part, action: str = "read") -> Scalar:
        self._note(element, action)
        type = element.array.type
        bounds = element.array.bounds if isinstance(element.array, LocalArray) else None
        code = self._spelled(element, "in")
        return self._writer.keep(Scalar(f"float({code})" if type.tag == "f2" else code, type, bounds))

    def write(self, element: Part, value: Scalar, action: str = "write") -> None:
        if isinstance(element.array, LocalArray) and element.array.name.startswith("table"):
            self._writer.refuse("a tuple cannot be changed")
        code = convert(self._writer, value, element.array.type).code
        self._note(element, action)
        self._writer.block.append(f"{self._spelled(element, 'out')} = {code};")

    def is_reduced(self, element: Part) -> bool:
        return isinstance(element.array, Array) and element.array in self._reductions

    def add_to_total(self, element: Part, operation: str, value: Scalar) -> None:
        writer, array = self._writer, element.array
        assert isinstance(array, Array)
        reduction = self._reductions[array]
        if not writer.state.is_possible:
            return
        if operation in ("add", "subtract") and array.type.is_integer and value.type.kind in "fc":
            writer.refuse(f"several items add to this array of {array.type}, so what they add must be an integer")
        total, sign = Reduction.total_type(array.type), "-" if operation == "subtract" else ""
        value = writer.keep(convert(writer, value, array.type))
        indices = [
            touched(writer.bounds_of(index), size) for index, size in zip(element.indices, array.shape, strict=True)
        ]
        if None in indices:
            return
        for number, suffix in enumerate((".real", ".imag") if array.type.kind == "c" else ("",)):
            code = f"{total.c_name}({sign}{total.c_name}({value.code}{suffix}))"
            if reduction.cells:
                cell = reduction.cells.index(tuple(index.interval[0] for index in indices if index))
                writer.block.append(f"{array.name}total{cell}.add({code});")
            else:
                place = self._offset(element, array.spec.order)
                writer.block.append(
                    f"{array.name}total0.add({f'2 * ({place}) + {number}' if suffix else place}, {code});"
                )

    def _note(self, element: Part, action: str) -> None:
        writer, array = self._writer, element.array
        if not isinstance(array, Array) or not writer.state.is_possible:
            return
        indices = tuple(index.bounds or Bounds.within(INT.limits) for index in element.indices)
        is_own = is_own_element(indices, len(writer.state.items))
        writer.records.accesses.append(Access(array, action, indices, writer.state, writer.source, writer.node))
        if is_own and action == "write":
            writer.state = replace(writer.state, set_arrays=writer.state.set_arrays | {array})

    def _spelled(self, element: Part, view: str) -> str:
        array = element.array
        if isinstance(array, LocalArray):
            return f"{array.name}[{self._offset(element, tuple(range(len(array.shape))))}]"
        if not self._writer.state.is_possible:
            return f"unreachable<{array.type.stored_name}>()"
        codes = ", ".join(element.indices[axis].code for axis in reversed(array.spec.order))
        return f"{array.name}{view}[{codes}]" if len(array.shape) == 1 else f"{array.name}{view}({codes})"

    def _offset(self, element: Part, order: tuple[int, ...]) -> str:
        code = element.indices[order[0]].code
        for axis in order[1:]:
            code = (
                f"({code}) * {extents_of(self._writer, Part(element.array))[axis].code} + {element.indices[axis].code}"
            )
        return code
