"""Proofs that a form vanishes, where the checker finds that it does."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

from proofs_check.checker.functions import HALF, PI
from proofs_check.checker.limits import Number
from proofs_check.checker.terms import Atom, Monomial, Poly, constant, single, summed
from proofs_check.export.coq.forms import (
    Normal,
    absolute,
    apart_form,
    as_it_is,
    exactly,
    in_ring,
    opposite,
    over,
    smooth,
)
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.proofs import (
    Proof,
    assumed,
    by,
    chained,
    equal,
    restated,
    supposing,
    turned,
    under,
    unfolding,
)
from proofs_check.export.coq.quoting import (
    atom_term,
    balanced_sum,
    in_order,
    index_term,
    ordered,
    quoted,
    same,
)
from proofs_check.export.coq.renaming import Renaming
from proofs_check.export.coq.terms import ZERO, Term, Unsupported, make, negated, number

Cleared = tuple[Poly, list[Term], Proof]  # g, powers of atoms, and that a form is g times those powers


def _unfolded(known: Knowledge, x: Atom) -> Normal:
    if x.kind in ("whole", "kept"):
        return as_it_is(x.args[0]).of(unfolding(atom_term(x), quoted(x.args[0])))
    largest, *others = map(as_it_is, in_order(x.args))
    for other in others:
        a, b = largest.equation.left, other.equation.left
        spread = absolute(known, in_ring(known, "-", largest, other))
        largest = over(in_ring(known, "+", in_ring(known, "+", largest, other), spread), number(2))
        largest = largest.of(by(equal(make("Rmax", a, b), largest.equation.left), "max_is", a, b))
    return largest.of(unfolding(atom_term(x), largest.equation.left))


def _cleared(
    known: Knowledge,
    f: Poly,
    is_wanted: Callable[[Atom], bool],
    meaning_of: Callable[[Atom], Normal],
    step: int = 1,
) -> Cleared:
    """`meaning_of` gives what the power `step` of a wanted atom stands for."""
    hidden = {x for m in f.terms for x, exponent in m if not 0 < exponent < step and is_wanted(x)}
    if not hidden:
        return f, [], unfolding(quoted(f), quoted(f))
    x = max(hidden, key=lambda x: (x.depth, x.serial))
    groups: dict[int, list[tuple[Monomial, Number]]] = {}
    for monomial, coefficient in ordered(f):
        count, rest = divmod(dict(monomial).get(x, 0), step)
        others = frozenset(pair for pair in monomial if pair[0] is not x)
        groups.setdefault(count, []).append((others | {(x, rest)} if rest else others, coefficient))
    least, meaning = min(groups), meaning_of(x)
    parts, factor = (
        [(Poly(terms), count - least) for count, terms in groups.items()],
        atom_term(x) ** (least * step),
    )
    spreading = under(lambda y: balanced_sum([quoted(g) * y**k for g, k in parts]), meaning.equation)
    spread = Normal(summed([g * meaning.form**k for g, k in parts]), spreading)
    g, powers, equation = _cleared(known, spread.form, is_wanted, meaning_of, step)
    whole = under(lambda y: y * factor, chained(exactly(known, spread), equation))
    return g, [*powers, factor], chained(known.identity(quoted(f), whole.left), whole)


def cleared(known: Knowledge, f: Poly, *kinds: str) -> Cleared:
    """As the checker's function of this name."""
    return _cleared(known, f, lambda x: x.kind in kinds, partial(_unfolded, known))


def vanishing(known: Knowledge, f: Poly) -> Proof:
    if not f:
        return unfolding(ZERO, ZERO)
    for simplify in _by_unfolding, _by_sum_formulas, _by_pythagoras:
        g, powers, equation = simplify(known, f)
        if powers:
            zero = vanishing(known, g)
            for factor in powers:
                zero = by(equal(zero.left * factor, ZERO), "zero_times", factor, zero)
            return chained(equation, zero)
    return _by_cases(known, f)


def _by_unfolding(known: Knowledge, f: Poly) -> Cleared:
    # Divisors go first. That settles most identities, and maxima make long forms.
    found = cleared(known, f, "whole", "kept")
    return found if found[1] else cleared(known, f, "max")


