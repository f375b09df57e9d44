"""Terms for real numbers, worked out as the checker works out its `Real`s, with a proof of each finding."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, reduce

from proofs_check.checker import algebra
from proofs_check.checker.functions import HALF, PI
from proofs_check.checker.limits import Unsettled, spend
from proofs_check.checker.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import UNITY, Atom, Poly, atom, constant, term
from proofs_check.export.coq import estimates, forms, identities, products, terms
from proofs_check.export.coq.estimates import Estimate
from proofs_check.export.coq.forms import Normal
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.maxima import members, same_maximum
from proofs_check.export.coq.proofs import (
    Proof,
    at_every,
    by,
    carried,
    chained,
    equal,
    restated,
    turned,
    under,
    unfolding,
    weakened,
    within,
)
from proofs_check.export.coq.quoting import atom_term, entry_atom, quoted, variable_atom
from proofs_check.export.coq.renaming import binding, same_entry
from proofs_check.export.coq.terms import Term, Unsupported, folded, generic_index, larger, make, nat, number


class Number:
    """`closer` looks at the operands again, for the wanted signs. For an alias, nothing else is tried."""

    def __init__(
        self,
        estimate: Estimate,
        normalise: Callable[[], Normal],
        closer: Callable[[Signs, bool], Estimate] | None = None,
        is_alias: bool = False,
    ) -> None:
        spend(8)
        self.term, self.estimate, self._normalise = estimate.term, estimate, normalise
        self.closer, self.is_alias = closer, is_alias
        self.value: Fraction | None = None
        self.origin: tuple[Proof, Number] | None = None  # of an alias

    @cached_property
    def normal(self) -> Normal:
        return self._normalise()

    @property
    def signs(self) -> Signs:
        return self.estimate.signs

    def sign(self, wanted: Signs) -> Proof:
        return weakened(self.estimate.sign, wanted)

    def narrow(self, estimate: Estimate) -> None:
        self.estimate = estimates.meet(self.estimate, estimate)


Operation = Callable[[Knowledge, Term], Number]
OPERATIONS: dict[str, Operation] = {}


def operation(*names: str) -> Callable[[Operation], Operation]:
    def register(work: Operation) -> Operation:
        OPERATIONS.update(dict.fromkeys(names, work))
        return work

    return register


def worked_out(known: Knowledge, x: Term) -> Number:
    found: Number | None = known.numbers.get(x)
    if found is None:
        if x.op not in OPERATIONS:
            raise Unsupported(f"the operation {x.op}")
        known.numbers[x] = found = OPERATIONS[x.op](known, x)
    return found


def settle(known: Knowledge, x: Number, wanted: Signs, thoroughly: bool = False) -> bool | None:
    def is_open() -> bool:
        return not (x.signs <= wanted or x.signs.isdisjoint(wanted))

    if is_open() and x.closer:
        x.narrow(x.closer(wanted, thoroughly))
    if is_open() and not x.is_alias:
        f, equation = x.normal.form, forms.exactly(known, x.normal)
        x.narrow(estimates.of_equal(equation, known.estimate(f)))
        if is_open() and (thoroughly or not f.free or wanted in (ZERO, NONZERO)):
            x.narrow(estimates.of_equal(equation, _without_divisors(known, f)))
    return None if is_open() else x.signs <= wanted


def _without_divisors(known: Knowledge, f: Poly) -> Estimate:
    if algebra.vanishes(f):
        return estimates.of_equal(identities.vanishing(known, f), estimates.rational(0))
    g, powers, equation = identities.cleared(known, f, "whole", "kept")
    return estimates.of_equal(
        equation, reduce(estimates.times, map(known.of_shape, powers), known.estimate(g))
    )


def require(known: Knowledge, x: Number, wanted: Signs) -> None:
    if not settle(known, x, wanted, thoroughly=True):
        raise Unsettled("an operation is not shown to be defined")


def learn(known: Knowledge, x: Number, sign: Proof) -> None:
    known.learn(x.normal.form, carried(turned(forms.exactly(known, x.normal)), sign))


def alias(known: Knowledge, equation: Proof, other: Number | None = None) -> Number:
    """The left side of an equation, worked out as its right side."""
    y = other or worked_out(known, equation.right)

    def closer(wanted: Signs, thoroughly: bool) -> Estimate:
        settle(known, y, wanted, thoroughly)
        return estimates.of_equal(equation, y.estimate)

    x = Number(estimates.of_equal(equation, y.estimate), lambda: y.normal.of(equation), closer, is_alias=True)
    x.value, x.origin = y.value, (equation, y)
    return x


def marked(known: Knowledge, x: Term, sign: Proof) -> Number:
    """A rule's value, with the sign that the rule gives it."""
    result = alias(known, unfolding(x, x.args[0]))
    result.origin = None
    result.narrow(estimates.from_sign(restated(make("has", x, data=sign.signs), sign)))
    return result


