"""What lies at the level of rounding: heads too faint to make a jump, and heads that cancel."""

import numpy as np

from exactattn.recovery.isolate.black_box import BlackBox, Mismatch
from exactattn.recovery.isolate.designs import at_scales
from exactattn.recovery.isolate.estimate import Estimate
from exactattn.recovery.isolate.normals import TOO_FAINT
from exactattn.recovery.isolate.polish import answer_errors

_ROUNDS = 3
_SPARE_ANSWERS = 8
_CLEAR = 0.005  # about the angle from a jump
_VISIBLE = 3  # roundings of the other heads' values
_CANCELLED = 1000  # roundings of a value of size 1


def rule_out_faint_heads(
    box: BlackBox, model: Estimate, query_scale: float, reach: float, rng: np.random.Generator
) -> float:
    """Fail if a further head shows. Returns about the largest entry of v that one could still have.

    On [a, −a, q] with a long, each head adds aᵀv or −aᵀv, as q decides. Over many q, the known heads'
    errors and most of the rounding then follow their signs, and a fit removes them. Another head's do not.
    """
    for _ in range(_ROUNDS):
        inputs = at_scales(box, np.zeros(model.live.sum() + 2 + _SPARE_ANSWERS), query_scale, rng)
        key = box.representable(reach * rng.uniform(-1, 1, box.dim))
        inputs[:, 0], inputs[:, 1] = key, -key
        normals = model.normals(inputs[:, 2])[:, model.live]
        # Near a jump, the error in W would matter too.
        margins = _CLEAR * np.linalg.norm(normals, axis=2) * reach + box.saturation
        margins += np.abs((normals * inputs[:, 2:]).sum(axis=2))
        clear = (np.abs(normals @ key) > margins).all(axis=1)
        if not clear.any():
            continue
        inputs, features = (
            inputs[clear],
            np.column_stack([np.sign(normals @ key), np.ones(len(clear))])[clear],
        )
        misses = (box(inputs) - model(inputs)) / answer_errors(box, model, inputs).max()
        rest = misses - features @ np.linalg.lstsq(features, misses)[0]
        if rest @ rest > _VISIBLE**2 * _SPARE_ANSWERS:
            raise Mismatch(TOO_FAINT)
    return float(_VISIBLE * (box.epsilon * np.abs(model.values).max(axis=1).sum() + box.noise / reach))


def cancellation_level(box: BlackBox, constant: float, rng: np.random.Generator) -> float | None:
    """The size of the answers to unit tokens, if they are only what rounding leaves of heads that cancel.

    Such answers are tiny, and unlike a faint model's they change wholly under a slight change of input.
    """
    scale = min(1, box.cap / 8)
    inputs = at_scales(box, np.full(3 * _SPARE_ANSWERS, scale), scale, rng)
    answers = box(inputs) - constant
    size = float(np.abs(answers).max())
    if not 0 < size < _CANCELLED * box.unit_roundoff * scale:
        return None
    nudged = box(box.representable(inputs * (1 + 2.0**-14 * rng.standard_normal(inputs.shape)))) - constant
    return size / scale if np.abs(nudged - answers).max() > size / 4 else None
