"""Statements that combine an element with other values, which several items may do to the same one."""

import ast

from .arithmetic import OPERATORS, apply_operator, extreme
from .elements import Elements
from .expressions import Expressions
from .values import Known, Scalar
from .writer import Writer

Step = tuple[str, ast.expr]
"""NumPy's name for an operation, and its second operand."""
_ACTIONS = {"add": "sum", "subtract": "sum", "minimum": "minimum", "maximum": "maximum"}


class Accumulations:
    def __init__(self, writer: Writer, expressions: Expressions, elements: Elements) -> None:
        self._writer = writer
        self._expressions = expressions
        self._elements = elements

    def write_assignment(self, target: ast.Subscript, value: ast.expr) -> bool:
        """For the likes of `a[k] = a[k] + v - w` and `a[k] = max(v, a[k])`. False if it is something else."""
        first, steps = self._steps_of(value)
        spelling = ast.unparse(target)
        if steps and ast.unparse(first) == spelling:
            self.write(target, steps)
        elif steps and steps[0][0] != "subtract" and ast.unparse(steps[0][1]) == spelling:
            self.write(target, [(steps[0][0], first), *steps[1:]], is_second=True)
        else:
            return False
        return True

    def write(self, target: ast.Subscript, steps: list[Step], is_second: bool = False) -> None:
        """`is_second`: the first step has its operands the other way round."""
        element = self._expressions.element(target)
        if self._elements.is_reduced(element):
            for name, operand in steps:
                self._elements.add_to_total(element, name, self._expressions.number(operand))
            return
        action = _ACTIONS.get(steps[0][0], "other")
        result = self._elements.read(element, action)
        for number, (name, operand) in enumerate(steps):
            operands = [result, self._expressions.number(operand)]
            result = self._combine(name, *(reversed(operands) if is_second and number == 0 else operands))
        self._elements.write(element, result, action)

    def _combine(self, name: str, one: Scalar, other: Scalar) -> Scalar:
        if name in ("minimum", "maximum"):
            return extreme(self._writer, min if name == "minimum" else max, one, other)
        return apply_operator(self._writer, name, one, other)

    def _steps_of(self, value: ast.expr) -> tuple[ast.expr, list[Step]]:
        """What it starts from, and what it does to that in turn."""
        if isinstance(value, ast.Call) and isinstance(value.func, ast.Name) and value.args and not value.keywords:
            function = self._expressions.value(value.func)
            if function in (Known(min), Known(max)) and not any(isinstance(one, ast.Starred) for one in value.args):
                return value.args[0], [
                    ("minimum" if function == Known(min) else "maximum", one) for one in value.args[1:]
                ]
        steps: list[Step] = []
        while isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.Sub):
            steps.insert(0, (OPERATORS[type(value.op)], value.right))
            value = value.left
        return value, steps
