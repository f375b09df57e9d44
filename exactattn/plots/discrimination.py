"""Pictures of a test between two models. Curves are drawn in floats; marks show certified values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from exactattn.discrimination import SampleCount, Supremum, best_query, samples_needed
from exactattn.discrimination.curves import distance_along, error_bounds
from exactattn.discrimination.distances import bhattacharyya_distance
from exactattn.discrimination.pair import Pair
from exactattn.models.leverage import Leverage, read_bounds
from exactattn.models.softmax_model import Softmax, read_energy
from exactattn.plots._style import COLOURS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 4


def hellinger_over_queries(
    a: Softmax | Leverage,
    b: Softmax | Leverage,
    *,
    energy: Any = None,
    bounds: Any = None,
    best: Supremum | None = None,
    ax: Axes | None = None,
) -> Axes:
    """H² along slices through the best query, under its certified upper bound.

    Softmax: along the diameter through the query. Leverage: as one s_i² moves through its bounds, for
    the four entries that matter most. Pass `best` to reuse a result of `best_query`.
    """
    best = best or best_query(a, b, energy=energy, bounds=bounds)
    ax = axes(ax)
    if best.squares is None:
        marks = [_diameter(ax, a, b, best.query, read_energy(energy))]
    else:
        marks = _coordinates(ax, a, b, best.squares, read_bounds(bounds))
    ax.plot(marks, [float(best.lower)] * len(marks), "o", color="black", clip_on=False, label="best query")
    if best.upper <= 4 * best.lower:  # A loose bound would flatten the curves.
        ax.axhline(float(best.upper), color="grey", linestyle="--", linewidth=1, label="upper bound")
    ax.set_ylabel("squared Hellinger distance H²")
    ax.set_ylim(bottom=0)
    ax.legend(fontsize="small")
    return ax


def error_against_samples(
    p: Any, q: Any, *, success: Any = "2/3", count: SampleCount | None = None, ax: Axes | None = None
) -> Axes:
    """The optimal test's error against the number of samples, between the two Hellinger bounds.

    Pass `count` to reuse a result of `samples_needed`.
    """
    pair, count = Pair.read(p, q), count or samples_needed(p, q, success=success)
    ax = axes(ax)
    reach = 10 if count.upper == math.inf else max(3 * int(count.upper), 6)
    sizes = sorted({reach * k * k // 625 for k in range(26)} if reach > 30 else range(reach + 1))
    lows, highs = zip(*error_bounds(pair, sizes))
    where = np.array(sizes, dtype=float)
    if pair.classes and not pair.identical:
        overlap = np.exp(-np.minimum(float(bhattacharyya_distance(pair, 53)), 700) * where)
        floor = (1 - np.sqrt(1 - overlap**2)) / 2
        ax.fill_between(where, floor, overlap / 2, color=COLOURS[5], alpha=0.25, label="Hellinger bounds")
    ax.fill_between(where, lows, highs, color=COLOURS[0])
    ax.plot(where, np.add(lows, highs) / 2, ".-", color=COLOURS[0], label="optimal test")
    ax.axhline(float(1 - count.success), color="grey", linestyle="--", linewidth=1, label="allowed error")
    if count.upper != math.inf:
        shown = f"= {count.upper:,}" if count.exact and count.upper < 10**9 else f"≈ {float(count.upper):.3g}"
        ax.axvline(float(count.upper), color=COLOURS[1], label=f"m* {shown}")
    if 0 < 1 - count.success < 0.01 and min(highs) > 0:
        ax.set_yscale("log")
    else:
        ax.set_ylim(0, 0.52)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel="samples m", ylabel="larger of the two error probabilities")
    ax.legend(fontsize="small")
    return ax


def _diameter(ax: Axes, a: Any, b: Any, query: Sequence[Fraction], energy: Fraction) -> float:
    size = max(map(abs, query))
    direction = [entry / size for entry in query] if size else [Fraction(k == 0) for k in range(len(query))]
    norm = Fraction(math.hypot(*map(float, direction)))
    # In one dimension the axis is the query itself.
    sign = -1 if len(query) == 1 and query[0] < 0 else 1
    mark = sign * size * norm
    reach = min(energy, 20 * abs(mark)) if mark else energy
    steps = sorted({mark, *(reach * Fraction(k, 100) for k in range(-100, 101))})
    heights = distance_along(a, b, [[sign * step * entry / norm for entry in direction] for step in steps])
    ax.plot([float(step) for step in steps], heights, color=COLOURS[0])
    ax.set_xlabel("query x" if len(query) == 1 else "signed length of x along the best direction")
    return float(mark)


def _coordinates(
    ax: Axes, a: Any, b: Any, squares: Sequence[Fraction], bounds: tuple[Fraction, Fraction]
) -> list[float]:
    def moved(i: int, values: Sequence[Fraction]) -> list[float]:
        return distance_along(a, b, [(*squares[:i], value, *squares[i + 1 :]) for value in values])

    least, most = bounds
    small = len(squares) <= 50
    candidates = range(len(squares) if small else _MOST_CURVES)
    chosen = sorted(
        sorted(candidates, key=lambda i: min(moved(i, bounds)))[:_MOST_CURVES] if small else candidates
    )
    factors = np.geomspace(1, float(most / least), 41 if small else 3)
    for i, colour in zip(chosen, COLOURS):
        values = sorted({squares[i], *(least * Fraction(factor) for factor in factors)})
        ax.plot(
            [float(value) for value in values], moved(i, values), color=colour, label=f"$s_{{{i + 1}}}^2$"
        )
    if most > 20 * least:
        ax.set_xscale("log")
    ax.set_xlabel("$s_i^2$, with the other entries at the best query")
    return [float(squares[i]) for i in chosen]
