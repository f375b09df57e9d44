"""Floating-point hill climbing. It only proposes queries: every value reported is certified elsewhere."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Objective = Callable[[Floats], tuple[float, Floats]]  # a value and its gradient

# Floats cannot resolve models closer than this. Moving them this far apart barely shifts the best query,
# and turns the distance into the local variance up to a constant.
RESOLVABLE = 1e-4


def climb(
    objective: Objective, project: Callable[[Floats], Floats], start: Floats, steps: int
) -> tuple[float, Floats]:
    """Projected gradient ascent with Barzilai–Borwein step lengths; the best value and point seen."""
    with np.errstate(all="ignore"):
        point = project(start)
        value, gradient = objective(point)
        if not math.isfinite(value):
            return -math.inf, point
        rate = 0.25 * (float(np.linalg.norm(point)) or 1) / (float(np.linalg.norm(gradient)) or 1)
        for _ in range(steps):
            trial = project(point + rate * gradient)
            move = trial - point
            if not np.linalg.norm(move) > 1e-11 * np.linalg.norm(point):
                break
            trial_value, trial_gradient = objective(trial)
            if not value < trial_value < math.inf:
                rate /= 4
                continue
            bend = float(move @ (gradient - trial_gradient))
            rate = float(move @ move) / bend if bend > 0 else 4 * rate
            point, value, gradient = trial, trial_value, trial_gradient
    return value, point


def best_climb(
    objective: Objective, project: Callable[[Floats], Floats], starts: list[Floats]
) -> tuple[float, Floats]:
    """A short climb from every start, then a long one from the most promising few."""
    scouted = sorted((climb(objective, project, start, 12) for start in starts), key=lambda found: -found[0])
    return max(
        (climb(objective, project, point, 300) for _, point in scouted[:3]), key=lambda found: found[0]
    )
