"""What has to be caught in users' PyTorch code before it reaches torch's operators."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from exactattn.front_ends.notes import refuse
from exactattn.front_ends.torch_operators import tensors_in
from exactattn.front_ends.torch_storage import Shadows


def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """`scaled_dot_product_attention` as torch documents it. Its own kernel would round √scale."""
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    scores = query @ key.mT * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    if is_causal:
        scores = scores.masked_fill(torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1), -math.inf)
    if attn_mask is not None:
        is_boolean = attn_mask.dtype == torch.bool
        scores = scores.masked_fill(~attn_mask, -math.inf) if is_boolean else scores + attn_mask
    is_hidden = scores.isneginf().all(-1, keepdim=True)  # torch gives zeros for such a row.
    weights = scores.masked_fill(is_hidden, 0).softmax(-1).masked_fill(is_hidden, 0)
    return torch.dropout(weights, dropout_p, True).to(value.dtype) @ value


class Functions(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, shadows: Shadows) -> None:
        super().__init__()
        self._shadows = shadows
        self._replaced: list[tuple[torch.Tensor, torch.Tensor]] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), options: Any = None) -> Any:
        options, name = options or {}, getattr(function, "__name__", "")
        if function is torch.nn.functional.scaled_dot_product_attention:
            return _attention(*args, **options)
        if function is torch.nn.functional.multi_head_attention_forward and not options["need_weights"]:
            return function(*args, **options | {"need_weights": True})[0], None  # the plain formula
        if function is torch.tensor and args and type(args[0]) is float and "dtype" not in options:
            return torch.full((), args[0], **options)
        if name == "__set__" and function.__self__ is torch.Tensor.data:
            self._replaced.append((args[0], args[0].data))
        is_reading = name in (
            "item",
            "tolist",
            "numpy",
            "__array__",
            "__bool__",
            "__dlpack__",
            "__deepcopy__",
        )
        if is_reading and self._shadows.has(args[0]):
            return self._read(function, name, args, options)
        is_listing = function in (torch.tensor, torch.as_tensor) and args and type(args[0]) in (list, tuple)
        if is_listing and any(map(self._shadows.has, tensors_in(args[0]))):
            return _stacked(args[0])
        return function(*args, **options)

    def _read(self, function: Callable[..., Any], name: str, args: Any, options: dict[str, Any]) -> Any:
        tensor = args[0]
        if name == "__deepcopy__":
            return tensor.clone()
        if name == "__bool__":
            return function(tensor if tensor.dtype == torch.bool else tensor != 0)
        if not tensor.is_floating_point():
            return function(tensor.clone(), *args[1:], **options)  # Any operator decides it.
        if self._shadows.is_constant(tensor):
            is_lone = name == "item" and tensor.numel() == 1
            return self._shadows.read(tensor).item() if is_lone else function(*args, **options)
        if name == "item":
            return tensor.reshape(()).clone()
        refuse(f'Tensor.{name} has no exact version here; for NumPy code, say library=("torch", "numpy")')

    def undo(self) -> None:
        for tensor, data in reversed(self._replaced):
            tensor.data = data


def _stacked(rows: Any) -> torch.Tensor:
    return torch.stack(list(map(_stacked, rows))) if isinstance(rows, list | tuple) else torch.as_tensor(rows)


def _extreme(original: Callable[..., Any], pairwise: Any, *args: Any, **options: Any) -> Any:
    """One expression, where Python's own would fork at each comparison."""
    members = list(args[0]) if len(args) == 1 else list(args)
    floats = [x for x in tensors_in(members) if x.is_floating_point()]
    if options or not floats or any(isinstance(x, list | tuple) for x in members):
        return original(members, **options)
    return reduce(
        pairwise, [x if isinstance(x, torch.Tensor) else floats[0].new_full((), x) for x in members]
    )


class _Math:
    """The module math, whose functions here take the tensors that `.item()` gives."""

    def __getattr__(self, name: str) -> Any:
        original = getattr(math, name)
        if name not in ("exp", "exp2", "log", "log2", "sqrt", "tanh", "erf"):
            return original
        return lambda *args: (getattr(torch, name) if tensors_in(args) else original)(*args)


def stand_in(value: Any) -> Any:
    return _Math() if value is math else value


BUILT_INS = {"max": partial(_extreme, max, torch.maximum), "min": partial(_extreme, min, torch.minimum)}
