"""What is known at one place in a proof, as the checker's `Context` knows it, with a proof of each thing."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

from proofs_check.checker.context import centred, outline
from proofs_check.checker.signs import NONNEGATIVE
from proofs_check.checker.terms import UNITY, Atom, Poly, renamed, term
from proofs_check.export.coq import estimates
from proofs_check.export.coq.estimates import Estimate
from proofs_check.export.coq.proofs import (
    Proof,
    at_index,
    both,
    by,
    carried,
    equal,
    has,
    turned,
    unfolding,
    within,
    word,
    written,
)
from proofs_check.export.coq.quoting import (
    atom_term,
    in_order,
    index_term,
    length_term,
    new_index,
    opened,
    quoted,
)
from proofs_check.export.coq.renaming import Renaming
from proofs_check.export.coq.terms import FALSE, ONE, Term, make, nat

Fact = tuple[Poly, Proof]  # a form, and the proof of its signs
LARGEST_QUICK_IDENTITY = 12  # in nodes; compiling a smaller one takes Coq longer than evaluating it


class Knowledge:
    def __init__(self, outer: Knowledge | None = None) -> None:
        self.facts: dict[Poly, list[Fact]] = dict(outer.facts) if outer else {}
        self.universal: dict[frozenset[int], list[Fact]] = dict(outer.universal) if outer else {}
        self.weights: dict[Term, Proof] = dict(outer.weights) if outer else {}  # that these arrays have sum 1
        self.kept: frozenset[str] = outer.kept if outer else frozenset()
        self.absurdity: Proof | None = outer.absurdity if outer else None
        self.numbers: dict[Term, Any] = {}  # that were worked out since the last step
        self.estimates: dict[Term, Estimate] = {}

    def refresh(self) -> None:
        self.numbers = {}

    def learn(self, f: Poly, sign: Proof) -> None:
        before = self.estimate(f).sign
        if before.signs <= sign.signs:
            return
        if not before.signs & sign.signs:
            self.absurdity = self.absurdity or by(FALSE, "has_none", both(before, sign))
        g = centred(f)[0]
        self.facts[g] = [*self.facts.get(g, ()), (f, sign)]
        if any(x.kind == "generic" for x in f.free):
            self.universal[outline(f)] = [*self.universal.get(outline(f), ()), (f, sign)]
        self.estimates = {}

    def _facts_about(self, g: Poly) -> Iterator[Fact]:
        yield from self.facts.get(g, ())
        indices = sorted((x for x in g.free if x.is_index), key=lambda x: x.serial) if self.universal else []
        for f, sign in self.universal.get(outline(g), ()) if indices else ():
            general = sorted((x for x in f.free if x.kind == "generic"), key=lambda x: x.serial)
            for chosen in itertools.product(*([y for y in indices if y.length is x.length] for x in general)):
                moves = _one_by_one(general, chosen, f, g)
                if moves and centred(reduce(lambda h, move: renamed(h, *move), moves, f))[0] == g:
                    yield reduce(self._moved, moves, (f, sign))

    def _moved(self, fact: Fact, move: tuple[Atom, Atom]) -> Fact:
        f, equation = Renaming(self.identity, *move).form(fact[0])
        return f, carried(turned(equation), at_index(fact[1], *map(index_term, move)))

    def _with_facts(self, f: Poly, found: Estimate) -> Estimate:
        """f is a·h + c for the form h of each fact about it."""
        if len(f) == (UNITY in f.terms):
            return found
        lead = next(monomial for monomial in f.terms if monomial)
        for h, sign in self._facts_about(centred(f)[0]) if self.facts else ():
            a = Fraction(f.terms[lead]) / h.terms[lead]
            c = f.terms.get(UNITY, 0) - a * h.terms.get(UNITY, 0)
            other = estimates.from_sign(sign)
            other = other if a == 1 else estimates.times(estimates.rational(a), other)
            other = estimates.plus(other, estimates.rational(c)) if c else other
            found = estimates.meet(found, estimates.of_equal(self.identity(quoted(f), other.term), other))
        return found

    def estimate(self, f: Poly) -> Estimate:
        """Of a form, by its terms and by the facts about it."""
        shape = quoted(f)
        found = self.of_shape(shape)
        return found if shape.op == "atom" else self._with_facts(f, found)

    def range(self, x: Atom) -> Estimate:
        return self.of_shape(atom_term(x))

    def of_shape(self, shape: Term) -> Estimate:
        """Of sums and products of powers of atoms."""
        if shape not in self.estimates:
            parts = [] if shape.op == "atom" else [self.of_shape(arg) for arg in shape.args]
            match shape.op:
                case "atom":
                    found = self._by_kind(shape.atom)
                    found = estimates.of_equal(unfolding(shape, found.term), found)
                    found = self._with_facts(term([(shape.atom, 1)]), found)
                case "number":
                    found = estimates.rational(shape.data)
                case "power":
                    found = estimates.power(parts[0], shape.data)
                case _:
                    found = {"+": estimates.plus, "*": estimates.times}[shape.op](*parts)
            self.estimates[shape] = found
        return self.estimates[shape]

    def _by_kind(self, x: Atom) -> Estimate:
        meaning = atom_term(x).args[0]
        match x.parts:
            case "integer", value:
                return estimates.rational(value)
            case ("pi",):
                return estimates.pi()
            case "log", base:
                return estimates.log(self.range(base))
            case "exp" | "xlogx" as name, f:
                return getattr(estimates, name)(self.estimate(f))  # type: ignore[no-any-return]
            case "sin" | "cos" as name, f:
                return estimates.smooth(name, self.estimate(f))
            case "whole" | "kept", f:
                return self.estimate(f)
            case "sign", f:
                return estimates.sign_of(quoted(f))
            case "max", *forms:
                return reduce(estimates.maximum, map(self.estimate, in_order(forms)))
            case "sum", *_:
                index, body = opened(x)
                return estimates.total(index_term(index), self.estimate(body), self.range(index.length))
            case "same", *_:
                return estimates.indicator(meaning.args[0])
            case "variable", _, _, "length":
                excess = by(has(NONNEGATIVE, meaning - ONE), "has_length", within(nat(0), length_term(x)))
                other = estimates.plus(estimates.from_sign(excess), estimates.rational(1))
                return estimates.of_equal(by(equal(meaning, other.term), "less_and_more", meaning), other)
        if x.is_index:
            return estimates.from_sign(by(has(NONNEGATIVE, meaning), "has_count", meaning.args[0]))
        return estimates.anything(meaning)

    def identity(self, left: Term, right: Term) -> Proof:
        """left = right, where both are made of atoms by the operations of a ring, and have one form."""
        if left is right:
            return unfolding(left, right)
        places: dict[Term, int] = {}
        delicate: set[Term] = set()  # the atoms whose powers combine only if their sign is known

        def expression(shape: Term) -> str:
            first = shape.args[0] if shape.args else shape
            match shape.op:
                case "number":
                    return f"(Num {word(shape.data)})"
                case "atom":
                    return f"(Var {places.setdefault(shape, len(places))})"
                case "power" if first.op == "atom":
                    if shape.data < 0 or shape.data.denominator > 1:
                        delicate.add(first)
                    return f"(Pwr {places.setdefault(first, len(places))} {word(shape.data)})"
                case "power":
                    return f"(Pow {expression(first)} {shape.data})"
                case "/":
                    return f"(Div {expression(first)} {word(shape.args[1].data)})"
            name = {"+": "Add", "-": "Sub", "*": "Mul", "opposite": "Opp"}[shape.op]
            return f"({name} {' '.join([expression(arg) for arg in shape.args])})"

        sides = f"{expression(left)} {expression(right)}"
        template = ""
        parts: list[Term | Proof] = []
        for shape in places:
            kind, reason = self._kind(shape, shape in delicate)
            template += f"(with_atom {kind} {{}} {reason if isinstance(reason, str) else '{}'} "
            parts += [shape] if isinstance(reason, str) else [shape, reason]
        check = "eq_refl" if left.size + right.size <= LARGEST_QUICK_IDENTITY else "computed"
        return written(
            equal(left, right), f"by_normal_form {template}no_atoms{')' * len(places)} {sides} {check}", parts
        )

    def _kind(self, shape: Term, is_delicate: bool) -> tuple[str, Proof | str]:
        meaning = shape.args[0]
        if meaning.op == "number":
            return f"(Whole {meaning.data})", "eq_refl"
        if meaning.op in ("sign", "indicator"):
            kind = "Unit" if meaning.op == "sign" else "Bit"
            statement = make("is_of", make(kind), shape)
            return kind, by(statement, f"{meaning.op}_is_{kind.lower()}", meaning.args[0])
        if is_delicate:
            sign = self.of_shape(shape).sign
            return f"(Signed {word(sign.signs)})", sign
        return "(Signed s_any)", "(has_any _)"


def _one_by_one(old: list[Atom], new: tuple[Atom, ...], *forms: Poly) -> list[tuple[Atom, Atom]]:
    """Renamings that, made in turn, replace all the old indices at once."""
    moves = [(x, y) for x, y in zip(old, new) if x is not y]
    if not any(x in y.free for (_, y), (x, _) in itertools.combinations(moves, 2)):
        return moves
    spares: list[Atom] = []
    for x, _ in moves:
        spares.append(new_index(x.length, *forms, *spares))
    return [(x, spare) for (x, _), spare in zip(moves, spares)] + [
        (spare, y) for (_, y), spare in zip(moves, spares)
    ]
