"""Recovery: unlucky directions

Appendix B says that a random draw of the directions fails with probability zero. Our finite form lists the
ways to fail as polynomials in the directions, and bounds their rate on a grid by the Schwartz–Zippel lemma.
It needs directions with a density: exactly orthonormal ones in the plane have a counterexample.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

import exactattn as ea
from exactattn.errors import RecoveryError
from exactattn.models.attention import Attention
from exactattn.recovery.interpolate.directions import Directions
from exactattn.recovery.interpolate.plan import Schedule
from proofs_check import assume, claim, spaces
from proofs_check.claims import certificate, entry
from proofs_check.claims.recovery._shared import (
    PAPER,
    REAL,
    SIGNS,
    Matrix,
    Vector,
    determinant,
    generic_vectors,
    logit,
    ours,
    plus,
    value,
)

SOURCE, BESIDE = f"{PAPER}, Appendix B; the finite form is ours", ours("Appendix B")
Heads = Sequence[Any]  # pairs (W, v)


class Event(NamedTuple):
    """The draw is bad if this polynomial in the directions vanishes."""

    kind: str
    degree: int
    value: Any
    is_repeat: bool = False  # A false match with two equal labels says again that two poles are equal.


def bad_events(heads: Heads, us: Matrix, qs: Matrix) -> Iterator[Event]:
    weights = [W for W, _ in heads]
    cells = list(product(us, qs))
    bridges: list[Matrix] = [((us[0], qs[0]), (u, qs[0]), (plus(us[0], u), qs[0])) for u in us[1:]]
    bridges += [((u, qs[0]), (u, q), (u, plus(qs[0], q))) for u in us for q in qs[1:]]
    for u, q in cells + [both for _, _, both in bridges]:
        for a, b in combinations([logit(u, W, q) for W in weights], 2):
            yield Event("equal poles", 2, a - b)
    for bridge in bridges:
        first, second, both = ([logit(u, W, q) for W in weights] for u, q in bridge)
        for a, b, c in product(range(len(heads)), repeat=3):
            if not a == b == c:
                yield Event("false match", 2, first[a] + second[b] - both[c], len({a, b, c}) == 2)
    for u, (_, v) in product([*us, *(plus(us[0], u) for u in us[1:])], heads):
        yield Event("zero residue", 1, value(u, v))
    for basis in (us, qs):
        yield Event("singular basis", len(basis), determinant(basis))


def _whole(model: Attention) -> Heads:
    """The heads in ints, which NumPy can multiply with a grid."""
    return [([list(map(int, row)) for row in head.W], list(map(int, head.v))) for head in model.heads]


def _is_canonical(model: Attention) -> bool:
    return len(model.canonical().heads) == len(model.heads)


def _events_at_generic_point(model: Attention) -> list[Event]:
    directions = generic_vectors(2 * model.dim, model.dim)
    return list(bad_events(_whole(model), directions[: model.dim], directions[model.dim :]))


def _two_heads(entries: Any) -> Any:
    return spaces.vectors(2, spaces.matrices(2, 2, entries))


@entry(
    "appendix-b",
    source=SOURCE,
    formula=r"\text{canonical heads} \Rightarrow \text{no bad event is the zero polynomial}",
    expected="exhausted",
    deep={"Ws": _two_heads(SIGNS)},
)
@claim(Ws=_two_heads(spaces.integers(0, 1)), v=spaces.vectors(2, spaces.integers(0, 1)))
def polynomials(Ws: Sequence[Matrix], v: Vector) -> Any:
    """For a canonical model, equal poles, false matches, zero residues and singular bases are the zeros of
    non-zero polynomials in the directions: one point makes them all non-zero (d = H = 2)."""
    model = Attention(list(zip(Ws, [v, [1, -1]])))
    assume(_is_canonical(model))
    return all(event.value for event in _events_at_generic_point(model))


@entry(
    "appendix-b-any-heads",
    source=BESIDE,
    formula=r"\text{no bad event is the zero polynomial}",
    neighbour_of="appendix-b",
    certificate=lambda model: certificate(
        "u * heads[0].W[0][0] * q == u * heads[1].W[0][0] * q",
        symbols="u q",
        model=model,
        heads="model.heads",
    ),
)
@claim(model=spaces.attention(1, 2, spaces.integers(1, 2)))
def any_heads(model: Attention) -> Any:
    """The polynomials are non-zero for heads that are not canonical, too."""
    return all(event.value for event in _events_at_generic_point(model))


def _total_degree(d: int, H: int) -> int:
    return (2 * d * d - 1) * H * (H - 1) + 2 * (d * d - 1) * (H**3 - H) + (2 * d - 1) * H + 2 * d


@entry(
    "appendix-b-degrees",
    source=SOURCE,
    formula=r"D = (2d^2 - 1) H (H - 1) + 2 (d^2 - 1)(H^3 - H) + (2d - 1) H + 2d",
    expected="exhausted",
)
@claim(d=spaces.integers(1, 3), H=spaces.integers(1, 3), t=REAL)
def degrees(d: int, H: int, t: Any) -> Any:
    """There are (2d² − 1)H(H − 1)/2 equal poles and (d² − 1)(H³ − H) false matches of degree 2, (2d − 1)H
    zero residues of degree 1 and two singular bases of degree d. Scaling the directions shows the degrees."""
    heads = _whole(Attention.random(d, H, base=2))
    heads = [(W, [1, *v[1:]]) for W, v in heads]
    us, qs = ([[(i + shift) ** j for j in range(d)] for i in range(d)] for shift in (2, 7))
    events = list(bad_events(heads, us, qs))
    scaled = bad_events(heads, ea.scale(t, us), ea.scale(t, qs))
    expected = {
        "equal poles": (2 * d * d - 1) * math.comb(H, 2),
        "false match": (d * d - 1) * (H**3 - H),
        "zero residue": (2 * d - 1) * H,
        "singular basis": 2,
    }
    return (
        Counter(event.kind for event in events) == Counter(expected)
        and sum(event.degree for event in events) == _total_degree(d, H)
        and all(after.value == t**before.degree * before.value for before, after in zip(events, scaled))
    )


def _grid(size: int) -> range:
    return range(-(size // 2), size - size // 2)


def _events_on_grid(model: Attention, size: int) -> list[Event]:
    """Each value is an array with an axis for every entry of the directions that it depends on."""
    d = model.dim
    entries = np.ix_(*[np.array(_grid(size), dtype=np.int32)] * (2 * d * d))
    rows = [entries[start : start + d] for start in range(0, len(entries), d)]
    return list(bad_events(_whole(model), rows[:d], rows[d:]))


def _rate(events: Sequence[Event]) -> Fraction:
    """The share of the grid on which some event happens."""
    bad = reduce(np.logical_or, (event.value == 0 for event in events))
    return Fraction(int(np.count_nonzero(bad)), bad.size)


_ONE_HEAD = Attention([([[1]], [1])])
_PLANE_MODEL = Attention([([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [3, -1])], base=2)
_SECOND_Q = (2, -3)
_CASES = [
    *((Attention([([[h]], [h + 1]) for h in range(H)]), size) for H in (1, 2, 3) for size in (12, 25, 101)),
    *((Attention([head]), 8) for head in _PLANE_MODEL.heads),
    *((_PLANE_MODEL, size) for size in (3, 4, 5)),
]


@entry(
    "appendix-b-rate",
    source=SOURCE,
    formula=r"\Pr[\text{some bad event}] \le \frac{D}{n}, \quad \Pr[f = 0] \le \frac{\deg f}{n}",
    expected="exhausted",
)
@claim(case=spaces.choice(_CASES))
def rate(case: tuple[Attention, int]) -> Any:
    """Counted over every draw with entries among n integers, each event's rate is at most its degree over n,
    and the failure rate is at most D/n. (At d = H = 2 these grids leave D/n above 1.)"""
    model, size = case
    events = _events_on_grid(model, size)
    bound = Fraction(_total_degree(model.dim, len(model.heads)), size)
    return _rate(events) <= bound and all(_rate([event]) <= Fraction(event.degree, size) for event in events)


@entry(
    "appendix-b-rate-one-event",
    source=BESIDE,
    formula=r"\Pr[\text{some bad event}] \le \frac{1}{n}",
    neighbour_of=["appendix-b-rate", "appendix-b-degrees"],
    certificate=lambda size: certificate(
        "sum(1 for u in grid for q in grid if u == 0 or q == 0) / len(grid)**2 > 1 / len(grid)",
        grid=list(_grid(size)),
    ),
)
@claim(size=spaces.integers(2, 20))
def rate_one_event(size: int) -> Any:
    """The failure rate is at most 1/n, as if there were one event of degree 1."""
    return _rate(_events_on_grid(_ONE_HEAD, size)) <= Fraction(1, size)


def _is_recovered(model: Attention, us: Matrix, qs: Matrix) -> bool:
    problem = ea.schedule(model.dim, len(model.heads), base=model.base, confirm=0)._problem
    plan = Schedule(problem, Directions([list(map(int, u)) for u in us], [list(map(int, q)) for q in qs], 1))
    try:
        return plan.solve(map(model, plan)).model == model
    except RecoveryError:
        return False


# With equal v only logits label the heads. Along u_1 = q_1 = e_1 and u_2 = e_2 they are (0, 1, 2) and
# (1, 2, 0), whose sums another pairing also gives. That takes three heads.
_EQUAL_VALUES = Attention(
    [(W, [1, 2]) for W in ([[0, 1], [1, 7]], [[1, -4], [2, 0]], [[2, 9], [0, -3]])], base=2
)
_DIRECTIONS = spaces.choice([(1, 0), (0, 1), (2, -1), (3, 0), (1, 1), (-2, 3), (3, 1)])


@entry(
    "appendix-b-complete",
    source=SOURCE,
    formula=r"\text{no bad event} \Rightarrow \text{the model is recovered}",
    expected="exhausted",
    deep={"us": spaces.matrices(2, 2), "q": spaces.vectors(2, SIGNS)},
)
@claim(
    model=spaces.choice([_PLANE_MODEL, _EQUAL_VALUES]),
    us=spaces.vectors(2, _DIRECTIONS),
    q=spaces.choice([(1, 0), (1, 2), _SECOND_Q]),
)
def complete(model: Attention, us: Matrix, q: Vector) -> Any:
    """The list of bad events is complete for two models with d = 2, one of which has three heads of equal v:
    along directions that avoid them all, the library's solver recovers the model."""
    qs = [q, _SECOND_Q]
    assume(all(event.value for event in bad_events(_whole(model), us, qs)))
    return _is_recovered(model, us, qs)


