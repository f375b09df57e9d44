"""One attempt: a fixed set of directions, its answers, and the model that they determine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.numbers import to_fraction
from exactattn.numbers.convert import height_bits, midpoint
from exactattn.oracles import Tokens
from exactattn.oracles.formats import FLOAT_TYPES, relative_error, significant_bits
from exactattn.recovery.agreement import is_compatible, plainly_misses, reproduces
from exactattn.recovery.answers import Answer
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.interpolate.arithmetic import Arithmetic
from exactattn.recovery.interpolate.ball_decoder import BallArithmetic
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.parameters import Parameters, reconstruct, solve
from exactattn.recovery.interpolate.probes import Batch, Role
from exactattn.recovery.interpolate.rational_decoder import RationalArithmetic
from exactattn.recovery.interpolate.table import LogitTable
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Guarantee

Answered = tuple[Batch, list[Answer]]
MAX_DECODING_BITS = 2**17
_GUARD_BITS = 32
_FLOAT_ROUNDINGS = 16  # a guess at a float oracle's error, which is why its result is only an estimate


class Finding(NamedTuple):
    model: Attention
    guarantee: Guarantee
    error: Fraction


class _Doubtful(Unlucky):
    """A contradiction, but one that a head hidden from these probes could have caused."""


def attempt(problem: Problem, directions: Directions, answered: Iterator[Answered]) -> Finding:
    """Stops drawing on `answered` as soon as the attempt is known to fail."""
    if not problem.is_exact:
        finding = _enclosed(problem, directions, answered)
    elif problem.in_rationals:
        finding = _exact_in_rationals(problem, directions, answered)
    else:
        finding = _exact_in_balls(problem, directions, answered)
    found = len(finding.model.heads)
    if problem.count_known and found < problem.heads:
        raise RecoveryError(
            f"the oracle's canonical form has {found} head{'' if found == 1 else 's'}, not {problem.heads}: "
            f"heads with equal W count as one; pass max_heads={problem.heads} instead of heads"
        )
    return finding


def _parameters(table: LogitTable, answered: Iterable[Answered], checks: list[Answered]) -> Parameters:
    with _doubting(lambda: not table.saw_every_head and bool(table.first_column)):
        for batch, answers in answered:
            if batch.role is Role.CHECK:
                checks.append((batch, answers))
            else:
                table.add(batch, answers)
        return solve(table)


@contextmanager
def _doubting(something_may_hide: Callable[[], bool]) -> Iterator[None]:
    try:
        yield
    except Contradiction as contradiction:
        if something_may_hide():
            raise _Doubtful(*contradiction.args) from None
        raise


def _verify(parameters: Parameters, answered: Iterable[Answered], agrees: Callable[..., bool]) -> None:
    with _doubting(lambda: not parameters.at_declared_size):
        for batch, answers in answered:
            if not all(map(agrees, batch.queries(), answers)):
                outside = batch.role is Role.CHECK
                raise Contradiction(
                    "the model found misses an answer" + (" outside the low-rank skeleton" if outside else "")
                )


def _exact(parameters: Parameters, model: Attention, kept: list[Answered]) -> Finding:
    _verify(parameters, _checks_first(kept), partial(reproduces, model))
    return Finding(model, "exact", Fraction(0))


def _checks_first(kept: list[Answered]) -> list[Answered]:
    return sorted(kept, key=lambda pair: pair[0].role is not Role.CHECK)


def _first_miss(model: Attention, kept: list[Answered]) -> tuple[Tokens, Answer]:
    pairs = chain.from_iterable(zip(batch.queries(), answers) for batch, answers in _checks_first(kept))
    return next(pair for pair in pairs if not reproduces(model, *pair))


def _keeping(answered: Iterator[Answered], kept: list[Answered]) -> Iterator[Answered]:
    """The batches seen so far, then new ones, which join them."""

    def fresh() -> Iterator[Answered]:
        for pair in answered:
            kept.append(pair)
            yield pair

    return chain(list(kept), fresh())


def _exact_in_rationals(problem: Problem, directions: Directions, answered: Iterator[Answered]) -> Finding:
    assert isinstance(problem.base, Fraction)
    kept: list[Answered] = []
    table = LogitTable(problem, directions, RationalArithmetic(problem.base))
    parameters = _parameters(table, _keeping(answered, kept), [])
    return _exact(parameters, parameters.model(to_fraction), kept)


def _exact_in_balls(problem: Problem, directions: Directions, answered: Iterator[Answered]) -> Finding:
    """Decode in balls, reconstruct rationals, and raise the precision until every answer is reproduced."""
    kept: list[Answered] = []
    bits, previous = 256 + 96 * problem.heads + 2 * directions.denominator.bit_length(), None
    while True:
        model = None
        try:
            table = LogitTable(
                problem, directions, BallArithmetic(problem.base, bits, Fraction(0), Fraction(0))
            )
            parameters = _parameters(table, _keeping(answered, kept), [])
            model = _reconstructed(parameters, bits)
            return _exact(parameters, model, kept)
        except (Unresolved, _Doubtful, Contradiction) as failure:
            # A failure that more precision might explain counts once it repeats at twice the precision.
            certain = isinstance(failure, Contradiction) and model is None
            repeated = not isinstance(failure, Unresolved) and previous == (failure.args, model)
            if repeated and model is not None:
                # A tiny miss hides more digits: an entry 1/3 + 10⁻¹⁰⁰⁰ reads as 1/3 at several precisions.
                repeated = plainly_misses(model, *_first_miss(model, kept), bits // 4)
            if certain or repeated or bits >= MAX_DECODING_BITS:
                raise
            bits, previous = min(2 * bits, MAX_DECODING_BITS), (failure.args, model)


def _reconstructed(parameters: Parameters, bits: int) -> Attention:
    try:
        return parameters.model(reconstruct)
    except Unresolved:
        if bits < MAX_DECODING_BITS or parameters.largest_radius() * 2 ** (bits // 2) > 1:
            raise
    # The enclosures are tight, so other directions would fare no better.
    raise RecoveryError(
        "an entry of the model is irrational, or its denominator has more than 9,000 digits; "
        "give precision as a number of digits to enclose it"
    )


def _enclosed(problem: Problem, directions: Directions, answered: Iterator[Answered]) -> Finding:
    checks: list[Answered] = []
    try:
        parameters = _parameters(LogitTable(problem, directions, _inexact(problem)), answered, checks)
        error, model = parameters.largest_radius(), parameters.model(midpoint)
        _verify(parameters, checks, partial(is_compatible, model, error, problem))
    except _Doubtful as failure:  # From inexact answers, it is the precision that hides a head.
        raise Unresolved(*failure.args) from None
    rigorous = parameters.at_declared_size and problem.precision not in FLOAT_TYPES
    return Finding(model, "enclosed" if rigorous else "estimated", error)


def _inexact(problem: Problem) -> Arithmetic:
    error = relative_error(problem.precision) * (_FLOAT_ROUNDINGS if problem.precision in FLOAT_TYPES else 1)
    if error >= 1:
        raise RecoveryError("one digit bounds no answer; recovery needs more digits")
    if problem.precision == "exact":
        bits = min(height_bits(problem.noise), MAX_DECODING_BITS) + 128
    else:
        bits = significant_bits(problem.precision)
    return BallArithmetic(problem.base, max(bits + _GUARD_BITS, 128), error, problem.noise)
