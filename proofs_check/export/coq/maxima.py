"""Proofs that two nests of Rmax are equal."""

from __future__ import annotations

from collections.abc import Mapping

from proofs_check.export.coq.proofs import Proof, by, equal, unfolding
from proofs_check.export.coq.terms import Term, make, unmarked


def _nest(x: Term) -> Term | None:
    while x.op == "atom":
        x = x.args[0]
    return x if x.op == "Rmax" else None


def members(x: Term) -> list[Term]:
    nest = _nest(x)
    return [member for side in nest.args for member in members(side)] if nest else [x]


def same_maximum(x: Term, y: Term, beaten: Mapping[Term, Proof] | None = None) -> Proof:
    """Each member of one is a member of the other, or `beaten` shows it to be at most a member."""
    if unmarked(x) is unmarked(y):
        return unfolding(x, y)
    return by(equal(x, y), "both_below", _below(x, y, beaten or {}), _below(y, x, {}))


def _below(x: Term, y: Term, beaten: Mapping[Term, Proof]) -> Proof:
    statement = make("<=", x, y)
    if nest := _nest(x):
        return by(statement, "max_below", *(_below(side, y, beaten) for side in nest.args))
    if unmarked(x) not in map(unmarked, members(y)):
        return by(statement, "below_below", beaten[x], _below(beaten[x].right, y, beaten))
    if not (nest := _nest(y)):
        return by(statement, "Rle_refl", x)
    left, right = nest.args
    if unmarked(x) in map(unmarked, members(left)):
        return by(statement, "below_max_left", right, _below(x, left, beaten))
    return by(statement, "below_max_right", left, _below(x, right, beaten))
