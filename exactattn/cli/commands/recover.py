"""`exactattn recover`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from exactattn.cli import black_box, recovering
from exactattn.cli.options import Json, Output, Plot, Progress, Seed
from exactattn.cli.running import Status


def command(
    model: Annotated[Path | None, Argument(help="A model file to hide behind an oracle.")] = None,
    oracle: black_box.Function = None,
    dim: black_box.Dim = None,
    heads: black_box.Heads = None,
    max_heads: black_box.MaxHeads = None,
    precision: black_box.Precision = None,
    method: black_box.Method = None,
    base: black_box.Base = None,
    seed: Seed = 0,
    rank: black_box.Rank = None,
    biases: black_box.Biases = None,
    noise: black_box.Noise = None,
    max_weight: black_box.MaxWeight = None,
    max_token: Annotated[
        str | None, Option(metavar="NUMBER", help="A cap on every entry of every token, for isolate.")
    ] = None,
    confirm: black_box.Confirm = None,
    output: Output = None,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> Status:
    """Recover a model's heads from its outputs alone.

    A model file supplies the dimension, head count, base and whether there are biases. The learner sees
    nothing else of it, and the result is then compared with it. With --oracle, give --dim, and --heads or
    --max-heads. --plot draws the heads found, below the true ones if those are known.
    """
    from exactattn.recovery import recover

    black_box.check_one_source(model, oracle)
    recovering.check_model_output(output)
    hidden = None if model is None else recovering.load_attention(model)
    dim = black_box.check_declarations(hidden, dim, base, heads, max_heads)
    if hidden is None:
        box = black_box.user_oracle(str(oracle))
    else:
        box, canonical = black_box.model_oracle(hidden, precision, noise, seed), hidden.canonical()
        if heads is None and max_heads is None:
            heads = len(canonical.heads)
        if biases is None:
            biases = canonical._has_biases
    options: dict[str, Any] = {"precision": precision, "method": method, "base": base, "seed": seed}
    options |= {"rank": rank, "biases": bool(biases), "noise": noise, "max_weight": max_weight}
    options["max_token"] = max_token
    with redirect_stdout(sys.stderr):  # an oracle's own printing is not the result
        result = recover(box, dim, heads, max_heads=max_heads, confirm=confirm, progress=progress, **options)
    return recovering.report(
        result, heads or max_heads or 0, hidden=hidden, output=output, plot=plot, as_json=as_json
    )
