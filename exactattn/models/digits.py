"""Fast evaluation of a rational model on rational tokens, to a number of digits."""

from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb
from gmpy2 import mpq, mpz

from exactattn.arrays.bases import Base
from exactattn.errors import InputError
from exactattn.models.exact import exact_output
from exactattn.models.scoring import Scorer
from exactattn.numbers import precisions, workprec
from exactattn.numbers.ball import sharpen
from exactattn.numbers.convert import dyadic, to_mpq
from exactattn.oracles.formats import round_ball, round_to, significant_bits
from exactattn.oracles.tokens import Run, Token, Tokens

_GUARD_BITS = 64
_LOST_BITS = 16  # of a weight, in the exponential
_LARGEST_EXPONENT = 4096


class _Response(NamedTuple):
    """The output on `context` followed by m copies of `query`: level + Σ_h pull_h / (mass_h + m).

    It is a fast path in fixed point. Outputs count units of 2^−places, and `error` bounds their error.
    """

    context: list[Run]
    query: Token
    places: int
    level: mpz
    terms: list[tuple[mpz, mpz]]  # (pull, mass)
    error: mpz


class DigitsEvaluator:
    """Outputs as Fractions of a given relative accuracy.

    Inputs that differ only in how often the query repeats share their exponentials.
    """

    def __init__(self, scorer: Scorer, base: Base, constant: Fraction, digits: int) -> None:
        self._scorer, self._base, self._constant, self._digits = scorer, base, constant, digits
        self._bits = significant_bits(digits)
        self._working = self._bits + _GUARD_BITS  # also the binary places of a mass
        self._latest: _Response | None = None

    def __call__(self, tokens: Tokens) -> Any:
        *context, (query, repeats) = tokens.runs
        response = self._latest
        if response is None or response.query is not query or not _same(response.context, context):
            self._latest = response = self._response(context, query)
        if response is not None:
            total, m = response.level, mpz(repeats) << self._working
            for pull, mass in response.terms:
                total += pull // (mass + m)
            excess = total.bit_length() - self._bits
            if excess > response.error.bit_length() + 2:
                return dyadic(
                    int(((total >> (excess - 1)) + 1) >> 1), excess - response.places, "this answer"
                )
        for bits in precisions(self._working, most=4 * self._working):
            with workprec(bits):
                ball = self._enclosure(tokens)
            if ball.rel_accuracy_bits() > self._bits:
                return round_ball(ball, self._bits)
        return round_to(self._after_cancellation(tokens), self._digits)

    def _response(self, context: list[Run], query: Token) -> _Response | None:
        """None if a logit is too large for fixed point."""
        read, bits = self._scorer.reader(query), self._working
        scored, level = (
            [(read(token), count) for token, count in context],
            sum(read.own.values, to_mpq(self._constant)),
        )
        size = level or next((scores.values[0] for scores, _ in scored if scores.values), level)
        places = max(0, bits + size.denominator.bit_length() - size.numerator.bit_length())
        terms, reach = [], mpz(0)
        with workprec(bits):
            log_base = None if isinstance(self._base, str) else _ball(self._base).log()
            for h, (own_logit, own_value) in enumerate(zip(*read.own)):
                pull = mass = mpz(0)
                for (logits, values), count in scored:
                    logit, value = _ball(logits[h] - own_logit), values[h] - own_value
                    ball = (logit if log_base is None else logit * log_base).exp()
                    if ball.rel_accuracy_bits() < bits - _LOST_BITS:
                        return None
                    mantissa, exponent = map(int, ball.mid().man_exp())
                    if exponent > _LARGEST_EXPONENT:
                        return None
                    shift = exponent + bits
                    weight = mpz(mantissa << shift if shift >= 0 else mantissa >> -shift) * count
                    scaled = (value.numerator << places) // value.denominator
                    pull, mass, reach = pull + weight * scaled, mass + weight, reach + abs(scaled)
                terms.append((pull, mass))
        # Errors in the weights move a head's output by at most twice their share of its largest value.
        share = (4 << _LOST_BITS) + 2 * sum(count for _, count in context)
        error = (reach * share >> bits) + 3 * len(terms) + 2
        return _Response(
            context, query, places, (level.numerator << places) // level.denominator, terms, error
        )

    def _enclosure(self, tokens: Tokens) -> arb:
        read = self._scorer.reader(tokens.runs[-1][0])
        scored = [(read(token), count) for token, count in tokens.runs]
        log_base = 1 if isinstance(self._base, str) else _ball(self._base).log()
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


def _same(first: list[Run], second: list[Run]) -> bool:
    """Identity of the tokens, since comparing them would build their Fractions."""
    if len(first) != len(second):
        return False
    for (a, m), (b, n) in zip(first, second):  # noqa: SIM110  (a generator here costs a tenth of a query)
        if a is not b or m != n:
            return False
    return True
