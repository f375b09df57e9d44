"""The entries behind a tensor.

Users' code holds real tensors, so torch itself works out shapes, types and views. A storage that holds exact
values has a shadow, which is an array of entries as long as itself. Its own floats are NaN at those places.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch

from exactattn.expressions.symbols import Condition
from exactattn.front_ends import kernels
from exactattn.front_ends.entries import (
    CONSTANT_TYPES,
    Entries,
    are_constant,
    filled,
    given,
    objects,
    whole_number,
)
from exactattn.front_ends.notes import notes
from exactattn.front_ends.torch_rules import Later


def address(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


def _real(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


class Shadows:
    def __init__(self) -> None:
        # Each keeps its storage alive, so that no other takes that address.
        self._shadows: dict[int, tuple[Entries, Any]] = {}
        self._parameters: dict[int, Any] = {}

    def mark_as_given(self, tensor: torch.Tensor) -> None:
        if tensor.is_floating_point() and tensor.numel():
            self._parameters[address(tensor)] = tensor.untyped_storage()

    def is_given(self, tensor: torch.Tensor) -> bool:
        return address(tensor) in self._parameters and not self.has(tensor)

    def has(self, tensor: torch.Tensor) -> bool:
        return address(tensor) in self._shadows

    def is_constant(self, tensor: torch.Tensor) -> bool:
        return are_constant(self.read(tensor)) if self.has(tensor) else not self.is_given(tensor)

    def read(self, tensor: torch.Tensor) -> Any:
        """A complex tensor gets a last axis for its two parts."""
        tensor = _real(tensor)
        if self.has(tensor):
            return self._shadows[address(tensor)][0][_places(tensor)].reshape(tuple(tensor.shape))
        values = (tensor.double() if tensor.is_floating_point() else tensor).numpy(force=True)
        if not self.is_given(tensor):
            return objects(values)
        notes.get().has_parameters = True
        return given(values)

    def write(self, tensor: torch.Tensor, entries: Entries) -> None:
        tensor = _real(tensor)
        if not tensor.numel():
            return
        flat = list(np.broadcast_to(entries, tuple(tensor.shape)).flat)
        if tensor.is_floating_point():
            flat = [+x if type(x) is Condition else float(x) if type(x) in (bool, int) else x for x in flat]
        elif tensor.dtype != torch.bool:
            flat = [x if type(x) in (Later, Condition) else whole_number(x) for x in flat]
        if self.has(tensor) or tensor.is_floating_point() or not CONSTANT_TYPES.issuperset(map(type, flat)):
            self._shadow(tensor)[_places(tensor)] = filled([len(flat)], flat)
        blank = math.nan if tensor.is_floating_point() else 0
        floats = [x if type(x) in CONSTANT_TYPES else blank for x in flat]
        kind = torch.float64 if tensor.is_floating_point() else tensor.dtype
        tensor.detach().copy_(torch.tensor(floats, dtype=kind).reshape(tensor.shape))

    def _shadow(self, tensor: torch.Tensor) -> Entries:
        if not self.has(tensor):
            storage = tensor.untyped_storage()
            whole = tensor.detach().as_strided([storage.nbytes() // tensor.element_size()], [1], 0)
            self._shadows[address(tensor)] = self.read(whole), storage
        return self._shadows[address(tensor)][0]

    def decide(self, tensor: torch.Tensor) -> None:
        """Give a mask or a tensor of indices its values on this path. On symbols this forks the trace."""
        if self.has(tensor) and not self.is_constant(tensor):
            flat = [
                x.find() if type(x) is Later else kernels.decided(x) if type(x) is Condition else x
                for x in self.read(tensor).flat
            ]
            self.write(tensor, filled(tensor.shape, flat))


def _places(tensor: torch.Tensor) -> Any:
    """Where its entries lie in its storage, row after row."""
    places = np.array(tensor.storage_offset())
    for length, stride in zip(tensor.shape, tensor.stride()):
        places = places[..., None] + np.arange(length) * stride
    return places.ravel()
