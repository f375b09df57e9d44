"""Functions, tasks and results as pickles that mean the same in another process."""

import functools
import importlib
import io
import pickle
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from exactattn.arrays.array import Comparison
from exactattn.errors import InputError, LimitError
from exactattn.numbers.convert import height_bits, to_fraction, to_mpq
from exactattn.sweeps.fingerprint import survey
from exactattn.sweeps.origin import is_users, users_modules

_LONG_FRACTION_BITS = 2**14
_CACHED_FUNCTION: Any = type(functools.cache(abs))
_sent_classes: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()


class Imports(NamedTuple):
    """What a pickle takes from the user's modules on arrival, and its digest in the sender's process."""

    members: tuple[tuple[str, str], ...]
    digest: str

    def mismatch(self) -> str:
        """Why importing them here would give other code or values than the sender has, if it would."""
        homes = sorted({home for home, _ in self.members})
        try:
            for home in homes:
                importlib.import_module(home)
        except Exception as error:
            return f"they cannot import {home} ({error})"
        if _digest(self.members) != self.digest:
            return f"importing {', '.join(homes)} afresh gives other code or values than this process has"
        return ""


class Parcel(NamedTuple):
    content: bytes
    imports: Imports

    def open(self) -> tuple[Any, dict[type, int]]:
        """The value, and the sender's number for each of the user's classes in it."""
        reader = pickle.Unpickler(io.BytesIO(self.content))
        return reader.load(), reader.load()


def loose_modules() -> dict[str, ModuleType]:
    """The user's modules that are not part of an importable package, and so must travel as code."""

    @functools.cache
    def is_package(name: str) -> bool:
        spec = PathFinder.find_spec(name)
        return spec is not None and spec.origin is not None and spec.submodule_search_locations is not None

    return {
        name: module for name, module in users_modules().items() if not is_package(name.partition(".")[0])
    }


def pack(value: Any, what: str, loose: dict[str, ModuleType]) -> Parcel:
    stream = io.BytesIO()
    writer = _Pickler(stream, loose, {})
    with _by_value(loose), _refusing(what):
        writer.dump(value)
        classes = {cls: id(cls) for cls in writer.users_code if isinstance(cls, type)}
        writer.dump(classes)
    _sent_classes.update({number: cls for cls, number in classes.items()})
    return Parcel(stream.getvalue(), _imports(writer.users_code, loose))


def pack_reply(value: Any, classes: dict[type, int]) -> bytes:
    """Classes go back by number: sent whole, they would overwrite the caller's with frozen copies."""
    stream = io.BytesIO()
    with _refusing("the result"):
        _Pickler(stream, {}, classes).dump(value)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, loose: dict[str, ModuleType], classes: dict[type, int]) -> None:
        super().__init__(stream)
        self._loose, self._classes = loose, classes
        self.users_code: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if type(value) is Fraction and height_bits(value) > _LONG_FRACTION_BITS:
            return to_fraction, (to_mpq(value),)  # Fraction's own gcd takes quadratic time.
        if type(value) is Comparison:  # As a plain mask it would lose its truth value.
            return Comparison, (value._holds, *value._sides)
        if isinstance(value, type) and value in self._classes:
            return _sent_class, (self._classes[value],)
        if isinstance(value, ModuleType) and is_users(value.__name__):
            self.users_code.append(value)
            if self._loose.get(value.__name__) is value:
                members = {
                    k: v
                    for k, v in vars(value).items()
                    if k not in ("__builtins__", "__loader__", "__spec__")
                }
                return _ModuleCopy, (), members
        elif isinstance(value, FunctionType | type) and is_users(value.__module__):
            self.users_code.append(value)
        elif isinstance(value, _CACHED_FUNCTION) and is_users(value.__module__):
            # Pickle would name a cached function. Send it instead, with an empty cache.
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class _ModuleCopy:
    """Unlike cloudpickle's copy of a module, it may refer to itself, and is its functions' own globals."""

    def __setstate__(self, members: dict[str, Any]) -> None:
        scopes = (member.__globals__ for member in members.values() if isinstance(member, FunctionType))
        self.__dict__ = next((scope for scope in scopes if scope.get("__name__") == members["__name__"]), {})
        self.__dict__.update(members)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _sent_class(number: int) -> type:
    return _sent_classes[number]


def _imports(users_code: list[Any], loose: dict[str, ModuleType]) -> Imports:
    reach = survey(users_code)[1]
    homes = (reach.homes | reach.modules.keys()) - loose.keys() | reach.imported
    if reach.imports_by_text:
        homes = (reach.homes - loose.keys()) | reach.imported | (reach.modules.keys() & reach.texts)
    elif homes - {"__main__"}:  # What the worker imports may import loose modules in its turn.
        homes |= reach.modules.keys()
    loaded = sorted(home for home in homes - {"__main__"} if home in sys.modules)
    members = tuple(
        (home, name) for home in loaded for name in ("__name__", *reach.members(sys.modules[home]))
    )
    return Imports(members, _digest(members))


def _digest(members: tuple[tuple[str, str], ...]) -> str:
    return survey([vars(sys.modules[home]).get(name) for home, name in members], into_modules=False)[0]


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    registered = cloudpickle.list_registry_pickle_by_value()
    added = [
        module
        for name, module in modules.items()
        if name not in registered and sys.modules.get(name) is module
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, RecursionError) or isinstance(error.__cause__, RecursionError):
            raise LimitError(f"{what} is nested too deeply to be sent to another process") from None
        raise InputError(f"{what} cannot be sent to another process: {error}") from None
