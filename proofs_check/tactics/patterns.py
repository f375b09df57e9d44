"""Finds the like terms in a formula at a fixed size, and writes it for vectors of any length."""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from proofs_check.checker.language import parse
from proofs_check.checker.limits import Unsettled, spend
from proofs_check.tactics.formulas import number_in, rebuilt, text_of

HOLE = "\0"  # stands for a place in a vector
_LONGEST = 4000  # characters
_MOST_SUBSETS = 64


class Pattern(NamedTuple):
    """A formula with holes, and the place that stands in each."""

    text: str
    places: tuple[int, ...] = ()

    def filled(self, names: Sequence[str]) -> str:
        return "".join(itertools.chain(*zip(self.text.split(HOLE), [*names, ""], strict=True)))


class Folder:
    """`vectors` are the variables that have the length `size`, which is to become the symbol `length`."""

    def __init__(
        self, definitions: dict[str, Any], vectors: set[str], size: int, length: str, indices: Sequence[str]
    ) -> None:
        self._definitions, self._vectors, self._size = definitions, set(vectors), size
        self._length, self._indices = length, indices
        self._names: dict[str, Pattern] = {}
        self.definitions: dict[str, str] = {}  # those that fold, and so keep their names

    def fold(self, node: ast.expr) -> Pattern:
        spend(10)
        match node:
            case ast.Name(name) if name in self._definitions:
                return self._definition(name)
            case ast.BinOp(_, ast.Add() | ast.Sub(), _):
                return self._sum(node)
            case ast.Call(ast.Name("sum"), [ast.List(members)]) if members:
                return self._sum(node)
            case ast.Subscript(vector, place) if self._is_vector(vector) and number_in(place) is not None:
                inner = self.fold(vector)
                return Pattern(f"{inner.text}[{HOLE}]", (*inner.places, int(number_in(place) or 0)))
            case ast.List(members) if len(members) == self._size and (member := self._member(members)):
                return self._bound("[{}]", member)
        return self._rebuilt(node)

    def _definition(self, name: str) -> Pattern:
        if name not in self._names:
            if not isinstance(self._definitions[name], str):
                raise Unsettled("a definition is data")
            self._names[name] = pattern = self.fold(node := parse(self._definitions[name]))
            if self._is_vector(node):
                self._vectors.add(name)
            if not pattern.places:
                self.definitions[name], self._names[name] = pattern.text, Pattern(name)
        return self._names[name]

    def _is_vector(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                if name in self._definitions:
                    self._definition(name)
                return name in self._vectors
            case ast.Call(ast.Name("softmax"), [logits]):
                return self._is_vector(logits)
        return isinstance(node, ast.List) and len(node.elts) == self._size and bool(self._member(node.elts))

    def _rebuilt(self, node: ast.expr) -> Pattern:
        """Python's own printer places the brackets, round stand-ins for the parts."""
        parts: list[Pattern] = []

        def stand_in(part: ast.AST) -> ast.AST | None:
            if part is node or not isinstance(part, ast.expr):
                return None
            parts.append(self.fold(part))
            return ast.parse(parts[-1].text.replace(HOLE, "_"), mode="eval").body

        text = text_of(rebuilt(node, stand_in)).replace("[_]", f"[{HOLE}]")
        spend(len(text))
        if len(text) > _LONGEST:
            raise Unsettled("the formula is too long to fold")
        # Of all formulas, only a choice is not written in the order of its parts.
        parts = [parts[1], parts[0], parts[2]] if isinstance(node, ast.IfExp) else parts
        return Pattern(text, tuple(place for part in parts for place in part.places))

    def _member(self, members: list[ast.expr]) -> Pattern | None:
        """The member at a running place, which is written -1."""
        first, *others = patterns = [self.fold(member) for member in members]
        columns = list(zip(*(pattern.places for pattern in patterns)))
        running = tuple(range(self._size))
        if any(p.text != first.text for p in others) or any(
            c != running and len(set(c)) > 1 for c in columns
        ):
            return None
        return Pattern(first.text, tuple(-1 if column == running else column[0] for column in columns))

    def _bound(self, frame: str, member: Pattern) -> Pattern:
        index = next((name for name in self._indices if f" for {name} in " not in member.text), None)
        if index is None:
            raise Unsettled("the sums are nested too deeply")
        text = member.filled([index if place < 0 else HOLE for place in member.places])
        loop = f"{text} for {index} in range({self._length})"
        return Pattern(frame.format(loop), tuple(place for place in member.places if place >= 0))

    def _terms(self, node: ast.expr, way: int) -> Iterator[tuple[int, Pattern]]:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                yield from self._terms(left, way)
                yield from self._terms(right, -way if isinstance(op, ast.Sub) else way)
            case ast.UnaryOp(ast.USub(), operand):
                yield from self._terms(operand, -way)
            case ast.Call(ast.Name("sum"), [ast.List(members)]):
                for member in members:
                    yield from self._terms(member, way)
            case ast.Name(name) if name in self._definitions and self._definition(name).places:
                yield from self._terms(parse(self._definitions[name]), way)
            case _:
                pattern = self.fold(node)
                is_loose = isinstance(ast.parse(pattern.text.replace(HOLE, "_"), mode="eval").body, ast.IfExp)
                yield way, pattern._replace(text=f"({pattern.text})") if is_loose else pattern

    def _sum(self, node: ast.expr) -> Pattern:
        terms = Counter(self._terms(node, 1))
        while found := next(filter(None, (self._like(terms, term) for term in _most_varied(terms))), None):
            way, member, instances = found
            terms = terms - Counter(instances) + Counter([(way, self._bound("sum({})", member))])
        for (way, pattern), count in list(terms.items()):
            if count == self._size > 2:
                del terms[way, pattern]
                terms[way, pattern._replace(text=f"{self._length}*({pattern.text})")] = 1
        text = "".join(f" {'+-'[way < 0]} {pattern.text}" for way, pattern in terms.elements())
        places = tuple(place for _, pattern in terms.elements() for place in pattern.places)
        return Pattern(text.removeprefix(" + ").strip(), places)

    def _like(self, terms: Counter[tuple[int, Pattern]], term: tuple[int, Pattern]) -> Any:
        """The term's sign, the term at a running place, and its instances, if all of them are there."""
        way, (text, places) = term
        for value in dict.fromkeys(places):
            holes = [k for k, place in enumerate(places) if place == value]
            subsets = (s for size in range(len(holes), 0, -1) for s in itertools.combinations(holes, size))
            for running in itertools.islice(subsets, _MOST_SUBSETS):
                spend(self._size)
                member, *instances = (
                    Pattern(text, tuple(at if k in running else place for k, place in enumerate(places)))
                    for at in range(-1, self._size)
                )
                if all(terms[way, instance] for instance in instances):
                    return way, member, [(way, instance) for instance in instances]
        return None


def _most_varied(terms: Counter[tuple[int, Pattern]]) -> list[tuple[int, Pattern]]:
    """A term on the diagonal of a double sum does not show which of its places run together."""
    return sorted(terms, key=lambda term: -len(set(term[1].places)))
