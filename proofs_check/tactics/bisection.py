"""Subdivision of a box, until intervals or the mean value theorem settle each part.

A half-line that is left over, and a part at whose edge the bound may be attained, go to the other arguments.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

from mpmath import libmp

from proofs_check.checker.functions import SMOOTH
from proofs_check.checker.intervals import EVERYWHERE, Interval
from proofs_check.checker.limits import spend
from proofs_check.checker.logic import Comparison
from proofs_check.checker.proofs import Goal
from proofs_check.checker.reals import Real
from proofs_check.checker.signs import ZERO, Signs
from proofs_check.checker.terms import Atom, Poly
from proofs_check.tactics.drafts import Draft, Stuck
from proofs_check.tactics.facts import atoms_in, bounds, unknowns
from proofs_check.tactics.monotony import is_a_bound, movable, slope_of
from proofs_check.tactics.notation import joined
from proofs_check.tactics.polynomials import alone
from proofs_check.tactics.tasks import Steps
from proofs_check.tactics.views import View

Range = tuple[Fraction | None, Fraction | None]
Box = dict[Atom, Range]

_MOST_VARIABLES = (1, 4, 8, 12)
_MOST_UNBOUNDED = (1, 1, 2, 3)
_CUTS_FOR_EACH_VARIABLE = 48
_MOST_FAILURES = 3  # of the other arguments, on parts that reach past the hypotheses
_FARTHEST = 2**128
_COST_OF_A_LINE = 150  # in steps for each term, when the checker works out a mean value


def cut_point(low: Fraction | None, high: Fraction | None) -> Fraction:
    """A simple number inside: 0, or a power of 2 in a range of many scales, or else one near the middle."""
    if (low is None or low < 0) and (high is None or high > 0):
        return Fraction(0)
    if low is None or low < 0:
        return -cut_point(-(high or Fraction(0)), None if low is None else -low)
    if high is None:
        return Fraction(max(1, 2 * math.ceil(low), math.ceil(low) ** 2 // 16))
    if high > 16 * max(low, Fraction(1)):
        return Fraction(2 ** ((math.ceil(low).bit_length() + math.ceil(high).bit_length()) // 2))
    middle, unit = (low + high) / 2, Fraction(2) ** math.ceil(high - low).bit_length()
    while abs(round(middle / unit) * unit - middle) > (high - low) / 6:
        unit /= 2
    return round(middle / unit) * unit


def by_bisection(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if by_bisection in draft.trail[:-1]:
        return False
    facts = [fact for fact in draft.facts(f) if not is_a_bound(fact.form)]
    variables = unknowns(f, *(fact.form for fact in facts))
    box = {x: bounds(draft.context, alone(x)) for x in variables}
    if not 0 < len(box) <= _MOST_VARIABLES[draft.effort] or any(x.is_index for x in box):
        return False
    if sum(None in ends for ends in box.values()) > _MOST_UNBOUNDED[draft.effort]:
        return False
    lemma = draft.restated(f, wanted, facts)
    return draft.conclude(f, wanted, lemma, _Bisection(draft, draft.goal_of(lemma), f, box).proof())


class _Bisection:
    def __init__(self, draft: Draft, goal: Goal, f: Poly, box: Box) -> None:
        self._draft, self._f, self._box, view = draft, f, box, View(goal)
        if view.error or len(view.facts) != 1 or not isinstance(claim := view.facts[0], Comparison):
            raise draft.stuck()
        self._goal, self._claim = goal, claim
        self._hypotheses = [truth for truth in view.hypotheses if isinstance(truth, Comparison)]
        self._mean_value, self._is_defined = draft.prover.name("mean_value"), False
        self._slopes: dict[Atom, Real] = {}
        self._failures = 0
        has_zero_root = any(k.denominator != 1 and 0 in draft.signs(alone(x)) for m in f.terms for x, k in m)
        if movable(f) == sorted(unknowns(f), key=lambda x: x.serial) and not has_zero_root:
            self._slopes = {x: draft.value(draft.notation().poly(slope_of(draft, f, x))) for x in movable(f)}
        self._cost = _COST_OF_A_LINE * (len(f) + len(atoms_in(f))) * len(self._slopes)

    def proof(self) -> Steps:
        steps = self._cover(self._box, lambda: self._goal, 0)
        return [self._definition(), *steps] if self._is_defined else steps

    def _cover(self, box: Box, goal: Callable[[], Goal], depth: int) -> Steps:
        values = _Enclosures(box)
        if values.of(self._claim.gap).signs() <= self._claim.wanted:
            return []
        if any(values.afresh(truth.gap).signs().isdisjoint(truth.wanted) for truth in self._hypotheses):
            return []
        unbounded = [x for x, ends in box.items() if None in ends]
        centre = {
            x: cut_point(*ends) if ends[0] != ends[1] or ends[0] is None else ends[0]
            for x, ends in box.items()
        }
        at_centre = _Enclosures({x: (c, c) for x, c in centre.items()})
        is_inside = all(at_centre.afresh(truth.gap).signs() <= truth.wanted for truth in self._hypotheses)
        if is_inside and at_centre.of(self._claim.gap).signs().isdisjoint(self._claim.wanted):
            self._draft.counterexamples[self._f] = centre
            raise self._draft.stuck()
        if not unbounded and self._has_mean_value(box, centre, values, at_centre.of(self._claim.gap)):
            return [{"show": f"{self._mean_value}({', '.join(str(centre[x]) for x in self._slopes)})"}]
        if depth and (steps := self._otherwise(box, goal, depth)) is not None:
            return steps
        x = self._widest(box, unbounded)
        if depth > _CUTS_FOR_EACH_VARIABLE * min(len(box), 3) or abs(centre[x]) > _FARTHEST:
            raise self._draft.stuck()
        self._draft.prover.count_case()
        condition = f"{self._draft.notation().atom(x)} <= {centre[x]}"
        below = self._cover(
            box | {x: (box[x][0], centre[x])}, lambda: goal().branch(condition, True), depth + 1
        )
        above = self._cover(
            box | {x: (centre[x], box[x][1])}, lambda: goal().branch(condition, False), depth + 1
        )
        return [{key: part for key, part in (("cut", condition), ("then", below), ("else", above)) if part}]

    def _widest(self, box: Box, unbounded: list[Atom]) -> Atom:
        def reach(x: Atom) -> Fraction:
            return max((abs(end) for end in box[x] if end is not None), default=Fraction(-1))

        def share(x: Atom) -> Any:
            (low, high), (first, last) = box[x], self._box[x]
            whole = reach(x) + 1 if first is None or last is None else last - first
            return 1 / (2 + reach(x)) if low is None or high is None else whole and (high - low) / whole

        return max(box, key=share)

    def _has_mean_value(
        self, box: Box, centre: dict[Atom, Fraction], values: _Enclosures, total: Interval
    ) -> bool:
        for x, slope in self._slopes.items():
            total += values.of(slope) * (_interval(box[x]) + Interval.around(-centre[x]))
        if not self._slopes or total.signs() != {1}:
            return False
        spend(self._cost)
        self._is_defined = True
        return True

    def _definition(self) -> dict[str, Any]:
        """With h(t) = f(c + t·(x − c)) − (1 − t)·f(c), the slope of h is the mean value form of f."""
        draft, f = self._draft, self._f
        names, t = {x: draft.prover.name("c") for x in self._slopes}, draft.prover.name("t")
        offsets = {x: f"({draft.notation().atom(x)} - {name})" for x, name in names.items()}
        here = draft.notation({x: f"({names[x]} + {t}*{offset})" for x, offset in offsets.items()})
        middle = draft.notation(names).factor(f)
        rates = [f"{here.factor(slope_of(draft, f, x))}*{offset}" for x, offset in offsets.items()]
        line = (
            f"line(lambda {t}: {here.poly(f)} - (1 - {t})*{middle}, lambda {t}: {joined([middle, *rates])})"
        )
        return {"let": {self._mean_value: f"lambda {', '.join(names.values())}: {line}"}}

    def _otherwise(self, box: Box, goal: Callable[[], Goal], depth: int) -> Steps | None:
        """Worth a try only now and then, where no subdivision can help."""
        ends = [end for pair in box.values() for end in pair]
        if None in ends:
            is_due = all(any(pair) for pair in box.values() if None in pair)
        else:
            corners = itertools.islice(itertools.product(*box.values()), 16)
            values = (_Enclosures(dict(zip(box, zip(c, c)))).of(self._claim.gap) for c in corners)
            inside = _Enclosures(box)
            is_at_edge = not all(inside.afresh(h.gap).signs() <= h.wanted for h in self._hypotheses)
            is_tight = (is_at_edge and self._failures < _MOST_FAILURES) or any(
                v.signs() >= ZERO for v in values
            )
            is_due = depth % (2 * len(box)) == 0 and is_tight
        if not is_due:
            return None
        try:
            return self._draft.prover.prove(goal(), [0], self._draft)
        except Stuck:
            self._failures += 1
            return None


def _interval(ends: Range) -> Interval:
    low, high = ends
    return Interval(
        libmp.fninf if low is None else Interval.around(low).ends[0],
        libmp.finf if high is None else Interval.around(high).ends[1],
    )


class _Enclosures:
    """The intervals that the checker will find on a smaller box, without its work on normal forms."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._found: dict[int, Interval] = {}

    def of(self, x: Real) -> Interval:
        if x.value is not None:
            return x.interval
        if id(x) not in self._found:
            spend(4 + 2 * len(x.operands))
            self._found[id(x)] = self._applied(x, list(map(self.of, x.operands))).meet(x.interval)
        return self._found[id(x)]

    def afresh(self, x: Real) -> Interval:
        """Without the sign that a hypothesis gives to its own gap."""
        return x.interval if x.value is not None else self._applied(x, list(map(self.of, x.operands)))

    def _applied(self, x: Real, parts: list[Interval]) -> Interval:
        match x.op:
            case "atom":
                return _interval(self._box[x.data]) if x.data in self._box else EVERYWHERE
            case "+" | "*" | "max":
                return reduce(
                    {"+": Interval.__add__, "*": Interval.__mul__, "max": Interval.larger}[x.op], parts
                )
            case "**":
                return parts[0] ** Fraction(x.data)
            case "exp" | "log" | "xlogx":
                return {"exp": Interval.exp, "log": Interval.log, "xlogx": Interval.xlogx}[x.op](parts[0])
            case "abs":
                return parts[0].larger(parts[0] * Interval.around(-1))
            case "sign" if 1 not in parts[0].signs() or parts[0].signs() == {1}:
                return Interval.around(1 if 1 in parts[0].signs() else -1)
            case "marked" | "whole" | "kept":
                return parts[0]
        return SMOOTH[x.op].enclose(parts[0]) if x.op in SMOOTH else EVERYWHERE
