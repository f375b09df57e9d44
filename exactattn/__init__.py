"""Attention in exact arithmetic: every answer is exact, rigorously enclosed, or marked as an estimate."""

from exactattn import algebra, discrimination, files, parity, plots, studies, sweeps
from exactattn.arrays import Array, array, attend, softmax
from exactattn.arrays.derivatives import derivative, gradient, jacobian
from exactattn.arrays.elimination import det, inverse, rank, solve
from exactattn.arrays.functions import (
    cos,
    erf,
    exp,
    gelu,
    log,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    sqrt,
    tanh,
)
from exactattn.arrays.hardmax import hardmax
from exactattn.arrays.layers import entropy, layer_norm, rms_norm, rotary
from exactattn.arrays.linear import add, dot, matmul, norm, scale, subtract, transpose
from exactattn.arrays.weights import logsumexp
from exactattn.discrimination import (
    best_query,
    distinguishable,
    hellinger_squared,
    kl_divergence,
    local_variance,
    run_test,
    samples_needed,
    total_variation,
)
from exactattn.errors import ExactAttnError, InputError, LimitError, RecoveryError, Undecided
from exactattn.files import load, save
from exactattn.files.pretrained import from_pretrained, from_torch
from exactattn.front_ends.enclosing import enclose
from exactattn.models.attention import Attention
from exactattn.models.distance import parameter_distance
from exactattn.models.equivalence import separating_input
from exactattn.models.head import LowRank
from exactattn.models.leverage import Leverage
from exactattn.models.softmax_model import Softmax
from exactattn.models.transformer import Transformer
from exactattn.numbers import Ball, ExpNumber, pi, working_digits
from exactattn.oracles import Oracle
from exactattn.recovery import Recovery, Schedule, recover, schedule
from exactattn.recovery.signs import recover_from_signs
from exactattn.recovery.transformer import recover_transformer
from exactattn.studies.audit import audit

__all__ = [
    "Array",
    "Attention",
    "Ball",
    "ExactAttnError",
    "ExpNumber",
    "InputError",
    "Leverage",
    "LimitError",
    "LowRank",
    "Oracle",
    "Recovery",
    "RecoveryError",
    "Schedule",
    "Softmax",
    "Transformer",
    "Undecided",
    "add",
    "algebra",
    "array",
    "attend",
    "audit",
    "best_query",
    "cos",
    "derivative",
    "det",
    "discrimination",
    "distinguishable",
    "dot",
    "enclose",
    "entropy",
    "erf",
    "exp",
    "files",
    "from_pretrained",
    "from_torch",
    "gelu",
    "gradient",
    "hardmax",
    "hellinger_squared",
    "inverse",
    "jacobian",
    "kl_divergence",
    "layer_norm",
    "load",
    "local_variance",
    "log",
    "logsumexp",
    "matmul",
    "maximum",
    "minimum",
    "norm",
    "parameter_distance",
    "parity",
    "pi",
    "plots",
    "rank",
    "recover",
    "recover_from_signs",
    "recover_transformer",
    "relu",
    "rms_norm",
    "rotary",
    "run_test",
    "samples_needed",
    "save",
    "scale",
    "schedule",
    "separating_input",
    "sigmoid",
    "sin",
    "softmax",
    "solve",
    "sqrt",
    "studies",
    "subtract",
    "sweeps",
    "tanh",
    "total_variation",
    "transpose",
    "working_digits",
]
