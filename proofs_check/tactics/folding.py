"""A claim at a fixed size as an instance of a lemma for every length, which is often easier to prove."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from proofs_check.checker.language import parse
from proofs_check.checker.limits import Invalid, Unsettled
from proofs_check.checker.logic import Comparison
from proofs_check.checker.reals import form_of
from proofs_check.checker.signs import Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft, Stuck
from proofs_check.tactics.notation import RELATION
from proofs_check.tactics.patterns import Folder, Pattern
from proofs_check.tactics.samples import Samples
from proofs_check.tactics.views import View

Lemma = dict[str, Any]

_VECTOR = re.compile(r"(vectors|simplex)\((\d+)(?!.*(?:integers|choice))(.*)")
_NUMERAL = re.compile(r"(?<![\w.\[])(?<!\*\*)(?<!\*\*\()\d+(?![\w.])")
_MOST_NUMERALS = 6  # that may stand for the length
_MOST_PLACES = 2  # that the claim singles out
_READINGS_TRIED = 2


def by_folding(draft: Draft, f: Poly, wanted: Signs) -> bool:
    sides, domains = draft.wording(f), draft.view.goal.statement.domains
    vectors = {name: found for name, text in domains.items() if (found := _VECTOR.fullmatch(text))}
    for size in sorted({int(found[2]) for found in vectors.values()} - {0, 1}, reverse=True) if sides else ():
        with suppress(Unsettled):
            general = {name: found for name, found in vectors.items() if int(found[2]) == size}
            lemma, arguments = _folded(draft, sides, wanted, general, size)
            for reading in itertools.islice(_plausible_readings(draft, lemma, size), _READINGS_TRIED):
                with suppress(Stuck):
                    name = draft.stated("general", reading, draft.effort - 1)
                    return draft.show(f, wanted, f"{name}({', '.join(arguments)})")
    return False


def _folded(
    draft: Draft, sides: Any, wanted: Signs, vectors: dict[str, re.Match[str]], size: int
) -> tuple[Lemma, list[str]]:
    """The lemma, and the arguments at which it is the claim. Its variables keep the claim's names."""
    statement, taken = draft.view.goal.statement, draft.prover.writer.taken
    n, *places = (next(name for name in names if name not in taken) for names in map(_numbered, "nkl"))
    indices = [name for name in ("i", "j", "i1", "j1") if name not in taken]
    folder = Folder(statement.definitions, set(vectors), size, n, indices)
    larger, smaller = map(folder.fold, sides)
    fact = Pattern(f"{larger.text} {RELATION[wanted]} {smaller.text}", larger.places + smaller.places)
    hypotheses = [folder.fold(part) for part in _conjuncts(draft)]
    singled = list(dict.fromkeys(fact.places))
    for hypothesis in hypotheses:
        if len(more := list(dict.fromkeys([*singled, *hypothesis.places]))) <= min(_MOST_PLACES, size - 1):
            singled = more
    if len(singled) > min(_MOST_PLACES, size - 1):
        raise Unsettled("too many entries are singled out")
    names = dict(zip(singled, places))
    texts = [
        p.filled([names[k] for k in p.places]) for p in (fact, *hypotheses) if set(p.places) <= set(names)
    ]
    texts[1:] = [text for text in texts[1:] if _mentioned([text], folder.definitions) & set(vectors)]
    used = _mentioned(texts, folder.definitions)
    domains = {name: f"{found[1]}({n}{found[3]}" for name, found in vectors.items() if name in used}
    if not domains:
        raise Unsettled("no vector is left")
    lemma = {
        "label": "the claim holds at every length",
        "for": {n: "lengths", **domains, **dict.fromkeys(names.values(), f"indices({n})")},
        "let": {name: text for name, text in folder.definitions.items() if name in used},
        "assume": [f"{a} != {b}" for a, b in itertools.combinations(names.values(), 2)] + texts[1:],
        "facts": texts[:1],
    }
    return lemma, [str(size), *domains, *map(str, names)]


def _numbered(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}{k}" for k in itertools.count(1)))


def _conjuncts(draft: Draft) -> Iterator[ast.expr]:
    """The hypotheses that the checker can see to hold, when the lemma is cited."""
    for text in draft.view.goal.statement.hypotheses:
        node = parse(text)
        if draft.value(text).verdict:
            yield from (
                node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) else [node]
            )


def _mentioned(texts: list[str], definitions: dict[str, str]) -> set[str]:
    words = {word for text in texts for word in re.findall(r"[A-Za-z]\w*", text)}
    inner = [definitions[word] for word in words if word in definitions]
    return words | (_mentioned(inner, definitions) if inner else set())


def _plausible_readings(draft: Draft, lemma: Lemma, size: int) -> Iterator[Lemma]:
    """A 3 may be the length, or just a 3. The readings that change least come first."""
    n = next(iter(lemma["for"]))
    meanings = {size: n, size * size: f"{n}**2", 2 * size: f"(2*{n})", size + 1: f"({n} + 1)"}
    meanings |= {size - 1: f"({n} - 1)"} if size > 2 else {}
    texts = [*lemma["facts"], *lemma["assume"], *lemma["let"].values()]

    def setting(found: re.Match[str]) -> str:
        return found.string[max(found.start() - 6, 0) : found.end()]

    numerals = [found for text in texts for found in _NUMERAL.finditer(text) if int(found[0]) in meanings]
    numerals.sort(key=lambda found: int(found[0]) != size)
    settings = list(dict.fromkeys(map(setting, numerals)))[:_MOST_NUMERALS]
    for chosen in (s for count in range(len(settings) + 1) for s in itertools.combinations(settings, count)):

        def read(text: str, chosen: tuple[str, ...] = chosen) -> str:
            return _NUMERAL.sub(lambda m: meanings[int(m[0])] if setting(m) in chosen else m[0], text)

        reading = lemma | {key: list(map(read, lemma[key])) for key in ("assume", "facts")}
        reading["let"] = {name: read(text) for name, text in lemma["let"].items()}
        if _seems_true(draft, reading, size + 2) and (size == 2 or _seems_true(draft, reading, 2)):
            is_true_of_one = _seems_true(draft, reading, 1) or len(lemma["assume"]) > 0
            yield reading if is_true_of_one else reading | {"assume": [f"{n} >= 2", *reading["assume"]]}


def _seems_true(draft: Draft, lemma: Lemma, length: int) -> bool:
    places = (f"choice([{min(k, length - 1)}])" for k in itertools.count())
    finite = {name: next(places) for name, text in lemma["for"].items() if text.startswith("indices")}
    n = next(iter(lemma["for"]))
    view = View(draft.goal_of(lemma | {"for": lemma["for"] | finite | {n: f"choice([{length}])"}}))
    if view.error or view.is_closed:
        return not isinstance(view.error, Invalid)
    samples, (fact,) = Samples(view.context, view.alternatives), view.facts
    return isinstance(fact, Comparison) and samples.allow(form_of(view.context, fact.gap), fact.wanted)
