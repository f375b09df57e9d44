"""The sets that a statement's variables range over."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.language import Scope, as_real, evaluate
from proofs_check.checker.limits import MAX_MEMBERS, Malformed, spend
from proofs_check.checker.logic import Truth, compare, junction
from proofs_check.checker.reals import Rational, Real, of_atom, whole_number
from proofs_check.checker.terms import Atom, atom
from proofs_check.checker.vectors import (
    Family,
    as_index,
    as_length,
    as_list,
    each,
    integers,
    length_of,
    sum_of,
)


class Domain(NamedTuple):
    kind: str  # "reals", "lengths", "indices", "finite", "vectors" or "simplex"
    bounds: tuple[tuple[str, Real], ...] = ()  # that a real keeps
    members: Any = None  # of a finite set: a range, or a list
    length: Any = None
    entries: Any = None


def read_domain(context: Context, scope: Scope, node: ast.expr) -> Domain:
    match node:
        case ast.Name("reals" | "lengths" as kind):
            return Domain(kind)
        case ast.Name("positive"):
            return Domain("reals", ((">", Rational(0)),))
        case ast.Call(ast.Name("interval"), [low, high], []):
            ends = [(">=", low, "-inf"), ("<=", high, "inf")]
            finite = [(relation, end) for relation, end, infinite in ends if ast.unparse(end) != infinite]
            return Domain(
                "reals", tuple((relation, evaluate(context, scope, end)) for relation, end in finite)
            )
        case ast.Call(ast.Name("integers"), [low, high], []):
            first, last = (whole_number(evaluate(context, scope, end)) for end in (low, high))
            return Domain("finite", members=range(first, last + 1))
        case ast.Call(ast.Name("choice"), [members], []):
            return Domain(
                "finite", members=[plain(member) for member in as_list(evaluate(context, scope, members))]
            )
        case ast.Call(ast.Name("indices" | "vectors" | "simplex" as kind), [size, *rest], []) if (
            len(rest) < 2
        ):
            length = as_real(evaluate(context, scope, size))
            if not as_length(length) and whole_number(length) < 0:
                raise Malformed("a length is negative")
            if kind == "indices":
                return (
                    Domain(kind, length=length)
                    if as_length(length)
                    else Domain("finite", members=range(length.value))
                )
            entries = read_domain(context, scope, rest[0]) if rest else Domain("reals")
            is_listed = kind == "vectors" and not as_length(length)
            if entries.kind in ("lengths", "indices") or (kind == "simplex" and entries.kind != "reals"):
                raise Malformed(f"the entries of {kind} cannot be {entries.kind}")
            if is_finite(entries) and not is_listed:
                raise Malformed("a vector of any length must have real entries")
            return Domain(kind, length=length, entries=entries)
    raise Malformed(f"not a domain: {ast.unparse(node):.80}")


def plain(value: Any) -> Any:
    """A member of a finite set in Python's own numbers, which belong to no context."""
    if isinstance(value, list):
        return list(map(plain, as_list(value)))
    if as_real(value).value is None:
        raise Malformed("the members of a choice are rational numbers, or lists of them")
    return value.value


def as_numbers(member: Any) -> Any:
    return list(map(as_numbers, member)) if isinstance(member, list | tuple) else Rational(member)


def is_finite(domain: Domain) -> bool:
    return domain.kind == "finite" or (domain.kind == "vectors" and is_finite(domain.entries))


def members_of(domain: Domain) -> Sequence[Any]:
    """It refuses a set that is too large before it goes through any of it."""
    entries = domain.members if domain.kind == "finite" else members_of(domain.entries)
    count = 1 if domain.kind == "finite" else domain.length.value
    if len(entries[: MAX_MEMBERS + 1]) ** min(count, 64) > MAX_MEMBERS:
        raise Malformed(f"a domain has more members than the limit of {MAX_MEMBERS:,}")
    spend(count)
    return entries if domain.kind == "finite" else list(itertools.product(entries, repeat=count))


def variable(
    context: Context, domain: Domain, name: str, serial: int, at: tuple[Atom, ...] = (), kind: str = "entry"
) -> Any:
    """A member about which nothing is known yet, except that weights of any length have sum 1."""
    if domain.kind == "indices":
        return of_atom(context, atom("position", domain.length.data, name, serial))
    if domain.entries is None:
        root = atom("variable", name, serial, "length" if domain.kind == "lengths" else "real")
        return of_atom(context, atom(kind, root, *at) if at else root)
    if length := as_length(domain.length):
        kind = "weight" if domain.kind == "simplex" else "entry"
        return Family(
            length, lambda i: variable(context, domain.entries, name + "[{}]", serial, (*at, i), kind)
        )
    places = as_list(integers(context, domain.length))
    return [variable(context, domain.entries, f"{name}[{k.value}]", serial, at) for k in places]


def contains(context: Context, domain: Domain, value: Any) -> Truth:
    if domain.kind == "finite":
        member = plain(value)
        is_possible = isinstance(member, int) or isinstance(domain.members, list)
        return junction(context, is_possible and member in domain.members, [])
    if domain.kind == "indices":
        index = as_index(as_real(value))
        return junction(context, index is not None and index.length is domain.length.data, [])
    if domain.kind == "lengths":
        is_length = as_length(as_real(value)) or isinstance(value.value, int)
        return compare(context, value, ">=", Rational(1)) if is_length else junction(context, False, [])
    if domain.kind == "reals":
        x = as_real(value)
        return junction(
            context, True, [compare(context, x, relation, end) for relation, end in domain.bounds]
        )
    length = length_of(context, value)
    if (length.value, length.data) != (domain.length.value, domain.length.data):
        return junction(context, False, [])
    parts = [junction(context, True, each(lambda x: contains(context, domain.entries, x), value))]
    if domain.kind == "simplex":
        parts.append(junction(context, True, each(lambda x: compare(context, x, ">=", Rational(0)), value)))
        parts.append(compare(context, sum_of(context, value), "==", Rational(1)))
    return junction(context, True, parts)
