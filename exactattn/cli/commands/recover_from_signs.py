"""`exactattn recover-from-signs`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli import black_box, recovering
from exactattn.cli.options import Json, Output, Plot, Progress, Seed
from exactattn.cli.output import note
from exactattn.cli.running import Status

_SIGN_DIGITS = 5  # any number of digits keeps the sign, and allows fractional logits in a rational base


def command(
    model: Annotated[Path | None, Argument(help="A model file, of which only the signs are shown.")] = None,
    oracle: black_box.Function = None,
    dim: black_box.Dim = None,
    heads: black_box.Heads = None,
    max_heads: black_box.MaxHeads = None,
    tolerance: Annotated[str, Option(metavar="NUMBER", help="The largest error in any entry.")] = "1e-20",
    base: black_box.Base = None,
    seed: Seed = 0,
    output: Output = None,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> Status:
    """Recover a model's heads from whether its outputs are positive.

    Signs fix the v only up to one positive factor, which is chosen so that the largest entry of Σv has
    size 1. With --oracle, give --dim, and --heads or --max-heads. --plot draws the heads found.
    """
    from exactattn.recovery.signs import normalised, recover_from_signs

    black_box.check_one_source(model, oracle)
    recovering.check_model_output(output)
    hidden = None if model is None else recovering.load_attention(model)
    size = black_box.check_declarations(hidden, dim, base, heads, max_heads)
    if hidden is None:
        box = black_box.user_oracle(str(oracle))
    else:
        box = hidden.oracle(_SIGN_DIGITS).signs()
        if heads is None and max_heads is None:
            heads = max(len(hidden.canonical().heads), 1)
    with redirect_stdout(sys.stderr):  # an oracle's own printing is not the result
        result = recover_from_signs(
            box,
            size,
            heads,
            max_heads=max_heads,
            tolerance=tolerance,
            base=base,
            seed=seed,
            progress=progress,
        )
    note("the v are scaled so that the largest entry of Σv has size 1")
    truth = None if hidden is None else normalised(hidden)
    return recovering.report(
        result, heads or max_heads or 0, hidden=truth, output=output, plot=plot, as_json=as_json
    )