def of_atom(known: Knowledge, x: Atom, equation: Proof) -> Number:
    return Number(estimates.of_equal(equation, known.range(x)), lambda: Normal(term([(x, 1)]), equation))


def _rational(known: Knowledge, normal: Normal) -> Number:
    value = Fraction(normal.form.terms.get(UNITY, 0))
    x = Number(estimates.of_equal(forms.exactly(known, normal), estimates.rational(value)), lambda: normal)
    x.value = value
    return x


@operation("number")
def _number(known: Knowledge, x: Term) -> Number:
    return _rational(known, forms.as_it_is(constant(x.data)))


@operation("safe", "atom", "kept")
def _unmarked(known: Knowledge, x: Term) -> Number:
    return alias(known, unfolding(x, x.args[0]))


@operation("defined", "whole")
def _as_one_factor(known: Knowledge, x: Term) -> Number:
    if x.op == "defined" and x.data not in known.kept:
        return _unmarked(known, x)
    y, equation = worked_out(known, x.args[0]), unfolding(x, x.args[0])
    kind = "whole" if x.op == "whole" else "kept"

    def normalise() -> Normal:
        whole = atom(kind, y.normal.form)
        inner = chained(equation, forms.exactly(known, y.normal))
        return Normal(term([(whole, 1)]), restated(equal(x, atom_term(whole)), inner))

    return Number(estimates.of_equal(equation, y.estimate), normalise)


@operation("PI", "variable")
def _symbol(known: Knowledge, x: Term) -> Number:
    symbol = PI if x.op == "PI" else variable_atom(x)
    return of_atom(known, symbol, unfolding(x, atom_term(symbol)))


@operation("at")
def _entry(known: Knowledge, x: Term) -> Number:
    array, places = x, list[Term]()
    while array.op == "at":
        array, place = array.args
        places.insert(0, place)
    found = [
        (int(place.data), None) if length.op == "nat" else index_of(known, place, length)
        for place, length in zip(places, array.data.lengths)
    ]
    entry = entry_atom(array, [index for index, _ in found])
    equations = [equation for _, equation in found if equation]
    proof = same_entry(x, entry.args[0], equations) if equations else unfolding(x, x)
    return of_atom(known, entry, restated(equal(x, atom_term(entry)), proof))


@operation("INR")
def _count(known: Knowledge, x: Term) -> Number:
    (inner,) = x.args
    if inner.op == "nat":
        return alias(known, by(equal(x, number(inner.data)), "count_is", inner))
    index, equation = index_of(known, inner, inner)
    equation = under(lambda i: make("INR", i), equation, "nat")
    return of_atom(known, index, restated(equal(x, atom_term(index)), equation))


def index_of(known: Knowledge, place: Term, length: Term) -> tuple[Atom, Proof]:
    """The checker's atom for an index, and that its term is this one."""
    if place.atom:
        return place.atom, unfolding(place, place)
    if place.op == "argmax":
        return peak(known, *place.args)
    if place.op == "variable":
        return variable_atom(place), unfolding(place, place)
    end = (place.args[0], -1) if place.op == "pred" else (length, 0)
    return atom("end", variable_atom(end[0]), end[1]), unfolding(place, place)


def peak(known: Knowledge, length: Term, vector: Term) -> tuple[Atom, Proof]:
    """The argmax, which the checker takes of the form without its shift and scale."""
    i = generic_index(length, vector)
    index, body = variable_atom(i), worked_out(known, vector(i)).normal
    varying = Poly(pair for pair in body.form if any(index in y.free for y, _ in pair[0]))
    scale, shift = estimates.rational(varying.content()), quoted(body.form - varying)
    f = varying.scaled(1 / varying.content())
    affine = chained(body.equation, known.identity(body.shape, scale.term * quoted(f) + shift))
    result, closing = binding(known.identity, "argmax", index, f)
    arguments = length, vector, closing.left.args[1], scale.term, shift, scale.sign, at_every(i, affine)
    step = by(equal(make("argmax", length, vector), closing.left), "argmax_affine", *arguments)
    return result, chained(step, closing)


