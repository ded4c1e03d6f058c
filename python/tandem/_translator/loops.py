"""`while`, and `for` over a range, a tuple or an array."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import bounds as b
from .bounds import Bounds
from .conversions import convert
from .elements import as_local_array, extents_of
from .expressions import Condition, Expressions
from .numbers import BOOL, INT
from .paths import adapt, join, meet, store, widen
from .values import Known, Part, Scalar, Value
from .writer import Block, Path, State, Writer

_MOST_HARMLESS_TURNS = 2**24
"""An item that has failed does not enter a loop that may be longer."""
_MOST_UNROLLED_TURNS = 128
"""Of a nest of loops together. Once they are unrolled, the CPU's compiler can vectorise across items."""


@dataclass
class Loop:
    block: Block = field(default_factory=list)
    breaks: list[Path] = field(default_factory=list)
    continues: list[Path] = field(default_factory=list)
    inner_turns: int = 1
    """Of the longest nest that has been unrolled within it."""


class Loops:
    """`write_body` gets what a `for` loop assigns. It and these return whether the next statement can be reached."""

    def __init__(
        self, writer: Writer, expressions: Expressions, write_body: Callable[[ast.While | ast.For, Value | None], bool]
    ) -> None:
        self._writer = writer
        self._expressions = expressions
        self._write_body = write_body
        self._open: list[Loop] = []

    @property
    def innermost(self) -> Loop:
        return self._open[-1]

    def write_while(self, node: ast.While) -> bool:
        def begin_turn() -> Condition:
            self._writer.block.append("TANDEM_MAY_NOT_END;")
            self._writer.stop_after_failure()
            return self._expressions.condition(node.test)

        loop = self._translate(node, begin_turn, lambda: None)
        self._writer.block += ["for (;;) {", loop.block, "}"]
        return bool(loop.breaks)

    def write_for(self, node: ast.For) -> bool:
        writer = self._writer
        sequence = self._sequence(node.iter)
        start, stop, step = (
            self._range(node.iter)
            if sequence is None
            else [writer.constant(0), extents_of(writer, sequence)[0], writer.constant(1)]
        )
        name = writer.new_name("count")
        writer.records.declarations[name] = f"int64_t {name}{{}};"
        steps = writer.interval_of(step)
        if b.contains(steps, (0, 0)):
            writer.check(f"{step.code} == 0", "ValueError: the step of a range must not be zero")
        test, bounds = self._counting(name, start, stop, step)
        turns = _count_turns(writer.bounds_of(start), writer.bounds_of(stop), steps)
        if bounds.interval[1] - bounds.interval[0] > _MOST_HARMLESS_TURNS:
            writer.stop_after_failure()

        def begin_turn() -> Condition:
            state = writer.state
            inside = replace(
                state, is_possible=state.is_possible and turns != 0, is_for_all=state.is_for_all and turns is not None
            )
            return Condition(Scalar(f"({test})", BOOL), inside, state)

        counter = Scalar(name, INT, replace(bounds, is_dense=turns is not None and abs(steps[0]) == 1))
        loop = self._translate(
            node,
            begin_turn,
            lambda: counter if sequence is None else self._expressions.subscript(sequence, counter),
            is_entered=_has_turns(writer.bounds_of(start), writer.bounds_of(stop), steps, writer.state.items),
        )
        # A step past the end must not wrap round.
        is_safe = b.contains(INT.limits, b.plus(bounds.interval, steps))
        advance = f"{name} += {step.code}" if is_safe else f"{name} = advance({name}, {step.code}, {stop.code})"
        if loop.breaks[0].moves:
            writer.block += [f"for ({name} = {start.code};; {advance}) {{", loop.block, "}"]
            return True
        # The text must not depend on shapes, so only constants count.
        if turns and None not in (start.constant, stop.constant, step.constant):
            self._unroll(turns, loop)
        after_test = loop.block[loop.block.index("}") + 1 :]
        writer.block += [f"for ({name} = {start.code}; {test}; {advance}) {{", after_test, "}"]
        return True

    def _unroll(self, turns: int, loop: Loop) -> None:
        if turns * loop.inner_turns <= _MOST_UNROLLED_TURNS:
            self._writer.block.append("TANDEM_UNROLL")
        for outer in self._open[-1:]:
            outer.inner_turns = max(outer.inner_turns, turns * loop.inner_turns)

    def _sequence(self, node: ast.expr) -> Part | None:
        """Nothing for a range."""
        if isinstance(node, ast.Call) and self._expressions.value(node.func) == Known(range):
            return None
        value = self._expressions.value(node)
        with self._writer.at(node):
            if not isinstance(value, Part | tuple):
                self._writer.refuse("a kernel loops over a range, a tuple or an array")
            stored = store(self._writer, self._writer.new_name("t") + "_", value)
            return stored if isinstance(stored, Part) else as_local_array(self._writer, stored)

    def _range(self, node: ast.expr) -> list[Scalar]:
        writer = self._writer
        assert isinstance(node, ast.Call)
        with writer.at(node):
            given = [self._expressions.number(argument) for argument in node.args]
            if node.keywords or not 1 <= len(given) <= 3 or any(number.type.kind not in "biu" for number in given):
                writer.refuse("a range needs one to three integers")
            numbers = [writer.assign(writer.new_name("t"), convert(writer, number, INT)) for number in given]
        return ([writer.constant(0)] * (len(numbers) == 1) + numbers + [writer.constant(1)])[:3]

    def _counting(self, name: str, start: Scalar, stop: Scalar, step: Scalar) -> tuple[str, Bounds]:
        """The test for another turn, and the counter's bounds once that has passed."""
        writer = self._writer
        first, last, (least_step, most_step) = writer.bounds_of(start), writer.bounds_of(stop), writer.interval_of(step)
        if least_step > 0:
            return f"{name} < {stop.code}", b.between(first, last + Bounds.within((-1, -1)), writer.state.items)
        if most_step < 0:
            return f"{name} > {stop.code}", b.between(last + Bounds.within((1, 1)), first, writer.state.items)
        test = f"({step.code} > 0 ? {name} < {stop.code} : {step.code} < 0 && {name} > {stop.code})"
        return test, Bounds.within(b.hull(first.interval, last.interval))

    def _translate(
        self,
        node: ast.While | ast.For,
        begin_turn: Callable[[], Condition],
        take_next: Callable[[], Value | None],
        is_entered: bool = False,
    ) -> Loop:
        """It is done again until a turn tells nothing new of the state at the loop's head."""
        writer = self._writer
        entry, records, head = Path(writer.state, writer.block), writer.records, writer.state
        while True:
            writer.records = records.copy()
            self._open.append(loop := Loop())
            with writer.into(loop.block, head):
                condition = begin_turn()
                if condition.value.constant is not True:
                    loop.breaks.append(Path(condition.if_false, moves := Block()))
                    loop.block += [f"if (!{condition.value.code}) {{", moves, ["break;"], "}"]
                writer.state = condition.if_true
                if self._write_body(node, take_next()):
                    loop.continues.append(Path(writer.state, loop.block))
            self._open.pop()
            wider = widen(writer, head, meet(writer, [head, *(path.state for path in loop.continues)]))
            if repr(wider) == repr(head):
                break
            head = wider
        for path in (entry, *loop.continues):
            adapt(writer, path, head)
        if is_entered:
            self._keep_last_turn(node, loop, head)
        if loop.breaks:
            writer.state = join(writer, loop.breaks)
        return loop

    def _keep_last_turn(self, node: ast.stmt, loop: Loop, head: State) -> None:
        """A loop that runs out after a turn leaves what that has set, its own variable among them."""
        writer = self._writer
        names = writer.source.names_read(after_line=node.end_lineno or 0) - head.variables.keys()
        ends = [
            Path(replace(path.state, variables=_only(names, path.state.variables)), path.moves)
            for path in loop.continues
        ]
        if names and ends:
            out = loop.breaks[0]
            left = {name: _of_one_turn(value) for name, value in join(writer, ends).variables.items()}
            loop.breaks[0] = Path(replace(out.state, variables=out.state.variables | left), out.moves)


def _only(names: set[str], variables: dict[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in variables.items() if name in names}


def _of_one_turn(value: Value) -> Value:
    """It no longer takes every one of its offsets."""
    if isinstance(value, Scalar) and value.bounds and not value.bounds.is_exact:
        return replace(value, bounds=replace(value.bounds, is_dense=False))
    return value


def _has_turns(first: Bounds, last: Bounds, steps: tuple[int, int], items: b.Items) -> bool:
    distance = last + -first
    least, most = distance.narrowed(distance.interval, items).interval
    return (least > 0 and steps[0] > 0) or (most < 0 and steps[1] < 0)


def _count_turns(first: Bounds, last: Bounds, steps: tuple[int, int]) -> int | None:
    """If every item has as many."""
    is_fixed = first.is_exact and last.is_exact and first.scales == last.scales and steps[0] == steps[1] != 0
    return max(-((first.offsets[0] - last.offsets[0]) // steps[0]), 0) if is_fixed else None
