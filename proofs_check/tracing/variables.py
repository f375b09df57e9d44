"""The variables of a Statement, and their names."""

from __future__ import annotations

import keyword
import re
import unicodedata
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from exactattn.numbers import to_text
from proofs_check.checker.language import TOP
from proofs_check.checker.rules import RULES
from proofs_check.stating.domain import Domain


@dataclass(frozen=True)
class Variable:
    """`kind` is "real", "finite", "simplex" (along the last axis), "length" or "index".

    `shape` holds numbers, and names of other variables. `bounds` hold for every entry. `choices` is the
    finite set of an entry, in a certificate's words, and `length` the name of the length that an index ranges
    over.
    """

    name: str
    kind: str
    shape: tuple[int | str, ...] = ()
    bounds: Domain = field(default_factory=Domain)
    choices: str = ""
    length: str = ""

    @property
    def domain(self) -> str:
        """The set that it ranges over, in a certificate's words."""
        if self.kind in ("length", "index"):
            return "lengths" if self.kind == "length" else f"indices({self.length})"
        low, high = self.bounds.low, self.bounds.high
        is_positive, axes = low == 0 and not self.bounds.has_low, list(self.shape)
        if self.kind == "simplex":
            text = f"simplex({axes.pop()}{', positive' * is_positive})"
        elif self.kind == "finite" or is_positive:
            text = self.choices or "positive"
        elif low is None and high is None:
            text = "reals"
        else:
            ends = (far if end is None else to_text(end) for end, far in ((low, "-inf"), (high, "inf")))
            text = f"interval({', '.join(ends)})"
        for axis in reversed(axes):
            text = f"vectors({axis})" if text == "reals" else f"vectors({axis}, {text})"
        return text


class Names:
    """Hands out names that a certificate accepts, and that mean nothing else there."""

    def __init__(self, taken: Any = ()) -> None:
        self._taken = {*TOP.values, *TOP.makers, *RULES, *keyword.kwlist, *taken}

    def new(self, wish: str) -> str:
        name = re.sub(r"[^A-Za-z0-9_]", lambda found: _in_ascii(found[0]), wish)
        name = name if name[:1].isalpha() else f"x{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def first(self, wishes: Any) -> str:
        """The first of an endless supply that is free."""
        return self.new(next(wish for wish in wishes if wish not in self._taken))


def _in_ascii(letter: str) -> str:
    *kind, word = unicodedata.name(letter, "_").split()
    word = {"LAMDA": "LAMBDA"}.get(word, word) if "GREEK" in kind else "_"
    return word.capitalize() if "CAPITAL" in kind else word.lower()


def data(value: Any) -> Any:
    """A rational, or nested sequences of them, as a certificate holds it."""
    return to_text(value) if isinstance(value, int | Fraction) else [data(member) for member in value]


def formula(value: Any) -> str:
    """The same as one formula."""
    return to_text(value) if isinstance(value, int | Fraction) else f"[{', '.join(map(formula, value))}]"
