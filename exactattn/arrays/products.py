"""Matrix products, and Einstein's sums."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from exactattn.arrays.entries import are_rational
from exactattn.arrays.folds import inner
from exactattn.arrays.grid import Grid, checked_size, folded, lines, tabulate
from exactattn.arrays.lengths import Length, Position, broadcast, length_text, mismatch
from exactattn.errors import InputError
from exactattn.numbers import from_fmpq_mat, to_fmpq_mat

_FLINT_FROM = 512  # products of entries; below this, converting costs more than it saves


def matrix_product(left: Grid, right: Grid) -> Grid:
    if not left.shape or not right.shape:
        raise InputError("@ needs two arrays; multiply by a number with *")
    shared = left.shape[-1], right.shape[-min(2, len(right.shape))]
    if shared[0] != shared[1]:
        mismatch(f"cannot multiply {described(left)} by {described(right)}", shared)
    if type(left) is type(right) is Grid and max(len(left.shape), len(right.shape)) <= 2 and right.entries:
        return _plain_product(left, right)
    row, column = "i" * (len(left.shape) > 1), "k" * (len(right.shape) > 1)
    return einstein_sum(f"...{row}j,...j{column}->...{row}{column}", [left, right])


def _plain_product(left: Grid, right: Grid) -> Grid:
    shape = left.shape[:-1] + right.shape[1:]
    if not shape:
        return Grid((), (inner(left.entries, right.entries),))
    rows, width = lines(left, left.sizes[-1]), len(right.entries) // right.sizes[0]
    is_large = checked_size(shape) * right.sizes[0] >= _FLINT_FROM
    if is_large and are_rational(set(map(type, left.entries + right.entries))):
        product = from_fmpq_mat(to_fmpq_mat(rows) * to_fmpq_mat(lines(right, width)))
        return Grid(shape, tuple([entry for row in product for entry in row]))
    columns = [right.entries[k::width] for k in range(width)]
    return Grid(shape, tuple([inner(row, column) for row in rows for column in columns]))


def described(grid: Grid) -> str:
    lengths = "×".join(map(length_text, grid.shape))
    kinds = {0: "a number", 1: f"a vector of length {lengths}", 2: f"a {lengths} matrix"}
    return kinds.get(len(grid.shape), f"a {lengths} array")


def einstein_sum(subscripts: str, grids: Sequence[Grid]) -> Grid:
    labelled, kept = _labels(subscripts, [len(grid.shape) for grid in grids])
    lengths: dict[Any, Length] = {}
    for labels, grid in zip(labelled, grids):
        own: dict[Any, Length] = {}
        for label, length in zip(labels, grid.shape):
            if own.setdefault(label, length) != length:
                mismatch(
                    f"einsum: the axes named {label} in one array differ in length", [own[label], length]
                )
            (lengths[label],) = broadcast((lengths.get(label, 1),), (length,))
    summed = [label for label in lengths if label not in kept]
    order = [*kept, *summed]
    places = [
        [None if length == 1 else order.index(label) for label, length in zip(labels, grid.shape)]
        for labels, grid in zip(labelled, grids)
    ]

    def term(*positions: Position) -> Any:
        factors = (g.at(*(0 if k is None else positions[k] for k in own)) for g, own in zip(grids, places))
        return reduce(operator.mul, factors)

    inner_shape = tuple(lengths[label] for label in summed)
    return tabulate(tuple(lengths[label] for label in kept), lambda *at: folded("sum", inner_shape, term, at))


def _labels(subscripts: str, ranks: Sequence[int]) -> tuple[list[list[Any]], list[Any]]:
    """The labels of each operand's axes, and of the result's. An ellipsis becomes the labels …, -2, -1."""

    def expanded(term: str, spare: int) -> list[Any]:
        if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term):
            raise InputError(f"einsum cannot read the subscripts {subscripts!r}")
        before, dots, after = term.partition("...")
        return [*before, *range(-spare if dots else 0, 0), *after]

    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    spares = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks)]
    labelled = list(map(expanded, terms, spares))
    if len(terms) != len(ranks) or list(map(len, labelled)) != list(ranks):
        raise InputError(f"einsum: {subscripts!r} does not fit arrays with {list(ranks)} axes")
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    kept = expanded(output, max(spares))
    used = {label for labels in labelled for label in labels}
    if len(set(kept)) < len(kept) or not used >= set(kept) or (max(spares) and -1 not in kept):
        raise InputError(f"einsum: the result's subscripts in {subscripts!r} do not fit the arrays'")
    return labelled, kept
