"""A lemma of the library at given arguments, as a fact."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from proofs_check.checker.algebra import log_form, power_form
from proofs_check.checker.functions import HALF, abs_form, exp_form
from proofs_check.checker.language import parse
from proofs_check.checker.signs import NONNEGATIVE, NONZERO, POSITIVE
from proofs_check.checker.terms import UNITY, Atom, Poly, constant, renamed, single, summed
from proofs_check.tactics.combinations import facts, library
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import at_place
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.scenes import Scene
from proofs_check.tactics.polynomials import alone


class Vector(NamedTuple):
    """Of any length. The member is a number, or a row of a known length."""

    member: Poly | tuple[Poly, ...]
    place: Atom  # the open index


Argument = Poly | Vector | Atom | tuple[Poly, ...]  # An atom is a length or an index.


def call(page: Page, name: str, arguments: Sequence[Argument]) -> str:
    def text(argument: Argument) -> str:
        if isinstance(argument, Vector):
            member, place = argument
            if isinstance(member, Poly):
                return page.vector(member, place)
            return f"transpose([{', '.join(page.vector(f, place) for f in member)}])"
        if isinstance(argument, Atom | Poly):
            return page.formula(alone(argument) if isinstance(argument, Atom) else argument)
        return f"[{', '.join(map(page.formula, argument))}]"

    return f"{name}({', '.join(map(text, arguments))})"


def cite(scene: Scene, name: str, *arguments: Argument, given: Sequence[Fact] = ()) -> Fact:
    """The lemma's conditions must be evident, or be the `given` facts."""
    lemma = library.LIBRARY[name]
    comparison: Any = parse(lemma["facts"][0])
    if (name, arguments) not in scene.instances:
        reader = Reader(scene, lemma, arguments)
        scene.instances[name, arguments] = reader.read(comparison.comparators[0]) - reader.read(
            comparison.left
        )

    def write(page: Page) -> str:
        library.state(page, name)
        for fact in given:
            facts.show(page, fact.form, fact)
        return call(page, name, arguments)

    signs = POSITIVE if isinstance(comparison.ops[0], ast.Lt) else NONNEGATIVE
    cost = 1.5 + 2 * len(library.cited_by(name)) + sum(fact.cost for fact in given) / 2
    return Fact(scene.instances[name, arguments], signs, write, cost)


def cite_at_length(scene: Scene, name: str, index: Atom, *arguments: Any, given: Sequence[Fact] = ()) -> Fact:
    """For a lemma whose first variable is a length. Its vectors are given by their members at the index."""
    domains = list(library.LIBRARY[name]["for"].values())[1:]
    wrapped = [
        Vector(x, index) if domain.startswith(("vectors(n", "simplex(n")) else x
        for x, domain in zip(arguments, domains, strict=True)
    ]
    return cite(scene, name, index.length, *wrapped, given=given)


class Reader:
    """The normal forms of a lemma's sides. It is much quicker than the checker, as it checks nothing.

    A vector is a function of the place. The library's statements never have one open sum inside another.
    """

    def __init__(self, scene: Scene, lemma: dict[str, Any], arguments: Sequence[Argument]) -> None:
        self.scene = scene
        self.names: dict[str, Any] = dict(zip(lemma["for"], map(_value, arguments), strict=True))
        for name, text in lemma.get("let", {}).items():
            self.names[name] = self.read(parse(text))

    def read(self, node: Any, **places: Any) -> Any:
        match node:
            case ast.Name(name):
                number = vars(node)["number"]
                return (self.names | places)[name] if number is None else constant(number)
            case ast.UnaryOp(ast.USub(), operand):
                return self.read(operand, **places).scaled(-1)
            case ast.BinOp(left, op, right):
                return self._arithmetic(self.read(left, **places), op, self.read(right, **places))
            case ast.Subscript(source, place):
                members, where = self.read(source, **places), self.read(place, **places)
                return (
                    members[int(where.terms.get(UNITY, 0))] if isinstance(members, tuple) else members(where)
                )
            case ast.IfExp(ast.Compare(left, _, [right]), _, _):  # 1 if i == k else 0
                return single("same", self.read(left, **places), self.read(right, **places))
            case ast.ListComp(member, [loop]) | ast.GeneratorExp(member, [loop]):
                return lambda index: self.read(member, **places | {loop.target.id: index})  # type: ignore[attr-defined]
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, *(self.read(argument, **places) for argument in arguments))
        raise NotImplementedError(ast.dump(node))

    def _arithmetic(self, f: Poly, op: ast.operator, g: Poly) -> Poly:
        match op:
            case ast.Pow():
                return f ** int(g.terms[UNITY])
            case ast.Div():
                return f * power_form(self.scene.context, g, POSITIVE if g.atoms else NONZERO, -1)
            case ast.Mult():
                return f * g
        return f + g if isinstance(op, ast.Add) else f - g

    def _sum(self, member: Callable[[Atom], Poly]) -> Poly:
        index = self.scene.second_index(self.names["n"])
        return self.scene.total(member(index), index)

    def _call(self, name: str, x: Any, y: Any = None) -> Any:
        scene, context = self.scene, self.scene.context
        match name:
            case "sum":
                return self._sum(x)
            case "dot":
                return (
                    summed([a * b for a, b in zip(x, y)])
                    if isinstance(x, tuple)
                    else self._sum(lambda i: x(i) * y(i))
                )
            case "logsumexp":
                return log_form(context, self._sum(lambda i: exp_form(x(i))))
            case "softmax":
                scale = power_form(context, self._sum(lambda i: exp_form(x(i))), POSITIVE, -1)
                return lambda i: exp_form(x(i)) * scale
            case "abs":
                return (
                    x
                    if scene.is_nonnegative(x)
                    else x.scaled(-1)
                    if scene.is_nonnegative(x.scaled(-1))
                    else abs_form(x)
                )
            case "sqrt":
                return power_form(context, alone(x) if isinstance(x, Atom) else x, NONNEGATIVE, HALF)
            case "log":
                return log_form(context, x)
            case "xlogx" if scene.is_positive(x):
                return x * log_form(context, x)
        return exp_form(x) if name == "exp" else single(name, x)


def _value(argument: Argument) -> Any:
    if not isinstance(argument, Vector):
        return argument
    member, place = argument
    if isinstance(member, Poly):
        return lambda index: at_place(member, place, index)
    return lambda index: tuple(renamed(f, place, index) for f in member)
