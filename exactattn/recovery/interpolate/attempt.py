"""One attempt: a fixed set of directions, its answers, and the model that they determine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

from exactattn._options import option
from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.numbers import precisions, to_fraction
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
_SUSPICIOUS_BITS = 4096  # Probes that this many bits leave undecoded seldom come from attention.
_LIKELY_HEADS = 4  # under a bound on the heads, the first precision is chosen for this many
_FLOAT_ROUNDINGS = 16  # a guess at a float oracle's error, which is why its result is only an estimate


class Finding(NamedTuple):
    model: Attention
    guarantee: Guarantee
    error: Fraction


class _Doubtful(Unlucky):
    """A contradiction, but one that a head hidden from these probes could have caused."""


class SpareQueries(NamedTuple):
    """What an attempt can learn beyond its schedule."""

    confirming: Callable[[int], list[tuple[Tokens, Answer]]]  # given the number of heads found
    examine: Callable[[], None] = lambda: None  # raises if the oracle is plainly not attention


class _Check(NamedTuple):
    """An answer that the model found must give, and what to say of the model if it does not."""

    tokens: Tokens
    answer: Answer
    complaint: str


def attempt(
    problem: Problem, directions: Directions, answered: Iterator[Answered], spare: SpareQueries
) -> Finding:
    """Stops drawing on `answered` once the attempt is known to fail. `spare` confirms after its end."""
    if not problem.is_exact:
        finding = _enclosed(problem, directions, answered, spare)
    elif problem.in_rationals:
        finding = _exact_in_rationals(problem, directions, answered, spare)
    else:
        finding = _exact_in_balls(problem, directions, answered, spare)
    found = len(finding.model.heads)
    if problem.count_known and found < problem.heads:
        raise RecoveryError(
            f"the oracle's canonical form has {found} head{'' if found == 1 else 's'}, not {problem.heads}: "
            f"heads with equal W count as one; pass {option('max_heads', problem.heads)} instead of heads"
        )
    return finding


def _parameters(
    table: LogitTable, answered: Iterable[Answered], spare: SpareQueries
) -> tuple[Parameters, list[_Check]]:
    """The solution, and the answers that played no part in it."""
    checks: list[_Check] = []
    with _doubting(lambda: not table.saw_every_head and bool(table.first_column)):
        for batch, answers in answered:
            if batch.role is Role.CHECK:
                checks += _checks([(batch, answers)], "misses an answer outside the low-rank skeleton")
            else:
                table.add(batch, answers)
        parameters = solve(table)
        for number, (tokens, answer) in enumerate(spare.confirming(len(parameters.heads)), 1):
            checks.append(_Check(tokens, answer, f"fails confirming query {number}"))
            if len(tokens) == 1:
                table.check_lone_token(tokens.runs[0][0], answer)
    return parameters, checks


def _checks(answered: Iterable[Answered], complaint: str = "misses an answer") -> Iterator[_Check]:
    for batch, answers in answered:
        yield from (_Check(tokens, answer, complaint) for tokens, answer in zip(batch.queries(), answers))


@contextmanager
def _doubting(something_may_hide: Callable[[], bool]) -> Iterator[None]:
    try:
        yield
    except Contradiction as contradiction:
        if something_may_hide():
            raise _Doubtful(*contradiction.args) from None
        raise


def _verify(parameters: Parameters, checks: Iterable[_Check], agrees: Callable[..., bool]) -> None:
    with _doubting(lambda: not parameters.at_declared_size):
        for tokens, answer, complaint in checks:
            if not agrees(tokens, answer):
                raise Contradiction(f"the model found {complaint}")


def _keeping(answered: Iterator[Answered], kept: list[Answered]) -> Iterator[Answered]:
    """The batches seen so far, then new ones, which join them."""

    def fresh() -> Iterator[Answered]:
        for pair in answered:
            kept.append(pair)
            yield pair

    return chain(list(kept), fresh())


def _exact_in_rationals(
    problem: Problem, directions: Directions, answered: Iterator[Answered], spare: SpareQueries
) -> Finding:
    assert isinstance(problem.base, Fraction)
    kept: list[Answered] = []
    table = LogitTable(problem, directions, RationalArithmetic(problem.base))
    parameters, checks = _parameters(table, _keeping(answered, kept), spare)
    model = parameters.model(to_fraction)
    _verify(parameters, chain(checks, _checks(kept)), partial(reproduces, model))
    return Finding(model, "exact", Fraction(0))


def _exact_in_balls(
    problem: Problem, directions: Directions, answered: Iterator[Answered], spare: SpareQueries
) -> Finding:
    """Decode in balls, reconstruct rationals, and raise the precision until every answer is reproduced."""

    def bits_for(heads: int) -> int:
        return 256 + 96 * heads + 2 * directions.denominator.bit_length()

    kept: list[Answered] = []
    likely_heads, previous = problem.heads if problem.count_known else min(problem.heads, _LIKELY_HEADS), None
    for bits in precisions(bits_for(likely_heads), most=MAX_DECODING_BITS):
        parameters, model = None, None
        arithmetic = BallArithmetic(problem.base, bits, Fraction(0), Fraction(0))
        try:
            table = LogitTable(problem, directions, arithmetic)
            parameters, checks = _parameters(table, _keeping(answered, kept), spare)
            model = _reconstructed(parameters, checks, bits)
            _verify(parameters, chain(checks, _checks(kept)), partial(reproduces, model))
            return Finding(model, "exact", Fraction(0))
        except (Unresolved, _Doubtful, Contradiction) as failure:
            # A failure that more precision might explain counts once it repeats at twice the precision.
            certain = isinstance(failure, Contradiction) and model is None
            repeated = not isinstance(failure, Unresolved) and previous == (failure.args, model)
            if repeated and model is not None:
                # A tiny miss hides more digits: an entry 1/3 + 10⁻¹⁰⁰⁰ reads as 1/3 at several precisions.
                miss = next(c for c in chain(checks, _checks(kept)) if not reproduces(model, *c[:2]))
                repeated = plainly_misses(model, miss.tokens, miss.answer, bits // 4)
            if certain or (repeated and bits > bits_for(problem.heads)):
                raise
            if parameters is None and bits >= _SUSPICIOUS_BITS:
                spare.examine()
            previous, last = (failure.args, model), failure
    raise last


def _reconstructed(parameters: Parameters, checks: list[_Check], bits: int) -> Attention:
    try:
        return parameters.model(reconstruct)
    except Unresolved:
        # A wrong declaration can make the entries irrational too, and no precision would mend that.
        _enclosure(parameters, checks)
        if bits < MAX_DECODING_BITS or parameters.largest_radius() * 2 ** (bits // 2) > 1:
            raise
    # The enclosures are tight, so other directions would fare no better.
    raise RecoveryError(
        "an entry of the model is irrational, or its denominator has more than 9,000 digits; "
        "give precision as a number of digits to enclose it"
    )


def _enclosed(
    problem: Problem, directions: Directions, answered: Iterator[Answered], spare: SpareQueries
) -> Finding:
    try:
        table = LogitTable(problem, directions, _inexact(problem))
        parameters, checks = _parameters(table, answered, spare)
        model, error = _enclosure(parameters, checks)
    except _Doubtful as failure:  # From inexact answers, it is the precision that hides a head.
        raise Unresolved(*failure.args) from None
    rigorous = parameters.at_declared_size and problem.precision not in FLOAT_TYPES
    return Finding(model, "enclosed" if rigorous else "estimated", error)


def _enclosure(parameters: Parameters, checks: list[_Check]) -> tuple[Attention, Fraction]:
    """The midpoints and their error bound, if some model within that bound passes the checks."""
    error, model = parameters.largest_radius(), parameters.model(midpoint)
    _verify(parameters, checks, partial(is_compatible, model, error, parameters.problem))
    return model, error


def _inexact(problem: Problem) -> Arithmetic:
    error = relative_error(problem.precision) * (_FLOAT_ROUNDINGS if problem.precision in FLOAT_TYPES else 1)
    if error >= 1:
        raise RecoveryError("one digit bounds no answer; recovery needs more digits")
    if problem.precision == "exact":
        bits = min(height_bits(problem.noise), MAX_DECODING_BITS) + 128
    else:
        bits = significant_bits(problem.precision)
    return BallArithmetic(problem.base, max(bits + _GUARD_BITS, 128), error, problem.noise)