@operation("+", "-", "*")
def _ring(known: Knowledge, x: Term) -> Number:
    a, b = (worked_out(known, arg) for arg in x.args)

    def normalise() -> Normal:
        return forms.in_ring(known, x.op, a.normal, b.normal)

    def estimate() -> Estimate:
        if x.op == "-":
            found = estimates.plus(a.estimate, estimates.opposite(b.estimate))
            return estimates.of_equal(unfolding(x, found.term), found)
        return (estimates.plus if x.op == "+" else estimates.times)(a.estimate, b.estimate)

    def by_factors(wanted: Signs, thoroughly: bool) -> Estimate:
        for factor in a, b:
            settle(known, factor, POSITIVE)
        return estimate()

    def by_only_term(wanted: Signs, thoroughly: bool) -> Estimate:
        is_negated = x.op == "-" and a.value == 0
        settle(
            known,
            a if b.value == 0 else b,
            frozenset(-s for s in wanted) if is_negated else wanted,
            thoroughly,
        )
        return estimate()

    if a.value is not None and b.value is not None:
        return _rational(known, normalise())
    return Number(
        estimate(),
        normalise,
        by_factors if x.op == "*" else by_only_term if 0 in (a.value, b.value) else None,
    )


def _of_one_factor(
    known: Knowledge, a: Number, estimate: Callable[[Estimate], Estimate], normalise: Callable[[], Normal]
) -> Number:
    def closer(wanted: Signs, thoroughly: bool) -> Estimate:
        settle(known, a, POSITIVE)
        return estimate(a.estimate)

    return Number(estimate(a.estimate), normalise, closer)


@operation("opposite")
def _opposite(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    if a.value is not None:
        return _rational(known, forms.opposite(a.normal))
    return _of_one_factor(known, a, estimates.opposite, lambda: forms.opposite(a.normal))


@operation("/")
def _quotient(known: Knowledge, x: Term) -> Number:
    top, bottom = x.args
    product = alias(known, unfolding(x, top * make("inverse", bottom)))
    if bottom.op != "number":
        return product
    a = worked_out(known, top)  # This form needs no lemma about the inverse.
    if a.value is not None:
        return _rational(known, forms.over(a.normal, bottom))
    return Number(product.estimate, lambda: forms.over(a.normal, bottom), product.closer, is_alias=True)


@operation("inverse")
def _inverse(known: Knowledge, x: Term) -> Number:
    return alias(known, by(equal(x, x.args[0] ** -1), "inverse_is", x.args[0]))


@operation("sqrt")
def _root(known: Knowledge, x: Term) -> Number:
    return alias(known, by(equal(x, x.args[0] ** HALF), "sqrt_is", x.args[0]))


@operation("power")
def _power(known: Knowledge, x: Term) -> Number:
    a, k = worked_out(known, x.args[0]), x.data
    if k.denominator != 1:
        require(known, a, POSITIVE if k < 0 else NONNEGATIVE)
    elif k < 0:
        require(known, a, NONZERO)
        if a.value is None and (split := _split_divisor(known, a, k)):
            return alias(known, split)

    def normalise() -> Normal:
        return products.power(known, a.normal, a.estimate.sign, k)

    if a.value is not None and (k.denominator == 1 or (k == HALF and _is_square(a.value))):
        return _rational(known, normalise())
    return _of_one_factor(known, a, lambda base: estimates.power(base, k), normalise)


def _split_divisor(known: Knowledge, a: Number, k: Fraction) -> Proof | None:
    """A negative power of a product or a power, taken factor by factor to keep divisors small."""
    equation = unfolding(a.term, a.term)
    while a.origin:
        equation, a = chained(equation, a.origin[0]), a.origin[1]
    x = a.term
    is_split = x.op == "*" or (x.op == "power" and x.data.denominator == 1)
    if not is_split or any(0 in worked_out(known, arg).signs for arg in x.args):
        return None
    if x.op == "*":
        step = by(equal(x**k, x.args[0] ** k * x.args[1] ** k), "product_power", *x.args, int(k))
    else:
        step = by(equal(x**k, x.args[0] ** (x.data * k)), "whole_power", x.args[0], int(x.data), int(k))
    return chained(under(lambda y: y**k, equation), step)


def _is_square(value: Fraction) -> bool:
    return Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator)) ** 2 == value


