"""Numbers and truth values that record what is done with them.

A symbol must never let code treat it otherwise than a number unnoticed. So whatever it cannot record, it
reports to the current `Tracer` first, and catching the error that follows does not hide it.
"""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, NoReturn, Protocol

import numpy as np

from exactattn.errors import InputError
from exactattn.expressions import nodes
from exactattn.expressions.nodes import FALSE, TRUE, Node, junction, negation, node, number
from exactattn.numbers import Ball, ExpNumber, Scalar, pi, scalar
from exactattn.numbers.reading import NotRational
from exactattn.numbers.scalar_base import is_formula

# These ask for the type of every number that they are given, and treat all kinds alike.
_PACKAGES_THAT_DISPATCH = {"exactattn", "proofs_check", "numpy", "torch"}
# These ask on behalf of their caller.
_GO_BETWEENS = {"__instancecheck__", "isscalar"}


class Untraceable(InputError):
    """Code asked a symbol for something that only a number has."""


class Tracer(Protocol):
    def decide(self, condition: Node) -> bool:
        """The branch to take on this run."""

    def require(self, operation: Node) -> None:
        """Note an operation that raises on some numbers, even if its result is never used."""

    def object(self, reason: str, expression: Node) -> None:
        """Note that the run no longer says what the code does on numbers."""

    def is_on_a_grid(self) -> bool:
        """Whether every variable ranges over a finite set."""

    def is_length(self, name: Node) -> bool:
        """Whether a name stands for a length of any size."""

    def length_of(self, position: Node) -> Node | None:
        """The length that a position among the claim's arguments ranges over."""

    def serial(self, ball: Ball) -> int:
        """A number that tells this ball from others, and is the same on every run."""


tracer: ContextVar[Tracer | None] = ContextVar("tracer", default=None)
_ZERO, _ONE = number(0), number(1)
_loose_balls = itertools.count()


def lift(value: Any) -> Node:
    """The node for a number or truth value of any kind, or for nested lists of them."""
    if type(value) is Symbol or type(value) is Condition:
        return value.node
    if type(value) is Node:
        return value
    if isinstance(value, bool | np.bool_):
        return TRUE if value else FALSE
    if isinstance(value, list | tuple):
        return node("list", *map(lift, value))
    if hasattr(type(value), "_node"):
        return value._node()  # type: ignore[no-any-return]
    value = scalar(value)
    if type(value) is Symbol:
        return value.node
    if value is pi:
        return nodes.PI
    if isinstance(value, Fraction):
        return number(value)
    if isinstance(value, ExpNumber):
        ratios = [_exponentials(top, bottom) for top, bottom in value._ratios()]
        return ratios[0] if len(ratios) == 1 else node("sum", node("list", *ratios))
    if isinstance(value, Ball):  # Two balls are two unknowns, even if their ends agree.
        serial = current.serial(value) if (current := tracer.get()) else next(_loose_balls)
        return node("about", value=(value.lower, value.upper, f"{value!r}{' ' * serial}"))
    raise NotRational(f"a symbol cannot be combined with a {type(value).__name__}")


def call(op: str, *operands: Any) -> Any:
    """The Symbol or Condition for an operation of `nodes`."""
    return wrap(node(op, *map(lift, operands)))


def wrap(expression: Node) -> Any:
    return Condition(expression) if expression.is_condition else Symbol(expression)


def is_symbolic(value: Any) -> bool:
    return type(value) is Symbol or type(value) is Condition


def _exponentials(top: list[tuple[Fraction, Fraction]], bottom: list[tuple[Fraction, Fraction]]) -> Node:
    def term(factor: Fraction, exponent: Fraction) -> Node:
        power = node("exp", number(exponent))
        return number(factor) if not exponent else power if factor == 1 else node("*", number(factor), power)

    above, below = (
        term(*terms[0]) if len(terms) == 1 else node("sum", node("list", *(term(*pair) for pair in terms)))
        for terms in (top, bottom)
    )
    return above if below is number(1) else node("/", above, below)


