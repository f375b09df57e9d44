"""The sign of a sine or a cosine, from the half turn in which its angle lies."""

from __future__ import annotations

from fractions import Fraction

from proofs_check.checker.functions import PI
from proofs_check.checker.signs import NONNEGATIVE, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.notation import multiple
from proofs_check.tactics.polynomials import alone

_HALF_TURNS = (0, -1, 1, -2, 2)


def by_half_turns(draft: Draft, f: Poly, wanted: Signs) -> bool:
    if len(f) != 1 or len(f.atoms) != 1 or f.atoms[0].kind not in ("sin", "cos"):
        return False
    (x,), (weight,), pi = f.atoms, f.terms.values(), alone(PI)
    for count in (k for k in _HALF_TURNS if f == alone(x).scaled(weight) and (k % 2 == 0) == (weight > 0)):
        angle = x.args[0] + pi.scaled(Fraction(x.kind == "cos", 2) - count)
        if all(draft.samples.allow(g, wanted) for g in (angle, pi - angle)):
            lemma = draft.prover.standard["sine_not_negative" if wanted == NONNEGATIVE else "sine_positive"]
            citation = multiple(max(weight, -weight), f"{lemma}({draft.notation().poly(angle)})")
            return (
                draft.need(angle, wanted)
                and draft.need(pi - angle, wanted)
                and draft.show(f, wanted, citation)
            )
    return False
