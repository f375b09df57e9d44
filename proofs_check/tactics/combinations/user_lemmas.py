"""The user's own lemmas, at arguments taken from the structure of a goal."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from proofs_check.checker.context import Context
from proofs_check.checker.intervals import EVERYWHERE
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.logic import RELATIONS, consequences
from proofs_check.checker.proofs import instance, read_statement
from proofs_check.checker.reals import Rational, Real, form_of, of_atom
from proofs_check.checker.signs import NONZERO
from proofs_check.checker.terms import UNITY, Atom, Poly, renamed
from proofs_check.checker.vectors import Family
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import unique
from proofs_check.tactics.combinations.instances import Argument, Vector, call
from proofs_check.tactics.combinations.pages import Page
from proofs_check.tactics.combinations.structure import Structure
from proofs_check.tactics.polynomials import alone

MOST_INSTANCES, MOST_OPTIONS = 40, 8


def user_facts(structure: Structure) -> Iterator[Fact]:
    for name, document in structure.scene.task.lemmas.items():
        for arguments in itertools.islice(_arguments(structure, document["for"], {}), MOST_INSTANCES):
            with suppress(Unsettled, Invalid):
                yield from _instance(structure, name, document, arguments)


def _instance(
    structure: Structure, name: str, document: dict[str, Any], arguments: list[Argument]
) -> Iterator[Fact]:
    context, statement = structure.scene.context, read_statement(document)
    goal = instance(statement, context, TOP, [_value(context, argument) for argument in arguments])
    for text in statement.facts:
        for x in consequences(context, goal.truth(text, name)):
            f = structure.with_open_indices(form_of(context, x))
            if x.signs in RELATIONS.values() and x.signs != NONZERO and structure.are_alike(f):
                yield Fact(f, x.signs, _after_citing(name, arguments, facts.known(f, x.signs)), 0.5)


def _value(context: Context, argument: Any) -> Any:
    if isinstance(argument, Atom):
        return of_atom(context, argument)
    if isinstance(argument, Vector):
        member, place = argument
        return Family(place.length, lambda index: _value(context, renamed(member, place, index)))  # type: ignore[arg-type]
    if not argument.atoms:
        return Rational(argument.terms.get(UNITY, 0))
    value = Real("whole", [], context.signs(argument), EVERYWHERE)
    value.form = argument
    return value


def _after_citing(name: str, arguments: list[Argument], fact: Fact) -> Callable[[Page], str]:
    def write(page: Page) -> str:
        with page.reading({}):
            step = {"show": call(page, name, arguments)}
        if step not in page.steps:
            page.steps.append(step)
        return fact.write(page)

    return write


def _arguments(
    structure: Structure, domains: dict[str, str], chosen: dict[str, Argument]
) -> Iterator[list[Argument]]:
    """Those in which no argument is repeated come first."""
    if len(chosen) == len(domains):
        yield list(chosen.values())
        return
    name, text = list(domains.items())[len(chosen)]
    options = unique(_options(structure, ast.parse(text, mode="eval").body, chosen))[:MOST_OPTIONS]
    fresh = [option for option in options if option not in chosen.values()]
    for option in fresh or options:
        yield from _arguments(structure, domains, chosen | {name: option})


def _options(structure: Structure, domain: ast.expr, chosen: dict[str, Any]) -> Sequence[Argument]:
    match domain:
        case ast.Name("lengths"):
            return structure.lengths
        case ast.Call(ast.Name("indices" | "simplex" | "vectors" as kind), [ast.Name(size), *_]):
            index = structure.scene.index(chosen[size])
            if kind == "indices":
                return [k for k in structure.fixed if k.length is index.length]
            members = weights = structure.weights[index]
            if kind == "vectors":
                vectors = [f for f in structure.vectors if index in f.free]
                members = structure.scores(index) + vectors + weights[:-1] + [f.scaled(-1) for f in vectors]
            return [Vector(f, index) for f in members]
        case ast.Call(ast.Name("indices" | "simplex" | "vectors")):
            return []
    numbers: list[Poly] = [
        alone(x) for x in structure.of_kind("variable", "entry") if x not in structure.lengths
    ]
    numbers += structure.logarithms + [f for _, f in structure.parts if len(f) < 3]
    return [f for f in numbers if not structure.index_of(f)]