def _numeric(value: Any) -> Node:
    """As in Python, a truth value counts as 0 or 1."""
    if type(value) is Symbol:
        return value.node
    if issubclass(type(value), list | tuple | str) or hasattr(type(value), "_node"):
        raise NotRational(f"a symbol cannot be combined with a {type(value).__name__}")
    lifted = lift(value)
    if lifted is TRUE or lifted is FALSE:
        return number(int(lifted is TRUE))
    return node("if", lifted, number(1), number(0)) if lifted.is_condition else lifted


def _combined(op: str, left: Node, right: Node) -> Any:
    zero, one = _ZERO, _ONE
    if (op in "+-" and right is zero) or (op in ("*", "/", "**") and right is one):
        return Symbol(left)
    if (op == "+" and left is zero) or (op == "*" and left is one):
        return Symbol(right)
    if op == "*" and (left is zero or right is zero):
        return Symbol(zero)  # The tracer has been told of any operation in the other factor that may raise.
    if op == "*" and left is right:
        return Symbol(node("**", left, number(2)))
    result = node(op, left, right)
    is_whole_power = op == "**" and right.op == "number" and right.value.denominator == 1 and right.value >= 0
    if op in ("/", "//", "%", "**") and not is_whole_power and (current := tracer.get()):
        current.require(result)
    return wrap(result)


def _operator(op: str, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: _Recorded, other: Any) -> Any:
        if op in nodes.COMPARISONS and issubclass(type(other), float) and math.isinf(other):
            return op == "!=" or op in (("<", "<=") if other > 0 else (">", ">="))
        try:
            operands = _numeric(self), _numeric(other)
        except NotRational:  # An array or a dual number knows what to do; for anything else Python raises.
            if isinstance(other, complex) or is_formula(other):
                self._object(f"combines a symbol with a {type(other).__name__}")
            return NotImplemented
        return _combined(op, *(reversed(operands) if reflected else operands))

    return method


def _refusal(what: str, advice: str = "") -> Callable[..., Any]:
    def method(self: _Recorded, *_: Any) -> NoReturn:
        self._object(what)
        raise Untraceable(f"it {what}, which needs one particular number{advice}")

    return method


