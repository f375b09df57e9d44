"""Formulas: a small part of Python's syntax, which is parsed and never executed."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from proofs_check.checker.built_ins import BUILT_INS, RESERVED
from proofs_check.checker.context import Context
from proofs_check.checker.functions import PI
from proofs_check.checker.limits import MAX_FORMULA, Malformed, Unsettled, sized, spend
from proofs_check.checker.logic import Truth, as_truth, chosen, compare, junction, negation
from proofs_check.checker.reals import Rational, Real, added, divide, exp, of_atom, power, whole_number
from proofs_check.checker.vectors import Family, as_list, each, member_at

NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,5})?(?![\w.])")
COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


def parse(text: Any) -> ast.expr:
    if not isinstance(text, str):
        raise Malformed(f"not a formula: {text!a:.80}")
    if len(text) > MAX_FORMULA:
        raise Malformed(f"a formula is longer than the limit of {MAX_FORMULA:,} characters")
    spend(len(text) // 8)
    return parsed(text)


@lru_cache(maxsize=4096)
def parsed(text: str) -> ast.expr:
    """Comments, quotes and invisible characters are refused, so that a formula means what it shows."""
    if not re.fullmatch(r"[\w+\-*/%()\[\],.:<>=! ]+", text, re.ASCII) or re.search(r"\b_\d", text):
        raise Malformed(f"not a formula: {text!a:.80}")
    numbers: dict[str, str] = {}  # Each stands aside as a name, since Python would round it.
    tree = ast.parse(
        NUMBER.sub(lambda found: numbers.setdefault(found[0], f"_{len(numbers)}"), text).strip(), mode="eval"
    )
    values = {name: sized(Fraction(Decimal(digits))) for digits, name in numbers.items()}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and not isinstance(node.value, bool):
            raise Malformed(f"not a number, in {text:.80}")
        if isinstance(node, ast.Name):
            node.number = values.get(node.id)  # type: ignore[attr-defined]
    return tree.body


def new_name(name: Any) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*|_", name, re.ASCII):
        raise Malformed(f"not a name: {name!a:.80}")
    if name == "e" or name in RESERVED:
        raise Malformed(f"{name} is built in, and cannot be redefined")
    return name


class Scope:
    """Names with `values`, and names with `makers`, which give their value afresh in each context."""

    def __init__(
        self,
        outer: Scope | None,
        values: dict[str, Any],
        makers: dict[str, Callable[[Context], Any]] | None = None,
    ):
        self.outer, self.values, self.makers = outer, values, makers or {}

    def defining(self, definitions: Any) -> Scope:
        def maker(item: Any) -> Callable[[Context], Any]:
            return lambda context: read_data(context, inner, item)

        spend(len(definitions))
        inner = Scope(self, {}, {new_name(name): maker(item) for name, item in definitions.items()})
        return inner

    def look_up(self, context: Context, name: str) -> Any:
        scope: Scope | None = self
        while scope is not None and name not in scope.values and name not in scope.makers:
            scope = scope.outer
        if scope is None:
            raise Malformed(f"{name} is not defined")
        if name in scope.values:
            return scope.values[name]
        if (scope, name) in context.values:
            return context.values[scope, name]
        value = scope.makers[name](context)
        context.values[scope, name] = value = kept(value) if name in context.kept else value
        return value


def kept(value: Any) -> Any:
    """The same numbers, each as one factor that is multiplied out only when nothing else helps."""
    return (
        Real("kept", [value], value.signs, value.interval) if isinstance(value, Real) else each(kept, value)
    )


CONSTANTS = {"e": lambda context: exp(context, Rational(1)), "pi": lambda context: of_atom(context, PI)}
TOP = Scope(None, BUILT_INS, CONSTANTS)


def read_data(context: Context, scope: Scope, item: Any) -> Any:
    """The value of a formula, or of JSON lists and objects of formulas."""
    if isinstance(item, dict):
        return {new_name(key): read_data(context, scope, member) for key, member in item.items()}
    if isinstance(item, list):
        return [read_data(context, scope, member) for member in item]
    return evaluate(context, scope, parse(item))


def evaluate(context: Context, scope: Scope, node: ast.expr) -> Any:
    def value(part: ast.expr) -> Any:
        return evaluate(context, scope, part)

    spend(1)
    match node:
        case ast.Name(name):
            return scope.look_up(context, name) if node.number is None else Rational(node.number)  # type: ignore[attr-defined]
        case ast.Constant(truth):
            return junction(context, bool(truth), [])
        case ast.BinOp(_, ast.Add() | ast.Sub(), _):
            parts = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                parts.append((node.right, isinstance(node.op, ast.Sub)))
                node = node.left
            return added(
                [
                    -as_real(value(x)) if minus else as_real(value(x))
                    for x, minus in [(node, False), *parts[::-1]]
                ]
            )
        case ast.BinOp(left, op, right):
            return arithmetic(context, as_real(value(left)), op, as_real(value(right)))
        case ast.UnaryOp(ast.USub(), operand):
            return -as_real(value(operand))
        case ast.UnaryOp(ast.Not(), operand):
            return negation(context, value(operand))
        case ast.BoolOp(op, operands):
            return connected(context, isinstance(op, ast.And), map(value, operands))
        case ast.IfExp(test, yes, no):
            condition = guard(context, value(test))
            if condition.verdict is None:
                return chosen(context, condition, value(yes), value(no))
            return value(yes if condition.verdict else no)
        case ast.Compare(first, ops, rest):
            if unknown := [op for op in ops if type(op) not in COMPARISONS]:
                raise Malformed(f"{type(unknown[0]).__name__} is not part of the language")
            sides = [value(side) for side in (first, *rest)]
            links = [compare(context, a, COMPARISONS[type(op)], b) for a, op, b in zip(sides, ops, sides[1:])]
            return links[0] if len(links) == 1 else junction(context, True, links)
        case ast.List(members) | ast.Tuple(members):
            return spread(context, scope, members)
        case ast.ListComp(member, loops) | ast.GeneratorExp(member, loops):
            return comprehension(context, scope, member, loops)
        case ast.Subscript(source, ast.Slice(lower, upper, None)):
            start, stop = (whole_number(value(end)) if end else None for end in (lower, upper))
            return as_list(value(source))[start:stop]
        case ast.Subscript(source, place):
            return member_at(value(source), value(place))
        case ast.Attribute(source, field):
            return value(source)[field]
        case ast.Call(function, arguments, []):
            given = spread(context, scope, arguments)
            spend(sum(len(argument) for argument in given if isinstance(argument, list)))
            return value(function)(context, *given)
        case ast.Lambda(ast.arguments([], parameters, None, [], [], None, []), body):
            names = [new_name(parameter.arg) for parameter in parameters]
            return lambda _, *given: evaluate(
                context, Scope(scope, dict(zip(names, given, strict=True))), body
            )
    raise Malformed(f"{type(getattr(node, 'op', node)).__name__} is not part of the language")


def arithmetic(context: Context, x: Real, op: ast.operator, y: Real) -> Real:
    match op:
        case ast.Mult():
            return x * y
        case ast.Div():
            return divide(context, x, y)
        case ast.Pow():
            return power(context, x, y)
        case ast.FloorDiv() | ast.Mod():
            if (ratio := divide(context, x, y).value) is None:
                raise Unsettled("// and % need rational numbers")
            return Rational(ratio // 1) if isinstance(op, ast.FloorDiv) else x - y * Rational(ratio // 1)
    raise Malformed(f"{type(op).__name__} is not part of the language")


def guard(context: Context, value: Any) -> Truth:
    """A condition that decides what is read next. If it is open, all that may follow has to be defined."""
    if as_truth(value).verdict is None:
        context.guards.append(value)
        if context.is_granting:
            raise Unsettled("a condition depends on a symbol")
    return as_truth(value)


def connected(context: Context, every: bool, operands: Iterable[Any]) -> Truth:
    members = []
    for operand in operands:
        members.append(guard(context, operand))
        if operand.verdict is (not every):
            break
    return junction(context, every, members)


def comprehension(context: Context, scope: Scope, member: ast.expr, loops: list[ast.comprehension]) -> Any:
    if not loops:
        return [evaluate(context, scope, member)]
    source, target = evaluate(context, scope, loops[0].iter), loops[0].target
    if isinstance(source, Family) and len(loops) == 1 and not loops[0].ifs:
        return each(lambda item: evaluate(context, Scope(scope, unpacked(target, item)), member), source)
    members = []
    for item in as_list(source):
        inner = Scope(scope, unpacked(target, item))
        wanted = connected(context, True, (evaluate(context, inner, test) for test in loops[0].ifs))
        if wanted.verdict is None:
            raise Unsettled("it is not known which members a list has")
        members += as_list(comprehension(context, inner, member, loops[1:])) if wanted.verdict else []
    return members


def unpacked(target: Any, item: Any) -> dict[str, Any]:
    if isinstance(target, ast.Name):
        return {new_name(target.id): item}
    pairs = zip(target.elts, as_list(item), strict=True)
    return {name: value for pair in pairs for name, value in unpacked(*pair).items()}


def spread(context: Context, scope: Scope, nodes: list[ast.expr]) -> list[Any]:
    members = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            members += as_list(evaluate(context, scope, node.value))
        else:
            members.append(evaluate(context, scope, node))
    return members


def as_real(value: Any) -> Real:
    if not isinstance(value, Real):
        raise Malformed("a value has the wrong type: a number is needed")
    return value
