"""Holding a recovered model against answers."""

import math
from fractions import Fraction

from exactattn._limits import MAX_DIGITS
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.numbers import Ball, to_arb, to_fraction
from exactattn.oracles import Tokens
from exactattn.oracles.formats import FLOAT_TYPES, relative_error
from exactattn.recovery.answers import Answer
from exactattn.recovery.problem import Problem

_FLOAT_SLACK = 1000  # roundings that floating-point code may accumulate, relative to its terms


def reproduces(model: Attention, tokens: Tokens, answer: Answer) -> bool:
    try:
        return bool(model(tokens) == answer)
    except InputError:  # a wrong candidate may have fractional logits in a rational base
        return False


def plainly_misses(model: Attention, tokens: Tokens, answer: Answer, bits: int) -> bool:
    """Whether the model's output and the answer differ within their leading `bits` bits."""
    return not to_arb(model(tokens), bits).overlaps(to_arb(answer, bits))


def is_compatible(
    model: Attention, error: Fraction, problem: Problem, tokens: Tokens, answer: Answer
) -> bool:
    """False only if no model within `error` of this one, entry by entry, could have given the answer."""
    if problem.is_exact and not error:
        return reproduces(model, tokens, answer)
    read = model._scorer.reader(tokens.runs[-1][0])
    values = [[abs(to_fraction(value)) for value in read(token).values] for token, _ in tokens.runs]
    length = max(sum(map(abs, token)) for token, _ in tokens.runs)
    # |F| is at most `size`, and softmax weights move in sum by at most twice the largest change in a logit.
    size = sum(map(max, zip(*values))) + abs(model.constant) + error * (len(model.heads) * length + 1)
    log_base = 1 if isinstance(model.base, str) else abs(Ball(model.base, digits=30).log()).upper
    slack = error * (len(model.heads) * length + 1) + 2 * size * error * length * (length + 1) * log_base
    rounding = relative_error(problem.precision) * (_FLOAT_SLACK if problem.precision in FLOAT_TYPES else 1)
    slack += rounding * (size + problem.noise) + problem.noise

    digits = min(20 + (math.ceil(size / slack).bit_length() // 3 if slack else 0), MAX_DIGITS)
    predicted = model.oracle(digits)(tokens)
    gap = abs(Ball(answer, digits=digits) - predicted)
    return bool(gap.lower <= slack + abs(predicted) * 2 * relative_error(digits))
