"""Statements, and the steps of a proof.

A statement says: for all values of its variables, each hypothesis is defined if those before it hold,
and if all hold, every fact is defined and true. A proof adds to what is known, until the statement evaluates
to True.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.domains import as_numbers, contains, is_finite, members_of, read_domain, variable
from proofs_check.checker.language import (
    COMPARISONS,
    TOP,
    Scope,
    as_real,
    evaluate,
    new_name,
    parse,
    read_data,
)
from proofs_check.checker.limits import (
    MAX_MEMBERS,
    PRECISIONS,
    TOO_MANY_MEMBERS,
    Invalid,
    Malformed,
    Unsettled,
    work,
)
from proofs_check.checker.logic import RELATIONS, Truth, as_truth, assume, gap_of, junction, negation
from proofs_check.checker.reals import Rational, Real, form_of, marked
from proofs_check.checker.rules import RULES, shown
from proofs_check.checker.terms import serials
from proofs_check.checker.vectors import leaves


class Statement(NamedTuple):
    domains: dict[str, str]
    definitions: dict[str, Any]
    hypotheses: list[str]
    facts: list[str]


def read_statement(document: dict[str, Any]) -> Statement:
    read = Statement(
        *(
            document.get(key, kind())
            for key, kind in (("for", dict), ("let", dict), ("assume", list), ("facts", list))
        )
    )
    if list(map(type, read)) != [dict, dict, list, list] or not read.facts:
        raise Malformed(
            '"facts" must be a list that is not empty, "assume" a list, and "for" and "let" objects'
        )
    if len(set(map(new_name, [*read.domains, *read.definitions]))) < len(read.domains) + len(
        read.definitions
    ):
        raise Malformed("a name is defined twice")
    return read


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where a failure lies."""
    prefix = f"{place:.200}: " if place else ""
    try:
        yield
    except (Invalid, Unsettled, Malformed) as error:
        error.args = (f"{prefix}{error}",)
        raise
    except SyntaxError as error:
        raise Malformed(f"{prefix}{error.msg}") from None
    except (RecursionError, MemoryError):
        raise Malformed(f"{prefix}it is circular or nested too deeply") from None
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise Malformed(f"{prefix}a value has the wrong type or shape ({error!a:.200})") from None


class Goal:
    """A statement, with its variables chosen, at one place in its proof."""

    def __init__(
        self, statement: Statement, context: Context, scope: Scope, tools: Scope | None = None
    ) -> None:
        self.statement, self.context = statement, context
        self.scope = scope  # the names of the statement
        self.tools = tools or Scope(scope, RULES)  # those of the proof, which the statement never sees

    def truth(self, text: str, place: str) -> Truth:
        with located(f"{place}, {text}"):
            return as_truth(evaluate(self.context, self.scope, parse(text)))

    def look(self) -> list[Truth]:
        """Assume each hypothesis once it is seen to be defined. Evaluate the facts, up to a false one."""
        self.context.refresh()
        for number, text in enumerate(self.statement.hypotheses, 1):
            if not self.context.is_contradictory:
                assume(self.context, self.truth(text, f"hypothesis {number}"))
        facts: list[Truth] = []
        for number, text in enumerate(self.statement.facts, 1):
            if not self.context.is_contradictory and all(fact.verdict is not False for fact in facts[-1:]):
                facts.append(self.truth(text, f"fact {number}"))
        return [] if self.context.is_contradictory else facts

    def prove(self, steps: Any) -> None:
        if not isinstance(steps, list):
            raise Malformed("a proof is a list of steps")
        for number, step in enumerate(steps, 1):
            with located(f"step {number}"):
                branches = self.take(step)
            if branches:
                if number < len(steps):
                    raise Malformed("no step can follow a split into cases")
                branches[0].prove(step.get("then", []))
                return branches[1].prove(step.get("else", []))
        for number, (fact, text) in enumerate(zip(self.look(), self.statement.facts), 1):
            if not fact.verdict:
                with located(f"fact {number}, {text}"):
                    raise Unsettled("this is not shown") if fact.verdict is None else Invalid("this is false")
        return None

    def take(self, step: Any) -> list[Goal]:
        """Carry out one step. A split gives the goals for its two cases."""
        if {"show", "lemma", "cases"} & set(step):
            with suppress(Unsettled, Invalid):  # The step may be what shows the rest to be defined.
                self.look()
        match step:
            case {"cases": condition} | {"cut": condition}:
                return [self.branch(condition, side) for side in (True, False)]
            case {"show": text}:
                value = read_data(self.context, self.tools, text)
                values = value, read_data(self.context, self.tools, step["by"]) if "by" in step else value
                facts = [
                    (form_of(self.context, x), shown(self.context, x, as_real(y))) for x, y in leaves(*values)
                ]
                for fact in facts:
                    self.context.learn(*fact)
            case {"lemma": name}:
                lemma = read_statement(step)
                prove_all(lemma, self.context, self.tools, step)
                self.tools = Scope(self.tools, {new_name(name): partial(cite, name, lemma, self.tools)})
            case {"let": dict(definitions)}:
                self.tools = self.tools.defining(definitions)
            case {"keep": list(names)}:
                self.context.kept |= frozenset(names)
            case _:
                raise Malformed("this is no kind of step")
        return []

    def branch(self, condition: Any, side: bool) -> Goal:
        context = Context(self.context)
        truth = as_truth(evaluate(context, self.tools, parse(condition)))
        assume(context, truth if side else negation(context, truth))
        return Goal(self.statement, context, self.scope, self.tools)


