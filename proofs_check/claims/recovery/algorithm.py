"""Recovery: Algorithm 1

These claims run the real learner against a recording oracle, and read counts and lengths off the record.
The schedule is our reconstruction of the paper's: it meets the stated count and length.
"""

from collections import Counter
from typing import Any

import exactattn as ea
from exactattn.models.attention import Attention
from proofs_check import assume, claim, spaces
from proofs_check.certificates import transcript_certificate
from proofs_check.claims import certificate, entry
from proofs_check.claims.recovery._shared import PAPER, REAL, Run, determinant, ours, recorded_run

SOURCE, BESIDE = f"{PAPER}, Theorem 5.1", ours("Theorem 5.1")
_DIMS, _HEADS, _SEED = spaces.integers(1, 6), spaces.integers(1, 4), spaces.choice([0])
_DEEP = {"seed": spaces.integers(0, 4)}
_COUNT = "len(queries) == 4*H*d**2 - 2*H + 1"


def _count(d: Any, H: Any) -> Any:
    return 4 * H * d**2 - 2 * H + 1


def _run(d: int, H: int, seed: int = 0, values: str = "random") -> Run:
    """With equal or opposite v, values cannot label the heads, and only the additivity of logits does."""
    heads: Any = Attention.random(d, H, seed).heads
    if values != "random":
        sign = {"equal": 1, "opposite": -1}[values]
        heads = [(head.W, ea.scale(sign**h, heads[0].v)) for h, head in enumerate(heads)]
    return recorded_run(Attention(heads), heads=H, seed=seed)


def _bounded_run(d: int, H: int, H_0: int, seed: int = 0) -> Run:
    """The hidden model also has two heads that cancel, so that only its canonical count is H."""
    W, v = Attention.random(d, 1, seed + 1).heads[0]
    heads = [*Attention.random(d, H, seed).heads, (W, v), (W, ea.scale(-1, v))]
    return recorded_run(Attention(heads), max_heads=H_0, seed=seed)


def _as_stated(run: Run, H: int) -> bool:
    cost = run.oracle.queries, run.oracle.max_length
    reported = run.result.queries, run.result.max_length
    return run.is_exact and run.followed_plan and cost == reported == (_count(run.hidden.dim, H), 2 * H + 1)


def _transcript(run: Run, H: int, *facts: str) -> Any:
    return transcript_certificate(run.result, run.oracle.transcript, *facts, d=run.hidden.dim, H=H)


@entry(
    "theorem-5.1",
    source=SOURCE,
    formula=r"4Hd^2 - 2H + 1 \text{ queries of length at most } 2H + 1",
    expected="exhausted",
    deep=_DEEP,
    certificate=lambda: _transcript(_run(2, 2), 2, _COUNT),
)
@claim(d=_DIMS, H=_HEADS, values=spaces.choice(["random", "equal", "opposite"]), seed=_SEED)
def known_heads(d: int, H: int, values: str, seed: int) -> Any:
    """For each d ≤ 6 and H ≤ 4, models with random W, and with random, equal or opposite v, are recovered
    exactly from 4Hd² − 2H + 1 queries, all listed before any answer. The longest has 2H + 1 tokens."""
    assume(H > 1 or values == "random")
    return _as_stated(_run(d, H, seed, values), H)


@entry(
    "theorem-5.1-bound",
    source=SOURCE,
    formula=r"H \le H_0: \quad 4H_0 d^2 - 2H_0 + 1 \text{ queries of length at most } 2H_0 + 1",
    expected="exhausted",
    deep={"spare": spaces.integers(0, 3)},
    certificate=lambda: _transcript(_bounded_run(2, 1, 2), 2, _COUNT, "len(found.heads) == 1"),
)
@claim(d=_DIMS, H=spaces.integers(0, 4), spare=spaces.integers(0, 1))
def bounded_heads(d: int, H: int, spare: int) -> Any:
    """Given only a bound H₀ = H + spare, recovery is exact and non-adaptive at the cost of H₀ heads, for each
    d ≤ 6 and H ≤ 4, even when further heads cancel or none is left."""
    assume(H + spare > 0)
    return _as_stated(_bounded_run(d, H, H + spare), H + spare)


@entry(
    "theorem-5.1-base-two",
    source=f"{SOURCE}; the rational base is ours",
    formula=r"4Hd^2 - 2H + 1 \text{ queries of length at most } 2H + 1 \text{ a draw}",
    expected="exhausted",
    deep={"d": _DIMS, "H": _HEADS},
)
@claim(d=spaces.integers(1, 3), H=spaces.integers(1, 3), seed=_SEED)
def base_two(d: int, H: int, seed: int) -> Any:
    """In base 2 every answer is rational and the directions are integers, so a draw may be unlucky. Recovery
    is exact, and each draw costs at most the stated count."""
    run = recorded_run(Attention.random(d, H, seed, base=2), heads=H, seed=seed)
    if run.result.attempts == 1:
        return _as_stated(run, H)
    return run.is_exact and run.oracle.queries <= run.result.attempts * _count(d, H)


