"""A last resort for tiny models that have no jumps to isolate: least squares from random starts.

In dimension 1, or when two W are parallel, heads share one hyperplane. A fit that reaches rounding level with
well-determined parameters, and passes held-out queries, is as good as one that isolation began.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from exactattn.recovery.isolate.black_box import Array, BlackBox, Overflow
from exactattn.recovery.isolate.designs import at_scales
from exactattn.recovery.isolate.estimate import Estimate
from exactattn.recovery.isolate.polish import Fit, answer_errors, least_squares

MAX_SEARCHED_PARAMETERS = 100
_MOST_HEADS = 4
_STARTS = 12
_AT_ROUNDING_LEVEL = 3


def logit_scale(
    box: BlackBox, constant: float, total: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """The size of tokens at which attention departs from averaging, and the largest size that it answers."""
    shapes, departures = rng.uniform(-1, 1, (6, 3, box.dim)), {}
    for scale in min(box.cap, 2.0**16) * 2.0 ** np.arange(-32, 0):
        inputs = box.representable(scale * shapes)
        try:
            answers = box(inputs)
        except Overflow:
            break
        gaps = np.abs(answers - constant - inputs.mean(axis=1) @ total)
        departures[scale] = max(0, gaps.mean() - 4 * (box.noise + box.epsilon * abs(constant))) / scale
    if not departures:
        return 1.0, 1.0
    most = max(departures.values())
    return next(s for s, gap in departures.items() if gap >= most / 4) / 2, max(departures)


def search(
    box: BlackBox, constant: float, scale: float, max_heads: int, biases: bool, rng: np.random.Generator
) -> Fit | None:
    """The model of fewest heads that explains the answers to rounding level, if one is found."""
    dim = box.dim
    per_head = dim * (dim + 1 + biases)
    most = min(max_heads, _MOST_HEADS, MAX_SEARCHED_PARAMETERS // per_head)
    scales = scale * 2 ** rng.uniform(-1, 1.5, 4 * most * per_head + 60)
    inputs = at_scales(box, scales, scales, rng)
    answers = box(inputs)
    size = float(np.sqrt(np.mean(((answers - constant) / scales) ** 2))) or 1.0
    best = Estimate.empty(dim, constant)
    for count in range(1, most + 1):
        fits = []
        for start in range(_STARTS * count):
            fresh = 1 if start % 2 == 0 else count  # by turns: add to the best smaller model, or start anew
            logits = 2 ** rng.uniform(-2, 1) / scale**2 / dim
            left = np.concatenate(
                [best.left[: count - fresh], logits * rng.standard_normal((fresh, dim, dim))]
            )
            values = np.concatenate(
                [best.values[: count - fresh], size / 8 * rng.standard_normal((fresh, dim))]
            )
            offsets = np.concatenate([best.biases[: count - fresh], np.zeros((fresh, dim))])
            guess = Estimate(left, None, values, offsets, constant)
            errors = box.epsilon * (size * scales + abs(constant)) + box.noise
            fit = least_squares(guess, inputs, answers, errors, biases, damping=0.1, steps=80)
            if fit.misfit < 1 / math.sqrt(box.epsilon):
                refit = least_squares(
                    fit.model, inputs, answers, answer_errors(box, fit.model, inputs), biases
                )
                if refit.misfit < _AT_ROUNDING_LEVEL:
                    return _without_tiny_logits(refit)
            fits.append(fit)
        best = min(fits, key=lambda fit: fit.misfit).model
    return None


def _without_tiny_logits(fit: Fit) -> Fit:
    """A head whose W and b are within their errors of zero has W = 0 and b = 0."""
    model = fit.model
    sizes = np.maximum(np.abs(model.left).max(axis=(1, 2)), np.abs(model.biases).max(axis=1))
    live = sizes > 3 * fit.logit_spreads
    return replace(
        fit, model=replace(model, left=model.left * live[:, None, None], biases=model.biases * live[:, None])
    )
