"""The number that a claim receives for `symbol()` and `interval()`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

from exactattn._limits import describe, whole
from exactattn.errors import Undecided
from exactattn.numbers import Ball, ExpNumber, Scalar, rational
from exactattn.numbers.reading import NotRational
from exactattn.numbers.scalar_base import is_formula
from proofs_check.engine.symbolic import signs as sg
from proofs_check.engine.symbolic.graph import Node
from proofs_check.engine.symbolic.run import Run

# These look at types in order to compute the same function on each, never to choose a different one.
_TRUSTED = ("exactattn.", "proofs_check.engine.", "fractions.", "numpy.", "sympy.", "mpmath.", "decimal.")
_MOST_EXPONENT = 100_000
# The claim also runs on Fractions, for which Python computes any other power in floating point.
_WHOLE_POWERS = "with symbols, ** takes only whole exponents; write ea.sqrt(x) or ea.exp(y * ea.log(x))"


class Unknown(Scalar):
    """A real function of the claim's symbols. It never tells the claim anything that fails somewhere."""

    __slots__ = ("_node", "_run")

    def __init__(self, node: Node, run: Run) -> None:
        self._node, self._run = node, run

    def _operand(self, other: Any) -> Node | None:
        run = self._run
        if type(other) is Unknown:
            if other._run is not run:
                complaint = "a symbol was kept from an earlier run; a claim may depend only on its arguments"
                (other._run if run.finished else run).refuse(complaint)
            return other._node
        if isinstance(other, float | complex | np.inexact) or (
            hasattr(type(other), "_mpf_") and not _exact(other)
        ):
            run.refuse(f'the float {other} cannot be combined with a symbol; write it exactly, as in "1/10"')
        return constant_node(run, other)

    def _binary(self, other: Any, operation: Callable[[Node, Node], Node], flipped: bool = False) -> Any:
        if (node := self._operand(other)) is None:
            return NotImplemented
        return Unknown(operation(node, self._node) if flipped else operation(self._node, node), self._run)

    def _divide(self, top: Node, bottom: Node) -> Node:
        self._run.divide_by(bottom)
        return self._run.graph.div(top, bottom)

    def __add__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.add)

    def __radd__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.add, True)

    def __sub__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.sub)

    def __rsub__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.sub, True)

    def __mul__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.mul)

    def __rmul__(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.mul, True)

    def __truediv__(self, other: Any) -> Any:
        return self._binary(other, self._divide)

    def __rtruediv__(self, other: Any) -> Any:
        return self._binary(other, self._divide, True)

    def _maximum(self, other: Any) -> Any:
        return self._binary(other, self._run.graph.max)

    def __pow__(self, other: Any) -> Any:
        if (node := self._operand(other)) is None:
            return NotImplemented
        if node.kind != "number" or node.data.denominator != 1:
            self._run.refuse(_WHOLE_POWERS)
        count = whole(abs(node.data.numerator), "the exponent of a symbol", most=_MOST_EXPONENT)
        power = Unknown(self._run.graph.pow(self._node, count), self._run)
        return power if node.data >= 0 else 1 / power

    def __rpow__(self, other: Any) -> NoReturn:
        self._run.refuse(_WHOLE_POWERS)

    def __neg__(self) -> Unknown:
        return Unknown(self._run.graph.neg(self._node), self._run)

    def __pos__(self) -> Unknown:
        return self

    def __abs__(self) -> Unknown:
        return Unknown(self._run.graph.abs(self._node), self._run)

    def _apply(self, function: Any) -> Any:
        if not function.has_kink and function.name not in vars(Unknown):
            self._run.refuse(f"{function.name} takes no symbols")
        return function.exact(self) if function.has_kink else getattr(self, function.name)()

    def exp(self) -> Unknown:
        return Unknown(self._run.graph.exp(self._node), self._run)

    def log(self) -> Unknown:
        self._run.require(self._node, sg.POSITIVE, "log needs a positive number")
        return Unknown(self._run.graph.log(self._node), self._run)

    def sqrt(self) -> Unknown:
        self._run.require(self._node, sg.NONNEGATIVE, "sqrt needs a number that is not negative")
        return Unknown(self._run.graph.sqrt(self._node), self._run)

    def _compare(self, other: Any, goal: int) -> Any:
        if type(other) is str and goal in (sg.ZERO, sg.NONZERO):
            self._run.refuse(
                f"no number equals the text {other!r}; compare the symbol with Fraction({other!r})"
            )
        node = self._operand(other)
        return NotImplemented if node is None else self._run.ask(self._node, node, goal)

    def __lt__(self, other: Any) -> Any:
        return self._compare(other, sg.NEGATIVE)

    def __le__(self, other: Any) -> Any:
        return self._compare(other, sg.NONPOSITIVE)

    def __gt__(self, other: Any) -> Any:
        return self._compare(other, sg.POSITIVE)

    def __ge__(self, other: Any) -> Any:
        return self._compare(other, sg.NONNEGATIVE)

    def __eq__(self, other: Any) -> Any:
        return self._equality(other, sg.ZERO)

    def __ne__(self, other: Any) -> Any:
        return self._equality(other, sg.NONZERO)

    def _equality(self, other: Any, goal: int) -> Any:
        answer = self._compare(other, goal)
        if answer is NotImplemented and not isinstance(other, Scalar | np.ndarray | tuple | list | None):
            # Python would fall back on identity, though a rational might well equal `other`.
            self._run.refuse(f"a symbol cannot be compared with a {type(other).__name__}")
        return answer

    def __bool__(self) -> bool:
        return self._run.ask(self._node, self._run.graph.zero, sg.NONZERO)

    def __copy__(self) -> Unknown:
        return self

    def __deepcopy__(self, memo: object) -> Unknown:
        return self

    def _inspected(self, how: str) -> None:
        self._run.inspection = self._run.inspection or f"the claim {how}, so it may treat numbers differently"

    def __repr__(self) -> str:
        if not _for_error_message():
            self._inspected("turns a symbol into text")
        return repr(self._node)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks this whenever the real type does not match."""
        if not _asked_by_library():
            self._inspected("asks for the type of a symbol")
        return Unknown

    def __getattr__(self, name: str) -> NoReturn:
        # NumPy's C code looks for special methods from within the claim's own frame.
        if not name.startswith("__") and not _asked_by_library():
            self._run.misuse = self._run.misuse or f"a symbol stands for many numbers, and has no .{name}"
        raise AttributeError(f"a symbol has no attribute {name!r}")


def _asked_by_library() -> bool:
    frame = sys._getframe(2)
    # These only hand the answer on to their caller.
    while frame.f_back and (
        frame.f_globals.get("__name__") in ("abc", "typing") or frame.f_code.co_name == "isscalar"
    ):
        frame = frame.f_back
    return f"{frame.f_globals.get('__name__')}.".startswith(_TRUSTED)


def _for_error_message() -> bool:
    """The library words an error even where it goes on to catch it, as an operator does to decline."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "reprlib":
        frame = frame.f_back
    return frame.f_code is describe.__code__


