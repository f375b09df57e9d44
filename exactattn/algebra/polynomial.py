"""Polynomials in one variable with rational coefficients."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

from flint import fmpq_poly, fmpz

from exactattn._limits import check_bits, whole
from exactattn.algebra.limits import MAX_DEGREE, check_division, check_size, height
from exactattn.arrays import Array
from exactattn.errors import DivisionByZero, InputError
from exactattn.numbers import rational, scalar, to_fmpq, to_fraction, to_text, vector
from exactattn.numbers.convert import height_bits, to_latex
from exactattn.numbers.printing import sympy_number
from exactattn.numbers.reading import NotRational

if TYPE_CHECKING:
    from exactattn.algebra.rational_function import RationalFunction


class Polynomial:
    """c₀ + c₁t + c₂t² + …, from its coefficients with the constant first. Immutable and exact.

    It has `+ - * ** // % divmod`, and `/` gives a RationalFunction unless the divisor is a number. Call it
    on a rational for a Fraction, on a Ball for an enclosure, or on a Polynomial to compose the two.

    >>> t = Polynomial([0, 1])
    >>> p = (t + 2) ** 2 * (t - "1/3")
    >>> print(p)
    t^3 + 11/3*t^2 + 8/3*t - 4/3
    >>> p("0.1")
    Fraction(-1029, 1000)
    """

    _ratio: ClassVar[type[RationalFunction]]  # which is built on this class, and fills it in

    __slots__ = ("_poly",)
    _poly: fmpq_poly
    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to the reflected operators

    def __new__(cls, coefficients: Any) -> Polynomial:
        if isinstance(coefficients, Polynomial):
            return coefficients
        if isinstance(coefficients, fmpq_poly):
            return cls._wrap(fmpq_poly(coefficients))
        entries = vector(coefficients, "coefficients")
        check_size(len(entries) - 1, 0, "the polynomial")
        common, longest = fmpz(1), max((entry.numerator.bit_length() for entry in entries), default=0)
        for entry in entries:
            common = common.lcm(entry.denominator)
            check_size(len(entries) - 1, longest + common.bit_length() - 1, "the polynomial")
        return cls._wrap(fmpq_poly([to_fmpq(entry) for entry in entries]))

    @classmethod
    def _wrap(cls, poly: fmpq_poly) -> Polynomial:
        check_size(poly.degree(), height(poly), "the polynomial")
        self = object.__new__(cls)
        self._poly = poly
        return self

    @classmethod
    def from_roots(cls, roots: Iterable[Any]) -> Polynomial:
        """The monic polynomial Π (t − r)."""
        given = vector(roots, "roots")
        check_size(len(given), sum(height_bits(root) + 1 for root in given), "the polynomial")
        product = fmpq_poly([1])
        for root in given:
            product *= fmpq_poly([to_fmpq(-root), to_fmpq(1)])
        return cls._wrap(product)

    @property
    def coefficients(self) -> Array:
        """From the constant up to the leading coefficient; empty for the zero polynomial."""
        return Array.of([self.degree + 1], map(to_fraction, self._poly.coeffs()))

    @property
    def degree(self) -> int:
        """−1 for the zero polynomial."""
        return int(self._poly.degree())

    def derivative(self) -> Polynomial:
        """d/dt."""
        return Polynomial._wrap(self._poly.derivative())

    def gcd(self, other: Any) -> Polynomial:
        """The monic greatest common divisor; zero only if both are zero."""
        return Polynomial._wrap(self._poly.gcd(as_polynomial(other, "the other polynomial")._poly))

    def to_sympy(self) -> Any:
        """An expression in the sympy symbol t."""
        import sympy

        t = sympy.Symbol("t")
        return sympy.Add(*[sympy_number(c) * t**k for k, c in enumerate(self.coefficients)])

    def __call__(self, point: Any) -> Any:
        x = point if isinstance(point, Polynomial) else scalar(point, "the point")
        if isinstance(x, Fraction):
            check_bits(self.degree * height_bits(x) + height(self._poly), "the value")
            return to_fraction(self._poly(to_fmpq(x)))
        if isinstance(x, Polynomial):
            bits = self.degree * _growth(x._poly) + height(self._poly)
            check_size(max(self.degree, 0) * x.degree, bits, "the composition")
            return Polynomial._wrap(self._poly(x._poly))
        total: Any = Fraction(0)
        for coefficient in reversed(self.coefficients):
            total = total * x + coefficient
        return total

    def __add__(self, other: Any) -> Polynomial:
        return self._combine(other, lambda a, b: a + b)

    def __sub__(self, other: Any) -> Polynomial:
        return self._combine(other, lambda a, b: a - b)

    def __rsub__(self, other: Any) -> Polynomial:
        return self._combine(other, lambda a, b: b - a)

    def __mul__(self, other: Any) -> Polynomial:
        return self._combine(other, lambda a, b: a * b, degree=sum)

    __radd__ = __add__
    __rmul__ = __mul__

    def _combine(
        self,
        other: Any,
        operation: Callable[[fmpq_poly, fmpq_poly], fmpq_poly],
        degree: Callable[[Iterable[int]], int] = max,
    ) -> Polynomial:
        given = operand(other)
        if given is None:
            return NotImplemented  # type: ignore[no-any-return]
        check_size(
            degree((self.degree, given.degree)), height(self._poly) + height(given._poly), "the result"
        )
        return Polynomial._wrap(operation(self._poly, given._poly))

    def __truediv__(self, other: Any) -> Any:
        given = operand(other)
        if given is None:
            return NotImplemented
        if isinstance(other, Polynomial):
            return Polynomial._ratio(self, given)
        if not given:
            raise DivisionByZero("division by zero")
        return self * (1 / given.coefficients[0])

    def __rtruediv__(self, other: Any) -> Any:
        given = operand(other)
        return NotImplemented if given is None else Polynomial._ratio(given, self)

    def __divmod__(self, other: Any) -> tuple[Polynomial, Polynomial]:
        divisor = as_polynomial(other, "the divisor")
        if not divisor:
            raise DivisionByZero("division by the zero polynomial")
        check_division(self._poly, divisor._poly)
        quotient, remainder = divmod(self._poly, divisor._poly)
        return Polynomial._wrap(quotient), Polynomial._wrap(remainder)

    def __floordiv__(self, other: Any) -> Polynomial:
        return self.__divmod__(other)[0]

    def __mod__(self, other: Any) -> Polynomial:
        return self.__divmod__(other)[1]

    def __pow__(self, exponent: int) -> Polynomial:
        power = whole(exponent, "the exponent of a polynomial", most=MAX_DEGREE)
        check_size(self.degree * power, _growth(self._poly) * power, "the power")
        return Polynomial._wrap(self._poly**power)

    def __neg__(self) -> Polynomial:
        return Polynomial._wrap(-self._poly)

    def __bool__(self) -> bool:
        return self.degree >= 0

    def __eq__(self, other: object) -> bool:
        try:
            given = None if isinstance(other, str) else operand(other)
        except InputError:
            return False
        return NotImplemented if given is None else bool(self._poly == given._poly)

    def __hash__(self) -> int:
        # A constant equals its number, so it must hash like it.
        return hash(self.coefficients if self.degree > 0 else to_fraction(self._poly[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, ([int(c) for c in self._poly.numer().coeffs()], int(self._poly.denom()))

    def __repr__(self) -> str:
        texts = map(to_text, self.coefficients)
        return f"Polynomial([{', '.join(c if '/' not in c and len(c) < 100 else repr(c) for c in texts)}])"

    def __str__(self) -> str:
        return self._written(to_text, "*", "t^{}")

    def _latex(self) -> str:
        return self._written(to_latex, " ", "t^{{{}}}")

    def _repr_latex_(self) -> str:
        return f"${self._latex()}$"

    def _written(self, number: Callable[[Fraction], str], times: str, power: str) -> str:
        terms = []
        for k, c in reversed(list(enumerate(self.coefficients))):
            monomial = "t" if k == 1 else power.format(k)
            if k and abs(c) == 1:
                terms.append(monomial if c > 0 else f"-{monomial}")
            elif c:
                terms.append(number(c) + times + monomial if k else number(c))
        return joined(terms)

    def _grouped(self) -> str:
        """As text that can stand on either side of `*` or `/`, or before `^`."""
        text = str(self)
        return text if text == "t" or text.isdigit() else f"({text})"


def joined(terms: Iterable[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ") or "0"


def operand(value: Any) -> Polynomial | None:
    """A polynomial or a rational as a Polynomial; None for any other type."""
    if isinstance(value, Polynomial):
        return value
    try:
        return Polynomial([rational(value)])
    except NotRational:
        return None


def as_polynomial(value: Any, name: str) -> Polynomial:
    """A Polynomial from one, from its coefficients, or from a constant."""
    if isinstance(value, Polynomial | fmpq_poly) or (
        isinstance(value, Iterable) and not isinstance(value, str)
    ):
        return Polynomial(value)
    return Polynomial([rational(value, f"{name} (a Polynomial, a list of coefficients or a constant)")])


def _growth(poly: fmpq_poly) -> int:
    """The most bits that multiplying by `poly` adds to a coefficient."""
    return int(max(sum(map(abs, poly.numer().coeffs()), fmpz(0)), poly.denom()).bit_length())


def _rebuild(numerators: list[int], denominator: int) -> Polynomial:
    return Polynomial._wrap(fmpq_poly(numerators, denominator))
