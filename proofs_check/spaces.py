"""The sets that a claim's arguments range over.

Finite spaces are enumerated, smallest first. `symbol`, `interval` and `simplex` stand for all their reals at
once, and a length given by a name, such as "n", for every length. Any other space, and any Hypothesis
strategy, is sampled. `entries` defaults to the integers from −2 to 2, or to `symbol()` where a length has a
name.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from exactattn._limits import describe, whole
from exactattn.arrays.bases import read_base
from exactattn.errors import InputError
from exactattn.expressions.floats import reading
from exactattn.models.attention import Attention, check_size
from exactattn.numbers import rational, to_text
from exactattn.numbers.reading import items
from proofs_check.stating.domain import Domain, complexity
from proofs_check.stating.space_kinds import (
    AnyLength,
    Continuous,
    Drawn,
    Finite,
    Index,
    Product,
    Real,
    Simplex,
    Space,
    as_space,
    as_vector,
    draw_rational,
    has_strategy,
    integer_by_rank,
    union,
    vectors_of,
)

__all__ = [
    "attention",
    "choice",
    "index",
    "integers",
    "interval",
    "matrices",
    "permutations",
    "rationals",
    "sampled",
    "simplex",
    "symbol",
    "tokens",
    "vectors",
]

_MOST_COORDINATES = 4096
_MOST_RATIONALS_LISTED = 500_000
_MOST_SPELT_OUT = 64  # members of a set that a certificate lists one by one
_MOST_NESTED = 32
_LONGEST_SHOWN = 60  # characters of the members of a choice


def integers(lo: Any = None, hi: Any = None) -> Space:
    """The integers from lo to hi, both included, nearest zero first; sampled if an end is missing.

    A claim receives ints on which `/` gives a Fraction.
    """
    ends = _ends(lo, hi)
    text = _call("integers", *ends)
    if any(end is not None and end.denominator != 1 for end in ends):
        raise InputError(f"the ends of {text} must be integers")
    low, high = (None if end is None else int(end) for end in ends)
    if low is None or high is None:
        return Drawn(text, lambda chooser: integer_by_rank(low, high, chooser.rank(None)))
    return Finite(text, high - low + 1, partial(integer_by_rank, low, high), text)


def rationals(lo: Any = None, hi: Any = None, max_denominator: int | None = None) -> Space:
    """The Fractions from lo to hi with denominators up to `max_denominator`, simplest first.

    It is sampled if an argument is missing, or if (hi − lo + 1)·max_denominator² passes a million.
    """
    low, high = _ends(lo, hi)
    most = None if max_denominator is None else whole(max_denominator, "max_denominator", least=1)
    text = _call("rationals", low, high, most)
    if low is None or high is None or most is None:
        return Drawn(text, lambda chooser: draw_rational(chooser, low, high, most))
    if not low <= ((low + high) / 2).limit_denominator(most) <= high:
        raise InputError(f"{text} has no members")
    if (high - low + 1) * most**2 > 2 * _MOST_RATIONALS_LISTED:
        return Drawn(text, lambda chooser: draw_rational(chooser, low, high, most))
    members = [
        Fraction(top, bottom)
        for bottom in range(1, most + 1)
        for top in range(math.ceil(low * bottom), math.floor(high * bottom) + 1)
        if math.gcd(top, bottom) == 1
    ]
    tops = f"range(-({to_text(-low)}*b//1), {to_text(high)}*b//1 + 1)"
    formula = f"choice([a/b for b in range(1, {most + 1}) for a in {tops}])"
    by_rank = tuple(sorted(members, key=complexity)).__getitem__
    return Finite(text, len(members), by_rank, formula if len(members) > _MOST_SPELT_OUT else "")


def choice(values: Iterable[Any]) -> Space:
    """The given values; earlier ones count as smaller."""
    members = tuple(items(values, "values", "values"))
    if not members:
        raise InputError("choice needs at least one value")
    shown = ", ".join(to_text(m) if isinstance(m, Fraction) else describe(m) for m in members[:8])
    rest = f", … {len(members):,} in all" if len(members) > 8 else ""
    text = f"choice([{shown}{rest}])"
    if len(shown) > _LONGEST_SHOWN or "..." in shown:
        kind = "model" if all(isinstance(member, Attention) for member in members) else "value"
        text = f"{len(members):,} given {kind}{'s' * (len(members) > 1)}"
    return Finite(text, len(members), members.__getitem__)


def permutations(n: int) -> Space:
    """The orderings of 0, …, n − 1, starting with the identity."""
    n = whole(n, "n", most=_MOST_COORDINATES)
    return Finite(f"permutations({n})", math.factorial(n), partial(_permutation_by_rank, n))


def symbol(*, positive: bool = False) -> Space:
    """Every real number at once, or every positive one. A claim over such spaces can be proved."""
    if _flag(positive):
        return Real("symbol(positive=True)", Domain(Fraction(0)))
    return Real("symbol()", Domain())


def interval(lo: Any, hi: Any) -> Space:
    """Every real number from lo to hi, both included. None leaves that side without an end."""
    low, high = (
        None if isinstance(end, float) and end == far else end
        for end, far in ((lo, -math.inf), (hi, math.inf))
    )
    low, high = _ends(low, high)
    shown = ", ".join("None" if end is None else to_text(end) for end in (low, high))
    return Real(f"interval({shown})", Domain(low, high, low is not None, high is not None))


def vectors(n: int | range | str, entries: Any = None) -> Space:
    """Arrays of n entries. A range gives each of its lengths in turn, and a name every length from 1 on."""
    entry = _entries(entries, n)
    if isinstance(n, str):
        if not all(isinstance(leaf, Continuous) and type(leaf) is not Index for leaf in entry.leaves()):
            raise InputError(
                f"a vector of any length needs real entries, not {entry}; give it a range of lengths"
            )
        return AnyLength(f"vectors({_length(n)!r}, {entry})", n, entry)
    if isinstance(n, range):
        if not n:
            raise InputError(f"{n} holds no length")
        whole(max(n[0], n[-1]), "the longest length", most=256)
        return union(f"vectors({n}, {entry})", [_of_length(length, entry) for length in sorted(n)])
    return _of_length(n, entry)  # type: ignore[no-any-return]


def matrices(n: int | str, m: int | str, entries: Any = None) -> Space:
    """Arrays of n rows of m entries. Either number may be a name."""
    n, m, entry = _length(n, "n"), _length(m, "m"), _entries(entries, n, m)
    return replace(vectors(n, vectors(m, entry)), text=f"matrices({n!r}, {m!r}, {entry})")


def tokens(dim: int, length: int | range | str, entries: Any = None) -> Space:
    """Inputs for a model: `length` tokens of `dim` entries. `length` may be a range or a name."""
    dim, entry = whole(dim, "dim", least=1), _entries(entries, length)
    _length(min(length[0], length[-1]) if isinstance(length, range) and length else length, "length")
    return replace(
        vectors(length, vectors(dim, entry)), text=f"tokens(dim={dim}, length={length!r}, {entry})"
    )


def simplex(n: int | str, positive: bool = False) -> Space:
    """Every vector of n weights that sum to 1 and are not negative, or are all positive. n may be a name."""
    return Simplex(f"simplex({_length(n)!r}{', positive=True' * _flag(positive)})", _length(n), positive)


def index(n: int | str) -> Space:
    """Every position k in a vector of length n, for `z[k]` and for `np.arange(n) != k`."""
    length = _length(n)
    return Index(f"index({n!r})", length) if isinstance(length, str) else integers(0, length - 1)


def attention(dim: int, heads: int, entries: Any = None, *, base: Any = "e") -> Space:
    """`Attention` models without biases. Heads may repeat, cancel or have v = 0."""
    (dim, heads), entry, radix = check_size(dim, heads), _entries(entries), read_base(base)
    _check_coordinates(heads * dim * (dim + 1), entry)
    shapes = {"W": matrices(dim, dim, entry), "v": vectors(dim, entry)}
    parts = tuple((f"_{name}{h + 1}", shape) for h in range(heads) for name, shape in shapes.items())
    suffix = "" if isinstance(radix, str) else f", base={to_text(radix)}"
    text = f"attention(dim={dim}, heads={heads}, {entry}{suffix})"
    return Product(text, parts, partial(_model, dim, radix), _parameters)


def sampled(space: Any) -> Space:
    """The same members, drawn at random: for a space too large to exhaust, or a claim too hard to prove."""
    whole_space = _inner(space, "space")
    return Drawn(f"sampled({whole_space})", whole_space.draw, has_strategy(whole_space))


def _of_length(n: Any, entry: Space) -> Any:
    count = whole(n, "n", most=_MOST_COORDINATES)
    _check_coordinates(count, entry)
    return vectors_of(f"vectors({count}, {entry})", count, entry)


def _entries(entries: Any, *lengths: Any) -> Space:
    if entries is None:
        return symbol() if any(isinstance(length, str) for length in lengths) else integers(-2, 2)
    return _inner(entries, "entries")


def _inner(value: Any, name: str) -> Space:
    space = as_space(value, name)
    depths = accumulate((sign == "(") - (sign == ")") for sign in space.text)
    whole(max(depths, default=0), "the depth of a space", most=_MOST_NESTED)
    return space


def _length(n: Any, name: str = "n") -> int | str:
    if not isinstance(n, str):
        return whole(n, name, least=1, most=_MOST_COORDINATES)
    if not n.isidentifier():
        raise InputError(f'a length is a whole number, or a name such as "n", not {describe(n)}')
    return n


def _flag(positive: Any) -> bool:
    if not isinstance(positive, bool):
        raise InputError(f"positive must be True or False, not {describe(positive)}")
    return positive


def _check_coordinates(count: int, entry: Space) -> None:
    whole(count * len(entry.leaves()), "the number of entries in a member", most=_MOST_COORDINATES)


def _ends(lo: Any, hi: Any) -> tuple[Fraction | None, Fraction | None]:
    low, high = (None if end is None else _end(end, name) for end, name in ((lo, "lo"), (hi, "hi")))
    if low is not None and high is not None and low > high:
        raise InputError(f"lo is {describe(lo)}, which lies above hi, {describe(hi)}")
    return low, high


def _end(value: Any, name: str) -> Fraction:
    exact = rational(value, name)
    if not isinstance(value, float | np.floating):
        return exact
    read = reading(float(value))
    if read.op != "number":
        raise InputError(
            f"{name} is the float {value}, which stands for no simple fraction; give a rational end, "
            f'such as "{value:.3g}", and state an irrational bound with assume'
        )
    return Fraction(read.value)


def _call(name: str, *arguments: Fraction | int | None) -> str:
    shown = ["None" if argument is None else to_text(argument) for argument in arguments]
    while shown and shown[-1] == "None":
        shown.pop()
    return f"{name}({', '.join(shown)})"


def _permutation_by_rank(n: int, rank: int) -> Any:
    left, order = list(range(n)), []
    while left:
        place, rank = divmod(rank, math.factorial(len(left) - 1))
        order.append(left.pop(place))
    return as_vector(order)


def _model(dim: int, base: Any, parts: Sequence[Any]) -> Attention:
    return Attention(list(zip(parts[::2], parts[1::2])), base, dim=dim)


def _parameters(model: Attention) -> list[Any]:
    return [part for head in model.heads for part in (head.W, head.v)]
