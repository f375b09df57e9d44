"""Laws that every attention model obeys, whatever its heads. A broken one names what the oracle does."""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from exactattn.errors import RecoveryError
from exactattn.numbers import enclose, scalar
from exactattn.oracles import Tokens
from exactattn.oracles.formats import relative_error
from exactattn.recovery.problem import Problem

_PLAIN_SHARE = 1 / 200  # A gap counts only if no rounding, even an undeclared one, is likely to explain it.
_TRIALS = 2
_SHORT = Fraction(1, 2**40)

Token = list[Fraction]


class BrokenLaw(RecoveryError):
    """The oracle is plainly not attention."""


def examine(oracle: Callable[[Tokens], Any], problem: Problem) -> None:
    """Ask about thirty short queries of an oracle on which recovery is failing, and raise what they show."""
    draws, examiner = random.Random(f"laws {problem.seed}"), _Examiner(oracle, problem)
    unit = Fraction(1, 1 if problem.in_rationals else 4 << (problem.dim.bit_length() // 2))
    while problem.max_token is not None and 16 * unit > problem.max_token:
        unit /= 2
    for _ in range(_TRIALS):
        columns = [draws.sample((-4, -3, -2, -1, 1, 2, 3, 4), 3) for _ in range(problem.dim)]
        a, b, q = ([entry * unit for entry in token] for token in zip(*columns))
        try:
            finding = next(examiner.findings(a, b, q), None)
        except Exception:  # The failure that led here is still the better thing to report.
            return
        if finding:
            raise BrokenLaw(f"the oracle is not attention of the kind recovered here: {finding}") from None


class _Examiner:
    def __init__(self, oracle: Callable[[Tokens], Any], problem: Problem) -> None:
        self._oracle, self._noise = oracle, float(min(problem.noise, Fraction(10**300)))
        self._share = max(_PLAIN_SHARE, 100 * float(relative_error(problem.precision)))

    def findings(self, a: Token, b: Token, q: Token) -> Iterator[str]:
        """The most telling first."""
        ask, usual = self._ask, self._ask(a, b, q)
        opposite, once, twice, four_times = (ask(_times(factor, q)) for factor in (-1, 1, 2, 4))
        size = max(abs(usual), abs(once))

        def differ(first: float, second: float, size: float = size) -> bool:
            return abs(first - second) > self._share * max(abs(first), abs(second), size) + 8 * self._noise

        if differ(usual, ask(a, b, q)):
            yield "one input gave two different answers, so it has dropout, or noise that was not declared"
        if differ(usual, ask(b, a, q)):
            yield "swapping two keys changes its answer, so it uses positions, such as rotary ones"
        if differ(once, ask(q, q)):
            yield (
                "repeating a lone token changes its answer, so its weights do not add up to 1, "
                "as with a sink, or with sigmoid or linear attention"
            )
        bends = differ(four_times - twice, 2 * (twice - once))
        if bends or differ(once - opposite, 2 * (twice - once)):
            # Along one ray, a norm adds a constant to the answers, where a ReLU adds none.
            if not bends and differ(2 * once - twice, 2 * opposite - ask(_times(-2, q))):
                yield "scaling a lone token does not scale its answer, so it has a norm in front"
            yield "its answer to a lone token is not linear in the token, so it has a norm or an activation"

        def lead(scale: Fraction) -> float:
            """On short tokens the weights are nearly equal, so this tends to zero."""
            first, second = _times(scale, a), _times(scale, q)
            return (ask(first, second) - ask(second, first)) / float(scale)

        if not self._noise and differ(gap := lead(_SHORT), 0) and not differ(gap, lead(3 * _SHORT), 0):
            yield "it favours the last token even when all logits are tiny, as a residual connection does"

    def _ask(self, *tokens: Token) -> float:
        answer = self._oracle(Tokens.of(tokens))
        return float(enclose(scalar(answer.item() if hasattr(answer, "item") else answer), 20))


def _times(factor: int | Fraction, token: Token) -> Token:
    return [factor * entry for entry in token]
