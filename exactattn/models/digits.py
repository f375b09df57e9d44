"""Fast evaluation of a rational model on rational tokens, to a number of digits."""

from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb
from gmpy2 import mpq, mpz

from exactattn.arrays.bases import Base
from exactattn.errors import InputError
from exactattn.models.exact import exact_output
from exactattn.models.scoring import Reader, Scorer
from exactattn.numbers import precisions, workprec
from exactattn.numbers.ball import sharpen
from exactattn.numbers.convert import dyadic, to_mpq
from exactattn.oracles.formats import round_ball, round_to, significant_bits
from exactattn.oracles.tokens import Run, Token, Tokens

_GUARD_BITS = 40
_LOST_BITS = 16  # of a weight, in the exponential
_LARGEST_EXPONENT = 4096
_ZERO = mpz(0)


class _Response(NamedTuple):
    """The output on `context` followed by m copies of `query`: level + Σ_h pull_h / (mass_h + m).

    It is a fast path in fixed point. Outputs count units of 2^−places, and their error is below 2^error_bits.
    """

    context: tuple[Run, ...]
    query: Token
    places: int
    level: mpz
    terms: list[tuple[mpz, mpz]]  # (pull, mass)
    error_bits: int


class _Units(NamedTuple):
    """What all inputs with one query token share."""

    read: Reader
    level: mpq  # the output on the query alone
    logits: list[arb]  # from the reader's numerators to logits in base e
    values: list[mpz]  # the denominators of its values


class DigitsEvaluator:
    """Outputs as Fractions of a given relative accuracy.

    Inputs that differ only in how often the query repeats share their exponentials.
    """

    def __init__(self, scorer: Scorer, base: Base, constant: Fraction, digits: int) -> None:
        self._scorer, self._base, self._constant, self._digits = scorer, base, constant, digits
        self._bits = significant_bits(digits)
        self._working = self._bits + _GUARD_BITS  # also the binary places of a mass
        self._one = mpz(1) << self._working
        self._latest: _Response | None = None
        self._units: _Units | None = None

    def __call__(self, tokens: Tokens) -> Any:
        runs, response = tokens.runs, self._latest
        query, repeats = runs[-1]
        if response is None or response.query is not query or not _starts_with(runs, response.context):
            self._latest = response = self._response(runs[:-1], query)
        if response is not None:
            _, _, places, total, terms, error_bits = response
            m = self._one * repeats
            for pull, mass in terms:
                total += pull // (mass + m)
            excess = total.bit_length() - self._bits
            if excess > error_bits + 2:
                return dyadic(((total >> (excess - 1)) + 1) >> 1, excess - places, "this answer")
        for bits in precisions(self._working, most=4 * self._working):
            with workprec(bits):
                ball = self._enclosure(tokens)
            if ball.rel_accuracy_bits() > self._bits:
                return round_ball(ball, self._bits)
        return round_to(self._after_cancellation(tokens), self._digits)

    def _response(self, context: tuple[Run, ...], query: Token) -> _Response | None:
        """None if a logit is too large for fixed point."""
        read, bits = self._scorer.reader(query), self._working
        units = self._units
        if units is None or units.read is not read:
            self._units = units = self._units_of(read)
        (_, level, logit_units, value_units), heads = units, len(read.own.values)
        size = level or (read(context[0][0]).values[0] if context and heads else level)
        places = max(0, bits + size.denominator.bit_length() - size.numerator.bit_length())
        pulls, masses, reach, share = [_ZERO] * heads, [_ZERO] * heads, _ZERO, 4 << _LOST_BITS
        with workprec(bits):
            for token, count in context:
                tops, scale = read.from_query(token)
                part, divisor = arb(scale), mpz(scale)
                for h in range(heads):
                    ball = (logit_units[h] * tops[h] / part).exp()
                    if ball.rel_accuracy_bits() < bits - _LOST_BITS:
                        return None
                    mantissa, exponent = ball.mid().man_exp()
                    shift = int(exponent) + bits
                    if abs(shift) > _LARGEST_EXPONENT + bits:
                        return None
                    weight = mpz(int(mantissa)) * count
                    weight = weight << shift if shift >= 0 else weight >> -shift
                    value = (mpz(int(tops[heads + h])) << places) // (value_units[h] * divisor)
                    pulls[h] += weight * value
                    masses[h] += weight
                    reach += abs(value)
                share += 2 * count
        # Errors in the weights move a head's output by at most twice their share of its largest value.
        error = (reach * share >> bits) + 3 * heads + 2
        fixed_level = (level.numerator << places) // level.denominator
        return _Response(context, query, places, fixed_level, list(zip(pulls, masses)), error.bit_length())

    def _units_of(self, read: Reader) -> _Units:
        heads = len(read.own.values)
        with workprec(self._working):
            log_base = self._log_base()
            logits = [log_base / bottom for bottom in read.denominators[:heads]]
        level = sum(read.own.values, to_mpq(self._constant))
        return _Units(read, level, logits, list(map(mpz, read.denominators[heads:])))

    def _log_base(self) -> arb:
        return arb(1) if isinstance(self._base, str) else _ball(self._base).log()

    def _enclosure(self, tokens: Tokens) -> arb:
        read = self._scorer.reader(tokens.runs[-1][0])
        scored = [(read(token), count) for token, count in tokens.runs]
        log_base = self._log_base()
        total = _ball(sum(read.own.values, to_mpq(self._constant)))
        for h, (own_logit, own_value) in enumerate(zip(*read.own)):
            pull = mass = arb(0)
            for (logits, values), count in scored:
                weight = (_ball(logits[h] - own_logit) * log_base).exp() * count
                pull, mass = pull + weight * _ball(values[h] - own_value), mass + weight
            total += pull / mass
        return total

    def _after_cancellation(self, tokens: Tokens) -> Any:
        """Only exact arithmetic can show that the output is zero."""
        in_base_e = exact_output(self._scorer, tokens, "e", self._constant)
        if self._base == "e" or isinstance(in_base_e, Fraction):  # What cancels in base e does in any base.
            return in_base_e
        with suppress(InputError):  # unless the logits are fractional or huge
            return exact_output(self._scorer, tokens, self._base, self._constant)
        return sharpen(lambda _: self._enclosure(tokens), self._bits + 1)


def _ball(value: mpq | Fraction) -> arb:
    """Quicker than through an fmpq, which would take the gcd again."""
    return arb(int(value.numerator)) / int(value.denominator)


def _starts_with(runs: tuple[Run, ...], context: tuple[Run, ...]) -> bool:
    """Whether `runs` is `context` and one more. It goes by identity, as comparing tokens builds Fractions."""
    if len(runs) == 2 and len(context) == 1:  # A generator would cost a tenth of a probe's query.
        (a, m), (b, n) = runs[0], context[0]
        return a is b and m == n
    return len(runs) == len(context) + 1 and all(a is b and m == n for (a, m), (b, n) in zip(runs, context))