@operation("exp")
def _exp(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    if a.value == 0:
        return _rational(known, forms.exp(known, a.normal))
    return Number(estimates.exp(a.estimate), lambda: forms.exp(known, a.normal))


@operation("ln")
def _log(known: Knowledge, x: Term) -> Number:
    require(known, a := worked_out(known, x.args[0]), POSITIVE)
    if a.value == 1:
        return _rational(known, products.log(known, a.normal, a.estimate.sign))
    return Number(estimates.log(a.estimate), lambda: products.log(known, a.normal, a.estimate.sign))


@operation("xlogx")
def _xlogx(known: Knowledge, x: Term) -> Number:
    require(known, a := worked_out(known, x.args[0]), NONNEGATIVE)
    is_positive = settle(known, a, POSITIVE)
    if is_positive is None:
        return Number(estimates.xlogx(a.estimate), lambda: forms.wrapped(known, "xlogx", a.normal))
    if is_positive:
        return alias(known, unfolding(x, a.term * make("ln", a.term)))
    return alias(known, by(equal(x, terms.ZERO), "xlogx_zero", a.sign(ZERO)))


@operation("sin", "cos")
def _smooth(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    return Number(estimates.smooth(x.op, a.estimate), lambda: forms.smooth(known, x.op, a.normal))


@operation("Rabs")
def _absolute(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    if settle(known, a, NONNEGATIVE):
        return alias(known, by(equal(x, a.term), "abs_above", a.sign(NONNEGATIVE)))
    if a.signs <= NONPOSITIVE:
        return alias(known, by(equal(x, -a.term), "abs_below", a.sign(NONPOSITIVE)))
    return Number(estimates.absolute(a.estimate), lambda: forms.absolute(known, a.normal))


@operation("sign")
def _sign(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    is_positive = settle(known, a, POSITIVE)
    if is_positive is None:
        return Number(estimates.sign_of(a.term), lambda: forms.sign(known, a.normal))
    if is_positive:
        return alias(known, by(equal(x, terms.ONE), "sign_above", a.sign(POSITIVE)))
    return alias(known, by(equal(x, number(-1)), "sign_below", a.sign(NONPOSITIVE)))


@operation("Rmax")
def _largest(known: Knowledge, x: Term) -> Number:
    leaders: list[Term] = []
    beaten: dict[Term, Proof] = {}
    for y in dict.fromkeys(members(x)):
        worked_out(known, y)
        leads = {leader: worked_out(known, y - leader) for leader in leaders}
        if winner := next((z for z, lead in leads.items() if settle(known, lead, NONPOSITIVE)), None):
            beaten[y] = by(make("<=", y, winner), "below_by", y, winner, leads[winner].sign(NONPOSITIVE))
            continue
        for z, lead in leads.items():
            if lead.signs <= NONNEGATIVE:
                beaten[z] = by(make("<=", z, y), "above_by", z, y, lead.sign(NONNEGATIVE))
        leaders = [z for z in leaders if z not in beaten] + [y]
    rest, parts = folded(larger, leaders, terms.ZERO), [worked_out(known, y) for y in leaders]
    result = parts[0]
    if len(parts) > 1:
        estimate = reduce(estimates.maximum, (part.estimate for part in parts))
        result = Number(estimate, lambda: forms.maximum(known, [part.normal for part in parts]))
    return alias(known, same_maximum(x, rest, beaten), result)


@operation("sum")
def _sum(known: Knowledge, x: Term) -> Number:
    length, vector = x.args
    if length.op == "nat":
        return alias(known, unfolding(x, written_out(x)))
    i = generic_index(length, vector)
    body, index = worked_out(known, vector(i)), variable_atom(i)
    estimate = estimates.total(i, body.estimate, known.range(index.length))
    equation = unfolding(x, estimate.term)
    return Number(
        estimates.of_equal(equation, estimate), lambda: forms.total(known, index, body.normal).of(equation)
    )


@operation("maximum")
def _maximum(known: Knowledge, x: Term) -> Number:
    length, vector = x.args
    if length.op == "nat":
        return alias(known, unfolding(x, written_out(x)))
    equation = peak(known, length, vector)[1]
    statement = equal(x, vector(equation.right))
    return alias(known, by(statement, "maximum_is", length, vector, within(nat(0), length), equation))


def written_out(x: Term) -> Term:
    """A sum or a maximum of known length."""
    length, vector = x.args
    entries = [vector(nat(k)) for k in range(length.data)]
    return folded(Term.__add__ if x.op == "sum" else larger, entries, terms.ZERO)
