"""Recovery: stability under noise

Theorem 5.2 bounds the parameter error by C·τ, where C depends on the model and the directions.
"""

import random
from fractions import Fraction
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import claim, spaces
from proofs_check.claims import entry
from proofs_check.claims.recovery._shared import PAPER, ours

_SOURCE = f"{PAPER}, Theorem 5.2"
_SIZES = {"d": spaces.integers(1, 3), "H": spaces.integers(1, 3)}
_DEEP = {"d": spaces.integers(1, 6), "H": spaces.integers(1, 4)}
# The theorem is for small τ. With four heads C reaches 10²⁸, and 10⁻³⁰ already forces a second draw.
_NOISES = [Fraction(1, 10**decade) for decade in (50, 60, 70, 80)]


def _noisy_run(hidden: Attention, tau: Fraction) -> tuple[Any, Any, int]:
    """The result, its true error and the count of queries. Each answer is off by ±τ, with fixed signs."""
    signs = random.Random(0)
    oracle = ea.Oracle(lambda X: hidden(X) + signs.choice((-1, 1)) * tau, noise=tau)
    result = ea.recover(oracle, hidden.dim, len(hidden.heads), confirm=0, progress=False)
    return result, ea.parameter_distance(result.model, hidden), oracle.queries


@entry(
    "theorem-5.2",
    source=_SOURCE,
    formula=r"\text{error} \le C\tau \text{ in } 4Hd^2 - 2H + 2d - 1 \text{ queries}",
    expected="exhausted",
    deep=_DEEP,
)
@claim(**_SIZES)
def stable(d: int, H: int) -> Any:
    """From answers that are off by ±τ, for τ = 10⁻⁵⁰, …, 10⁻⁸⁰, a random model is recovered in the stated
    number of queries. Its true error is positive and lies within the rigorous bound, and both stay within a
    factor of two of proportion to τ."""
    hidden = Attention.random(d, H)
    runs = {tau: _noisy_run(hidden, tau) for tau in _NOISES}
    bounds = [result.error / tau for tau, (result, _, _) in runs.items()]
    errors = [error / tau for tau, (_, error, _) in runs.items()]
    return all(0 < max(ratios) <= 2 * min(ratios) for ratios in (bounds, errors)) and all(
        result.guarantee == "enclosed"
        and error <= result.error
        and queries == 4 * H * d * d - 2 * H + 2 * d - 1
        for result, error, queries in runs.values()
    )


@entry(
    "theorem-5.2-noisy-oracle",
    source=_SOURCE,
    formula=r"\tau/2 < \max_X |\tilde F(X) - F(X)| \le \tau, \quad \text{error} \le \text{bound}",
    expected="exhausted",
)
@claim(d=spaces.integers(1, 3), tau=spaces.choice([_NOISES[0], _NOISES[-1]]))
def noisy_oracle(d: int, tau: Fraction) -> Any:
    """The library's noisy oracle errs by at most τ, and somewhere by over τ/2. Two heads are recovered from
    its answers within the rigorous bound."""
    hidden = Attention.random(d, 2)
    oracle = hidden.oracle(record=True).noisy(tau)
    result = ea.recover(oracle, d, 2, progress=False)
    largest = max(abs(answer - hidden(X)) for X, answer in oracle.transcript)
    return tau / 2 < largest <= tau and ea.parameter_distance(result.model, hidden) <= result.error


def _twins(delta: Fraction, gap: Fraction) -> tuple[Attention, Attention]:
    """{(0, v), (δ, −v)} for v = 1 and v = 1 + gap. Their heads nearly cancel when δ is small."""
    first, second = (Attention([([[0]], [v]), ([[delta]], [-v])]) for v in (1, 1 + gap))
    return first, second


def _queries() -> list[Any]:
    return [[list(token) for token in tokens] for tokens in ea.schedule(1, 2, noise=1, confirm=0)]


def _noise_that_confuses(delta: Fraction, gap: Fraction) -> Any:
    """The least τ for which either twin's exact answers are answers within τ for the other."""
    a, b = _twins(delta, gap)
    return ea.maximum([abs(a(tokens) - b(tokens)) for tokens in _queries()])


@entry(
    "theorem-5.2-quadratic",
    source="ours",
    formula=r"\text{error} \le 1000\,\tau^2",
    neighbour_of=["theorem-5.2", "theorem-5.2-noisy-oracle"],
)
@claim(k=spaces.integers(1, 30))
def quadratic(k: int) -> Any:
    """Two models of well-separated heads whose answers to the schedule agree within τ are within 1000·τ²."""
    gap = Fraction(1, 10**k)
    return gap <= 1000 * _noise_that_confuses(Fraction(1), gap) ** 2


@entry(
    "theorem-5.2-no-uniform-constant",
    source=ours("Theorem 5.2"),
    formula=r"\text{distance} > 10^k \tau \text{ for } \delta = 10^{-k-2}",
    expected="exhausted",
)
@claim(k=spaces.integers(0, 30), j=spaces.choice([0, 20, 100]))
def no_uniform_constant(k: int, j: int) -> Any:
    """No constant serves all models, however small τ is. The models {(0, v), (δ, −v)} for v = 1 and
    v = 1 + 10⁻ʲ lie more than 10ᵏ times further apart than their answers to the schedule, at δ = 10⁻ᵏ⁻²."""
    gap = Fraction(1, 10**j)
    return gap > 10**k * _noise_that_confuses(Fraction(1, 10 ** (k + 2)), gap)


@entry(
    "theorem-5.2-uniform-constant",
    source="ours",
    formula=r"\text{error} \le 10^6\,\tau \text{ for every model}",
    neighbour_of=["theorem-5.2", "theorem-5.2-no-uniform-constant"],
)
@claim(k=spaces.integers(0, 30))
def uniform_constant(k: int) -> Any:
    """Two models whose answers to the schedule agree within τ are within 10⁶·τ, with heads 10⁻ᵏ apart."""
    return 10**6 * _noise_that_confuses(Fraction(1, 10**k), Fraction(1)) >= 1
