"""Coq's proofs: lemmas of the library applied to terms and to other proofs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from proofs_check.checker.limits import Unsettled
from proofs_check.checker.signs import Signs
from proofs_check.export.coq.terms import Term, function, make, nat, substituted, united, variable


class Proof:
    """`template` has a {} for each part. `free` holds the variables and the hypotheses that it rests on."""

    __slots__ = ("__weakref__", "binders", "free", "parts", "statement", "template")

    def __init__(
        self, statement: Term, template: str, parts: Sequence[Term | Proof], binders: Sequence[Term] = ()
    ) -> None:
        self.statement, self.template, self.parts, self.binders = statement, template, parts, binders
        self.free: frozenset[Term] = united(part.free for part in [statement, *parts, *binders])
        if binders:
            self.free -= frozenset(binders)

    @property
    def left(self) -> Term:
        return self.statement.args[0]

    @property
    def right(self) -> Term:
        return self.statement.args[1]

    @property
    def signs(self) -> Signs:
        return self.statement.data  # type: ignore[no-any-return]

    @property
    def is_by_unfolding(self) -> bool:
        return self.template == "eq_refl {}"


_proofs: WeakValueDictionary[tuple[Term, frozenset[Term]], Proof] = WeakValueDictionary()
UNSTATED = make("unstated")  # of a function, which is only ever an argument


def by(statement: Term, lemma: str, *arguments: Any) -> Proof:
    """A lemma applied to terms, proofs, sets of signs, rational numbers and plain words."""
    words = ["{}" if isinstance(argument, Term | Proof) else word(argument) for argument in arguments]
    parts = [argument for argument in arguments if isinstance(argument, Term | Proof)]
    return written(statement, " ".join([lemma, *words]).strip(), parts)


def written(statement: Term, template: str, parts: Sequence[Term | Proof]) -> Proof:
    proof = Proof(statement, template, parts)
    for index in sorted(proof.free - statement.free, key=lambda x: x.serial):
        if index.op == "variable" and index.data.role == "generic":
            # What was shown at any index, and does not mention it, holds because there is an index 0.
            length = index.data.lengths[0]
            bound = hypothesis(less(index, length))
            if not any(index in x.free for x in proof.free - {index, bound}):
                at_zero: list[Term | Proof] = [
                    given([index, bound], proof),
                    nat(0),
                    assumed(less(nat(0), length)),
                ]
                proof = Proof(statement, "{} {} {}", at_zero)
    return _proofs.setdefault((statement, proof.free), proof)


SIGN_NAMES = {
    frozenset(signs): f"s_{name}"
    for name, signs in {
        **{"none": (), "lt": (-1,), "eq": (0,), "gt": (1,)},
        **{"le": (-1, 0), "ne": (-1, 1), "ge": (0, 1), "any": (-1, 0, 1)},
    }.items()
}


def word(value: str | int | Fraction | Signs) -> str:
    if isinstance(value, frozenset):
        return SIGN_NAMES[value]
    if isinstance(value, Fraction):
        return f"(Qmake {word(value.numerator)} {value.denominator})"
    return f"({value})" if isinstance(value, int) and value < 0 else str(value)


def hypothesis(claim: Term) -> Term:
    return make("assumed", claim)


def assumed(claim: Term) -> Proof:
    return Proof(claim, "{}", [hypothesis(claim)])


def given(binders: Sequence[Term], proof: Proof, statement: Term = UNSTATED) -> Proof:
    """A function of variables and hypotheses."""
    return Proof(statement, "{}", [proof], binders)


def supposing(claim: Term, proof: Proof) -> Proof:
    return given([hypothesis(claim)], proof, make("->", claim, proof.statement))


def restated(statement: Term, proof: Proof) -> Proof:
    """The same proof, of a statement that Coq unfolds to the same thing."""
    if statement is proof.statement:
        return proof
    if proof.is_by_unfolding:
        return unfolding(*statement.args)
    return written(statement, "{}", [proof])


def equal(x: Term, y: Term) -> Term:
    return make("=", x, y)


def has(signs: Signs, x: Term) -> Term:
    return make("has", x, data=signs)


def less(index: Term, length: Term) -> Term:
    return make("less", index, length)


def unfolding(x: Term, y: Term) -> Proof:
    """x = y, where Coq unfolds both to the same thing."""
    return Proof(equal(x, y), "eq_refl {}", [x])


def chained(first: Proof, *others: Proof) -> Proof:
    for second in others:
        statement = equal(first.left, second.right)
        if first.is_by_unfolding or second.is_by_unfolding:
            first = restated(statement, second if first.is_by_unfolding else first)
        else:
            first = by(statement, "eq_trans", first, second)
    return first


def turned(proof: Proof) -> Proof:
    statement = equal(proof.right, proof.left)
    return restated(statement, proof) if proof.is_by_unfolding else by(statement, "eq_sym", proof)


def combined(op: str, first: Proof, second: Proof) -> Proof:
    """a op c = b op d, from a = b and c = d."""
    sides = make(op, first.left, second.left), make(op, first.right, second.right)
    if first.is_by_unfolding and second.is_by_unfolding:
        return unfolding(*sides)
    lemma = {"+": "same_add", "-": "same_sub", "*": "same_mul", "Rmax": "same_max"}[op]
    return by(equal(*sides), lemma, first, second)


def under(outer: Any, proof: Proof, type: str = "R") -> Proof:
    """outer(a) = outer(b), from a = b."""
    sides = outer(proof.left), outer(proof.right)
    if proof.is_by_unfolding:
        return unfolding(*sides)
    hole = variable("", type)
    return by(equal(*sides), "same_under", function(hole, outer(hole)), proof)


def carried(equation: Proof, sign: Proof) -> Proof:
    """x has the signs of y, from x = y."""
    statement = has(sign.signs, equation.left)
    return (
        restated(statement, sign) if equation.is_by_unfolding else by(statement, "has_equal", equation, sign)
    )


def weakened(sign: Proof, signs: Signs) -> Proof:
    if not sign.signs <= signs:
        raise Unsettled("a sign is needed that was not shown")
    return sign if sign.signs == signs else by(has(signs, sign.left), "has_weaken", signs, sign, "eq_refl")


def both(first: Proof, second: Proof) -> Proof:
    """All that two proofs say of the sign of one number."""
    if first.signs <= second.signs:
        return first
    statement = has(first.signs & second.signs, first.left)
    return (
        restated(statement, second)
        if second.signs <= first.signs
        else by(statement, "has_meet", first, second)
    )


def within(index: Term, length: Term) -> Proof:
    """That an index is less than its length."""
    statement = less(index, length)
    if length.op == "nat":
        return by(statement, "literal_within", index, length, "eq_refl")
    if index.op == "pred":
        return by(statement, "last_within", within(nat(0), length))
    if index.op == "argmax":
        return by(statement, "argmax_within", index.args[1], within(nat(0), length))
    return assumed(statement)


def at_every(index: Term, proof: Proof) -> Proof:
    return given([index, hypothesis(less(index, index.data.lengths[0]))], proof)


def at_index(proof: Proof, index: Term, other: Term) -> Proof:
    """What holds at a generic index holds at another."""
    if index is other or index not in proof.free:
        return proof
    statement = substituted(proof.statement, {index: other})
    return by(statement, "", at_every(index, proof), other, within(other, index.data.lengths[0]))


def at_values(proof: Proof, values: Mapping[Term, Term]) -> Proof:
    if not values:
        return proof
    return by(substituted(proof.statement, values), "", given(list(values), proof), *values.values())
