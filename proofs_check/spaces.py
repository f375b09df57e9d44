"""The sets that a claim's arguments range over.

Finite spaces are enumerated, smallest first. `symbol` and `interval` stand for all their reals at once.
Any other space, and any Hypothesis strategy, is sampled. `entries` defaults to the integers from −2 to 2.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactattn._limits import describe, whole
from exactattn.arrays.bases import read_base
from exactattn.errors import InputError
from exactattn.models.attention import Attention, check_size
from exactattn.numbers import rational, to_text
from exactattn.numbers.claim_numbers import Integer
from exactattn.numbers.reading import items
from proofs_check.engine.domain import Domain, complexity
from proofs_check.engine.space_kinds import Drawn, Finite, Product, Real, Space, as_space, union

__all__ = [
    "attention",
    "choice",
    "integers",
    "interval",
    "matrices",
    "permutations",
    "rationals",
    "sampled",
    "symbol",
    "tokens",
    "vectors",
]

_MOST_COORDINATES = 4096
_MOST_RATIONALS_LISTED = 500_000


def integers(lo: Any = None, hi: Any = None) -> Space:
    """The integers from lo to hi, both included, nearest zero first; sampled if an end is missing.

    A claim receives ints on which `/` gives a Fraction.
    """
    low, high = ends = _ends(lo, hi)
    text = _call("integers", *ends)
    if any(end is not None and end.denominator != 1 for end in ends):
        raise InputError(f"the ends of {text} must be integers")
    if low is None or high is None:
        return Drawn(
            text, lambda: _strategies().integers(*(None if end is None else int(end) for end in ends))
        )
    return Finite(text, int(high - low) + 1, partial(_integer_by_rank, int(low), int(high)))


def rationals(lo: Any = None, hi: Any = None, max_denominator: int | None = None) -> Space:
    """The Fractions from lo to hi with denominators up to `max_denominator`, simplest first.

    It is sampled if an argument is missing, or if (hi − lo + 1)·max_denominator² passes a million.
    """
    low, high = _ends(lo, hi)
    most = None if max_denominator is None else whole(max_denominator, "max_denominator", least=1)
    text = _call("rationals", low, high, most)
    if low is None or high is None or most is None or (high - low + 1) * most**2 > 2 * _MOST_RATIONALS_LISTED:
        return Drawn(text, partial(_rational_strategy, low, high, most))
    members = [
        Fraction(top, bottom)
        for bottom in range(1, most + 1)
        for top in range(math.ceil(low * bottom), math.floor(high * bottom) + 1)
        if math.gcd(top, bottom) == 1
    ]
    if not members:
        raise InputError(f"{text} has no members")
    return Finite(text, len(members), tuple(sorted(members, key=complexity)).__getitem__)


def choice(values: Iterable[Any]) -> Space:
    """The given values; earlier ones count as smaller."""
    members = tuple(items(values, "values", "values"))
    if not members:
        raise InputError("choice needs at least one value")
    shown = ", ".join(to_text(m) if type(m) is Fraction else describe(m) for m in members[:8])
    rest = f", … {len(members):,} in all" if len(members) > 8 else ""
    return Finite(f"choice([{shown}{rest}])", len(members), members.__getitem__)


def permutations(n: int) -> Space:
    """The orderings of 0, …, n − 1, as tuples, starting with the identity."""
    n = whole(n, "n", most=_MOST_COORDINATES)
    return Finite(f"permutations({n})", math.factorial(n), partial(_permutation_by_rank, n))


def symbol(*, positive: bool = False) -> Space:
    """Every real number at once, or every positive one. A claim over such spaces can be proved."""
    if not isinstance(positive, bool):
        raise InputError(f"positive must be True or False, not {describe(positive)}")
    return Real("symbol(positive=True)", Domain(Fraction(0))) if positive else Real("symbol()", Domain())


def interval(lo: Any, hi: Any) -> Space:
    """Every real number from lo to hi, both included. A claim over such spaces can be proved."""
    low, high = _ends(rational(lo, "lo"), rational(hi, "hi"))
    return Real(_call("interval", low, high), Domain(low, high, True, True))


def vectors(n: int | range, entries: Any = None) -> Space:
    """Tuples of n entries. A range of lengths, such as range(1, 9), gives each length in turn."""
    entry = _entries(entries)
    if isinstance(n, range):
        if not n:
            raise InputError(f"{n} holds no length")
        whole(max(n[0], n[-1]), "the longest length", most=256)
        return union(f"vectors({n}, {entry})", [vectors(length, entry) for length in sorted(n)])
    n = whole(n, "n", most=_MOST_COORDINATES)
    _check_coordinates(n, entry)
    return Product(f"vectors({n}, {entry})", tuple((f"[{i}]", entry) for i in range(n)), tuple)


def matrices(n: int, m: int, entries: Any = None) -> Space:
    """Tuples of n rows of m entries."""
    n, m, entry = whole(n, "n", least=1), whole(m, "m", least=1), _entries(entries)
    return _renamed(vectors(n, vectors(m, entry)), f"matrices({n}, {m}, {entry})")


def tokens(dim: int, length: int | range, entries: Any = None) -> Space:
    """Inputs for a model: tuples of `length` tokens of `dim` entries. `length` may be a range."""
    dim, entry = whole(dim, "dim", least=1), _entries(entries)
    whole(min(length[0], length[-1]) if isinstance(length, range) and length else length, "length", least=1)
    return _renamed(vectors(length, vectors(dim, entry)), f"tokens(dim={dim}, length={length}, {entry})")


def attention(dim: int, heads: int, entries: Any = None, *, base: Any = "e") -> Space:
    """`Attention` models without biases. Heads may repeat, cancel or have v = 0."""
    (dim, heads), entry, radix = check_size(dim, heads), _entries(entries), read_base(base)
    _check_coordinates(heads * dim * (dim + 1), entry)
    shapes = {"W": matrices(dim, dim, entry), "v": vectors(dim, entry)}
    parts = tuple((f".{name}[{h}]", shape) for h in range(heads) for name, shape in shapes.items())
    suffix = "" if isinstance(radix, str) else f", base={to_text(radix)}"
    return Product(
        f"attention(dim={dim}, heads={heads}, {entry}{suffix})", parts, partial(_model, dim, radix)
    )


def sampled(space: Any) -> Space:
    """The same members, drawn at random: for a space too large to exhaust, or a claim too hard to prove."""
    whole_space = as_space(space, "space")
    return Drawn(f"sampled({whole_space})", whole_space.strategy)


def _entries(entries: Any) -> Space:
    return integers(-2, 2) if entries is None else as_space(entries, "entries")


def _check_coordinates(count: int, entry: Space) -> None:
    whole(count * len(entry.leaves("")), "the number of entries in a member", most=_MOST_COORDINATES)


def _renamed(space: Space, text: str) -> Space:
    return type(space)(**{**vars(space), "text": text})


def _ends(lo: Any, hi: Any) -> tuple[Fraction | None, Fraction | None]:
    low, high = (None if end is None else rational(end, name) for end, name in ((lo, "lo"), (hi, "hi")))
    if low is not None and high is not None and low > high:
        raise InputError(f"lo is {describe(lo)}, which lies above hi, {describe(hi)}")
    return low, high


def _call(name: str, *arguments: Fraction | int | None) -> str:
    shown = ["None" if argument is None else to_text(argument) for argument in arguments]
    while shown and shown[-1] == "None":
        shown.pop()
    return f"{name}({', '.join(shown)})"


def _integer_by_rank(low: int, high: int, rank: int) -> Integer:
    if low >= 0 or high <= 0:
        return Integer(low + rank if low >= 0 else high - rank)
    both = min(-low, high)
    if rank <= 2 * both:
        return Integer((rank + 1) // 2 if rank % 2 else -(rank // 2))
    return Integer(rank - both if high > both else both - rank)


def _permutation_by_rank(n: int, rank: int) -> tuple[int, ...]:
    left, order = list(range(n)), []
    while left:
        place, rank = divmod(rank, math.factorial(len(left) - 1))
        order.append(left.pop(place))
    return tuple(order)


def _rational_strategy(low: Fraction | None, high: Fraction | None, most: int | None) -> Any:
    """Hypothesis wants ends whose own denominators are within the limit, so draw the two parts here."""
    strategies = _strategies()
    if most is None:
        return strategies.fractions(low, high)

    def over(bottom: int) -> Any:
        least = None if low is None else math.ceil(low * bottom)
        greatest = None if high is None else math.floor(high * bottom)
        if least is not None and greatest is not None and least > greatest:
            return strategies.nothing()
        return strategies.integers(least, greatest).map(lambda top: Fraction(top, bottom))

    return strategies.integers(1, most).flatmap(over)


def _model(dim: int, base: Any, parts: Sequence[Any]) -> Attention:
    return Attention(list(zip(parts[::2], parts[1::2])), base, dim=dim)


def _strategies() -> Any:
    from hypothesis import strategies

    return strategies
