"""Where each family of models keeps a layer's projections."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from exactattn._extras import require
from exactattn._limits import MAX_DIM, MAX_HEADS, describe, whole
from exactattn.errors import InputError
from exactattn.files.pretrained.checkpoint import Checkpoint, lies_in
from exactattn.files.pretrained.forward_check import check_against
from exactattn.files.pretrained.projections import Linear, Projections
from exactattn.models.attention import Attention


class _Family(NamedTuple):
    """The path of a layer's attention module, its projections within that, and how to run it."""

    path: str
    projections: tuple[str, ...]
    forward: Callable[[Any, Any], Any] = lambda module, tokens: module(tokens)[0]


_BERT = _Family(
    "encoder.layer.{}.attention",
    ("self.query", "self.key", "self.value", "output.dense"),
    lambda module, tokens: module.output.dense(module.self(tokens)[0]),  # without the residual and the norm
)
_FAMILIES = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert", "electra"), _BERT),
    "distilbert": _Family("transformer.layer.{}.attention", ("q_lin", "k_lin", "v_lin", "out_lin")),
    "gpt2": _Family("h.{}.attn", ("c_attn", "c_proj")),
}
_ROTARY_KEYS = (
    "rope_theta",
    "rope_parameters",
    "rope_scaling",
    "rotary_dim",
    "rotary_pct",
    "rotary_emb_base",
)
_RELATIVE_KEYS = ("relative_attention", "relative_attention_num_buckets", "alibi")


def from_pretrained(name_or_folder: str | os.PathLike[str], layer: int = 0, readout: Any = 0) -> Attention:
    """One self-attention layer of a BERT-family or GPT-2 model, with its biases, from safetensors.

    The result's tokens are the layer's inputs, after any normalisation. Its output is the last token's
    attention output, after the output projection and before the residual connection, times `readout`.
    Stored weights count at their exact binary values, 1/√d_head at the binary64 value that the model uses,
    and each W stays factored. transformers loads the model, and the result is held against its forward pass.

    Args:
        name_or_folder: A name on the Hugging Face hub, or a folder written by `save_pretrained`.
        layer: Counted from 0.
        readout: An output coordinate, or a vector of weights for all of them.

    Raises:
        InputError: For rotary or relative positions, pickled or quantized weights, another architecture, or
            a weight inside the layer that is missing or unused.

    >>> from_pretrained("pytorch_model.bin")
    Traceback (most recent call last):
    exactattn.errors.InputError: pytorch_model.bin: pickled weights are refused, since ...
    """
    layer, checkpoint = whole(layer, "layer"), Checkpoint(name_or_folder)
    family = _family(checkpoint.name, checkpoint.config.to_dict())
    module = _attention_module(checkpoint, family, layer)
    built = _projections(module, family, checkpoint.config, layer).attention(readout)
    check_against(
        built, readout, lambda tokens: family.forward(module, tokens[None])[0], f"layer {layer} of the model"
    )
    return built


def _attention_module(checkpoint: Checkpoint, family: _Family, layer: int) -> Any:
    config, path = checkpoint.config, family.path.format(layer)
    whole(config.hidden_size, "the dimension", least=1, most=MAX_DIM)
    whole(config.num_attention_heads, "the number of heads", least=1, most=MAX_HEADS)
    layers = whole(config.num_hidden_layers, "the number of layers", least=1)
    if layer >= layers:
        raise InputError(f"layer is {layer}, but {checkpoint.name} has layers 0 to {layers - 1}")
    config.num_hidden_layers = layer + 1  # Later layers would only take memory.
    config.reorder_and_upcast_attn = False  # With it, GPT-2 rounds its logits to float32.
    network, absent, unused = checkpoint.network("AutoModel", require("torch", extra="pretrained").float64)

    def inside(key: str) -> bool:
        return lies_in(key, path) and not lies_in(key, "output.LayerNorm")

    checkpoint.refuse_absent({key: reason for key, reason in absent.items() if inside(key)})
    checkpoint.refuse_unused(list(filter(inside, unused)))
    return network.get_submodule(path)


def _projections(module: Any, family: _Family, config: Any, layer: int) -> Projections:
    maps = [Linear.of(part.weight, part.bias) for part in map(module.get_submodule, family.projections)]
    heads = config.num_attention_heads
    scale = (config.hidden_size // heads) ** -0.5
    if config.model_type == "gpt2":
        fused, output = (Linear(weight.T, bias) for weight, bias in maps)  # It multiplies from the right.
        maps = [*fused.thirds(), output]
        scale = scale if config.scale_attn_weights else 1.0
        scale /= layer + 1 if config.scale_attn_by_inverse_layer_idx else 1
    query, key, value, output = maps
    return Projections(query, key, value, output, heads, scale)


def _family(name: str, config: Mapping[str, Any]) -> _Family:
    family, positions = config.get("model_type"), config.get("position_embedding_type") or "absolute"
    rotary = positions == "rotary" or family == "roformer" or any(map(config.get, _ROTARY_KEYS))
    if rotary or positions != "absolute" or family == "bloom" or any(map(config.get, _RELATIVE_KEYS)):
        raise InputError(
            f"{name} uses {'rotary' if rotary else 'relative'} positions, which make a logit depend on "
            "where its tokens stand; no single W describes such a head"
        )
    if family not in _FAMILIES:
        raise InputError(
            f"{name} has model_type {describe(family)}; the types read are {', '.join(_FAMILIES)}"
        )
    return _FAMILIES[family]
