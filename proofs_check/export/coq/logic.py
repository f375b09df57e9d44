"""Propositions, decided and assumed as the checker decides and assumes its truth values."""

from __future__ import annotations

from typing import NamedTuple

from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.export.coq import estimates, terms
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.numbers import (
    Number,
    alias,
    index_of,
    learn,
    marked,
    of_atom,
    operation,
    peak,
    settle,
    worked_out,
)
from proofs_check.export.coq.proofs import (
    Proof,
    assumed,
    at_every,
    both,
    by,
    equal,
    has,
    restated,
    supposing,
    unfolding,
    within,
)
from proofs_check.export.coq.renaming import same_indicator
from proofs_check.export.coq.terms import (
    FALSE,
    ONE,
    TRUE,
    Term,
    function,
    generic_index,
    make,
    nat,
    negated,
    number,
)

# For each relation: its name in the library, the signs that its gap must have, and its opposite.
RELATIONS = {
    "<": ("lt", POSITIVE, ">="),
    "<=": ("le", NONNEGATIVE, ">"),
    ">": ("gt", POSITIVE, "<="),
    ">=": ("ge", NONNEGATIVE, "<"),
    "=": ("eq", ZERO, "<>"),
    "<>": ("ne", NONZERO, "="),
}


class Verdict(NamedTuple):
    holds: bool
    proof: Proof  # of the proposition, or of its negation


def _iff(claim: Term, other: Term, lemma: str, *arguments: object) -> Proof:
    return by(make("<->", claim, other), lemma, *arguments)


def _then(first: Proof, second: Proof) -> Proof:
    return _iff(first.left, second.right, "iff_trans", first, second)


def simpler(claim: Term) -> Proof | None:
    """An equivalent with a negation moved inward, or with the last of a known number of members apart."""
    if claim.op == "->":
        return _iff(claim, make("\\/", negated(claim.args[0]), claim.args[1]), "implies_is", *claim.args)
    if claim.op in ("every", "some") and claim.args[0].op == "nat":
        count, members = claim.args[0].data, claim.args[1]
        if not count:
            return _iff(claim, TRUE if claim.op == "every" else FALSE, f"{claim.op}_none", members)
        last = nat(count - 1)
        parts = make(claim.op, last, members), members(last)
        return _iff(
            claim, make("/\\" if claim.op == "every" else "\\/", *parts), f"{claim.op}_next", last, members
        )
    if claim.op != "~":
        return None
    inner = claim.args[0]
    if inner.op in RELATIONS:
        name, _, opposite = RELATIONS[inner.op]
        return _iff(claim, make(opposite, *inner.args), f"not_{name}", *inner.args)
    match inner.op:
        case "~":
            return _iff(claim, inner.args[0], "not_not", inner.args[0])
        case "True" | "False":
            return _iff(claim, FALSE if inner is TRUE else TRUE, f"not_{inner.op.lower()}")
        case "/\\" | "\\/":
            op, lemma = ("\\/", "not_and") if inner.op == "/\\" else ("/\\", "not_or")
            return _iff(claim, make(op, *map(negated, inner.args)), lemma, *inner.args)
        case "every" | "some":
            length, members = inner.args
            i = terms.variable("", "nat")
            other = make("some" if inner.op == "every" else "every", length, function(i, negated(members(i))))
            return _iff(claim, other, f"not_{inner.op}", length, members)
    link = simpler(inner)
    return link and _iff(claim, negated(link.right), "both_not", link)


def comparison(claim: Term) -> Proof | None:
    """That it says what signs a gap has, if it is a comparison."""
    if claim.op in RELATIONS:
        (name, wanted, _), (a, b) = RELATIONS[claim.op], claim.args
        return _iff(claim, has(wanted, b - a if claim.op in ("<", "<=") else a - b), f"{name}_gap", a, b)
    inner = claim.args[0] if claim.op == "~" else claim
    if inner.op == "same":
        gap = make("apart", ONE - make("bit", make("indicator", inner)))
        lemma, wanted = ("same_gap", ZERO) if inner is claim else ("apart_gap", NONZERO)
        return _iff(claim, has(wanted, gap), lemma, *inner.args[:2])
    link = simpler(claim)
    rest = link and comparison(link.right)
    return link and rest and _then(link, rest)


