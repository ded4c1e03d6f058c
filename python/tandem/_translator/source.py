"""The user's own text and names."""

import ast
import builtins
import inspect
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

MISSING = object()


class KernelError(SyntaxError):
    """A function cannot be a kernel. Python shows it with its file, its line and a caret."""

    __module__ = "tandem"


@dataclass(frozen=True)
class Source:
    function: FunctionType
    tree: ast.FunctionDef
    lines: list[str]
    first_line: int

    @staticmethod
    def of(function: FunctionType) -> "Source":
        name = function.__name__
        if name == "<lambda>":
            raise KernelError("a lambda cannot be part of a kernel; write it with def")
        try:
            lines, first_line = inspect.getsourcelines(function.__code__)
        except OSError:
            raise KernelError(f"the text of {name} cannot be found; define it in a file or a notebook") from None
        # An indented definition keeps its columns as the body of another statement.
        is_indented = lines[0][0].isspace()
        found = ast.parse("if 1:\n" * is_indented + "".join(lines)).body[0]
        tree = found.body[0] if isinstance(found, ast.If) else found
        if not isinstance(tree, ast.FunctionDef) or tree.name != function.__code__.co_name:
            raise KernelError(f"{name} must be defined by a plain def, in a file that has not changed since")
        ast.increment_lineno(tree, first_line - 1 - is_indented)
        return Source(function, tree, lines, first_line)

    def place_of(self, node: ast.stmt | ast.expr) -> str:
        return f"{self.function.__code__.co_filename}, line {node.lineno}"

    def names_read(self, after_line: int = 0) -> set[str]:
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Load) and name.lineno > after_line}

    def error(self, node: ast.stmt | ast.expr, message: str) -> KernelError:
        line = self.lines[node.lineno - self.first_line]
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        # The tree counts bytes, and a caret characters.
        first, last = (len(line.rstrip().encode()[:offset].decode()) + 1 for offset in (node.col_offset, end))
        return KernelError(message, (self.function.__code__.co_filename, node.lineno, first, line, node.lineno, last))


class Scope:
    """Looks up what functions take from outside, and remembers it, to tell later whether any has changed."""

    def __init__(self) -> None:
        self._globals: dict[tuple[int, str], tuple[dict[str, Any], str, object]] = {}
        self._attributes: dict[tuple[int, str], tuple[object, str, object]] = {}
        self._sources: dict[tuple[FunctionType, CodeType], Source] = {}

    def is_current(self) -> bool:
        for names, name, value in self._globals.values():
            if names.get(name, MISSING) is not value:
                return False
        for owner, name, value in self._attributes.values():  # noqa: SIM110  # Each launch asks, and `all` is slower.
            if getattr(owner, name, MISSING) is not value:
                return False
        return True

    def renewed(self) -> "Scope":
        """One that has looked nothing up, and keeps the texts."""
        scope = Scope()
        scope._sources = self._sources
        return scope

    def source_of(self, function: FunctionType) -> Source:
        key = function, function.__code__
        if key not in self._sources:
            self._sources[key] = Source.of(function)
        return self._sources[key]

    def look_up(self, function: FunctionType, name: str) -> object:
        """MISSING if there is none."""
        if name in function.__code__.co_freevars and function.__closure__:
            return self.attribute(function.__closure__[function.__code__.co_freevars.index(name)], "cell_contents")
        value = function.__globals__.get(name, MISSING)
        self._globals[id(function.__globals__), name] = (function.__globals__, name, value)
        return value if value is not MISSING else getattr(builtins, name, MISSING)

    def attribute(self, owner: object, name: str) -> object:
        value = getattr(owner, name, MISSING)
        if not (isinstance(owner, ModuleType) and owner.__name__ in ("math", "cmath", "numpy")):
            self._attributes[id(owner), name] = (owner, name, value)
        return value