class _Recorded(Scalar):
    __slots__ = ("node",)

    def __init__(self, expression: Node) -> None:
        self.node = expression

    def _object(self, reason: str) -> None:
        if current := tracer.get():
            current.object(reason, self.node)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _operator("=="), _operator("!=")

    __hash__ = _refusal("puts a symbol in a set or a dict")
    __float__ = _refusal(
        "turns a symbol into a float, as the math module does", "; use ea.exp or np.exp, and so on"
    )

    def __neg__(self) -> Symbol:
        return Symbol(node("neg", _numeric(self)))

    def __pos__(self) -> Symbol:
        return Symbol(_numeric(self))

    def __abs__(self) -> Symbol:
        return Symbol(node("abs", _numeric(self)))

    def _apply(self, function: Any) -> Symbol:
        """The hook of the table of functions."""
        result = node(function.name, _numeric(self))
        if function.domain is not None and (current := tracer.get()):
            current.require(result)
        return Symbol(result)

    def _maximum(self, other: Any) -> Any:
        return self._extreme("max", other)

    def _minimum(self, other: Any) -> Any:
        return self._extreme("min", other)

    def _extreme(self, op: str, other: Any) -> Any:
        try:
            operands = _numeric(self), _numeric(other)
        except NotRational:
            return NotImplemented
        groups = (x.args[0].args if x.op == op and x.args[0].op == "list" else [x] for x in operands)
        return Symbol(node(op, node("list", *itertools.chain(*groups))))

    def __bool__(self) -> bool:
        condition = self.node if self.node.is_condition else node("!=", self.node, number(0))
        if condition is TRUE or condition is FALSE:
            return condition is TRUE
        current = tracer.get()
        if current is None or condition.indices:
            self._object("branches on an entry of an array of any length")
            raise Untraceable("a symbol has no truth value here; use np.where, .all() or .any()")
        return current.decide(condition)

    def __repr__(self) -> str:
        self._object("turns a symbol into text")
        return f"<symbol {self.node.op}>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __getattr__(self, attribute: str) -> NoReturn:
        if not attribute.startswith("__") and _is_asked_by_a_user():
            self._object(f"asks a symbol for .{attribute}")
        raise AttributeError(f"a symbol has no attribute {attribute}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` reads this whenever its first test fails."""
        if _is_asked_by_a_user():
            self._object("asks for the type of a symbol")
        return type(self)

    def __copy__(self, _: Any = None) -> Any:
        return self

    __deepcopy__ = __copy__

    def __reduce__(self) -> tuple[Any, ...]:
        self._object("turns a symbol into bytes")
        return type(self), (self.node,)


def _is_asked_by_a_user() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_name in _GO_BETWEENS:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__"))
    if module == "fractions":  # Its operators pass a symbol on, but Fraction(symbol) raises.
        return frame.f_code.co_name == "__new__"
    return module.partition(".")[0] not in _PACKAGES_THAT_DISPATCH or module.startswith("proofs_check.claims")


class Symbol(_Recorded):
    """A real number that stands for an expression."""

    __slots__ = ()

    __index__ = __int__ = _refusal("uses a symbol as an index or a count")
    __round__ = __floor__ = __ceil__ = __trunc__ = _refusal("rounds a symbol")
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _refusal("works on the bits of a symbol")
    __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = __invert__ = __and__
    __divmod__ = __rdivmod__ = _refusal("applies divmod to a symbol")


class Condition(_Recorded):
    """A truth value that stands for a formula. Asking for it with `if`, `and` or `or` forks the trace.

    On numbers it is Python's bool, or NumPy's if it `is_numpys`. The two differ in `~`, `+` and `*`.
    """

    __slots__ = ("is_numpys",)
    __hash__ = _Recorded.__hash__

    def __init__(self, expression: Node, is_numpys: bool = False) -> None:
        self.node, self.is_numpys = expression, is_numpys

    def _meets_numpy(self, other: Any) -> bool:
        """Whether both are truth values, and one is NumPy's."""
        if type(other) is Condition:
            return self.is_numpys or other.is_numpys
        return type(other) is np.bool_ or (type(other) is bool and self.is_numpys)

    def __add__(self, other: Any) -> Any:
        return self | other if self._meets_numpy(other) else super().__add__(other)

    def __radd__(self, other: Any) -> Any:
        return self | other if self._meets_numpy(other) else super().__radd__(other)

    def __mul__(self, other: Any) -> Any:
        return self & other if self._meets_numpy(other) else super().__mul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self & other if self._meets_numpy(other) else super().__rmul__(other)

    def _joined(self, op: str, other: Any) -> Any:
        if not (type(other) is Condition or isinstance(other, bool | np.bool_)):
            return NotImplemented
        return Condition(junction(op, [self.node, lift(other)]), self._meets_numpy(other))

    def __and__(self, other: Any) -> Any:
        return self._joined("and", other)

    def __or__(self, other: Any) -> Any:
        return self._joined("or", other)

    def __xor__(self, other: Any) -> Any:
        return self != other

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __invert__(self) -> Condition:
        if not self.is_numpys and tracer.get() and _is_asked_by_a_user():
            self._object("applies ~ to a single comparison")
            raise Untraceable(
                "~ turns Python's True into -2 and False into -1; write `not` for one comparison"
            )
        return Condition(negation(self.node), self.is_numpys)

    def __eq__(self, other: Any) -> Any:
        if type(other) is Condition:
            return Condition(
                node("if", self.node, other.node, negation(other.node)), self._meets_numpy(other)
            )
        if isinstance(other, bool | np.bool_):
            return Condition(self.node if other else negation(self.node), self._meets_numpy(other))
        return +self == other

    def __ne__(self, other: Any) -> Any:
        equal = self == other
        return ~equal if type(equal) is Condition else +self != other

    def __index__(self) -> int:
        return int(bool(self))

    __int__ = __index__

    def all(self) -> Condition:
        return self

    any = all
