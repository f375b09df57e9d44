"""A digest of a function or a task that is the same in every run and changes when the work does.

A pickle would not do: it names an importable function instead of describing it, and its bytes depend on
object identity and on the order of sets. The digest is of what is in memory, since that is what runs.
"""

import copyreg
import hashlib
import os
import sys
from collections import ChainMap
from collections.abc import Container, Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from exactattn.numbers.expsums import SharedSum
from exactattn.sweeps.errors import TooDeep, Unstorable
from exactattn.sweeps.inputs import file_state
from exactattn.sweeps.mentions import Import, mentions
from exactattn.sweeps.origin import OUR_PACKAGES, edition, is_installed, is_users, users_modules

# Class attributes that Python or dataclasses derive, and that do not say what the class does.
_DERIVED = {"__dict__", "__weakref__", "__slotnames__", "__annotations__", "_abc_impl", "__firstlineno__"}
_DERIVED |= {"__dataclass_fields__", "__dataclass_params__", "__doc__", "__orig_bases__", "__parameters__"}
# Code that uses these can reach what it does not name.
_ANY_GLOBAL = {"eval", "exec", "globals"}
_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "attrgetter", "getmembers", "eval", "exec"}
_ANY_MODULE = {"import_module", "__import__", "resolve_name"}


@dataclass
class Reach:
    """What a walk over some work has met."""

    names: set[str] = field(default_factory=set)  # in the user's code
    texts: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)  # other than the user's
    modules: dict[str, ModuleType] = field(default_factory=dict)  # the user's, as objects
    homes: set[str] = field(default_factory=set)  # of the user's functions and classes
    imported: set[str] = field(default_factory=set)  # the user's modules that are imported as the work runs
    caches: list[Any] = field(default_factory=list)  # the user's cached functions
    obstacle: str = ""  # why the digest does not identify the work

    def members(self, module: ModuleType) -> list[str]:
        """The names in a module that the work may use."""
        if self.names & _ANY_ATTRIBUTE:
            return _public(vars(module))
        return sorted(name for name in vars(module) if name in self.names or name in self.texts)

    @property
    def imports_by_text(self) -> bool:
        return bool(self.names & _ANY_MODULE) or {"sys", "modules"} <= self.names


def fingerprint(value: Any) -> str:
    """SHA-256 over `value`, following code into its closure, its defaults, its globals and its imports."""
    return identify(value)[0]


def identify(value: Any) -> tuple[str, Reach]:
    """The fingerprint, and what it rests on. Raises `Unstorable` if the value cannot be identified."""
    digest, reach = survey(value)
    if reach.obstacle:
        raise Unstorable(reach.obstacle)
    return digest, reach


def survey(value: Any, *, into_modules: bool = True) -> tuple[str, Reach]:
    """Like `identify`, but what cannot be identified counts by its type alone."""
    walk = _Walk(Reach())
    try:
        digest = walk.digest(value)
        if into_modules:
            digest += walk.through_modules() + walk.digest(_environment(walk.reach))
    except RecursionError:
        raise TooDeep("this work is nested too deeply to be identified") from None
    return hashlib.sha256(digest).hexdigest(), walk.reach


