"""One pass from jumps to a first estimate of every parameter."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from exactattn._options import option
from exactattn.recovery.isolate.black_box import Array, BlackBox, Mismatch, Setback
from exactattn.recovery.isolate.estimate import Estimate
from exactattn.recovery.isolate.jumps import Circle, survey
from exactattn.recovery.isolate.logits import NOT_LOGISTIC
from exactattn.recovery.isolate.normals import TOO_FAINT, read_normal
from exactattn.recovery.isolate.pivots import best_direction, clearance, saturating_length
from exactattn.recovery.isolate.values import read_value
from exactattn.recovery.isolate.weights import SPARE, Anchor, IsolatedHead, is_sketched
from exactattn.recovery.problem import Problem

_LOOSEST = 1e-2  # a relative error beyond which a reading is worthless
_PLAIN_TO_SEE = 300  # in tolerances: a v this large that made no jump belongs to W = 0


@dataclass(frozen=True)
class Layout:
    """Where each head is isolated. `averaged` is the v of a head with W = 0, if there is one."""

    anchor: Anchor
    heads: list[IsolatedHead]
    signs: Array
    averaged: Array | None

    @property
    def accuracy(self) -> float:
        """A generous bound on the relative error of parameters read here."""
        return min(_LOOSEST, 10 * max((head.logit_error * head.stretch for head in self.heads), default=0))


def locate(
    box: BlackBox,
    constant: float,
    total: Array,
    max_heads: int,
    biases: bool,
    cells: int,
    rng: np.random.Generator,
    query_scale: float | None = None,
) -> Layout:
    """Everything but the W_h, in a number of queries that is linear in the dimension."""
    # Under a cap, long queries make up for short offsets.
    scale = query_scale or min(max(1, 1e4 / box.reach), 0.4 * box.cap)
    query = box.representable(scale * rng.uniform(-1, 1, box.dim))
    circle = Circle(box, query, rng)
    found = survey(circle, max_heads, cells, rng)
    normals = np.array([read_normal(circle, found, jump, rng) for jump in found.jumps]).reshape(-1, box.dim)
    if not normals.any(axis=1).all():
        raise Setback(NOT_LOGISTIC)
    indices = range(len(normals))
    if any(not clearance(normals, h, best_direction(normals, h, rng)) > box.epsilon**0.5 for h in indices):
        raise Setback(NOT_LOGISTIC)
    readings = [read_value(box, query, normals, h, rng) for h in indices]
    values = np.array([value for value, _ in readings]).reshape(-1, box.dim)
    if not values.any(axis=1).all():
        raise Setback(NOT_LOGISTIC)

    pivots = np.array([best_direction(normals, h, rng, values[h]) for h in indices]).reshape(-1, box.dim)
    for h in indices:
        pivots[h] *= saturating_length(normals, h, pivots[h], box.saturation / (1 - SPARE))
    anchor = Anchor(query, normals, values, total, constant)
    shrink = _query_shrink(box, anchor, pivots, biases) if len(normals) else 1
    if not biases:
        anchor, pivots = replace(anchor, query=query * shrink, normals=normals * shrink), pivots / shrink
    elif shrink < 1 / 8 and query_scale is None:  # with biases the normals do not just scale, so start again
        return locate(box, constant, total, max_heads, biases, cells, rng, scale * shrink)
    if np.abs(pivots).max(initial=0) > 0.9 * box.reach:
        raise box.too_short()
    heads = [IsolatedHead(box, anchor, h, pivots[h]) for h in indices]
    signs = np.array([head.orientation() for head in heads])

    rest = total - signs @ values
    averages = np.abs(rest).max() > found.tolerance * (1 + sum(factor for _, factor in readings))
    if averages and np.abs(rest).max() < _PLAIN_TO_SEE * found.tolerance:
        raise Setback(TOO_FAINT)  # its jump, if it has one, could have been missed
    if len(heads) + averages > max_heads:
        raise Mismatch(  # a misread sign also looks like one head more
            f"the answers show at least {len(heads) + averages} heads, more than the {max_heads} declared; "
            f"raise {option('max_heads')}"
        )
    return Layout(anchor, heads, signs, rest if averages else None)


def _query_shrink(box: BlackBox, anchor: Anchor, pivots: Array, biases: bool) -> float:
    """(u/λ, λq) has the same uᵀW q as (u, q), and a small λ drowns q's rounding and any noise."""
    lengths = np.linalg.norm(pivots, axis=1)
    shrink = math.sqrt(lengths.min() / np.linalg.norm(anchor.query) / 8)
    if box.noise and not biases:  # a bias would saturate the head on so long a u
        heights = np.abs((pivots * anchor.values).sum(axis=1))
        shrink = min(shrink, box.epsilon * heights.min() / box.noise)
    return float(2.0 ** min(0, math.ceil(math.log2(max(shrink, 4 * np.abs(pivots).max() / box.reach)))))


def read_heads(layout: Layout, problem: Problem, rng: np.random.Generator) -> Estimate:
    anchor, rank = layout.anchor, problem.rank
    dim, count = len(anchor.query), len(layout.heads) + (layout.averaged is not None)
    width = rank if rank and is_sketched(dim, rank) else dim
    left, values, offsets = np.zeros((count, dim, width)), np.zeros((count, dim)), np.zeros((count, dim))
    right = np.zeros((count, width, dim)) if width < dim else None
    for h, (head, sign) in enumerate(zip(layout.heads, layout.signs)):
        factor, rows, normal = head.read(rank, rng)
        bias = normal - factor @ (anchor.query if rows is None else rows @ anchor.query)
        left[h], values[h] = sign * factor, sign * anchor.values[h]
        if right is not None:
            right[h] = rows
        if problem.biases:
            offsets[h] = sign * bias
        elif np.linalg.norm(bias) > max(1e-3, 30 * layout.accuracy) * np.linalg.norm(normal):
            raise Mismatch(
                f"a head's logits are not linear in the query; it may have biases{problem.bias_advice}"
            )
    if layout.averaged is not None:
        values[-1] = layout.averaged
    return Estimate(left, right, values, offsets, anchor.constant)
