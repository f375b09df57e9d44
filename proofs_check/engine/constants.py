"""The sharp constant of a claim, between a value at which it is proved and one at which it is refuted."""

from __future__ import annotations

import inspect
import itertools
import math
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

from exactattn._limits import describe
from exactattn.algebra import simplest_rational
from exactattn.errors import InputError
from exactattn.numbers import to_text
from exactattn.numbers.claim_numbers import fresh
from proofs_check.engine.checking import check, check_or_glance, read_seconds, require_claim
from proofs_check.engine.limits import OutOfTime
from proofs_check.engine.proving import Glance
from proofs_check.engine.results import Result
from proofs_check.stating.claims import Claim, ClaimError, Verdict
from proofs_check.stating.domain import Domain
from proofs_check.stating.space_kinds import Real
from proofs_check.tracing.tracer import is_continuous

_SECONDS = 120
_SHARE_FOR_A_PROOF = 1 / 3  # of the time that is left
_TIGHT = Fraction(1, 10**4)  # of the constant's size
_AIM = _TIGHT / 5
_SMALLEST_SIZE = Fraction(1, 10**4)  # A constant of zero has no digits of its own.
_NEAR = (Fraction(1, 100), Fraction(1, 1000), _TIGHT / 2)  # how far past the counterexamples proofs are tried
_FAR = (Fraction(1, 10), Fraction(1))
_REACHES = (1, 10, 1000, 10**6, 10**12)
_MOST_ROUNDS = 8


@dataclass(frozen=True, repr=False)
class Bracket:
    """What `best_constant` found.

    The claim holds with the constant at `proved_at`, as the result `proved` shows. It fails at `refuted_at`,
    as `refuted` shows. A side that was not found is None. Nothing is said of any other value. `reason` says
    why the bracket is not tight.
    """

    name: str
    constant: str
    proved_at: Fraction | None
    refuted_at: Fraction | None
    proved: Result | None
    refuted: Result | None
    reason: str = ""

    @property
    def tight(self) -> bool:
        """Whether both sides were found, and differ by at most one part in 10,000."""
        return (
            self.proved_at is not None
            and self.refuted_at is not None
            and _are_close(self.proved_at, self.refuted_at, _TIGHT)
        )

    def __bool__(self) -> NoReturn:
        raise InputError("a Bracket has no truth value; use .tight, .proved_at or .refuted_at")

    def __repr__(self) -> str:
        sides = ("proof", self.proved_at, self.proved), ("counterexample", self.refuted_at, self.refuted)
        missing = [f"no {kind}" for kind, value, _ in sides if value is None]
        state = " and ".join(missing) or ("tight" if self.tight else "wide")
        lines = [f"{self.name}: the bracket for {self.constant} {'has' if missing else 'is'} {state}"]
        for _, value, result in sides:
            if value is not None and result is not None:
                lines.append(f"  {result.verdict} at {self.constant} = {_shown(value)}")
        if self.reason:
            lines.append(f"  reason: {self.reason}")
        if self.refuted is not None and self.refuted.witness:
            lines += ["  witness:", textwrap.indent(self.refuted.snippet, "    ")]
        return "\n".join(lines)


def best_constant(claim: Claim, constant: str, **options: Any) -> Bracket:
    """Find where the claim turns from false to true as one argument, which ranges over an interval, changes.

    The options are those of `check`. `seconds` bounds the whole call. By default that is 120 seconds if
    another argument ranges over the reals, and a finite space has as long as it needs.

    >>> from proofs_check import claim, spaces
    >>> @claim(x=spaces.symbol(), c=spaces.interval(0, 1))
    ... def parabola(x, c):
    ...     return x * (1 - x) <= c
    >>> bracket = best_constant(parabola, "c")
    >>> bracket.proved_at, bracket.tight
    (Fraction(1, 4), True)
    """
    require_claim(claim)
    if not isinstance(constant, str) or constant not in claim.spaces:
        raise InputError(
            f"{claim.name} has the arguments {', '.join(claim.spaces)}, not {describe(constant)}"
        )
    space = claim.spaces[constant]
    if not isinstance(space, Real):
        raise InputError(
            f"{constant} must range over an interval, such as spaces.interval(0, 1), not {space}"
        )
    try:
        bound = inspect.signature(check).bind(claim, **options)
    except TypeError as error:
        raise InputError(f"best_constant takes the options of check: {error}") from None
    bound.apply_defaults()
    search = _Bracketing(claim, constant, space.domain, dict(bound.kwargs))
    with suppress(OutOfTime):
        search.run()
    return search.bracket()