class _Walk:
    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self._open: dict[int, int] = {}  # the path to the current value, for cycles
        # What stands for a value that is met again, its obstacle, and the value, which keeps its id taken.
        self._known: MutableMapping[int, tuple[bytes, str, Any]] = {}
        self._numbered = self._cycles = 0

    def digest(self, value: Any) -> bytes:
        if type(value) is int:
            return _hash(b"int", hex(value).encode())
        if type(value) is Fraction:
            return _hash(b"fraction", b"%x/%x" % (value.numerator, value.denominator))
        if type(value) is str or isinstance(value, os.PathLike):
            self.reach.texts.add(os.fsdecode(value))
        if value is None or value is Ellipsis or type(value) in (bool, float, complex, str):
            return _hash(b"atom", ascii(value).encode())
        if type(value) in (bytes, bytearray):
            return _hash(b"bytes", value)
        if id(value) in self._known:
            digest, obstacle, _ = self._known[id(value)]
            self.reach.obstacle = obstacle or self.reach.obstacle
            return digest
        if id(value) in self._open:
            self._cycles += 1
            return _hash(b"cycle", b"%d" % self._open[id(value)])
        return self._remembered(value)

    def _remembered(self, value: Any) -> bytes:
        """Nothing is walked more than twice, or shared parts would cost a walk for every path to them."""
        numbered, cycles, earlier = self._numbered, self._cycles, self.reach.obstacle
        is_definition = isinstance(value, FunctionType | type | ModuleType | SharedSum)
        if is_definition:
            self._known[id(value)] = self._number(), "", value
        self.reach.obstacle = ""
        digest = self._composite(value)
        if is_definition:
            self._known[id(value)] = self._known[id(value)][0], self.reach.obstacle, value
        elif self._cycles != cycles:
            self._known[id(value)] = self._number(), self.reach.obstacle, value
        elif self._numbered == numbered:  # An equal copy would get this digest too.
            self._known[id(value)] = digest, self.reach.obstacle, value
        self.reach.obstacle = self.reach.obstacle or earlier
        return digest

    def _number(self) -> bytes:
        self._numbered += 1
        return _hash(b"again", b"%d" % self._numbered)

    def _composite(self, value: Any) -> bytes:
        self._open[id(value)] = len(self._open)
        try:
            if type(value) in (set, frozenset):
                return _hash(b"set", b"".join(sorted(map(self._aside, value))))
            return _hash(type(value).__qualname__.encode(), b"".join(map(self.digest, self._parts(value))))
        finally:
            del self._open[id(value)]

    def through_modules(self) -> bytes:
        """The members that the work may use of each user's module that it met, until no more turn up."""
        reach, done, digests = self.reach, set[tuple[str, str]](), list[bytes]()
        while True:
            if reach.imports_by_text:
                reach.modules |= users_modules()
            fresh = [
                (home, name)
                for home, module in sorted(reach.modules.items())
                for name in reach.members(module)
                if (home, name) not in done
            ]
            if not fresh:
                return b"".join(digests)
            done.update(fresh)
            for home, name in fresh:
                digests.append(self._member(name, (home, vars(reach.modules[home])[name]), reach.names))

    def _member(self, name: str, value: Any, named: Container[str]) -> bytes:
        """A lock or an open file is an obstacle only if the code names it."""
        obstacle, digest = self.reach.obstacle, self.digest((name, value))
        if name not in named:
            self.reach.obstacle = obstacle
        return digest

    def _aside(self, member: Any) -> bytes:
        """What a member of a set teaches is forgotten, so that the order of the visits leaves no trace."""
        known, numbered = self._known, self._numbered
        self._known = ChainMap({}, known)
        digest = self.digest(member)
        self._known, self._numbered = known, numbered
        return digest

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if isinstance(value, CodeType):
            shape = (value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_exceptiontable)
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, shape
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return (value.func,)
        if isinstance(value, staticmethod | classmethod):
            return (value.__wrapped__,)
        if callable(value) and hasattr(value, "cache_info"):
            if is_users(value.__module__):
                self.reach.caches.append(value)
            return (value.__wrapped__,)
        return self._object_parts(value)

    def _library(self, module_name: str) -> tuple[str, str]:
        package = module_name.partition(".")[0]
        self.reach.packages.add(package)
        return module_name, edition(package)

    def _module_parts(self, module: ModuleType) -> Iterable[Any]:
        if not is_users(module.__name__):
            return self._library(module.__name__)
        self.reach.modules[module.__name__] = module
        file = vars(module).get("__file__")
        return module.__name__, file and module.__name__ != "__main__" and file_state(file).encode()

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        yield function.__qualname__, function.__code__, function.__defaults__, function.__kwdefaults__
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # not assigned yet
                yield None
        scope, home = function.__globals__, function.__globals__.get("__name__")
        if not is_users(home):
            self.reach.names.add(function.__name__)
            yield self._library(str(home))
            return
        found = mentions(function.__code__)
        # `eval` is the builtin only as a global: as an attribute it is most likely torch's.
        self.reach.names |= found.names - (_ANY_GLOBAL - found.globals)
        self._note_home(function)
        used = _public(scope) if found.globals & _ANY_GLOBAL else sorted(found.globals & scope.keys())
        yield [self._member(name, scope[name], found.globals) for name in used], vars(function)
        yield [self._imported(statement, scope) for statement in found.imports]

    def _imported(self, statement: Import, scope: dict[str, Any]) -> Any:
        """The user's modules are imported now, so that the digest does not depend on what has run so far."""
        try:
            name = resolve_name("." * statement.level + statement.module, scope.get("__package__"))
            package = name.partition(".")[0]
            if not _is_users_package(package):
                return self._library(name)
            __import__(name, fromlist=statement.members)
        except Exception:  # The work meets the same failure if it gets that far.
            return None
        self.reach.imported.add(name)
        return sys.modules[package], sys.modules[name]

    def _note_home(self, definition: Any) -> None:
        self.reach.homes.add(definition.__module__)
        self.reach.names.add(definition.__qualname__.partition(".")[0])

    def _class_parts(self, cls: type) -> Iterable[Any]:
        if not is_users(cls.__module__):
            return cls.__qualname__, self._library(cls.__module__)
        self._note_home(cls)
        members = {name: member for name, member in vars(cls).items() if name not in _DERIVED}
        if issubclass(cls, Enum):
            members = {name: member for name, member in members.items() if isinstance(member, FunctionType)}
            members.update({name: member.value for name, member in cls.__members__.items()})
        return cls.__qualname__, cls.__bases__, members

    def _object_parts(self, value: Any) -> Iterable[Any]:
        """What pickle would rebuild `value` from."""
        kind = type(value)
        if value is os.environ:
            self.reach.names.add("environ")
            return ()
        reducer = copyreg.dispatch_table.get(kind)
        try:
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except RecursionError:
            raise
        except Exception as error:
            self.reach.obstacle = (
                f"this work refers to a {kind.__name__}, which cannot be identified from one run to the "
                f"next ({error}), so its results cannot be stored"
            )
            return ()
        if isinstance(recipe, str):
            return recipe, self._library(getattr(value, "__module__", None) or kind.__module__)
        parts = [
            list(part) if isinstance(part, Iterator) else part for part in (*recipe, None, None, None)[:5]
        ]
        # Our cached properties follow from the other fields. The user's may hold what a file once said.
        if isinstance(parts[2], dict) and not is_users(kind.__module__):
            parts[2] = without_caches(kind, parts[2]) or None
        return parts


def without_caches(kind: type, state: dict[Any, Any]) -> dict[Any, Any]:
    return {k: v for k, v in state.items() if not isinstance(getattr(kind, str(k), None), cached_property)}


def _hash(kind: bytes, content: bytes) -> bytes:
    return hashlib.sha256(kind + b"\0" + content).digest()


def _public(scope: dict[str, Any]) -> list[str]:
    return sorted(name for name in scope if not name.startswith("__"))


def _is_users_package(package: str) -> bool:
    if package in sys.modules or package in OUR_PACKAGES or package in sys.stdlib_module_names:
        return is_users(package)
    spec = PathFinder.find_spec(package)
    places = [] if spec is None else spec.submodule_search_locations or [str(spec.origin)]
    return any(not is_installed(place) for place in places)


def _environment(reach: Reach) -> list[tuple[str, str]]:
    """The environment variables that the work names, if it looks at any."""
    if not reach.names & {"environ", "getenv"}:
        return []
    return sorted((name, value) for name, value in os.environ.items() if name in reach.texts)