def _back(link: Proof, verdict: Verdict | None) -> Verdict | None:
    if verdict is None:
        return None
    statement, lemma = (link.left, "back") if verdict.holds else (negated(link.left), "back_not")
    return Verdict(verdict.holds, by(statement, lemma, link, verdict.proof))


def decide(known: Knowledge, claim: Term, thoroughly: bool = False) -> Verdict | None:
    if link := comparison(claim):
        gap, wanted = worked_out(known, link.right.args[0]), link.right.data
        holds = settle(known, gap, wanted, thoroughly)
        if holds is None:
            return None
        if holds:
            return _back(link, Verdict(True, gap.sign(wanted)))
        return _back(
            link, Verdict(False, by(negated(link.right), "has_not", wanted, gap.estimate.sign, "eq_refl"))
        )
    if link := simpler(claim):
        return _back(link, decide(known, link.right, thoroughly))
    match claim.op:
        case "True":
            return Verdict(True, by(claim, "I"))
        case "False":
            return Verdict(False, by(negated(claim), "never"))
        case "less":
            return Verdict(True, within(*claim.args))
        case "/\\" | "\\/":
            return _connected(known, claim, thoroughly)
    return _quantified(known, claim, thoroughly)


def _connected(known: Knowledge, claim: Term, thoroughly: bool) -> Verdict | None:
    is_and, verdicts = claim.op == "/\\", []
    for part, lemma in zip(claim.args, ("and_left", "and_right") if is_and else ("@or_introl", "@or_intror")):
        verdicts.append(verdict := decide(known, part, thoroughly))
        if verdict and verdict.holds != is_and:
            statement = negated(claim) if is_and else claim
            return Verdict(verdict.holds, by(statement, lemma, *claim.args, verdict.proof))
    if None in verdicts:
        return None
    proofs = [verdict.proof for verdict in verdicts if verdict]
    if is_and:
        return Verdict(True, by(claim, "conj", *proofs))
    return Verdict(False, by(negated(claim), "or_neither", *claim.args, *proofs))


def _quantified(known: Knowledge, claim: Term, thoroughly: bool) -> Verdict | None:
    (length, members), is_every = claim.args, claim.op == "every"
    i = generic_index(length, members)
    verdict = decide(known, members(i), thoroughly)
    if verdict is None:
        link = _critical(known, claim)
        return _back(link, decide(known, link.right, thoroughly))
    statement = claim if verdict.holds else negated(claim)
    if verdict.holds == is_every:
        lemma = "every_holds" if is_every else "some_fails"
        return Verdict(verdict.holds, by(statement, lemma, length, members, at_every(i, verdict.proof)))
    lemma = "every_fails" if is_every else "some_holds"
    return Verdict(verdict.holds, by(statement, lemma, length, members, i, within(i, length), verdict.proof))


def _critical(known: Knowledge, claim: Term) -> Proof:
    """That it holds exactly if one member does: the one with the least or the greatest score."""
    length, members = claim.args
    i = generic_index(length, members)
    link = comparison(members(i))
    if not link or link.right.data not in (POSITIVE, NONNEGATIVE):
        link = _iff(members(i), has(POSITIVE, make("indicator", members(i))), "indicator_gap", members(i))
    score, is_strict = link.right.args[0], link.right.data == POSITIVE
    place = peak(known, length, function(i, -score if claim.op == "every" else score))[1]
    arguments = length, members, function(i, score), place.right, str(is_strict).lower()
    reasons = within(nat(0), length), at_every(i, link), place
    return _iff(claim, members(place.right), f"{claim.op}_critical", *arguments, *reasons)


@operation("bit")
def _same_indices(known: Knowledge, x: Term) -> Number:
    claim = x.args[0].args[0]
    i, k, length = claim.args
    if length.op == "nat" and i is not k:
        apart = by(negated(claim), "literal_apart", i, k, "eq_refl")
        return alias(known, by(equal(x, terms.ZERO), "when_false", ONE, terms.ZERO, apart))
    if i is k:
        return alias(known, by(equal(x, ONE), "when_true", ONE, terms.ZERO, by(claim, "@eq_refl nat", i)))
    equation = same_indicator(*index_of(known, i, length), *index_of(known, k, length))
    equation = restated(equal(x, equation.right), equation)
    return alias(known, equation) if equation.right is ONE else of_atom(known, equation.right.atom, equation)


@operation("apart")
def _different_indices(known: Knowledge, x: Term) -> Number:
    return marked(known, x, by(has(NONNEGATIVE, x), "has_apart", x.args[0].args[1].args[0].args[0]))


