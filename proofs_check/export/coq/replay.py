"""The steps of a proof, taken in the checker's order, each with its proof in Coq."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from proofs_check.checker.language import parse
from proofs_check.checker.limits import Unsettled
from proofs_check.checker.proofs import Statement, read_statement
from proofs_check.export.coq import forms
from proofs_check.export.coq.built_ins import RULES
from proofs_check.export.coq.claims import Claim, Parts, arguments, claims, is_chosen, parts_of
from proofs_check.export.coq.knowledge import Knowledge
from proofs_check.export.coq.logic import RELATIONS, assume, comparison, decide
from proofs_check.export.coq.numbers import worked_out
from proofs_check.export.coq.proofs import Proof, assumed, by, carried, supposing, turned
from proofs_check.export.coq.reading import Scope, read, read_data
from proofs_check.export.coq.rules import Lemma, agreeing, proved
from proofs_check.export.coq.terms import (
    ZERO,
    Term,
    generic_index,
    make,
    negated,
    spelled_out,
    substituted,
)
from proofs_check.export.coq.values import Family


class Goal:
    """A claim at one place in its proof.

    For each hypothesis assumed so far, `defined` holds the proofs of its conditions, which do not rest on it.
    """

    def __init__(self, parts: Parts, known: Knowledge, tools: Scope, defined: list[list[Proof]]) -> None:
        self.parts, self.known, self.tools, self.defined = parts, known, tools, defined

    def look(self) -> None:
        known = self.known
        known.refresh()
        for count, (conditions, hypothesis) in enumerate(self.parts.hypotheses):
            if not known.absurdity:
                if count == len(self.defined):
                    decide(known, hypothesis)
                    self.defined.append([proved(known, need, thoroughly=True) for need in conditions])
                assume(known, assumed(hypothesis))
        if not known.absurdity:
            decide(known, self.parts.facts)

    def prove(self, steps: list[dict[str, Any]]) -> Proof:
        for step in steps:
            if {"show", "lemma", "cases"} & set(step):
                with suppress(Unsettled):
                    self.look()
            if self.known.absurdity:
                break
            if "cases" in step or "cut" in step:
                return self._split(step)
            self._take(step)
        self.look()
        return self._conclude(0)

    def _split(self, step: dict[str, Any]) -> Proof:
        condition = spelled_out(read(self.tools, parse(step.get("cases", step.get("cut")))))
        cases = []
        for claim, key in (condition, "then"), (negated(condition), "else"):
            assume(known := Knowledge(self.known), assumed(claim))
            proof = Goal(self.parts, known, self.tools, list(self.defined)).prove(step.get(key, []))
            cases.append(supposing(claim, proof))
        return by(proof.statement, "rule_cases", condition, proof.statement, *cases)

    def _take(self, step: dict[str, Any]) -> None:
        known = self.known
        match step:
            case {"show": text}:
                values = [read_data(self.tools, item) for item in (text, step.get("by", text))]
                known.refresh()
                pairs = [[worked_out(known, spelled_out(x)) for x in pair] for pair in _leaves(*values)]
                facts = []
                for x, y in pairs:
                    sign = (
                        y.estimate.sign
                        if x is y
                        else carried(agreeing(known, x.normal, y.normal), y.estimate.sign)
                    )
                    facts.append((x.normal.form, carried(turned(forms.exactly(known, x.normal)), sign)))
                for fact in facts:
                    known.learn(*fact)
            case {"lemma": name}:
                statement = read_statement(step)
                cases = list(prove_all(statement, known, self.tools, step, with_conditions=False))
                self.tools = Scope(self.tools, {name: partial(_cite, statement, cases)})
            case {"let": definitions}:
                self.tools = Scope(self.tools, {}, definitions)
            case {"keep": names}:
                known.kept |= frozenset(names)

    def _conclude(self, count: int) -> Proof:
        """From the hypothesis with this number onward."""
        known, parts = self.known, self.parts

        def shown(claim: Term, thoroughly: bool) -> Proof:
            return (
                by(claim, "False_ind", claim, known.absurdity)
                if known.absurdity
                else proved(known, claim, thoroughly)
            )

        if count == len(parts.hypotheses):
            facts = shown(parts.facts, False)
            return conjoined([*(shown(need, True) for need in parts.conditions), facts])
        conditions, hypothesis = parts.hypotheses[count]
        defined = (
            self.defined[count] if count < len(self.defined) else [shown(need, True) for need in conditions]
        )
        return conjoined([*defined, supposing(hypothesis, self._conclude(count + 1))])


def conjoined(proofs: list[Proof]) -> Proof:
    result = proofs[-1]
    for proof in reversed(proofs[:-1]):
        result = by(make("/\\", proof.statement, result.statement), "conj", proof, result)
    return result


def _leaves(*values: Any, outer: tuple[Term, ...] = ()) -> list[tuple[Term, ...]]:
    """The corresponding numbers of values of one shape."""
    if isinstance(values[0], Term):
        return [values]
    if isinstance(values[0], Family):
        i = generic_index(values[0].length, *outer)
        return _leaves(*(value.at(i) for value in values), outer=(*outer, i))
    return [leaf for members in zip(*values) for leaf in _leaves(*members, outer=outer)]


def spelled_out_parts(parts: Parts) -> Parts:
    hypotheses = [(list(map(spelled_out, needs)), spelled_out(claim)) for needs, claim in parts.hypotheses]
    return Parts(hypotheses, list(map(spelled_out, parts.conditions)), spelled_out(parts.facts))


def declare(known: Knowledge, claim: Claim) -> None:
    """Assume the domains. That weights of unknown length have sum 1 is part of the normal form."""
    for domain in map(spelled_out, claim.domains):
        inner = domain
        while inner.op == "every":
            inner = inner.args[1].args[1]
        if inner.op == "=" and inner.args[0].args[0].op != "nat":
            array = inner.args[0].args[1]
            while array.op == "at":
                array = array.args[0]
            known.weights[array] = assumed(domain)
        else:
            assume(known, assumed(domain))


def prove(claim: Claim, parts: Parts, outer: Knowledge, steps: list[dict[str, Any]]) -> Proof:
    """The claim's proposition, with its variables free."""
    declare(known := Knowledge(outer), claim)
    proof = Goal(spelled_out_parts(parts), known, Scope(claim.scope, dict(RULES)), []).prove(steps)
    for domain in reversed(claim.domains):
        proof = supposing(spelled_out(domain), proof)
    return proof


def prove_all(
    statement: Statement,
    known: Knowledge,
    scope: Scope,
    document: dict[str, Any],
    with_conditions: bool = True,
) -> Iterator[tuple[Claim, Parts, Proof]]:
    proofs = iter(document.get("proofs", []))
    for claim in claims(statement, scope):
        parts = parts_of(claim, with_conditions)
        yield claim, parts, prove(claim, parts, known, next(proofs, document.get("proof", [])))


def _cite(statement: Statement, cases: list[tuple[Claim, Parts, Proof]], *values: Any) -> Term:
    point = dict(zip(statement.domains, values))
    claim, parts, proof = next(case for case in cases if is_chosen(case[0], point))
    given, fact = arguments(claim, point), spelled_out(parts.facts)
    is_one_comparison = len(statement.facts) == 1 and isinstance(parse(statement.facts[0]), ast.Compare)
    link = comparison(fact) if is_one_comparison and fact.op in RELATIONS else None
    lemma = Lemma(tuple(given), len(claim.domains) + len(claim.hypotheses), proof, bool(link))
    return make("cite", substituted(link.right.args[0], given) if link else ZERO, *given.values(), data=lemma)
