"""Normal forms in a mathematician's notation: with quotients and roots, and one exponential for each term."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from exactattn.numbers import to_text
from proofs_check.checker.context import Context
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import ANY_SIGN, NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import Atom, Monomial, Poly, summed, term
from proofs_check.tactics.writing import Writer

RELATION = {POSITIVE: ">", NONNEGATIVE: ">=", ZERO: "==", NONZERO: "!="}


class Notation(Writer):
    """`values` replaces atoms by formulas. With a `context`, each factor shows the sign that it has there."""

    def __init__(
        self, writer: Writer, values: Mapping[Atom, str] | None = None, context: Context | None = None
    ) -> None:
        self.taken, self.names = writer.taken, {**writer.names, **(values or {})}
        self._is_moved, self._context = bool(values), context

    def poly(self, f: Poly) -> str:
        terms = sorted(f, key=lambda pair: pair[1] < 0)
        return " + ".join(self._term(*pair) for pair in terms).replace("+ -", "- ") or "0"

    def comparison(self, f: Poly, wanted: Signs) -> str:
        """That f has a wanted sign, with no term subtracted."""
        left = Poly(pair for pair in f if pair[1] > 0)
        return f"{self.poly(left)} {RELATION[wanted]} {self.poly(left - f)}"

    def factor(self, f: Poly) -> str:
        """As an operand of any operator."""
        text = self.poly(f)
        is_atom = len(f.atoms) == 1 and f == term([(f.atoms[0], 1)])
        return text if is_atom or text.isdigit() else f"({text})"

    def monomial(self, monomial: Monomial) -> str:
        return self._term(monomial, 1)

    def _term(self, monomial: Monomial, coefficient: Number) -> str:
        powers = sorted(monomial, key=lambda pair: pair[0].serial)
        exponentials = {x: k for x, k in powers if x.kind == "exp" and x not in self.names}
        # The checker would multiply out the power of a sum before it divided by that.
        below = {x for x, k in powers if k < 0 and (x.kind not in ("whole", "kept") or k == -1 or k % 1)}
        top = [self._power(x, k) for x, k in powers if x not in below and x not in exponentials]
        bottom = [
            self._power(x, -k, is_divisor=True) for x, k in powers if x in below and x not in exponentials
        ]
        if exponentials:
            exponent = summed([x.args[0].scaled(k) for x, k in exponentials.items()])
            top.append(call("exp", self._inside(exponent)))
        if abs(coefficient.numerator) != 1 or not top:
            top.insert(0, to_text(abs(coefficient.numerator)))
        if coefficient.denominator != 1:
            bottom.insert(0, to_text(coefficient.denominator))
        return "-" * (coefficient < 0) + "/".join(["*".join(top), *bottom])

    def _inside(self, f: Poly) -> str:
        context, self._context = self._context, None
        try:
            return self.poly(f)
        finally:
            self._context = context

    def _power(self, x: Atom, exponent: Number, is_divisor: bool = False) -> str:
        base = self.atom(x)
        is_divisor |= exponent < 0
        if x.kind in ("whole", "kept") and not is_divisor and exponent.denominator == 1:
            base = base if self._is_moved or self._context else f"whole{base}"
        if self._context and x.kind not in ("variable", "entry", "weight", "integer", "sign"):
            is_bare = exponent.denominator == 1 and not (is_divisor and x.kind == "whole")
            if is_bare and self._context.range(x)[0] != ANY_SIGN:
                base = call("known", base)
        return raised(base, exponent)

    def atom(self, x: Atom) -> str:
        context, self._context = self._context, None
        try:
            if x in self.names:
                return self.names[x]
            if x.kind in ("whole", "kept"):
                return f"({self.poly(x.args[0])})"
            return call("log", self.atom(x.args[0])) if x.kind == "log" else super().atom(x)
        finally:
            self._context = context


def raised(base: str, exponent: Number) -> str:
    if exponent in (1, Fraction(1, 2)):
        return base if exponent == 1 else call("sqrt", base)
    power = to_text(exponent)
    return f"{base}**{power if power.isdigit() else f'({power})'}"


def call(function: str, argument: str) -> str:
    """Without doubling the brackets round the argument."""
    depth = 0
    for place, character in enumerate(argument):
        depth += (character == "(") - (character == ")")
        if not depth:
            return function + (argument if 0 < place == len(argument) - 1 else f"({argument})")
    raise ValueError("the brackets do not match")


def bracketed(formula: str) -> str:
    """As a factor."""
    depth = 0
    for character in formula:
        depth += (character in "([") - (character in ")]")
        if not depth and character in " -/*":
            return f"({formula})"
    return formula


def multiple(weight: Number, *factors: str) -> str:
    """A product of formulas that bind at least as tightly as a product does."""
    shown = [factor for factor in factors if factor != "1"]
    if abs(weight) != 1 or not shown:
        shown.insert(0, to_text(abs(weight)))
    return "-" * (weight < 0) + "*".join(shown)


def joined(terms: list[str]) -> str:
    return " + ".join(text for text in terms if text != "0").replace("+ -", "- ") or "0"
