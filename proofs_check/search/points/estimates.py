"""A formula at a whole batch of points, in floats that know roughly how wrong they are.

An array's axes are those of the vector or matrix, then one for each name of an index, and last the batch.
NaN stands for a value that is undefined, or beyond floats. This is a fast path beside `Evaluation`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from exactattn.expressions.evaluation import Arithmetic
from exactattn.expressions.nodes import COMPARISONS, Node, walk
from exactattn.numbers import FUNCTIONS, Function
from proofs_check.search.rounding import to_float

Floats = np.ndarray[Any, np.dtype[np.float64]]

CLEARLY = 2.0  # A lean is ±2 where rounding cannot matter, and at a tie ±1, as an exact tie would go.
SHARP = 1e-11  # the least softness
_NOISE = 1e-14  # bounds the rounding error, as a share of the size
_NUDGE = 1e-9
_TINY = 1e-290
_OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power", "neg": "negative"}
_OPERATIONS |= {"//": "floor_divide", "%": "remainder"}
_COST = {"name": 0, "number": 0, "list": 0, "index": 0, "entry": 0.3, "softmax": 5, "logsumexp": 5, "**": 2}
_COST |= dict.fromkeys(COMPARISONS, 5) | dict.fromkeys(FUNCTIONS, 2) | {"attention": 40, "det": 40}


class Estimate:
    """A number, and the `size` of what went into it, to which its rounding error is proportional.

    For a condition they are its margin, which is positive where it holds, and its lean.
    """

    __slots__ = ("size", "value")

    def __init__(self, value: Any, size: Any) -> None:
        self.value, self.size = value, size

    def map(self, change: Callable[[Any], Any]) -> Estimate:
        return Estimate(change(self.value), change(self.size))

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, position: int) -> Estimate:
        return Estimate(self.value[position], self.size[position])

    def __iter__(self) -> Iterator[Estimate]:
        return map(Estimate, self.value, self.size)


class Program:
    """Formulas, made ready to be estimated many times."""

    def __init__(self, *roots: Node) -> None:
        self._roots, self._nodes = roots, list(walk(*roots))
        indices = sorted({x.value for x in self._nodes if x.op == "index"})
        self._axes = {index: -2 - place for place, index in enumerate(indices)}
        self.operations = sum(_COST.get(x.op, 1) for x in self._nodes)
        self.entries = 0.0  # how many numbers the last run computed

    def __call__(
        self, batch: Mapping[str, Floats], fixed: Mapping[str, Any], count: int, softness: Any
    ) -> list[Floats]:
        """For each formula its values and its sizes, each with a row for an entry and a column for a point.

        `softness`, from SHARP to 1, weighs the size of a comparison's terms against that of its sides.
        """
        run, known = _Run(self._axes, batch, fixed, softness), dict[Node, Any]()
        self.entries = 0
        with np.errstate(all="ignore"):
            for member in self._nodes:
                known[member] = found = run.step(member, [known[arg] for arg in member.args])
                if type(found) is Estimate:
                    self.entries += found.value.size * max(_COST.get(member.op, 1), 0.3)
            return [_flat(_stacked(known[root]), count) for root in self._roots]


class _Run(Arithmetic):
    def __init__(
        self, axes: dict[str, int], batch: Mapping[str, Floats], fixed: Mapping[str, Any], softness: Any
    ) -> None:
        self._axes, self._batch, self._fixed, self._softness = axes, batch, fixed, softness
        self._rank = len(axes) + 1

    def step(self, expression: Node, operands: list[Any]) -> Any:
        op = expression.op
        if op in _OPERATIONS:
            return getattr(self, _OPERATIONS[op])(*operands)
        if op in FUNCTIONS:
            return self.function(FUNCTIONS[op], *operands)
        if op in COMPARISONS:
            return self.compare(op, *operands)
        if op in ("list", "model"):
            return operands
        if op in ("number", "about", "pi"):
            return self.number(math.pi if op == "pi" else _middle(expression.value))
        if op == "name":
            return self._named(expression.value)
        if op == "index":
            positions = np.arange(operands[0].value.item()).reshape(-1, *[1] * (self._rank - 1))
            positions = positions.swapaxes(0, self._axes[expression.value])
            return Estimate(positions, positions)
        if op == "each":
            return self._each(self._axes[expression.args[0].value], operands[0], _stacked(operands[1]))
        if op in ("and", "or", "all", "any"):
            join = self._both if op in ("and", "or") else self._every
            parts = operands if op in ("and", "or") else operands[0]
            return join(parts) if op in ("and", "all") else _opposite(join(_opposite(parts)))
        if op == "not":
            return _opposite(operands[0])
        return self.select(*operands) if op == "if" else self.call(op, *operands)

    def number(self, value: Any) -> Estimate:
        array = np.array(to_float(value), ndmin=self._rank)
        return Estimate(array, abs(array))

    def _named(self, name: str) -> Any:
        def constant(value: Any) -> Any:
            return list(map(constant, value)) if isinstance(value, Sequence) else self.number(value)

        if name not in self._batch:
            return constant(self._fixed[name])
        array = self._batch[name]
        array = array.reshape(*array.shape[:-1], *[1] * (self._rank - 1), -1)
        return Estimate(array, abs(array))

    def _each(self, axis: int, index: Estimate, member: Estimate) -> Estimate:
        length = index.value.size
        return member.map(
            lambda x: (x if x.shape[axis] == length else x.repeat(length, axis))[None].swapaxes(0, axis)
        )

    def entry(self, vector: Any, position: Estimate) -> Any:
        places = position.value
        if places.size == 1:
            place = places.item()
            return vector[int(place) if -len(vector) <= place < len(vector) else 0]
        vector = _stacked(vector)
        if places.shape[-1] == 1 and places.size == len(vector) and places.size in places.shape:
            axis = places.shape.index(places.size) - self._rank
            is_free = vector.value.shape[axis] == vector.size.shape[axis] == 1
            if is_free and places.ravel().tolist() == list(range(places.size)):
                return vector.map(lambda x: x.swapaxes(0, axis)[0])
        places = np.nan_to_num(places).astype(int) % len(vector)
        return vector.map(lambda x: np.take_along_axis(x, np.array(places, ndmin=x.ndim), 0)[0])

    def add(self, a: Estimate, b: Estimate) -> Estimate:
        return Estimate(a.value + b.value, a.size + b.size)

    def subtract(self, a: Estimate, b: Estimate) -> Estimate:
        return Estimate(a.value - b.value, a.size + b.size)

    def negative(self, x: Estimate) -> Estimate:
        return Estimate(-x.value, x.size)

    def multiply(self, a: Estimate, b: Estimate) -> Estimate:
        return Estimate(a.value * b.value, a.size * (abs(b.value) + _NOISE * b.size) + b.size * abs(a.value))

    def divide(self, a: Estimate, b: Estimate) -> Estimate:
        divisor = np.where(abs(b.value) > _NOISE * b.size, b.value, np.nan)
        value = a.value / divisor
        return Estimate(value, (a.size + abs(value) * b.size) / abs(divisor))

    def floor_divide(self, a: Estimate, b: Estimate) -> Estimate:
        value = np.floor(self.divide(a, b).value)
        return Estimate(value, abs(value))

    def power(self, a: Estimate, b: Estimate) -> Estimate:
        is_constant = b.value.size == 1
        exponent = b.value.item() if is_constant else b.value
        if is_constant and exponent == 2:
            return self.multiply(a, a)
        value = a.value**exponent
        moved = (abs(a.value) + _NUDGE * a.size) ** exponent
        size = abs(moved - abs(value)) / _NUDGE + abs(value)
        if not is_constant:
            size = size + abs(value * np.log(abs(a.value) + _TINY)) * b.size
        return Estimate(value, size)

    def function(self, function: Function, x: Estimate) -> Estimate:
        argument = x.value
        if function.domain is not None and function.domain.holds_zero:
            argument = np.where(argument >= -_NOISE * x.size, abs(argument), np.nan)
        elif function.domain is not None:
            argument = np.where(argument > _NOISE * x.size, argument, np.nan)
        value = function.estimate(argument)
        if function.has_kink:
            return Estimate(value, x.size)
        return Estimate(
            value, abs(function.estimate(argument + _NUDGE * x.size) - value) / _NUDGE + abs(value)
        )

    def sum(self, xs: Any) -> Any:
        return super().sum(xs) if type(xs) is list else xs.map(lambda x: x.sum(0))

    def max(self, xs: Any) -> Any:
        return _stacked(xs).map(lambda x: x.max(0))

    def min(self, xs: Any) -> Any:
        return self.negative(self.max(self.negative(_stacked(xs))))

    def _shifted(self, z: Any) -> tuple[Estimate, Floats]:
        z = _stacked(z)
        shift = z.value.max(0)
        terms = np.exp(z.value - shift)
        return Estimate(terms, terms * (1 + z.size)), shift

    def softmax(self, z: Any) -> Any:
        terms, _ = self._shifted(z)
        total = self.sum(terms)
        value = terms.value / total.value
        return Estimate(value, (terms.size + value * total.size) / total.value)

    def logsumexp(self, z: Any) -> Any:
        terms, shift = self._shifted(z)
        total = self.sum(terms)
        return Estimate(shift + np.log(total.value), total.size / total.value + abs(shift))

    def attention(self, model: Any, tokens: Any) -> Any:
        (heads, total, *base), tokens = model, _stacked(tokens)
        columns: Any = tokens.map(lambda x: x.swapaxes(0, 1))
        for W, v, b in heads:
            query = [self.add(self.dot(row, tokens[-1]), bias) for row, bias in zip(W, b, strict=True)]
            scores = self.dot(columns, query)
            if base:
                scores = self.multiply(scores, self.function(FUNCTIONS["log"], base[0]))
            total = self.add(total, self.sum(self.multiply(self.softmax(scores), self.dot(columns, v))))
        return total

    def compare(self, op: str, a: Estimate, b: Estimate) -> Estimate:
        """The margin is about the logarithm of the ratio of the sides. A tie does not count as close."""
        if op in (">", ">="):
            a, b = b, a
        gap, size = b.value - a.value, a.size + b.size + _TINY
        is_clear = abs(gap) > _NOISE * size
        undefined = 0 * (gap + size)
        if op in ("==", "!="):
            equal = Estimate(-abs(gap) / size, np.where(is_clear, -CLEARLY, 1.0) + undefined)
            return equal if op == "==" else _opposite(equal)
        shared = np.maximum(np.maximum(np.minimum(a.value, b.value), -np.maximum(a.value, b.value)), 0)
        margin = np.arcsinh((gap + SHARP * size) / (shared + self._softness * size))
        lean = np.where(is_clear, np.copysign(CLEARLY, gap), 1.0 if "=" in op else -1.0)
        return Estimate(margin, lean + undefined)

    def _both(self, parts: list[Estimate]) -> Estimate:
        def joined(a: Estimate, b: Estimate) -> Estimate:
            lean = np.where(a.size < 0, np.fmin(a.size, b.size), np.minimum(a.size, b.size))
            # An equation that holds has no margin, and would hide that of the other part.
            first, second = (np.where((x.size == 1) & (x.value <= 0), np.nan, x.value) for x in (a, b))
            return Estimate(np.where(np.isnan(least := np.fmin(first, second)), a.value, least), lean)

        return reduce(joined, parts) if parts else Estimate(self.number(1).value, self.number(CLEARLY).value)

    def _every(self, parts: Any) -> Estimate:
        return self._both(parts) if type(parts) is list else parts.map(lambda x: x.min(0))

    def select(self, condition: Estimate, yes: Estimate, no: Estimate) -> Estimate:
        holds, undefined = condition.size > 0, 0 * condition.size
        return Estimate(
            np.where(holds, yes.value, no.value) + undefined, np.where(holds, yes.size, no.size) + undefined
        )


def _flat(estimate: Estimate, count: int) -> Floats:
    both = np.empty((2, *np.broadcast_shapes(estimate.value.shape, estimate.size.shape)[:-1], count))
    both[0], both[1] = estimate.value, estimate.size
    return both.reshape(2, -1, count)


def _middle(value: Any) -> Any:
    return (value[0] + value[1]) / 2 if type(value) is tuple else value


def _opposite(condition: Any) -> Any:
    return list(map(_opposite, condition)) if type(condition) is list else condition.map(np.negative)


def _stacked(vector: Any) -> Estimate:
    if type(vector) is Estimate:
        return vector
    members = list(map(_stacked, vector))
    arrays = [x.value for x in members] + [x.size for x in members]
    if len({array.shape for array in arrays}) > 1:
        arrays = list(np.broadcast_arrays(*arrays))
    return Estimate(np.array(arrays[: len(members)]), np.array(arrays[len(members) :]))
