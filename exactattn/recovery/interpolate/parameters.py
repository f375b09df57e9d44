"""From the table of logits to a model's entries."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from exactattn._options import option
from exactattn.algebra.kernels import simplest_between
from exactattn.models.attention import Attention
from exactattn.numbers import to_fmpq, to_fraction
from exactattn.numbers.convert import midpoint
from exactattn.recovery.failures import Contradiction, Unresolved
from exactattn.recovery.interpolate.solving import complete, inverse, rational_rows
from exactattn.recovery.interpolate.table import LogitTable
from exactattn.recovery.problem import Problem

_CONVINCING_BITS = 24  # how much shorter a reconstructed rational must be than chance would give


@dataclass(frozen=True)
class Parameters:
    """A model's entries in the table's number system."""

    problem: Problem
    heads: list[tuple[list[list[Any]], list[Any]]]  # ([W b], v)
    constant: Any
    at_declared_size: bool  # False if fewer heads or a lower rank were seen, so that more could be hiding

    def model(self, convert: Callable[[Any], Fraction]) -> Attention:
        dim, heads = self.problem.dim, []
        for weights, v in self.heads:
            rows = [list(map(convert, row)) for row in weights]
            b = [row[dim] for row in rows] if self.problem.biases else None
            heads.append(([row[:dim] for row in rows], list(map(convert, v)), b))
        return Attention(heads, self.problem.base, constant=convert(self.constant), dim=dim).canonical()

    def largest_radius(self) -> Fraction:
        entries = [self.constant, *(entry for rows, v in self.heads for row in (*rows, v) for entry in row)]
        if not all(entry.is_finite() for entry in entries):
            raise Unresolved("an entry's enclosure is unbounded")
        return midpoint(max(entry.rad() for entry in entries))


def solve(table: LogitTable) -> Parameters:
    """[W b] = U⁻¹·S·Q⁻ᵀ and v = U⁻¹·c for each head, where Q's rows end in 1 if there are biases."""
    problem, arithmetic, directions = table.problem, table.arithmetic, table.directions
    heads, at_declared_size = [], table.saw_every_head
    with arithmetic.scope():
        qs = [row + [1] * problem.biases for row in rational_rows(directions.qs, directions.denominator)]
        q_inverse = inverse(arithmetic.matrix(qs).transpose())
        for head in range(len(table.first_column[0])):
            if problem.core is None:
                logits = arithmetic.matrix(table.of_head(head))
            else:
                logits, rank = _completed(table, head, problem.core - problem.biases)
                at_declared_size &= rank == problem.rank
            values = arithmetic.matrix([[poles[head].value] for poles in table.first_column])
            weights = (table.u_inverse * logits * q_inverse).tolist()
            if problem.method == "anchored":
                _check_bound(weights, problem)
            heads.append((weights, (table.u_inverse * values).entries()))
        return Parameters(problem, heads, arithmetic.number(table.constant), at_declared_size)


def _completed(table: LogitTable, head: int, most: int) -> tuple[Any, int]:
    """One head's whole table of logits, and the rank seen in its W."""
    arithmetic, rows = table.arithmetic, table.of_head(head)
    if not table.problem.biases:
        return complete(arithmetic, rows, most)
    # b cancels between columns. Left in, it would raise the rank only when outside the span of W.
    steps, rank = complete(arithmetic, [[logit - row[0] for logit in row[1:]] for row in rows], most)
    return arithmetic.matrix(
        [[row[0], *(row[0] + step for step in others)] for row, others in zip(rows, steps.tolist())]
    ), rank


def _check_bound(weights: list[list[arb]], problem: Problem) -> None:
    bound = to_fmpq(problem.weight_bound)
    if any(abs(entry) > bound for row in weights for entry in row):
        raise Contradiction(f"an entry of W is larger than {option('max_weight')}")


def reconstruct(ball: arb) -> Fraction:
    """The simplest rational in the ball, if it is too simple to be there by chance."""
    if ball.is_finite():
        centre, radius = to_fmpq(midpoint(ball)), to_fmpq(midpoint(ball.rad()))
        simplest = simplest_between(centre - radius, centre + radius)
        if radius * simplest.q * simplest.q * 2**_CONVINCING_BITS < 1:
            return to_fraction(simplest)
    raise Unresolved("an entry is not recognisable as a rational")
