"""Forms in the user's terms, with softmax, logsumexp, max and abs put together again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from exactattn.numbers import to_text
from proofs_check.checker.functions import HALF
from proofs_check.checker.limits import Number
from proofs_check.checker.reals import Real
from proofs_check.checker.terms import (
    UNITY,
    Atom,
    Monomial,
    Poly,
    atom,
    generic,
    renamed,
    shape_of,
    summed,
    term,
)
from proofs_check.tactics.combinations.forms import (
    body_at,
    divides,
    linear_in,
    powers,
    quotient,
    reciprocal,
    split,
    unique,
)
from proofs_check.tactics.facts import generic_indices
from proofs_check.tactics.polynomials import alone, of_monomial
from proofs_check.tactics.writing import Writer


def is_sum(text: str) -> bool:
    """Whether it needs brackets as a factor."""
    return text.startswith("-") or " " in _outermost(text)


def _outermost(text: str) -> str:
    depth, kept = 0, []
    for character in text:
        depth += (character in "([") - (character in ")]")
        kept.append(character * (depth == 0))
    return "".join(kept)


def factor(text: str) -> str:
    return f"({text})" if is_sum(text) else text


def base(text: str) -> str:
    return f"({text})" if set(_outermost(text)) & set(" -*/") else text


def joined(terms: Sequence[str]) -> str:
    """A sum that starts with a positive term, if it has one."""
    first = next((k for k, text in enumerate(terms) if not text.startswith("-")), 0)
    ordered = [*terms[first : first + 1], *terms[:first], *terms[first + 1 :]]
    return " + ".join(ordered).replace("+ -", "- ") or "0"


def product(coefficient: Number, above: Sequence[str], below: Sequence[str] = ()) -> str:
    top, bottom = abs(coefficient.numerator), coefficient.denominator
    above = [text for text in above if text != "1"]
    if coefficient == 1 and len(above) == 1 and not below:
        return above[0]
    text = "*".join([to_text(top)] * (top != 1 or not above) + list(map(factor, above)))
    return "-" * (coefficient < 0) + "/".join([text, *[to_text(bottom)] * (bottom != 1), *below])


def raised(text: str, exponent: Number) -> str:
    if exponent == Fraction(1, 2):
        return f"sqrt({text})"
    return factor(text) if exponent == 1 else f"{base(text)}**{base(to_text(exponent))}"


def scores_of(x: Atom, index: Atom) -> Poly | None:
    """z at the index, if the atom is Σ exp z."""
    if x.kind != "sum" or any(y.kind != "exp" for y in x.args[1].atoms):
        return None
    ((monomial, _),) = body_at(x, index)
    return summed([y.args[0].scaled(exponent) for y, exponent in powers(monomial)])


def is_plain_size(sign: Atom) -> bool:
    """Whether abs(g) is sure to be read as sign(g)·g, and not as sign(−g)·(−g)."""
    g = sign.args[0]
    return bool(g) and g.orientation() > 0 > g.scaled(-1).orientation() and _has_one_leader(g)


def _has_one_leader(g: Poly) -> bool:
    shapes = [shape_of(monomial) for monomial in g.terms]
    return shapes.count(max(shapes)) == 1


class Wording(Writer):
    """`phrases` are the parts of the statement, which keep their wording."""

    def __init__(self, writer: Writer, phrases: Sequence[Real]) -> None:
        super().__init__(())
        self.taken, self.names = writer.taken, dict(writer.names)
        self.phrases: dict[int, list[Real]] = {}
        self.roots: dict[Atom, Real] = {}  # by the `whole` atom that each is a root of
        for x in phrases:
            if x.form is not None and len(x.form) > 1:
                self.phrases.setdefault(x.form.shape, []).append(x)
            elif x.form and (x.op, x.data) == ("**", HALF) and not generic_indices(x.form):
                self.roots |= {y: x for y, k in next(iter(x.form.terms)) if y.kind == "whole" and k == HALF}

    def abbreviated(self, stem: str, x: Atom, text: Callable[[], str]) -> str:
        """The text that goes with an atom, or a name for it."""
        return text()

    def inside(self, whole: Atom) -> str:
        return self.poly(whole.args[0])

    def over_all(self, length: Atom, member: Callable[[Atom], str]) -> str:
        """The inside of a comprehension."""
        index = generic(length)
        name = self.open(index)
        text = member(index)
        del self.names[index]
        return f"{text} for {name} in range({self.atom(length)})"

    def members(self, length: Atom, member: Callable[[Atom], Poly]) -> str:
        text = self.over_all(length, lambda index: self.poly(member(index)))
        body, name = text.rsplit(" for ", 1)[0], text.rsplit(" for ", 1)[1].split()[0]
        stem = body.removesuffix(f"[{name}]")
        is_lookup = stem != body and not set(_outermost(stem)) & set(" -*/") and f"[{name}]" not in stem
        return stem if is_lookup else f"[{text}]"

    def poly(self, f: Poly) -> str:
        for x in self.phrases.get(f.shape, ()) if len(f) > 1 else ():
            renaming = _match(x.form, f)  # type: ignore[arg-type]
            if renaming is not None and (text := self.top(f) or self._phrase(x, renaming)):
                return text
        return self._terms(f)

    def _phrase(self, x: Real, renaming: dict[Atom, Atom]) -> str | None:
        """As the statement has it."""

        def part(y: Real, inside: dict[Atom, Atom] = renaming) -> str:
            f = renamed_all(y.form, inside)  # type: ignore[arg-type]
            is_built = len(f) > 1 or y.op == "abs"
            return self.top(f) or (is_built and self._phrase(y, inside)) or self._terms(f)

        if text := self._conditional(renamed_all(x.form or Poly(), renaming)):
            return text
        match x.op:
            case "+":
                return joined([part(y) for y in x.operands if y.form])
            case "*":
                first, second = sorted(x.operands, key=lambda y: y.value is None)
                if first.value is not None:
                    return product(first.value, [part(second)])
                texts = sorted(map(part, x.operands), key=lambda text: text.startswith("1/"))
                return "*".join(map(factor, texts)).replace("*1/", "/")
            case "**":
                return raised(part(x.operands[0]), x.data)
            case "abs":
                return f"abs({part(x.operands[0])})"
            case "sum":
                body = self.over_all(x.data.length, lambda i: part(x.operands[0], renaming | {x.data: i}))
                return f"sum({body})"
        return None

    def top(self, f: Poly) -> str | None:
        """f as a maximum or a minimum, if it is one."""
        for index in _argmaxes(f):
            if (peak := body_at(index, index)) in (f, f.scaled(-1)):
                return self._terms(self._peak(index).scaled(1 if f == peak else -1))
        return None

    def _peak(self, index: Atom) -> Poly:
        way = -1 if next(iter(index.args[1]))[1] < 0 else 1

        def text() -> str:
            members = self.members(index.length, lambda i: body_at(index, i).scaled(way))
            return f"{'max' if way > 0 else 'min'}({members[1:-1] if members[0] == '[' else members})"

        return _word(self.abbreviated("M", index, text)).scaled(way)

    def _terms(self, f: Poly) -> str:
        if text := self._conditional(f):
            return text
        for x in f.atoms:
            f = self._with_root(f, x) if x in self.roots else f
        for index in _argmaxes(f):
            f = _contracted(f, body_at(index, index), lambda index=index: self._peak(index))  # type: ignore[misc]
        for x in f.atoms:
            if x.kind == "sign" and is_plain_size(x):
                f = _contracted(f, alone(x) * x.args[0], lambda x=x: _word(f"abs({self.poly(x.args[0])})"))  # type: ignore[misc]
        groups: dict[Any, list[tuple[Monomial, Number]]] = {}
        for monomial, coefficient in f:
            rest, sums = _averages(monomial)
            is_one_sum = len(sums) == 1 and sums[0][2] == 1
            groups.setdefault((rest, sums[0][0].args[0].length) if is_one_sum else monomial, []).append(
                (monomial, coefficient)
            )
        shared = frozenset.intersection(*f.terms) if len(groups) > 2 else UNITY
        if shared and not any(x.kind in ("sum", "exp") for x, _ in shared):
            return product(
                1, [self._terms(of_monomial(shared)), self.poly(Poly((m - shared, c) for m, c in f))]
            )
        return joined([self._group(members) for members in groups.values()])

    def _conditional(self, f: Poly) -> str | None:
        """f, if it is zero wherever some condition holds."""
        for x in f.atoms:
            rest, part = linear_in(f, x) if x.kind in ("same", "sign") else (f, Poly())
            if x.kind == "same" and len(x.args) == 2 and rest == part.scaled(-1):
                i, k = sorted(map(self.atom, x.args))
                return product(1, [f"(0 if {i} == {k} else 1)", self.poly(rest)])
            if x.kind == "sign" and rest in (part, part.scaled(-1)):
                above, below = split(x.args[0], lambda _, coefficient: coefficient > 0)
                yes, no = (self.poly(rest.scaled(2)), "0")[:: 1 if rest == part else -1]
                return f"({yes} if {self.poly(above)} > {self.poly(below.scaled(-1))} else {no})"
        return None

    def _with_root(self, f: Poly, whole: Atom) -> Poly:
        """With the statement's own root, from which the normal form has cleared the divisors."""
        root: Any = self.roots[whole]
        change = _word(f"sqrt({self.poly(root.operands[0].form)})") * reciprocal(root.form)
        counts = ((Poly([pair]), 2 * dict(pair[0]).get(whole, 0)) for pair in f)
        return summed(
            [
                g * (change if k > 0 else reciprocal(change)) ** (0 if k % 1 else abs(int(k)))
                for g, k in counts
            ]
        )

    def _group(self, members: list[tuple[Monomial, Number]]) -> str:
        """Terms that differ only in one sum."""
        rest, sums = _averages(members[0][0])
        scale = Poly(members).content() * (1 if any(c > 0 for _, c in members) else -1)
        above, below = self._factors(rest)
        for place, (x, _, count) in enumerate(sums):

            def body(index: Atom, place: int = place) -> str:
                parts = [(_averages(monomial)[1][place], c / scale) for monomial, c in members]
                return self.poly(summed([(body_at(y, index) * by).scaled(c) for (y, by, _), c in parts]))

            above.append(raised(f"sum({self.over_all(x.args[0].length, body)})", count))
        return product(scale, above, below)

    def _factors(self, monomial: Monomial) -> tuple[list[str], list[str]]:
        above: list[str] = []
        below: list[str] = []
        indices = sorted({i for x, _ in monomial for i in x.free if i.is_index}, key=lambda i: i.serial)
        for x, _ in powers(monomial):
            for index in indices if x.kind == "sum" else ():
                if index.length is x.args[0].length and scores_of(x, index):
                    ((weight, _),) = body_at(x, index) * alone(x, -1)
                    if count := _times_in(weight, monomial):
                        monomial = quotient(monomial, frozenset((y, k * count) for y, k in weight))
                        text = raised(f"{self._softmax(x)}[{self.atom(index)}]", max(count, -count))
                        (above if count > 0 else below).append(text)
        for x, exponent in powers(monomial):
            if x.kind != "exp":
                is_unfolded = x.kind == "whole" and (exponent < 0 or exponent % 1)
                text = self.inside(x) if is_unfolded else self.atom(x)
                if is_unfolded and exponent in (-1, -2):
                    text = base(text)
                (above if exponent > 0 else below).append(raised(text, max(exponent, -exponent)))
        if growth := summed([x.args[0].scaled(k) for x, k in powers(monomial) if x.kind == "exp"]):
            above.append(f"exp({self.poly(growth)})")
        return above, below

    def _scores(self, x: Atom) -> str:
        return self.members(x.args[0].length, lambda i: scores_of(x, i))  # type: ignore[arg-type, return-value]

    def _softmax(self, x: Atom) -> str:
        return self.abbreviated("p", x, lambda: f"softmax({self._scores(x)})")

    def atom(self, x: Atom) -> str:
        if x.kind == "log" and x.args[0] not in self.names:
            inside = x.args[0]
            if inside.kind == "sum" and scores_of(inside, generic(inside.args[0].length)):
                return f"logsumexp({self._scores(inside)})"
            if inside.kind == "whole":
                return f"log({self.inside(inside)})"
        if x.kind == "whole" and x not in self.names:
            return f"whole({self.inside(x)})"
        if x.kind == "generic" and x not in self.names:
            return "0"  # It has cancelled out of a fact that holds at every place.
        if x.kind == "argmax" and x not in self.names:
            return f"argmax({self.members(x.length, lambda i: body_at(x, i))})"
        return super().atom(x)


