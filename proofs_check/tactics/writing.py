"""The checker's values as formulas that it reads back, for the steps of a proof."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from exactattn.numbers import to_text
from proofs_check.checker.limits import Number
from proofs_check.checker.reals import Real
from proofs_check.checker.terms import Atom, Monomial, Poly, opened


class Writer:
    """`taken` holds the names in scope, which bound indices and new names must avoid."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self.names: dict[Atom, str] = {}  # of open indices, and of any atom that a `let` step has named

    def new_name(self, stem: str) -> str:
        candidates = itertools.chain([stem], (f"{stem}{k}" for k in itertools.count(1)))
        self.taken.add(name := next(name for name in candidates if name not in self.taken))
        return name

    def over(self, indices: Iterable[Atom], *texts: str) -> list[str]:
        """Each text as a vector over the generic indices, which must have been `open` when it was written."""
        for index in reversed(list(indices)):
            texts = tuple(
                f"[{text} for {self.names[index]} in range({self.atom(index.length)})]" for text in texts
            )
        return list(texts)

    def open(self, index: Atom) -> str:
        """Give a generic index a name that no open index has."""
        if index not in self.names:
            candidates = itertools.chain("ijkl", (f"i{k}" for k in itertools.count(1)))
            used = self.taken | set(self.names.values())
            self.names[index] = next(name for name in candidates if name not in used)
        return self.names[index]

    def poly(self, f: Poly) -> str:
        terms = [self._term(monomial, coefficient) for monomial, coefficient in f]
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def _term(self, monomial: Monomial, coefficient: Number) -> str:
        if not monomial:
            return to_text(coefficient)
        factor = "" if coefficient == 1 else "-" if coefficient == -1 else f"{to_text(coefficient)}*"
        return factor + self.monomial(monomial)

    def monomial(self, monomial: Monomial) -> str:
        powers = sorted(monomial, key=lambda pair: (pair[0].shape, pair[0].serial))
        return "*".join(self._power(x, exponent) for x, exponent in powers) or "1"

    def _power(self, x: Atom, exponent: Number) -> str:
        return self.atom(x) if exponent == 1 else f"{self.atom(x)}**{_bracketed(exponent)}"

    def atom(self, x: Atom) -> str:
        if x in self.names:
            return self.names[x]
        match x.parts:
            case ("variable", name, *_) | ("position", _, name, _):
                return str(name)
            case "entry" | "weight", root, *indices:
                return str(root.args[0].format(*map(self.atom, indices)))
            case ("integer", value) | ("end", _, value):
                return to_text(value)
            case ("pi",):
                return "pi"
            case "log", base:
                return f"log({self.atom(base)})"
            case "same", *indices:
                return f"(1 if {self.atom(indices[0])} == {self.atom(indices[-1])} else 0)"
            case "sum" | "argmax", *_:
                index, body = opened(x)
                return self._bound(x.kind, index, body)
            case "max", *forms:
                return f"max([{', '.join(sorted(map(self.poly, forms)))}])"
            case "generic", *_:
                raise KeyError("an index must be open before it is written")
        return f"{'whole' if x.kind == 'kept' else x.kind}({self.poly(x.args[0])})"

    def real(self, x: Real) -> str:
        """As it was built, so that its sign stays evident. Marks of rules are lost, and `known` stands in."""
        if x.value is not None:
            return _bracketed(x.value)
        if x.op == "atom":
            return self.atom(x.data)
        if x.op == "sum":
            return self._bound("sum", x.data, x.operands[0])
        parts = [self.real(operand) for operand in x.operands]
        match x.op:
            case "+" | "*":
                return f"({f' {x.op} '.join(parts)})"
            case "**":
                return f"({parts[0]}**{_bracketed(x.data)})"
            case "marked":
                return f"known({parts[0]})"
        return f"{'whole' if x.op == 'kept' else x.op}({', '.join(parts)})"

    def _bound(self, function: str, index: Atom, body: Poly | Real) -> str:
        was_open, name = index in self.names, self.open(index)
        text = self.poly(body) if isinstance(body, Poly) else self.real(body)
        if not was_open:
            del self.names[index]
        return f"{function}({text} for {name} in range({self.atom(index.length)}))"


def _bracketed(number: Number) -> str:
    text = to_text(number)
    return text if text.isdigit() else f"({text})"
