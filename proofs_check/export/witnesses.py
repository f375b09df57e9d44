"""A counterexample: the point, the comparison that fails there, and the values of its two sides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactattn.errors import ExactAttnError, Undecided
from exactattn.expressions.evaluation import Evaluation
from exactattn.expressions.nodes import COMPARISONS, Node, name, negation, node, number, rewrite, substitute
from exactattn.expressions.running import RunningClaim
from exactattn.numbers import Ball, to_text, working_digits
from exactattn.numbers.ball import enclose
from exactattn.numbers.convert import latex_decimal
from proofs_check.export.formulas import Formulas, Math, joined
from proofs_check.export.passages import Block, Part, Strong, paragraph, series
from proofs_check.export.reading import Reader, Unreadable, member_at
from proofs_check.export.statements import inside

_DIGITS_TRIED = (30, 300, 5000)
_DIGITS_SHOWN = 7
_LONGEST_FRACTION = 24  # characters
_PLAIN_DENOMINATOR = 100  # A fraction with a larger one gets its decimals too.
_MOST_FAILURES = 4  # of the alternatives, when all of them fail


def counterexample(document: dict[str, Any], write: Formulas) -> list[Block]:
    reader = inside(document, Reader())
    point = {word: reader(item) for word, item in document["witness"].items()}
    values = series([write(node("==", name(word), value))] for word, value in point.items())
    parts: list[Part] = [Strong("Counterexample."), *([" Take ", *values, "."] if values else [])]
    parts += [" The hypotheses hold there."] * bool(document.get("assume"))
    for digits in _DIGITS_TRIED:
        with suppress(ExactAttnError, Unreadable), RunningClaim(), working_digits(digits):
            return [paragraph(*parts), *_Failure(document, reader, point, write).blocks()]
    return [paragraph(*parts, " The conclusion fails there.")]


class _Failure:
    def __init__(
        self, document: dict[str, Any], reader: Reader, point: Mapping[str, Node], write: Formulas
    ) -> None:
        values = {word: Evaluation({})(value) for word, value in point.items()}
        self._evaluation, self._write = Evaluation(values), write
        self._definitions = {name(word): reader(item) for word, item in document.get("let", {}).items()}
        for word, definition in self._definitions.items():
            with suppress(ExactAttnError):  # It may belong to a branch that the witness does not take.
                values[word.value] = self._value(definition)
        self._facts = node("and", *map(reader, document["facts"]))

    def blocks(self) -> list[Block]:
        failures = list(self._failures(self._facts, ()))
        blocks: list[Block] = [paragraph("Every alternative fails.")] * (len(failures) > 1)
        blocks += [self._told(*failure) for failure in failures[:_MOST_FAILURES]]
        more = len(failures) - _MOST_FAILURES
        return blocks + [paragraph(f"The other {more:,} fail likewise.")] * (more > 0)

    def _value(self, root: Node) -> Any:
        def measured(x: Node) -> Node:
            if x.op != "len":
                return x
            first = substitute(x.args[0], dict.fromkeys(x.args[0].indices, number(0)))
            return number(len(self._evaluation(first)))

        return self._evaluation(rewrite(root, measured))

    def _unfolded(self, x: Node) -> Node:
        """The condition behind a name, or behind an entry of one."""
        return (
            member_at(self._unfolded(x.args[0]), x.args[1])
            if x.op == "entry"
            else self._definitions.get(x, x)
        )

    def _is_false(self, condition: Node) -> bool:
        try:
            return self._value(condition) is False
        except Undecided:
            return False

    def _failures(self, x: Node, places: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
        """The comparisons that make a false condition false, each with the positions that lead to it."""
        if (unfolded := self._unfolded(x)) is not x:
            yield from self._failures(unfolded, places)
        elif x.op == "if":
            yield from self._failures(x.args[1 if self._value(x.args[0]) else 2], places)
        elif x.op == "not" and negation(x.args[0]).op != "not":
            yield from self._failures(negation(x.args[0]), places)
        elif x.op in ("and", "or", "all", "any") and x.args:
            members = [(member, places) for member in x.args]
            if x.op in ("all", "any"):
                vector = x.args[0]
                count = int(self._value(vector.args[0].args[0])) if vector.op == "each" else len(vector.args)
                at = [number(place) for place in range(count or len(self._value(vector)))]
                bound = vector.args[: vector.op == "each"]
                members = [(member_at(vector, k), (*places, *(node("==", i, k) for i in bound))) for k in at]
            if x.op in ("and", "all"):
                members = [next(filter(lambda pair: self._is_false(pair[0]), members), None) or _open()]
            for member in members:
                yield from self._failures(*member)
        else:
            yield x, places

    def _told(self, failure: Node, places: tuple[Node, ...]) -> Block:
        where: list[Part] = [" at ", *series([self._write(x)] for x in places)] if places else []
        if not failure.args:
            return paragraph("The claim's code returns False there.")
        if failure.op not in COMPARISONS:
            return paragraph("The condition ", self._write(failure), " fails", *where, ".")
        left, right = map(self._value, failure.args)
        parts: list[Part] = ["It would need ", self._write(failure), *where, ", but "]
        if self._facts.args == (failure,):
            parts = ["Then "]
        sides = [self._shown(value) for value in (left, right)]
        if failure.op in ("<", ">", "!=") and self._is_false(node("!=", *failure.args)):
            return paragraph(*parts, "both sides equal ", sides[0], ".")
        parts += ["the left side is ", sides[0], " and the right side is ", sides[1]]
        if sides[0].text.partition("±")[0] == sides[1].text.partition("±")[0] or _overlap(left, right):
            parts += [". The left minus the right is ", self._shown(left - right)]
        return paragraph(*parts, ".")

    def _shown(self, value: Any) -> Math:
        if isinstance(value, Fraction | int) and len(to_text(value)) <= _LONGEST_FRACTION:
            is_plain = value.denominator <= _PLAIN_DENOMINATOR or str(value.denominator).rstrip("0") == "1"
            exact = self._write(number(value))
            return exact if is_plain else joined(exact, "==", self._enclosed(value))
        return self._enclosed(value)

    def _enclosed(self, value: Any) -> Math:
        middle, _, radius = repr(_coarse(value))[1:-1].partition("+/-")
        parts = [part.strip() for part in (middle.strip() or "0", radius) if part]
        return Math(" ± ".join(parts).replace("-", "−"), r" \pm ".join(map(latex_decimal, parts)))


def _open() -> Any:
    raise Undecided("no part of the condition is seen to fail at this precision")


def _coarse(value: Any) -> Ball:
    return Ball(enclose(value), digits=_DIGITS_SHOWN)


def _overlap(left: Any, right: Any) -> bool:
    """Whether the digits that are shown leave the order open."""
    if (
        isinstance(left, Fraction)
        and isinstance(right, Fraction)
        and len(to_text(left) + to_text(right)) < 12
    ):
        return False
    difference, size = enclose(left - right), abs(enclose(left)) + abs(enclose(right))
    try:
        return bool(abs(difference) * 10 ** (_DIGITS_SHOWN - 3) < size)
    except Undecided:
        return True
