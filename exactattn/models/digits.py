"""Fast evaluation of a rational model on rational tokens, to a number of digits."""

from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb
from gmpy2 import mpq

from exactattn.arrays.bases import Base
from exactattn.errors import InputError
from exactattn.models.exact import exact_output
from exactattn.models.scoring import Scorer
from exactattn.numbers import precisions, to_fmpq, workprec
from exactattn.numbers.ball import sharpen
from exactattn.numbers.convert import to_mpq
from exactattn.oracles.formats import round_ball, round_to, significant_bits
from exactattn.oracles.tokens import Run, Token, Tokens

_GUARD_BITS = 40
_ZERO = arb(0)


class _Response(NamedTuple):
    """The output on `context` followed by m copies of `query`: level + Σ_h pull_h / (mass_h + m)."""

    context: list[Run]
    query: Token
    level: arb
    terms: list[tuple[arb, arb]]  # (pull, mass)

    def at(self, repeats: int) -> arb:
        total, m = self.level, arb(repeats)
        for pull, mass in self.terms:
            total += pull / (mass + m)
        return total


class DigitsEvaluator:
    """Outputs as Fractions of a given relative accuracy.

    Inputs that differ only in how often the query repeats share their exponentials.
    """

    def __init__(self, scorer: Scorer, base: Base, constant: Fraction, digits: int) -> None:
        self._scorer, self._base, self._constant, self._digits = scorer, base, constant, digits
        self._bits = significant_bits(digits)
        first = self._bits + _GUARD_BITS
        self._precisions = tuple(precisions(first, most=4 * first))
        self._latest: _Response | None = None

    def __call__(self, tokens: Tokens) -> Any:
        *context, (query, repeats) = tokens.runs
        response = self._latest
        for bits in self._precisions:
            with workprec(bits):
                if response is None or response.query is not query or not _same(response.context, context):
                    self._latest = response = self._response(context, query)
                total = response.at(repeats)
            if total.rel_accuracy_bits() > self._bits:
                return round_ball(total, self._bits)
            response = None
        return round_to(self._after_cancellation(tokens), self._digits)

    def _after_cancellation(self, tokens: Tokens) -> Any:
        """Only exact arithmetic can show that the output is zero."""
        in_base_e = exact_output(self._scorer, tokens, "e", self._constant)
        if self._base == "e" or isinstance(in_base_e, Fraction):  # What cancels in base e does in any base.
            return in_base_e
        with suppress(InputError):  # unless the logits are fractional or huge
            return exact_output(self._scorer, tokens, self._base, self._constant)
        *context, (query, repeats) = tokens.runs
        return sharpen(lambda _: self._response(context, query).at(repeats), self._bits + 1)

    def _response(self, context: list[Run], query: Token) -> _Response:
        read = self._scorer.reader(query)
        scored = [(read(token), count) for token, count in context]
        log_base, terms = None if isinstance(self._base, str) else arb(to_fmpq(self._base)).log(), []
        for h, (own_logit, own_value) in enumerate(zip(*read.own)):
            pull = mass = _ZERO
            for (logits, values), count in scored:
                logit = _ball(logits[h] - own_logit)
                weight = (logit if log_base is None else logit * log_base).exp() * count
                pull += weight * _ball(values[h] - own_value)
                mass += weight
            terms.append((pull, mass))
        return _Response(context, query, _ball(sum(read.own.values, to_mpq(self._constant))), terms)


def _ball(value: mpq) -> arb:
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
