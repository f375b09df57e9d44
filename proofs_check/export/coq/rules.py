"""The checker's rules. Each gives a number its sign, by one lemma of the library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from proofs_check.checker import algebra
from proofs_check.checker.limits import Unsettled
from proofs_check.checker.signs import NONNEGATIVE, POSITIVE, ZERO, Signs
from proofs_check.export.coq import estimates, forms, identities
from proofs_check.export.coq.calculus import Continuity, Slopes
from proofs_check.export.coq.forms import Normal
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.logic import assume, comparison, decide
from proofs_check.export.coq.numbers import (
    Number,
    alias,
    learn,
    marked,
    operation,
    require,
    settle,
    worked_out,
)
from proofs_check.export.coq.proofs import (
    UNSTATED,
    Proof,
    assumed,
    at_values,
    by,
    carried,
    given,
    has,
    hypothesis,
    unfolding,
    within,
    word,
)
from proofs_check.export.coq.terms import ONE, Term, function, make, variable


class Lemma(NamedTuple):
    """`proof` shows that so many `premises` imply the facts, whatever the `variables` are."""

    variables: tuple[Term, ...]
    premises: int
    proof: Proof
    gives_its_gap: bool


def proved(known: Knowledge, claim: Term, thoroughly: bool = False) -> Proof:
    verdict = decide(known, claim, thoroughly)
    if not verdict or not verdict.holds:
        raise Unsettled("a fact is not shown")
    return verdict.proof


def agreeing(known: Knowledge, x: Normal, y: Normal) -> Proof:
    if not algebra.vanishes(x.form - y.form):
        raise Unsettled("two sides do not reduce to the same terms")
    return identities.equality(known, x, y)


@operation("known")
def _known(known: Knowledge, x: Term) -> Number:
    a = worked_out(known, x.args[0])
    settle(known, a, NONNEGATIVE, thoroughly=True)
    a.narrow(estimates.of_equal(forms.exactly(known, a.normal), known.estimate(a.normal.form)))
    settle(known, a, POSITIVE)
    return _by_rule(known, x, a.signs, "known", a.estimate.sign)


def _by_rule(known: Knowledge, x: Term, signs: Signs, rule: str, *arguments: object) -> Number:
    return marked(known, x, by(has(signs, x.args[0]), f"rule_{rule}", *arguments))


@operation("zero")
def _zero(known: Knowledge, x: Term) -> Number:
    require(known, a := worked_out(known, x.args[0]), ZERO)
    return _by_rule(known, x, ZERO, "zero", a.sign(ZERO))


@operation("tangent", "signed")
def _like_a_size(known: Knowledge, x: Term) -> Number:
    worked_out(known, x.args[0])
    a = worked_out(known, x.args[1])
    return _by_rule(known, x, estimates.sizes(a.signs), x.op, a.estimate.sign)


@operation("shortfall")
def _shortfall(known: Knowledge, x: Term) -> Number:
    _, length, vector, index = x.args
    return _by_rule(known, x, NONNEGATIVE, "shortfall", length, vector, index, within(index, length))


@operation("cite")
def _cite(known: Knowledge, x: Term) -> Number:
    lemma: Lemma = x.data
    proof = at_values(lemma.proof, dict(zip(lemma.variables, x.args[1:])))
    for _ in range(lemma.premises):
        proof = by(proof.right, "", proof, proved(known, proof.left))
    if lemma.gives_its_gap and (link := comparison(proof.statement)):
        return marked(known, x, by(link.right, "forth", link, proof))
    assume(known, proof)
    return alias(known, unfolding(x, x.args[0]))


class _Segment:
    """A new variable t, and what is known once it lies in [0, 1], or in (0, 1)."""

    def __init__(self, outer: Knowledge, t: Term, signs: Signs) -> None:
        self.known, self.t = Knowledge(outer), t
        self.bounds = [has(signs, t), has(signs, ONE - t)]
        for bound in self.bounds:
            learn(self.known, worked_out(self.known, bound.args[0]), assumed(bound))
        self.known.refresh()

    def throughout(self, proof: Proof) -> Proof:
        return given([self.t, *map(hypothesis, self.bounds)], proof)


def _segments(known: Knowledge, continuous: Sequence[Term]) -> tuple[_Segment, list[Proof]]:
    t = variable("t", "R", "real")
    closed = _Segment(known, t, NONNEGATIVE)
    for path in continuous:
        worked_out(closed.known, path(t))
    continuity = Continuity(closed.known, t)
    return _Segment(known, t, POSITIVE), [closed.throughout(continuity.of(path(t))) for path in continuous]


@operation("line")
def _line(known: Knowledge, x: Term) -> Number:
    paths = x.args[1:]
    inside, continuities = _segments(known, paths[:-1])
    t, there = inside.t, inside.known
    values = [worked_out(there, path(t)) for path in paths]
    slopes = []
    for path, value, following in zip(paths, values, values[1:]):
        equation = forms.exactly(there, value.normal)
        f, proof = Slopes(there, t).of(equation.right)
        shape = proof.statement.args[2]
        agreement = agreeing(there, Normal(f, unfolding(shape, shape)), following.normal)
        quoted_path = function(t, equation.right)
        proof = by(make("slope", quoted_path, t, following.term), "slope_equal", proof, agreement)
        reasons = *map(assumed, inside.bounds), inside.throughout(equation), proof
        statement = make("slope", path, t, following.term)
        slopes.append(inside.throughout(by(statement, "slope_inside", path, quoted_path, *reasons)))
    signs = values[-1].signs
    chain = Proof(
        UNSTATED,
        f"chain_end {word(signs)} {{}} {{}}",
        [paths[-1], inside.throughout(values[-1].estimate.sign)],
    )
    for links in reversed(list(zip(paths, paths[1:], continuities, slopes))):
        chain = Proof(UNSTATED, "chain_link _ {} {} {} {} {}", [*links, chain])
    return _by_rule(known, x, signs, "line", chain)


@operation("limit")
def _limit(known: Knowledge, x: Term) -> Number:
    path, evidence = x.args[1:]
    inside, (continuity,) = _segments(known, [path])
    value, other = (worked_out(inside.known, h(inside.t)) for h in (path, evidence))
    sign = carried(agreeing(inside.known, value.normal, other.normal), other.estimate.sign)
    return _by_rule(
        known, x, sign.signs | ZERO, "limit", sign.signs, path, continuity, inside.throughout(sign)
    )
