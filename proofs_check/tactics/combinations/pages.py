"""Where the steps of a proof are collected while its facts write themselves."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from proofs_check.checker.reals import Real
from proofs_check.checker.terms import Atom, Poly, renamed
from proofs_check.tactics.combinations.wording import Wording, renamed_all
from proofs_check.tactics.tasks import Steps
from proofs_check.tactics.writing import Writer

LONGEST_INLINE = 24  # characters of a softmax or a maximum that is not given a name


class Page(Wording):
    def __init__(self, writer: Writer, phrases: Sequence[Real], is_stated: Callable[[str], bool]) -> None:
        super().__init__(writer, phrases)
        self.is_stated = is_stated  # whether the proof so far has a lemma of this name
        self.steps: Steps = []
        self.done: dict[Any, str] = {}  # what has a step already, with the name that it got
        self.renaming: dict[Atom, Atom] = {}
        self.variables: frozenset[Atom] = frozenset()  # of the lemma that is being proved
        # Writes the argument of a `whole` so that it is evidently positive, where that needs care.
        self.blend: Callable[[Page, Atom], str | None] = lambda page, x: None

    def abbreviated(self, stem: str, x: Atom, text: Callable[[], str]) -> str:
        if x in self.done:
            return self.done[x]
        written = text()
        is_open = any(y.kind == "generic" or y in self.names for y in x.free - self.variables)
        if not is_open and len(written) > LONGEST_INLINE:
            self.done[x] = self.new_name(stem)
            self.steps.append({"let": {self.done[x]: written}})
        return self.done.get(x, written)

    def inside(self, whole: Atom) -> str:
        return self.blend(self, whole) or super().inside(whole)

    def inner(self) -> Page:
        """The page for the proof of a lemma."""
        page = copy.copy(self)
        page.steps, page.done, page.renaming, page.names = [], dict(self.done), {}, dict(self.names)
        return page

    @contextmanager
    def reading(self, renaming: dict[Atom, Atom]) -> Iterator[None]:
        """Write the indices of facts as these others."""
        outer, self.renaming = self.renaming, renaming
        try:
            yield
        finally:
            self.renaming = outer

    @contextmanager
    def afresh(self, indices: Sequence[Atom]) -> Iterator[None]:
        """Start a step in the middle of another, with only these indices open."""
        outer = self.names
        self.names = {x: name for x, name in outer.items() if x.kind != "generic" or x in self.variables}
        for index in indices:
            self.open(index)
        try:
            with self.reading({}):
                yield
        finally:
            self.names = outer

    def current(self, f: Poly) -> Poly:
        return renamed_all(f, self.renaming)

    def formula(self, f: Poly) -> str:
        """A form of a fact, at the indices that are being read."""
        return self.poly(self.current(f))

    def vector(self, f: Poly, index: Atom) -> str:
        """The vector whose member at the index is f, at the other indices that are being read."""
        f = renamed_all(f, {old: new for old, new in self.renaming.items() if old is not index})
        return self.members(index.length, lambda new: renamed(f, index, new))