_SPOILED = {
    "equal poles": ([(1, 0), (1, 1)], (1, 0)),
    "false match": ([(1, 0), (0, 1)], (1, 0)),
    "zero residue": ([(1, 0), (2, -1)], (1, 2)),
    "singular basis": ([(1, 0), (3, 0)], (1, 2)),
}


@entry(
    "appendix-b-needed",
    source=SOURCE,
    formula=r"\text{each kind of bad event alone spoils some draw}",
    expected="exhausted",
)
@claim(kind=spaces.choice(list(_SPOILED)))
def needed(kind: str) -> Any:
    """No kind of event can leave the list. For the three heads of equal v, each has a draw on which it is the
    only kind and the solver fails. A false match that only restates equal poles is not counted."""
    us, q = _SPOILED[kind]
    events = bad_events(_whole(_EQUAL_VALUES), us, [q, _SECOND_Q])
    kinds = {event.kind for event in events if event.value == 0 and not event.is_repeat}
    return kinds == {kind} and not _is_recovered(_EQUAL_VALUES, us, [q, _SECOND_Q])


@entry(
    "appendix-b-any-bases",
    source=BESIDE,
    formula=r"\det U \ne 0 \ne \det Q \Rightarrow \text{every probe shows } H \text{ poles}",
    neighbour_of=["appendix-b-complete", "appendix-b-needed"],
)
@claim(us=spaces.matrices(2, 2), q=spaces.vectors(2))
def any_bases(us: Matrix, q: Vector) -> Any:
    """Any two bases will do: along them, no two heads of that model share a pole."""
    qs = [q, _SECOND_Q]
    assume(determinant(us) != 0 and determinant(qs) != 0)
    first, second = _PLANE_MODEL.heads
    return all(logit(x, first.W, y) != logit(x, second.W, y) for x, y in product(us, qs))
