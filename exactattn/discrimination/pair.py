"""Two distributions, reduced to what a test can use: classes of outcomes with one likelihood ratio."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from exactattn._limits import describe
from exactattn.errors import InputError, LimitError, Undecided
from exactattn.models.softmax_model import SoftmaxWeights
from exactattn.numbers import ExpNumber, Scalar, as_typed, scalars, to_arb, workprec
from exactattn.numbers.ball import Concrete
from exactattn.numbers.expnumber import exact_sum
from exactattn.numbers.printing import approximation
from exactattn.numbers.reading import items

_FLOAT_ROUNDING = Fraction(1, 10**6)


class Share(NamedTuple):
    """The mass of one class under each distribution, and ln(p/q), all with full relative accuracy."""

    p: arb
    q: arb
    log_ratio: arb


def is_exact(values: Iterable[Any]) -> bool:
    return all(isinstance(value, Fraction | ExpNumber) for value in values)


def read_distribution(values: Any, name: str) -> Sequence[Any]:
    """Probabilities of any kind of number. Inexact ones are refused only if certainly wrong."""
    if isinstance(values, SoftmaxWeights):
        return values
    if callable(values):
        raise InputError(f"{name} must be a distribution; call the model on a query to get one")
    masses = _as_typed(values, name)
    if not masses:
        raise InputError(f"{name} is empty")
    for i, mass in enumerate(masses):
        if not isinstance(mass, Fraction | Scalar):
            raise InputError(f"{name}[{i}] is the formula {describe(mass)}, where a number is needed")
    if is_exact(masses):
        _check_exact(masses, name)
    elif all(isinstance(mass, Concrete | Fraction) for mass in masses):
        with suppress(Undecided):
            if sum(masses) != 1 or any(mass < 0 for mass in masses):
                raise InputError(f"{name} must hold probabilities that are not negative and sum to 1")
    return masses


def _as_typed(values: Any, name: str) -> tuple[Any, ...]:
    """Floats count as the decimals that were typed, unless only their binary values sum to 1."""
    members = items(values, name, "numbers")
    masses = scalars(values if hasattr(values, "tolist") else members, name)
    if any(isinstance(member, float | np.floating) for member in members):
        typed = scalars(list(map(as_typed, members)), name)
        if is_exact(typed) and (exact_sum(typed) == 1 or exact_sum(masses) != 1):
            return typed
    return masses


def _check_exact(masses: Sequence[Any], name: str) -> None:
    for i, mass in enumerate(masses):
        if mass < 0:
            raise InputError(f"{name}[{i}] is {approximation(mass)}, but a probability cannot be negative")
    total = exact_sum(masses)
    if total == 1:
        return
    if abs(total - 1) < _FLOAT_ROUNDING:
        raise InputError(
            f"the probabilities in {name} do not sum to 1: they are off by {approximation(total - 1, 3)}. "
            'A float cannot hold 1/3; write "1/3", or divide an ea.array by its sum'
        )
    raise InputError(f"the probabilities in {name} do not sum to 1 but to {approximation(total)}")


def read_distributions(p: Any, q: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    first, second = read_distribution(p, "p"), read_distribution(q, "q")
    if len(first) != len(second):
        raise InputError(f"p has {len(first)} outcomes, but q has {len(second)}")
    return first, second


def softmax_balls(logits: Sequence[Fraction], bits: int) -> list[arb]:
    top = max(logits)
    bits += int(top - min(logits)).bit_length()
    with workprec(bits):
        return arb_softmax([to_arb(logit - top, bits) for logit in logits])


def arb_softmax(logits: Sequence[arb]) -> list[arb]:
    """A fast path of `softmax`, for flint's own narrow balls. Call it inside `workprec`."""
    terms = [logit.exp() for logit in logits]
    total = sum(terms, arb(0))
    return [term / total for term in terms]


def mass_balls(masses: Sequence[Any], bits: int) -> list[arb]:
    if isinstance(masses, SoftmaxWeights):
        return softmax_balls(masses.logits, bits)
    return [to_arb(mass, bits) for mass in masses]


