"""One run of a user's PyTorch function. Importing this imports torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from exactattn.front_ends.entries import is_entries, objects
from exactattn.front_ends.numpy_arrays import mapped
from exactattn.front_ends.surroundings import borrowed
from exactattn.front_ends.torch_functions import BUILT_INS, Functions, stand_in
from exactattn.front_ends.torch_operators import Exactly, Undoing
from exactattn.front_ends.torch_storage import Shadows


def run_exactly(
    function: Any, inputs: Sequence[Any], kinds: Sequence[Any], collect: Callable[..., Any]
) -> Any:
    """`collect(output, entries of a tensor)`, for inputs that are arrays of entries or else plain."""
    shadows, arguments = Shadows(), []
    for value, kind in zip(inputs, kinds):
        arguments.append(mapped(lambda x, kind=kind: _tensor(shadows, x, kind), value))  # type: ignore[misc]
    operators, functions = Exactly(shadows), Functions(shadows)

    def entries(tensor: Any) -> Any:
        if not isinstance(tensor, torch.Tensor):
            return objects(tensor)
        if not tensor.is_floating_point():
            shadows.decide(tensor)
        return shadows.read(tensor)

    try:
        with borrowed(function, stand_in, BUILT_INS), torch.no_grad(), functions, operators:
            output = function(*arguments)
        return collect(output, entries)
    finally:
        functions.undo()
        operators.undo()


def _tensor(shadows: Shadows, value: Any, kind: Any) -> Any:
    if not is_entries(value):
        return value
    tensor = torch.zeros(value.shape, dtype=kind)
    shadows.write(tensor, value)
    return tensor


def run_on_floats(function: Any, arrays: Sequence[Any], kind: Any, collect: Callable[..., Any]) -> Any:
    def floats(value: Any) -> Any:
        return (
            value.double().numpy(force=True).copy()
            if isinstance(value, torch.Tensor)
            else np.asarray(value, float)
        )

    operators = Undoing()
    try:
        with torch.no_grad(), operators:
            output = function(*(torch.tensor(array, dtype=kind) for array in arrays))
        return collect(output, floats)
    finally:
        operators.undo()
