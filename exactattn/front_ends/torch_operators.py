"""The mode that sees torch's operators. Each runs in torch, and on the entries as well."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from exactattn.front_ends.entries import Entries, filled, objects
from exactattn.front_ends.kernels import entrywise, words
from exactattn.front_ends.notes import note_floats, refuse
from exactattn.front_ends.numpy_arrays import leaves, mapped
from exactattn.front_ends.torch_rules import RULES, complex_product
from exactattn.front_ends.torch_storage import Shadows, address

# These only move entries, or put zeros in their place.
_MOVES = words("""
    cat clone constant_pad_nd diag_embed embedding flip gather index index_copy index_fill index_put
    index_select masked_scatter masked_select repeat roll scatter select_scatter slice_scatter stack
    take tril triu unfold_copy
""")
_FILL_VALUE_AT = {"constant_pad_nd": 2, "index_fill": 3, "scatter": 3}
_OVERWRITING = ("uniform", "normal")  # as a new layer does to its parameters
_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")  # besides those that torch calls so
# These take masks of symbols as they are. For the others a mask forks the trace.
_ON_MASKS = words(
    "where masked_fill all any logical_and logical_or logical_not bitwise_and bitwise_or bitwise_not mul"
)
# A lone constant that these compute, such as a scale, is not rounded to float32.
_ON_LONE_NUMBERS = words("""
    sqrt rsqrt pow mul div reciprocal log full scalar_tensor _to_copy
""")


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [x for x in leaves(value) if isinstance(x, torch.Tensor)]


def _name(op: Any) -> str:
    return str(op.overloadpacket.__name__)


def _written(op: Any, args: Sequence[Any], options: dict[str, Any]) -> list[torch.Tensor]:
    """By torch's convention, an operator whose name ends in _ changes its first argument."""
    if torch.Tag.inplace_view in op.tags:
        return []
    is_in_place = (_name(op).endswith("_") and not _name(op).endswith("__")) or _name(op).startswith("__i")
    return tensors_in(args[0] if is_in_place else options.get("out"))


class Undoing(TorchDispatchMode):  # type: ignore[misc]
    """Puts back whatever the code wrote into tensors, such as a module's cache."""

    def __init__(self) -> None:
        super().__init__()
        self._before: dict[int, tuple[Any, Any]] = {}

    def _dispatch(self, op: Any, types: Any, args: Any = (), options: Any = None) -> Any:
        options = options or {}
        for tensor in _written(op, args, options):
            if tensor.numel() and address(tensor) not in self._before:
                self._before[address(tensor)] = tensor.untyped_storage(), tensor.untyped_storage().clone()
        return self.perform(op, args, options)

    def perform(self, op: Any, args: Any, options: dict[str, Any]) -> Any:
        return op(*args, **options)

    def undo(self) -> None:
        for storage, before in self._before.values():
            if storage.nbytes() == before.nbytes():
                storage.copy_(before)


# In the body of the class, this name would make torch spend seconds on importing its compiler.
Undoing.__torch_dispatch__ = Undoing._dispatch


