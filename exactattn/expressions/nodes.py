"""Expressions as data. Equal expressions are one object, so `is` compares them and sharing is free.

| op | args | value |
|---|---|---|
| `number` | | a Fraction |
| `pi` | | |
| `about` | | (low, high, label): one unknown number between two Fractions, such as a rounded float |
| `name` | | the name of an argument, of any shape, or of a length |
| `index` | its length | its name; an `each` binds it |
| `list` | the members | |
| `each` | an index, and the member at that index | |
| `entry` | a vector, and a position | |
| `+ - * / ** % //`, `neg` | the operands | |
| a name from the table of functions | one number | |
| `sum max min logsumexp softmax all any` | one vector: a `list`, an `each`, a `name`, ... | |
| `det` | one matrix | |
| `attention` | a `model`, and a matrix of tokens | |
| `model` | a `list` of heads, each a `list` of W, v and b; the constant; the base, unless it is e | |
| `< <= > >= == !=` | two numbers, or two positions | |
| `and or` | any number of conditions, read from the left only as far as needed | |
| `not` | one condition | |
| `if` | a condition, and two numbers or conditions, of which only the chosen one is read | |
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_OPPOSITES = dict(zip(COMPARISONS, (">=", ">", "<=", "<", "!=", "==")))
_LOGICAL = {*COMPARISONS, "and", "or", "not", "all", "any"}
_NO_INDICES: frozenset[Node] = frozenset()


class Node:
    """An operation on other nodes. Make one with `node`."""

    __slots__ = ("__weakref__", "args", "indices", "is_condition", "op", "value")
    op: str
    args: tuple[Node, ...]
    value: Any
    indices: frozenset[Node]  # those that no `each` inside this node binds
    is_condition: bool

    def __reduce__(self) -> tuple[Any, ...]:
        # A flat program, since pickle would recurse as deep as the expression.
        places = {member: place for place, member in enumerate(walk(self))}
        return _rebuilt, ([(m.op, [places[arg] for arg in m.args], m.value) for m in places],)

    def __repr__(self) -> str:
        return f"<Node {self.op}{'' if self.value is None else f' {self.value}'}>"


_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_making = threading.Lock()


def node(op: str, *args: Node, value: Any = None) -> Node:
    with _making:
        made = _nodes.get((op, args, value))
        if made is None:
            made = _nodes[op, args, value] = Node()
            made.op, made.args, made.value = op, args, value
            made.is_condition = op in _LOGICAL or (op == "if" and args[1].is_condition)
            made.indices = _NO_INDICES
            for arg in args:
                if arg.indices:
                    made.indices |= arg.indices
            if op == "index":
                made.indices = frozenset([made])
            elif op == "each":
                made.indices -= {args[0]}
    return made


TRUE, FALSE, PI = node("and"), node("or"), node("pi")


def number(value: int | Fraction) -> Node:
    return _number(int(value.numerator), int(value.denominator))


@lru_cache(maxsize=4096)
def _number(top: int, bottom: int) -> Node:
    return node("number", value=Fraction(top, bottom))


def name(text: str) -> Node:
    return node("name", value=text)


def unused_index(length: Node, taken: Iterable[Node]) -> Node:
    """An index that is none of `taken`, whatever their lengths. The same request gives the same index."""
    used = {index.value for index in taken if index.op == "index"}
    return node("index", length, value=next(f"i{k}" for k in range(len(used) + 1) if f"i{k}" not in used))


def entry(vector: Node, position: Node) -> Node:
    if vector.op == "list" and position.op == "number":
        return vector.args[int(position.value)]
    return node("entry", vector, position)


def negation(condition: Node) -> Node:
    if condition.op in _OPPOSITES:
        return node(_OPPOSITES[condition.op], *condition.args)
    if condition is TRUE or condition is FALSE:
        return FALSE if condition is TRUE else TRUE
    return condition.args[0] if condition.op == "not" else node("not", condition)


def junction(op: str, conditions: Iterable[Node]) -> Node:
    """`and` or `or` of the conditions, without nesting or repeats."""
    flat = (
        part for condition in conditions for part in (condition.args if condition.op == op else [condition])
    )
    parts = list(dict.fromkeys(flat))
    return parts[0] if len(parts) == 1 else node(op, *parts)


def walk(*roots: Node) -> Iterator[Node]:
    """Every node under the roots once, each after its arguments."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        current, ready = stack.pop()
        if ready:
            yield current
        elif current not in seen:
            seen.add(current)
            stack.append((current, True))
            stack.extend((arg, False) for arg in reversed(current.args))


def rewrite(root: Node, rule: Callable[[Node], Node]) -> Node:
    """Apply `rule` to every node, from the leaves up."""
    done: dict[Node, Node] = {}
    for old in walk(root):
        done[old] = rule(node(old.op, *(done[arg] for arg in old.args), value=old.value))
    return done[root]


def substitute(root: Node, values: Mapping[Node, Node]) -> Node:
    """Put values in the place of names, or of free indices. A binder that would capture one is renamed."""
    incoming = _NO_INDICES.union(*(value.indices for value in values.values()))
    done, mentions = dict(values), set(values)
    for old in walk(root):
        if old in done:
            continue
        if mentions.isdisjoint(old.args):
            done[old] = old
            continue
        mentions.add(old)
        if old.op == "each" and (
            old.args[0] in values or any(x.value == old.args[0].value for x in incoming)
        ):
            index, member = old.args
            renamed = unused_index(done[index.args[0]], incoming | old.indices)
            done[old] = node("each", renamed, substitute(member, {**values, index: renamed}))
        else:
            done[old] = node(old.op, *(done[arg] for arg in old.args), value=old.value)
    return done[root]


def _rebuilt(program: list[tuple[str, list[int], Any]]) -> Node:
    made: list[Node] = []
    for op, places, value in program:
        made.append(node(op, *(made[place] for place in places), value=value))
    return made[-1]
