"""Statements, and the helper functions that are written out where they are called."""

import ast
import inspect
from dataclasses import dataclass, replace
from types import FunctionType

from .accumulations import Accumulations
from .arithmetic import OPERATORS, apply_operator
from .elements import Elements
from .expressions import Expressions
from .loops import Loops
from .paths import join, store
from .source import KernelError, Scope
from .values import Known, Part, Scalar, Value
from .writer import Block, Path, Writer, c_identifier

_RESULT = "return"


@dataclass
class Frame:
    function: FunctionType
    prefix: str
    """That of its variables. Empty for the kernel itself."""


class Statements:
    """Each function that writes some returns whether the next statement can be reached."""

    def __init__(self, writer: Writer, scope: Scope, elements: Elements) -> None:
        self._writer = writer
        self._scope = scope
        self._elements = elements
        self._expressions = Expressions(writer, scope, elements, self._call_helper)
        self._frames = [Frame(writer.source.function, "")]
        self._accumulations = Accumulations(writer, self._expressions, elements)
        self._loops = Loops(writer, self._expressions, self._loop_body)
        self._jumps = 0

    def write_kernel(self, parameters: dict[str, Value]) -> None:
        for name, value in parameters.items():
            self._bind(name, value)
        if self._block(self._writer.source.tree.body):
            self._return(Known(None))

    def default_of(self, thing: object) -> Value:
        return self._expressions.from_outside(thing)

    def _block(self, statements: list[ast.stmt]) -> bool:
        for statement in statements:
            with self._writer.at(statement):
                if not self._statement(statement):
                    return False
        return True

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Assign(targets=[ast.Subscript() as target]) if self._accumulations.write_assignment(
                target, node.value
            ):
                pass
            case ast.Assign():
                value = self._settled(self._expressions.value(node.value), len(node.targets) > 1)
                for one in node.targets:
                    self._assign(one, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self._assign(node.target, self._settled(self._expressions.value(given), False))
            case ast.AugAssign(target=ast.Subscript() as target) if type(node.op) in OPERATORS:
                self._accumulations.write(target, [(OPERATORS[type(node.op)], node.value)])
            case ast.AugAssign() if type(node.op) in OPERATORS:
                self._refuse_lost_total(node.target)
                operands = self._expressions.number(node.target), self._expressions.number(node.value)
                self._assign(node.target, apply_operator(self._writer, OPERATORS[type(node.op)], *operands))
            case ast.Expr():
                self._expressions.value(node.value)
            case ast.If():
                return self._if(node)
            case ast.While(orelse=[]):
                return self._loops.write_while(node)
            case ast.For(orelse=[]):
                return self._loops.write_for(node)
            case ast.Break():
                return self._jump(self._loops.innermost.breaks, "break;")
            case ast.Continue():
                return self._jump(self._loops.innermost.continues, "continue;")
            case ast.Return():
                return self._return(self._expressions.value(node.value) if node.value else Known(None))
            case ast.Assert():
                condition = self._expressions.condition(node.test)
                self._writer.check(f"!{condition.value.code}", "AssertionError: an assertion has failed")
            case ast.Pass():
                pass
            case _:
                what = "else after a loop" if isinstance(node, ast.While | ast.For) else "statement of this kind"
                self._writer.refuse(f"a kernel can have no {what}")
        return True

    def _refuse_lost_total(self, target: ast.expr) -> None:
        """A parameter that is only added to is meant as the total of a `prange`."""
        source = self._writer.source
        is_parameter = isinstance(target, ast.Name) and target.id in inspect.signature(source.function).parameters
        if is_parameter and len(self._frames) == 1 and (name := ast.unparse(target)) not in source.names_read():
            self._writer.refuse(f"the caller cannot see a number change; pass an array, and write {name}[0] here")

    def _settled(self, value: Value, is_shared: bool) -> Value:
        """One that the assignments of its own statement cannot change, as in `a, b = b, a`."""
        writer = self._writer
        needs_copy = is_shared or isinstance(value, tuple | Part)
        return store(writer, writer.new_name("t") + "_", value) if needs_copy else value

    def _bind(self, name: str, value: Value) -> None:
        writer = self._writer
        stored = store(writer, self._frames[-1].prefix + c_identifier(name), value)
        writer.state = replace(writer.state, variables=writer.state.variables | {name: stored})

    def _assign(self, target: ast.expr, value: Value) -> None:
        with self._writer.at(target):
            match target:
                case ast.Name():
                    self._bind(target.id, value)
                case ast.Tuple() | ast.List() if isinstance(value, tuple) and len(value) == len(target.elts):
                    for one, part in zip(target.elts, value, strict=True):
                        self._assign(one, part)
                case ast.Tuple() | ast.List() if isinstance(value, Part) and value.array.shape[
                    len(value.indices)
                ] == len(target.elts):
                    parts = [
                        self._expressions.subscript(value, self._writer.constant(number))
                        for number in range(len(target.elts))
                    ]
                    self._assign(target, self._settled(tuple(parts), False))
                case ast.Tuple() | ast.List():
                    self._writer.refuse(f"this needs a tuple or a row of {len(target.elts)}")
                case ast.Subscript() if isinstance(value, Scalar):
                    self._elements.write(self._expressions.element(target), value)
                case _:
                    self._writer.refuse("a kernel can set a variable, or an element to a number")

    def _jump(self, paths: list[Path], statement: str) -> bool:
        paths.append(Path(self._writer.state, moves := Block()))
        self._writer.block += [moves, statement]
        self._jumps += 1
        return False

    def _return(self, value: Value) -> bool:
        writer, frame = self._writer, self._frames[-1]
        if frame.prefix:
            result = store(writer, frame.prefix + "result_", value)
            writer.state = replace(writer.state, variables={_RESULT: result})
            return self._jump(writer.records.returns, f"goto {frame.prefix}end;")
        if value != Known(None):
            writer.refuse("a kernel returns nothing; store its results in an array")
        writer.records.ends.append(writer.state)
        return self._jump([], "return failure;")

    def _if(self, node: ast.If) -> bool:
        writer = self._writer
        condition = self._expressions.condition(node.test)
        if condition.value.constant is not None:
            return self._block(node.body if condition.value.constant else node.orelse)
        before, jumps = writer.state, self._jumps
        blocks: list[Block] = [[], []]
        paths = []
        for block, state, body in zip(
            blocks, (condition.if_true, condition.if_false), (node.body, node.orelse), strict=True
        ):
            with writer.into(block, state):
                if self._block(body):
                    paths.append(Path(writer.state, block))
        if paths:
            writer.state = join(writer, paths)
        if self._jumps == jumps:
            writer.state = replace(writer.state, items=before.items, is_for_all=before.is_for_all)
        writer.block += [f"if ({condition.value.code}) {{", blocks[0]]
        writer.block += ["} else {", blocks[1], "}"] if blocks[1] else ["}"]
        return bool(paths)

    def _loop_body(self, node: ast.While | ast.For, value: Value | None) -> bool:
        if isinstance(node, ast.For) and value is not None:
            self._assign(node.target, value)
        return self._block(node.body)

    def _call_helper(self, function: FunctionType, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        writer = self._writer
        if any(frame.function is function for frame in self._frames):
            writer.refuse("a kernel cannot recurse")
        try:
            source = self._scope.source_of(function)
            bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        except (KernelError, TypeError) as error:
            writer.refuse(f"a kernel cannot call {function.__name__}: {error}")
        given = set(bound.arguments)
        bound.apply_defaults()
        for attribute in ("__code__", "__defaults__", "__kwdefaults__"):
            self._scope.attribute(function, attribute)
        parameters = {
            name: value if name in given else self.default_of(value) for name, value in bound.arguments.items()
        }
        frame = Frame(function, writer.new_name("call") + "_")
        outer, jumps, earlier = (writer.source, writer.state), self._jumps, len(writer.records.returns)
        self._frames.append(frame)
        with writer.into(block := Block(), replace(writer.state, variables={})):
            writer.source = source
            for name, value in parameters.items():
                self._bind(name, value)
            if self._block(source.tree.body):
                self._return(Known(None))
        self._frames.pop()
        writer.source, before = outer
        self._jumps = jumps
        writer.records.returns, returns = writer.records.returns[:earlier], writer.records.returns[earlier:]
        if not returns:
            writer.refuse(f"{function.__name__} never returns")
        after = join(writer, returns)
        writer.block += ["{", block, "}", f"{frame.prefix}end:;"]
        writer.state = replace(before, set_arrays=after.set_arrays)
        if _RESULT not in after.variables:
            writer.refuse(f"{function.__name__} must return a number on every path, or tuples that are alike")
        return after.variables[_RESULT]