class Exactly(Undoing):
    def __init__(self, shadows: Shadows) -> None:
        super().__init__()
        self._shadows = shadows

    def perform(self, op: Any, args: Any, options: dict[str, Any]) -> Any:
        if torch.is_inference_mode_enabled():  # Elsewhere torch has broken up composite operators already.
            with self:
                if (result := op.decompose(*args, **options)) is not NotImplemented:
                    return result
        name, shadows = _name(op).removesuffix("_"), self._shadows
        operands = tensors_in([args, {key: x for key, x in options.items() if key != "out"}])
        for tensor in operands:
            if isinstance(tensor, torch.nn.Parameter):
                shadows.mark_as_given(tensor)
            if tensor.is_floating_point() and tensor.ndim:
                note_floats(torch.finfo(tensor.dtype).eps)
        if name in ("bernoulli", "native_dropout"):
            refuse("dropout is random; call .eval() on the module, or set its probability to 0")
        is_view = op.is_view or torch.Tag.inplace_view in op.tags or name in _VIEWS
        if is_view and op is not torch.ops.aten.view.dtype:
            return op(*args, **options)
        if name.startswith(("new_", "empty")) or name.endswith("_like"):
            result = op(*args, **options)
            return result.fill_(math.nan) if "empty" in name and result.is_floating_point() else result
        if name not in _ON_MASKS and not (name == "_to_copy" and _is_to_floats(options)):
            for tensor in operands:
                if not (tensor.is_floating_point() or tensor.is_complex()):
                    shadows.decide(tensor)
        is_move = name in _MOVES and not _written(op, args, options)
        if is_move and all(shadows.is_given(x) for x in operands if x.is_floating_point() or shadows.has(x)):
            shadows.mark_as_given(result := op(*args, **options))  # A table of embeddings is large.
            return result
        is_copy = name in (*_MOVES, "copy") and any(map(shadows.has, operands))
        if name in _OVERWRITING or (all(map(shadows.is_constant, operands)) and not is_copy):
            return self._on_constants(op, name, args, options)
        return self._on_entries(op, name, args, options)

    def _on_constants(self, op: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        shadows, written = self._shadows, _written(op, args, options)
        result = op(*args, **options)
        for tensor in filter(shadows.has, written):
            shadows.write(tensor, Shadows().read(tensor))
        if name in _ON_LONE_NUMBERS and not written and result.numel() == 1 and result.is_floating_point():
            wide = mapped(
                lambda x: torch.tensor(shadows.read(x).astype(float)) if isinstance(x, torch.Tensor) else x,
                args,
            )
            kind = {"dtype": torch.float64} if name in ("full", "scalar_tensor", "_to_copy") else {}
            note_floats(torch.finfo(result.dtype).eps)
            shadows.write(result, objects(op(*wide, **options | kind).numpy()))
        return result

    def _on_entries(self, op: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        if name == "_local_scalar_dense":
            refuse("code that turns its inputs into Python's numbers has no exact version here")
        if name not in (*RULES, *_MOVES, "copy", "_to_copy"):
            refuse(f"torch's {name} ({op}) has no exact version here")
        found = self._entries(op, name, args, {key: x for key, x in options.items() if key != "out"})
        result = op(*args, **options)
        for tensor, entries in zip(tensors_in(result), found if isinstance(found, tuple) else [found]):
            if tensor.dtype == torch.bool and name in ("copy", "_to_copy"):
                entries = entrywise("not_equal", entries, 0)
            self._shadows.write(tensor, entries)
        return result

    def _entries(self, op: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        def read(value: Any) -> Any:
            return self._shadows.read(value) if isinstance(value, torch.Tensor) else value

        is_complex = [x.is_complex() for x in tensors_in(args)]
        if name == "mul" and is_complex == [True, True]:
            return complex_product(*map(read, args))
        kind = options.get("dtype")
        if any(is_complex) or (kind and kind.is_complex) or any(type(x) is complex for x in args):
            refuse(f"torch's {name} of complex numbers has no exact version here")
        if name in ("copy", "_to_copy"):
            return read(args[name == "copy"])
        if name in _MOVES:
            return self._moved(op, name, args, options)
        options = {key: x for key, x in options.items() if key != "dtype"}
        if name == "nan_to_num":
            options["most"] = torch.finfo(args[0].dtype).max
        return RULES[name](*mapped(read, args), **mapped(read, options))

    def _moved(self, op: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        """torch moves the numbers of the entries. Number 0 is zero."""
        if (name == "index_put" and (options.get("accumulate") or any(args[3:]))) or "reduce" in options:
            refuse(f"torch's {name} that accumulates has no exact version here")
        table: list[Any] = [0.0]

        def numbered(entries: Entries) -> torch.Tensor:
            table.extend(entries.flat)
            return torch.arange(len(table) - entries.size, len(table), dtype=torch.float64).reshape(
                entries.shape
            )

        def payload(value: Any) -> Any:
            is_payload = isinstance(value, torch.Tensor) and (
                value.is_floating_point() or any(value is x for x in tensors_in(args[0]))
            )
            return numbered(self._shadows.read(value)) if is_payload else value

        if not any(x.is_floating_point() for x in tensors_in(args[0])):  # They have been decided.
            return Shadows().read(
                op(*mapped(lambda x: x.clone() if isinstance(x, torch.Tensor) else x, args), **options)
            )
        numbers = list(mapped(payload, args))
        place = _FILL_VALUE_AT.get(name, len(args))
        if place < len(args) and not isinstance(args[place], torch.Tensor):
            numbers[place] = numbered(objects(args[place])).item()
        places = op(*numbers, **options).long().numpy()
        return filled(places.shape, [table[k] for k in places.ravel().tolist()])


def _is_to_floats(options: dict[str, Any]) -> bool:
    return options.get("dtype") is not None and options["dtype"].is_floating_point
