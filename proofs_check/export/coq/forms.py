"""Each operation of the checker's normal form, with the proof that the result is equal."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from proofs_check.checker import functions
from proofs_check.checker.limits import Number
from proofs_check.checker.signs import POSITIVE
from proofs_check.checker.terms import Atom, Monomial, Poly, atom, constant, single, summed, term
from proofs_check.export.coq import estimates
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.maxima import same_maximum
from proofs_check.export.coq.proofs import (
    Proof,
    assumed,
    by,
    chained,
    combined,
    equal,
    given,
    hypothesis,
    less,
    restated,
    under,
    unfolding,
    weakened,
    within,
)
from proofs_check.export.coq.quoting import (
    atom_term,
    bound_term,
    index_term,
    length_term,
    ordered,
    quoted,
    same,
)
from proofs_check.export.coq.renaming import Renaming, binding, replaced, same_binder
from proofs_check.export.coq.terms import ONE, ZERO, Term, function, make, negated, number


class Normal(NamedTuple):
    """A form, and the proof that a term equals a shape: an expression in atoms that has this form."""

    form: Poly
    equation: Proof

    @property
    def shape(self) -> Term:
        return self.equation.right

    def of(self, equation: Proof) -> Normal:
        """For a term that equals this one."""
        return Normal(self.form, chained(equation, self.equation))


def as_it_is(f: Poly) -> Normal:
    return Normal(f, unfolding(quoted(f), quoted(f)))


def exactly(known: Knowledge, x: Normal) -> Proof:
    """That the term equals the term of its form."""
    return chained(x.equation, known.identity(x.shape, quoted(x.form)))


def tidied(known: Knowledge, x: Normal) -> Normal:
    """Shapes are multiplied out only when that shortens them much, since each identity costs Coq a call."""
    is_long = x.shape.size > 100 + 4 * sum(2 + 2 * len(monomial) for monomial in x.form.terms)
    return Normal(x.form, exactly(known, x)) if is_long else x


def in_ring(known: Knowledge, op: str, x: Normal, y: Normal) -> Normal:
    form = x.form + y.form if op == "+" else x.form - y.form if op == "-" else x.form * y.form
    return tidied(known, Normal(form, combined(op, x.equation, y.equation)))


def opposite(x: Normal) -> Normal:
    return Normal(x.form.scaled(-1), under(Term.__neg__, x.equation))


def over(x: Normal, divisor: Term) -> Normal:
    return Normal(x.form.scaled(1 / divisor.data), under(lambda y: y / divisor, x.equation))


def applied(known: Knowledge, name: str, x: Normal, shape: Term) -> Proof:
    """name(x) = name(shape), for another shape of x's form."""
    return under(lambda y: make(name, y), chained(x.equation, known.identity(x.shape, shape)))


def wrapped(known: Knowledge, kind: str, x: Normal) -> Normal:
    """A function whose value is one atom."""
    result = single(kind, x.form)
    return as_it_is(result).of(applied(known, kind, x, quoted(x.form)))


def exp(known: Knowledge, x: Normal) -> Normal:
    step = by(equal(make("exp", ZERO), ONE), "exp_0")
    for monomial, coefficient in ordered(x.form):
        unit = Poly([(monomial, 1)])
        is_logarithm = [(y.kind, exponent) for y, exponent in monomial] == [("log", 1)]
        base = unit.atoms[0].args[0] if is_logarithm else atom("exp", unit)
        statement = equal(make("exp", quoted(unit)), atom_term(base))
        if not is_logarithm:
            factor = unfolding(*statement.args)
        else:
            factor = by(statement, "exp_of_ln", weakened(known.range(base).sign, POSITIVE))
        argument = step.left.args[0] + number(coefficient) * quoted(unit)
        statement = equal(make("exp", argument), step.right * factor.right**coefficient)
        step = by(statement, "exp_step", Fraction(coefficient), step, factor)
    return Normal(functions.exp_form(x.form), step).of(applied(known, "exp", x, step.left.args[0]))


def smooth(known: Knowledge, name: str, x: Normal) -> Normal:
    f, start = x.form, applied(known, name, x, quoted(x.form))
    if not f:
        value = functions.SMOOTH[name].at_zero
        return Normal(constant(value), by(equal(start.right, number(value)), f"{name}_0")).of(start)
    if f.orientation() > 0:
        return wrapped(known, name, x)
    result = wrapped(known, name, opposite(as_it_is(f)))
    result = opposite(result) if functions.SMOOTH[name].parity < 0 else result
    return result.of(
        chained(start, by(equal(start.right, result.equation.left), f"{name}_turned", quoted(f)))
    )


