"""Distances between two distributions, with full relative accuracy however close they are."""

import math
from fractions import Fraction
from typing import Any

from flint import arb

from exactattn._watch import handed_out, is_traced
from exactattn.arrays import Array, array
from exactattn.arrays.array import entrywise
from exactattn.arrays.folds import total
from exactattn.arrays.functions import sqrt
from exactattn.arrays.lengths import is_fixed, mismatch, shown
from exactattn.discrimination.pair import Pair, is_exact, read_distributions
from exactattn.expressions.symbols import is_symbolic
from exactattn.numbers import Ball, current_digits, log, refine, working_digits, xlogx
from exactattn.numbers.ball import sharpen


def hellinger_squared(p: Any, q: Any, *, digits: int | None = None) -> Any:
    """H² = 1 − Σ √(p_i q_i), as a Ball with `digits` correct significant digits (default 30).

    Probabilities that are balls give an enclosure as wide as they require.

    >>> tiny = Fraction(1, 10**50)
    >>> half = Fraction(1, 2)
    >>> hellinger_squared([half, half], [half + tiny, half - tiny], digits=5)
    [5.0000e-101 +/- ...]
    """
    p, q, by_formula = _read(p, q)
    if by_formula:
        with working_digits(current_digits() if digits is None else digits):
            return ((sqrt(p) - sqrt(q)) ** 2).sum() / 2
    pair = Pair(p, q)
    return (
        Ball(0, digits=digits) if pair.identical else refine(lambda bits: hellinger_ball(pair, bits), digits)
    )


def total_variation(p: Any, q: Any) -> Any:
    """TV = ½ Σ |p_i − q_i|, exactly: a Fraction or an ExpNumber.

    >>> total_variation([0, "1/4", "3/4"], ["1/2", "1/4", "1/4"])
    Fraction(1, 2)
    """
    p, q, by_formula = _read(p, q)
    if by_formula:
        return abs(p - q).sum() / 2
    larger = [i for i in range(len(p)) if p[i] > q[i]]
    return handed_out(total([p[i] for i in larger]) - total([q[i] for i in larger]))


def kl_divergence(p: Any, q: Any, *, digits: int | None = None) -> Any:
    """KL(p‖q) = Σ p_i ln(p_i/q_i), as a Ball; `math.inf` if p gives an outcome that q cannot.

    >>> p, q = [0, "1/4", "3/4"], ["1/2", "1/4", "1/4"]
    >>> kl_divergence(p, q, digits=10), kl_divergence(q, p)  # the first is (3/4)·ln 3
    ([0.8239592165 +/- ...], inf)
    """
    p, q, by_formula = _read(p, q)
    if by_formula:
        if is_fixed(q._grid.shape) and any(
            isinstance(y, Fraction) and y == 0 and x > 0 for x, y in zip(p, q)
        ):
            return math.inf
        with working_digits(current_digits() if digits is None else digits):
            return entrywise(_divergence_term, p, q).sum()
    pair = Pair(p, q)
    if pair.only_p:
        return math.inf

    def evaluate(bits: int) -> arb:
        # Adding Σ(q − p) = 0 makes every term non-negative.
        terms = (s.p * s.log_ratio - s.q * s.log_ratio.expm1() for s in pair.shares(bits))
        return sum(terms, pair.unshared(bits)[1])

    return Ball(0, digits=digits) if pair.identical else refine(evaluate, digits)


def _read(p: Any, q: Any) -> tuple[Any, Any, bool]:
    """Both distributions, and whether they are Arrays for the plain formula and not exact numbers."""
    if any(isinstance(masses, Array) and not is_fixed(masses._grid.shape) for masses in (p, q)):
        first, second = (array(masses, name)._grid.shape for masses, name in ((p, "p"), (q, "q")))
        if first != second or len(first) != 1:
            problem = (
                f"p and q must be vectors of one length, not of shapes {shown(first)} and {shown(second)}"
            )
            mismatch(problem, first + second)
        return p, q, True
    p, q = read_distributions(p, q)
    return (p, q, False) if is_exact([*p, *q]) and not is_traced() else (array(p), array(q), True)


def _divergence_term(x: Any, y: Any) -> Any:
    if isinstance(x, Fraction) and x == 0:
        return x
    # For balls the ratio cancels less. For symbols this form is defined where p is 0.
    return xlogx(x) - x * log(y) if is_symbolic(x) or is_symbolic(y) else x * log(x / y)


def hellinger_ball(pair: Pair, bits: int) -> arb:
    """H² as half of Σ (√p − √q)², a sum of terms that cannot cancel. Call inside `workprec(bits)`."""
    total = sum(pair.unshared(bits), arb(0))
    for share in pair.shares(bits):
        gap = (share.log_ratio / 2).expm1()
        total += share.q * gap * gap
    return total / 2


def bhattacharyya_distance(pair: Pair, bits: int) -> arb:
    """b = −ln Σ √(p_i q_i) to `bits` bits, for distributions that differ and share an outcome."""

    def evaluate(working: int) -> arb:
        distance = hellinger_ball(pair, working)
        if distance < 0.5:
            return -(-distance).log1p()
        return -sum(((share.p * share.q).sqrt() for share in pair.shares(working)), arb(0)).log()

    return sharpen(evaluate, bits)
