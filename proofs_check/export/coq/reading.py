"""The formulas of a valid certificate as terms. Nothing here depends on what a proof has shown."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterable
from typing import Any

from proofs_check.checker.language import parse
from proofs_check.checker.limits import spend
from proofs_check.export.coq.built_ins import BUILT_INS, power, quantified
from proofs_check.export.coq.terms import FALSE, TRUE, Term, Unsupported, make, nat, negated, number, unmarked
from proofs_check.export.coq.values import (
    Family,
    Listed,
    as_place,
    as_seen,
    each,
    is_claim,
    length_of,
    length_of_index,
    rank,
    rational,
    showing,
    whole_number,
)

COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=", ast.NotEq: "<>"}
TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


class Scope:
    """Names with `values`, and names with `definitions`, which are read when they are first used."""

    def __init__(self, outer: Scope | None, values: dict[str, Any], definitions: Any = None) -> None:
        self.outer, self.values, self.definitions = outer, values, definitions or {}
        self.shown: dict[str, Term] = {}  # the definitions that were used, each after those that it uses

    def look_up(self, name: str) -> Any:
        if name not in self.values and name in self.definitions:
            value = _defined(name, read_data(self, self.definitions[name]))
            if rank(value) is not None:
                self.shown[name] = as_seen(value)
                value = showing(value, make("name", data=name))
            self.values[name] = value
        return self.values[name] if name in self.values or not self.outer else self.outer.look_up(name)


TOP = Scope(None, BUILT_INS)


def _defined(name: str, value: Any) -> Any:
    """Each number is marked with the name, since a proof may `keep` it as one factor."""
    if isinstance(value, Family):
        return Family(value.length, value.index, _defined(name, value.body), value.shown)
    if isinstance(value, list):
        members = [_defined(name, x) for x in value]
        return Listed(members, value.shown) if isinstance(value, Listed) else members
    return make("defined", value, data=name) if isinstance(value, Term) and not is_claim(value) else value


def read_data(scope: Scope, item: Any) -> Any:
    if isinstance(item, dict):
        return {key: read_data(scope, part) for key, part in item.items()}
    return [read_data(scope, part) for part in item] if isinstance(item, list) else read(scope, parse(item))


def read(scope: Scope, node: ast.expr) -> Any:
    def value(part: ast.expr) -> Any:
        return read(scope, part)

    spend(2)
    match node:
        case ast.Name(name):
            return scope.look_up(name) if node.number is None else number(node.number)  # type: ignore[attr-defined]
        case ast.Constant(truth):
            return TRUE if truth else FALSE
        case ast.BinOp(left, op, right):
            return _arithmetic(value(left), op, value(right))
        case ast.UnaryOp(ast.USub(), operand):
            x = value(operand)
            return number(-x.data) if x.op == "number" else -x
        case ast.UnaryOp(ast.Not(), operand):
            return negated(value(operand))
        case ast.BoolOp(op, operands):
            return _connected(isinstance(op, ast.And), map(value, operands))
        case ast.IfExp(test, yes, no):
            holds = plain_truth(condition := value(test))
            return _chosen(condition, value(yes), value(no)) if holds is None else value(yes if holds else no)
        case ast.Compare(first, ops, rest):
            sides = [value(side) for side in (first, *rest)]
            return quantified(
                True, [compare(a, COMPARISONS[type(op)], b) for a, op, b in zip(sides, ops, sides[1:])]
            )
        case ast.List(members) | ast.Tuple(members):
            return _spread(scope, members)
        case ast.ListComp(member, loops) | ast.GeneratorExp(member, loops):
            return _comprehension(scope, member, loops)
        case ast.Subscript(source, ast.Slice(lower, upper, None)):
            start, stop = (whole_number(value(end)) if end else None for end in (lower, upper))
            return value(source)[start:stop]
        case ast.Subscript(source, place):
            vector, x = value(source), value(place)
            return (
                vector.at(as_index(x, vector.length))
                if isinstance(vector, Family)
                else vector[whole_number(x)]
            )
        case ast.Attribute(source, field):
            return value(source)[field]
        case ast.Call(function, arguments, []):
            return value(function)(*_spread(scope, arguments))
        case ast.Lambda(ast.arguments([], parameters, None, [], [], None, []), body):
            names = [parameter.arg for parameter in parameters]
            return lambda *given: read(Scope(scope, dict(zip(names, given))), body)
    raise Unsupported(f"the construction {type(node).__name__}")


def as_index(x: Term, length: Term) -> Term:
    return as_place(x) or (make("pred", length) if whole_number(x) == -1 else nat(whole_number(x)))


def _arithmetic(x: Term, op: ast.operator, y: Term) -> Term:
    match op:
        case ast.Add():
            return x + y
        case ast.Sub():
            return x - y
        case ast.Mult():
            return x * y
        case ast.Div():
            return number(x.data / y.data) if x.op == y.op == "number" and y.data else x / y
        case ast.Pow():
            return power(x, y)
    ratio = rational(x / y)
    if ratio is None:
        raise Unsupported("// or % of numbers that are not plainly rational")
    return number(ratio // 1) if isinstance(op, ast.FloorDiv) else x - y * number(ratio // 1)


def compare(left: Any, relation: str, right: Any) -> Term:
    if relation in ("=", "<>") and (same := _sameness(left, right)):
        return same if relation == "=" else negated(same)
    return make(relation, left, right)


def _sameness(left: Any, right: Any) -> Term | None:
    """Of anything but two real numbers."""
    if is_claim(left):
        return _chosen(left, right, negated(right))  # type: ignore[no-any-return]
    if not isinstance(left, Term):
        if length_of(left) is not length_of(right):
            return FALSE
        return quantified(True, each(lambda a, b: compare(a, "=", b), left, right))
    places = [nat(0) if rational(x) == 0 else as_place(x) for x in (left, right)]
    lengths = {length_of_index(place) for place in places if place and place.op != "nat"}
    if None in places or len(lengths) != 1 or None in lengths:
        return None
    return make("same", *places, *lengths)  # type: ignore[arg-type]


def plain_truth(claim: Term) -> bool | None:
    """The truth of a claim about rational numbers, such as the filter of a list."""
    claim = unmarked(claim)
    if claim.op in TESTS:
        a, b = map(rational, claim.args)
        return None if a is None or b is None else TESTS[claim.op](a, b)
    if claim.op in ("/\\", "\\/"):
        truths, is_and = {plain_truth(part) for part in claim.args}, claim.op == "/\\"
        return (not is_and) if (not is_and) in truths else None if None in truths else is_and
    if claim.op == "~":
        truth = plain_truth(claim.args[0])
        return None if truth is None else not truth
    return {TRUE: True, FALSE: False}.get(claim)


def _connected(is_and: bool, operands: Iterable[Term]) -> Term:
    members = []
    for operand in operands:
        members.append(operand)
        if plain_truth(operand) is (not is_and):
            break
    return quantified(is_and, members)


def _chosen(condition: Term, yes: Any, no: Any) -> Any:
    if not isinstance(yes, Term):
        if length_of(yes) is not length_of(no):
            raise Unsupported("a choice between lists of different lengths")
        return each(lambda a, b: _chosen(condition, a, b), yes, no)
    if is_claim(yes):
        return make("\\/", make("/\\", condition, yes), make("/\\", negated(condition), no))
    return make("when", condition, yes, no)


def _comprehension(scope: Scope, member: ast.expr, loops: list[ast.comprehension]) -> Any:
    if not loops:
        return [read(scope, member)]
    source, target = read(scope, loops[0].iter), loops[0].target
    if isinstance(source, Family):
        return each(lambda item: read(Scope(scope, _unpacked(target, item)), member), source)
    members: list[Any] = []
    for item in source:
        inner = Scope(scope, _unpacked(target, item))
        is_wanted = plain_truth(_connected(True, (read(inner, test) for test in loops[0].ifs)))
        if is_wanted is None:
            raise Unsupported("a list whose members depend on a symbol")
        members += _comprehension(inner, member, loops[1:]) if is_wanted else []
    return members


def _unpacked(target: Any, item: Any) -> dict[str, Any]:
    if isinstance(target, ast.Name):
        return {target.id: item}
    return {name: value for pair in zip(target.elts, item) for name, value in _unpacked(*pair).items()}


def _spread(scope: Scope, nodes: list[ast.expr]) -> list[Any]:
    members: list[Any] = []
    for node in nodes:
        members += read(scope, node.value) if isinstance(node, ast.Starred) else [read(scope, node)]
    return members
