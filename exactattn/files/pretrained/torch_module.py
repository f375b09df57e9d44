"""Converting PyTorch's attention module."""

from __future__ import annotations

import copy
import math
import sys
from contextlib import suppress
from typing import Any

from exactattn.errors import InputError
from exactattn.files.pretrained.forward_check import check_against
from exactattn.files.pretrained.projections import Linear, Projections
from exactattn.models.attention import Attention


def from_torch(module: Any, readout: Any = 0) -> Attention:
    """A `torch.nn.MultiheadAttention`, used as self-attention without dropout, as an Attention.

    The output is the module's last output token times `readout`: an output coordinate, or a vector of
    weights for all of them. Weights count at their exact binary values, and each W stays factored.
    The result is held against the forward pass of a float64 copy of the module, and refused if they differ.

    >>> import torch
    >>> layer = from_torch(torch.nn.MultiheadAttention(embed_dim=6, num_heads=2), readout=0)
    >>> layer.dim, len(layer.heads)
    (6, 2)
    """
    torch = sys.modules.get("torch")  # whoever holds a module has imported it
    if torch is None or not isinstance(module, torch.nn.MultiheadAttention):
        raise InputError(f"from_torch takes a torch.nn.MultiheadAttention, not a {type(module).__name__}")
    if module.in_proj_weight is None:
        raise InputError("kdim or vdim differs from embed_dim, so this module cannot do self-attention")
    if module.bias_k is not None or module.add_zero_attn:
        option = "add_zero_attn" if module.add_zero_attn else "add_bias_kv"
        raise InputError(f"{option} appends a key that belongs to no token, which Attention cannot express")
    if module.in_proj_weight.is_meta or not module.in_proj_weight.is_floating_point():
        raise InputError("the module's weights must be real floats that are loaded, not on the meta device")

    twin = _float64_copy(module, torch)

    def forward(tokens: Any) -> Any:
        axis = 0 if twin.batch_first else 1
        batch = tokens.unsqueeze(axis)
        return twin(batch, batch, batch)[0].squeeze(axis)

    # Pruning and weight norms bring a weight up to date only in a forward pass. The check reports a failure.
    with suppress(Exception), torch.no_grad():
        forward(torch.zeros(1, twin.embed_dim, dtype=torch.float64))
    query, key, value = Linear.of(twin.in_proj_weight, twin.in_proj_bias).thirds()
    output = Linear.of(twin.out_proj.weight, twin.out_proj.bias)
    built = Projections(query, key, value, output, twin.num_heads, math.sqrt(1 / twin.head_dim)).attention(
        readout
    )
    check_against(built, readout, forward, "the module")
    return built


def _float64_copy(module: Any, torch: Any) -> Any:
    # A weight that pruning computes is a plain attribute, which deepcopy refuses and `to` passes over.
    computed = {
        id(member): member.detach().to("cpu", torch.float64, copy=True)
        for part in module.modules()
        for member in vars(part).values()
        if isinstance(member, torch.Tensor) and member.is_floating_point()
    }
    try:
        return copy.deepcopy(module, computed).to("cpu", torch.float64).eval()
    except Exception as error:
        raise InputError(f"the module cannot be copied in float64, to be checked ({error})") from error