class Pair:
    """Two exact distributions over the same outcomes.

    `classes` groups the outcomes that both can give by likelihood ratio; `only_p` and `only_q` list the rest.
    """

    def __init__(self, p: Sequence[Any], q: Sequence[Any]) -> None:
        self.p, self.q = p, q
        self.only_p: list[int] = []
        self.only_q: list[int] = []
        self._shares: dict[int, list[Share]] = {}
        self._logits: tuple[Sequence[Fraction], Sequence[Fraction]] | None = None
        if isinstance(p, SoftmaxWeights) and isinstance(q, SoftmaxWeights):
            self._group_logits(p.logits, q.logits)
            return
        if not is_exact([*p, *q]):
            raise InputError("a test needs exact probabilities, not enclosures; use a rational query")
        self.only_p = [i for i in range(len(p)) if p[i] != 0 and q[i] == 0]
        self.only_q = [i for i in range(len(p)) if q[i] != 0 and p[i] == 0]
        shared = [i for i in range(len(p)) if p[i] != 0 and q[i] != 0]
        if self.rational:
            self.classes = _grouped((p[i] / q[i], i) for i in shared)
        else:
            self.classes = self._group_by_enclosures(shared)

    @classmethod
    def read(cls, p: Any, q: Any) -> Pair:
        return cls(*read_distributions(p, q))

    @classmethod
    def of_logits(cls, first: Sequence[Fraction], second: Sequence[Fraction]) -> Pair:
        """A pair for enclosures alone, which saves building n exact weights of n terms each."""
        pair = cls((), ())
        pair._group_logits(first, second)
        return pair

    def _group_logits(self, first: Sequence[Fraction], second: Sequence[Fraction]) -> None:
        self._logits = first, second
        self.classes = _grouped((x - y, i) for i, (x, y) in enumerate(zip(first, second)))

    def _group_by_enclosures(self, shared: list[int]) -> list[list[int]]:
        p, q = self.p, self.q
        with workprec(128):
            ratios = {i: to_arb(p[i], 128) / to_arb(q[i], 128) for i in shared}
        classes: list[list[int]] = []
        for i in sorted(shared, key=lambda i: ratios[i].mid()):
            j = classes[-1][0] if classes else i
            same = False
            with suppress(LimitError):  # A class left in two parts costs time, never correctness.
                same = j != i and ratios[i].overlaps(ratios[j]) and p[i] * q[j] == p[j] * q[i]
            if same:
                classes[-1].append(i)
            else:
                classes.append([i])
        return classes

    @property
    def rational(self) -> bool:
        return all(isinstance(mass, Fraction) for mass in (*self.p, *self.q))

    @property
    def identical(self) -> bool:
        if self._logits:
            return len(self.classes) == 1
        return all(x == y for x, y in zip(self.p, self.q))

    def exact_shares(self) -> list[tuple[Any, Any]]:
        return [
            (exact_sum(self.p[i] for i in group), exact_sum(self.q[i] for i in group))
            for group in self.classes
        ]

    def unshared(self, bits: int) -> tuple[arb, arb]:
        """The mass that p puts where q has none, and the reverse."""
        return (
            to_arb(exact_sum(self.p[i] for i in self.only_p), bits),
            to_arb(exact_sum(self.q[i] for i in self.only_q), bits),
        )

    def shares(self, bits: int) -> list[Share]:
        if bits not in self._shares:
            with workprec(bits):
                self._shares[bits] = (
                    self._logit_shares(*self._logits, bits)
                    if self._logits
                    else [_share(p, q, bits) for p, q in self.exact_shares()]
                )
        return self._shares[bits]

    def _logit_shares(self, first: Sequence[Fraction], second: Sequence[Fraction], bits: int) -> list[Share]:
        p, q = (
            [sum((balls[i] for i in group), arb(0)) for group in self.classes]
            for balls in (softmax_balls(first, bits), softmax_balls(second, bits))
        )
        # Measured from q's heaviest class, the normaliser is 1 + (something computed without cancellation).
        gaps = [first[group[0]] - second[group[0]] for group in self.classes]
        origin = gaps[max(range(len(q)), key=lambda k: q[k].mid())]
        shifts = [to_arb(gap - origin, bits) for gap in gaps]
        normaliser = sum((mass * shift.expm1() for mass, shift in zip(q, shifts)), arb(0)).log1p()
        return [Share(x, y, shift - normaliser) for x, y, shift in zip(p, q, shifts)]


def _share(p: Any, q: Any, bits: int) -> Share:
    first, second = to_arb(p, bits), to_arb(q, bits)
    ratio = first / second
    return Share(first, second, (to_arb(p - q, bits) / second).log1p() if ratio > 0.5 else ratio.log())


def _grouped(keyed: Iterable[tuple[Hashable, int]]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for key, index in keyed:
        groups.setdefault(key, []).append(index)
    return list(groups.values())
