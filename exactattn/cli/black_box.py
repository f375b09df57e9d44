"""The black box that a command learns, a model file or the user's function, and what is declared about it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from exactattn.cli.user_code import load_function, user_failure
from exactattn.errors import ExactAttnError, InputError

if TYPE_CHECKING:
    from exactattn.oracles import Oracle

Function = Annotated[
    str | None,
    Option(
        "--oracle",
        metavar="MODULE:FUNCTION",
        help="Your function from tokens to a number; or FILE.py:FUNCTION.",
    ),
]
Dim = Annotated[int | None, Option(help="The number of entries in a token.")]
Heads = Annotated[int | None, Option(help="The number of heads in the canonical form.")]
MaxHeads = Annotated[int | None, Option(help="A bound on that number, in place of --heads.")]
Rank = Annotated[int | None, Option(help="A bound on each W's rank, which saves queries.")]
MaxWeight = Annotated[str | None, Option(metavar="NUMBER", help="A bound on the entries of W and b.")]
Base = Annotated[str | None, Option(metavar="e|NUMBER", help="The base of the softmax.")]
Precision = Annotated[
    str | None, Option(metavar="exact|DIGITS|float64|float32", help="Of the answers.  [default: exact]")
]
Method = Annotated[
    str | None,
    Option(metavar="interpolate|anchored|isolate", help="[default: isolate for floats, else interpolate]"),
]
Biases = Annotated[
    bool | None, Option("--biases/--no-biases", help="Whether there may be query biases and a constant.")
]
Noise = Annotated[
    str | None,
    Option(metavar="NUMBER", help="A bound on each answer's error; a model file's answers get such errors."),
]
Confirm = Annotated[
    int | None,
    Option(help="How many further inputs to hold the result against.  [default: 4 if no answer is spare]"),
]


def check_one_source(model: Path | None, function: str | None) -> None:
    if (model is None) == (function is None):
        raise InputError("give either a model file or --oracle MODULE:FUNCTION")


def check_declarations(
    hidden: Any, dim: int | None, base: str | None, heads: int | None, max_heads: int | None
) -> int:
    """The dimension. `hidden` is the file's model, or None for the user's oracle."""
    from exactattn.arrays.bases import read_base

    if hidden is None:
        if dim is None or (heads is None and max_heads is None):
            raise InputError("with --oracle, give --dim, and --heads or --max-heads")
        return dim
    if dim not in (None, hidden.dim) or (base is not None and read_base(base) != hidden.base):
        raise InputError(
            f"the model has dimension {hidden.dim} and base {hidden.base}; drop --dim and --base"
        )
    return int(hidden.dim)


def model_oracle(hidden: Any, precision: str | None, noise: str | None, seed: int) -> Oracle:
    """A file's model, answering just as badly as was declared."""
    box: Oracle = hidden.oracle(precision or "exact")
    return box if noise is None else box.noisy(noise, seed=seed)


def user_oracle(reference: str) -> Oracle:
    """The user's function, with its own declarations if it is an Oracle, and with its failures explained."""
    from exactattn.oracles import Oracle

    function = load_function(reference)

    def answer(tokens: Any) -> Any:
        try:
            return function(tokens)
        except (Exception, SystemExit) as error:
            # Recovery would read an InputError as the model's refusal of a query.
            raise ExactAttnError(str(user_failure(f"the oracle {reference}", error))) from error

    if isinstance(function, Oracle):
        return Oracle(answer, precision=function.precision, base=function.base, noise=function.noise)
    return Oracle(answer, base=getattr(function, "base", "e"))
