"""A second text for the items away from the grid's edges, without the tests for those that slow its vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .source import KernelError
from .writer import Writer, lines_of

_WIDEST_MARGIN = 16


@dataclass(frozen=True)
class Interior:
    margins: list[int]
    """By axis."""
    writer: Writer
    """Its checks and extents are those of both texts."""


def write_interior(
    general: Writer, grid: tuple[int, ...], write: Callable[[Callable[[Writer], None]], Writer]
) -> Interior | None:
    """Nothing if it would gain nothing, or could give other results. `write` lets its argument prepare the writer."""

    def within(margins: list[int]) -> Interior | None:
        def prepare(writer: Writer) -> None:
            items = tuple((margin, extent - 1 - margin) for margin, extent in zip(margins, grid, strict=True))
            writer.state = replace(writer.state, items=items)
            writer.interior_axes = [axis for axis, margin in enumerate(margins) if margin]
            writer.records.checks = list(general.records.checks)
            writer.records.extents = dict(general.records.extents)
            writer.records.returns_index = general.records.returns_index

        try:
            writer = write(prepare)
        except KernelError:
            return None
        is_alike = writer.records.shared_types == general.records.shared_types
        return Interior(margins, writer) if is_alike and _length(writer) < _length(general) else None

    widest = [_WIDEST_MARGIN * (extent > 4 * _WIDEST_MARGIN) for extent in grid]
    found = within(widest) if any(widest) else None
    if not found:
        return None
    indices = [index for access in found.writer.records.accesses for index in access.indices]

    def reach(axis: int) -> int:
        offsets = (abs(offset) for index in indices if index.sole_axis == axis for offset in index.offsets)
        return max([1, *(offset for offset in offsets if offset <= _WIDEST_MARGIN)])

    return within([margin and reach(axis) for axis, margin in enumerate(widest)])


def _length(writer: Writer) -> int:
    return sum(map(len, lines_of(writer.block, 0)))
