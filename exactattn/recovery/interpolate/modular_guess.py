"""Guessing a probe's poles from its answers modulo a prime.

In a rational base the answers run to many thousands of digits, while the logits and values are short. So it
is much cheaper to interpolate and factor their residues, and then check the guess exactly.
"""

import math
from collections.abc import Sequence

from flint import fmpq, fmpz_mod_poly_ctx

from exactattn.algebra import rational_from_residue
from exactattn.numbers import to_fmpq
from exactattn.recovery.interpolate.arithmetic import Pole
from exactattn.recovery.interpolate.moments import difference_rows

_PRIME = 2**255 - 19
_BABY_STEPS = 2048


class ModularGuesser:
    def __init__(self, base: fmpq) -> None:
        self._ring, self._base = fmpz_mod_poly_ctx(_PRIME), base
        self._logarithms: dict[int, int] = {}

    def poles(self, responses: Sequence[fmpq]) -> list[Pole] | None:
        """Poles that give exactly these responses, or None. By Lemma 4.2 no other poles do."""
        try:
            guess = self._guess(responses)
        except ValueError:  # a residue has no inverse
            return None
        return guess if guess and self._reproduces(guess, responses) else None

    def _guess(self, responses: Sequence[fmpq]) -> list[Pole] | None:
        samples, residues = len(responses), list(map(_residue, responses))
        moments = [sum(a * b for a, b in zip(row, residues)) % _PRIME for row in difference_rows(samples)]
        denominator = self._ring.minpoly(moments)
        order = denominator.degree()
        if not 0 < order <= samples // 2 or len(roots := denominator.roots()) < order:
            return None
        numerator = (denominator * self._ring([*moments[order - 1 :: -1]])).right_shift(order)
        slope = denominator.derivative()
        # base^logit divides into the answers' denominators, so their length bounds the logits.
        reach = max(response.height_bits() for response in responses) // (self._base.height_bits() - 1) + 64
        poles = []
        for root, _ in roots:
            ratio = int(root) + 1
            value = int(numerator(root)) * math.prod(range(ratio + 1, ratio + samples + 1))
            value *= pow(int(slope(root)) * ratio * math.factorial(samples - 1), -1, _PRIME)
            logit, short = self._logarithm(ratio, reach), rational_from_residue(value % _PRIME, _PRIME)
            if logit is None or short is None:
                return None
            poles.append(Pole(fmpq(logit), to_fmpq(short)))
        return poles

    def _logarithm(self, residue: int, reach: int) -> int | None:
        """An exponent of about ±reach at most with base^exponent ≡ residue, by baby and giant steps."""
        base = _residue(self._base)
        if not self._logarithms:
            power = 1
            for exponent in range(_BABY_STEPS):
                self._logarithms.setdefault(power, exponent)
                power = power * base % _PRIME
        strides, back = reach // _BABY_STEPS + 1, pow(base, -_BABY_STEPS, _PRIME)
        residue = residue * pow(base, strides * _BABY_STEPS, _PRIME) % _PRIME
        for stride in range(-strides, strides + 1):
            if residue in self._logarithms:
                return stride * _BABY_STEPS + self._logarithms[residue]
            residue = residue * back % _PRIME
        return None

    def _reproduces(self, poles: Sequence[Pole], responses: Sequence[fmpq]) -> bool:
        ratios = [self._base ** int(pole.logit) for pole in poles]
        for m, response in enumerate(responses, 1):
            top, bottom = -response.p, response.q  # Cross-multiplying avoids a gcd of long numbers.
            for pole, ratio in zip(poles, ratios):
                below = pole.value.q * (m * ratio.q + ratio.p)
                top, bottom = top * below + pole.value.p * ratio.p * bottom, bottom * below
            if top:
                return False
        return True


def _residue(value: fmpq) -> int:
    return int(value.p % _PRIME) * pow(int(value.q % _PRIME), -1, _PRIME) % _PRIME
