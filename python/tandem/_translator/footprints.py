"""What a run of items touches of an array, in the forms that the runtime knows."""

from dataclasses import dataclass
from functools import reduce

from . import bounds as b
from .bounds import Bounds, Items
from .elements import is_own_element
from .races import places_of
from .values import Array
from .writer import Access


@dataclass(frozen=True)
class Footprint:
    """Its axes are in the runtime's order, from the fastest in memory to the slowest."""

    kind: str
    """It is `each`, `box` or `band`."""
    ranges: tuple[tuple[int, int], ...]
    """By axis: the halo before and after, or else the first index and the one past the last."""
    axis: int = 0
    scale: int = 0
    """Slice s of a band has the indices `scale * s + ranges[axis]` along that axis."""

    def __str__(self) -> str:
        if self.kind == "each":
            halo = ", ".join(f"-{before} to +{after}" for before, after in reversed(self.ranges))
            return (
                f"each item's own element, and a halo of {halo}"
                if any(map(any, self.ranges))
                else "each item's own element"
            )
        parts = [f"{first}:{last}" for first, last in self.ranges]
        if self.kind == "band":
            parts[self.axis] = f"{self.scale} * index + {parts[self.axis]}"
        return f"[{', '.join(reversed(parts))}]" + ("" if self.kind == "band" else " for any item")


def choose_item_order(accesses: list[Access], dimensions: int) -> tuple[int, ...]:
    """The items' axes from the slowest to the fastest, so that they go through the output as it lies in memory."""
    for access in sorted(accesses, key=lambda one: one.action == "read"):
        axes = [access.indices[axis].sole_axis for axis in access.array.spec.order]
        order = tuple(axis for axis in axes if axis is not None)
        if sorted(order) == list(range(dimensions)):
            return order
    return tuple(range(dimensions))


def footprint_of(
    array: Array, accesses: list[Access], items: Items, order: tuple[int, ...], may_have_halo: bool
) -> Footprint:
    axes = array.spec.order[::-1]
    found = [(places, access.state.items) for access in accesses if (places := places_of(access))]
    if not found:
        return Footprint("box", ((0, 0),) * len(axes))
    by_axis = [[(places[axis], reached) for places, reached in found] for axis in axes]
    sizes = [array.shape[axis] for axis in axes]
    box = [_past_end(reduce(b.hull, (place.interval for place, _ in paths))) for paths in by_axis]

    def offsets(paths: list[tuple[Bounds, Items]], scales: b.Scales) -> tuple[int, int]:
        return reduce(b.hull, (place.offsets_from(scales, reached) for place, reached in paths))

    if len(axes) == len(order):
        along = order[::-1]
        spans = [offsets(paths, Bounds.of_item(axis, 1).scales) for paths, axis in zip(by_axis, along, strict=True)]
        halo = tuple((max(-least, 0), max(most, 0)) for least, most in spans)
        fits = all(items[axis][1] < size for axis, size in zip(along, sizes, strict=True))
        is_narrow = 2 * sum(halo[-1]) < max(items[order[0]][1], 2)
        if fits and is_narrow and (may_have_halo or not any(map(any, halo))):
            return Footprint("each", halo)
    for number, paths in reversed(list(enumerate(by_axis))):
        scale = next((place.scales[order[0]] for place, _ in paths if place.scales[order[0]]), 0)
        x, y, z = (scale * (axis == order[0]) for axis in range(3))
        band = _past_end(offsets(paths, (x, y, z)))
        if scale != 0 and 2 * (band[1] - band[0]) <= max(sizes[number], 2):
            return Footprint("band", (*box[:number], band, *box[number + 1 :]), number, scale)
    return Footprint("box", tuple(box))


def _past_end(interval: tuple[int, int]) -> tuple[int, int]:
    return interval[0], interval[1] + 1


def needs_old_value(access: Access) -> bool:
    if access.action == "write":
        return False
    return not (access.array in access.state.set_arrays and is_own_element(access.indices, len(access.state.items)))
