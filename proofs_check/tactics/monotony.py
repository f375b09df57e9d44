"""If a form moves one way along a variable, then its value at an end of that variable's range bounds it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from proofs_check.checker.algebra import derivative
from proofs_check.checker.context import Context
from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs
from proofs_check.checker.terms import UNITY, Atom, Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import Fact, atoms_in, unknowns, upright
from proofs_check.tactics.notation import RELATION, bracketed, joined, multiple
from proofs_check.tactics.polynomials import alone, linear_in, magnitude

_MOST_TERMS = 150
_MOST_VARIABLES = (3, 6, 8, 8)


class Start(NamedTuple):
    """x = `place` + `way`·distance, where the distance has these `signs`."""

    x: Atom
    place: Poly
    way: int
    signs: Signs

    @property
    def distance(self) -> Poly:
        return (alone(self.x) - self.place).scaled(self.way)


def movable(f: Poly) -> list[Atom]:
    """The real variables in which f is smooth."""
    fixed = [x for x in atoms_in(f) if x.kind in ("sign", "max", "xlogx")] + [
        x for x in unknowns(f) if x.depth > 1
    ]
    reals = [x for x in unknowns(f) if x.kind == "variable" and x.args[2] == "real"]
    return sorted((x for x in reals if not any(x in y.free for y in fixed)), key=lambda x: x.serial)


def slope_of(draft: Draft, f: Poly, x: Atom) -> Poly:
    """The derivative, wherever what stands under a root is not zero."""
    context = Context(draft.context)
    for y in {
        y for g in (f, *(z.args[0] for z in atoms_in(f) if z.kind in ("whole", "exp"))) for y in _roots(g)
    }:
        context.learn(alone(y), POSITIVE)
    return derivative(context, f, x)


def _roots(f: Poly) -> list[Atom]:
    return [x for monomial in f.terms for x, exponent in monomial if exponent.denominator != 1]


def solved_for(g: Poly, x: Atom) -> Poly | None:
    """The x at which g is zero, if g is a number times x plus something free of x."""
    parts = linear_in(g, x)
    if not parts or x in parts[0].free or parts[1].atoms:
        return None
    return parts[0].scaled(-1 / Fraction(parts[1].terms[UNITY]))


def is_a_bound(g: Poly) -> bool:
    """Whether a fact about g only compares one unknown with a rational number."""
    return len(g.atoms) == 1 == len(unknowns(g)) and solved_for(g, unknowns(g)[0]) is not None


def _starts(draft: Draft, f: Poly, x: Atom) -> Iterator[Start]:
    """The latest facts come first, since they tend to be the tightest."""
    for g, signs in draft.facts(f)[::-1]:
        if signs != NONZERO and (place := solved_for(g, x)) is not None:
            yield Start(x, place, 1 if g.terms[frozenset([(x, 1)])] > 0 else -1, signs)


def by_monotony(draft: Draft, f: Poly, wanted: Signs) -> bool:
    variables = movable(f)
    if len(f) > _MOST_TERMS or len(variables) > _MOST_VARIABLES[draft.effort]:
        return False
    if draft.trail.count(by_monotony) > 4 + 2 * draft.effort or not len(draft.samples):
        return False
    options = []
    for x in variables:
        starts = list(_starts(draft, f, x))
        slope = slope_of(draft, f, x) if starts else Poly()
        for start in starts:
            if start.signs == ZERO or draft.samples.allow(slope.scaled(start.way), wanted | ZERO):
                with suppress(Unsettled, Invalid):
                    face = draft.form(draft.notation({x: draft.notation().factor(start.place)}).poly(f))
                    if draft.samples.allow(face, wanted | ZERO):
                        options.append((start, slope.scaled(start.way), face))
    options.sort(key=lambda o: (o[0].signs != ZERO, bool(draft.samples.seen(o[2])), len(o[1])))
    for option in options[: 2 + draft.effort]:
        trial = draft.fork()
        with suppress(Unsettled, Invalid):
            if _along(trial, f, wanted, *option):
                draft.adopt(trial)
                return True
    return False


def _along(draft: Draft, f: Poly, wanted: Signs, start: Start, slope: Poly, face: Poly) -> bool:
    """f = face + line(h, h′), where h(t) is f at the share t of the way from the start."""
    rises = wanted | ZERO
    if wanted == POSITIVE and start.signs == POSITIVE and not draft.samples.seen(face):
        rises = POSITIVE
    if not draft.need(face, wanted | ZERO if rises == POSITIVE else wanted):
        return False
    t, distance = draft.prover.name("t"), draft.known(start.distance)
    step = f"{t}*{distance}"
    here = draft.notation({start.x: _moved(draft, start, step)})
    paths = [here.poly(f), f"{distance}*{here.factor(slope)}"]
    evidence = "{} + line(lambda {t}: {}, lambda {t}: {})"
    label = f"it is monotone in {draft.notation().atom(start.x)}"

    def conclude() -> bool:
        text = evidence.format(draft.known(face) if face else "0", *paths, t=t).removeprefix("0 + ")
        return draft.show(f, wanted, text, label)

    with suppress(Unsettled):
        if conclude():
            return True
    carried = _carried(draft, f, start)
    if start.signs != ZERO:
        paths[1] = f"{distance}*{_slope_lemma(draft, start, slope, rises, carried)}({step})"
    if carried:
        paths[0] = f"{_segment_lemma(draft, start, carried)}({t}) + {paths[0]}"
    for condition in _conditions(draft, f, start, carried, step):
        paths[0] = paths[0].replace(here.poly(f), f"{condition} + {here.poly(f)}")
    return conclude()


def _moved(draft: Draft, start: Start, step: str) -> str:
    return bracketed(joined([draft.notation().poly(start.place), "-" * (start.way < 0) + step]))


def _carried(draft: Draft, f: Poly, start: Start) -> list[Fact]:
    """The facts that are linear in x and hold on the whole way back to the start, apart from the evident."""
    found = []
    for g, signs in draft.facts(f):
        if signs not in (POSITIVE, NONNEGATIVE) or solved_for(g, start.x) is None:
            continue
        first, is_ahead = _at(g, start.x, start.place), g.terms[frozenset([(start.x, 1)])] * start.way < 0
        if is_ahead or (draft.signs(first) <= signs and not draft.termwise(first) <= signs):
            found.append(Fact(g, signs))
    return found


def _at(g: Poly, x: Atom, place: Poly) -> Poly:
    return g + (place - alone(x)).scaled(g.terms[frozenset([(x, 1)])])


def _on_the_way(draft: Draft, start: Start, carried: list[Fact], fact: Fact, is_open: bool) -> dict[str, Any]:
    """A lemma about each point between the start and x, by its distance from the start."""
    step = draft.prover.name("h")
    there = draft.notation({start.x: _moved(draft, start, step)})
    return {
        "for": {step: "positive" if is_open else "interval(0, inf)"},
        "assume": [there.comparison(*known) for known in carried],
        "facts": [f"{there.poly(fact.form)} {RELATION[fact.signs]} 0"],
    }


def _slope_lemma(draft: Draft, start: Start, slope: Poly, rises: Signs, carried: list[Fact]) -> str:
    has_pole = any(k < 0 and k.denominator != 1 for monomial in slope.terms for _, k in monomial)
    is_open = start.signs == POSITIVE and (rises == POSITIVE or has_pole)
    return draft.state("slope", _on_the_way(draft, start, carried, Fact(slope, rises), is_open))


def _segment_lemma(draft: Draft, start: Start, carried: list[Fact]) -> str:
    t, distance = draft.prover.name("t"), draft.known(start.distance)
    here = draft.notation({start.x: _moved(draft, start, f"{t}*{distance}")})
    stated = draft.notation({start.x: _moved(draft, start, f"{t}*{draft.notation().factor(start.distance)}")})
    proof = []
    for g, _ in carried:
        rate = g.terms[frozenset([(start.x, 1)])] * start.way
        end, share = (g, f"(1 - {t})") if rate < 0 else (_at(g, start.x, start.place), t)
        proof.append(
            {"show": here.poly(g), "by": f"{draft.known(end)} + {multiple(magnitude(rate), share, distance)}"}
        )
    facts = [f"all([{', '.join(stated.comparison(*fact) for fact in carried)}])"]
    return draft.state("between", {"for": {t: "interval(0, 1)"}, "facts": facts}, proof)


def _conditions(draft: Draft, f: Poly, start: Start, carried: list[Fact], step: str) -> Iterator[str]:
    """Citations that show each divisor, and each argument of a root or a logarithm, to keep its sign."""
    for x in atoms_in(f):
        if x.kind != "whole" or start.x not in x.free or solved_for(g := x.args[0], start.x) is not None:
            continue
        lemma = _on_the_way(draft, start, carried, upright(g, draft.signs(g)), is_open=False)
        if (proof := draft.proof_of(lemma)) is not None and (proof or draft.termwise(g) != POSITIVE):
            lemma["facts"] = [f"all([{lemma['facts'][0]}])"]
            yield f"{draft.state('defined', lemma, proof)}({step})"