class _Bracketing:
    """It is steered as if the claim changed only once along the interval. What it reports was checked."""

    def __init__(self, claim: Claim, constant: str, domain: Domain, options: dict[str, Any]) -> None:
        self._claim, self._constant, self._domain, self._options = claim, constant, domain, options
        self._spaces = {key: space for key, space in claim.spaces.items() if key != constant}
        self._has_reals = any(map(is_continuous, self._spaces.values()))
        is_default = isinstance(options["seconds"], str) and options["seconds"] == "default"
        seconds = read_seconds(options.pop("seconds"))
        self._seconds = (_SECONDS if self._has_reals else math.inf) if is_default else seconds
        self._deadline = time.monotonic() + self._seconds
        if isinstance(using := options["using"], Iterable):  # Each lemma is proved once.
            options["using"] = [check(x, seconds=self._left(1)) if isinstance(x, Claim) else x for x in using]
        self._results: dict[Fraction, Result] = {}
        self._attempted: list[Fraction] = []  # the values that had a full check
        self._witness: dict[str, Any] | None = None
        self._is_out_of_time = False

    def run(self) -> None:
        for _ in range(_MOST_ROUNDS):
            for value in _outwards(self._domain):
                if self._change() is not None:
                    break
                self._look(value)
            if self._change() is None:
                if self._fails(value := min(self._results, key=abs)) or not self._fails(self._settle(value)):
                    return
            elif self._prove_beside(*self._narrowed()):
                return

    def _left(self, share: float) -> float | None:
        left = (self._deadline - time.monotonic()) * share
        if left <= 0:
            self._is_out_of_time = True
            raise OutOfTime
        return None if left == math.inf else left

    def _check(self, value: Fraction, glance: Glance | None, share: float) -> Fraction:
        function = partial(self._claim.function, **{self._constant: fresh(value)})
        pinned = Claim(function, self._spaces, name=self._claim.name)
        pinned.statement = self._claim.statement
        options = dict(self._options)
        if glance is not None and self._has_reals:
            options["store"] = None  # A glance that finds nothing is no result to keep.
        try:
            result = check_or_glance(pinned, glance, seconds=self._left(share), **options)
        except ClaimError as error:
            error.args = (f"with {self._constant} = {to_text(value)}, {error}",)
            raise
        self._results[value], self._witness = result, result.witness or self._witness
        if glance is None or not self._has_reals:
            self._attempted.append(value)
        return value

    def _look(self, value: Fraction) -> None:
        if value not in self._results:
            self._check(value, Glance(False, self._witness), 1)

    def _settle(self, value: Fraction) -> Fraction:
        if value not in self._attempted and not self._fails(value):
            self._check(value, None, _SHARE_FOR_A_PROOF if self._has_reals else 1)
        return value

    def _fails(self, value: Fraction) -> bool:
        return value in self._results and self._results[value].verdict == Verdict.REFUTED

    def _holds(self, value: Fraction) -> bool:
        return value in self._results and self._results[value].verdict in (Verdict.PROVED, Verdict.EXHAUSTED)

    def _change(self) -> tuple[Fraction, Fraction] | None:
        """A refuted value and its neighbour that is not, with no refuted value beyond that if possible."""
        values = sorted(self._results)
        pairs = [(a, b) for a, b in itertools.pairwise(values) if self._fails(a) != self._fails(b)]
        pairs = [(a, b) if self._fails(a) else (b, a) for a, b in pairs]

        def run_length(pair: tuple[Fraction, Fraction]) -> tuple[bool, Fraction]:
            bad, good = pair
            beyond = [x for x in values if (x - bad) * (good - bad) > 0]
            run = list(
                itertools.takewhile(lambda x: not self._fails(x), sorted(beyond, key=lambda x: abs(x - bad)))
            )
            return any(map(self._holds, run)), abs(run[-1] - bad)

        return max(pairs, key=run_length, default=None)

    def _narrowed(self) -> tuple[Fraction, Fraction]:
        """The change, once its sides are close and no simpler value lies between them."""
        while True:
            pair = self._change()
            assert pair is not None  # A value between two unlike ones is unlike one of them.
            value = simplest_rational(*sorted(pair)) if _are_close(*pair, _AIM) else _between(*pair)
            if value in pair:
                return pair
            self._look(value)

    def _prove_beside(self, bad: Fraction, good: Fraction) -> bool:
        """Try proofs at the simplest values past `bad`. False if a counterexample turned up instead."""
        beyond = [x for x in self._results if (x - bad) * (good - bad) > 0]
        farthest = max((x for x in beyond if not self._fails(x)), key=lambda x: abs(x - bad))

        def candidate(share: Fraction) -> Fraction:
            reach = min(max(share * _size(bad, good), abs(good - bad)), abs(farthest - bad))
            return simplest_rational(*sorted([good, bad + (reach if good > bad else -reach)]))

        def gap() -> Fraction | float:
            return min(
                (abs(x - bad) for x in self._results if self._holds(x) and (x - bad) * (good - bad) > 0),
                default=math.inf,
            )

        has_looked = not self._has_reals
        for value in map(candidate, _NEAR):
            if abs(value - bad) < gap() and self._fails(self._settle(value)):
                return False
            if gap() <= _TIGHT * _size(bad, good):
                return True
            if not has_looked and good not in self._attempted:  # The quick search may have fallen short.
                has_looked = True
                if self._fails(self._check(good, Glance(True, self._witness), _SHARE_FOR_A_PROOF)):
                    self._forget_glances(bad, good)
                    return False
            if not self._holds(value):
                break
        for value in (*map(candidate, _FAR), farthest):
            if gap() == math.inf and self._fails(self._settle(value)):
                return False
        return True

    def _forget_glances(self, bad: Fraction, good: Fraction) -> None:
        """With a better witness to start from, the values next to it deserve another look."""
        for value in sorted(self._results, key=lambda x: abs(x - bad))[:-1]:
            is_near = (value - bad) * (good - bad) > 0 and _are_close(value, bad, _NEAR[0])
            if is_near and value not in self._attempted and not self._fails(value):
                del self._results[value]

    def bracket(self) -> Bracket:
        held, failed = (sorted(filter(test, self._results)) for test in (self._holds, self._fails))
        proved_at = refuted_at = None
        if held and failed:
            proved_at, refuted_at = min(itertools.product(held, failed), key=lambda x: abs(x[0] - x[1]))
        elif failed:
            refuted_at = (self._change() or (failed[-1],))[0]
        elif held:
            proved_at = min(held, key=abs)
        proved, refuted = (None if x is None else self._results[x] for x in (proved_at, refuted_at))
        found = Bracket(self._claim.name, self._constant, proved_at, refuted_at, proved, refuted)
        return found if found.tight else replace(found, reason=self._shortfall(refuted_at))

    def _shortfall(self, refuted_at: Fraction | None) -> str:
        parts, values = [], sorted(self._results)
        if values and self._change() is None:
            what = (
                "a counterexample was found at each of"
                if refuted_at is not None
                else "no counterexample was found at"
            )
            parts.append(f"{what} {len(values)} values from {_shown(values[0])} to {_shown(values[-1])}")
        if unsettled := [x for x in self._attempted if not self._holds(x) and not self._fails(x)]:
            result = self._results[value := min(unsettled, key=lambda x: abs(x - (refuted_at or 0)))]
            why = f" ({result.reason})" if result.reason else ""
            parts.append(f"at {self._constant} = {_shown(value)} it is only {result.verdict}{why}")
        if self._is_out_of_time:
            parts.append(f"the limit of {self._seconds:g} seconds ran out")
        return "; ".join(parts) or "the search for counterexamples did not come to rest"


