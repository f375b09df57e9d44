"""`exactattn schedule`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from exactattn.cli import black_box
from exactattn.cli.options import Json, Plot, Progress, Seed
from exactattn.cli.output import emit
from exactattn.cli.plotting import plot_to
from exactattn.errors import InputError

_DEFAULT_DIGITS = 180


def command(
    dim: Annotated[int, Option(help="The number of entries in a token.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the queries.")],
    heads: black_box.Heads = None,
    max_heads: black_box.MaxHeads = None,
    precision: Annotated[
        str | None,
        Option(
            metavar="exact|DIGITS|float64|float32",
            help=f"Of the answers to come.  [default: {_DEFAULT_DIGITS} in base e, else exact]",
        ),
    ] = None,
    method: Annotated[str, Option(metavar="interpolate|anchored", help="The schedule.")] = "interpolate",
    base: Annotated[str, Option(metavar="e|NUMBER", help="The base of the softmax.")] = "e",
    seed: Seed = 0,
    rank: black_box.Rank = None,
    biases: black_box.Biases = False,
    noise: Annotated[str, Option(metavar="NUMBER", help="A bound on each answer's absolute error.")] = "0",
    max_weight: black_box.MaxWeight = None,
    confirm: black_box.Confirm = None,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> None:
    """Write a recovery's queries, to answer elsewhere.

    The file has one line of settings and then one query on each line, as JSON. Bring back one answer for
    each, in order, to `exactattn solve`. --plot draws each query's length and purpose.
    """
    from exactattn._progress import progress_bar
    from exactattn.arrays.bases import read_base
    from exactattn.files.query_files import write_queries
    from exactattn.oracles.formats import read_precision
    from exactattn.recovery import schedule

    in_base_e = read_base(base) == "e"
    declared = read_precision(precision or (_DEFAULT_DIGITS if in_base_e else "exact"))
    settings: dict[str, Any] = {"dim": dim, "heads": heads, "max_heads": max_heads, "precision": declared}
    settings |= {"method": method, "base": read_base(base), "seed": seed, "rank": rank, "biases": biases}
    settings |= {"noise": noise, "max_weight": max_weight, "confirm": confirm}
    plan = schedule(**settings)
    if in_base_e and declared == "exact" and plan._problem.is_exact:
        raise InputError(
            "exact answers in base e are irrational, so no file holds them; give --precision DIGITS"
        )
    with progress_bar(len(plan), "writing", unit="queries", show=progress) as bar:
        write_queries(output, plan, settings, bar.update)
    if plot is not None:
        from exactattn.plots.recovery import query_schedule

        with plot_to(plot) as ax:
            query_schedule(plan, ax=ax)
    wanted = f"good to {declared} digits" if isinstance(declared, int) else declared
    confirming = f", of which the last {plan.confirmations} confirm the result" if plan.confirmations else ""
    document = {"output": output, "queries": len(plan), "confirmations": plan.confirmations}
    emit(
        document | {"max_length": plan.max_length, "precision": declared},
        f"{output} holds {len(plan):,} queries of up to {plan.max_length} tokens{confirming}. "
        f"Answers must be {wanted}.",
        as_json=as_json,
    )
