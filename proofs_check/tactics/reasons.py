"""What stayed open, in the user's terms, and a point at which it seems to fail."""

from __future__ import annotations

from fractions import Fraction

from proofs_check.checker.logic import Comparison, Truth
from proofs_check.checker.signs import ZERO
from proofs_check.checker.terms import Atom, constant
from proofs_check.tactics.doubts import weak_spot
from proofs_check.tactics.drafts import Draft, Stuck
from proofs_check.tactics.facts import Fact, generic_indices, has_length

_MOST_TERMS_WRITTEN = 500


def worded(draft: Draft, want: Fact) -> str:
    writer = draft.prover.writer
    names = [writer.open(index) for index in generic_indices(want.form)]
    text = (
        draft.comparison(*want)
        if len(want.form) < _MOST_TERMS_WRITTEN or draft.wording(want.form)
        else "a long comparison"
    )
    for index in generic_indices(want.form):
        del writer.names[index]
    return text + (f" for every {', '.join(names)}" if names else "")


def doubt_about(draft: Draft, part: Truth | None) -> dict[Atom, Fraction] | None:
    """Only the statement's own parts are worth this search."""
    if draft.trail or not isinstance(part, Comparison) or draft.view.alternatives:
        return None
    f, wanted = draft.view.want(part)
    if has_length(f):
        return None
    return draft.counterexamples.get(f) or weak_spot(draft.samples, draft.facts(f), f, wanted)


def report(draft: Draft, part: Truth | None) -> Stuck:
    error = draft.view.error
    if not isinstance(part, Comparison):
        message = str(error or "the claim fails here, unless this case cannot occur")
        return Stuck(message, draft.samples.failure(constant(1), ZERO))
    want = draft.view.want(part)
    message = f"no proof was found of {worded(draft, want)}"
    if error:
        message += f", which {str(error).rpartition(': ')[2].partition(' may be')[0]} needs"
    if has_length(want.form):
        return Stuck(message)
    point = draft.samples.failure(*want) or (None if 0 in want.signs else draft.zero_of(want.form))
    if not point and (point := doubt_about(draft, part)):
        places = (f"{draft.notation().atom(x)} = {float(value):.6g}" for x, value in point.items())
        message += f"; it seems to fail near {', '.join(places)}"
    return Stuck(message, point)
