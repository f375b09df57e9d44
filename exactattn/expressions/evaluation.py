"""The value of a node. One walk serves every kind of number; an `Arithmetic` says how to combine them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Generator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from exactattn.errors import DivisionByZero, InputError, Undecided
from exactattn.expressions import nodes
from exactattn.expressions.dual import Dual
from exactattn.expressions.nodes import Node
from exactattn.expressions.symbols import Condition, call, is_symbolic, lift, wrap
from exactattn.numbers import FUNCTIONS, Ball, ExpNumber, Function, maximum, minimum, pi, power, scalar
from exactattn.numbers.expnumber import exact_sum

COMPARE: dict[str, Callable[[Any, Any], Any]] = dict(
    zip(nodes.COMPARISONS, (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne))
)
_METHODS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}
_METHODS |= {"//": "floor_divide", "%": "remainder", "neg": "negative", "not": "negation"}
_METHODS |= {"entry": "entry", "pi": "pi"}
_CALLS = ("sum", "max", "min", "logsumexp", "softmax", "det", "attention")


class Arithmetic:
    """The operations of nodes, as far as they follow from Python's operators and from each other.

    A subclass says what its numbers and truth values are. Vectors are always lists of its numbers.
    """

    def is_vector(self, value: Any) -> bool:
        """Whether something that the caller bound to a name has entries."""
        return isinstance(value, Sequence) and not isinstance(value, str)

    def read(self, value: Any) -> Any:
        """A number that the caller bound to a name."""
        return value

    def number(self, value: Fraction) -> Any:
        raise NotImplementedError

    def pi(self) -> Any:
        raise NotImplementedError

    def about(self, low: Fraction, high: Fraction, label: str) -> Any:
        raise NotImplementedError

    def function(self, function: Function, x: Any) -> Any:
        raise NotImplementedError

    def max(self, xs: list[Any]) -> Any:
        raise NotImplementedError

    def min(self, xs: list[Any]) -> Any:
        return self.negative(self.max([self.negative(x) for x in xs]))

    def decided(self, condition: Any) -> bool | None:
        """True or False if the walk may skip what the other answer would need."""
        raise NotImplementedError

    def junction(self, op: str, conditions: list[Any]) -> Any:
        """`and` or `or` of any number of conditions, of which only the last may be decided against it."""
        raise NotImplementedError

    def negation(self, condition: Any) -> Any:
        return ~condition

    def select(self, condition: Any, yes: Any, no: Any) -> Any:
        """`if` on a condition that is not decided."""
        raise NotImplementedError

    def compare(self, op: str, a: Any, b: Any) -> Any:
        return COMPARE[op](a, b)

    def whole(self, value: Any) -> int:
        """A length or a position as an int."""
        return int(value)

    def entry(self, vector: list[Any], position: Any) -> Any:
        return vector[self.whole(position)]

    def add(self, a: Any, b: Any) -> Any:
        return a + b

    def subtract(self, a: Any, b: Any) -> Any:
        return a - b

    def multiply(self, a: Any, b: Any) -> Any:
        return a * b

    def divide(self, a: Any, b: Any) -> Any:
        return a / b

    def power(self, a: Any, b: Any) -> Any:
        return a**b

    def floor_divide(self, a: Any, b: Any) -> Any:
        return a // b

    def remainder(self, a: Any, b: Any) -> Any:
        return self.subtract(a, self.multiply(b, self.floor_divide(a, b)))

    def negative(self, x: Any) -> Any:
        return -x

    def call(self, op: str, *operands: Any) -> Any:
        """An operation on whole vectors or matrices."""
        return getattr(self, op)(*operands)

    def sum(self, xs: list[Any]) -> Any:
        total = xs[0] if xs else self.number(Fraction(0))
        for x in xs[1:]:
            total = self.add(total, x)
        return total

    def dot(self, xs: list[Any], ys: list[Any]) -> Any:
        return self.sum([self.multiply(x, y) for x, y in zip(xs, ys, strict=True)])

    def shift(self, z: list[Any]) -> Any:
        """What to take from all scores so that their exponentials stay small. Any number would be right."""
        return self.max(z)

    def _exponentials(self, z: list[Any], shift: Any) -> list[Any]:
        return [self.function(FUNCTIONS["exp"], self.subtract(score, shift)) for score in z]

    def softmax(self, z: list[Any]) -> list[Any]:
        terms = self._exponentials(z, self.shift(z))
        inverse = self.divide(self.number(Fraction(1)), self.sum(terms))
        return [self.multiply(term, inverse) for term in terms]

    def logsumexp(self, z: list[Any]) -> Any:
        shift = self.shift(z)
        return self.add(shift, self.function(FUNCTIONS["log"], self.sum(self._exponentials(z, shift))))

    def det(self, rows: list[list[Any]]) -> Any:
        """By minors, which needs no pivot and no division."""

        @cache
        def minor(columns: tuple[int, ...]) -> Any:
            if not columns:
                return self.number(Fraction(1))
            row = rows[-len(columns)]
            terms = [
                self.multiply(row[j], minor(columns[:k] + columns[k + 1 :])) for k, j in enumerate(columns)
            ]
            return self.subtract(self.sum(terms[::2]), self.sum(terms[1::2]))

        return minor(tuple(range(len(rows))))

    def attention(self, model: list[Any], tokens: list[list[Any]]) -> Any:
        heads, constant, *base = model
        outputs = [constant]
        for W, v, b in heads:
            query = [self.add(self.dot(row, tokens[-1]), bias) for row, bias in zip(W, b, strict=True)]
            scores = [self.dot(token, query) for token in tokens]
            values = [self.dot(token, v) for token in tokens]
            if base:
                shift = self.shift(scores)
                terms = [self.power(base[0], self.subtract(score, shift)) for score in scores]
                outputs.append(self.divide(self.dot(terms, values), self.sum(terms)))
            else:
                outputs.append(self.dot(self.softmax(scores), values))
        return self.sum(outputs)


class _Open(NamedTuple):
    """A comparison that the enclosures did not settle. Another part of a formula may yet make it idle."""

    doubt: Undecided


class Numbers(Arithmetic):
    """Exact numbers, balls, dual numbers and symbols."""

    def is_vector(self, value: Any) -> bool:
        return super().is_vector(value) or (isinstance(value, np.ndarray) and value.ndim > 0)

    def read(self, value: Any) -> Any:
        return bool(value) if isinstance(value, bool | np.bool_) else scalar(value)

    def number(self, value: Fraction) -> Any:
        return value

    def pi(self) -> Any:
        return pi

    def about(self, low: Fraction, high: Fraction, label: str) -> Any:
        return Ball.between(low, high)

    def function(self, function: Function, x: Any) -> Any:
        return function(x)

    def max(self, xs: list[Any]) -> Any:
        return maximum(xs)

    def min(self, xs: list[Any]) -> Any:
        return minimum(xs)

    def compare(self, op: str, a: Any, b: Any) -> Any:
        try:
            return COMPARE[op](a, b)
        except Undecided as doubt:
            return _Open(doubt)

    def decided(self, condition: Any) -> bool | None:
        return condition if type(condition) is bool else None

    def junction(self, op: str, conditions: list[Any]) -> Any:
        if conditions and conditions[-1] is (op == "or"):
            return op == "or"
        remaining = [condition for condition in conditions if type(condition) is not bool]
        if doubts := [condition for condition in remaining if type(condition) is _Open]:
            return doubts[0]
        return Condition(nodes.junction(op, map(lift, remaining))) if remaining else op == "and"

    def negation(self, condition: Any) -> Any:
        if type(condition) is _Open:
            return condition
        return not condition if type(condition) is bool else ~condition

    def select(self, condition: Any, yes: Any, no: Any) -> Any:
        if type(yes) is bool and yes is no:
            return yes
        for part in (condition, yes, no):
            if type(part) is _Open:
                if type(yes) in (bool, _Open, Condition):
                    return part
                raise part.doubt
        return call("if", condition, yes, no)

    def entry(self, vector: Any, position: Any) -> Any:
        if is_symbolic(vector) or is_symbolic(position):
            return wrap(nodes.entry(lift(vector), lift(position)))
        if position != int(position) or not -len(vector) <= position < len(vector):
            raise InputError(f"a vector of {len(vector)} entries has no position {position}")
        return vector[int(position)]

    def divide(self, a: Any, b: Any) -> Any:
        if isinstance(b, Fraction) and not b:
            raise DivisionByZero("division by zero")
        return a / b

    def power(self, a: Any, b: Any) -> Any:
        return power(a, b)

    def floor_divide(self, a: Any, b: Any) -> Any:
        return a // b if is_symbolic(a) or is_symbolic(b) else Fraction(math.floor(self.divide(a, b)))

    def remainder(self, a: Any, b: Any) -> Any:
        return a % b if is_symbolic(a) or is_symbolic(b) else super().remainder(a, b)

    def call(self, op: str, *operands: Any) -> Any:
        leaves = _leaves(list(operands))
        if not any(map(is_symbolic, leaves)) or any(type(leaf) is Dual for leaf in leaves):
            return super().call(op, *operands)
        if op == "attention":
            operands = nodes.node("model", *map(lift, operands[0])), operands[1]
        result = call(op, *operands)
        return [self.entry(result, k) for k in range(len(operands[0]))] if op == "softmax" else result

    def sum(self, xs: list[Any]) -> Any:
        return exact_sum(xs) if all(isinstance(x, Fraction | ExpNumber) for x in xs) else super().sum(xs)

    def shift(self, z: list[Any]) -> Any:
        # A maximum of dual numbers would have a kink at a tie.
        return max((x for x in z if isinstance(x, Fraction)), default=Fraction(0))


def _leaves(value: Any) -> list[Any]:
    return [leaf for member in value for leaf in _leaves(member)] if type(value) is list else [value]


def evaluate(root: Node, values: Mapping[str, Any], arithmetic: Arithmetic | None = None) -> Any:
    """The value of a node, with names bound to numbers or to nested sequences, and lengths to ints.

    A vector comes back as a list. A comparison of balls that matters and is not settled raises `Undecided`.

    >>> x = nodes.name("x")
    >>> evaluate(nodes.node("sum", nodes.node("softmax", x)), {"x": [1, 2, 3]})
    Fraction(1, 1)
    """
    return Evaluation(values, arithmetic)(root)


_Indices = Mapping[Node, int]
_Steps = Generator[tuple[Node, _Indices], Any, Any]


class Evaluation:
    """Call this on several nodes, and what they share is computed once."""

    def __init__(self, values: Mapping[str, Any], arithmetic: Arithmetic | None = None) -> None:
        self._values, self._arithmetic = values, arithmetic or Numbers()
        self._known: dict[Any, Any] = {}

    def __call__(self, root: Node, indices: _Indices | None = None) -> Any:
        """The value of a node, with its free indices at these positions."""
        # Each frame is a generator that asks for the values that it needs, so depth costs no recursion.
        frames: list[tuple[Any, _Steps]] = [(None, _ask(root, indices or {}))]
        value, failure = None, None
        while frames:
            key, steps = frames[-1]
            try:
                wanted, positions = steps.send(value) if failure is None else steps.throw(failure)
            except StopIteration as finished:
                value = self._known[key] = finished.value
                frames.pop()
            except InputError as error:
                frames.pop()
                if not frames:
                    raise
                failure = error
            else:
                key = (wanted, *[positions[index] for index in wanted.indices]) if wanted.indices else wanted
                if (value := self._known.get(key)) is None:
                    frames.append((key, self._steps(wanted, positions)))
        for leaf in _leaves(value):
            if type(leaf) is _Open:
                raise leaf.doubt
        return value

    def _steps(self, expression: Node, positions: _Indices) -> _Steps:
        op, args, arithmetic = expression.op, expression.args, self._arithmetic
        if op == "index":
            return arithmetic.number(Fraction(positions[expression]))
        if op == "each":
            members = []
            for position in range(arithmetic.whole((yield args[0].args[0], positions))):
                members.append((yield args[1], {**positions, args[0]: position}))
            return members
        if op in ("and", "or"):
            return (yield from self._junction(op, [(arg, positions) for arg in args]))
        if op in ("all", "any"):
            return (yield from self._quantified("and" if op == "all" else "or", args[0], positions))
        if op == "if":
            return (yield from self._choice(args[0], args[1], args[2], positions))
        if op == "entry" and args[1].op == "index":
            return (yield args[0], positions)[positions[args[1]]]
        operands = []
        for arg in args:
            operands.append((yield arg, positions))
        return self._combined(expression, operands)

    def _combined(self, expression: Node, operands: list[Any]) -> Any:
        op, arithmetic = expression.op, self._arithmetic
        if op in _METHODS:
            return getattr(arithmetic, _METHODS[op])(*operands)
        if op in FUNCTIONS:
            return arithmetic.function(FUNCTIONS[op], *operands)
        if op in COMPARE:
            return arithmetic.compare(op, *operands)
        if op in _CALLS:
            return arithmetic.call(op, *operands)
        if op in ("list", "model"):
            return operands
        if op == "number":
            return arithmetic.number(expression.value)
        if op == "about":
            return arithmetic.about(*expression.value)
        if op != "name":
            raise InputError(f"there is no operation called {op!r}")
        if expression.value not in self._values:
            raise InputError(f"no value was given for {expression.value}")
        return self._read(self._values[expression.value])

    def _read(self, value: Any) -> Any:
        if self._arithmetic.is_vector(value):
            return [self._read(member) for member in value]
        return self._arithmetic.read(value)

    def _quantified(self, op: str, vector: Node, positions: _Indices) -> _Steps:
        parts: list[tuple[Node, _Indices]]
        if vector.op == "each":
            index, member = vector.args
            length = self._arithmetic.whole((yield index.args[0], positions))
            parts = [(member, {**positions, index: position}) for position in range(length)]
        elif vector.op == "list":
            parts = [(member, positions) for member in vector.args]
        else:
            length = len((yield vector, positions))
            parts = [(nodes.entry(vector, nodes.number(k)), positions) for k in range(length)]
        return (yield from self._junction(op, parts))

    def _junction(self, op: str, parts: list[tuple[Node, _Indices]]) -> _Steps:
        conditions: list[Any] = []
        for part in parts:
            conditions.append((yield from _guarded(part, conditions)))
            if self._arithmetic.decided(conditions[-1]) is (op == "or"):
                break
        return self._arithmetic.junction(op, conditions)

    def _choice(self, test: Node, yes: Node, no: Node, positions: _Indices) -> _Steps:
        condition = yield test, positions
        if (answer := self._arithmetic.decided(condition)) is not None:
            return (yield yes if answer else no, positions)
        first = yield from _guarded((yes, positions), [condition])
        second = yield from _guarded((no, positions), [condition])
        return self._arithmetic.select(condition, first, second)


def _ask(root: Node, positions: _Indices) -> _Steps:
    return (yield root, positions)


def _guarded(part: tuple[Node, _Indices], earlier: list[Any]) -> _Steps:
    """A part that is read only if the earlier conditions allow. While one is open, its error may be idle."""
    try:
        return (yield part)
    except InputError:
        for condition in earlier:
            if type(condition) is _Open:
                raise condition.doubt from None
        raise
