"""From the linear pieces along a path to a Transformer."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, product

from exactattn.arrays import inner
from exactattn.errors import LimitError
from exactattn.models.attention import Attention
from exactattn.models.transformer import Transformer
from exactattn.numbers import to_fmpq_mat
from exactattn.recovery.failures import Contradiction
from exactattn.recovery.transformer.kinks import Piece, Vector, difference

MAX_FREE_SIGNS = 20


def assemble(odd: Attention, pieces: Sequence[Piece], values: Sequence[Vector]) -> Transformer:
    """`values` holds each piece's g_1, …, g_H. Every w_k comes out as ±1.

    Crossing unit k changes the values by w_k times its column if it switches on, and by minus that if it
    switches off. The kink looks the same either way; only the first piece tells which units start on.
    """
    jumps = [difference(after, before) for before, after in pairwise(values)]
    w = [1 if inner(difference(b.gradient, a.gradient), b.point) > 0 else -1 for a, b in pairwise(pieces)]
    starts_on = _cancelling_subset(jumps, values[0])
    columns = [
        [entry * (-weight if on else weight) for entry in jump]
        for jump, weight, on in zip(jumps, w, starts_on)
    ]
    rows, dim = list(zip(*columns)), odd.dim
    heads = [(head.W, rows[h * dim : (h + 1) * dim]) for h, head in enumerate(odd.heads)]
    return Transformer(heads, w, base=odd.base)


def _cancelling_subset(vectors: Sequence[Vector], rest: Sequence[Fraction]) -> list[bool]:
    """Which vectors to add to `rest` to get zero: elimination, then a search over what it leaves free."""
    size = len(vectors)
    echelon, _, rank = to_fmpq_mat(list(zip(*vectors, rest))).numer_denom()[0].rref()
    rows = [[int(entry) for entry in row] for row in echelon.tolist()[:rank]]
    pivots = [next(k for k, entry in enumerate(row) if entry) for row in rows]
    free = [k for k in range(size) if k not in pivots]
    if len(free) > MAX_FREE_SIGNS:
        raise LimitError(
            f"the signs of {len(free)} hidden units need a search, past the limit of {MAX_FREE_SIGNS}"
        )
    if size not in pivots:
        for choice in product(*(((), (k,)) for k in free)):
            chosen = [k for option in choice for k in option]
            forced = []
            for row, pivot in zip(rows, pivots):
                total = row[size] + sum(row[k] for k in chosen)
                if total == -row[pivot]:
                    forced.append(pivot)
                elif total:
                    break
            else:
                return [k in chosen or k in forced for k in range(size)]
    raise Contradiction("no choice of signs for the hidden units gives the odd part")