def _word(text: str) -> Poly:
    """Finished text, as a factor."""
    return alone(atom("variable", text, 0, "word"))


def renamed_all(f: Poly, renaming: dict[Atom, Atom]) -> Poly:
    for old, new in renaming.items():
        f = renamed(f, old, new)
    return f


def _match(pattern: Poly, f: Poly) -> dict[Atom, Atom] | None:
    """Indices for the pattern's generic one, if it has one, that make it f."""
    if pattern == f:
        return {}
    for old in generic_indices(pattern)[:1]:
        for new in f.free:
            if new.is_index and new.length is old.length and renamed(pattern, old, new) == f:
                return {old: new}
    return None


def _argmaxes(f: Poly) -> list[Atom]:
    found = (i for x in f.atoms for i in sorted(x.free, key=lambda i: i.serial) if i.kind == "argmax")
    return [index for index in unique(found) if index.args[1]]


def _contracted(f: Poly, phrase: Poly, word: Callable[[], Poly]) -> Poly:
    """f with the word for each multiple of the phrase, unless that makes it longer."""
    lead, coefficient = max(phrase, key=lambda pair: (len(pair[0]), shape_of(pair[0])))
    if not any(divides(lead, monomial) for monomial in f.terms):
        return f
    change, g = (word() - phrase).scaled(1 / Fraction(coefficient)), f
    for _ in range(4):
        g += Poly((quotient(m, lead), c) for m, c in g if divides(lead, m)) * change
    return g if len(g) <= len(f) else f


