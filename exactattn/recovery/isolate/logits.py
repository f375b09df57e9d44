"""Turning an isolated head's softmax weight back into its logit."""

from collections.abc import Callable

import numpy as np

from exactattn.recovery.isolate.black_box import Array, Setback

READABLE = 4.0  # beyond this logit, the weight's rounding error is magnified more than fifty times
_MOST_SHRINKS = 10

NOT_LOGISTIC = (
    "a jump in the answers does not have the shape of one head: a head may be too faint, or two may have "
    'parallel or nearly equal W; method "interpolate" resolves both from answers with more digits'
)


def logit(weights: Array) -> Array:
    """σ⁻¹, which is ±inf outside (0, 1)."""
    inside = np.clip(weights, 0, 1)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(inside) - np.log1p(-inside))


def slopes(read: Callable[[Array, float], Array], start: Array, step: float) -> Array:
    """The slopes of logits that are linear in a step. `read(indices, step)` gives those logits.

    Whichever leaves the readable range is read again at a shorter step.
    """
    found, pending = np.empty(len(start)), np.arange(len(start))
    for _ in range(_MOST_SHRINKS):
        logits = read(pending, step)
        found[pending] = (logits - start[pending]) / step
        pending = pending[~(np.abs(logits) < READABLE)]
        if not len(pending):
            return found
        step /= 4
    raise Setback(NOT_LOGISTIC)


def orthonormal_rows(rng: np.random.Generator, dim: int, first: Array | None = None) -> Array:
    """A random orthonormal basis, whose first row is along `first` if that is given."""
    columns = rng.standard_normal((dim, dim))
    if first is not None:
        columns[:, 0] = first
    return np.asarray(np.linalg.qr(columns)[0].T)