def _outwards(domain: Domain) -> Iterator[Fraction]:
    """Members from the middle outwards. The ends come last, since a claim is often undefined there."""
    low, high = domain.window()
    middle = simplest_rational((3 * low + high) / 4, (low + 3 * high) / 4)
    values = [middle]
    for reach in _REACHES:
        for end, side in ((domain.high, 1), (domain.low, -1)):
            if end is None:
                values.append(middle + side * reach * (high - low))
            else:
                step = (middle - end) / (2 * reach)
                values.append(simplest_rational(*sorted([end + step / 2, end + step])))
    ends = (end for end in (domain.high, domain.low) if end is not None)
    return filter(domain.holds, (*values, *ends))


def _size(a: Fraction, b: Fraction) -> Fraction:
    return max(min(abs(a), abs(b)), _SMALLEST_SIZE)


def _are_close(a: Fraction, b: Fraction, share: Fraction) -> bool:
    return abs(a - b) <= share * _size(a, b)


def _between(a: Fraction, b: Fraction) -> Fraction:
    """A short decimal near the middle; or zero, or the middle of the scales, if the two are far apart."""
    low, high = sorted([a, b])
    if low < 0 < high:
        return Fraction(0)
    small, large = sorted([abs(low), abs(high)])
    if large > 100 * max(small, _SMALLEST_SIZE):
        return (large if high > 0 else -large) / Fraction(10) ** (
            len(str(large // max(small, _SMALLEST_SIZE))) // 2
        )
    unit = Fraction(10) ** len(str(math.ceil(large)))
    while abs((middle := round((a + b) / 2 / unit) * unit) - (a + b) / 2) > (high - low) / 4:
        unit /= 10
    return middle


def _shown(value: Fraction) -> str:
    rounded = Context(prec=8).divide(value.numerator, value.denominator)
    if value.denominator <= 10:
        return to_text(value)
    return f"{rounded:f}" if rounded == value else f"{to_text(value)} ≈ {rounded:.6g}"
