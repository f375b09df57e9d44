"""The keys of each stored format. The models' own constructors read the numbers and check the shapes."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Document(_Strict):
    format: Any = 1
    kind: Any = None
    comment: Any = None


class AttentionHead(_Strict):
    W: Any
    v: Any
    b: Any = None


class Factors(_Strict):
    left: Any
    right: Any


class AttentionFile(_Document):
    base: Any = "e"
    dim: Any = None
    constant: Any = 0
    heads: list[AttentionHead]


class TransformerHead(_Strict):
    W: Any
    V: Any


class TransformerFile(_Document):
    base: Any = "e"
    heads: list[TransformerHead]
    w: Any


class MatrixFile(_Document):
    A: Any


class ScheduleSettings(_Strict):
    dim: Any
    heads: Any = None
    max_heads: Any = None
    precision: Any
    method: Any
    base: Any
    seed: Any
    rank: Any = None
    biases: Any = False
    noise: Any = 0
    max_weight: Any = None
    confirm: Any = 0  # since format 2


class QueriesHeader(_Document):
    queries: int
    settings: ScheduleSettings
