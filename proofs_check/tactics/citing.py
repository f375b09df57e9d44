"""The user's lemmas at a fixed size, each at the arguments that give it the most in common with the goal."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from proofs_check.checker.language import parse
from proofs_check.checker.limits import Invalid, Malformed, Unsettled
from proofs_check.checker.reals import Real, form_of
from proofs_check.checker.signs import Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.facts import atoms_in
from proofs_check.tactics.formulas import number_in, text_of

_MOST_TRIED, _MOST_CITED = 150, 6  # instances of one lemma


def by_citing(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """The instances become facts, from which the other arguments go on."""
    citations = [text for name in draft.prover.lemmas for text in _instances(draft, f, name)]
    for text in citations:
        draft.take({"show": text})
    draft.failed = {}
    return bool(citations) and draft.need(f, wanted)


def _instances(draft: Draft, f: Poly, name: str) -> list[str]:
    terms, atoms = _terms(draft), {x for x in atoms_in(f) if x.free}
    found: dict[Poly, tuple[int, str]] = {}
    for arguments in itertools.islice(
        _assignments(draft.prover.lemmas[name].get("for", {}), terms), _MOST_TRIED
    ):
        with suppress(Unsettled, Invalid, Malformed):
            trial = draft.fork()
            gap = form_of(trial.context, trial.value(text := f"{name}({', '.join(arguments)})"))
            inside = {x for x in atoms_in(gap) if x.free}
            if gap and inside <= atoms:
                is_goal = gap.scaled(1 / gap.content()) == f.scaled(1 / f.content())
                found.setdefault(gap, (-len(inside) - 1000 * is_goal, text))
    ranked = sorted(found.values(), key=lambda pair: pair[0])
    return [text for _, text in ranked[: 1 if ranked and ranked[0][0] <= -1000 else _MOST_CITED]]


def _terms(draft: Draft) -> dict[str, Any]:
    """The statement's variables and names, then their entries and the arguments of its functions."""
    statement = draft.view.goal.statement
    texts = [*statement.domains, *statement.definitions]
    for item in (*statement.facts, *statement.definitions.values()):
        for node in ast.walk(parse(item)) if isinstance(item, str) else ():
            parts = (
                node.args if isinstance(node, ast.Call) else [node] if isinstance(node, ast.Subscript) else []
            )
            texts += [text_of(part) for part in parts if number_in(part) is None]
    terms = {}
    for text in dict.fromkeys(texts):
        with suppress(Unsettled, Invalid, Malformed):
            terms[text] = draft.value(text)
    return terms


def _assignments(domains: dict[str, str], terms: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    """Those of the right shapes. The ones that use the earliest terms come first."""
    sizes = sorted({len(value) for value in terms.values() if isinstance(value, list)})
    lengths = [name for name, text in domains.items() if text == "lengths"]
    for chosen in itertools.product(sizes, repeat=len(lengths)):
        size = dict(zip(lengths, chosen))
        options = [
            [str(size[name])] if name in size else _fitting(text, size, terms)
            for name, text in domains.items()
        ]
        places = itertools.islice(itertools.product(*(range(len(o)) for o in options)), 20_000)
        for place in sorted(places, key=sum):
            yield tuple(option[k] for option, k in zip(options, place))


def _fitting(domain: str, size: dict[str, int], terms: dict[str, Any]) -> list[str]:
    if not (found := re.match(r"(vectors|simplex|indices)\((\w+)", domain)):
        return [text for text, value in terms.items() if isinstance(value, Real)]
    length = size.get(found[2]) or int(found[2])
    if found[1] == "indices":
        return list(map(str, range(length)))
    return [text for text, value in terms.items() if isinstance(value, list) and len(value) == length]
