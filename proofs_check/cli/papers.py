"""The letters that the catalogue's statements take from their papers."""

from collections.abc import Sequence

from proofs_check.cli.terminal import Record
from proofs_check.export.formulas import sign
from proofs_check.export.passages import Block, paragraph

_RECOVERY = paragraph(
    "In the claims on recovery, a head is a matrix ",
    sign("W"),
    " and a vector ",
    sign("v"),
    ". On tokens ",
    sign("x_1, …, x_N", r"x_1, \dots, x_N"),
    " it averages the values ",
    sign("x_iᵀv", r"x_i^{\top} v"),
    " with the softmax of the scores ",
    sign("x_iᵀW x_N", r"x_i^{\top} W x_N"),
    ", and a model's output ",
    sign("F"),
    " is the sum over its heads. A model is canonical if no two heads have the same ",
    sign("W"),
    " and no ",
    sign("v"),
    " is zero.",
)


def papers_notation(records: Sequence[Record]) -> list[Block]:
    is_needed = any(x["group"].startswith("recovery") and not x["group"].endswith(".py") for x in records)
    return [_RECOVERY] * is_needed
