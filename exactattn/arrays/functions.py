"""The scalar functions, for a number or for every entry of an array."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from exactattn import numbers
from exactattn.arrays.array import Array, entrywise
from exactattn.arrays.linear import read_vector
from exactattn.arrays.reading import is_nested


def _on_entries(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @wraps(function, assigned=("__name__", "__qualname__", "__doc__"))
    def mapping(x: Any) -> Any:
        return entrywise(function, x) if is_nested(x) else function(x)

    return mapping


exp = _on_entries(numbers.exp)
log = _on_entries(numbers.log)
sqrt = _on_entries(numbers.sqrt)
relu = _on_entries(numbers.relu)
sin = _on_entries(numbers.sin)
cos = _on_entries(numbers.cos)
tanh = _on_entries(numbers.tanh)
sigmoid = _on_entries(numbers.sigmoid)
erf = _on_entries(numbers.erf)
gelu = _on_entries(numbers.gelu)


def maximum(xs: Any) -> Any:
    """The largest of the numbers. Overlapping balls give an enclosure of it, where `max` cannot decide."""
    return Array.max(read_vector(xs, "xs"))


def minimum(xs: Any) -> Any:
    """The smallest of the numbers; see `maximum`."""
    return Array.min(read_vector(xs, "xs"))
