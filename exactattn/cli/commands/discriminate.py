"""`exactattn discriminate`."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from exactattn._limits import describe
from exactattn.cli.options import DecimalMark, Header, Json, Labels, Plot, Progress, Seed
from exactattn.cli.output import aligned, emit
from exactattn.cli.plotting import plot_to
from exactattn.errors import InputError

if TYPE_CHECKING:
    from fractions import Fraction

    from exactattn.discrimination import SampleCount, Supremum

_SHOWN_ENTRIES = 12


class Family(StrEnum):
    SOFTMAX = "softmax"
    LEVERAGE = "leverage"


def command(
    first: Annotated[Path, Argument(metavar="A", help="A matrix with one row for each outcome.")],
    second: Annotated[Path, Argument(metavar="B", help="The other model's matrix, of the same shape.")],
    model: Annotated[
        Family | None, Option(help="The family.  [default: leverage with --bounds, else softmax]")
    ] = None,
    energy: Annotated[str | None, Option(metavar="E", help="Softmax: the largest norm of a query.")] = None,
    bounds: Annotated[
        tuple[str, str] | None, Option(metavar="LOW HIGH", help="Leverage: the range of each s_i squared.")
    ] = None,
    success: Annotated[str, Option(metavar="P", help="The chance of being right under each model.")] = "2/3",
    gap: Annotated[str, Option(metavar="RATIO", help="The relative gap at which the search stops.")] = "1e-6",
    max_boxes: Annotated[int | None, Option(metavar="N", help="Stop the search after N boxes.")] = None,
    header: Header = None,
    labels: Labels = None,
    decimal: DecimalMark = None,
    seed: Seed = 0,
    plot: Plot = None,
    progress: Progress = None,
    as_json: Json = False,
) -> None:
    """Find the query that tells two models apart best, and count the samples that it needs.

    Prints the query, certified bounds on the largest squared Hellinger distance, the least number of
    samples at that query, and a number below which no choice of queries, adaptive or not, succeeds.
    """
    from exactattn.discrimination import best_query, samples_needed
    from exactattn.discrimination.samples import adaptive_floor, read_success
    from exactattn.files.matrices import read_named
    from exactattn.files.sources import naming
    from exactattn.models.leverage import Leverage
    from exactattn.models.softmax_model import Softmax

    family, level = _family(model, energy, bounds), read_success(success)
    models: list[Any] = []
    tables = [read_named(path, header, labels, decimal, family) for path in (first, second)]
    _check_order("row", tables[0].row_names, tables[1].row_names, first, second)
    _check_order("column", tables[0].column_names, tables[1].column_names, first, second)
    for path, (rows, *_) in zip((first, second), tables):
        with naming(path):
            models.append(Leverage(rows) if family is Family.LEVERAGE else Softmax(rows))
    a, b = models
    best = best_query(
        a, b, energy=energy, bounds=bounds, gap=gap, max_boxes=max_boxes, seed=seed, progress=progress
    )
    p, q = (one(best.query) if best.squares is None else one(squares=best.squares) for one in models)
    count, floor = samples_needed(p, q, success=level), adaptive_floor(best.upper, level)
    document = {
        "kind": family,
        "distinguishable": best.upper > 0,
        "query": best.query,
        **({} if best.squares is None else {"squares": best.squares}),
        "hellinger_squared": {"lower": _bound(best.lower, 20, -1), "upper": _bound(best.upper, 20, 1)},
        "converged": best.converged,
        "success": level,
        "samples": {"lower": count.lower, "upper": count.upper},
        "samples_with_any_queries": {"lower": floor},
    }
    emit(document, _report(best, count, floor), as_json=as_json)
    if plot:
        from exactattn.plots.discrimination import error_against_samples, hellinger_over_queries

        with plot_to(plot, panels=2) as (left, right):
            hellinger_over_queries(a, b, energy=energy, bounds=bounds, best=best, ax=left)
            error_against_samples(p, q, count=count, ax=right)


def _check_order(axis: str, ours: Sequence[str], theirs: Sequence[str], first: Path, second: Path) -> None:
    """The models are compared by position, so a name that both files use must stand in the same place."""
    places = {name.casefold(): place for place, name in enumerate(theirs, 1) if name}
    for place, (name, other) in enumerate(zip(ours, theirs), 1):
        if name.casefold() != other.casefold() and name.casefold() in places:
            raise InputError(
                f"{describe(name)} is {axis} {place} of {first} but {axis} {places[name.casefold()]} of "
                f"{second}; put the {axis}s of both files in the same order"
            )


def _family(model: Family | None, energy: str | None, bounds: tuple[str, str] | None) -> Family:
    family = model or (Family.LEVERAGE if bounds else Family.SOFTMAX)
    if family is Family.SOFTMAX and (energy is None or bounds):
        raise InputError("softmax models need --energy E, the largest norm of a query, and take no --bounds")
    if family is Family.LEVERAGE and (bounds is None or energy is not None):
        raise InputError(
            "leverage models need --bounds LOW HIGH, the range of each s_i², and take no --energy"
        )
    return family


def _bound(value: Fraction, digits: int, direction: int) -> str:
    """A decimal on the given side of `value`."""
    from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context

    context = Context(digits, ROUND_CEILING if direction > 0 else ROUND_FLOOR, MIN_EMIN, MAX_EMAX)
    return f"{context.divide(value.numerator, value.denominator):g}"


def _report(best: Supremum, count: SampleCount, floor: int | float) -> str:
    from exactattn.numbers import to_text
    from exactattn.numbers.printing import approximation

    if not best.upper:
        return "The models are indistinguishable: every allowed query gives them the same distribution."
    name, entries = ("x", best.query) if best.squares is None else ("s²", best.squares)
    shown = ", ".join(
        to_text(x) if x.denominator < 100 else approximation(x) for x in entries[:_SHOWN_ENTRIES]
    )
    more = ", … (--json has all)" * (len(entries) > _SHOWN_ENTRIES)
    verdict = "" if best.converged else "  (the gap was not reached: a better query may exist)"
    rows = [
        ("query", f"{name} ≈ ({shown}{more})"),
        ("distance", f"{_bound(best.lower, 9, -1)} ≤ H² ≤ {_bound(best.upper, 9, 1)}{verdict}"),
        ("samples", f"{count} at this query, for success {to_text(count.success)}"),
    ]
    if floor < count.lower:
        rows.append(("any queries", f"at least {floor:,}, even if chosen adaptively"))
    return aligned(rows)
