"""Rigorous enclosures."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any, NoReturn

from flint import arb

from exactattn._limits import MAX_BITS, describe
from exactattn.errors import DivisionByZero, InputError, LimitError, Undecided
from exactattn.numbers.concrete import Concrete as Concrete
from exactattn.numbers.convert import latex_decimal, midpoint, to_fmpq
from exactattn.numbers.formatting import Rounding, laid_out, with_radius
from exactattn.numbers.in_claims import follows_claims
from exactattn.numbers.precision import MAX_WORKING_BITS, bits_for, digits_in, precisions, workprec
from exactattn.numbers.reading import NotRational, rational
from exactattn.numbers.reading import operand as read_operand
from exactattn.numbers.scalar_base import Scalar

_TINY_EXPONENT = -(MAX_BITS // 2)  # endpoints are rounded outward rather than written below 2 to this power
_POWER_GUARD_BITS = 64
_RADIUS_BITS = 30  # flint's


@follows_claims
class Ball(Concrete):
    """An interval that certainly contains a real number. Arithmetic keeps that promise.

    A comparison answers only what holds for every point of the ball, and otherwise raises `Undecided`.

    >>> third = Ball("1/3")
    >>> "1/3" in third, third < "0.34"
    (True, True)
    >>> 3 * third < 1
    Traceback (most recent call last):
    exactattn.errors.Undecided: ...
    """

    # `_nonnegative` remembers what rounding the radius up would forget, so that sqrt(x*x + y*y) is defined.
    __slots__ = ("_arb", "_bits", "_nonnegative")
    _arb: arb
    _bits: int
    _nonnegative: bool
    __hash__ = None  # type: ignore[assignment]

    def __new__(cls, mid: Any, radius: Any = 0, *, digits: int | None = None) -> Ball:
        bits, spread = bits_for(digits), rational(radius, "radius")
        if spread < 0:
            raise InputError(f"a radius cannot be negative, and this one is {describe(radius)}")
        with workprec(bits):
            centre = to_arb(mid, bits)
            return cls._wrap(centre + arb(0, to_arb(spread, bits)) if spread else centre, bits)

    @classmethod
    def between(cls, lower: Any, upper: Any, *, digits: int | None = None) -> Ball:
        """A ball that contains every number from `lower` to `upper`."""
        bits = bits_for(digits)
        with workprec(bits):
            low, high = to_arb(lower, bits), to_arb(upper, bits)
            if low > high:
                raise InputError(
                    f"the lower end {describe(lower)} lies above the upper end {describe(upper)}"
                )
            return cls._wrap(low.union(high), bits, low >= 0 and high >= 0)

    @classmethod
    def _wrap(cls, ball: arb, bits: int, nonnegative: bool = False) -> Ball:
        if not ball.is_finite():
            raise Undecided("the enclosure is unbounded at this precision; use more digits")
        self = object.__new__(cls)
        self._arb, self._bits, self._nonnegative = ball, bits, nonnegative or ball >= 0
        return self

    def _enclosure(self, bits: int) -> arb:
        return self._arb

    @property
    def lower(self) -> Fraction:
        centre, spread = self._parts()
        return max(centre - spread, Fraction(0)) if self._nonnegative else centre - spread

    @property
    def upper(self) -> Fraction:
        centre, spread = self._parts()
        return centre + spread

    @property
    def mid(self) -> Fraction:
        return (self.lower + self.upper) / 2 if self._clipped() else self._parts()[0]

    @property
    def radius(self) -> Fraction:
        return (self.upper - self.lower) / 2 if self._clipped() else self._parts()[1]

    def _clipped(self) -> bool:
        centre, spread = self._parts()
        return self._nonnegative and centre < spread

    def _parts(self) -> tuple[Fraction, Fraction]:
        centre, spread, slack = self._arb.mid(), self._arb.rad(), 0
        tiny = arb((1, _TINY_EXPONENT))
        if not centre.is_zero() and centre < tiny and centre > arb((-1, _TINY_EXPONENT)):
            centre, slack = arb(0), slack + 1
        if not spread.is_zero() and spread < tiny:
            spread, slack = arb(0), slack + 1
        what = "an endpoint of this ball"
        return midpoint(centre, what), midpoint(spread, what) + (slack and slack * midpoint(tiny))

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, Ball | arb):
            inner = enclose(value)
            if self._arb.contains(inner._arb) and (inner._nonnegative or not self._nonnegative):
                return True
            return self.lower <= inner.lower <= inner.upper <= self.upper
        rough = to_arb(value, 2 * self._bits)
        if not self._arb.overlaps(rough):
            return False
        if self._arb.contains(rough) and not (self._nonnegative and not rough >= 0):
            return True
        point = value if isinstance(value, Scalar) else rational(value)
        return bool(self.lower <= point <= self.upper)  # type: ignore[operator]

    def _operand(self, other: Any) -> Ball | None:
        if isinstance(other, Ball):
            return other
        try:
            return Ball._wrap(to_arb(read_operand(other), self._bits), self._bits)
        except NotRational:
            return None

    def _combine(self, other: Any, operation: Callable[[arb, arb], arb], keeps_sign: bool) -> Ball:
        operand = self._operand(other)
        if operand is None:
            return NotImplemented  # type: ignore[no-any-return]
        bits = max(self._bits, operand._bits)
        with workprec(bits):
            result = operation(self._arb, operand._arb)
        return Ball._wrap(result, bits, keeps_sign and self._nonnegative and operand._nonnegative)

    def __add__(self, other: Any) -> Ball:
        return self._combine(other, lambda a, b: a + b, True)

    def __sub__(self, other: Any) -> Ball:
        return self._combine(other, lambda a, b: a - b, False)

    def __rsub__(self, other: Any) -> Ball:
        return self._combine(other, lambda a, b: b - a, False)

    def __mul__(self, other: Any) -> Ball:
        return self**2 if other is self else self._combine(other, lambda a, b: a * b, True)

    def __truediv__(self, other: Any) -> Ball:
        return self._combine(other, _divide, True)

    def __rtruediv__(self, other: Any) -> Ball:
        return self._combine(other, lambda a, b: _divide(b, a), True)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: Any) -> Ball:
        if isinstance(exponent, Concrete):
            return self._real_power(Ball._wrap(to_arb(exponent, self._bits + _POWER_GUARD_BITS), self._bits))
        if self._operand(exponent) is None:
            return NotImplemented
        power = rational(read_operand(exponent), "the exponent")
        if power.denominator != 1:
            return self._fractional_power(power)
        if power < 0:
            return (1 / self) ** -power
        even = power % 2 == 0
        with workprec(self._bits):
            # flint's power is NaN around zero; the map is monotone on each side, so the ends suffice.
            source = abs(self) if even else self
            ends = [end**power.numerator if power else arb(1) for end in source._ends()]
            return Ball._wrap(ends[0].union(ends[1]), self._bits, source._nonnegative)

    def __rpow__(self, base: Any) -> Ball:
        refuse_float_base(base)
        operand = self._operand(base)
        return NotImplemented if operand is None else operand**self

    def _real_power(self, exponent: Ball) -> Ball:
        """A power is monotone in its exponent, so the exponent's two ends suffice."""
        low, high = (midpoint(end, "the exponent") for end in exponent._ends())
        if low == high:
            return self**low
        if self._ends()[1] < 0 and exponent._arb.contains_integer():
            raise Undecided(f"a negative base needs a whole exponent, and {exponent} may not be one")
        first, last = self._fractional_power(low), self._fractional_power(high)
        with workprec(self._bits):
            return Ball._wrap(first._arb.union(last._arb), self._bits, True)

    def _fractional_power(self, power: Fraction) -> Ball:
        low, high = self._ends()
        if high < 0:
            raise InputError(f"a fractional power needs a number that is not negative, not {self}")
        if low < 0:
            raise Undecided(
                f"a fractional power needs a number that is not negative, and {self} may be; use more digits"
            )
        if power < 0 and high.is_zero():
            raise DivisionByZero("division by zero")
        if power < 0 and low.is_zero():
            raise Undecided("the divisor's enclosure contains zero; use more digits")
        with workprec(self._bits + _POWER_GUARD_BITS):
            ends = [end if end.is_zero() and power else end ** arb(to_fmpq(power)) for end in (low, high)]
        with workprec(self._bits):
            return Ball._wrap(ends[0].union(ends[1]), self._bits, True)

    def __neg__(self) -> Ball:
        return Ball._wrap(self._arb.neg(exact=True), self._bits)

    def __pos__(self) -> Ball:
        return self

    def __abs__(self) -> Ball:
        with workprec(self._bits):
            return Ball._wrap(self._arb.abs_lower().union(self._arb.abs_upper()), self._bits, True)

    def _ends(self) -> tuple[arb, arb]:
        """Exact points on either side of the ball."""
        with workprec(self._bits + 64):
            low, high = self._arb.lower(), self._arb.upper()
        return (arb(0) if self._nonnegative and low < 0 else low), high

    def _image(self, function: Callable[[arb], arb], nonnegative: bool = False) -> Ball:
        """The ball under a function of flint's. `nonnegative` promises that no value is below zero."""
        with workprec(self._bits):
            return Ball._wrap(function(self._arb), self._bits, nonnegative)

    def _increasing(self, function: Callable[[arb], arb], nonnegative: bool = False) -> Ball:
        """Like `_image`, but tight on wide balls, for a function that never decreases."""
        low, high = self._ends()
        with workprec(self._bits):
            return Ball._wrap(function(low).union(function(high)), self._bits, nonnegative)

    def _apply(self, function: Any) -> Any:
        return function.over(self)

    def _maximum(self, other: Any) -> Any:
        operand = self._operand(other)
        if operand is None:
            return NotImplemented
        (low, high), (other_low, other_high) = self._ends(), operand._ends()
        if high <= other_low:
            return other
        if other_high <= low:
            return self
        bits = max(self._bits, operand._bits)
        with workprec(bits):
            hull = low.max(other_low).union(high.max(other_high))
        return Ball._wrap(hull, bits, self._nonnegative or operand._nonnegative)

    def _compare(self, other: Any, symbol: str, true_signs: set[int]) -> bool:
        operand = self._operand(other)
        if operand is None:
            return NotImplemented  # type: ignore[no-any-return]
        signs = _possible_signs(self._ends(), operand._ends())
        if len(signs) > 1 and not isinstance(other, Scalar | arb):
            # Rounding a rational must not cost the answer, unless the endpoints are too long to write.
            point = rational(read_operand(other))
            with suppress(LimitError):
                signs &= _possible_signs((self.lower, self.upper), (point, point))
        if signs <= true_signs or not signs & true_signs:
            return signs <= true_signs
        raise Undecided(f"cannot tell whether {self} {symbol} {operand}; use more digits")

    def __lt__(self, other: Any) -> bool:
        return self._compare(other, "<", {-1})

    def __le__(self, other: Any) -> bool:
        return self._compare(other, "<=", {-1, 0})

    def __gt__(self, other: Any) -> bool:
        return self._compare(other, ">", {1})

    def __ge__(self, other: Any) -> bool:
        return self._compare(other, ">=", {0, 1})

    def __eq__(self, other: Any) -> bool:
        try:
            return self._compare(other, "==", {0})
        except LimitError:
            raise
        except InputError:  # NaN, or text that is no number
            return False

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(self._arb)

    def _sympy_(self) -> NoReturn:
        # Without this, sympy would take the midpoint as a float.
        raise InputError("a Ball cannot enter a sympy formula; use its .lower and .upper")

    def __reduce__(self) -> tuple[Any, ...]:
        parts = [tuple(map(int, part.man_exp())) for part in (self._arb.mid(), self._arb.rad())]
        return _rebuild, (*parts, self._bits, self._nonnegative)

    def __repr__(self) -> str:
        with workprec(self._bits):
            text = self._arb.str(digits_in(self._bits))
        return text if text.startswith("[") else f"[{text}]"

    def __format__(self, spec: str) -> str:
        """The digits asked for if the whole ball rounds to them, and otherwise a midpoint with its radius."""
        rounding = Rounding.of(spec)
        if rounding is None:
            return format(str(self), spec)
        low, high = rounding.ends(self._arb)
        return laid_out(high, spec) if low == high else with_radius(self._arb, rounding)

    def _repr_latex_(self) -> str:
        shown = map(latex_decimal, repr(self)[1:-1].split("+/-"))
        return "$\\left[" + r" \pm ".join(shown) + "\\right]$"


