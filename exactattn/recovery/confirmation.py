"""Further queries that a recovered model is held against, where its own answers leave none to spare."""

import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

from exactattn.oracles import Oracle, Tokens
from exactattn.recovery.answers import Answer, ask, read_answer
from exactattn.recovery.problem import Problem

# The size of W is unknown, and only logits of moderate size show it. So the keys lie this far from the query.
_SPREADS = (Fraction(1), Fraction(1, 16), Fraction(8), Fraction(1, 1024))


def confirming_inputs(problem: Problem, count: int) -> Iterator[Tokens]:
    """Inputs unlike the schedule's: new queries, several keys, and some inputs longer than any it asks.

    Stored query files hold them, so a change to any draw here needs a new version of that format.
    """
    draws = random.Random(f"confirm {problem.seed}")
    # Few enough bits to be exact in every float format; integers where a rational base needs them.
    reach, denominator = (5, 1) if problem.in_rationals else (1024, 1024 << (problem.dim.bit_length() // 2))
    while problem.max_token is not None and (1 + max(_SPREADS)) * reach > problem.max_token * denominator:
        denominator *= 2

    def near(centre: list[Fraction], spread: Any, first: int) -> list[Fraction]:
        steps = [first, *(draws.randint(-reach, reach) for _ in centre[1:])]
        return [entry + Fraction(step * spread, denominator) for entry, step in zip(centre, steps)]

    # First entries are distinct and not zero, so that no input tells nothing, even in dimension 1.
    steps = [step for step in range(-reach, reach + 1) if step]
    firsts = draws.sample(steps, len(steps))
    for number in range(count):
        length = 2 * problem.heads + 3 - number % (2 * problem.heads + 1)
        spread = 1 if problem.in_rationals else _SPREADS[number % len(_SPREADS)]
        query = near([Fraction(0)] * problem.dim, 1, firsts[number % len(firsts)])
        # Comparing exact outputs can take (distinct tokens)^heads terms, so the two keys repeat.
        keys = [near(query, spread, first) for first in draws.sample(steps, 2)]
        if problem.biases and number == 1:
            length = 1  # The constant uses up the schedule's lone token, its sharpest test of the digits.
        yield Tokens.of([*(keys[position % 2] for position in range(length - 1)), query])


class Confirmer:
    """Asks the confirming queries when they are first needed, and counts them apart."""

    def __init__(self, oracle: Oracle, problem: Problem) -> None:
        self._oracle, self._problem = oracle, problem
        self.answered: list[tuple[Tokens, Answer]] = []

    def __call__(self, heads_found: int) -> list[tuple[Tokens, Answer]]:
        inputs = confirming_inputs(self._problem, self._problem.confirmations(heads_found))
        for tokens in islice(inputs, len(self.answered), None):
            value = ask(self._oracle, tokens)
            self.answered.append((tokens, read_answer(value, self._problem, self._oracle.queries)))
        return self.answered
