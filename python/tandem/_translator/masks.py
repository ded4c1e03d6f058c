"""`x & mask` and `x % 2**n`, as hashes and generators have them. Under those, Python's integers may leave 64 bits."""

import ast
from collections.abc import Callable

from .arithmetic import OPERATORS, apply_operator, apply_wrapping
from .bounds import contains
from .numbers import INT
from .values import Scalar
from .writer import Writer

_CARRY_UPWARD = ast.Add | ast.Sub | ast.Mult | ast.LShift | ast.BitAnd | ast.BitOr | ast.BitXor
"""The low bits of their results depend on no higher ones of their operands, but for the count of a shift."""


def apply_mask(writer: Writer, node: ast.BinOp, number_of: Callable[[ast.expr], Scalar]) -> Scalar:
    """For any `&` or `%`."""
    terms = {term: number_of(term) for term in _terms_of(node.left)}
    mask = number_of(node.right)
    may_wrap = _keeps_low_bits(writer, node.op, mask) and all(term.type == INT for term in terms.values())
    apply = apply_wrapping if may_wrap else apply_operator

    def combine(part: ast.expr) -> Scalar:
        if part in terms:
            return terms[part]
        assert isinstance(part, ast.BinOp)
        with writer.at(part):
            return apply(writer, OPERATORS[type(part.op)], combine(part.left), combine(part.right))

    return apply(writer, OPERATORS[type(node.op)], combine(node.left), mask)


def _terms_of(node: ast.expr) -> list[ast.expr]:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, _CARRY_UPWARD)):
        return [node]
    return _terms_of(node.left) + ([node.right] if isinstance(node.op, ast.LShift) else _terms_of(node.right))


def _keeps_low_bits(writer: Writer, operator: ast.operator, mask: Scalar) -> bool:
    if mask.type != INT or not contains((0, INT.limits[1]), interval := writer.interval_of(mask)):
        return False
    return isinstance(operator, ast.BitAnd) or (interval[0] == interval[1] and interval[0].bit_count() == 1)
