"""Truth values. Each has a `verdict`: True or False if the context settles it, and otherwise None."""

from __future__ import annotations

from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.functions import HALF
from proofs_check.checker.intervals import EVERYWHERE, Interval
from proofs_check.checker.limits import Malformed
from proofs_check.checker.reals import Rational, Real, forbid_jump, form_of, marked, of_atom, settle, sign
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import atom
from proofs_check.checker.vectors import Family, Vector, argmax_of, as_index, as_list, each

RELATIONS = {"<": POSITIVE, "<=": NONNEGATIVE, ">": POSITIVE, ">=": NONNEGATIVE, "==": ZERO, "!=": NONZERO}


class Comparison(NamedTuple):
    """That `gap` has one of the `wanted` signs."""

    verdict: bool | None
    gap: Real
    wanted: Signs


class Junction(NamedTuple):
    """That `every` member holds, or else that some member does. For a family, `critical` alone decides it."""

    verdict: bool | None
    every: bool
    members: Vector
    critical: Any = None


Truth = Comparison | Junction


def as_truth(value: Any) -> Truth:
    if not isinstance(value, Comparison | Junction):
        raise Malformed("a fact or a condition is not a comparison")
    return value


def gap_of(left: Real, relation: str, right: Real) -> Real:
    """The difference that the relation says something about: the larger side less the smaller."""
    return right - left if relation in ("<", "<=") else left - right


def compare(context: Context, left: Any, relation: str, right: Any) -> Truth:
    if relation in ("==", "!=") and not isinstance(left, Real):
        same = equality(context, left, right)
        return same if relation == "==" else negation(context, same)
    gap = gap_of(left, relation, right)
    if relation in ("==", "!=") and (index := as_index(left) or as_index(right)):
        i, k = (atom("end", index.length, 0) if x.value == 0 else as_index(x) for x in (left, right))
        if i and k and i.length is k.length:
            gap = (
                Rational(0)
                if i is k
                else marked(Rational(1) - of_atom(context, atom("same", i, k)), NONNEGATIVE, "apart")
            )
    return Comparison(settle(context, gap, RELATIONS[relation]), gap, RELATIONS[relation])


def equality(context: Context, left: Any, right: Any) -> Truth:
    if not isinstance(left, list | Family):
        return as_truth(chosen(context, as_truth(left), as_truth(right), negation(context, right)))
    if isinstance(left, list) and isinstance(right, list) and len(left) != len(right):
        return junction(context, False, [])
    return junction(context, True, each(lambda a, b: compare(context, a, "==", b), left, right))


def junction(context: Context, every: bool, members: Vector) -> Truth:
    if isinstance(members, list):
        verdicts = {as_truth(member).verdict for member in members}
        return Junction(
            (not every) if (not every) in verdicts else None if None in verdicts else every, every, members
        )
    if as_truth(members.body).verdict is not None:
        return Junction(members.body.verdict, every, members, members.body)
    # The score is larger where the member holds than where it fails.
    is_order = isinstance(members.body, Comparison) and members.body.wanted in (POSITIVE, NONNEGATIVE)
    score = members.body.gap if is_order else indicator(context, members.body)
    critical = members.at(argmax_of(context, members.index, -score if every else score))
    return Junction(critical.verdict, every, members, critical)


def negation(context: Context, truth: Truth) -> Truth:
    verdict = None if as_truth(truth).verdict is None else not truth.verdict
    if isinstance(truth, Comparison):
        if truth.wanted in (ZERO, NONZERO):
            return Comparison(verdict, truth.gap, NONZERO if truth.wanted == ZERO else ZERO)
        return Comparison(verdict, -truth.gap, POSITIVE if truth.wanted == NONNEGATIVE else NONNEGATIVE)
    members = each(lambda member: negation(context, member), truth.members)
    return Junction(verdict, not truth.every, members, truth.critical and negation(context, truth.critical))


def indicator(context: Context, truth: Truth) -> Real:
    """1 where it holds, and 0 elsewhere."""
    one = Rational(1)
    if truth.verdict is not None:
        return Rational(int(truth.verdict))
    if isinstance(truth, Junction) and truth.critical:
        return indicator(context, truth.critical)
    if isinstance(truth, Junction) and truth.every:
        value: Real = one
        for member in truth.members:  # type: ignore[union-attr]
            value *= indicator(context, member)
    elif isinstance(truth, Junction) or truth.wanted in (NONNEGATIVE, ZERO):
        value = one - indicator(context, negation(context, truth))
    elif truth.gap.data == "apart":
        forbid_jump(context, form_of(context, value := truth.gap))
    elif truth.wanted == POSITIVE:
        value = (one + sign(context, truth.gap)) * Rational(HALF)
    else:
        value = one + (sign(context, truth.gap) + sign(context, -truth.gap)) * Rational(HALF)
    return marked(value, NONNEGATIVE, "indicator", Interval.around(0).hull(Interval.around(1)))


def chosen(context: Context, condition: Truth, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, where both are defined."""
    if isinstance(yes, list | Family):
        return each(lambda a, b: chosen(context, condition, a, b), yes, no)
    if not isinstance(yes, Real):
        sides = [[condition, as_truth(yes)], [negation(context, condition), as_truth(no)]]
        either = junction(context, False, [junction(context, True, side) for side in sides])
        return either._replace(verdict=yes.verdict) if yes.verdict == no.verdict is not None else either
    weight = indicator(context, condition)
    value = weight * yes + (Rational(1) - weight) * no
    return marked(value, yes.signs | no.signs, "if", yes.interval.hull(no.interval))


def consequences(context: Context, truth: Truth) -> list[Real]:
    """Numbers whose signs follow from it. `A or B` gives those of B, times the indicator of not A."""
    if isinstance(truth, Comparison):
        return [marked(truth.gap, truth.wanted, "hypothesis")]
    if isinstance(truth.members, Family):
        return consequences(context, truth.members.body if truth.every else truth.critical)
    members = [member for member in as_list(truth.members) if truth.every or member.verdict is not False]
    if truth.every or len(members) == 1:
        return [x for member in members for x in consequences(context, member)]
    if len(members) != 2:
        return []
    weight = indicator(context, negation(context, members[0]))
    # Where A holds the product is zero, even if B has turned out impossible and left x no sign at all.
    return [Real("*", [weight, x], x.signs | ZERO, EVERYWHERE) for x in consequences(context, members[1])]


def assume(context: Context, truth: Truth) -> None:
    context.is_contradictory |= truth.verdict is False
    if truth.verdict is None:
        for x in consequences(context, truth):
            context.learn(form_of(context, x), x.signs)
        context.refresh()
