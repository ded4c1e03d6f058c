"""Whether two items can meet at an element, and what follows from that."""

import itertools
from collections.abc import Iterator

from . import bounds as b
from .bounds import Bounds, Items
from .elements import Reduction, touched
from .paths import items_within
from .values import Array
from .writer import Access

_MOST_CELLS = 8
_ONLY_TOTALS = "items may share only a sum, a min or a max of numbers, in an array that they use for nothing else"


def find_reduction(array: Array, accesses: list[Access]) -> Reduction | None:
    """If items can meet in it, and do nothing with each element but accumulate in one way."""
    actions = {access.action for access in accesses}
    if not actions <= {"sum", "minimum", "maximum"} or array.type.kind == "b" or not find_meeting(accesses):
        return None
    uses = sorted(
        {(tuple(one.interval for one in place), access.action) for access in accesses if (place := places_of(access))}
    )
    cells = tuple(tuple(low for low, _ in place) for place, _ in uses)
    are_fixed = all(low == high for place, _ in uses for low, high in place)
    if are_fixed and len(set(cells)) == len(cells) <= _MOST_CELLS and array.type.kind != "c":
        return Reduction(tuple(action for _, action in uses), cells)
    return Reduction(tuple(actions), ()) if len(actions) == 1 else None


def find_meeting(accesses: list[Access]) -> Access | None:
    """A change to an element that another item may read."""
    changes, reads = ([one for one in accesses if one.action != action] for action in ("read", "write"))
    return next((change for change in changes for read in reads if _may_meet(change, read)), None)


def places_of(access: Access) -> list[Bounds]:
    """By axis. Empty if it is always out of range."""
    places = [touched(index, size) for index, size in zip(access.indices, access.array.shape, strict=True)]
    return [] if None in places else [place for place in places if place]


def _may_meet(one: Access, other: Access) -> bool:
    ones, others = places_of(one), places_of(other)
    if (
        not ones
        or not others
        or any(b.is_empty(b.common(a.interval, z.interval)) for a, z in zip(ones, others, strict=True))
    ):
        return False
    if _have_other_colours(ones, others, one.state.residues & other.state.residues):
        return False
    items = tuple(map(b.hull, one.state.items, other.state.items))
    told = {axis for axis, (low, high) in enumerate(items) if low == high}
    for first, second in zip(ones, others, strict=True):
        if first.scales == second.scales:
            told |= _axes_told_by(first.scales, b.hull(first.offsets, second.offsets), items)
    return len(told) < len(items)


def _have_other_colours(ones: list[Bounds], others: list[Bounds], residues: frozenset[b.Residue]) -> bool:
    """Whether two items that met there could not both have one of these residues, as in a red-black sweep."""
    distances = {
        axis: one.offsets[0] - other.offsets[0]
        for one, other in zip(ones, others, strict=True)
        if one.is_exact and other.is_exact and one.scales == other.scales
        for axis in range(3)
        if one.sole_axis == axis and one.scales[axis] == 1
    }
    for residue in residues:
        terms = [(axis, scale) for axis, scale in enumerate(residue.scales) if scale != 0]
        is_known = all(axis in distances for axis, _ in terms)
        if is_known and sum(scale * distances[axis] for axis, scale in terms) % residue.modulus != 0:
            return True
    return False


def _axes_told_by(scales: b.Scales, offsets: tuple[int, int], items: Items) -> set[int]:
    """Those of the item that can be read off such an index, as the digits can be off a number."""
    terms = sorted(((abs(scale), axis) for axis, scale in enumerate(scales) if scale != 0), reverse=True)
    told = set()
    for position, (scale, axis) in enumerate(terms):
        rest = sum(lesser * (items[along][1] - items[along][0]) for lesser, along in terms[position + 1 :])
        if scale <= rest + offsets[1] - offsets[0]:
            break
        told.add(axis)
    return told


def refuse_plain_races(accesses: list[Access]) -> None:
    """Raises KernelError for those that no condition and no data can keep apart."""
    plain = [one for one in accesses if one.state.is_for_all and all(index.is_dense for index in one.indices)]
    for write, other in itertools.product((one for one in plain if one.action != "read"), plain):
        if _may_meet(write, other) and (pair := next(_meetings(write, other), None)):
            first, second = (item[0] if len(item) == 1 else item for item in pair)
            what = "reads" if other.action == "read" else "sets too"
            advice = "use a second array" if write.action == "write" else _ONLY_TOTALS
            message = f"item {first} sets an element that item {second} {what}, in any order; {advice}"
            raise other.source.error(other.node, message)


def _meetings(one: Access, other: Access) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    def samples(items: Items) -> Iterator[tuple[int, ...]]:
        return itertools.product(
            *(sorted({low, min(low + 1, high), high}) if low <= high else () for low, high in items)
        )

    def elements(access: Access, item: tuple[int, ...]) -> list[tuple[int, int]]:
        at = tuple((index, index) for index in item)
        spans = [b.plus(b.span_of(index.scales, at), index.offsets) for index in access.indices]
        return [
            b.plus(span, (size, size)) if span[1] < 0 else span
            for span, size in zip(spans, access.array.shape, strict=True)
        ]

    for item in samples(one.state.items):
        own = elements(one, item)
        near = other.state.items
        for index, span in zip(other.indices, own, strict=True):
            near = items_within(index, span, near) if index.interval[1] >= 0 else near
        for second in samples(near):
            if second != item and not any(map(b.is_empty, map(b.common, own, elements(other, second)))):
                yield item, second
