"""Plots. Each function draws on `ax`, or on a new figure, and returns the axes."""

from exactattn.plots.attention import attention_weights
from exactattn.plots.discrimination import error_against_samples, hellinger_over_queries
from exactattn.plots.entropy import entropy_contrasts
from exactattn.plots.parity import (
    learned_attention,
    learning_curve,
    samples_against_size,
    step_changes,
    value_signal,
)
from exactattn.plots.precision import digits_against_separation, error_against_digits, error_against_noise
from exactattn.plots.recovery import query_schedule, recovered_heads, response_curve

__all__ = [
    "attention_weights",
    "digits_against_separation",
    "entropy_contrasts",
    "error_against_digits",
    "error_against_noise",
    "error_against_samples",
    "hellinger_over_queries",
    "learned_attention",
    "learning_curve",
    "query_schedule",
    "recovered_heads",
    "response_curve",
    "samples_against_size",
    "step_changes",
    "value_signal",
]
