"""Coq's terms: numbers, indices, vectors and propositions. Equal terms are one object.

An operation is named as in Coq. Those in MARKS are their first argument to Coq, and tell the replay more.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

MARKS = frozenset(
    [
        *("shown", "safe", "defined", "atom", "whole", "kept", "bit", "apart"),
        *("known", "zero", "tangent", "signed", "shortfall", "line", "limit", "cite"),
    ]
)
RELATIONS = ("<", "<=", ">", ">=", "=", "<>")
PROPOSITIONS = frozenset(
    [*RELATIONS, "same", "less", "/\\", "\\/", "~", "->", "True", "False", "every", "some"]
)
serials = itertools.count()


class Unsupported(Exception):
    """The certificate cannot be exported. The message names what stands in the way."""


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    role: str = "local"  # or "bound", "generic", "length", "position", "real"
    lengths: tuple[Term, ...] = ()  # of an index, or of the axes of an array
    are_weights: bool = False  # whether the last axis of unknown length has sum 1
    serial: int = 0


class Term:
    __slots__ = ("__weakref__", "args", "atom", "data", "free", "height", "op", "serial", "size")

    def __init__(self, op: str, args: tuple[Term, ...], data: Any) -> None:
        self.op, self.args, self.data, self.serial = op, args, data, next(serials)
        self.atom: Any = None  # the checker's atom, if this is how one is written
        self.free: frozenset[Term] = united(arg.free for arg in args)
        self.height: int = max((arg.height for arg in args), default=0) + (op == "fun")
        self.size: int = 1 if op == "atom" else 1 + sum(arg.size for arg in args)
        if op == "fun":
            self.free -= {args[0]}
        elif op in ("variable", "assumed"):
            self.free |= {self}

    @property
    def parts(self) -> Any:
        return self.op, *self.args

    def __add__(self, other: Term) -> Term:
        return make("+", self, other)

    def __sub__(self, other: Term) -> Term:
        return make("-", self, other)

    def __mul__(self, other: Term) -> Term:
        return make("*", self, other)

    def __truediv__(self, other: Term) -> Term:
        return make("/", self, other)

    def __neg__(self) -> Term:
        return make("opposite", self)

    def __pow__(self, exponent: int | Fraction) -> Term:
        return make("power", self, data=Fraction(exponent))

    def __call__(self, argument: Term) -> Term:
        return make("at", self, argument)


def united(sets: Iterable[frozenset[Term]]) -> frozenset[Term]:
    union: frozenset[Term] = frozenset()
    for members in sets:
        union = members if union <= members else union if members <= union else union | members
    return union


_terms: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def make(op: str, *args: Term, data: Any = None) -> Term:
    if op == "at" and args[0].op == "fun":
        return substituted(args[0].args[1], {args[0].args[0]: args[1]})
    if op == "at" and args[0].op == "entries" and args[1].op == "nat":
        return args[0].args[int(args[1].data)]
    if op == "pred" and args[0].op == "nat":
        return nat(args[0].data - 1)
    key = (op, args, data)
    return _terms.get(key) or _terms.setdefault(key, Term(*key))


def number(value: int | Fraction) -> Term:
    return make("number", data=Fraction(value))


def nat(value: int) -> Term:
    return make("nat", data=value)


ZERO, ONE, TRUE, FALSE = number(0), number(1), make("True"), make("False")


def variable(name: str, type: str, role: str = "local", *lengths: Term, are_weights: bool = False) -> Term:
    return make("variable", data=Variable(name, type, role, lengths, are_weights, next(serials)))


def generic_index(length: Term, *others: Term) -> Term:
    """The first index of this length that the other terms do not mention. Sharing indices shares lemmas."""
    candidates = (
        make("variable", data=Variable("i", "nat", "generic", (length,), serial=k)) for k in itertools.count()
    )
    return next(index for index in candidates if not any(index in other.free for other in others))


def function(parameter: Term, body: Term) -> Term:
    """The parameter is renamed by the nesting inside, so that equal functions coincide."""
    bound = make("variable", data=Variable("", parameter.data.type, "bound", serial=body.height))
    return make("fun", bound, body if bound is parameter else substituted(body, {parameter: bound}))


def substituted(term: Term, values: Mapping[Term, Term]) -> Term:
    done = dict(values)
    names = frozenset(values)
    taken = names | united(value.free for value in values.values())
    keeps_nesting = not any(value.height for value in values.values())

    def walk(part: Term) -> Term:
        if part.free.isdisjoint(names):
            return part
        if part not in done:
            if part.op != "fun":
                done[part] = make(part.op, *[walk(arg) for arg in part.args], data=part.data)
            elif keeps_nesting and part.args[0] not in taken:
                done[part] = function(part.args[0], walk(part.args[1]))
            else:
                new = variable("", part.args[0].data.type)
                done[part] = function(new, substituted(part.args[1], {**values, part.args[0]: new}))
        return done[part]

    return walk(term)


def _without_shown(term: Term, side: int) -> Term:
    done: dict[Term, Term] = {}

    def walk(part: Term) -> Term:
        if part not in done:
            if part.op == "shown":
                done[part] = walk(part.args[side])
            elif part.op == "fun":
                done[part] = function(part.args[0], walk(part.args[1]))
            else:
                done[part] = make(part.op, *[walk(arg) for arg in part.args], data=part.data)
        return done[part]

    return walk(term)


def spelled_out(term: Term) -> Term:
    """With softmax and the like replaced by their definitions."""
    return _without_shown(term, 0)


def as_shown(term: Term) -> Term:
    """With softmax and the like by name. Coq finds the two versions equal by unfolding."""
    return _without_shown(term, 1)


def unmarked(term: Term) -> Term:
    while term.op in MARKS:
        term = term.args[0]
    return term


def negated(claim: Term) -> Term:
    return make("~", claim)


def joined(op: str, parts: Sequence[Term], empty: Term) -> Term:
    """a op (b op (c ...))."""
    result = parts[-1] if parts else empty
    for part in reversed(parts[:-1]):
        result = make(op, part, result)
    return result


def folded(combine: Callable[[Term, Term], Term], parts: Sequence[Term], empty: Term) -> Term:
    """(a op b) op c, as Coq unfolds a sum or a maximum of known length."""
    result = parts[0] if parts else empty
    for part in parts[1:]:
        result = combine(result, part)
    return result


def larger(x: Term, y: Term) -> Term:
    return make("Rmax", x, y)
