"""From a certificate without evidence to the steps that prove it."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import Invalid, Malformed, Unsettled, allowing
from proofs_check.checker.proofs import Goal, goals, read_statement
from proofs_check.checker.rules import RULES
from proofs_check.checker.terms import Atom, term
from proofs_check.tactics.drafts import Stuck, with_lemma
from proofs_check.tactics.facts import bounds
from proofs_check.tactics.schedule import ALLOWANCES
from proofs_check.tactics.search import OutOfCases, Search
from proofs_check.tactics.standard import STANDARD
from proofs_check.tactics.tasks import OutOfTime, Steps
from proofs_check.tactics.writing import Writer

_LEMMA_KEYS = ("label", "for", "let", "assume", "facts", "proof", "proofs")
_LONGEST_REASON = 300
_WORD = re.compile(r"[A-Za-z_]\w*")


class Attempt(NamedTuple):
    evidence: dict[str, Any] | None  # the key "proof" or "proofs" of the certificate
    reason: str = ""  # what stayed open, in the user's terms
    counterexample: dict[str, Any] | None = None  # a suspicious point, with Fractions, if one turned up


def find_proof(
    document: dict[str, Any],
    seconds: float,
    *,
    steps: Sequence[str] = (),
    lemmas: Sequence[dict[str, Any]] = (),
    budget: int | None = None,
) -> Attempt:
    """`steps` are the conditions given to `have`, `lemmas` valid certificates, `budget` the most cases."""
    statement = read_statement(document)
    writer = Writer([*statement.domains, *statement.definitions, *TOP.values, *TOP.makers, *RULES])
    given = {writer.new_name(_stem(lemma)): lemma for lemma in lemmas}
    given = {name: {k: lemma[k] for k in _LEMMA_KEYS if k in lemma} for name, lemma in given.items()}
    search = Search(writer, time.monotonic() + seconds, given, math.inf if budget is None else budget)
    search.standard = {name: writer.new_name(name) for name in STANDARD}
    citable = given | {search.standard[name]: lemma for name, lemma in STANDARD.items()}
    preamble = [{"lemma": name, **lemma} for name, lemma in citable.items()]
    proofs = []
    with allowing(math.inf), np.errstate(all="ignore"):
        for goal in goals(statement, Context(), TOP):
            for step in preamble:
                goal.tools = with_lemma(goal.tools, step)
            try:
                proof = search.prove(goal, range(len(ALLOWANCES)), haves=steps)
            except Stuck as stuck:
                where = f", in the case {' and '.join(stuck.cases)}" if stuck.cases else ""
                return Attempt(None, _brief(str(stuck)) + _brief(where), _point(goal, stuck.point))
            except (OutOfTime, OutOfCases) as error:
                limit = "time" if isinstance(error, OutOfTime) else f"budget of {budget:,} cases"
                return Attempt(
                    None, _brief(f"the {limit} ran out" + f" on {search.current}" * bool(search.current))
                )
            except (Unsettled, Invalid) as error:
                return Attempt(None, _brief(str(error)))
            except Malformed as error:
                return Attempt(None, _brief(f"the statement is past a limit of the checker: {error}"))
            proofs.append(_tidied(preamble, proof, search))
    is_shared = all(proof == proofs[0] for proof in proofs)
    return Attempt({"proof": proofs[0] if proofs else []} if is_shared else {"proofs": proofs})


def _stem(lemma: dict[str, Any]) -> str:
    label = str(lemma.get("label", ""))
    return label if re.fullmatch(r"[A-Za-z]\w{1,40}", label, re.ASCII) else "lemma"


def _brief(text: str) -> str:
    half = _LONGEST_REASON // 2
    return text if len(text) <= _LONGEST_REASON else f"{text[:half]} … {text[-half:]}"


def _tidied(preamble: Steps, proof: Steps, search: Search) -> Steps:
    """With the lemmas that it cites, and with made-up names numbered in the order of their use."""
    text = json.dumps(proof)
    cited = [step for step in preamble if f"{step['lemma']}(" in text]
    words = dict.fromkeys(_WORD.findall(text))
    writer = Writer((search.writer.taken - set(search.stems)) | _variables(proof, search))
    names = {word: writer.new_name(search.stems[word]) for word in words if word in search.stems}
    return [*cited, *json.loads(_WORD.sub(lambda found: names.get(found[0], found[0]), text))]


def _variables(item: Any, search: Search) -> set[str]:
    """The names that formulas and lemmas use, apart from the made-up ones."""
    if isinstance(item, dict):
        bound = [name for key in ("for", "let") for name in item.get(key, ())]
        return _variables([*bound, *(value for key, value in item.items() if key != "label")], search)
    if isinstance(item, list):
        return {name for member in item for name in _variables(member, search)}
    return set(_WORD.findall(str(item))) - set(search.stems)


def _point(goal: Goal, values: dict[Atom, Fraction] | None) -> dict[str, Any] | None:
    """A value for each variable. Those that the failure does not depend on lie anywhere in their bounds."""

    def member(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(member, value))
        if value.value is not None:
            return Fraction(value.value)
        low, high = bounds(goal.context, term([(value.data, 1)]))
        inside = high if low is None else low + 1 if high is None else (low + high) / 2
        return (values or {}).get(value.data, inside or Fraction(0))

    if values is None or "lengths" in goal.statement.domains.values():
        return None
    return {name: member(goal.scope.look_up(goal.context, name)) for name in goal.statement.domains}
