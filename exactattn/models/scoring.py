"""Exact logits and values of tokens, for all heads in one integer matrix product."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpz, fmpz_mat
from gmpy2 import mpq

from exactattn.models.head import Head
from exactattn.numbers.integer_form import IntegerForm
from exactattn.oracles.tokens import Token

_Row = tuple[list[fmpz], int]  # numerators over one denominator


class Scores(NamedTuple):
    """One token's logit and value in each head."""

    logits: list[mpq]
    values: list[mpq]


class Reader:
    """Scores tokens against one query."""

    def __init__(self, query: Token, rows: list[_Row]) -> None:
        self.query = query
        self._rows = fmpz_mat(len(rows), len(query), [entry for entries, _ in rows for entry in entries])
        self.denominators = [denominator for _, denominator in rows]
        self._opposite = IntegerForm(-query.column.numerators, query.column.denominator)
        self.own = self._scores(query)

    def __call__(self, token: Token) -> Scores:
        return self.own if token is self.query else self._scores(token)

    def from_query(self, token: Token) -> tuple[list[fmpz], int]:
        """The token's logits and then values less the query's, each over its denominator times one scale."""
        numerators, scale = token.column.plus(self._opposite)
        return (self._rows * numerators).entries(), scale

    def _scores(self, token: Token) -> Scores:
        numerators, scale = token.column
        products = (self._rows * numerators).entries()
        scores = [mpq(int(top), bottom * scale) for top, bottom in zip(products, self.denominators)]
        return Scores(scores[: len(scores) // 2], scores[len(scores) // 2 :])


class Scorer:
    """Makes a model's Readers, and keeps the latest, since recovery asks one query many times in a row."""

    def __init__(self, heads: Sequence[Head]) -> None:
        self._factors = [head._integer_factors for head in heads]
        self._biases = [IntegerForm.column(head.b) if head._has_bias else None for head in heads]
        self._values = [_row(IntegerForm.column(head.v)) for head in heads]
        self._latest: Reader | None = None

    def reader(self, query: Token) -> Reader:
        latest = self._latest
        if latest is not None and latest.query is query:
            return latest
        directions = []
        for factors, bias in zip(self._factors, self._biases):
            direction = query.column
            for factor in reversed(factors):
                direction = factor.times(direction)
            directions.append(_row(direction if bias is None else direction.plus(bias)))
        self._latest = latest = Reader(query, directions + self._values)
        return latest


def _row(column: IntegerForm) -> _Row:
    return column.numerators.entries(), column.denominator
