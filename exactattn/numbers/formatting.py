"""`format(x, ".4f")` for numbers known through enclosures. Every digit shown is correctly rounded."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_EVEN, ROUND_UP, Context, Decimal, localcontext
from typing import NamedTuple

from flint import arb

from exactattn._limits import MAX_DIGITS, whole
from exactattn.errors import LimitError
from exactattn.numbers.precision import bits_for, workprec

EXACT = Context(MAX_PREC, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX)
_ENDING = re.compile(r"(?:\.([0-9]+))?([eEfFgG%]?)$")
_SPARE_DIGITS = 8
_FLOAT_DIGITS, _FLOAT_EXPONENT = 14, 300  # what passes through a float unharmed


class Rounding(NamedTuple):
    """What a format specification keeps: `precision` places, or significant digits for "e" and "g"."""

    precision: int
    kind: str

    @classmethod
    def of(cls, spec: str) -> "Rounding | None":
        """None if the specification names neither a precision nor a notation."""
        precision, kind = _ENDING.search(spec).groups()  # type: ignore[union-attr]
        if not precision and not kind:
            return None
        format(0.0, spec.replace(f".{precision}", ".0"))  # A bad specification fails as it does for a float.
        return cls(whole(int(precision or 6), "the precision", most=MAX_DIGITS), kind.lower() or "g")

    def digits(self, ball: arb) -> int:
        """Enough significant digits of a number in `ball` to leave at most two neighbouring roundings."""
        before_point = max(end.adjusted() for end in _ends(ball, 3)) if self.kind in "f%" else 0
        return whole(max(before_point, 0) + self.precision + _SPARE_DIGITS, "the digits", most=MAX_DIGITS)

    def ends(self, ball: arb) -> tuple[Decimal, Decimal]:
        """The least and the greatest rounding of the numbers in `ball`."""
        low, high = _ends(ball, self.digits(ball) + ball.bits())
        return self.apply(low), self.apply(high)

    def apply(self, value: Decimal) -> Decimal:
        with localcontext(EXACT):
            if self.kind == "%":
                return Decimal(f"{value:.{self.precision + 2}f}")
            return Decimal(f"{value:.{self.precision}{self.kind}}")


def _ends(ball: arb, digits: int) -> tuple[Decimal, Decimal]:
    with workprec(bits_for(1) + 4 * digits):
        mid, radius, exponent = ball.mid_rad_10exp(digits)
    if abs(exponent) > MAX_EMAX // 2:
        raise LimitError("this number's exponent is past the limit for a format; print its .ball() instead")
    return Decimal(f"{mid - radius}e{exponent}"), Decimal(f"{mid + radius}e{exponent}")


def laid_out(rounded: Decimal, spec: str) -> str:
    """As a float would print, wherever a float can hold the digits."""
    if len(rounded.as_tuple().digits) <= _FLOAT_DIGITS and abs(rounded.adjusted()) < _FLOAT_EXPONENT:
        return format(float(rounded), spec)
    with localcontext(capitals=0):
        return format(rounded, spec)


def with_radius(ball: arb, rounding: Rounding) -> str:
    """The midpoint, rounded as asked, with a radius that also covers that rounding."""
    mid = rounding.ends(ball.mid())[0]
    upward = Context(prec=3, rounding=ROUND_UP, Emax=MAX_EMAX, Emin=MIN_EMIN)
    radius = max(upward.subtract(end, mid).copy_abs() for end in _ends(ball, rounding.digits(ball)))
    spread = f"{radius.scaleb(2, upward):g}%" if rounding.kind == "%" else f"{radius:g}"
    return f"[{laid_out(mid, f'.{rounding.precision}{rounding.kind}')} +/- {spread}]"
