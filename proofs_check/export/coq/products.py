"""Powers and logarithms in normal form, for which a form must first become one product."""

from __future__ import annotations

from fractions import Fraction

from proofs_check.checker import algebra, functions
from proofs_check.checker.context import Context
from proofs_check.checker.intervals import Interval
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, Signs
from proofs_check.checker.terms import Atom, Poly, constant, single, summed, term
from proofs_check.export.coq import estimates
from proofs_check.export.coq.forms import Normal, applied, as_it_is, exactly, tidied
from proofs_check.export.coq.identities import equality
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.proofs import (
    Proof,
    by,
    carried,
    chained,
    equal,
    has,
    restated,
    turned,
    under,
    unfolding,
    weakened,
)
from proofs_check.export.coq.quoting import (
    atom_term,
    factors,
    quoted,
)
from proofs_check.export.coq.terms import ONE, ZERO, make, number


class _Asked(Context):
    """Lets the checker choose how a form becomes one term, and notes what it learns on the way."""

    def __init__(self, known: Knowledge) -> None:
        super().__init__()
        self.known = known
        self.learnt: list[Poly] = []

    def range(self, x: Atom) -> tuple[Signs, Interval]:
        found = self.known.range(x)
        return found.signs, found.interval

    def learn(self, f: Poly, signs: Signs) -> None:
        self.learnt.append(f)


def _as_one_term(known: Knowledge, x: Normal, signs: Proof, is_needed: bool = True) -> Normal:
    """x as a product, of whose factors all that x's signs imply is then known."""
    result = Normal(x.form, exactly(known, x))
    if is_needed:
        asked = _Asked(known)
        product = Poly([algebra.as_one_term(asked, x.form, signs.signs)])
        result = Normal(product, equality(known, x, as_it_is(product)))
        for g in asked.learnt:
            if g != constant(1):
                whole = single("whole", g)
                is_plain = g == term([(g.atoms[0], 1)]) and not g.atoms[0].reduces
                rest = _inverse(product * _inverse(g if is_plain else whole))
                value = estimates.from_sign(carried(turned(result.equation), signs))
                value = estimates.times(value, known.estimate(rest))
                equation = known.identity(quoted(g if is_plain else whole), value.term)
                known.learn(g, restated(has(value.signs, quoted(g)), carried(equation, value.sign)))
    if signs.signs <= NONZERO:
        nonzero = carried(turned(result.equation), weakened(signs, NONZERO))
        for base, exponent in factors(next(iter(result.form.terms))):
            if not known.range(base).signs <= NONZERO:
                rest = Poly([(monomial - {(base, exponent)}, c) for monomial, c in result.form])
                split = known.identity(quoted(rest) * atom_term(base) ** exponent, result.shape)
                arguments = (
                    quoted(rest),
                    atom_term(base),
                    Fraction(exponent),
                    carried(split, nonzero),
                    "eq_refl",
                )
                known.learn(
                    term([(base, 1)]), by(has(NONZERO, atom_term(base)), "factor_nonzero", *arguments)
                )
    return result


def _inverse(product: Poly) -> Poly:
    ((monomial, coefficient),) = product
    return term((x, -exponent) for x, exponent in monomial).scaled(1 / Fraction(coefficient))


def _positive_factors(product: Poly) -> list[tuple[Atom, Number]]:
    ((monomial, coefficient),) = product
    return [*factors(monomial), *functions.integer_factors(coefficient)]


def power(known: Knowledge, x: Normal, signs: Proof, exponent: Fraction) -> Normal:
    def raising(base: Normal) -> Proof:
        return under(lambda y: y**exponent, base.equation)

    if exponent.denominator == 1 and exponent >= 0:
        return tidied(known, Normal(x.form ** int(exponent), raising(x)))
    if not x.form:
        step = by(equal(ZERO**exponent, ZERO), "power_of_zero", exponent, "eq_refl")
        return Normal(x.form, step).of(raising(Normal(x.form, exactly(known, x))))
    if exponent.denominator == 1 and exponent < -1:
        result = power(known, power(known, x, signs, Fraction(-1)), signs, -exponent)
        statement = equal(x.equation.left**exponent, result.equation.left)
        return result.of(by(statement, "inverse_power", x.equation.left, -exponent.numerator))
    product = _as_one_term(known, x, signs, exponent != -1 or len(x.form) > 1)
    if exponent == -1:
        inverse = _inverse(product.form)
        statement = equal(product.shape**-1, quoted(inverse))
        pair = product.shape, quoted(inverse)
        step = by(statement, "inverse_of", *pair, known.identity(pair[0] * pair[1], ONE))
        return Normal(inverse, step).of(raising(product))
    step, powers = by(equal(ONE**exponent, ONE), "power_of_one", exponent), _positive_factors(product.form)
    for base, count in powers:
        so_far, factor = step.left.args[0], atom_term(base)
        statement = equal((so_far * factor**count) ** exponent, step.right * factor ** (count * exponent))
        reasons = [weakened(known.of_shape(y).sign, NONNEGATIVE) for y in (so_far, factor)]
        step = by(statement, "root_step", Fraction(count), exponent, *reasons, step, "eq_refl")
    spread = chained(product.equation, known.identity(product.shape, step.left.args[0]))
    return Normal(term((base, count * exponent) for base, count in powers), step).of(
        raising(Normal(product.form, spread))
    )


def log(known: Knowledge, x: Normal, signs: Proof) -> Normal:
    product = _as_one_term(known, x, weakened(signs, POSITIVE))
    step, parts = by(equal(make("ln", ONE), ZERO), "ln_1"), []
    for base, count in _positive_factors(product.form):
        so_far, factor = step.left.args[0], atom_term(base)
        value = base.args[0] if base.kind == "exp" else single("log", base)
        sides = make("ln", factor), quoted(value)
        own = by(equal(*sides), "ln_exp", sides[1]) if base.kind == "exp" else unfolding(*sides)
        statement = equal(make("ln", so_far * factor**count), step.right + number(count) * own.right)
        reasons = [weakened(known.of_shape(y).sign, POSITIVE) for y in (so_far, factor)]
        step = by(statement, "ln_step", Fraction(count), *reasons, step, own)
        parts.append(value.scaled(count))
    return Normal(summed(parts), step).of(applied(known, "ln", product, step.left.args[0]))
