"""How a message names an option: as a keyword in Python, and as a flag in a command that has it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_flags: ContextVar[Collection[str]] = ContextVar("flags", default=())


@contextmanager
def naming_flags(names: Collection[str]) -> Iterator[None]:
    token = _flags.set(names)
    try:
        yield
    finally:
        _flags.reset(token)


def option(name: str, value: object = None) -> str:
    """
    >>> with naming_flags(["max_heads", "biases"]):
    ...     option("max_heads", 2), option("biases", True), option("rank", 1)
    ('--max-heads 2', '--biases', 'rank=1')
    """
    if name not in _flags.get():
        return name if value is None else f"{name}={value}"
    flag = f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"
