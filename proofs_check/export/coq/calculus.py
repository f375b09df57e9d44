"""Proofs that a term is continuous, and that a form has the derivative that the checker finds."""

from __future__ import annotations

from collections.abc import Callable

from proofs_check.checker.functions import SMOOTH
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, Signs
from proofs_check.checker.terms import Poly, constant, term
from proofs_check.export.coq import forms
from proofs_check.export.coq.forms import Normal, as_it_is
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.numbers import require, worked_out, written_out
from proofs_check.export.coq.proofs import Proof, at_every, by, restated, weakened
from proofs_check.export.coq.quoting import index_term, opened, quoted
from proofs_check.export.coq.terms import (
    MARKS,
    ONE,
    ZERO,
    Term,
    Unsupported,
    function,
    generic_index,
    make,
    number,
    variable,
)

_BINARY = {"+": "add", "-": "sub", "*": "mul", "Rmax": "max"}


def _outer(x: Term) -> Term:
    """The function of one argument that x applies."""
    hole = variable("", "R")
    return function(hole, make(x.op, hole, data=x.data))


class Continuity:
    """In t, wherever what is known holds."""

    def __init__(self, known: Knowledge, t: Term) -> None:
        self.known, self.t = known, t
        self.done: dict[Term, Proof] = {}

    def of(self, x: Term) -> Proof:
        if x not in self.done:
            lemma, *arguments = self._reason(x)
            self.done[x] = by(make("continuous", function(self.t, x), self.t), str(lemma), *arguments)
        return self.done[x]

    def _sign(self, x: Term, wanted: Signs) -> Proof:
        require(self.known, found := worked_out(self.known, x), wanted)
        return found.sign(wanted)

    def _reason(self, x: Term) -> tuple[object, ...]:
        t, args = self.t, x.args
        if t not in x.free:
            return "continuous_constant", x, t
        if x is t:
            return "continuous_self", t
        if x.op in MARKS:
            return "", self.of(args[0])
        if x.op in _BINARY:
            return f"continuous_{_BINARY[x.op]}", *map(self.of, args)
        match x.op:
            case "/":
                return "", self.of(args[0] * make("inverse", args[1]))
            case "opposite":
                return "continuous_opp", self.of(args[0])
            case "inverse":
                return "continuous_inv", self.of(args[0]), self._sign(args[0], NONZERO)
            case "when" if t not in args[0].free:
                return "continuous_when", self.of(args[1]), self.of(args[2]), args[0]
            case "sum" | "maximum" if args[0].op == "nat":
                return "", self.of(written_out(x))
            case "sum" | "maximum":
                i = generic_index(args[0], args[1])
                return (
                    f"continuous_{x.op}",
                    args[0],
                    function(t, args[1]),
                    t,
                    at_every(i, self.of(args[1](i))),
                )
        return "continuous_under", self.of(args[0]), _outer(x), self._at_point(x)

    def _at_point(self, x: Term) -> Proof:
        a = x.args[0]
        statement = make("continuous", _outer(x), a)
        if x.op == "Rabs":
            return by(statement, "continuous_abs", a)
        if x.op in ("sqrt", "xlogx"):
            return by(statement, f"continuous_{x.op}", self._sign(a, NONNEGATIVE))
        if x.op == "power" and x.data.denominator > 1 and x.data > 0:
            return by(statement, "continuous_root", x.data, self._sign(a, NONNEGATIVE), "eq_refl")
        return by(statement, "slope_continuous", _slope_at_point(x, lambda wanted: self._sign(a, wanted)))


def _slope_at_point(x: Term, sign: Callable[[Signs], Proof]) -> Proof:
    """The slope of the function that x applies, at x's argument, which has the signs that `sign` proves."""
    a, k = x.args[0], x.data

    def slope(value: Term, lemma: str, *arguments: object) -> Proof:
        return by(make("slope", _outer(x), a, value), lemma, *arguments)

    match x.op:
        case "exp":
            return slope(x, "slope_exp", a)
        case "sin":
            return slope(make("cos", a), "slope_sin", a)
        case "cos":
            return slope(-make("sin", a), "slope_cos", a)
        case "ln":
            return slope(a**-1, "slope_ln", sign(POSITIVE))
        case "power" if k == 0:
            return slope(ZERO, "slope_constant", ONE, a)
        case "power" if k.denominator > 1:
            return slope(number(k) * a ** (k - 1), "slope_root", k, sign(POSITIVE))
        case "power" if k > 0:
            return slope(number(k) * a ** (k - 1), "slope_natural", int(k), a)
        case "power":
            return slope(number(k) * a ** (k - 1), "slope_inverse", int(-k), sign(NONZERO))
    raise Unsupported(f"the continuity or the derivative of {x.op} along a line")


