"""exp and log keep order: an inequality may be taken to its exponential, or to its logarithm."""

from __future__ import annotations

from fractions import Fraction

from proofs_check.checker.algebra import log_form
from proofs_check.checker.functions import exp_form
from proofs_check.checker.signs import POSITIVE, Signs
from proofs_check.checker.terms import Poly
from proofs_check.tactics.drafts import Draft
from proofs_check.tactics.notation import call, multiple
from proofs_check.tactics.polynomials import ONE, magnitude, sides

_MOST_POWER = 40


def logarithms_in(f: Poly) -> Poly:
    """The terms that are a number times one logarithm."""
    return Poly((m, c) for m, c in f if [(x.kind, k) for x, k in m] == [("log", 1)])


def scale_for_logarithms(f: Poly) -> Fraction | None:
    """The least factor after which exp f has no roots and no high powers of what was under a logarithm."""
    logarithms = logarithms_in(f)
    scale = 1 / logarithms.content()
    is_small = all(magnitude(c) * scale <= _MOST_POWER for m, c in logarithms if Poly([(m, 1)]).free)
    return scale if logarithms and is_small else None


def log_gap(draft: Draft, f: Poly) -> tuple[Poly, Poly, Poly] | None:
    """For f = a − b with a and b evidently positive: a, b and log a − log b."""
    a, b = sides(f)
    if not draft.context.signs(a) == draft.context.signs(b) == POSITIVE:
        return None
    return a, b, log_form(draft.context, a) - log_form(draft.context, b)


def by_exponentials(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """d = (1 − e⁻ᵈ) + tangent(−d)."""
    scale = scale_for_logarithms(f)
    if (
        scale is None
        or by_logarithms in draft.trail[-3:]
        or any(x.kind == "log" for x in (f - logarithms_in(f)).atoms)
    ):
        return False
    d = f.scaled(-scale)
    rise = ONE - exp_form(d)
    if not draft.need(rise, wanted):
        return False
    evidence = f"{draft.known(rise)} + {call('tangent', draft.notation().factor(d))}"
    return draft.show(
        f, wanted, evidence if scale == 1 else multiple(1 / scale, f"({evidence})"), "exp is increasing"
    )


def by_logarithms(draft: Draft, f: Poly, wanted: Signs) -> bool:
    """a − b = b·(d + tangent(d)), where d = log a − log b."""
    if by_exponentials in draft.trail[-3:]:
        return False
    if len(f) != 2 or not any(x.kind == "exp" for x in f.atoms) or not (found := log_gap(draft, f)):
        return False
    _, b, d = found
    if not draft.need(d, wanted):
        return False
    evidence = f"({draft.known(d)} + {call('tangent', draft.notation().factor(d))})"
    return draft.show(f, wanted, multiple(1, draft.evident(b), evidence), "exp is increasing")
