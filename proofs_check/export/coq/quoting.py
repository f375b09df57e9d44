"""The checker's normal forms as Coq's terms."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from proofs_check.checker.terms import Atom, Monomial, Poly, atom, renamed, shape_of
from proofs_check.export.coq.terms import (
    ONE,
    ZERO,
    Term,
    folded,
    function,
    generic_index,
    larger,
    make,
    nat,
    number,
)

CACHED = 2**14


def variable_atom(variable: Term) -> Atom:
    """Of a length, an index or a real number. The term takes the place of the checker's serial number."""
    name, role = variable.data.name, variable.data.role
    if role == "generic":
        return atom(role, variable_atom(variable.data.lengths[0]), variable)
    if role == "position":
        return atom(role, variable_atom(variable.data.lengths[0]), name, variable)
    return atom("variable", name, variable if role == "length" else (variable, ()), role)


def entry_atom(array: Term, places: Sequence[int | Atom]) -> Atom:
    """It is named as the checker names it, since names decide which of f and −f the form prefers."""
    fixed = tuple(None if isinstance(place, Atom) else place for place in places)
    name = array.data.name + "".join("[{}]" if place is None else f"[{place}]" for place in fixed)
    root = atom("variable", name, (array, fixed), "real")
    indices = [place for place in places if isinstance(place, Atom)]
    return atom("weight" if array.data.are_weights else "entry", root, *indices) if indices else root


def length_term(length: Atom) -> Term:
    return length.args[1]  # type: ignore[no-any-return]


def new_index(length: Atom, *others: Atom | Poly) -> Atom:
    used = [index_term(x) for other in others for x in other.free if x.kind == "generic"]
    return variable_atom(generic_index(length_term(length), *used))


def opened(binder: Atom) -> tuple[Atom, Poly]:
    """A generic index, and the body of a sum or an argmax there."""
    index = new_index(binder.args[0].length, binder)
    return index, renamed(binder.args[1], binder.args[0], index)


def bound_term(kind: str, index: Atom, body: Term) -> Term:
    return make(kind, length_term(index.length), function(index_term(index), body))


@lru_cache(CACHED)
def index_term(index: Atom) -> Term:
    if index.kind == "end":
        return make("pred", length_term(index.length)) if index.args[1] else nat(0)
    if index.kind != "argmax":
        return index.args[-1]  # type: ignore[no-any-return]
    inner, body = opened(index)
    term = bound_term("argmax", inner, quoted(body))
    term.atom = index
    return term


def in_order(forms: Sequence[Poly]) -> list[Poly]:
    return sorted(forms, key=lambda f: f.shape)


def meaning(x: Atom) -> Term:
    if x.is_index:
        return make("INR", index_term(x))
    match x.parts:
        case "variable", _, length, "length":
            return make("INR", length)
        case "variable", *_:
            return _entry(x, [])
        case "entry" | "weight", root, *indices:
            return _entry(root, indices)
        case "integer", value:
            return number(value)
        case ("pi",):
            return make("PI")
        case "log", base:
            return make("ln", atom_term(base))
        case "max", *forms:
            return folded(larger, [quoted(f) for f in in_order(forms)], ZERO)
        case "sum", *_:
            index, body = opened(x)
            return bound_term("sum", index, quoted(body))
        case "same", first, second:
            return make("indicator", same(first, second))
    return make(x.kind, quoted(x.args[0]))


def same(first: Atom, second: Atom) -> Term:
    return make("same", index_term(first), index_term(second), length_term(first.length))


def _entry(root: Atom, indices: list[Atom]) -> Term:
    (result, fixed), rest = root.args[1], iter(indices)
    for place in fixed:
        result = result(index_term(next(rest)) if place is None else nat(place))
    return result  # type: ignore[no-any-return]


@lru_cache(CACHED)
def atom_term(x: Atom) -> Term:
    term = make("atom", meaning(x))
    term.atom = x
    return term


def factors(monomial: Monomial) -> list[tuple[Atom, int]]:
    return sorted(monomial, key=lambda pair: (pair[0].shape, pair[0].serial))  # type: ignore[arg-type]


def ordered(f: Poly) -> list[tuple[Monomial, int]]:
    """The terms, in an order that a change of index seldom changes."""
    return sorted(f, key=lambda pair: (shape_of(pair[0]), [x.serial for x, _ in factors(pair[0])]))  # type: ignore[arg-type]


@lru_cache(CACHED)
def quoted(f: Poly) -> Term:
    parts = []
    for monomial, coefficient in ordered(f):
        powers = [atom_term(x) if k == 1 else atom_term(x) ** k for x, k in factors(monomial)]
        parts.append(folded(Term.__mul__, [number(coefficient)] * (coefficient != 1) + powers, ONE))
    return balanced_sum(parts)


def balanced_sum(parts: Sequence[Term]) -> Term:
    half = len(parts) // 2
    return balanced_sum(parts[:half]) + balanced_sum(parts[half:]) if half else parts[0] if parts else ZERO