def refuse_float_base(base: Any) -> None:
    """Python turns a Fraction into a float before it asks the exponent, so this may have been exact."""
    if isinstance(base, float):
        raise InputError("** would round this base to a float; write exp(t * log(base))")


def _possible_signs(first: tuple[Any, Any], second: tuple[Any, Any]) -> set[int]:
    """The signs that x − y can take for x and y between these exact ends."""
    possible = {-1: first[0] < second[1], 0: first[0] <= second[1] and second[0] <= first[1]}
    possible[1] = first[1] > second[0]
    return {sign for sign, holds in possible.items() if holds}


def _divide(top: arb, bottom: arb) -> arb:
    if bottom.is_zero():
        raise DivisionByZero("division by zero")
    if bottom.contains(0):
        raise Undecided("the divisor's enclosure contains zero; use more digits")
    return top / bottom


def _rebuild(mid: tuple[int, int], radius: tuple[int, int], bits: int, nonnegative: bool) -> Ball:
    if not radius[0]:
        return Ball._wrap(arb(mid), bits, nonnegative)
    # flint may round a radius up even when it fits, so offer a hair less, and take that if it lands exactly.
    shift = 2 * _RADIUS_BITS
    ball = arb(mid, ((radius[0] << shift) - 1, radius[1] - shift))
    return Ball._wrap(ball if ball.rad() == arb(radius) else arb(mid, radius), bits, nonnegative)


