"""The normalized entropy of one row of attention, on every kind of number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np
from flint import arb

from exactattn.attention_entropy.rounding import read_format, refuse_sum, tolerance
from exactattn.errors import InputError
from exactattn.numbers import Ball, ExpNumber, bits_for, refine, scalars, to_arb, to_fmpq, workprec
from exactattn.numbers.printing import approximation, sympy_number
from exactattn.numbers.reading import items


def entropy(
    weights: Any, *, digits: int | None = None, precision: str | None = None, symbolic: bool = False
) -> Any:
    """H = −Σ_j p_j ln p_j / ln i for a row of i ≥ 2 weights: 1 if uniform, 0 if one-hot.

    The result is a Fraction where the logarithms cancel, and otherwise a Ball; with `symbolic`, a sympy
    formula. Exact weights must sum to 1. Floats must do so within the rounding of their format, or of
    `precision`; they count at their binary value, divided by their exact sum.

    >>> entropy(["1/2", "1/4", "1/8", "1/8"])
    Fraction(7, 8)
    >>> entropy(["1/2", "1/4", "1/4"], symbolic=True)
    3*log(2)/(2*log(3))
    >>> entropy(["1/2", "1/4", "1/4"], digits=6)
    [0.946395 +/- 3.70e-7]
    """
    row = distribution(weights, "the row", precision)
    if len(row) < 2:
        raise InputError("normalized entropy needs at least two weights, as it divides by ln(their number)")
    return _formula(row) if symbolic else entropy_of(row, digits)


def distribution(weights: Any, name: str, precision: str | None) -> tuple[Any, ...]:
    """The checked weights, scaled to sum to exactly 1."""
    members = items(weights, name, "weights")
    stored = read_format(precision, weights)
    if precision is None and stored == "exact":
        floats = [np.asarray(member) for member in members if isinstance(member, float | np.floating)]
        stored = read_format(None, min(floats, key=lambda member: member.itemsize, default=None))
    row = scalars(members, name)
    if not all(isinstance(p, Fraction | ExpNumber | Ball) for p in row):
        raise InputError(f"{name} must hold numbers, not symbols")
    for index, p in enumerate(row):
        if (p.upper if isinstance(p, Ball) else p) < 0:
            raise InputError(f"{name} has the negative weight {approximation(p)} at index {index}")
    total: Any = sum(row, Fraction(0))
    low, high = (total.lower, total.upper) if isinstance(total, Ball) else (total, total)
    slack = Fraction(tolerance(stored, len(row)))
    if high < 1 - slack or low > 1 + slack:
        excess = 1.0 if low > 2 else float(total - 1)
        refuse_sum(name, approximation(total, 17), excess, stored, len(row))
    return tuple(p / total for p in row) if slack else row


def entropy_of(row: Sequence[Any], digits: int | None) -> Fraction | Ball:
    """The entropy of a checked row."""
    bits = bits_for(digits)
    if all(isinstance(p, Fraction) for p in row):
        counts = Counter(p for p in row if p)
        exact = _in_powers_of_one_root(counts, len(row))
        return refine(lambda _: _rational_entropy(counts, len(row)), digits) if exact is None else exact
    with workprec(bits + 32):
        nats = sum((_term(to_arb(p, bits + 32)) for p in row), arb(0))
        return Ball._wrap(nats / arb(len(row)).log(), bits, True)


def _in_powers_of_one_root(counts: Counter[Fraction], length: int) -> Fraction | None:
    """The entropy, if the length and each 1/p are powers of one integer."""
    degree = max(n for n in range(1, length.bit_length() + 1) if gmpy2.iroot(length, n)[1])
    root, total = gmpy2.iroot(length, degree)[0], Fraction(0)
    for p, count in counts.items():
        rest, power = gmpy2.remove(p.denominator, root)
        if p.numerator != 1 or rest != 1:
            return None
        total += count * p * int(power)
    return total / degree


def _rational_entropy(counts: Counter[Fraction], length: int) -> arb:
    nats = arb(0)
    for p, count in counts.items():
        exact = to_fmpq(p)
        # Near one-hot rows keep their digits only if the large weight is seen as a distance from 1.
        nats -= count * exact * (arb(exact - 1).log1p() if 2 * p > 1 else arb(exact).log())
    return nats / arb(length).log()


def _term(p: arb) -> arb:
    """−p ln p, for a ball that may reach zero."""
    if p > 0:
        return -p * p.log()
    top = p.upper()
    # The function rises from 0 to its maximum of 1/e, which it takes at 1/e.
    return arb(0).union(arb(0) if top == 0 else -top * top.log() if 3 * top < 1 else arb(-1).exp())


def _formula(row: Sequence[Any]) -> Any:
    import sympy

    if any(isinstance(p, Ball) for p in row):
        raise InputError("a ball has no formula; leave out symbolic=True")
    weights = [p.to_sympy() if isinstance(p, ExpNumber) else sympy_number(p) for p in row if p != 0]
    return -sympy.Add(*(p * sympy.expand_log(sympy.log(p)) for p in weights)) / sympy.log(len(row))
