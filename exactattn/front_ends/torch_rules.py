"""torch's arithmetic, by the names and signatures of its ATen operators, on arrays of entries."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from exactattn.front_ends import kernels
from exactattn.front_ends.entries import Entries, objects
from exactattn.front_ends.kernels import add, divide, entrywise, multiply, power, reduced, subtract, where
from exactattn.front_ends.notes import refuse

_SAME = "exp exp2 expm1 log log2 log10 log1p sqrt sin cos tanh erf reciprocal sign maximum minimum logaddexp"
_SAME += " isnan isinf logical_and logical_or logical_not bitwise_and bitwise_or"
_RENAMED = {"mul": "multiply", "neg": "negative", "abs": "absolute", "sigmoid": "expit", "pow": "power"}
_RENAMED |= {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
_RENAMED |= {"eq": "equal", "ne": "not_equal", "bitwise_not": "invert"}


class Later:
    """An index that depends on the data. Finding it forks the trace, so that waits until it is used."""

    def __init__(self, find: Callable[[], int]) -> None:
        self.find = find


def _scaled(x: Any, factor: Any) -> Any:
    return x if factor == 1 else multiply(x, factor)


def _divide(a: Any, b: Any, rounding_mode: str | None = None) -> Entries:
    if rounding_mode is not None:
        refuse("torch's div with a rounding mode has no exact version here")
    return divide(a, b)


def _reduction(op: str) -> Callable[..., Entries]:
    return lambda x, dim=None, keepdim=False: reduced(op, x, None if dim == [] else dim, keepdim)


def _extreme(op: str, x: Any, dim: Any = None, keepdim: bool = False) -> Any:
    if isinstance(dim, np.ndarray):
        return entrywise(f"{op}imum", x, dim)
    values = reduced(op, x, dim, keepdim)
    if dim is None:
        return values
    return values, reduced(
        lambda line: Later(partial(kernels.best_place, line, op == "max")), x, dim, keepdim
    )


def _sort(x: Entries, dim: int = -1, descending: bool = False, stable: Any = None) -> tuple[Any, Any]:
    places = kernels.along(partial(kernels.order, descending=descending), x, dim)
    return np.take_along_axis(x, places.astype(int), dim), places


def _top(x: Entries, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Any, ...]:
    return tuple(np.take(part, range(k), dim) for part in _sort(x, dim, largest))


def _added_product(c: Any, a: Any, b: Any, beta: Any = 1, alpha: Any = 1) -> Any:
    product = _scaled(kernels.matmul(a, b), alpha)
    return add(_scaled(c, beta), product) if beta else product


def _variance(x: Entries, dim: Any = None, correction: Any = None, keepdim: bool = False) -> Entries:
    sums = reduced("sum", power(subtract(x, reduced("mean", x, dim, True)), 2), dim, keepdim)
    return divide(sums, x.size // sums.size - (1 if correction is None else correction))


def _rsqrt(x: Any) -> Entries:
    return divide(1, entrywise("sqrt", x))


def _layer_norm(x: Entries, shape: Any, weight: Any, bias: Any, eps: float) -> tuple[Any, ...]:
    axes = list(range(-len(shape), 0))
    mean, factor = reduced("mean", x, axes, True), _rsqrt(add(_variance(x, axes, 0, True), eps))
    result = multiply(multiply(subtract(x, mean), factor), 1 if weight is None else weight)
    return add(result, 0 if bias is None else bias), mean, factor


def _norm(x: Entries, ord: Any = 2, dim: Any = None, keepdim: bool = False) -> Entries:
    if ord == 2:
        return entrywise("sqrt", reduced("sum", power(x, 2), dim, keepdim))
    if ord not in (1, math.inf):
        refuse(f"torch's norm of order {ord} has no exact version here")
    return reduced("sum" if ord == 1 else "max", entrywise("absolute", x), dim, keepdim)


def _gelu(x: Entries, approximate: str = "none") -> Entries:
    if approximate == "none":
        return multiply(x, entrywise("ndtr", x))
    inner = multiply(add(x, multiply(0.044715, power(x, 3))), math.sqrt(2 / math.pi))
    return multiply(multiply(0.5, x), add(1, entrywise("tanh", inner)))


def _elu(x: Entries, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1) -> Any:
    below = entrywise("expm1", _scaled(kernels.clipped(x, None, 0), input_scale))
    return _scaled(add(kernels.clipped(x, 0), _scaled(below, alpha)), scale)


def _softplus(x: Entries, beta: Any = 1, threshold: Any = 20) -> Entries:
    """torch's switch to x past the threshold only guards against overflow, so it is left out."""
    return divide(entrywise("logaddexp", _scaled(x, beta), 0), beta)


