"""Finding, in a claim's code, the ways of telling a symbol from a number that a symbol cannot notice."""

import builtins
import dis
from contextlib import suppress
from functools import partial
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from exactattn.front_ends.surroundings import names_in
from proofs_check.stating.copies import is_claim_code

_TELLTALES = {name: getattr(builtins, name) for name in ("type", "id", "dir", "eval", "exec")}
_LONGEST_SEARCHED = 1000  # members of a container


def telltale(function: Any) -> str | None:
    """The name of such a way, if the claim may reach one."""
    seen: dict[int, Any] = {}
    pending = [function]
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if name := next((name for name, target in _TELLTALES.items() if value is target), None):
            return name
        is_readable = isinstance(value, FunctionType) and is_claim_code(value.__globals__.get("__name__"))
        if is_readable and _asks_for_identity(value.__code__):
            return "`is` on something that may be a number or a truth value"
        pending += _named_by(value) if is_readable else _held_by(value)
    return None


def _asks_for_identity(code: CodeType) -> bool:
    """`(x > 0) is True` fails for every symbol. `is None` and `is Some.NAME` are harmless."""
    for before, instruction in pairwise(dis.get_instructions(code)):
        is_named = before.opname in ("LOAD_GLOBAL", "LOAD_ATTR") and before.argval not in ("True_", "False_")
        is_none = before.opname == "LOAD_CONST" and before.argval is None
        if instruction.opname == "IS_OP" and not (is_named or is_none):
            return True
    return any(_asks_for_identity(inner) for inner in code.co_consts if isinstance(inner, CodeType))


def _named_by(function: FunctionType) -> list[Any]:
    named = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            named.append(cell.cell_contents)
    names = set(names_in(function.__code__))
    named += [function.__globals__.get(name, _TELLTALES.get(name)) for name in names]
    modules = [vars(value) for value in named if isinstance(value, ModuleType)]
    return named + [members[name] for members in modules for name in names & members.keys()]


def _held_by(value: Any) -> list[Any]:
    """The code that calling a wrapper, or using a container or an object of the user's, may run."""
    kind = type(value)
    if kind in (list, tuple, dict):
        return list(value.values() if kind is dict else value) if len(value) <= _LONGEST_SEARCHED else []
    if kind is partial:
        return [value.func, value.args, value.keywords]
    if kind is MethodType:
        return [value.__func__, value.__self__]
    if kind is property:
        return [value.fget]
    if issubclass(kind, type):
        members = vars(value).items() if is_claim_code(value.__module__) else ()
        return [member for name, member in members if name not in ("__repr__", "__setattr__", "__delattr__")]
    fields = {} if issubclass(kind, ModuleType) else getattr(value, "__dict__", {})
    if is_claim_code(kind.__module__):
        return [*kind.__mro__[:-1], *fields.values()]
    return [fields.get("__wrapped__"), fields.get("function"), getattr(value, "__func__", None)]