@operation("indicator")
def _indicator(known: Knowledge, x: Term) -> Number:
    claim = x.args[0]
    if verdict := decide(known, claim):
        lemma = "when_true" if verdict.holds else "when_false"
        return alias(known, by(equal(x, number(verdict.holds)), lemma, ONE, terms.ZERO, verdict.proof))
    result = alias(known, _indicator_written_out(known, x))
    result.narrow(estimates.indicator(claim))
    return result


def _indicator_written_out(known: Knowledge, x: Term) -> Proof:
    claim = x.args[0]
    if claim.op == "same":
        return unfolding(x, make("bit", x))
    if (link := comparison(claim)) and link.right.data in (POSITIVE, NONZERO):
        gap = link.right.args[0]
        if gap.op == "apart":
            inner = gap.args[0].args[1].args[0].args[0]
            return by(equal(x, gap), "indicator_of_apart", inner, link)
        if link.right.data == POSITIVE:
            return by(equal(x, (ONE + make("sign", gap)) / number(2)), "indicator_above", gap, link)
        value = ONE + (make("sign", gap) + make("sign", -gap)) / number(2)
        return by(equal(x, value), "indicator_apart", gap, link)
    if link := simpler(claim) or (_critical(known, claim) if claim.op in ("every", "some") else None):
        return by(equal(x, make("indicator", link.right)), "indicator_same", link)
    if claim.op == "/\\":
        first, second = (make("indicator", part) for part in claim.args)
        return by(equal(x, first * second), "indicator_and", *claim.args)
    return by(equal(x, ONE - make("indicator", negated(claim))), "indicator_not", claim)


@operation("when")
def _conditional(known: Knowledge, x: Term) -> Number:
    claim, yes, no = x.args
    if verdict := decide(known, claim):
        lemma = "when_true" if verdict.holds else "when_false"
        return alias(known, by(equal(x, yes if verdict.holds else no), lemma, yes, no, verdict.proof))
    weight = make("indicator", claim)
    result = alias(known, by(equal(x, weight * yes + (ONE - weight) * no), "when_is", *x.args))
    result.narrow(estimates.either(x, claim, worked_out(known, yes).estimate, worked_out(known, no).estimate))
    return result


def _forth(link: Proof, proof: Proof) -> Proof:
    return by(link.right, "forth", link, proof)


def _consequences(known: Knowledge, proof: Proof) -> list[Proof]:
    """Signs that follow. `A or B` gives those of B, times the indicator of not A."""
    claim = proof.statement
    if link := comparison(claim):
        return [both(_forth(link, proof), worked_out(known, link.right.args[0]).estimate.sign)]
    if link := simpler(claim) or (_critical(known, claim) if claim.op == "some" else None):
        return _consequences(known, _forth(link, proof))
    if claim.op == "every":
        return _consequences(known, at_generic_index(proof))
    if claim.op == "/\\":
        return [sign for part in halves(proof) for sign in _consequences(known, part)]
    if claim.op != "\\/":
        return []
    first, second = claim.args
    for part, other, lemma in (first, second, "or_not_left"), (second, first, "or_not_right"):
        if (verdict := decide(known, part)) and not verdict.holds:
            return _consequences(known, by(other, lemma, first, second, proof, verdict.proof))
        if verdict:
            return []
    weight, found = make("indicator", negated(first)), []
    for sign in _consequences(known, assumed(second)):
        signs: Signs = sign.signs | ZERO
        arguments = first, second, sign.signs, sign.left, proof, supposing(second, sign)
        found.append(by(has(signs, weight * sign.left), "or_weighted", *arguments))
    return found


def at_generic_index(proof: Proof) -> Proof:
    length, members = proof.statement.args
    i = generic_index(length, members)
    return by(members(i), "", proof, i, within(i, length))


def halves(proof: Proof) -> list[Proof]:
    parts = proof.statement.args
    return [by(part, lemma, *parts, proof) for part, lemma in zip(parts, ("@proj1", "@proj2"))]


def assume(known: Knowledge, proof: Proof) -> None:
    verdict = decide(known, proof.statement)
    if verdict is None:
        for sign in _consequences(known, proof):
            learn(known, worked_out(known, sign.left), sign)
        known.refresh()
    elif not verdict.holds:
        known.absurdity = known.absurdity or by(FALSE, "", verdict.proof, proof)
