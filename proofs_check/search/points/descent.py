"""L-BFGS from many starts at once. SciPy's takes one start, and a batch costs little more than one point."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from proofs_check.search.points.estimates import Floats

Loss = Callable[[Floats], Floats]  # Of k·m points, column j belongs to start j mod m.

_STEPS = np.array([4, 1, 0.3, 0.05, 0.004])
_DIFFERENCE = 1e-6
_MEMORY = 6
_LONGEST_STEP = 3.0
_PATIENCE = 5


def descend(loss: Loss, points: Floats, retune: Callable[[Floats], bool]) -> Iterator[Floats]:
    """The points after each step, until none of them gains any more. Slopes are finite differences.

    After each step `retune` may change the loss, and says whether it did.
    """
    size, count = points.shape
    nudges = np.hstack([np.zeros((size, 1)), _DIFFERENCE * np.eye(size)])[:, :, None]
    history: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=_MEMORY)
    reach, idle, columns = np.ones(count), 0, np.arange(count)
    before: tuple[Floats, Floats] | None = None
    while idle < _PATIENCE:
        with np.errstate(all="ignore"):
            values = loss((points[:, None] + nudges).reshape(size, -1)).reshape(-1, count)
            slope = _finite((values[1:] - values[0]) / _DIFFERENCE)
            if before is not None:
                move, change = points - before[0], slope - before[1]
                curvature = _dot(move, change)
                history.append((move, change, np.where(curvature > 1e-200, 1 / curvature, 0)))
            direction = _direction(slope, history)
            length = abs(direction).max(0)
            direction = _finite(direction * reach * np.minimum(1, _LONGEST_STEP / length))
            trials = points[:, None] + _STEPS[:, None] * direction[:, None]
            found = loss(trials.reshape(size, -1)).reshape(-1, count)
            best = found.argmin(0)
            gain = values[0] - found[best, columns]
        before, points = (points, slope), np.where(gain > 0, trials[:, best, columns], points)
        reach = np.where(gain > 0, np.minimum(1, 10 * reach), reach / 100)
        for _, _, weight in history:
            weight[~(gain > 0)] = 0  # What was learnt has misled this start.
        idle = 0 if (gain > 1e-12).any() else idle + 1
        yield points
        if retune(points):
            before, reach = None, np.ones(count)


def _direction(slope: Floats, history: deque[tuple[Floats, Floats, Floats]]) -> Floats:
    """The two-loop recursion. A pair of weight zero has no effect."""
    direction, shares = -slope, []
    for move, change, weight in reversed(history):
        shares.append(weight * _dot(move, direction))
        direction = direction - shares[-1] * change
    scale = 0.5 / abs(slope).max(0)
    for _, change, weight in history:
        scale = np.where(weight > 0, 1 / (weight * _dot(change, change)), scale)
    direction = direction * scale
    for (move, change, weight), share in zip(history, reversed(shares)):
        direction = direction + (share - weight * _dot(change, direction)) * move
    return np.asarray(direction)


def _dot(a: Floats, b: Floats) -> Any:
    return (a * b).sum(0)


def _finite(array: Floats) -> Floats:
    return np.where(np.isfinite(array), array, 0)