def to_arb(value: Any, bits: int) -> arb:
    """A flint ball around any concrete number, good to about `bits` bits unless it is already a ball."""
    if isinstance(value, Concrete):
        return value._enclosure(bits)
    if isinstance(value, arb):
        if not value.is_finite():
            raise InputError(f"{value} is not a finite number")
        return value
    exact = to_fmpq(rational(value))
    with workprec(bits):
        return arb(exact)


def enclose(value: Any, digits: int | None = None) -> Ball:
    """A Ball around any concrete number."""
    return value if isinstance(value, Ball) else Ball(value, digits=digits)


def sharpen(evaluate: Callable[[int], arb], bits: int) -> arb:
    """Call `evaluate` inside a growing working precision until `bits` leading bits are certain.

    The value must be non-zero or come out exactly zero: no precision proves that a ball is zero.
    """
    for working in precisions(bits + 32):
        with workprec(working):
            ball = evaluate(working)
        if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
            return ball
    raise LimitError(f"the value is not resolved within the precision limit of {MAX_WORKING_BITS:,} bits")


def refine(evaluate: Callable[[int], arb], digits: int | None = None) -> Ball:
    """Like `sharpen`, for `digits` decimal digits and as a Ball."""
    bits = bits_for(digits)
    return Ball._wrap(sharpen(evaluate, bits), bits)
