"""`recover_transformer`."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, Literal, overload

from exactattn._limits import describe, whole
from exactattn._options import option
from exactattn._progress import progress_bar
from exactattn.errors import InputError, LimitError, RecoveryError
from exactattn.models.attention import Attention
from exactattn.models.transformer import Transformer
from exactattn.oracles import Oracle, Tokens
from exactattn.recovery.answers import ask, read_answer
from exactattn.recovery.confirmation import confirming_inputs
from exactattn.recovery.entry import learn
from exactattn.recovery.failures import Contradiction, Unlucky, Unresolved
from exactattn.recovery.problem import Problem
from exactattn.recovery.result import Recovery
from exactattn.recovery.transformer.assembly import MAX_FREE_SIGNS, assemble
from exactattn.recovery.transformer.checks import near_kinks
from exactattn.recovery.transformer.kinks import TooFewKinks, Vector, difference, pieces
from exactattn.recovery.transformer.odd_part import odd_part
from exactattn.recovery.transformer.regions import region_values

MAX_UNITS = 256
_STEP_BITS = (96, 384, 1536)  # of the difference quotients, in each attempt
_GENERAL_INPUTS = 8

_UNIT_CONDITIONS = "every w_k must be non-zero, and the columns of Σ_h V_h non-zero and pairwise not parallel"
_HEAD_CONDITIONS = "the W_h must be distinct and every V_h w non-zero"


@overload
def recover_transformer(
    oracle: Any, dim: int, heads: int | None = None, *, heads_only: Literal[True], **options: Any
) -> Recovery[Attention]: ...
@overload
def recover_transformer(
    oracle: Any, dim: int, heads: int | None = None, units: int | None = None, **options: Any
) -> Recovery[Transformer]: ...
def recover_transformer(  # type: ignore[misc]
    oracle: Any,
    dim: int,
    heads: int | None = None,
    units: int | None = None,
    *,
    heads_only: bool = False,
    max_heads: int | None = None,
    precision: str | int | None = None,
    method: str | None = None,
    base: Any = None,
    seed: int = 0,
    rank: int | None = None,
    noise: Any = None,
    max_weight: Any = None,
    confirm: int | None = None,
    progress: bool | None = None,
) -> Recovery[Any]:
    """Recover a one-layer Transformer T(X) = wᵀReLU(y(X)) without biases from its outputs alone.

    With `heads_only=True` the result is the `Attention` model T(X) − T(−X), whose heads are (W_h, V_h w),
    in exactly twice the queries of `recover`, at any precision.

    With `units`, the number of hidden units, it is an equivalent `Transformer` in which every w_k is ±1.
    That needs exact answers, distinct W_h, non-zero V_h w and w_k, and columns of Σ_h V_h that are non-zero
    and pairwise not parallel. The result reproduces every answer exactly. Its guarantee assumes at most the
    declared numbers of heads and units, chosen independently of the seed.

    The other arguments are those of `recover`, and describe the oracle for T.

    Raises:
        RecoveryError: With the hypothesis that fails.

    >>> hidden = Transformer.random(dim=3, heads=2, units=4, seed=0)
    >>> odd = recover_transformer(hidden.oracle(), dim=3, heads=2, heads_only=True)
    >>> odd.model == hidden.odd_part(), odd.queries
    (True, 138)
    >>> recover_transformer(hidden.oracle(), dim=3, heads=2, units=4).model.equivalent(hidden)
    True
    """
    declared = oracle if isinstance(oracle, Oracle) else Oracle(oracle)
    problem = Problem.read(
        dim=dim,
        heads=heads,
        max_heads=max_heads,
        precision=declared.precision if precision is None else precision,
        base=declared.base if base is None else base,
        method=method,
        seed=seed,
        rank=rank,
        biases=False,
        noise=declared.noise if noise is None else noise,
        max_weight=max_weight,
        confirm=confirm,
        offers_biases=False,
    )
    units = _read_units(units, heads_only, problem)

    counter = Oracle(oracle)
    # The search for units holds the whole model against inputs of its own, and so confirms the heads.
    odd_problem = replace(problem, noise=2 * problem.noise, confirm=0 if units else problem.confirm)
    try:
        odd = learn(odd_part(counter, problem), odd_problem, progress)
    except RecoveryError as failure:
        raise RecoveryError(
            f"in the odd part T(X) − T(−X), for which {_HEAD_CONDITIONS}: {failure}"
        ) from None
    if units is None:
        confirmations = 2 * odd.confirmations
        return replace(odd, queries=counter.queries - confirmations, confirmations=confirmations)
    if not odd.model.heads:
        raise RecoveryError(f"the odd part T(X) − T(−X) is zero, but {_HEAD_CONDITIONS}")

    with progress_bar(None, "finding units", unit="queries", show=progress) as bar:
        learner = _UnitLearner(counter, problem, odd.model, units, bar)
        model, paths = learner.learn()
        queries, max_length = counter.queries, counter.max_length
        learner.confirm(model, problem.confirm or 0)
    attempts = odd.attempts + paths - 1
    confirmations = counter.queries - queries
    return Recovery(model, queries, max_length, attempts, "exact", Fraction(0), confirmations, problem.method)


def _read_units(units: Any, heads_only: Any, problem: Problem) -> int | None:
    if heads_only not in (True, False):
        raise InputError(f"heads_only must be True or False, not {describe(heads_only)}")
    if (units is None) != heads_only:
        raise InputError(f"give either units (the number of hidden units) or {option('heads_only', True)}")
    if heads_only:
        return None
    count = whole(units, "units", least=1, most=MAX_UNITS)
    if not problem.is_exact:
        raise InputError(
            f"finding the hidden units needs exact answers; {option('heads_only', True)} takes any precision"
        )
    if count > problem.heads * problem.dim + MAX_FREE_SIGNS:
        raise LimitError(f"units is {count}, past the limit of heads × dim + {MAX_FREE_SIGNS}")
    return count


class _UnitLearner:
    """Finds the V_h and w, once the odd part has given the W_h."""

    def __init__(self, oracle: Oracle, problem: Problem, odd: Attention, units: int, bar: Any) -> None:
        self._oracle, self._problem, self._odd, self._units, self._bar = oracle, problem, odd, units, bar
        self._transcript: list[tuple[Tokens, Any]] = []

    def learn(self) -> tuple[Transformer, int]:
        """The model, and how many paths were tried."""
        for attempts, bits in enumerate(_STEP_BITS, 1):
            try:
                return self._attempt(random.Random(f"units {self._problem.seed} {attempts}"), bits), attempts
            except (Contradiction, Unlucky, Unresolved, TooFewKinks) as failure:
                cause = failure  # A step that was too long can cause any of these.
        raise self._explained(cause)

    def confirm(self, model: Transformer, count: int) -> None:
        for number, tokens in enumerate(confirming_inputs(self._problem, count), 1):
            if model(tokens) != self._ask(tokens):
                raise self._explained(Contradiction(f"the model found fails confirming query {number}"))

    def _attempt(self, draws: random.Random, step_bits: int) -> Transformer:
        found = pieces(self._single_token, self._problem.dim, self._units, Fraction(1, 1 << step_bits), draws)
        normals = [difference(after.gradient, before.gradient) for before, after in pairwise(found)]
        values = [region_values(self._ask, self._odd, piece, normals, draws) for piece in found]
        model = assemble(self._odd, found, values)
        general = confirming_inputs(replace(self._problem, seed=draws.getrandbits(64)), _GENERAL_INPUTS)
        for tokens in chain(general, near_kinks(model, draws)):
            self._ask(tokens)
        if model.odd_part() != self._odd or any(model(x) != answer for x, answer in self._transcript):
            raise Contradiction("the model found misses an answer")
        return model

    def _ask(self, tokens: Tokens) -> Any:
        answer = read_answer(ask(self._oracle, tokens), self._problem, self._oracle.queries)
        self._transcript.append((tokens, answer))
        self._bar.update()
        return answer

    def _single_token(self, x: Vector) -> Fraction:
        answer = self._ask(Tokens.from_fractions([x]))
        if not isinstance(answer, Fraction):
            raise Contradiction("the answer to a single token is irrational")
        return answer

    def _explained(self, cause: RecoveryError) -> RecoveryError:
        if isinstance(cause, TooFewKinks):
            return RecoveryError(
                f"{cause}. If {option('units', self._units)} is right, then {_UNIT_CONDITIONS}"
            )
        return RecoveryError(
            f"no Transformer with {option('units', self._units)} was found, since {cause}. "
            "The oracle has more units "
            f"or heads than declared, has biases, or fails a hypothesis: "
            f"{_HEAD_CONDITIONS}; {_UNIT_CONDITIONS}"
        )
