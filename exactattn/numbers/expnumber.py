"""Exact values of attention in base e."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from flint import arb
from gmpy2 import is_square, isqrt, mpq

from exactattn._limits import MAX_TERMS, check_bits, describe
from exactattn._watch import watch
from exactattn.errors import DivisionByZero, InputError, LimitError
from exactattn.numbers.ball import Ball, Concrete, refuse_float_base, sharpen, to_arb
from exactattn.numbers.convert import latex_decimal, to_fraction, to_mpq
from exactattn.numbers.expsums import (
    ONE,
    ExpSum,
    added,
    certainly_irrational,
    check_expansion,
    collect,
    enclose_sum,
    longest_coefficient,
    monic,
    product,
    scaled,
    shared,
)
from exactattn.numbers.formatting import EXACT, Rounding, laid_out
from exactattn.numbers.in_claims import follows_claims
from exactattn.numbers.precision import bits_for, workprec
from exactattn.numbers.printing import approximation, latex_form, sympy_form, text_form
from exactattn.numbers.reading import NotRational, operand, rational
from exactattn.numbers.scalar_base import Scalar

Ratio = tuple[ExpSum, ExpSum]  # (denominator, numerator)
_QUICK_BITS = 64


@follows_claims
class ExpNumber(Concrete):
    """An irrational number built from rationals and their exponentials by + − × ÷.

    Equality and order are decided exactly. A result that is rational comes back as a Fraction.
    Get one from `exp`, `softmax`, or a model. Binary64 would call this weight 1:

    >>> import exactattn as ea
    >>> p, q = ea.softmax([10**9, 0])
    >>> p < 1, p + q
    (True, Fraction(1, 1))
    """

    # A sum of ratios with distinct monic denominators. A common denominator would grow as 2^heads.
    __slots__ = ("_known", "_parts")
    _parts: tuple[Ratio, ...]
    _known: arb | None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self) -> None:
        raise InputError("an ExpNumber comes from exp, softmax or a model; for example, exp(1) is e")

    def ball(self, digits: int | None = None) -> Ball:
        """An enclosure with `digits` correct significant digits."""
        return Ball(self, digits=digits)

    def to_sympy(self) -> Any:
        """The same number as a sympy expression."""
        return sympy_form(self._parts)

    _sympy_ = to_sympy

    def _ratios(self) -> list[tuple[list[tuple[Fraction, Fraction]], ...]]:
        """[(numerator, denominator)], each a list of (coefficient, exponent)."""
        return [
            tuple([(to_fraction(c), to_fraction(s)) for s, c in terms] for terms in (top, bottom))
            for bottom, top in self._parts
        ]

    def _enclosure(self, bits: int) -> arb:
        if self._known is None or self._known.rel_accuracy_bits() < bits:
            self._known = _enclose_ratios(self._parts, bits)
        with workprec(bits + 8):
            return +self._known

    def __add__(self, other: Any) -> Any:
        parts = _parts_of(other)
        if parts is None:
            return NotImplemented
        return from_ratios(self._parts + parts, irrational=not isinstance(other, ExpNumber))

    def __sub__(self, other: Any) -> Any:
        parts = _parts_of(other)
        if parts is None:
            return NotImplemented
        return from_ratios(self._parts + _negated(parts), irrational=not isinstance(other, ExpNumber))

    def __rsub__(self, other: Any) -> Any:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Any:
        parts = _parts_of(other)
        if parts is None:
            return NotImplemented
        return _multiply(self._parts, parts, irrational=not isinstance(other, ExpNumber))

    def __truediv__(self, other: Any) -> Any:
        parts = _parts_of(other)
        if parts is None:
            return NotImplemented
        if not parts:
            raise DivisionByZero("division by zero")
        return _multiply(self._parts, _inverse(parts), irrational=not isinstance(other, ExpNumber))

    def __rtruediv__(self, other: Any) -> Any:
        parts = _parts_of(other)
        return NotImplemented if parts is None else _multiply(parts, _inverse(self._parts), irrational=True)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, Concrete):
            return self._inexact() ** exponent
        if _parts_of(exponent) is None:
            return NotImplemented
        power = rational(operand(exponent), "the exponent")
        term = self._monomial()
        if term and term[1] == 1:
            return exact_exp(to_fraction(term[0]) * power)
        if power.denominator != 1:
            return self.sqrt() ** power.numerator if power.denominator == 2 else self._inexact() ** power
        count = abs(power.numerator)
        check_bits(count * _size(self._parts)[2], "this power")
        if not term and count * count > MAX_TERMS:
            raise LimitError(
                f"the power {describe(count)} would expand past the limit of {MAX_TERMS:,} terms"
            )
        result: Any = Fraction(1)
        for bit in f"{count:b}":
            result = result * result * (self if bit == "1" else 1)
        return result if power >= 0 else 1 / result

    def __rpow__(self, base: Any) -> Any:
        refuse_float_base(base)
        return self._inexact().__rpow__(base)

    def __neg__(self) -> ExpNumber:
        opposite = _build(_negated(self._parts))
        opposite._known = None if self._known is None else self._known.neg(exact=True)
        return opposite

    def __pos__(self) -> ExpNumber:
        return self

    def __abs__(self) -> ExpNumber:
        return self if self._enclosure(_QUICK_BITS) > 0 else -self

    def _monomial(self) -> tuple[mpq, mpq] | None:
        (bottom, top), *others = self._parts
        return top[0] if not others and bottom == ONE and len(top) == 1 else None

    def _apply(self, function: Any) -> Any:
        return function.at(self)

    def _inexact(self) -> Any:
        """What to compute with where the result has no exact form: a Ball, or in a traced claim a symbol."""
        current = watch.get()
        return current.symbol(self) if current is not None and current.traced else self.ball()

    def _maximum(self, other: Any) -> Any:
        if _parts_of(other) is None:
            return NotImplemented
        return self if self >= other else other

    def _compare(self, other: Any, holds: Callable[[Any, Any], bool]) -> bool:
        if _parts_of(other) is None:
            return NotImplemented  # type: ignore[no-any-return]
        mine, theirs = self._enclosure(_QUICK_BITS), to_arb(operand(other), _QUICK_BITS)
        if not mine.overlaps(theirs):
            return holds(mine, theirs)
        gap = self - other
        return holds(gap._enclosure(2) if isinstance(gap, ExpNumber) else gap, 0)

    def __lt__(self, other: Any) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: Any) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: Any) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: Any) -> bool:
        return self._compare(other, operator.ge)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, ExpNumber):
            return (
                NotImplemented  # An irrational equals no rational; balls and symbols answer for themselves.
            )
        if self._parts == other._parts:
            return True
        gap = self - other
        return isinstance(gap, Fraction) and not gap

    def __float__(self) -> float:
        return float(self._enclosure(bits_for(30)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _build, (self._parts,)

    def __repr__(self) -> str:
        return f"ExpNumber({text_form(self._parts)} ≈ {approximation(self)})"

    def __str__(self) -> str:
        return text_form(self._parts)

    def __format__(self, spec: str) -> str:
        rounding = Rounding.of(spec)
        if rounding is None:
            return format(str(self), spec)
        digits = rounding.digits(self._enclosure(_QUICK_BITS))
        low, high = rounding.ends(self._enclosure(bits_for(digits)))
        # No precision parts 1/4 − e^-10⁹ from the tie at 1/4, but an exact comparison does.
        return laid_out(low if low == high or 2 * self < rational(EXACT.add(low, high)) else high, spec)

    def _repr_latex_(self) -> str:
        value = latex_decimal(approximation(self))
        return rf"$\displaystyle {latex_form(self._parts)} \approx {value}$"


def _build(parts: tuple[Ratio, ...]) -> ExpNumber:
    number = object.__new__(ExpNumber)
    number._parts, number._known = parts, None
    return number


def _parts_of(value: Any) -> tuple[Ratio, ...] | None:
    if isinstance(value, ExpNumber):
        return value._parts
    if isinstance(value, Scalar):
        return None
    try:
        exact = rational(operand(value))
    except NotRational:
        return None
    return ((ONE, ((mpq(0), to_mpq(exact)),)),) if exact else ()


def _negated(parts: tuple[Ratio, ...]) -> tuple[Ratio, ...]:
    return tuple([(bottom, tuple([(s, -c) for s, c in top])) for bottom, top in parts])


def _size(parts: tuple[Ratio, ...]) -> tuple[int, int, int]:
    """The terms in all denominators, those in all numerators, and the bits of the longest coefficient."""
    bottoms = tops = bits = 0
    for bottom, top in parts:
        bottoms, tops = bottoms + len(bottom), tops + len(top)
        bits = max(bits, longest_coefficient(bottom), longest_coefficient(top))
    return bottoms, tops, bits


def _multiply(first: tuple[Ratio, ...], second: tuple[Ratio, ...], *, irrational: bool) -> Any:
    (bottoms, tops, bits), (other_bottoms, other_tops, other_bits) = _size(first), _size(second)
    check_expansion(max(bottoms * other_bottoms, tops * other_tops), bits + other_bits)
    ratios = []
    for bottom, top in first:
        for other_bottom, other_top in second:
            left, right = _cancel(other_bottom, top), _cancel(bottom, other_top)
            ratios.append((product(left[0], right[0]), product(left[1], right[1])))
    return from_ratios(ratios, irrational=irrational)


def _cancel(bottom: ExpSum, top: ExpSum) -> Ratio:
    """The ratio with a monic denominator, reduced if it is a single term."""
    return (ONE, top[:1]) if len(top) == len(bottom) > 1 and monic(top) == bottom else (bottom, top)


def _normalised(bottom: ExpSum, top: ExpSum) -> Ratio:
    exponent, coefficient = bottom[0]
    if exponent or coefficient != 1:
        bottom, top = monic(bottom), scaled(top, -exponent, 1 / coefficient)
    return _cancel(bottom, top)


def _inverse(parts: tuple[Ratio, ...]) -> tuple[Ratio, ...]:
    bottom, top = _single_ratio(parts)
    return (_normalised(top, bottom),)


def _single_ratio(parts: tuple[Ratio, ...]) -> Ratio:
    bottom, top = parts[0]
    for other_bottom, other_top in parts[1:]:
        top = collect(product(top, other_bottom) + product(other_top, bottom))
        bottom = product(bottom, other_bottom)
    return bottom, top


def from_ratios(ratios: Iterable[Ratio], *, irrational: bool = False) -> Any:
    """The sum of these ratios: a Fraction if it is rational, else an ExpNumber.

    `irrational` promises that the sum is zero or irrational, which saves the test.
    """
    numerators: dict[ExpSum, list[ExpSum]] = {}
    for ratio in ratios:
        bottom, top = _normalised(*ratio)
        numerators.setdefault(shared(bottom), []).append(top)
    undivided, merged = numerators.pop(ONE, []), []
    for bottom, tops in numerators.items():
        bottom, top = _cancel(bottom, added(tops))
        if bottom is ONE:
            undivided.append(top)
        elif top:
            merged.append((bottom, top))
    if top := added(undivided):
        merged.append((ONE, top))
    parts = tuple(sorted(merged))
    if not parts:
        return Fraction(0)
    if irrational or (len(parts) > 1 and certainly_irrational(parts)):
        return _build(parts)
    bottom, top = _cancel(*_single_ratio(parts))
    if not top:
        return Fraction(0)
    if bottom == ONE and len(top) == 1 and not top[0][0]:
        return to_fraction(top[0][1])
    return _build(parts)


def from_reduced_ratios(ratios: list[Ratio]) -> Any:
    """`from_ratios` for a sum known to be irrational, with monic denominators of which none cancels."""
    ratios.sort()
    for first, second in pairwise(ratios):
        if first[0] == second[0]:
            return from_ratios(ratios, irrational=True)
    return _build(tuple(ratios))


def exact_sum(values: Iterable[Any]) -> Any:
    """The sum of Fractions and ExpNumbers in one pass, where `sum` would rebuild it for each term."""
    constant = Fraction(0)
    ratios: list[Ratio] = []
    for value in values:
        if isinstance(value, ExpNumber):
            ratios.extend(value._parts)
        else:
            constant += value
    return from_ratios([*ratios, *(_parts_of(constant) or ())]) if ratios else constant


def _enclose_ratios(parts: tuple[Ratio, ...], bits: int) -> arb:
    def evaluate(_: int) -> arb:
        return sum((enclose_sum(top) / enclose_sum(bottom) for bottom, top in parts), arb(0))

    for working in (bits + 32, 2 * bits + 256):
        with workprec(working):
            ball = evaluate(working)
        if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
            return ball
    # Precision alone never separates 1/(1 + e^-10⁹) from 1, but over one denominator the 1 cancels exactly.
    with suppress(LimitError):
        parts = (_single_ratio(parts),)
    return sharpen(evaluate, bits)


def exact_exp(value: Fraction) -> Any:
    return _build(((ONE, ((to_mpq(value), mpq(1)),)),)) if value else Fraction(1)


def exact_log(value: Fraction | ExpNumber) -> Fraction | None:
    """The rational logarithm, if there is one."""
    if isinstance(value, Fraction):
        return Fraction(0) if value == 1 else None
    term = value._monomial()
    return to_fraction(term[0]) if term and term[1] == 1 else None


def exact_sqrt(value: Fraction | ExpNumber) -> Any:
    """The root of the square of a rational or of one exponential, and otherwise None."""
    if isinstance(value, ExpNumber):
        term = value._monomial()
        if term and (root := exact_sqrt(to_fraction(term[1]))) is not None:
            return _build(((ONE, ((term[0] / 2, to_mpq(root)),)),))
    elif is_square(value.numerator) and is_square(value.denominator):
        return to_fraction(mpq(isqrt(value.numerator), isqrt(value.denominator)))
    return None
