"""A statement written out in steps on single numbers, each of which is a node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

from exactattn.errors import InputError, LimitError
from exactattn.expressions import nodes
from exactattn.expressions.evaluation import COMPARE, Arithmetic, Evaluation
from exactattn.expressions.nodes import FALSE, TRUE, Node, node, number
from exactattn.expressions.symbols import lift
from exactattn.numbers import FUNCTIONS, Function

_MOST_STEPS = 200_000
_LARGEST_UNROLLED_POWER = 1024
_DEEPEST_SPLIT_LOG = 4
_ZERO, _ONE, _TWO = map(number, range(3))
_UNDEFINED = node("/", _ONE, _ZERO)


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A rational that depends on the rank along one axis of the grid."""

    place: int
    member: Callable[[int], Any]  # by rank
    integers: Callable[[Any], Any] | None = None  # the same for an array of ranks, if all fit into 60 bits


def flattened(roots: Iterable[Node], values: Mapping[str, Any]) -> list[Node]:
    """The same values, from nodes without vectors. New ops are `coordinate`, `maximum` and `minimum`."""
    return list(map(Evaluation(values, _Flattening()), roots))


class _Flattening(Arithmetic):
    def __init__(self) -> None:
        self._steps = 0
        self._positive: set[Node] = set()  # wherever they are defined

    def step(self, op: str, *operands: Node) -> Node:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise LimitError(f"this statement takes more than the limit of {_MOST_STEPS:,} steps in arrays")
        result = node(op, *operands)
        if op == "exp" or (op in ("+", "*", "/") and all(map(self._is_positive, operands))):
            self._positive.add(result)
        return result

    def _is_positive(self, x: Node) -> bool:
        return x in self._positive or (x.op == "number" and x.value > 0)

    def read(self, value: Any) -> Node:
        if isinstance(value, Coordinate):
            return node("coordinate", value=value)
        return Evaluation({}, self)(lift(value))  # type: ignore[no-any-return]

    def number(self, value: Fraction) -> Node:
        return number(value)

    def pi(self) -> Node:
        return nodes.PI

    def about(self, low: Fraction, high: Fraction, label: str) -> Node:
        return node("about", value=(low, high, label))

    def whole(self, value: Node) -> int:
        if value.op != "number":
            raise InputError("a length must be the same on the whole grid")
        return int(value.value)

    def add(self, a: Node, b: Node) -> Node:
        return number(a.value + b.value) if a.op == b.op == "number" else self.step("+", a, b)

    def subtract(self, a: Node, b: Node) -> Node:
        return number(a.value - b.value) if a.op == b.op == "number" else self.step("-", a, b)

    def multiply(self, a: Node, b: Node) -> Node:
        return number(a.value * b.value) if a.op == b.op == "number" else self.step("*", a, b)

    def divide(self, a: Node, b: Node) -> Node:
        return self.multiply(a, number(1 / b.value)) if b.op == "number" and b.value else self.step("/", a, b)

    def floor_divide(self, a: Node, b: Node) -> Node:
        return self.step("//", a, b)

    def negative(self, x: Node) -> Node:
        return number(-x.value) if x.op == "number" else self.step("neg", x)

    def power(self, a: Node, b: Node) -> Node:
        if b.op != "number" or b.value.denominator > 2 or abs(b.value) > _LARGEST_UNROLLED_POWER:
            return self.step("**", a, b)
        if not b.value:
            return self.add(_ONE, self.multiply(_ZERO, a))  # It is still undefined where `a` is.
        result = base = a if b.value.denominator == 1 else self.step("sqrt", a)
        for bit in f"{abs(b.value.numerator):b}"[1:]:
            result = self.step("*", result, result)
            result = self.step("*", result, base) if bit == "1" else result
        return result if b.value > 0 else self.divide(_ONE, result)

    def function(self, function: Function, x: Node) -> Node:
        """A fast path: these follow from exp and log, which arrays have. The others ask Arb."""
        if function.name == "log":
            return self._log(x)
        if function.name == "relu":
            return self.max([x, _ZERO])
        if function.name == "sigmoid":
            return self.divide(_ONE, self.add(_ONE, self.step("exp", self.negative(x))))
        if function.name == "tanh":
            doubled = self.function(FUNCTIONS["sigmoid"], self.multiply(_TWO, x))
            return self.subtract(self.multiply(_TWO, doubled), _ONE)
        if function.name == "xlogx":
            return self.step("if", self.step("==", x, _ZERO), _ZERO, self.multiply(x, self._log(x)))
        return self.step(function.name, x)

    def _log(self, x: Node, depth: int = 0) -> Node:
        """Split over positive factors, so that the logarithms of weights share one with their `logsumexp`."""
        if x.op == "exp":
            return x.args[0]
        if x.op in ("*", "/") and x in self._positive and depth < _DEEPEST_SPLIT_LOG:
            return self.step("+" if x.op == "*" else "-", *(self._log(part, depth + 1) for part in x.args))
        return _ZERO if x is _ONE else self.step("log", x)

    def max(self, xs: list[Node]) -> Node:
        return reduce(lambda a, b: self.step("maximum", a, b), xs)

    def min(self, xs: list[Node]) -> Node:
        return reduce(lambda a, b: self.step("minimum", a, b), xs)

    def entry(self, vector: list[Any], position: Node) -> Any:
        if position.op == "number":
            return vector[int(position.value)]
        if vector and isinstance(vector[0], list):
            return [self.entry(list(column), position) for column in zip(*vector)]
        result = _UNDEFINED
        for k, member in enumerate(vector):
            result = self.step("if", self.step("==", position, number(k)), member, result)
        # The vector was made whole, so an error in any of its members counts.
        return self.step(
            "if", self.junction("and", [self.step("==", x, x) for x in vector]), result, _UNDEFINED
        )

    def compare(self, op: str, a: Node, b: Node) -> Node:
        return lift(COMPARE[op](a.value, b.value)) if a.op == b.op == "number" else self.step(op, a, b)

    def decided(self, condition: Node) -> bool | None:
        return True if condition is TRUE else False if condition is FALSE else None

    def junction(self, op: str, conditions: list[Node]) -> Node:
        needed = [condition for condition in conditions if condition is not node(op)]
        return reduce(lambda a, b: self.step(op, a, b), needed) if needed else node(op)

    def negation(self, condition: Node) -> Node:
        return nodes.negation(condition)

    def select(self, condition: Node, yes: Node, no: Node) -> Node:
        return self.step("if", condition, yes, no)
