"""What is known where paths part at a condition, and where they meet again."""

from dataclasses import replace

from . import bounds as b
from .bounds import Bounds
from .conversions import HUGE, convert, is_huge, python_hull, python_interval, shared_type
from .numbers import INT, Interval
from .values import Part, Scalar, Value
from .writer import Path, State, Writer

OPPOSITES = {"less": "greater_equal", "greater": "less_equal", "equal": "not_equal"}
OPPOSITES |= {opposite: name for name, opposite in OPPOSITES.items()}
_MIRRORED = {"less": "greater", "greater": "less", "less_equal": "greater_equal", "greater_equal": "less_equal"}


def supposing(writer: Writer, state: State, comparison: str, left: Scalar, right: Scalar) -> State:
    """The state if this comparison of integers holds."""
    is_told_by_items, before = False, state
    for value, relation, other in (left, comparison, right), (right, _MIRRORED.get(comparison, comparison), left):
        bounds, limit = writer.bounds_of(value, before), writer.bounds_of(other, before).interval
        interval = _left_by(relation, bounds.interval, limit)
        if b.is_empty(interval):
            return replace(state, is_possible=False)
        if bounds.residue and interval[0] == interval[1]:
            residue = replace(bounds.residue, offset=bounds.residue.offset - interval[0])
            state = replace(state, residues=state.residues | {residue})
        items = items_within(bounds, interval, state.items)
        has_hole = relation == "not_equal" and interval[0] <= limit[0] <= interval[1]
        is_told_by_items |= (
            bounds.is_exact and limit[0] == limit[1] and sum(map(bool, bounds.scales)) <= 1 and not has_hole
        )
        if any(map(b.is_empty, items)):
            return replace(state, is_possible=False)
        state = replace(
            state, items=items, facts=state.facts | {value.code: interval} if value.constant is None else state.facts
        )
    return replace(state, is_for_all=state.is_for_all and is_told_by_items)


def _left_by(relation: str, interval: Interval, limit: Interval) -> Interval:
    low, high = interval
    if relation == "not_equal":
        return low + (limit == (low, low)), high - (limit == (high, high))
    if relation in ("less", "less_equal", "equal"):
        high = min(high, limit[1] - (relation == "less"))
    if relation in ("greater", "greater_equal", "equal"):
        low = max(low, limit[0] + (relation == "greater"))
    return low, high


