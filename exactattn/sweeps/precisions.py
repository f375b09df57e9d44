"""The precisions that arithmetic libraries keep outside their functions' arguments."""

import decimal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import gmpy2
from flint import ctx

from exactattn.numbers import current_digits, working_digits

_DECIMAL = ("prec", "rounding", "Emin", "Emax", "capitals", "clamp")
_GMPY2 = ("precision", "round")
_TORCH_DEFAULT = "float32"


class Precisions(NamedTuple):
    digits: int
    flint: tuple[int, int]
    mpmath: tuple[int, int]
    decimal: tuple[Any, ...]
    traps: tuple[str, ...]
    gmpy2: tuple[int, ...]
    torch: str

    @classmethod
    def current(cls) -> "Precisions":
        import mpmath

        context, torch = decimal.getcontext(), sys.modules.get("torch")
        return cls(
            current_digits(),
            (ctx.prec, ctx.cap),
            (mpmath.mp.prec, mpmath.iv.prec),
            tuple(getattr(context, name) for name in _DECIMAL),
            tuple(sorted(signal.__name__ for signal, trapped in context.traps.items() if trapped)),
            tuple(getattr(gmpy2.get_context(), name) for name in _GMPY2),
            _TORCH_DEFAULT if torch is None else str(torch.get_default_dtype()).removeprefix("torch."),
        )

    @contextmanager
    def in_force(self) -> Iterator[None]:
        outer = Precisions.current()
        try:
            if self != outer:
                self._set()
            with working_digits(self.digits):
                yield
        finally:
            if Precisions.current() != outer:
                outer._set()

    def _set(self) -> None:
        import mpmath

        ctx.prec, ctx.cap = self.flint
        mpmath.mp.prec, mpmath.iv.prec = self.mpmath
        context = decimal.getcontext()
        for name, value in zip(_DECIMAL, self.decimal):
            setattr(context, name, value)
        for signal in context.traps:
            context.traps[signal] = signal.__name__ in self.traps
        for name, value in zip(_GMPY2, self.gmpy2):
            setattr(gmpy2.get_context(), name, value)
        if self.torch != _TORCH_DEFAULT or "torch" in sys.modules:
            torch = import_module("torch")
            torch.set_default_dtype(getattr(torch, self.torch))
