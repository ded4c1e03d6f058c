"""What is known of an integer."""

from dataclasses import dataclass, replace

from .numbers import Interval

Items = tuple[Interval, ...]
"""The indices that the items have at some place in a kernel, by axis."""

Scales = tuple[int, int, int]
NO_SCALES = (0, 0, 0)


def hull(one: Interval, other: Interval) -> Interval:
    return min(one[0], other[0]), max(one[1], other[1])


def common(one: Interval, other: Interval) -> Interval:
    return max(one[0], other[0]), min(one[1], other[1])


def is_empty(interval: Interval) -> bool:
    return interval[0] > interval[1]


def contains(outer: Interval, inner: Interval) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def plus(one: Interval, other: Interval) -> Interval:
    return one[0] + other[0], one[1] + other[1]


def times(one: Interval, other: Interval) -> Interval:
    products = [left * right for left in one for right in other]
    return min(products), max(products)


def span_of(scales: tuple[int, ...], items: Items) -> Interval:
    """That of the sum of each scale times its index."""
    total = (0, 0)
    for scale, indices in zip(scales, items, strict=False):
        total = plus(total, times((scale, scale), indices))
    return total


@dataclass(frozen=True)
class Residue:
    """It is the item's indices times `scales`, plus `offset`, modulo `modulus`."""

    scales: Scales
    offset: int
    modulus: int


@dataclass(frozen=True)
class Bounds:
    """It is within `interval`, and is the item's indices times `scales` plus something within `offsets`."""

    interval: Interval
    offsets: Interval
    scales: Scales = NO_SCALES
    is_dense: bool = False
    """Each item that gets there has it take every one of the offsets."""
    residue: Residue | None = None

    @staticmethod
    def within(interval: Interval) -> "Bounds":
        return Bounds(interval, interval, NO_SCALES, interval[0] == interval[1])

    @staticmethod
    def of_item(axis: int, extent: int) -> "Bounds":
        return Bounds((0, extent - 1), (0, 0), (int(axis == 0), int(axis == 1), int(axis == 2)), True)

    @property
    def is_exact(self) -> bool:
        return self.offsets[0] == self.offsets[1]

    @property
    def sole_axis(self) -> int | None:
        axes = [axis for axis, scale in enumerate(self.scales) if scale != 0]
        return axes[0] if len(axes) == 1 else None

    def narrowed(self, interval: Interval, items: Items) -> "Bounds":
        """Where that leaves nothing, no item gets there, and it stays as it is."""
        found = common(common(self.interval, interval), plus(span_of(self.scales, items), self.offsets))
        if is_empty(found):
            return self
        return replace(self, interval=found, offsets=found if self.scales == NO_SCALES else self.offsets)

    def offsets_from(self, scales: Scales, items: Items) -> Interval:
        """The offsets that it would have with other scales."""
        rest = tuple(own - other for own, other in zip(self.scales, scales, strict=True))
        by_interval = plus(self.interval, times((-1, -1), span_of(scales, items)))
        return common(plus(self.offsets, span_of(rest, items)), by_interval) if any(rest) else self.offsets

    def __add__(self, other: "Bounds") -> "Bounds":
        x, y, z = (one + two for one, two in zip(self.scales, other.scales, strict=True))
        is_dense = self.is_dense and other.is_dense and (self.is_exact or other.is_exact)
        return Bounds(plus(self.interval, other.interval), plus(self.offsets, other.offsets), (x, y, z), is_dense)

    def __mul__(self, other: "Bounds") -> "Bounds":
        varying, fixed = (self, other) if other.interval[0] == other.interval[1] else (other, self)
        interval = times(self.interval, other.interval)
        if fixed.interval[0] != fixed.interval[1]:
            return Bounds.within(interval)
        x, y, z = (scale * fixed.interval[0] for scale in varying.scales)
        is_dense = varying.is_dense and (varying.is_exact or abs(fixed.interval[0]) == 1)
        return Bounds(interval, times(varying.offsets, fixed.interval), (x, y, z), is_dense)

    def __neg__(self) -> "Bounds":
        return self * Bounds.within((-1, -1))


def remainder(number: Bounds, divisors: Interval) -> Bounds:
    """For divisors that are not negative."""
    if number.interval[0] >= 0 and number.interval[1] < divisors[0]:
        return number
    is_known = number.is_exact and divisors[0] == divisors[1] > 0
    residue = Residue(number.scales, number.offsets[0], divisors[0]) if is_known else None
    return replace(Bounds.within((0, max(divisors[1] - 1, 0))), residue=residue)


def between(low: Bounds, high: Bounds, items: Items) -> Bounds:
    """Of something that is at least `low` and at most `high`."""
    scales = low.scales if low.scales != NO_SCALES else high.scales
    interval = (low.interval[0], max(low.interval[0], high.interval[1]))
    least, most = low.offsets_from(scales, items)[0], high.offsets_from(scales, items)[1]
    return Bounds(interval, (least, max(least, most)), scales)


def extreme(pick: object, one: Bounds, other: Bounds, items: Items) -> Bounds:
    """Of the `min` or the `max` of two."""
    choose = min if pick is min else max
    scales = one.scales if one.scales != NO_SCALES else other.scales

    def each_end(first: Interval, second: Interval) -> Interval:
        return choose(first[0], second[0]), choose(first[1], second[1])

    offsets = each_end(one.offsets_from(scales, items), other.offsets_from(scales, items))
    return Bounds(each_end(one.interval, other.interval), offsets, scales)


def either(paths: list[tuple[Bounds, Items]]) -> Bounds:
    """Of something that has come by one of these paths."""
    first, items = paths[0]
    if all(bounds == first for bounds, _ in paths):
        return first
    scales = next((bounds.scales for bounds, _ in paths if bounds.scales != NO_SCALES), NO_SCALES)
    interval, offsets = first.interval, first.offsets_from(scales, items)
    for bounds, items in paths[1:]:
        interval, offsets = hull(interval, bounds.interval), hull(offsets, bounds.offsets_from(scales, items))
    return Bounds(interval, offsets, scales)


def widened(before: Bounds, after: Bounds, limits: Interval) -> Bounds:
    """What has grown in one turn of a loop may grow without end."""
    has_same_form = after.scales == before.scales and contains(before.offsets, after.offsets)
    if has_same_form and contains(before.interval, after.interval):
        residue = before.residue if before.residue == after.residue else None
        return replace(before, is_dense=before.is_dense and after.is_dense, residue=residue)
    low, high = before.interval
    return Bounds.within(
        (low if low <= after.interval[0] else limits[0], high if high >= after.interval[1] else limits[1])
    )
