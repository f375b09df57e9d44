"""Does a worked solution make a language model's attention sparser? Paired comparisons, with controls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from exactattn._limits import describe, whole
from exactattn.attention_entropy.head_entropies import REDUCTIONS, Floats, checked_entropies
from exactattn.errors import InputError

CONDITIONS = ("answer", "solution", "shuffled")

RESAMPLES = 2000
_INTERVAL = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class Entropies:
    """`rows[problem][condition]` holds the scored rows' normalized entropies, as layers × heads × rows."""

    rows: dict[str, dict[str, Floats]]

    @classmethod
    def of(
        cls, arrays: Iterable[tuple[Any, str, Any]], *, precision: str | None = None, causal: bool = True
    ) -> Entropies:
        """From (problem, condition, attention), where attention is layers × heads × scored rows × T.

        Every problem needs the conditions "answer" and "solution"; "shuffled" is for all or for none.
        """
        rows: dict[str, dict[str, Floats]] = {}
        for problem, condition, attention in arrays:
            name = f"{problem}-{condition}"
            if condition not in CONDITIONS:
                raise InputError(f"{describe(name)} must end in one of {', '.join(CONDITIONS)}")
            if condition in rows.setdefault(str(problem), {}):
                raise InputError(f"{name} is given twice")
            if len(shape := np.shape(attention)) != 4 or shape[2] >= shape[3]:
                raise InputError(
                    f"{name} has shape {tuple(shape)}; it must be layers × heads × rows × T, with only the "
                    "rows that follow the question, as in attention[:, :, question_length:]"
                )
            rows[str(problem)][condition] = checked_entropies(
                attention, name, causal=causal, precision=precision
            )
        _check_complete(rows)
        return cls(rows)

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(name for name in CONDITIONS if name in next(iter(self.rows.values())))

    def column(self, condition: str) -> list[Floats]:
        return [self.rows[problem][condition] for problem in sorted(self.rows)]


def _check_complete(rows: dict[str, dict[str, Floats]]) -> None:
    if len(rows) < 2:
        raise InputError(f"a bootstrap needs at least two problems, and there are {len(rows)}")
    for condition in sorted({"answer", "solution"}.union(*rows.values())):
        for problem in (problem for problem in rows if condition not in rows[problem]):
            raise InputError(f"{problem}-{condition} is missing; every problem needs the same conditions")
    shapes = {array.shape[:2] for arrays in rows.values() for array in arrays.values()}
    if len(shapes) > 1:
        raise InputError(f"the arrays differ in their layers and heads: {sorted(shapes)}")
    for problem, arrays in rows.items():
        if arrays.get("shuffled", arrays["solution"]).shape != arrays["solution"].shape:
            raise InputError(f"{problem}-shuffled must have as many rows as {problem}-solution")


class Interval(NamedTuple):
    """A mean over problems with its 95% percentile bootstrap interval: floats, or arrays over heads."""

    mean: Any
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class Contrast:
    """An estimate of how a head's entropy, the `reduce` of its rows, moves from `before` to `after`.

    `change` averages over heads. `by_head` has arrays of layers × heads, where the two sides share them.
    """

    name: str
    reduce: str
    before: float
    after: float
    change: Interval
    by_head: Interval | None


def compare_conditions(entropies: Entropies, *, seed: int = 0) -> list[Contrast]:
    """The worked solution against the short answer, and against three controls for length.

    A minimum over more rows is lower by chance alone. So "first rows" and "last rows" keep as many rows of
    the solution as the answer has: the same positions, and the same words. "shuffled" keeps all rows.
    """
    answer, solution = entropies.column("answer"), entropies.column("solution")
    counts = [min(short.shape[-1], long.shape[-1]) for short, long in zip(answer, solution)]
    both = (answer, solution)
    sides = {
        "all rows": [answer, solution],
        "first rows": [[rows[..., :count] for rows, count in zip(side, counts)] for side in both],
        "last rows": [[rows[..., -count:] for rows, count in zip(side, counts)] for side in both],
    }
    if "shuffled" in entropies.conditions:
        sides["shuffled"] = [entropies.column("shuffled"), solution]
    return [
        _contrast(name, reduce, *pair, seed=seed) for reduce in REDUCTIONS for name, pair in sides.items()
    ]


def compare_models(first: Entropies, second: Entropies, *, seed: int = 0) -> list[Contrast]:
    """The second model against the first, paired by problem, in each condition that both have."""
    if unpaired := sorted(first.rows.keys() ^ second.rows.keys()):
        raise InputError(f"the two models must see the same problems, but only one has {describe(unpaired)}")
    return [
        _contrast(condition, reduce, first.column(condition), second.column(condition), seed=seed)
        for reduce in REDUCTIONS
        for condition in first.conditions
        if condition in second.conditions
    ]


def _contrast(name: str, reduce: str, *sides: Sequence[Floats], seed: int) -> Contrast:
    before, after = (np.array([getattr(rows, reduce)(axis=-1) for rows in side]) for side in sides)
    overall = _bootstrap(after.mean(axis=(1, 2)) - before.mean(axis=(1, 2)), seed)
    by_head = _bootstrap(after - before, seed) if before.shape == after.shape else None
    return Contrast(
        name, reduce, float(before.mean()), float(after.mean()), Interval(*map(float, overall)), by_head
    )


def _bootstrap(differences: Floats, seed: int) -> Interval:
    """Resample the problems, which lie along the first axis."""
    count = len(differences)
    repeats = np.random.default_rng(whole(seed, "seed")).multinomial(count, [1 / count] * count, RESAMPLES)
    low, high = np.quantile(np.tensordot(repeats / count, differences, axes=1), _INTERVAL, axis=0)
    return Interval(differences.mean(axis=0), low, high)
