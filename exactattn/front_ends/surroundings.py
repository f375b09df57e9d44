"""The globals, closures and objects that a function can reach. They are put back after each run.

A copy of the function would not do, since the methods of a cache or a layer need the other `np` too.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from exactattn.front_ends.notes import is_library

_LONGEST_SEARCHED = 10_000  # members of a container
_MISSING = object()


def names_in(code: CodeType) -> Iterator[str]:
    """The global names and the attributes that a function's code mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


@contextmanager
def borrowed(
    function: Any, replace: Callable[[Any], Any] = lambda x: x, built_ins: Mapping[str, Any] | None = None
) -> Iterator[list[Any]]:
    """Inside the block the function sees `replace(x)` for each x that it reaches. It gives all those x."""
    with ExitStack() as undoing:
        walk = _Walk(undoing, replace, built_ins or {})
        walk.meet(function)
        while walk.pending:
            walk.enter(walk.pending.pop())
        yield [original for original, _ in walk.met.values()]


class _Walk:
    def __init__(
        self, undoing: ExitStack, replace: Callable[[Any], Any], built_ins: Mapping[str, Any]
    ) -> None:
        self._undo, self._replace, self._built_ins = undoing.callback, replace, built_ins
        self.met: dict[int, tuple[Any, Any]] = {}
        self.pending: list[Any] = []
        self._names: set[tuple[int, str]] = set()

    def meet(self, value: Any) -> Any:
        if id(value) not in self.met:
            self.met[id(value)] = value, self._replace(value)
            if self.met[id(value)][1] is value:
                self.pending.append(value)
        return self.met[id(value)][1]

    def enter(self, value: Any) -> None:
        if isinstance(value, FunctionType):
            self._function(value)
        elif isinstance(value, CellType):
            with suppress(ValueError):  # not assigned yet
                self._undo(setattr, value, "cell_contents", value.cell_contents)
                value.cell_contents = self.meet(value.cell_contents)
        elif isinstance(value, dict | list) and len(value) <= _LONGEST_SEARCHED:
            self._container(value)
        elif isinstance(value, np.ndarray):
            if value.flags.writeable:
                self._undo(np.copyto, value, value.copy())
        else:
            for part in _parts(value):
                self.meet(part)

    def _container(self, value: Any) -> None:
        before = list(value.items() if isinstance(value, dict) else enumerate(value))
        self._undo(_refill, value, before)
        for key, member in before:
            if (new := self.meet(member)) is not member:
                value[key] = new

    def _function(self, function: FunctionType) -> None:
        is_users = _is_followed(function.__globals__)
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                if is_users or isinstance(cell.cell_contents, FunctionType):  # as in a decorator
                    self.meet(cell if is_users else cell.cell_contents)
        if not is_users:
            return
        for part in (function.__defaults__, function.__kwdefaults__, vars(function)):
            self.meet(part)
        names = set(names_in(function.__code__))
        for name in names:
            value = self._name(function.__globals__, name, self._built_ins.get(name, _MISSING))
            if isinstance(value, ModuleType) and _is_followed(vars(value)):
                for attribute in names & vars(value).keys():
                    self._name(vars(value), attribute, _MISSING)

    def _name(self, namespace: dict[str, Any], name: str, built_in: Any) -> Any:
        value = namespace.get(name, _MISSING)
        if (id(namespace), name) not in self._names and not name.startswith("__"):
            self._names.add((id(namespace), name))
            self._undo(_bind, namespace, name, value)
            _bind(namespace, name, built_in if value is _MISSING else self.meet(value))
        return value


def _bind(namespace: dict[str, Any], name: str, value: Any) -> None:
    if value is _MISSING:
        namespace.pop(name, None)
    else:
        namespace[name] = value


def _refill(container: Any, before: list[tuple[Any, Any]]) -> None:
    now = list(container.items() if isinstance(container, dict) else enumerate(container))
    if len(now) == len(before) and all(a == b and x is y for (a, x), (b, y) in zip(now, before)):
        return
    container.clear()
    if isinstance(container, dict):
        container.update(before)
    else:
        container.extend(member for _, member in before)


def _parts(value: Any) -> list[Any]:
    """What calling a wrapper, or using a class or an object, may reach."""
    if isinstance(value, tuple):
        return list(value[:_LONGEST_SEARCHED])
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod | property):
        return [value.fget if isinstance(value, property) else value.__func__]
    if isinstance(value, type):
        members = (
            member for name, member in vars(value).items() if not name.startswith("__") or callable(member)
        )
        return [*value.__bases__, *members] if _is_users(value) else []
    home = type(value).__module__
    is_open = is_module(value) or type(value) is SimpleNamespace or home.startswith("transformers.cache")
    return [type(value), getattr(value, "__dict__", None)] if is_open or _is_users(type(value)) else []


def _is_users(kind: type) -> bool:
    return _is_followed(getattr(sys.modules.get(kind.__module__), "__dict__", {"__name__": kind.__module__}))


def _is_followed(namespace: dict[str, Any]) -> bool:
    """Whether a module is the user's. An installed one counts only if it works with NumPy."""
    is_installed = "-packages" in str(namespace.get("__file__"))
    uses_numpy = "np" in namespace or "numpy" in namespace
    return not is_library(namespace.get("__name__")) and (uses_numpy or not is_installed)


def is_module(value: Any) -> bool:
    """Whether it is a module of torch's, without importing torch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)
