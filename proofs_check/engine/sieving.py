"""Which claims can have their instances settled in arrays, and how their variables lie on the grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from exactattn.errors import InputError
from proofs_check.search.grids import Coordinate, Sieve
from proofs_check.stating.space_kinds import Finite, Space, integer_by_rank
from proofs_check.tracing.bindings import Binding, Entries, Listed, Parts
from proofs_check.tracing.tracer import Traced

_Leaves = Iterator[tuple[int, Finite]]


def grid_values(traced: Traced | None, leaves: Sequence[Space]) -> dict[str, Any] | None:
    """The Statement's variables in terms of the leaves, if it stands for the claim on a plain grid."""
    finite = [leaf for leaf in leaves if isinstance(leaf, Finite)]
    if traced is None or traced.objection or traced.failure or len(finite) < len(leaves):
        return None
    source = enumerate(finite)
    try:
        return {name: x for binding in traced.bindings.values() for name, x in _variables(binding, source)}
    except InputError:
        return None


def sieve_of(traced: Traced | None, leaves: Sequence[Any]) -> Sieve | None:
    if traced is None or (values := grid_values(traced, leaves)) is None:
        return None
    try:
        return Sieve(
            traced.statement.hypotheses, traced.statement.conclusion, values, [x.size for x in leaves]
        )
    except InputError:
        return None


def _variables(binding: Binding, leaves: _Leaves) -> Iterator[tuple[str, Any]]:
    if isinstance(binding, Parts):
        for part in binding.parts:
            yield from _variables(part, leaves)
    elif isinstance(binding, Listed):
        yield binding.variables[0].name, _listed(next(leaves)[0], binding.contents)
    elif isinstance(binding, Entries) and not binding.lengths:
        yield binding.variables[0].name, _entries(binding.variables[0].shape, leaves)
    else:
        raise InputError("vectors of several lengths form no grid")


def _entries(shape: Sequence[Any], leaves: _Leaves) -> Any:
    if shape:
        return [_entries(shape[1:], leaves) for _ in range(shape[0])]
    place, leaf = next(leaves)
    is_range = isinstance(leaf.member, partial) and leaf.member.func is integer_by_rank
    ends = leaf.member.args if is_range else ()  # type: ignore[attr-defined]
    is_short = is_range and max(map(abs, ends)) < 2**60
    return Coordinate(place, leaf.member, partial(_integers_by_rank, *ends) if is_short else None)


def _listed(place: int, contents: Sequence[Any]) -> Any:
    """From what each member holds, which must have one shape."""
    lengths = {len(content) if isinstance(content, list) else None for content in contents}
    if len(lengths) > 1:
        raise InputError("members of several shapes form no grid")
    if lengths == {None}:
        return Coordinate(place, tuple(contents).__getitem__)
    return [_listed(place, column) for column in zip(*contents)]


def _integers_by_rank(low: int, high: int, ranks: Any) -> Any:
    """A fast path for `integer_by_rank`, on an array."""
    if low >= 0 or high <= 0:
        return low + ranks if low >= 0 else high - ranks
    both = min(-low, high)
    alternating = np.where(ranks & 1, (ranks + 1) >> 1, -(ranks >> 1))
    return np.where(ranks <= 2 * both, alternating, ranks - both if high > both else both - ranks)
