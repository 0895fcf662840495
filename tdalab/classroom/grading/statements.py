"""The top-level statements of a notebook, with the global names that each writes and reads."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_PYTHON_CELL_MAGIC = re.compile(r"\A\s*%%(time|capture|prun)\b.*")


@dataclass(frozen=True)
class Statement:
    """One top-level statement.

    Attributes
    ----------
    node : ast.stmt
        The syntax tree.
    source : str
        The code. A definition keeps its comments.
    defines : frozenset of str
        Names that it binds unconditionally, so that their earlier values are irrelevant.
    modifies : frozenset of str
        Names that it may bind, or whose items or attributes it may assign.
    call_operands : frozenset of str
        Receivers and arguments of calls whose result it discards, which may be changed in place:
        "values" in ``values.append(1)`` and in ``fill(values)``.
    reads : frozenset of str
        Names that it reads when it runs.
    deferred_reads : frozenset of str
        Names that the functions which it defines read when they are called.
    """

    node: ast.stmt
    source: str
    defines: frozenset[str]
    modifies: frozenset[str]
    call_operands: frozenset[str]
    reads: frozenset[str]
    deferred_reads: frozenset[str]


def parse_cell(source: str) -> list[Statement] | None:
    """Return the statements of a code cell, or None if it has a syntax error. Nothing is run."""
    source = _PYTHON_CELL_MAGIC.sub("", re.sub(r"\r\n?", "\n", source))
    with warnings.catch_warnings(action="ignore"):
        try:
            return _parse_python(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
        try:
            return _parse_python(TransformerManager().transform_cell(source))
        except (SyntaxError, ValueError, RuntimeError, MemoryError, LookupError):
            return None


def _parse_python(source: str) -> list[Statement]:
    lines = source.split("\n")
    return [_analyze_statement(node, lines) for node in ast.parse(source).body]


def _analyze_statement(node: ast.stmt, lines: list[str]) -> Statement:
    if isinstance(node, _DEFINITIONS):
        first_line = min(item.lineno for item in [node, *node.decorator_list])
        source = "\n".join(lines[first_line - 1 : node.end_lineno])
    else:
        source = ast.unparse(node)
    table = symtable.symtable(source, "<cell>", "exec")
    symbols = table.get_symbols()
    bound = {
        symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()
    }
    children = [] if isinstance(node, _DEFINITIONS) else list(ast.walk(node))
    assigned_into = {
        _get_root_name(child)
        for child in children
        if isinstance(child, ast.Attribute | ast.Subscript) and not isinstance(child.ctx, ast.Load)
    }
    call_operands = {
        _get_root_name(operand)
        for child in children
        if isinstance(child, ast.Expr) and isinstance(child.value, ast.Call)
        for operand in [child.value.func, *child.value.args]
    }
    return Statement(
        node,
        source,
        defines=frozenset(_list_unconditional_bindings(node)),
        modifies=frozenset(bound | assigned_into),
        call_operands=frozenset(call_operands),
        reads=frozenset(symbol.get_name() for symbol in symbols if symbol.is_referenced()),
        deferred_reads=frozenset(_iterate_nested_globals(table)),
    )


def _list_unconditional_bindings(node: ast.stmt) -> list[str]:
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        # ``import a.b`` gives the name "a.b", and so does not hide an earlier ``import a.c``.
        return [alias.asname or alias.name for alias in node.names]
    if isinstance(node, ast.Assign):
        children = (child for target in node.targets for child in ast.walk(target))
        return [c.id for c in children if isinstance(c, ast.Name) and isinstance(c.ctx, ast.Store)]
    return []


def _get_root_name(node: ast.expr) -> str:
    """Return "a" for ``a.b[0].c``, and "" if the expression does not start with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _iterate_nested_globals(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _iterate_nested_globals(child)
