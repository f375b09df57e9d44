"""Weighted least squares on all parameters at once, for models small enough to afford it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from exactattn.recovery.isolate.black_box import Array, BlackBox
from exactattn.recovery.isolate.designs import at_scales, on_jumps
from exactattn.recovery.isolate.estimate import Estimate

MAX_POLISHED_PARAMETERS = 1200  # the Jacobian is quadratic in this
_LEAST_DAMPING = 1e-15
_CLEARANCE = 30  # standard errors


@dataclass(frozen=True)
class Fit:
    """A fitted model.

    Attributes:
        misfit: The root mean square of the residuals, each over its answer's expected error.
        logit_spreads: For each head, the largest standard error in W and b, if those expectations are right.
        value_spreads: The same for v. Both include what the fit still lacks of the best one.
        constant_spread: The same for the constant.
    """

    model: Estimate
    misfit: float
    logit_spreads: Array
    value_spreads: Array
    constant_spread: float = 0

    @property
    def spread(self) -> float:
        return float(np.max([*self.logit_spreads, *self.value_spreads, self.constant_spread]))

    @property
    def separates_heads(self) -> bool:
        """Whether each head stands well clear of the others, and of having no value.

        Standard errors are of first order, so they mean nothing otherwise: two close heads answer almost
        as a strong head beside a faint one does, whatever their true values.
        """
        model = self.model
        logits = np.concatenate([model.left, model.biases[..., None]], axis=2)
        gaps = np.abs(logits[:, None] - logits).max(axis=(2, 3)) + np.diag(np.full(len(logits), np.inf))
        apart = gaps > _CLEARANCE * (self.logit_spreads[:, None] + self.logit_spreads)
        return bool(
            apart.all() and (np.abs(model.values).max(axis=1) > _CLEARANCE * self.value_spreads).all()
        )


def answer_errors(box: BlackBox, model: Estimate, inputs: Array) -> Array:
    """The error to expect in each answer."""
    return np.asarray(model.wobble(inputs, box.epsilon) + box.noise + np.finfo(float).tiny)


def polish(box: BlackBox, model: Estimate, query_scale: float, biases: bool, rng: np.random.Generator) -> Fit:
    """Refit to about two fresh answers a parameter. Their logits are small, and so is their rounding."""
    count = 2 * model.values.size * (box.dim + 1 + biases) + 24
    heads = np.resize(np.flatnonzero(model.live), count)
    scales = query_scale * (rng.choice([1, 1, 1 / 8], count) if biases else 1)
    inputs = on_jumps(box, model, heads, scales, rng)
    if biases:  # the constant shows best on short tokens
        inputs = np.concatenate([inputs, at_scales(box, np.zeros(2), 0, rng)])
    errors = answer_errors(box, model, inputs)
    return least_squares(model, inputs, box(inputs), np.maximum(errors, 1e-3 * np.median(errors)), biases)


def least_squares(
    model: Estimate,
    inputs: Array,
    answers: Array,
    errors: Array,
    biases: bool,
    damping: float = 1e-12,
    steps: int = 20,
) -> Fit:
    """Levenberg–Marquardt. A head with W = 0 keeps it."""
    residuals = (answers - model(inputs)) / errors
    for _ in range(steps):
        jacobian = _jacobian(model, inputs, biases) / errors[:, None]
        scales = np.linalg.norm(jacobian, axis=0) + np.finfo(float).tiny
        jacobian /= scales
        gram, descent, cost = jacobian.T @ jacobian, jacobian.T @ residuals, residuals @ residuals
        while damping < 1e4:
            step = _solved(gram + damping * np.eye(len(gram)), descent) / scales
            trial = _moved(model, model.live, step, biases)
            trial_residuals = (answers - trial(inputs)) / errors
            if trial_residuals @ trial_residuals < cost:
                model, residuals, damping = trial, trial_residuals, max(damping / 10, _LEAST_DAMPING)
                break
            damping = np.inf if cost < len(answers) else damping * 30  # within the errors, nothing is left
        if residuals @ residuals > 0.999 * cost or max(cost, residuals @ residuals) < 2 * len(answers):
            break
    jacobian = _jacobian(model, inputs, biases) / errors[:, None]
    spreads = _moved(_zero_like(model), model.live, _standard_errors(jacobian, residuals), biases)
    of_logits = np.maximum(spreads.left.max(axis=(1, 2)), spreads.biases.max(axis=1))
    misfit = float(np.sqrt(np.mean(residuals**2)))
    return Fit(model, misfit, of_logits, spreads.values.max(axis=1), spreads.constant)


def _standard_errors(jacobian: Array, residuals: Array) -> Array:
    """Each parameter's, or its share of an undamped step if that is more.

    The normal equations would square the condition number, and lose the directions that are known worst.
    """
    count, scales = jacobian.shape[1], np.linalg.norm(jacobian, axis=0) + np.finfo(float).tiny
    triangle = np.asarray(np.linalg.qr(np.column_stack([jacobian / scales, residuals]), mode="r"))
    inverse = _solved(triangle[:count, :count], np.eye(count))
    errors = np.maximum(np.linalg.norm(inverse, axis=1), np.abs(inverse @ triangle[:count, count]))
    return np.asarray(errors / scales)


def _solved(matrix: Array, right: Array) -> Array:
    """NaN if the matrix is singular, which fails every later test."""
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return np.full(right.shape, np.nan)


def _zero_like(model: Estimate) -> Estimate:
    zeros = np.zeros_like(model.values)
    return Estimate(np.zeros_like(model.left), None, zeros, zeros, 0)


def _jacobian(model: Estimate, inputs: Array, biases: bool) -> Array:
    by_bias, by_value = model.gradients(inputs)
    by_bias = by_bias[:, model.live]
    blocks = [by_value, by_bias[..., None] * inputs[:, None, None, -1]]
    if biases:
        blocks += [by_bias, np.ones(len(inputs))]
    return np.hstack([block.reshape(len(inputs), -1) for block in blocks])


def _moved(model: Estimate, live: Array, step: Array, biases: bool) -> Estimate:
    """The model after a step in the order of the Jacobian's columns, which has W and b for `live` heads."""
    left, offsets, dim = model.left.copy(), model.biases.copy(), model.values.shape[1]
    by_value, by_weight, rest = np.split(step, np.cumsum([model.values.size, live.sum() * dim * dim]))
    left[live] += by_weight.reshape(-1, dim, dim)
    if biases:
        offsets[live] += rest[:-1].reshape(-1, dim)
    constant = model.constant + (float(rest[-1]) if biases else 0)
    return Estimate(left, None, model.values + by_value.reshape(-1, dim), offsets, constant)