def _refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(self: Unknown, *_: Any) -> NoReturn:
        self._run.refuse(f"{what} needs one particular number, and a symbol stands for many")

    return refuse


for _what, _methods in {
    "float() or a function from math": "float complex",
    "hash(), a set or a dict": "hash",
    "an integer or an index": "int index",
    "rounding": "round floor ceil trunc",
    "// or %": "floordiv rfloordiv mod rmod divmod rdivmod",
    "pickling": "reduce_ex",
}.items():
    for _method in _methods.split():
        setattr(Unknown, f"__{_method}__", _refusal(_what))
Unknown._sympy_ = _refusal("sympy")  # type: ignore[attr-defined]


def _exact(value: Any) -> bool:
    return is_formula(value) and bool(value.is_Rational)


def constant_node(run: Run, value: Any) -> Node | None:
    """A concrete number as a node; None for anything else."""
    graph = run.graph
    if isinstance(value, Ball):
        return graph.ball(value)
    if isinstance(value, ExpNumber):

        def total(terms: list[tuple[Fraction, Fraction]]) -> Node:
            return graph.total(graph.mul(graph.number(c), graph.exp(graph.number(s))) for c, s in terms)

        return graph.total(graph.div(total(top), total(bottom)) for top, bottom in value._ratios())
    if isinstance(value, Scalar):
        return None
    try:
        return graph.number(rational(int(value) if isinstance(value, bool | np.bool_) else value))
    except NotRational:
        return None


def lifted(run: Run, value: Any) -> Unknown:
    """An exact number as a constant expression, whose roots and logarithms then stay exact."""
    if (node := constant_node(run, value)) is None:
        raise Undecided(f"{value} has no exact form")
    return Unknown(node, run)
