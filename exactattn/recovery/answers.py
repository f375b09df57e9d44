"""Reading what an oracle says. The learner treats an answer as a number and never looks inside it."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np
from flint import arb

from exactattn._limits import describe
from exactattn._options import option
from exactattn.errors import InputError, RecoveryError
from exactattn.numbers import Ball, ExpNumber, rational
from exactattn.numbers.from_sympy import from_sympy
from exactattn.numbers.scalar_base import is_formula
from exactattn.oracles import Tokens
from exactattn.recovery.problem import Problem

Answer = Fraction | ExpNumber | Ball | arb
_CONVINCING_ZEROS = 9


def ask(oracle: Callable[[Tokens], Any], tokens: Tokens) -> Any:
    try:
        return oracle(tokens)
    except InputError as error:
        raise RecoveryError(
            f"the oracle refused a query: {error}. Check dim and base; "
            "exact recovery in a rational base needs integer W and b"
        ) from error


def read_answer(value: Any, problem: Problem, number: int) -> Answer:
    """Answer `number`, counted from 1, if it is a finite number that can have the declared precision."""
    if type(value) is Fraction:
        numerator, denominator = value.as_integer_ratio()
        if type(numerator) is int and type(denominator) is int:
            return value
    held = _digits_held(value)
    try:
        if isinstance(value, ExpNumber | Ball) or (isinstance(value, arb) and value.is_finite()):
            answer: Answer = value
        elif is_formula(value) and not value.is_Float:
            answer = from_sympy(value, "it")
        else:
            answer = rational(value, "it")
    except InputError as error:
        raise RecoveryError(f"the oracle's answer {number} is unusable: {error}") from None
    if problem.is_exact and held is not None:
        raise RecoveryError(
            f'answer {number} is the inexact {describe(value)}, but precision is "exact"; '
            + "declare "
            + option("precision", '"float64"')
            + ', "float32" or a number of digits'
        )
    if isinstance(problem.precision, int) and held and held < problem.precision:
        raise RecoveryError(
            f"answer {number} is a float of at most {held} digits, not the {problem.precision} declared; "
            + "declare "
            + option("precision", '"float64"')
            + ' or "float32"'
        )
    if isinstance(answer, ExpNumber) and problem.is_exact and problem.in_rationals:
        raise RecoveryError(
            f"answer {number} is irrational, so the base is not {problem.base}; try " + option("base", '"e"')
        )
    return answer


class AnswerLengths:
    """Notices when all answers are too short for the declared digits, as printed floats are."""

    def __init__(self, problem: Problem) -> None:
        declared = problem.precision if isinstance(problem.precision, int) and not problem.noise else 0
        self._declared, self._longest, self._count = declared, 0.0, 0

    def add(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            if self._longest >= self._declared:
                return
            self._longest, self._count = max(self._longest, _digits_written(answer)), self._count + 1

    def check(self) -> None:
        # Each missing digit of each answer is a zero by chance one time in ten.
        if (self._declared - 1 - self._longest) * self._count >= _CONVINCING_ZEROS:
            raise RecoveryError(
                f"no answer has more than {math.ceil(self._longest)} significant digits, so they are less "
                f"accurate than the {self._declared} declared; declare fewer digits, or give more"
            )


def _digits_written(answer: Answer) -> float:
    """The length of the answer in decimal digits, if it ends in decimal or in binary."""
    if not isinstance(answer, Fraction):
        return math.inf
    if not answer:
        return 0
    odd = gmpy2.remove(abs(answer.numerator), 2)[0]
    rest, fives = gmpy2.remove(gmpy2.remove(answer.denominator, 2)[0], 5)
    if rest != 1:
        return math.inf
    places = max(fives, gmpy2.bit_scan1(answer.denominator))
    decimal = gmpy2.remove(abs(answer.numerator) * gmpy2.mpz(10) ** places // answer.denominator, 10)[0]
    return int(decimal if fives else min(odd, decimal)).bit_length() * math.log10(2)


def _digits_held(value: Any) -> int | None:
    """None for exact types, 0 for inexact ones of any length, else the digits of a float format."""
    if isinstance(value, float | np.floating):
        return int(np.finfo(type(value)).precision) + 1
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item") and isinstance(value.item(), float):
        return 16
    if is_formula(value):
        return 0 if value.is_Float else None
    return 0 if isinstance(value, Ball | arb) or hasattr(type(value), "_mpf_") else None