def _times_in(part: Monomial, whole: Monomial) -> Number:
    """The power of `part`, of either sign, that `whole` contains."""
    exponents = dict(whole)
    counts = [Fraction(exponents.get(x, 0)) / exponent for x, exponent in part]
    return min(counts) if min(counts) > 0 else max(counts) if max(counts) < 0 else 0


def _averages(monomial: Monomial) -> tuple[Monomial, list[tuple[Atom, Poly, Number]]]:
    """What is left without the sums; and each sum, the normalisers that belong inside it, and its power."""
    sums = [(x, k) for x, k in powers(monomial) if x.kind == "sum" and k > 0 and k % 1 == 0]
    rest, found = monomial - set(sums), []
    for x, count in sums:
        index, inside = generic(x.args[0].length), []
        ((body, _),) = body_at(x, index)
        for y, exponent in powers(rest):
            if y.kind == "sum" and y.args[0].length is index.length and scores_of(y, index):
                ((weight, _),) = body_at(y, index)
                times, wanted = _times_in(weight, body), Fraction(-exponent) / count
                if times * wanted > 0:
                    times = min(times, wanted) if times > 0 else max(times, wanted)
                    inside.append((y, -times))
                    body = quotient(body, frozenset((z, k * times) for z, k in weight))
        rest = quotient(rest, frozenset((y, k * count) for y, k in inside))
        found.append((x, term(inside) if inside else of_monomial(frozenset()), count))
    return rest, found