def _decoders(d: Any) -> Any:
    """Cells (u_i, q_j), then bridges (u_1 + u_i, q_1), then bridges (u_i, q_1 + q_j)."""
    return d * d + (d - 1) + d * (d - 1)


@entry(
    "theorem-5.1-count",
    source=SOURCE,
    formula=r"|\mathrm{schedule}(d, H)| = 2H (2d^2 - 1) + 1 = 4Hd^2 - 2H + 1",
    expected="exhausted",
    deep={"d": spaces.choice([*range(1, 33), 64, 128])},
)
@claim(d=spaces.choice([*range(1, 9), 13, 32]), H=spaces.choice([1, 2, 3, 4, 8, 16]))
def count(d: int, H: int) -> Any:
    """The library's schedule has the stated length, up to d = 32 and H = 16. For d ≤ 8 its queries are also
    counted one by one: a single token, and 2d² − 1 of each length from 2 to 2H + 1."""
    queries = ea.schedule(d, H, confirm=0)
    lengths = {1: 1} | dict.fromkeys(range(2, 2 * H + 2), _decoders(d))
    return len(queries) == _count(d, H) and (d > 8 or Counter(map(len, queries)) == lengths)


@entry(
    "theorem-5.1-count-arithmetic",
    source=SOURCE,
    formula=r"2H \left(d^2 + (d - 1) + d(d - 1)\right) + 1 = 4Hd^2 - 2H + 1",
    expected="proved",
)
@claim(d=REAL, H=REAL)
def count_arithmetic(d: Any, H: Any) -> Any:
    """Arithmetic alone: for all d and H, 2d² − 1 decoders of 2H samples each and one single token make the
    stated count."""
    return _decoders(d) == 2 * d**2 - 1 and 2 * H * _decoders(d) + 1 == _count(d, H)


@entry(
    "theorem-5.1-no-baseline",
    source=BESIDE,
    formula=r"4Hd^2 - 2H \text{ queries}",
    neighbour_of=["theorem-5.1", "theorem-5.1-count", "theorem-5.1-count-arithmetic", "theorem-5.1-base-two"],
    certificate=lambda d, H: _transcript(_run(d, H), H, "len(queries) > 4*H*d**2 - 2*H"),
)
@claim(d=_DIMS, H=_HEADS)
def no_baseline(d: int, H: int) -> Any:
    """The learner asks at most 4Hd² − 2H queries."""
    return _run(d, H).oracle.queries <= _count(d, H) - 1


@entry(
    "theorem-5.1-shorter",
    source=BESIDE,
    formula=r"\text{length at most } 2H",
    neighbour_of="theorem-5.1",
    certificate=lambda d, H: _transcript(_run(d, H), H, "max(len(X) for X in queries) > 2*H"),
)
@claim(d=_DIMS, H=_HEADS)
def shorter(d: int, H: int) -> Any:
    """No query has more than 2H tokens."""
    return _run(d, H).oracle.max_length <= 2 * H


def _invisible(H_0: int, seed: int) -> Attention:
    """A model with one head more than the schedule has queries, whose v make every answer zero."""
    queries = list(ea.schedule(1, max_heads=H_0, base=2, seed=seed, confirm=0))
    weights = range(len(queries) + 1)
    answers = [[Attention([([[W]], [1])], base=2)(X) for W in weights] for X in queries]
    cofactors = [(-1) ** W * determinant([row[:W] + row[W + 1 :] for row in answers]) for W in weights]
    return Attention([([[W]], [v]) for W, v in zip(weights, cofactors)], base=2)


def _invisible_certificate(H_0: int, seed: int) -> Any:
    hidden = _invisible(H_0, seed)
    return certificate(
        "all(attention(hidden, X) == 0 for X in queries)",
        "attention(hidden, other) != 0",
        hidden=hidden,
        queries=list(ea.schedule(1, max_heads=H_0, base=2, seed=seed, confirm=0)),
        other=ea.separating_input(hidden, Attention([], base=2, dim=1)),
    )


@entry(
    "theorem-5.1-bound-too-low",
    source=BESIDE,
    formula=r"H > H_0 \Rightarrow \text{the answers show it}",
    neighbour_of="theorem-5.1-bound",
    certificate=_invisible_certificate,
)
@claim(H_0=spaces.integers(1, 2), seed=_SEED)
def bound_too_low(H_0: int, seed: int) -> Any:
    """H₀ need not be a true bound: whatever the learner calls exact after the schedule is right."""
    run = recorded_run(_invisible(H_0, seed), max_heads=H_0, seed=seed)
    return run.result.guarantee != "exact" or run.is_exact
