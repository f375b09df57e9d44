"""A certificate's statement as Coq's propositions: domains, hypotheses, facts, and where they are defined."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from proofs_check.checker.language import parse
from proofs_check.checker.proofs import Statement
from proofs_check.export.coq.built_ins import as_number, quantified
from proofs_check.export.coq.proofs import less
from proofs_check.export.coq.reading import Scope, as_index, plain_truth, read
from proofs_check.export.coq.terms import (
    ONE,
    ZERO,
    Term,
    as_shown,
    function,
    make,
    nat,
    negated,
    number,
    spelled_out,
    variable,
)
from proofs_check.export.coq.values import Family, Listed, as_place, as_term, family, rational, whole_number


class Domain(NamedTuple):
    kind: str  # "reals", "lengths", "indices", "finite", "vectors" or "simplex"
    bounds: tuple[tuple[Term | None, str, Term | None], ...] = ()  # None stands for the member
    members: Any = None
    length: Any = None
    entries: Any = None


class Claim(NamedTuple):
    """A statement with one member of each finite domain `chosen`."""

    variables: dict[str, Term]
    chosen: dict[str, Any]
    domains: list[Term]
    hypotheses: list[Term]
    facts: list[Term]
    scope: Scope


def read_domain(scope: Scope, node: ast.expr) -> Domain:
    match node:
        case ast.Name("positive"):
            return Domain("reals", ((ZERO, "<", None),))
        case ast.Name(kind):
            return Domain(kind)
        case ast.Call(ast.Name("interval"), [low, high], []):
            lower = [] if ast.unparse(low) == "-inf" else [(read(scope, low), "<=", None)]
            upper = [] if ast.unparse(high) == "inf" else [(None, "<=", read(scope, high))]
            return Domain("reals", (*lower, *upper))
        case ast.Call(ast.Name("integers"), ends, []):
            first, last = (whole_number(read(scope, end)) for end in ends)
            return Domain("finite", members=map(number, range(first, last + 1)))
        case ast.Call(ast.Name("choice"), [members], []):
            return Domain("finite", members=read(scope, members))
    assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    size, kind = read(scope, node.args[0]), node.func.id
    length = as_place(size) or nat(whole_number(size))
    if kind == "indices" and length.op == "nat":
        return Domain("finite", members=map(number, range(length.data)))
    entries = read_domain(scope, node.args[1]) if node.args[1:] else Domain("reals")
    if entries.kind == "finite":
        return Domain("finite", members=map(list, itertools.product(entries.members, repeat=length.data)))
    return Domain(kind, length=length, entries=entries)


def _declared(name: str, domain: Domain) -> tuple[Term, Any, list[Term]]:
    """A variable, its value in formulas, and what its domain says of it."""
    if domain.kind == "lengths":
        n = variable(name, "nat", "length")
        return n, as_number(n), [less(nat(0), n)]
    if domain.kind == "indices":
        k = variable(name, "nat", "position", domain.length)
        return k, as_number(k), [less(k, domain.length)]
    axes = []
    inner = domain
    while inner.entries:
        axes.append(inner)
        inner = inner.entries
    type = ["R", "vector", "matrix"][len(axes)] if len(axes) < 3 else "nat -> " * len(axes) + "R"
    are_weights = bool(axes) and axes[-1].kind == "simplex" and axes[-1].length.op != "nat"
    x = variable(name, type, "real", *(axis.length for axis in axes), are_weights=are_weights)
    return x, _members(x, domain), _conditions_on(x, domain)


def _members(x: Term, domain: Domain) -> Any:
    if not domain.entries:
        return x
    found = family(domain.length, lambda i: _members(x(i), domain.entries))
    return Family(found.length, found.index, found.body, x) if isinstance(found, Family) else Listed(found, x)


def _conditions_on(x: Term, domain: Domain) -> list[Term]:
    if not domain.entries:
        bounds = [make(relation, a or x, b or x) for a, relation, b in domain.bounds]
        return [quantified(True, bounds)] if bounds else []
    i = variable("", "nat")
    each_entry = _conditions_on(x(i), domain.entries)
    if domain.kind == "simplex" and domain.entries.bounds != ((ZERO, "<", None),):
        each_entry.append(make("<=", ZERO, x(i)))
    found = [make("every", domain.length, function(i, claim)) for claim in each_entry]
    return found + [make("=", make("sum", domain.length, x), ONE)] * (domain.kind == "simplex")


def claims(statement: Statement, scope: Scope, point: dict[str, Any] | None = None) -> Iterator[Claim]:
    """One for each member of the finite domains, in the checker's order, or only the one for a point."""

    def extend(so_far: Claim, rest: list[tuple[str, str]]) -> Iterator[Claim]:
        if not rest:
            inner = Scope(so_far.scope, {}, statement.definitions)
            hypotheses, facts = (
                [read(inner, parse(text)) for text in texts]
                for texts in (statement.hypotheses, statement.facts)
            )
            yield so_far._replace(hypotheses=hypotheses, facts=facts, scope=inner)
            return
        name, domain = rest[0][0], read_domain(so_far.scope, parse(rest[0][1]))
        if domain.kind == "finite":
            for member in domain.members if point is None else [point[name]]:
                inner = Scope(so_far.scope, {name: member})
                yield from extend(
                    so_far._replace(chosen={**so_far.chosen, name: member}, scope=inner), rest[1:]
                )
            return
        x, value, conditions = _declared(name, domain)
        variables, inner = {**so_far.variables, name: x}, Scope(so_far.scope, {name: value})
        yield from extend(
            so_far._replace(variables=variables, domains=so_far.domains + conditions, scope=inner), rest[1:]
        )

    return extend(Claim({}, {}, [], [], [], scope), list(statement.domains.items()))


