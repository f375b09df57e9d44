"""Spaces and shorthands for the standard lemmas."""

from typing import Any

from proofs_check import spaces

STANDARD = "standard"
VECTOR = spaces.vectors("n")
WEIGHTS, POSITIVE_WEIGHTS = spaces.simplex("n"), spaces.simplex("n", positive=True)
POSITIVE = spaces.symbol(positive=True)


def variance(p: Any, v: Any) -> Any:
    return p @ v**2 - (p @ v) ** 2


def spread(v: Any) -> Any:
    return v.max() - v.min()
