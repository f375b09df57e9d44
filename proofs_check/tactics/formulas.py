"""Formulas as the checker parses them, and back to text."""

from __future__ import annotations

import ast
from fractions import Fraction
from typing import Any

from exactattn.numbers import to_text


def number_in(node: ast.AST) -> Fraction | None:
    """The parser puts a name in the place of each numeral, and the number on that name."""
    return getattr(node, "number", None)


def rebuilt(node: Any, change: Any) -> Any:
    """A copy, in which `change(node)` stands for each node where that is not None."""
    if isinstance(node, list):
        return [rebuilt(member, change) for member in node]
    if not isinstance(node, ast.AST):
        return node
    if (changed := change(node)) is not None:
        return changed
    if isinstance(node, ast.Name):
        return node
    return type(node)(**{name: rebuilt(value, change) for name, value in ast.iter_fields(node)})


def text_of(node: ast.expr) -> str:
    def spelled(part: ast.AST) -> ast.AST | None:
        match part:
            case ast.Call(ast.Name(function), [ast.GeneratorExp() as loop]):  # Python would bracket it twice.
                return ast.Name(function + text_of(loop))
        if (number := number_in(part)) is None:
            return None
        return ast.Name(to_text(number) if number.denominator == 1 else f"({to_text(number)})")

    return ast.unparse(rebuilt(node, spelled)).replace(" * ", "*").replace(" / ", "/").replace(" ** ", "**")


def operand(node: ast.expr) -> str:
    """Text that may stand beside a relation, or as the condition of a choice."""
    return f"({text_of(node)})" if isinstance(node, ast.IfExp) else text_of(node)


def difference(larger: ast.expr, smaller: ast.expr) -> str:
    if number_in(smaller) == 0:
        return text_of(larger)
    if number_in(larger) == 0:
        return text_of(ast.UnaryOp(ast.USub(), smaller))
    return text_of(ast.BinOp(larger, ast.Sub(), smaller))
