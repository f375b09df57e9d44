"""Bounds on scores that the goal suggests: if it has exp(2c), the scores may lie between −c and c."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

from proofs_check.checker.functions import HALF
from proofs_check.checker.terms import Atom, Poly, generic, renamed
from proofs_check.tactics.combinations import facts
from proofs_check.tactics.combinations.facts import Fact
from proofs_check.tactics.combinations.forms import term_ratio, unique, varying
from proofs_check.tactics.combinations.structure import Structure

MOST_EXPONENTS = 4


def guessed_orders(structure: Structure, prove: Callable[[Poly], Fact | None]) -> Iterator[Fact]:
    """For each composite score, the tightest of the guesses that can be proved."""
    samples = structure.scene.samples
    stated = [x.operands[0].form for x in structure.scene.parts if x.op == "exp"]
    exponents = unique(f for f in [*stated, *structure.logarithms] if f and _is_level(f))[:MOST_EXPONENTS]
    levels = unique(f.scaled(share * way) for share in (HALF, 1) for f in exponents for way in (1, -1))
    for index in structure.weights:
        for z in structure.scores(index):
            if _is_bounded(structure, z, index):
                continue
            families = [[c + z for c in levels], [c - z for c in levels]]
            for k in structure.fixed:
                if k.kind == "position" and k.length is index.length:
                    lead, mask = renamed(z, index, k) - z, facts.apart(index, k).form
                    families.append([mask * (lead - c) for c in levels])
            for guesses in families:
                plausible = sorted(filter(samples.may_be_nonnegative, guesses), key=samples.typical)
                proofs = (_proved(guess, index, prove) for guess in plausible[:2])
                yield from itertools.islice(filter(None, proofs), 1)


def _is_bounded(structure: Structure, z: Poly, index: Atom) -> bool:
    """Whether the score is one that needs no guess: a plain vector, or one that a hypothesis speaks of."""
    is_plain = len(z) == 1 and all(x.kind in ("entry", "variable") for x in z.atoms)
    given = (varying(fact.form, index) for fact in structure.hypotheses)
    return is_plain or not structure.logarithms or any(term_ratio(z, f) for f in given)


def _is_level(f: Poly) -> bool:
    return not any(x.is_index or x.kind == "log" for x in f.free | set(f.atoms))


def _proved(guess: Poly, index: Atom, prove: Callable[[Poly], Fact | None]) -> Fact | None:
    anywhere = generic(index.length)
    proof = prove(f := renamed(guess, index, anywhere))
    return proof and facts.shown(f, proof).at(anywhere, index)
