"""Holding a converted layer against the forward pass of the module that it came from."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactattn._extras import require
from exactattn.errors import InputError
from exactattn.files.pretrained.projections import read_readout
from exactattn.models.attention import Attention
from exactattn.models.floating import FloatEvaluator

_TOLERANCE = 1e-9  # of the output's size: far above the rounding of float64, and below that of float32
_LONGEST = 1100
_MOST_LOGITS = 2**23


def check_against(layer: Attention, readout: Any, forward: Callable[[Any], Any], name: str) -> None:
    """Refuse unless `forward`, from a float64 tensor of tokens to their outputs, agrees with `layer`.

    Large tokens show clipping, small ones keep the softmax from saturating, and many show a window.
    """
    torch, random = require("torch", extra="pretrained"), np.random.default_rng(0)
    weights = np.array(read_readout(readout, layer.dim), dtype=object)
    largest = abs(weights).max() or 1
    ours = FloatEvaluator(layer.heads, layer.dim, layer.base, layer.constant, "float64")
    longest = min(_LONGEST, math.isqrt(_MOST_LOGITS // len(layer.heads)))
    for length, size in ((1, 1), (2, 1), (5, 1), (7, 0.05), (6, 30), (longest, 0.3)):
        tokens = size * random.standard_normal((length, layer.dim))
        try:
            with torch.no_grad():
                output = forward(torch.tensor(tokens))[-1].numpy()
            theirs = output @ weights.astype(float)
        except Exception as error:
            raise InputError(
                f"{name} cannot be checked: as self-attention in float64, it raised "
                f"{type(error).__name__}: {error}"
            ) from error
        value = ours(tokens)  # type: ignore[arg-type]
        if not abs(value - theirs) <= _TOLERANCE * float(largest) * abs(output).sum():
            raise InputError(
                f"{name} does not compute plain attention with its weights: on {length} random tokens it "
                f"gives {theirs:.12g}, and the weights give {value:.12g}; does a subclass, a hook or an "
                "option change its forward pass?"
            )
