"""Drawing and shrinking instances. Our own spaces follow the seed alone, and strategies go to Hypothesis."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from exactattn.errors import InputError
from proofs_check.stating.space_kinds import Continuous, Space, has_strategy

Coordinates = Sequence[Any]
_BITS = (1, 2, 3, 4, 4, 6, 8, 8, 12, 16, 32, 64)  # of a rank without a bound; small ones are the commonest
_LONGEST = 12
_MOST_SHRINKS = 2000


class _Ranks:
    """Chooses by the given ranks, and after them at random or else 0. It remembers what it chose."""

    def __init__(self, given: Sequence[int] = (), draws: random.Random | None = None) -> None:
        self.chosen: list[int] = []
        self._given, self._draws, self._lengths = iter(given), draws, {}  # type: ignore[var-annotated]

    def rank(self, size: int | None) -> int:
        rank = next(self._given, None)
        if rank is None and self._draws is not None:
            is_uniform = size is not None and self._draws.random() < 0.85
            rank = (
                self._draws.randrange(size)
                if size and is_uniform
                else self._draws.getrandbits(self._draws.choice(_BITS))
            )
        self.chosen.append((rank or 0) % size if size else rank or 0)
        return self.chosen[-1]

    def length(self, name: str) -> int:
        if name not in self._lengths:
            self._lengths[name] = 1 + self.rank(_LONGEST)
        return int(self._lengths[name])

    def example(self, strategy: Any) -> Any:
        raise NotImplementedError


class _FromHypothesis(_Ranks):
    def __init__(self, data: Any) -> None:
        super().__init__()
        self.example = data.draw  # type: ignore[method-assign]

    def rank(self, size: int | None) -> int:
        from hypothesis import strategies

        return int(self.example(strategies.integers(0, None if size is None else size - 1)))


class _Found(Exception):
    """Tells Hypothesis that this instance is the kind to shrink."""


def sample(
    leaves: Sequence[Space], fails: Callable[[Coordinates], bool], seed: int, count: int, *, shrink: bool
) -> Coordinates | None:
    """Coordinates on which `fails` is true, among at most `count` drawn.

    Continuous leaves stand for themselves.
    """
    if any(map(has_strategy, leaves)):
        return _by_hypothesis(leaves, fails, seed, count, shrink)
    draws, seen = random.Random(seed), set()
    for _ in range(4 * count):
        chooser = _Ranks(draws=draws)
        coordinates = _drawn(leaves, chooser)
        if tuple(chooser.chosen) in seen:
            continue
        seen.add(tuple(chooser.chosen))
        if fails(coordinates):
            return _shrunk(leaves, fails, chooser.chosen) if shrink else coordinates
        if len(seen) == count:
            break
    return None


def _drawn(leaves: Sequence[Space], chooser: _Ranks) -> Coordinates:
    return [leaf if isinstance(leaf, Continuous) else leaf.draw(chooser) for leaf in leaves]


def _shrunk(leaves: Sequence[Space], fails: Callable[[Coordinates], bool], ranks: list[int]) -> Coordinates:
    """Lower one rank at a time: to a small one, or by a power of two, which keeps the sign that it stands
    for.
    """
    if fails(origin := _drawn(leaves, _Ranks())):  # A tie may fail, though no single step toward it does.
        return origin
    tries, before = 0, None
    while ranks != before and tries < _MOST_SHRINKS:
        before, place = ranks, 0
        while place < len(ranks) and tries < _MOST_SHRINKS:
            rank = ranks[place]
            lowered = [rank >> bits << 1 | rank & 1 for bits in (17, 5, 2)] + [
                rank - (1 << k) for k in reversed(range(rank.bit_length()))
            ]
            for lower in (x for x in dict.fromkeys([0, 1, 2, *lowered]) if x < rank):
                chooser, tries = _Ranks([*ranks[:place], lower, *ranks[place + 1 :]]), tries + 1
                if fails(_drawn(leaves, chooser)):
                    ranks = chooser.chosen
                    break
            else:
                place += 1
    return _drawn(leaves, _Ranks(ranks))


def _by_hypothesis(
    leaves: Sequence[Space], fails: Callable[[Coordinates], bool], seed: int, count: int, shrink: bool
) -> Coordinates | None:
    import hypothesis
    from hypothesis import HealthCheck, Phase, errors, strategies

    if hypothesis.currently_in_test_context():
        raise InputError("check cannot draw from a strategy inside a @given test; use proofs_check.spaces")
    failures: list[Coordinates] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
        phases=[Phase.generate, Phase.shrink][: 1 + shrink],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategies.data())
    def attempt(data: Any) -> None:
        coordinates = _drawn(leaves, _FromHypothesis(data))
        if fails(coordinates):
            failures.append(coordinates)
            raise _Found

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", errors.HypothesisWarning)
            attempt()
    except (_Found, errors.Flaky, errors.Unsatisfiable):
        pass  # The caller confirms a failure by itself, and notices when nothing was drawn.
    except errors.HypothesisException as error:
        raise InputError(f"a strategy cannot be drawn from: {error}") from error
    return failures[-1] if failures else None  # Hypothesis ends by replaying the smallest.