def items_within(bounds: Bounds, interval: Interval, items: b.Items) -> b.Items:
    """Those for which it can be within `interval`."""
    axis = bounds.sole_axis
    if axis is None:
        return items
    scale = bounds.scales[axis]
    low, high = b.times(b.plus(interval, (-bounds.offsets[1], -bounds.offsets[0])), (1, 1) if scale > 0 else (-1, -1))
    return (*items[:axis], b.common(items[axis], (-(-low // abs(scale)), high // abs(scale))), *items[axis + 1 :])


def variable_name(stem: str, value: Scalar) -> str:
    """A variable has one in C++ for each type that it takes."""
    return stem + value.type.tag


def store(writer: Writer, stem: str, value: Value) -> Value:
    if isinstance(value, tuple):
        return tuple(store(writer, f"{stem}{number}_", one) for number, one in enumerate(value))
    if isinstance(value, Part):
        # Their bounds are those of the indices as they were written, which the variables need not be within.
        indices = (
            replace(writer.assign(f"{stem}{number}_index", one), bounds=one.bounds)
            for number, one in enumerate(value.indices)
        )
        return Part(value.array, tuple(indices))
    return writer.assign(variable_name(stem, value), value) if isinstance(value, Scalar) else value


def meet(writer: Writer, states: list[State]) -> State:
    """A variable that some path lacks, or that cannot be one thing on all, is left out."""
    if len(states) == 1:
        return states[0]
    possible = [state for state in states if state.is_possible] or states
    first = possible[0]
    variables = {}
    for name in first.variables:
        if all(name in state.variables for state in states):
            variables[name] = _meet_values(writer, [(state.variables[name], state) for state in states])
    items, facts, set_arrays = first.items, first.facts, first.set_arrays
    for state in possible[1:]:
        items = tuple(map(b.hull, items, state.items))
        facts = {code: b.hull(fact, state.facts[code]) for code, fact in facts.items() if code in state.facts}
        set_arrays &= state.set_arrays
    is_for_all = any(state.is_for_all and state.items == items for state in possible)
    residues = frozenset.intersection(*(state.residues for state in possible))
    kept = {name: value for name, value in variables.items() if value is not None}
    return State(kept, items, facts, set_arrays, residues, is_for_all, first.is_possible)


def _meet_values(writer: Writer, values: list[tuple[Value, State]]) -> Value | None:
    first = values[0][0]
    numbers = [(value, state) for value, state in values if isinstance(value, Scalar)]
    if len(numbers) == len(values):
        return _meet_numbers(writer, numbers)
    tuples = [(value, state) for value, state in values if isinstance(value, tuple)]
    if len(tuples) == len(values) and len({len(value) for value, _ in tuples}) == 1:
        parts = [
            _meet_values(writer, [(value[index], state) for value, state in tuples])
            for index in range(len(tuples[0][0]))
        ]
        return None if None in parts else tuple(part for part in parts if part is not None)
    return first if all(value == first for value, _ in values) else None


def _meet_numbers(writer: Writer, numbers: list[tuple[Scalar, State]]) -> Scalar:
    known = [
        (value, writer.bounds_of(value, state) if value.type.kind in "biu" else None, state) for value, state in numbers
    ]
    type = shared_type(writer, [(value, bounds) for value, bounds, _ in known])
    first = numbers[0][0]
    as_python = python_hull([python_interval(writer, value, state) for value, state in numbers], type)
    result = Scalar(first.code.removesuffix(first.type.tag) + type.tag, type, as_python=as_python)
    if all(value.type == first.type and repr(value.constant) == repr(first.constant) for value, _ in numbers):
        result = replace(result, constant=first.constant)
    elif type == INT and any(is_huge(value) for value, _ in numbers):
        writer.refuse(HUGE)
    paths = [(bounds, state.items) for _, bounds, state in known if bounds and state.is_possible]
    return replace(result, bounds=b.either(paths)) if type.is_integer and paths else result


def adapt(writer: Writer, path: Path, meeting: State) -> None:
    """Writes the path's moves."""

    def move(value: Value, wanted: Value) -> None:
        if isinstance(value, tuple) and isinstance(wanted, tuple):
            for one, other in zip(value, wanted, strict=True):
                move(one, other)
        elif isinstance(value, Scalar) and isinstance(wanted, Scalar) and value.code != wanted.code:
            writer.assign(wanted.code, convert(writer, value, wanted.type))

    with writer.into(path.moves, path.state):
        for name, wanted in meeting.variables.items():
            move(path.state.variables[name], wanted)


def join(writer: Writer, paths: list[Path]) -> State:
    meeting = meet(writer, [path.state for path in paths])
    for path in paths:
        adapt(writer, path, meeting)
    return meeting


def widen(writer: Writer, before: State, after: State) -> State:
    """For the head of a loop, so that a few turns show all that it can come to."""

    def widen_value(old: Value, new: Value) -> Value:
        if isinstance(old, tuple) and isinstance(new, tuple):
            return tuple(map(widen_value, old, new))
        if isinstance(old, Scalar) and isinstance(new, Scalar) and new.bounds and old.type == new.type:
            bounds = b.widened(writer.bounds_of(old, before), new.bounds, new.type.limits)
            return replace(
                new, bounds=bounds, as_python=new.as_python if new.as_python == old.as_python else new.type.limits
            )
        return new

    variables = {name: widen_value(before.variables[name], value) for name, value in after.variables.items()}
    facts = {code: fact for code, fact in before.facts.items() if after.facts.get(code) == fact}
    return replace(before, variables=variables, facts=facts)
