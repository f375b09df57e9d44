"""Which query tells two models apart best."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from exactattn._limits import describe, whole
from exactattn.arrays import array
from exactattn.discrimination.leverage_search import LeverageSearch, allowed_squares
from exactattn.discrimination.separation import leverage_differs, rows_differ
from exactattn.discrimination.softmax_search import SoftmaxSearch
from exactattn.discrimination.supremum import Effort, Rows, Supremum
from exactattn.errors import InputError, LimitError
from exactattn.models.leverage import Leverage, rank, read_bounds
from exactattn.models.outcome_model import rows_or_column
from exactattn.models.softmax_model import Softmax, read_energy
from exactattn.numbers import as_typed, matrix, rational, sqrt

MIN_GAP = Fraction(1, 10**12)
MAX_BOXES = 10**7

Model = Softmax | Leverage


def distinguishable(a: Model, b: Model, *, energy: Any = None, bounds: Any = None) -> bool:
    """Whether some allowed query gives the two models different distributions. Exact, at any size.

    Without `energy` or `bounds` every query is allowed. Softmax models agree exactly if their rows differ
    by one common vector; leverage models, if B = diag(±1)·A·T for an invertible T.

    >>> distinguishable(Softmax([1, 0]), Softmax([3, 2]))
    False
    >>> a, b = Leverage([[1, 0], [1, 0], [0, 1], [0, 1]]), Leverage([[1, 0], [0, 1], [1, 0], [0, 1]])
    >>> distinguishable(a, b, bounds=(1, 4)), distinguishable(a, b, bounds=(4, 4))
    (True, False)
    """
    A, B = _matrices(a, b)
    _check_kind_of_limit(a, energy, bounds, required=False)
    if isinstance(a, Leverage) and isinstance(b, Leverage):
        return leverage_differs(a, b, weights_vary=bounds is None or len(set(read_bounds(bounds))) == 2)
    return (energy is None or read_energy(energy) > 0) and rows_differ(_difference(A, B))


def best_query(
    a: Model,
    b: Model,
    *,
    energy: Any = None,
    bounds: Any = None,
    gap: Any = "1e-6",
    max_boxes: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Supremum:
    """The query with the largest squared Hellinger distance H², with certified bounds on that supremum.

    Softmax queries have ‖x‖₂ ≤ `energy`; leverage queries have c ≤ s_i² ≤ C for `bounds=(c, C)`.
    `.query` is allowed, and its H² is at least `.lower`; no allowed query exceeds `.upper`. The search stops
    at the relative `gap` (then `.converged` is true) or after about `max_boxes` boxes. Past 40 softmax
    outcomes, 6 relevant directions or 8 leverage outcomes, `.upper` is a general bound instead.

    The best query need not be the longest:

    >>> best = best_query(Softmax([1, 0]), Softmax([2, 0]), energy=10)
    >>> round(abs(float(best.query[0])), 4), round(float(best.lower), 6), best.converged
    (1.6629, 0.024827, True)
    """
    A, B = _matrices(a, b)
    _check_kind_of_limit(a, energy, bounds, required=True)
    effort = _effort(gap, max_boxes, seed, progress)
    if not distinguishable(a, b, energy=energy, bounds=bounds):
        return _nothing_to_find(a, bounds)
    if isinstance(a, Leverage):
        return LeverageSearch(A, B, read_bounds(bounds), True, effort).run()
    return SoftmaxSearch(A, _difference(A, B), read_energy(energy), True, effort).run()


def local_variance(
    a: Model,
    M: Any,
    *,
    energy: Any = None,
    bounds: Any = None,
    gap: Any = "1e-6",
    max_boxes: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Supremum:
    """The constant ν that governs tests between A and A + εM for small ε; otherwise like `best_query`.

    Softmax: ν = sup Var_p(Mx), and sup H² = ε²ν/8 + O(ε³).
    Leverage: ν = sup Var_p(w) with w_i = (d/dε ln p_i)/2, and sup H² = ε²ν/2 + O(ε³). A zero row of A has
    no w_i; it adds m_iᵀG⁻¹m_i/(d·s_i²) to the variance, which keeps that expansion true.

    >>> nu = local_variance(Leverage([1, "1/100"]), [0, 1], bounds=(1, 4))
    >>> nu.lower <= Fraction(25000000, 6255001) <= nu.upper, nu.squares
    (True, (4, 1))
    """
    A, direction = _rational_matrix(a, "a"), matrix(rows_or_column(M, "M"), "M")
    _check_shapes(A, direction, "the model", "M")
    _check_kind_of_limit(a, energy, bounds, required=True)
    effort = _effort(gap, max_boxes, seed, progress)
    if isinstance(a, Leverage):
        limits = read_bounds(bounds)
        if rank([row + move for row, move in zip(A, direction)]) == a.dim:  # M = A·T only changes the basis.
            return _nothing_to_find(a, bounds)
        return LeverageSearch(A, direction, limits, False, effort).run()
    if not read_energy(energy) or not rows_differ(direction):
        return _nothing_to_find(a, bounds)
    return SoftmaxSearch(A, direction, read_energy(energy), False, effort).run()


def _rational_matrix(model: Any, name: str) -> Rows:
    if not isinstance(model, Softmax | Leverage):
        raise InputError(f"{name} must be a Softmax or a Leverage model, not {describe(model)}")
    return matrix(model.A, f"{name}.A")


def _matrices(a: Any, b: Any) -> tuple[Rows, Rows]:
    A, B = _rational_matrix(a, "a"), _rational_matrix(b, "b")
    if isinstance(a, Leverage) != isinstance(b, Leverage):
        raise InputError(
            f"a is a {type(a).__name__} model and b a {type(b).__name__} model; their queries differ"
        )
    _check_shapes(A, B, "a", "b")
    return A, B


def _check_shapes(A: Rows, B: Rows, first: str, second: str) -> None:
    if (len(A), len(A[0])) != (len(B), len(B[0])):
        raise InputError(
            f"the shapes differ: {first} is {len(A)}×{len(A[0])}, but {second} is {len(B)}×{len(B[0])}"
        )


def _check_kind_of_limit(model: Model, energy: Any, bounds: Any, *, required: bool) -> None:
    if isinstance(model, Leverage):
        right, wrong, needed = bounds, energy, "leverage queries are limited by bounds c and C on each s_i²"
    else:
        right, wrong, needed = energy, bounds, "softmax queries are limited by an energy E, with ‖x‖ ≤ E"
    if wrong is not None:
        raise InputError(f"{needed}, not by {'energy' if wrong is energy else 'bounds'}")
    if right is None and required:
        raise InputError(f"{needed}, and none was given")


def _effort(gap: Any, max_boxes: Any, seed: Any, progress: bool | None) -> Effort:
    relative = rational(as_typed(gap), "gap")
    if relative <= 0:
        raise InputError(f"gap must be positive, not {describe(gap)}")
    if relative < MIN_GAP:
        raise LimitError(f"gap is {describe(gap)}, past the limit of 1e-12")
    budget = None if max_boxes is None else whole(max_boxes, "max_boxes", most=MAX_BOXES)
    return Effort(min(relative, Fraction(10**6)), budget, whole(seed, "seed"), progress)


def _difference(A: Rows, B: Rows) -> Rows:
    return tuple(tuple(y - x for x, y in zip(first, second)) for first, second in zip(A, B))


def _nothing_to_find(model: Model, bounds: Any) -> Supremum:
    zero = Fraction(0)
    if isinstance(model, Softmax):
        return Supremum(array([zero] * model.dim), zero, zero, True)
    squares = allowed_squares([1.0] * model.outcomes, read_bounds(bounds), 6)
    return Supremum(array(list(map(sqrt, squares))), zero, zero, True, 0, array(squares))