def arguments(claim: Claim, point: dict[str, Any]) -> dict[Term, Term]:
    """A term for each variable."""
    return {
        x: as_index(point[name], x) if x.data.type == "nat" else spelled_out(as_term(point[name]))
        for name, x in claim.variables.items()
    }


def definedness(root: Term) -> list[Term]:
    """That divisors are not zero, and that logarithms and roots exist, wherever they are read."""
    done: dict[Term, list[Term]] = {}

    def needs(x: Term) -> list[Term]:
        if x not in done:
            done[x] = list(dict.fromkeys(found(x)))
        return done[x]

    def guarded(guard: Term, x: Term) -> list[Term]:
        return [make("->", guard, need) for need in needs(x)]

    def found(x: Term) -> list[Term]:
        match x.parts:
            case "shown", meaning, _:
                return needs(meaning)
            case "safe", inner:
                return [need for arg in inner.args for need in needs(arg)]
            case "sum" | "maximum" | "every" | "some", length, members:
                i = variable("", "nat")
                inside = needs(members(i))
                return [
                    make("every", length, function(i, need)) if i in need.free else need for need in inside
                ]
            case "when", guard, yes, no:
                return needs(guard) + guarded(guard, yes) + guarded(negated(guard), no)
            case "/\\" | "\\/", guard, rest:
                others = [need for need in needs(rest) if need not in needs(guard)]
                premise = guard if x.op == "/\\" else negated(guard)
                return needs(guard) + [make("->", premise, need) for need in others]
        own = _own_condition(x)
        inner = [need for arg in x.args for need in needs(arg)]
        return [*inner, own] if own and not plain_truth(own) else inner

    return list({as_shown(need): need for need in needs(root)}.values())


def _own_condition(x: Term) -> Term | None:
    match x.parts:
        case "/", _, divisor:
            return make("<>", divisor, ZERO)
        case "ln", a:
            return make("<", ZERO, a)
        case "sqrt" | "xlogx", a:
            return make("<=", ZERO, a)
        case "power", a if x.data.denominator > 1:
            return make("<" if x.data < 0 else "<=", ZERO, a)
        case "power", a if x.data < 0:
            return make("<>", a, ZERO)
    return None


class Parts(NamedTuple):
    """Each hypothesis comes after its conditions, and so do the facts. A condition is stated once."""

    hypotheses: list[tuple[list[Term], Term]]
    conditions: list[Term]
    facts: Term


def parts_of(claim: Claim, with_conditions: bool = True) -> Parts:
    stated: set[Term] = set()

    def conditions(*roots: Term) -> list[Term]:
        needs = (
            {as_shown(need): need for root in roots for need in definedness(root)} if with_conditions else {}
        )
        new = [need for shown, need in needs.items() if shown not in stated]
        stated.update(needs)
        return new

    hypotheses = [(conditions(claim), claim) for claim in claim.hypotheses]
    return Parts(hypotheses, conditions(*claim.facts), quantified(True, claim.facts))


def implied(premises: list[Term], conclusion: Term) -> Term:
    for premise in reversed(premises):
        conclusion = make("->", premise, conclusion)
    return conclusion


def premises_of(claim: Claim, parts: Parts) -> list[Term]:
    """All that must hold at an example or a witness."""
    hypotheses = [part for conditions, hypothesis in parts.hypotheses for part in (*conditions, hypothesis)]
    return claim.domains + hypotheses + parts.conditions


def proposition(claim: Claim, parts: Parts) -> Term:
    """Each hypothesis is defined if those before it hold, and if all hold, the facts are defined and true."""
    conclusion = quantified(True, [*parts.conditions, parts.facts])
    for conditions, hypothesis in reversed(parts.hypotheses):
        conclusion = quantified(True, [*conditions, make("->", hypothesis, conclusion)])
    return implied(claim.domains, conclusion)


def is_chosen(claim: Claim, point: dict[str, Any]) -> bool:
    def plain(value: Any) -> Any:
        return list(map(plain, value)) if isinstance(value, list) else rational(value)

    return all(plain(member) == plain(point[name]) for name, member in claim.chosen.items())