def _by_sum_formulas(known: Knowledge, f: Poly) -> Cleared:
    """Each sine and cosine in terms of those of the greatest angles of which all are sums."""
    units: dict[Monomial, Fraction] = {}
    for x in f.atoms:
        for monomial, c in x.args[0] if x.kind in ("sin", "cos") else ():
            unit = units.get(monomial, Fraction(abs(c)))
            units[monomial] = Fraction(
                math.gcd(unit.numerator, c.numerator), math.lcm(unit.denominator, c.denominator)
            )
    turn = frozenset([(PI, 1)])
    if (units.setdefault(turn, HALF) / HALF).denominator == 1:
        units[turn] = HALF
    quarter = Poly([(turn, HALF)])
    plain = {Poly([pair]) for pair in units.items()} - {quarter}

    @cache
    def expanded(name: str, angle: Poly) -> Normal:
        x, (monomial, c) = quoted(angle), ordered(angle)[0]
        if angle in plain:
            return as_it_is(single(name, angle))
        if angle == quarter:
            value = int(name == "sin")
            return Normal(constant(value), by(equal(make(name, x), number(value)), f"{name}_quarter"))
        if len(angle) == 1 and c < 0:
            mirrored = smooth(known, name, as_it_is(angle))
            result = expanded(name, angle.scaled(-1))
            return (opposite(result) if name == "sin" else result).of(mirrored.equation)
        a = Poly([(monomial, c if len(angle) > 1 else c / units[monomial] // 2 * units[monomial])])
        b, other = angle - a, "cos" if name == "sin" else "sin"
        first = in_ring(known, "*", expanded(name, a), expanded("cos", b))
        second = in_ring(known, "*", expanded(other, a), expanded("sin", b))
        result = in_ring(known, "+" if name == "sin" else "-", first, second)
        split = under(lambda y: make(name, y), known.identity(x, quoted(a) + quoted(b)))
        formula = by(equal(split.right, result.equation.left), f"{name}_plus", quoted(a), quoted(b))
        return result.of(chained(split, formula))

    def meaning(x: Atom) -> Normal:
        result = expanded(x.kind, x.args[0])
        return result.of(unfolding(atom_term(x), result.equation.left))

    return _cleared(known, f, lambda x: x.kind in ("sin", "cos") and x.args[0] not in plain, meaning)


def _by_pythagoras(known: Knowledge, f: Poly) -> Cleared:
    def square(x: Atom) -> Normal:
        cosine = single("cos", x.args[0])
        statement = equal(atom_term(x) ** 2, number(1) - quoted(cosine) ** 2)
        return Normal(constant(1) - cosine * cosine, by(statement, "sin_squared", quoted(x.args[0])))

    return _cleared(known, f, lambda x: x.kind == "sin", square, step=2)


def _by_cases(known: Knowledge, f: Poly) -> Proof:
    """On whether two indices are equal."""
    x = next((x for x in f.atoms if x.kind == "same"), None)
    if x is None:
        raise Unsupported("an identity between sines and cosines of fractions of pi")
    old, new = sorted(x.args, key=lambda x: (-x.depth, x.serial))
    claim = same(old, new)
    apart = apart_form(known, f, old, new)
    meeting = restated(equal(index_term(old), index_term(new)), assumed(claim))
    g, moving = Renaming(known.identity, old, new, meeting).form(f)
    cases = [
        supposing(claim, chained(moving, vanishing(known, g))),
        supposing(negated(claim), chained(exactly(known, apart), vanishing(known, apart.form))),
    ]
    statement = equal(quoted(f), ZERO)
    return by(statement, "rule_cases", claim, statement, *cases)


def equality(known: Knowledge, x: Normal, y: Normal) -> Proof:
    """That two terms are equal, where their difference vanishes."""
    if x.form == y.form:
        return chained(x.equation, known.identity(x.shape, y.shape), turned(y.equation))
    gap = in_ring(known, "-", x, y)
    sides = x.equation.left, y.equation.left
    return by(equal(*sides), "gap_zero", *sides, chained(exactly(known, gap), vanishing(known, gap.form)))
