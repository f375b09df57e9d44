"""Fast exact evaluation of a rational model on rational tokens."""

from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from exactattn._limits import check_bits
from exactattn.arrays.bases import Base, integer_exponent
from exactattn.models.scoring import Scorer
from exactattn.numbers import to_fraction
from exactattn.numbers.convert import height_bits, to_mpq
from exactattn.numbers.expnumber import Ratio, from_ratios
from exactattn.numbers.expsums import ONE, collect
from exactattn.oracles.tokens import Tokens


def exact_output(scorer: Scorer, tokens: Tokens, base: Base, constant: Fraction) -> Any:
    read = scorer.reader(tokens.runs[-1][0])
    scored = [(read(token), mpq(count)) for token, count in tokens.runs]
    ratios: list[Ratio] = [
        (
            collect([(scores.logits[h], count) for scores, count in scored]),
            collect([(scores.logits[h], count * scores.values[h]) for scores, count in scored]),
        )
        for h in range(len(read.own.logits))
    ]
    if isinstance(base, str):
        return from_ratios([*ratios, (ONE, collect([(mpq(0), to_mpq(constant))]))])
    return _in_rational_base(ratios, base, constant)


def _in_rational_base(ratios: list[Ratio], base: Fraction, constant: Fraction) -> Fraction:
    exponents = [{s: integer_exponent(base, s - bottom[-1][0]) for s, _ in bottom} for bottom, _ in ratios]
    spread = sum(max(powers.values()) for powers in exponents)
    check_bits(spread * (height_bits(base) - 1), "the exact output")
    radix, total = to_mpq(base), to_mpq(constant)
    for (bottom, top), powers in zip(ratios, exponents):
        weight = mass = mpq(0)
        values = dict(top)
        for logit, count in bottom:
            power = radix ** powers[logit]
            weight += count * power
            mass += values.get(logit, 0) * power
        total += mass / weight
    return to_fraction(total)
