"""Prony's problem in balls: the nodes x and weights w behind moments μ_k = Σ w·x^k.

Call these inside `workprec`. L stands for the linear map on polynomials with L[x^k] = μ_k.
"""

import math
from contextlib import suppress
from itertools import pairwise
from typing import Any

from flint import arb, arb_mat, arb_poly, ctx

from exactattn.algebra.enclosed_roots import NonRealRoot, real_simple_roots
from exactattn.numbers import workprec

Atom = tuple[arb, arb]  # (node, weight)


def recurrence(moments: list[arb], order: int) -> list[arb] | None:
    """The monic polynomial that annihilates the first 2·order moments, if it is certainly unique."""
    if not order:
        return [arb(1)]
    hankel = [moments[i : i + order] for i in range(order)]
    solution = _solve(hankel, moments[order : 2 * order])
    return None if solution is None else [*(-entry for entry in solution), arb(1)]


def atoms(moments: list[arb]) -> list[Atom] | None:
    """Enclosures of n nodes, in rising order, and of their weights, from 2n moments.

    None if the nodes cannot be told apart. Raises NonRealRoot if one of them is certainly not real.
    """
    order = len(moments) // 2
    # A non-real root of the midpoints' polynomial proves nothing about the true one.
    with workprec(2 * ctx.prec), suppress(NonRealRoot):
        if found := _around_estimates(order, moments):
            return found
    if annihilator := recurrence(moments, order):
        real_simple_roots(arb_poly(annihilator))
    return None


def _around_estimates(order: int, moments: list[arb]) -> list[Atom] | None:
    """In the Lagrange basis ℓ_h of estimated nodes t_h the system is nearly diagonal.

    So nodes δ apart need only errors below δ³, where the annihilator's coefficients would need δ⁴.
    """
    centre = recurrence([moment.mid() for moment in moments], order)
    roots = centre and real_simple_roots(arb_poly(centre))
    if not roots:
        return None
    ts = [root.mid() for root in roots]
    others = [ts[:h] + ts[h + 1 :] for h in range(order)]

    def lagrange(h: int, x: Any) -> Any:
        return math.prod(((x - t) * (1 / (ts[h] - t)) for t in others[h]), start=x * 0 + 1)

    def apply(polynomial: arb_poly) -> arb:
        return sum((c * moment for c, moment in zip(polynomial.coeffs(), moments)), arb(0))

    # The annihilator is T·(1 + Σ β_h/(x − t_h)) for T = Π(x − t_h), and L maps its multiples to zero.
    basis = [lagrange(h, arb_poly([0, 1])) for h in range(order)]
    gram = [[apply(a * b) for b in basis] for a in basis]
    whole = arb_poly.from_roots(ts)
    scaled = _solve(gram, [-apply(whole * polynomial) for polynomial in basis])
    if scaled is None:
        return None
    betas = [
        entry / math.prod((ts[h] - t for t in others[h]), start=arb(1)) for h, entry in enumerate(scaled)
    ]

    nodes = []
    for h, (t, beta) in enumerate(zip(ts, betas)):
        # A root is a fixed point of this map, and a map of an interval into itself has one.
        interval = arb(t, 2 * beta.abs_upper())
        node = t - beta / sum((b / (interval - ts[g]) for g, b in enumerate(betas) if g != h), arb(1))
        if not (node.is_finite() and interval.contains(node)):
            return None
        nodes.append(node)
    if not all(a < b for a, b in pairwise(nodes)):
        return None
    # L[ℓ_h²] = Σ w_g·ℓ_h(x_g)², whose other terms are of second order.
    squares = [[value * value for node in nodes for value in [lagrange(h, node)]] for h in range(order)]
    weights = _solve(squares, [gram[h][h] for h in range(order)])
    if weights is None or not all(weight.is_finite() for weight in weights):
        return None
    return list(zip(nodes, weights))


def _solve(rows: list[list[arb]], right: list[arb]) -> list[arb] | None:
    try:
        return arb_mat(rows).solve(arb_mat(len(right), 1, right), algorithm="precond").entries()
    except ZeroDivisionError:
        return None
