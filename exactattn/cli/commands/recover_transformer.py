"""`exactattn recover-transformer`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from exactattn.cli import black_box, recovering
from exactattn.cli.options import Json, Output, Progress, Seed
from exactattn.cli.output import note
from exactattn.cli.running import Status
from exactattn.errors import InputError


def command(
    model: Annotated[Path | None, Argument(help="A Transformer's file to hide behind an oracle.")] = None,
    oracle: black_box.Function = None,
    dim: black_box.Dim = None,
    heads: black_box.Heads = None,
    max_heads: black_box.MaxHeads = None,
    units: Annotated[int | None, Option(help="The number of hidden units.")] = None,
    heads_only: Annotated[
        bool, Option("--heads-only", help="Recover only the attention model T(X) − T(−X).")
    ] = False,
    precision: black_box.Precision = None,
    method: black_box.Method = None,
    base: black_box.Base = None,
    seed: Seed = 0,
    rank: black_box.Rank = None,
    noise: black_box.Noise = None,
    max_weight: black_box.MaxWeight = None,
    confirm: black_box.Confirm = None,
    output: Output = None,
    progress: Progress = None,
    as_json: Json = False,
) -> Status:
    """Recover a one-layer ReLU Transformer from its outputs alone.

    A model file supplies the dimension, base and numbers of heads and units. The learner sees nothing else
    of it, and the result is then compared with it. With --oracle, give --dim, --heads or --max-heads, and
    --units or --heads-only. Only exact answers give the units.
    """
    from exactattn.models.transformer import Transformer
    from exactattn.recovery.transformer import recover_transformer

    black_box.check_one_source(model, oracle)
    recovering.check_model_output(output)
    hidden = None if model is None else recovering.load_model(model, Transformer)
    size = black_box.check_declarations(hidden, dim, base, heads, max_heads)
    if hidden is None:
        box = black_box.user_oracle(str(oracle))
    else:
        box = black_box.model_oracle(hidden, precision, noise, seed)
        if heads is None and max_heads is None:
            heads = len(hidden.odd_part().canonical().heads)
        if units is None and not heads_only:
            units = hidden.units
    if (units is None) != heads_only:
        raise InputError("give either --units or --heads-only")
    options: dict[str, Any] = {"max_heads": max_heads, "precision": precision, "method": method, "base": base}
    options |= {"seed": seed, "rank": rank, "noise": noise, "max_weight": max_weight, "confirm": confirm}
    with redirect_stdout(sys.stderr):  # an oracle's own printing is not the result
        result: Any = recover_transformer(
            box, size, heads, units, heads_only=heads_only, progress=progress, **options
        )
    if heads_only:
        note("these are the heads (W, Vw) of the odd part T(X) − T(−X), whose answers take two queries each")
    truth = hidden.odd_part() if heads_only and hidden is not None else hidden
    return recovering.report(result, heads or max_heads or 0, hidden=truth, output=output, as_json=as_json)