def _nan_to_num(x: Any, nan: Any = None, posinf: Any = None, neginf: Any = None, *, most: float) -> Entries:
    ends = most if posinf is None else posinf, -most if neginf is None else neginf
    return kernels.without_nan(x, nan or 0.0, *ends)


def complex_product(a: Entries, b: Entries) -> Any:
    """The last axis holds the real and the imaginary part."""
    (p, q), (r, s) = ((x[..., :1], x[..., 1:]) for x in (a, b))
    return np.concatenate([subtract(multiply(p, r), multiply(q, s)), add(multiply(p, s), multiply(q, r))], -1)


RULES: dict[str, Callable[..., Any]] = {
    **{name: partial(entrywise, name) for name in _SAME.split()},
    **{name: partial(entrywise, theirs) for name, theirs in _RENAMED.items()},
    **{op: _reduction(op) for op in ("sum", "prod", "mean", "all", "any", "logsumexp", "argmax", "argmin")},
    **dict.fromkeys(("mm", "bmm", "mv", "dot"), kernels.matmul),
    **dict.fromkeys(("addmm", "baddbmm", "addmv"), _added_product),
    "add": lambda a, b, alpha=1: add(a, _scaled(b, alpha)),
    "sub": lambda a, b, alpha=1: subtract(a, _scaled(b, alpha)),
    "rsub": lambda a, b, alpha=1: subtract(b, _scaled(a, alpha)),
    "div": _divide,
    "addcmul": lambda c, a, b, value=1: add(c, _scaled(multiply(a, b), value)),
    "addcdiv": lambda c, a, b, value=1: add(c, _scaled(divide(a, b), value)),
    "lerp": lambda a, b, weight: add(a, multiply(weight, subtract(b, a))),
    "rsqrt": _rsqrt,
    "isneginf": lambda x: entrywise("equal", x, -math.inf),
    "relu": lambda x: kernels.clipped(x, 0),
    "silu": lambda x: multiply(x, entrywise("expit", x)),
    "gelu": _gelu,
    "elu": _elu,
    "softplus": _softplus,
    "leaky_relu": lambda x, slope=0.01: add(
        kernels.clipped(x, 0), multiply(slope, kernels.clipped(x, None, 0))
    ),
    "log_sigmoid_forward": lambda x: (entrywise("log_expit", x),),
    "clamp": lambda x, min=None, max=None: kernels.clipped(x, min, max),
    "clamp_min": kernels.clipped,
    "clamp_max": lambda x, most: kernels.clipped(x, None, most),
    "nan_to_num": _nan_to_num,
    "where": where,
    "masked_fill": lambda x, mask, value: where(mask, value, x),
    "fill": lambda x, value: objects(value),
    "zero": lambda x: objects(0.0),
    "amax": _reduction("max"),
    "amin": _reduction("min"),
    "max": partial(_extreme, "max"),
    "min": partial(_extreme, "min"),
    "sort": _sort,
    "topk": _top,
    "cumsum": partial(kernels.running, "sum"),
    "cumprod": partial(kernels.running, "prod"),
    "logcumsumexp": partial(kernels.running, "logsumexp"),
    "var": _variance,
    "std": lambda *args, **options: entrywise("sqrt", _variance(*args, **options)),
    "linalg_vector_norm": _norm,
    "native_layer_norm": _layer_norm,
    "_softmax": lambda x, dim, half_to_float: kernels.softmax(x, dim),
    "_log_softmax": lambda x, dim, half_to_float: kernels.log_softmax(x, dim),
}
