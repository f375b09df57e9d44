"""The sign of an expression as it was written: a sum or a product of parts that each keep their sign."""

from __future__ import annotations

from proofs_check.checker.reals import Real, form_of
from proofs_check.checker.signs import ZERO, Signs, signs_of_product
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.notation import joined, multiple


def by_structure(draft: Draft, f: Poly, wanted: Signs) -> bool:
    gap = next((gap for gap in draft.view.open_gaps if gap.form == f), None)
    if gap is None or not len(draft.samples) or not _comes_apart(draft, gap, wanted):
        return False
    evidence = _evidence(draft, gap, wanted)
    return bool(evidence) and draft.show(f, wanted, evidence)


def _signs_of_parts(draft: Draft, x: Real, wanted: Signs) -> list[Signs] | None:
    seen = [draft.samples.seen(form_of(draft.view.context, part)) for part in x.operands]
    if x.op == "+" and all(signs <= wanted for signs in seen):
        forms = (form_of(draft.view.context, part) for part in x.operands)
        return [wanted | ZERO if draft.zero_of(f) or not signs else wanted for f, signs in zip(forms, seen)]
    if x.op == "*" and all(len(signs) == 1 for signs in seen) and signs_of_product(*seen) <= wanted:
        return [signs | (wanted & ZERO) for signs in seen]
    return None


def _comes_apart(draft: Draft, x: Real, wanted: Signs) -> bool:
    """Into at least two parts with unknowns."""
    signs = _signs_of_parts(draft, x, wanted) or []
    parts = [(part, way) for part, way in zip(x.operands, signs) if part.value is None]
    return len(parts) > 1 or any(_comes_apart(draft, *pair) for pair in parts)


def _evidence(draft: Draft, x: Real, wanted: Signs) -> str:
    f = form_of(draft.view.context, x)
    if not draft.signs(f) <= wanted and (signs := _signs_of_parts(draft, x, wanted)):
        texts = []
        for part, way in zip(x.operands, signs):
            if not (text := _evidence(draft, part, way)):
                return ""
            texts.append(text)
        return f"({joined(texts)})" if x.op == "+" else multiple(1, *texts)
    return draft.known(f) if draft.need(f, wanted) else ""
