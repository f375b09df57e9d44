"""The formulas of a certificate, read back into nodes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from exactattn.expressions.nodes import (
    FALSE,
    PI,
    TRUE,
    Node,
    junction,
    name,
    node,
    number,
    substitute,
    unused_index,
)
from proofs_check.checker.language import COMPARISONS, parsed

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_OPERATORS |= {ast.FloorDiv: "//", ast.Mod: "%"}
_OPS_THAT_ARE_NO_CALLS = {"number", "about", "name", "index", "list", "each", "entry", "neg", "model"}
GROUP = ""  # a function with no name, which is a pair of brackets
ASSUMED = "assumed"  # the citation of a lemma that has no gap, whose value is 0
_MOST_WRITTEN_OUT = 12  # members of a comprehension over numbers


class Unreadable(Exception):
    """The formula uses a part of the language that nodes lack, so it is shown as it was written."""


@dataclass(frozen=True)
class Function:
    """What a call means, given the place of the call and its arguments: nodes, or other functions."""

    apply: Callable[..., Node]


@dataclass(frozen=True)
class Reader:
    """A place in a certificate. A name without one of the `meanings` stands for itself."""

    meanings: Mapping[str, Node | Function] = field(default_factory=dict)
    lengths: frozenset[Node] = frozenset()
    indices: tuple[Node, ...] = ()  # those that are bound here
    declared: frozenset[str] = frozenset()  # by the statements and definitions around this place

    def where(self, meanings: Mapping[str, Node | Function]) -> Reader:
        return replace(self, meanings={**self.meanings, **meanings})

    def declaring(self, domains: Mapping[str, str], definitions: Mapping[str, Any]) -> Reader:
        """Inside a statement, whose names hide any outer ones."""
        kept = {key: x for key, x in self.meanings.items() if key not in domains and key not in definitions}
        lengths = {name(key) for key, domain in domains.items() if domain == "lengths"}
        return replace(
            self,
            meanings=kept,
            lengths=self.lengths | lengths,
            declared=self.declared | {*domains, *definitions},
        )

    def __call__(self, item: Any) -> Node:
        """A formula, a JSON list of them, or the record of a model."""
        if isinstance(item, list):
            return node("list", *map(self, item))
        if isinstance(item, dict):
            return self._model(item)
        try:
            return self.read(parsed(str(item)))
        except (RecursionError, TypeError, IndexError) as error:
            raise Unreadable from error

    def read(self, tree: ast.expr) -> Node:
        if not isinstance(meaning := self.meaning(tree), Node):
            raise Unreadable
        return meaning

    def meaning(self, tree: ast.expr) -> Node | Function:
        match tree:
            case ast.Name(word):
                return self._named(word) if tree.number is None else number(tree.number)  # type: ignore[attr-defined]
            case ast.Constant(truth):
                return TRUE if truth else FALSE
            case ast.BinOp():
                return self._chain(tree)
            case ast.UnaryOp(ast.USub(), operand):
                return negative(self.read(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return node("not", self.read(operand))
            case ast.BoolOp(op, operands):
                return junction("and" if isinstance(op, ast.And) else "or", map(self.read, operands))
            case ast.IfExp(test, yes, no):
                return node("if", *map(self.read, (test, yes, no)))
            case ast.Compare(first, ops, rest) if all(type(op) in COMPARISONS for op in ops):
                sides = list(map(self.read, (first, *rest)))
                links = zip(sides, ops, sides[1:])
                return junction("and", (node(COMPARISONS[type(op)], a, b) for a, op, b in links))
            case ast.List(members) | ast.Tuple(members):
                return node("list", *map(self.read, members))
            case ast.ListComp(member, [loop]) | ast.GeneratorExp(member, [loop]) if not loop.ifs:
                return self._comprehension(member, loop)
            case ast.Subscript(source, place):
                return member_at(self.read(source), self.read(place))
            case ast.Call(function, arguments, []):
                return self._call(self.meaning(function), list(map(self.meaning, arguments)))
            case ast.Lambda(parameters, body):
                words = [parameter.arg for parameter in parameters.args]
                return Function(
                    lambda at, *given: (
                        replace(self, indices=at.indices).where(dict(zip(words, given))).read(body)
                    )
                )
        raise Unreadable

    def over(self, member: Callable[[Node], Node], *vectors: Node) -> Node:
        """The vector that has `member(i)` at each position i of these vectors."""
        for vector in vectors:
            if vector.op == "list":
                return node("list", *(member(number(place)) for place in range(len(vector.args))))
        length = next((x.args[0].args[0] for x in vectors if x.op == "each"), node("len", vectors[0]))
        index = unused_index(length, self.indices)
        return node("each", index, member(index))

    def _named(self, word: str) -> Node | Function:
        constants = {"pi": PI, "e": node("exp", number(1))}
        return self.meanings.get(word) or constants.get(word) or name(word)

    def _chain(self, tree: ast.expr) -> Node:
        """Without recursion, since a long sum is as deep as it is long."""
        links = []
        while isinstance(tree, ast.BinOp) and type(tree.op) in _OPERATORS:
            links.append((_OPERATORS[type(tree.op)], self.read(tree.right)))
            tree = tree.left
        if not links:
            raise Unreadable
        return reduce(lambda left, link: _arithmetic(link[0], left, link[1]), links[::-1], self.read(tree))

    def _comprehension(self, member: ast.expr, loop: ast.comprehension) -> Node:
        if not isinstance(loop.target, ast.Name):
            raise Unreadable
        word, source = loop.target.id, self.read(loop.iter)

        def at(position: Node, value: Node) -> Node:
            inner = replace(self, indices=(*self.indices, *position.indices))
            return inner.where({word: value}).read(member)

        if source.op != "range":
            return self.over(lambda position: at(position, member_at(source, position)), source)
        if len(source.args) == 1 and source.args[0] in self.lengths:
            index = unused_index(source.args[0], self.indices)
            return node("each", index, at(index, index))
        if all(end.op == "number" for end in source.args):
            places = range(*(int(end.value) for end in source.args))
            if not places[_MOST_WRITTEN_OUT:]:
                return node("list", *(at(number(place), number(place)) for place in places))
        raise Unreadable

    def _call(self, function: Node | Function, given: list[Any]) -> Node:
        if isinstance(function, Function):
            return function.apply(self, *given)
        if function.op != "name" or not given or not all(isinstance(x, Node) for x in given):
            raise Unreadable
        if function.value == "dot":
            products = self.over(lambda at: _product(*(member_at(x, at) for x in given)), *given)
            return node("sum", products)
        if function.value in ("sum", "all", "any") and given[0].op not in ("each", "list"):
            return node(function.value, self.over(lambda at: member_at(given[0], at), given[0]))
        if function.value in ("max", "min") and len(given) > 1:
            return node(function.value, node("list", *given))
        return call(function.value, *given)

    def _model(self, record: dict[str, Any]) -> Node:
        if "heads" not in record or not all(isinstance(head, dict) for head in record["heads"]):
            raise Unreadable
        heads = []
        for head in record["heads"]:
            v = self(head["v"])
            b = self(head["b"]) if "b" in head else self.over(lambda _: number(0), v)
            heads.append(node("list", self(head["W"]), v, b))
        base = [self(record["base"])] if record.get("base", "e") != "e" else []
        return node("model", node("list", *heads), self(record.get("constant", "0")), *base)


def call(function: str, *arguments: Node) -> Node:
    """Both writers show an operation that they do not know as a function of that name."""
    return node(function + "_" * (function in _OPS_THAT_ARE_NO_CALLS), *arguments)


def grouped(x: Node) -> Node:
    """In brackets inside a sum, where its sign would otherwise be lost to the reader."""
    return node(GROUP, x) if x.op in ("+", "-") else x


def negative(x: Node) -> Node:
    return number(-x.value) if x.op == "number" else node("neg", x)


def member_at(vector: Node, position: Node) -> Node:
    if vector.op == "each":
        return substitute(vector.args[1], {vector.args[0]: position})
    if vector.op == "list" and position.op == "number":
        return vector.args[int(position.value)]
    return node("entry", vector, position)


def _product(a: Node, b: Node) -> Node:
    return node("**", a, number(2)) if a is b else node("*", a, b)


def _arithmetic(op: str, a: Node, b: Node) -> Node:
    is_fraction = op == "/" and a.op == b.op == "number" and b.value
    return number(a.value / b.value) if is_fraction else node(op, a, b)