def sign(known: Knowledge, x: Normal) -> Normal:
    result, scale = functions.sign_form(x.form), estimates.rational(x.form.content())
    rest = quoted(result.atoms[0].args[0])
    equation = chained(x.equation, known.identity(x.shape, scale.term * rest))
    statement = equal(make("sign", equation.left), quoted(result))
    return Normal(result, by(statement, "sign_scaled", scale.term, rest, scale.sign, equation))


def absolute(known: Knowledge, x: Normal) -> Normal:
    argument = x.equation.left
    if x.form.orientation() < 0:
        statement = equal(make("Rabs", argument), make("Rabs", -argument))
        return absolute(known, opposite(x)).of(by(statement, "abs_turned", argument))
    result = in_ring(known, "*", sign(known, x), x)
    return result.of(by(equal(make("Rabs", argument), result.equation.left), "abs_is", argument))


def maximum(known: Knowledge, members: list[Normal]) -> Normal:
    equation, *others = (exactly(known, x) for x in members)
    for other in others:
        equation = combined("Rmax", equation, other)
    result = functions.max_form([x.form for x in members])
    return Normal(result, chained(equation, same_maximum(equation.right, quoted(result))))


def total(known: Knowledge, index: Atom, body: Normal) -> Normal:
    """The sum over a generic index."""
    groups: dict[Monomial, list[tuple[Monomial, Number]]] = {}
    for monomial, coefficient in ordered(body.form):
        inner = frozenset(pair for pair in monomial if index in pair[0].free)
        groups.setdefault(inner, []).append((monomial - inner, coefficient))
    i, n = index_term(index), length_term(index.length)
    summand, parts = ZERO, []
    step = by(equal(bound_term("sum", index, summand), ZERO), "sum_zero", n)
    for inner, terms in groups.items():
        outer, product = Poly(terms), term(inner)
        own = _total_of_monomial(known, index, product)
        arguments = n, function(i, summand), function(i, quoted(product)), quoted(outer), step, own.equation
        summand += quoted(outer) * quoted(product)
        statement = equal(bound_term("sum", index, summand), step.right + quoted(outer) * own.shape)
        step = by(statement, "sum_step", *arguments)
        parts.append(outer * own.form)
    grouping = chained(body.equation, known.identity(body.shape, summand))
    return Normal(summed(parts), step).of(same_binder("sum", index, grouping))


def _total_of_monomial(known: Knowledge, index: Atom, f: Poly) -> Normal:
    i, n, start = index_term(index), length_term(index.length), bound_term("sum", index, quoted(f))
    if not f.atoms:
        count = term([(index.length, 1)])
        return Normal(count, by(equal(start, quoted(count) * ONE), "sum_constant", n, ONE))
    for x in f.atoms:
        others = [arg for arg in x.args if arg is not index]
        is_only_use = len(others) == len(x.args) - 1 and x.kind in ("same", "weight")
        if is_only_use and not any(index in other.free for other in others):
            if x.kind == "same":
                k, apart = index_term(others[0]), negated(same(index, others[0]))
                binders = [i, hypothesis(less(i, n)), hypothesis(apart)]
                elsewhere = given(binders, exactly(known, apart_form(known, f, index, others[0])))
                result, moving = Renaming(known.identity, index, others[0]).form(f)
                arguments = n, start.args[1], k, within(k, n), elsewhere
                return Normal(result, chained(by(equal(start, moving.left), "sum_only", *arguments), moving))
            if x.args[-1] is index and f == term([(x, 1)]):
                return Normal(constant(1), restated(equal(start, ONE), _weights(known, x)))
    result_atom, equation = binding(known.identity, "sum", index, f)
    return Normal(term([(result_atom, 1)]), equation)


def _weights(known: Knowledge, weight: Atom) -> Proof:
    """That a row of weights has sum 1, as its domain says."""
    root, *rows, _ = weight.args
    array, fixed = root.args[1]
    proof, indices = known.weights[array], iter(rows)
    for place, length in zip(fixed[:-1], array.data.lengths):
        row = index_term(next(indices)) if place is None else make("nat", data=place)
        proof = by(proof.right(row), "", proof, row, within(row, length))
    return proof


def apart_form(known: Knowledge, f: Poly, i: Atom, k: Atom) -> Normal:
    """f under the hypothesis that two indices differ."""
    x, differ = atom("same", i, k), assumed(negated(same(i, k)))
    if x.args[0] is not i:
        differ = by(negated(same(k, i)), "not_eq_sym", differ)
    vanishing = by(equal(atom_term(x), ZERO), "when_false", ONE, ZERO, differ)
    equation = replaced(quoted(f), lambda y: vanishing if y is x else unfolding(atom_term(y), atom_term(y)))
    return Normal(Poly(pair for pair in f if x not in dict(pair[0])), equation)
