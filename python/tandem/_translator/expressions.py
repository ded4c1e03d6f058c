"""Expressions and conditions."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from types import FunctionType

import numpy as np

from .arithmetic import OPERATORS, apply_operator, apply_ufunc
from .conversions import truth
from .elements import Elements, as_local_array, extents_of, index_into
from .library import call_library, part_of
from .masks import apply_mask
from .numbers import BOOL, INT, type_of
from .paths import OPPOSITES, join, meet, store, supposing
from .source import MISSING, Scope
from .values import Known, Part, Scalar, Value
from .writer import Block, Path, State, Writer

_NAMES = {
    ast.Lambda: "lambda", ast.List: "list; use a tuple, or numpy.zeros for a local array", ast.Dict: "dictionary",
    ast.Set: "set", ast.ListComp: "comprehension", ast.GeneratorExp: "generator", ast.JoinedStr: "text",
    ast.Slice: "slice; give one index for each axis", ast.NamedExpr: "assignment within an expression",
}  # fmt: skip


@dataclass(frozen=True)
class Condition:
    value: Scalar
    """A boolean."""
    if_true: State
    if_false: State

    def negated(self) -> "Condition":
        known = self.value.constant
        return Condition(
            Scalar(f"!{self.value.code}", BOOL, None, None if known is None else not known), self.if_false, self.if_true
        )


class Expressions:
    """Writes what an expression needs done first, and gives its value."""

    def __init__(
        self,
        writer: Writer,
        scope: Scope,
        elements: Elements,
        call_helper: Callable[[FunctionType, list[Value], dict[str, Value]], Value],
    ) -> None:
        self._writer = writer
        self._scope = scope
        self._elements = elements
        self._call_helper = call_helper

    def value(self, node: ast.expr) -> Value:
        with self._writer.at(node):
            value = self._value(node)
            if (
                isinstance(value, Scalar)
                and value.type == INT
                and isinstance(value.constant, int)
                and not -(2**63) <= value.constant < 2**64
            ):
                self._writer.refuse("this integer does not fit 64 bits")
            return value

    def number(self, node: ast.expr) -> Scalar:
        with self._writer.at(node):
            return self._as_number(self.value(node))

    def _operand(self, node: ast.expr) -> Scalar:
        """That of an operator may be a larger constant, as in `2**64 - 1`."""
        with self._writer.at(node):
            return self._as_number(self._value(node))

    def _as_number(self, value: Value) -> Scalar:
        if not isinstance(value, Scalar):
            self._writer.refuse("this must be a number" + "; give the array all its indices" * isinstance(value, Part))
        return value

    def element(self, node: ast.Subscript) -> Part:
        """For an assignment."""
        array = self.value(node.value)
        with self._writer.at(node):
            if not isinstance(array, Part):
                self._writer.refuse("only an element of an array can be set")
            element = index_into(self._writer, array, self.value(node.slice))
            if len(element.indices) < len(element.array.shape):
                self._writer.refuse("a kernel sets one element at a time; give one index for each axis")
            return element

    def condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return self.condition(node.operand).negated()
            case ast.BoolOp():
                operands: list[Callable[[], Condition]] = [partial(self.condition, one) for one in node.values]
                return self._all(operands) if isinstance(node.op, ast.And) else self._any(operands)
            case ast.Compare():
                return self._comparisons(node)
        return self._truth_of(self.number(node))

    def _truth_of(self, number: Scalar) -> Condition:
        writer = self._writer
        if number.constant is not None:
            return Condition(writer.constant(bool(number.constant)), writer.state, writer.state)
        if number.type.is_integer:
            return self._compare(ast.NotEq(), number, writer.constant(0))
        unknown = replace(writer.state, is_for_all=False)
        return Condition(Scalar(truth(number), replace(BOOL, is_python=number.type.is_python)), unknown, unknown)

    def _all(self, operands: list[Callable[[], Condition]]) -> Condition:
        """Each is worked out only if those before it hold."""
        writer = self._writer
        first = operands[0]()
        if len(operands) == 1 or first.value.constant is False:
            return first
        if first.value.constant:
            return self._all(operands[1:])
        block: Block = []
        with writer.into(block, first.if_true):
            rest = self._all(operands[1:])
            if block:
                name = writer.assign(writer.new_name("t"), rest.value).code
        if block:
            writer.block += [f"{name} = false;", f"if ({first.value.code}) {{", block, "}"]
        code = name if block else f"({first.value.code} && {rest.value.code})"
        return Condition(Scalar(code, rest.value.type), rest.if_true, meet(writer, [first.if_false, rest.if_false]))

    def _any(self, operands: list[Callable[[], Condition]]) -> Condition:
        return self._all([partial(lambda operand: operand().negated(), one) for one in operands]).negated()

    def _comparisons(self, node: ast.Compare) -> Condition:
        values = [self.value(node.left)]

        def compare(operator: ast.cmpop, right: ast.expr) -> Condition:
            values.append(self.value(right))
            with self._writer.at(node):
                return self._compare(operator, values[-2], values[-1])

        return self._all([partial(compare, *pair) for pair in zip(node.ops, node.comparators, strict=True)])

    def _compare(self, operator: ast.cmpop, left: Value, right: Value) -> Condition:
        writer = self._writer
        if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn) and not isinstance(right, Scalar):
            opposite = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}[type(operator)]
            return self._compare(opposite(), left, right).negated()
        match operator, left, right:
            case ast.In(), _, tuple() as options if options:
                return self._any([partial(self._compare, ast.Eq(), left, one) for one in options])
            case ast.Eq(), tuple() as ones, tuple() as others if len(ones) == len(others) > 0:
                return self._all([partial(self._compare, operator, *pair) for pair in zip(ones, others, strict=True)])
            case ast.Is() | ast.Eq(), _, _ if isinstance(left, Known) or isinstance(right, Known):
                return self._truth_of(writer.constant(bool(left == right)))
        if not (isinstance(left, Scalar) and isinstance(right, Scalar) and type(operator) in OPERATORS):
            writer.refuse("a kernel cannot compare these")
        name = OPERATORS[type(operator)]
        found = self._truth_of(apply_operator(writer, name, left, right))
        if found.value.constant is not None or not (left.type.is_integer and right.type.is_integer):
            return found
        if_true, if_false = (supposing(writer, writer.state, one, left, right) for one in (name, OPPOSITES[name]))
        if if_true.is_possible != if_false.is_possible and any(map(writer.is_interior_index, (left, right))):
            # It is no constant, so that both paths still count for the types of variables.
            return Condition(replace(found.value, code=str(if_true.is_possible).lower()), if_true, if_false)
        return Condition(found.value, if_true, if_false)

    def _choose(self, condition: Condition, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        writer = self._writer
        if condition.value.constant is not None:
            return if_true() if condition.value.constant else if_false()
        stem = writer.new_name("choice") + "_"
        blocks: list[Block] = [[], []]
        paths = []
        for block, state, value_of in zip(
            blocks, (condition.if_true, condition.if_false), (if_true, if_false), strict=True
        ):
            with writer.into(block, state):
                chosen = store(writer, stem, value_of())
                paths.append(Path(replace(writer.state, variables={stem: chosen}), block))
        writer.block += [f"if ({condition.value.code}) {{", blocks[0], "} else {", blocks[1], "}"]
        value = join(writer, paths).variables.get(stem)
        if value is None:
            writer.refuse("the two sides must be numbers, or tuples that are alike")
        return value

    def _first_that_decides(self, node: ast.BoolOp, operands: list[ast.expr]) -> Value:
        if len(operands) == 1:
            return self.value(operands[0])
        if isinstance(operands[0], ast.Compare):
            condition = self.condition(operands[0])
            first = condition.value
        else:
            first = self._writer.keep(self.number(operands[0]))
            condition = self._truth_of(first)
        stops = condition if isinstance(node.op, ast.Or) else condition.negated()
        return self._choose(stops, lambda: first, lambda: self._first_that_decides(node, operands[1:]))

    def _value(self, node: ast.expr) -> Value:
        writer = self._writer
        match node:
            case ast.Constant():
                return self.from_outside(node.value)
            case ast.Name():
                return self._name(node.id)
            case ast.Tuple():
                return tuple(self._values(node.elts))
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                return self.condition(node).value
            case ast.BinOp(op=ast.BitAnd() | ast.Mod()):
                return apply_mask(writer, node, self._operand)
            case ast.BinOp() if type(node.op) in OPERATORS:
                return apply_operator(writer, OPERATORS[type(node.op)], *map(self._operand, (node.left, node.right)))
            case ast.UnaryOp():
                return apply_operator(writer, OPERATORS[type(node.op)], self.number(node.operand))
            case ast.BoolOp():
                return self._first_that_decides(node, node.values)
            case ast.IfExp():
                return self._choose(
                    self.condition(node.test), lambda: self.value(node.body), lambda: self.value(node.orelse)
                )
            case ast.Attribute():
                return self._attribute(self.value(node.value), node.attr)
            case ast.Subscript():
                return self.subscript(self.value(node.value), self.value(node.slice))
            case ast.Call():
                return self._call(node)
        return writer.refuse(f"a kernel can have no {_NAMES.get(type(node), 'expression of this kind')}")

    def _values(self, nodes: list[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not isinstance(value, tuple):
                self._writer.refuse("only a tuple can be unpacked")
            values += value if isinstance(node, ast.Starred) and isinstance(value, tuple) else [value]
        return values

    def from_outside(self, thing: object) -> Value:
        if type_of(thing):
            return self._writer.constant(thing)
        if isinstance(thing, tuple) and not hasattr(thing, "_fields"):
            return tuple(map(self.from_outside, thing))
        if isinstance(thing, np.ndarray | list | dict | set):
            self._writer.refuse(
                f"this {type(thing).__name__} could change unseen; pass an array as an argument, or use a tuple"
            )
        return Known(thing)

    def _name(self, name: str) -> Value:
        writer = self._writer
        function = writer.source.function
        if name in writer.state.variables:
            return writer.state.variables[name]
        if name in function.__code__.co_varnames:
            writer.refuse(
                f"{name} has no value on some path to here, so give it one before the loop or the `if` that sets it; "
                "or it stands for different arrays, which a kernel cannot swap or choose between"
            )
        thing = self._scope.look_up(function, name)
        if thing is MISSING:
            writer.refuse(f"the name {name} is not defined")
        return self.from_outside(thing)

    def _attribute(self, owner: Value, name: str) -> Value:
        writer = self._writer
        match owner, name:
            case Known(thing), _ if (found := self._scope.attribute(thing, name)) is not MISSING:
                return self.from_outside(found)
            case Scalar() as number, "real" | "imag":
                return part_of(writer, number, name)
            case Part() as part, "shape":
                return extents_of(writer, part)
            case Part() as part, "size":
                return reduce(
                    lambda one, other: apply_operator(writer, "multiply", one, other), extents_of(writer, part)
                )
            case Part() as part, "ndim":
                return writer.constant(len(part.array.shape) - len(part.indices))
            case Part() as part, "dtype":
                return Known(part.array.type.dtype)
        return writer.refuse(f"there is no attribute {name} of this in a kernel")

    def subscript(self, owner: Value, index: Value) -> Value:
        writer = self._writer
        if isinstance(owner, tuple) and isinstance(index, Scalar) and isinstance(index.constant, int | np.integer):
            if not -len(owner) <= index.constant < len(owner):
                writer.refuse(f"the tuple has only {len(owner)} elements")
            return owner[int(index.constant)]
        if isinstance(owner, tuple):
            owner = as_local_array(writer, owner)
        if not isinstance(owner, Part):
            writer.refuse("only an array or a tuple has elements")
        part = index_into(writer, owner, index)
        return self._elements.read(part) if len(part.indices) == len(part.array.shape) else part

    def _call(self, node: ast.Call) -> Value:
        writer = self._writer
        if isinstance(node.func, ast.Attribute) and node.func.attr == "conjugate" and not node.args:
            number = self.number(node.func.value)
            return (
                replace(apply_ufunc(writer, "conjugate", number), type=number.type)
                if number.type.kind == "c"
                else number
            )
        function = self.value(node.func)
        if not isinstance(function, Known) or any(keyword.arg is None for keyword in node.keywords):
            writer.refuse("a kernel cannot make this call")
        arguments = self._values(node.args)
        keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        if isinstance(function.thing, FunctionType) and function.thing.__module__.partition(".")[0] != "numpy":
            return self._call_helper(function.thing, arguments, keywords)
        return call_library(writer, function.thing, arguments, keywords)