class Slopes:
    """Derivatives in t of the terms of forms. Each is a form, with a proof about a shape of it."""

    def __init__(self, known: Knowledge, t: Term) -> None:
        self.known, self.t = known, t
        self.done: dict[Term, tuple[Poly, Proof]] = {}

    def of(self, x: Term) -> tuple[Poly, Proof]:
        if x not in self.done:
            f, proof = self._found(x)
            self.done[x] = f, restated(self._statement(x, proof.statement.args[2]), proof)
        return self.done[x]

    def _statement(self, x: Term, slope: Term) -> Term:
        return make("slope", function(self.t, x), self.t, slope)

    def _equal(self, x: Term, proof: Proof, slope: Normal) -> tuple[Poly, Proof]:
        return slope.form, by(self._statement(x, slope.shape), "slope_equal", proof, slope.equation)

    def _found(self, x: Term) -> tuple[Poly, Proof]:
        t = self.t
        if t not in x.free:
            return Poly(), by(self._statement(x, ZERO), "slope_constant", x, t)
        if x.op in ("+", "*"):
            (f, first), (g, second) = map(self.of, x.args)
            d, e = first.statement.args[2], second.statement.args[2]
            if x.op == "+":
                return f + g, by(self._statement(x, d + e), "slope_add", first, second)
            a, b = x.args
            form = f * _form_of(b) + _form_of(a) * g
            return form, by(self._statement(x, d * b + a * e), "slope_mul", first, second)
        if x.op == "power":
            outer = term([(x.args[0].atom, x.data - 1)]).scaled(x.data)
            return self._chain(x, outer)
        symbol, inner = x.atom, x.args[0]
        match symbol.kind:
            case "variable":
                return constant(1), by(self._statement(x, ONE), "slope_self", t)
            case "whole" | "kept":
                return self.of(inner.args[0])
            case "exp":
                return self._chain(inner, term([(symbol, 1)]), x)
            case "log":
                return self._chain(inner, term([(symbol.args[0], -1)]))
            case "sin" | "cos":
                other = "cos" if symbol.kind == "sin" else "sin"
                value = forms.smooth(self.known, other, as_it_is(symbol.args[0]))
                f, proof = self._chain(inner, SMOOTH[symbol.kind].slope(symbol.args[0]))
                value = value if other == "cos" else forms.opposite(value)
                g, own = self.of(inner.args[0])
                shape = own.statement.args[2]
                rest = Normal(g, self.known.identity(shape, shape))
                return self._equal(x, proof, forms.in_ring(self.known, "*", value, rest))
            case "sum":
                index, body = opened(symbol)
                i, (f, proof) = index_term(index), self.of(quoted(body))
                shape, length = proof.statement.args[2], inner.args[0]
                total = forms.total(self.known, index, Normal(f, self.known.identity(shape, shape)))
                arguments = length, function(t, inner.args[1]), t, function(i, shape), at_every(i, proof)
                return self._equal(
                    x, by(self._statement(x, total.equation.left), "slope_sum", *arguments), total
                )
        raise Unsupported(f"the derivative of {symbol.kind}")

    def _chain(self, x: Term, outer: Poly, shape: Term | None = None) -> tuple[Poly, Proof]:
        a = x.args[0]
        f, inner = self.of(a)
        point = _slope_at_point(x, lambda wanted: weakened(self.known.of_shape(a).sign, wanted))
        factor = shape or point.statement.args[2]
        statement = self._statement(x, factor * inner.statement.args[2])
        return outer * f, by(statement, "slope_under", inner, _outer(x), factor, point)


def _form_of(monomial: Term) -> Poly:
    if monomial.op == "*":
        return _form_of(monomial.args[0]) * _form_of(monomial.args[1])
    if monomial.op == "number":
        return constant(monomial.data)
    return term([(monomial.atom, 1)] if monomial.op == "atom" else [(monomial.args[0].atom, monomial.data)])