def goals(
    statement: Statement, context: Context, scope: Scope, done: int = 0, outer: int = 0
) -> Iterator[Goal]:
    """One goal for each member of the finite domains. The other variables become symbols.

    With `outer` = 1 it multiplies the domains' sizes on the way to the first goal, to refuse early.
    """
    if done == len(statement.domains):
        yield Goal(statement, Context(context), scope.defining(statement.definitions))
        return
    name, text = list(statement.domains.items())[done]
    context, serial = Context(context), next(serials)

    def symbol(current: Context) -> Any:
        return variable(current, read_domain(current, scope, parse(text)), name, serial)

    with located(f"the domain of {name}"):
        domain = read_domain(context, scope, parse(text))
        if not is_finite(domain):
            assume(context, contains(context, domain, symbol(context)))
    if is_finite(domain):
        if outer * len(members := members_of(domain)) > MAX_MEMBERS:
            raise Malformed(TOO_MANY_MEMBERS)
        for member in members:
            inner = Scope(scope, {name: as_numbers(member)})
            yield from goals(statement, context, inner, done + 1, outer * len(members))
            outer = 0
    else:
        yield from goals(statement, context, Scope(scope, {}, {name: symbol}), done + 1, outer)


def prove_all(statement: Statement, context: Context, scope: Scope, document: dict[str, Any]) -> None:
    """`proofs` holds a proof for each member of the finite domains, or `proof` one for all."""
    proofs = iter(document.get("proofs", []))
    for count, goal in enumerate(goals(statement, context, scope, outer=1)):
        if count == MAX_MEMBERS:
            raise Malformed(TOO_MANY_MEMBERS)
        work.steps += work.steps_per_member * (scope is TOP)
        steps = next(proofs, document.get("proof", []))
        if steps:
            goal.prove(steps)
        else:
            at_some_precision(partial(goal.prove, []))


def at_some_precision(task: Callable[[], Any]) -> Any:
    outer = work.precision
    try:
        for work.precision in PRECISIONS[:-1]:
            with suppress(Unsettled):
                return task()
        work.precision = PRECISIONS[-1]
        return task()
    finally:
        work.precision = outer


def instance(statement: Statement, context: Context, scope: Scope, values: list[Any]) -> Goal:
    """The statement at these values, once they are seen to lie in the domains and to meet the hypotheses."""

    def demand(truth: Truth, what: str) -> None:
        if not truth.verdict:
            raise (
                Unsettled(f"it is not shown that {what}")
                if truth.verdict is None
                else Invalid(f"it is false that {what}")
            )

    for (name, text), value in zip(statement.domains.items(), values, strict=True):
        demand(contains(context, read_domain(context, scope, parse(text)), value), f"{name} lies in {text}")
        scope = Scope(scope, {name: value})
    goal = Goal(statement, context, scope.defining(statement.definitions))
    for number, text in enumerate(statement.hypotheses, 1):
        demand(goal.truth(text, f"hypothesis {number}"), f"hypothesis {number} holds")
    return goal


def cite(name: str, lemma: Statement, scope: Scope, context: Context, *values: Any) -> Any:
    """A proved lemma at these values. A comparison of two numbers gives its gap; any other is assumed."""
    goal = instance(lemma, context, scope, list(values))
    match [parse(text) for text in lemma.facts]:
        case [ast.Compare(left, [op], [right])] if type(op) in COMPARISONS:
            a, b = (evaluate(context, goal.scope, side) for side in (left, right))
            if isinstance(a, Real):
                relation = COMPARISONS[type(op)]
                return marked(gap_of(a, relation, b), RELATIONS[relation], ("lemma", name, values))
    assume(context, junction(context, True, [goal.truth(text, name) for text in lemma.facts]))
    return Rational(0)
