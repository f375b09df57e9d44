"""A copy of the user's function in which nothing rounds unnoticed. The user's own modules stay as they are.

`max(n, 3)/47`, `1/len(z)` and `np.array([n])**12` would round or wrap without any number of ours taking part.
So in the copy, and in copies of the functions that it names, such names mean their exact counterparts.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from types import CellType, FunctionType
from typing import Any

from exactattn.arrays import exact_version
from exactattn.front_ends.surroundings import names_in
from exactattn.numbers.claim_numbers import FractionInClaims, Literal, with_literals
from exactattn.sweeps.origin import is_users
from proofs_check.stating.exact_builtins import EXACT_BUILTINS

_BUILTINS = {**vars(builtins), **EXACT_BUILTINS}


def is_claim_code(module: str | None) -> bool:
    return is_users(module) or str(module).startswith("proofs_check.claims")


def exact_copy(function: Callable[..., Any], *, numpy: bool = True) -> Callable[..., Any]:
    """With `numpy` false, the name for NumPy keeps its meaning, for code that needs arrays of floats."""
    return _Copier(numpy).copied(function)  # type: ignore[no-any-return]


class _Copier:
    def __init__(self, numpy: bool) -> None:
        self._numpy = numpy
        self._done: dict[int, Any] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}

    def copied(self, value: Any) -> Any:
        if id(value) in self._done:
            return self._done[id(value)]
        if type(value) is FunctionType and is_claim_code(value.__globals__.get("__name__")):
            return self._function(value)
        if type(value) is partial:
            named = {key: self.copied(member) for key, member in value.keywords.items()}
            return partial(self.copied(value.func), *map(self.copied, value.args), **named)
        if type(value) is float:
            return Literal(value)
        if value is Fraction:
            return FractionInClaims
        return exact_version(value) if self._numpy else value

    def _function(self, original: FunctionType) -> FunctionType:
        source = original.__globals__
        namespace = self._namespaces.setdefault(id(source), {**source, "__builtins__": _BUILTINS})
        cells = [self._done.setdefault(id(cell), CellType()) for cell in original.__closure__ or ()]
        copy = FunctionType(
            with_literals(original.__code__), namespace, original.__name__, None, tuple(cells)
        )
        self._done[id(original)] = copy
        vars(copy).update(vars(original))
        copy.__defaults__ = tuple(map(self.copied, original.__defaults__ or ()))
        copy.__kwdefaults__ = {key: self.copied(x) for key, x in (original.__kwdefaults__ or {}).items()}
        for cell, old in zip(cells, original.__closure__ or ()):
            with suppress(ValueError):  # not assigned yet
                cell.cell_contents = self.copied(old.cell_contents)
        for name in set(names_in(original.__code__)) & source.keys():
            namespace[name] = self.copied(source[name])
        return copy
