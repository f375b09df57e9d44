"""Values of forms at points that meet the hypotheses, in floating point.

They only steer the search. A goal that is negative at a point is not worth trying, and neither is a term
that exceeds the goal somewhere, since all the terms of a proof are at least zero and add up to the goal.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from mpmath import libmp
from numpy.typing import NDArray
from scipy import special

from proofs_check.checker.context import Context
from proofs_check.checker.limits import Number, spend
from proofs_check.checker.signs import NONZERO, ZERO, Signs
from proofs_check.checker.terms import Atom, Monomial, Poly
from proofs_check.tactics.combinations.forms import linear_in
from proofs_check.tactics.facts import generic_indices

Floats = NDArray[np.float64]
WIDTH = 4  # places that are stored
LENGTHS = (1.0, 2, 2, 2, 2, 3, 3, 4, 4, 7, 30, 1000)
DRAWN, KEPT = 1500, 200
ROUNDING = 1e-14
SCALES = (0.003, 0.05, 0.3, 1, 1, 1, 2, 4, 12)
FUNCTIONS: dict[str, Any] = {
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "erf": special.erf,
    "xlogx": lambda x: special.xlogy(np.abs(x), np.abs(x)),
}


class Estimate(NamedTuple):
    """The last axis runs over the points, and each other one over an open index."""

    value: Any
    error: Any

    def through(self, function: Any) -> Estimate:
        value = function(self.value)
        return Estimate(value, abs(function(self.value + self.error) - value) + ROUNDING * abs(value))


def as_float(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


class Samples:
    """Places past a point's length repeat its last one, so that only sums need to know the length.

    In a vector that is longer than WIDTH, the last stored place stands for many, and repeats the one before.
    """

    def __init__(self, context: Context, goal: Poly, conditions: Sequence[tuple[Poly, Signs]]) -> None:
        self.context, self.random, self.count = context, np.random.default_rng(0), DRAWN
        self.drawn: dict[Atom, Any] = {}  # of the variables, and of the indices that are fixed
        self.axes: dict[Atom, int] = {}  # of the indices that are open
        self.cache: dict[Any, Estimate] = {}
        self.tightened: set[Atom] = set()
        self.conditions = conditions
        self.estimate(goal)
        for f, signs in conditions:
            self._tighten(f, signs)
        self._keep(self._spread(goal))

    def _spread(self, goal: Poly) -> Any:
        """Points that meet the conditions: those where the goal is tightest, in turn with others."""
        value, error = self.estimate(goal)
        is_allowed = np.isfinite(value + error + np.zeros(self.count))
        for f, signs in self.conditions:
            is_allowed &= self._meets(f, signs)
        allowed = np.flatnonzero(is_allowed)
        tightness = np.broadcast_to(value / (error + 1e-300), self.count)[allowed]
        ranked = allowed[np.argsort(tightness, kind="stable")]
        # Exact ties are many, and say less than near ones.
        loose = ranked[np.searchsorted(np.sort(tightness), 100) :]
        columns = [ranked[:4], ranked[4 : len(ranked) - len(loose) : 7], loose, loose[::9], allowed]
        mixed = (column[k] for k in range(KEPT) for column in columns if k < len(column))
        return np.array(list(dict.fromkeys(mixed))[:KEPT], dtype=int)

    def _tighten(self, f: Poly, signs: Signs) -> None:
        """At most points, move one number in which the condition is linear to where it only just holds."""
        for x in f.atoms[::-1] if len(f) > 1 and signs != NONZERO else ():
            rest, slope = linear_in(f, x)
            is_number = x.kind == "variable" and x.args[2] == "real"
            if is_number and x not in rest.free | slope.free and x not in self.tightened:
                self.axes |= {index: 5 + k for k, index in enumerate(generic_indices(f))}
                a, b = np.broadcast_arrays(
                    self.estimate(rest).value, self.estimate(slope).value, self._atom(x).value
                )[:2]
                a, b = a.reshape(-1, self.count), b.reshape(-1, self.count)
                low, high = (
                    np.where(b > 0, -a / b, -np.inf).max(axis=0),
                    np.where(b < 0, -a / b, np.inf).min(axis=0),
                )
                end = np.where(np.isfinite(low), low, high)
                end = end + (0 not in signs) * 1e-3 * np.where(np.isfinite(low), 1, -1) * abs(end)
                is_moved = np.isfinite(end) & (self.random.random(self.count) < (1 if signs == ZERO else 0.7))
                self.drawn[x] = np.where(is_moved, end, self.drawn[x])
                self.tightened.add(x)
                self.cache = {}
                return

    def _meets(self, f: Poly, signs: Signs) -> Any:
        self.axes |= {index: 5 + k for k, index in enumerate(generic_indices(f))}
        value, error = self.estimate(f)
        found = np.where(abs(value) <= error, 0, np.sign(value))
        holds = np.isin(found, list(signs)) & np.isfinite(value + error) & np.ones(self.count, bool)
        return holds.reshape(-1, self.count).all(axis=0)

    def _keep(self, points: Any) -> None:
        self.drawn = {x: values[..., points] for x, values in self.drawn.items()}
        self.count, self.cache, self.axes = len(points), {}, {}

    def open(self, index: Atom) -> None:
        """Let the index run along the last axis but one."""
        self.axes[index] = 1

    def multiplicities(self, length: Atom) -> Any:
        """How many places each stored one stands for."""
        if ("places", length) not in self.cache:
            self.cache["places", length] = Estimate(_multiplicities(self._atom(length).value), 0.0)
        return self.cache["places", length].value

    def may_be_nonnegative(self, f: Poly) -> bool:
        value, error = self.estimate(f)
        return not np.any(value < -100 * error - 1e-200)

    def typical(self, f: Poly) -> float:
        return float(np.nan_to_num(self.estimate(f).value).sum())

    def estimate(self, f: Poly) -> Estimate:
        value = error = 0.0
        for monomial, coefficient in f:
            part, scale = self.monomial(monomial), as_float(coefficient)
            value, error = value + scale * part.value, error + abs(scale) * part.error
        return Estimate(value, error)

    def monomial(self, monomial: Monomial) -> Estimate:
        if monomial not in self.cache:
            spend(2 + len(monomial))
            value, error = 1.0, ROUNDING
            for pair in sorted(monomial, key=lambda pair: pair[0].serial):
                part = self._power(*pair)
                error = error * (abs(part.value) + part.error) + abs(value) * part.error
                value = value * part.value
            self.cache[monomial] = Estimate(value, error)
        return self.cache[monomial]

    def _power(self, x: Atom, exponent: Number) -> Estimate:
        if exponent == 1:
            return self._atom(x)
        if (x, exponent) not in self.cache:
            k = as_float(exponent)
            self.cache[x, exponent] = self._atom(x).through(lambda y: np.power(abs(y) if k % 1 else y, k))
        return self.cache[x, exponent]

    def _atom(self, x: Atom) -> Estimate:
        if x not in self.cache:
            self.cache[x] = self._evaluated(x)
        return self.cache[x]

    def _evaluated(self, x: Atom) -> Estimate:
        if x.is_index:
            return Estimate(self._place(x), 0.0)
        match x.parts:
            case "variable", *_:
                return Estimate(self._values(x, x, []), 0.0)
            case "entry" | "weight", root, *indices:
                places = [np.minimum(self._atom(index).value, self._last(index.length)) for index in indices]
                return Estimate(self._values(root, x, indices)[(*places, np.arange(self.count))], 0.0)
            case "integer", n:
                return Estimate(as_float(n), 0.0)
            case ("pi",):
                return Estimate(np.pi, 0.0)
            case "log", base:
                value, error = self._atom(base).through(np.log)
                return Estimate(value, error + ROUNDING)
            case "whole" | "kept", f:
                return self.estimate(f)
            case "sign", f:
                return Estimate(np.where(self.estimate(f).value > 0, 1.0, -1.0), 0.0)
            case "same", *indices:
                return Estimate(1.0 * (self._atom(indices[0]).value == self._atom(indices[-1]).value), 0.0)
            case "max", *members:
                values, errors = zip(*map(self.estimate, members))
                return Estimate(np.max(np.broadcast_arrays(*values), axis=0), sum(errors))
            case "sum", bound, f:
                axis = -1 - self._axis(bound)
                counts = self.multiplicities(bound.length).reshape(WIDTH, *[1] * (-2 - axis), self.count)
                parts = ((counts * part).sum(axis, keepdims=True) for part in self.estimate(f))
                return Estimate(*map(_trimmed, parts))
        return self.estimate(x.args[0]).through(FUNCTIONS[x.kind])

    def _axis(self, index: Atom) -> int:
        return 2 + int(index.args[1]) if index.kind == "bound" else self.axes[index]

    def _along(self, index: Atom) -> Any:
        return np.arange(WIDTH).reshape(-1, *[1] * self._axis(index))

    def _last(self, length: Atom) -> Any:
        """The last place with a value of its own."""
        n = self._atom(length).value.astype(int)
        return np.where(n > WIDTH, WIDTH - 1, n) - 1

    def _place(self, index: Atom) -> Any:
        last = self._last(index.length)
        if index.kind == "bound" or index in self.axes:
            return np.minimum(self._along(index), self._atom(index.length).value.astype(int) - 1)
        if index.kind == "argmax":
            bound, f = index.args
            values = self.estimate(f).value + 0 * self._atom(bound).value
            return _trimmed(np.argmax(values, axis=-1 - self._axis(bound), keepdims=True))
        if index.kind == "end":
            return last * -index.args[1]
        if index not in self.drawn:
            self.drawn[index] = self.random.integers(0, last + 1)
        return self.drawn[index]

    def _values(self, root: Atom, x: Atom, indices: Iterable[Atom]) -> Any:
        if root not in self.drawn:
            lengths = [self._atom(index.length).value for index in indices]
            self.drawn[root] = self._draw(root, x, lengths)
        return self.drawn[root]

    def _draw(self, root: Atom, x: Atom, lengths: list[Any]) -> Any:
        random, shape = self.random, (*[WIDTH] * len(lengths), self.count)
        if root.args[2] == "length":
            return random.choice(LENGTHS, self.count)

        def sometimes(chance: float) -> Any:
            return random.random(self.count) < chance

        raw = np.where(sometimes(0.35), random.integers(-1, 2, shape), random.normal(size=shape))
        raw = raw * random.choice(SCALES, self.count)
        if lengths:
            raw = raw + sometimes(0.25) * random.choice([-2, -1, 1, 2], self.count)
        if x.kind == "weight":
            weights = np.exp(raw)
            values = weights / _mass(weights, lengths[-1])
        else:
            values = self._within(x, raw)
        # Inequalities between two vectors are often tight where the two are close.
        twins = [y for y, old in self.drawn.items() if old.shape == shape and old.dtype == float]
        for twin in twins[-3:]:
            if twin.args[2] == "length" or (x.kind == "weight" and not self._is_simplex(twin, lengths[-1])):
                continue
            share = np.where(sometimes(0.3), random.choice([0, 0.003, 0.05, 0.3], self.count), 1)
            values = share * values + (1 - share) * self.drawn[twin]
        return values

    def _is_simplex(self, root: Atom, length: Any) -> bool:
        return bool(np.allclose(_mass(self.drawn[root], length), 1))

    def _within(self, x: Atom, raw: Any) -> Any:
        low, high = map(libmp.to_float, self.context.range(x)[1].ends)
        if np.isfinite(low) and np.isfinite(high):
            return low + (high - low) * np.where(abs(raw) == 1, raw > 0, special.expit(2 * raw))
        distance = np.where(self.random.random(self.count) < 0.7, abs(raw), np.exp(raw / 2))
        return low + distance if np.isfinite(low) else high - distance if np.isfinite(high) else raw


def _multiplicities(length: Any) -> Any:
    places = np.arange(WIDTH)[:, None]
    return np.where(places < WIDTH - 1, places < length, np.maximum(length - WIDTH + 1, 0))


def _mass(values: Any, length: Any) -> Any:
    repeated = values.copy()
    repeated[..., -1, :] = np.where(length > WIDTH, values[..., -2, :], values[..., -1, :])
    return (repeated * _multiplicities(length)).sum(axis=-2, keepdims=True)


def _trimmed(values: Any) -> Any:
    while values.ndim > 1 and len(values) == 1:
        values = values[0]
    return values
