"""What the recovery commands share: their model files and their report."""

from __future__ import annotations

import math
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from exactattn.cli.output import aligned, note, print_json, rough
from exactattn.cli.plotting import plot_to
from exactattn.cli.running import Status
from exactattn.errors import InputError

if TYPE_CHECKING:
    from exactattn.models.attention import Attention
    from exactattn.recovery.result import Recovery

Model = TypeVar("Model")

_SHOWN_DIGITS = 10
_ACCURACY = {"exact": "", "enclosed": ", every entry within {}", "estimated": ", error about {}"}


def load_model(path: Path, kind: type[Model]) -> Model:
    from exactattn.files import load

    model = load(path)
    if not isinstance(model, kind):
        held, needed = type(model).__name__.lower(), kind.__name__.lower()
        raise InputError(f"{path} holds a model of kind {held}, and this command needs {needed}")
    if hasattr(model, "_comment"):
        note(f"{path}: {model._comment}")
    return model


def load_attention(path: Path) -> Attention:
    from exactattn.models.attention import Attention

    return load_model(path, Attention)


def check_model_output(output: Path | None) -> None:
    from exactattn.files.model_files import check_model_path

    if output is not None:
        check_model_path(output)


def report(
    result: Recovery[Any],
    bound: int,
    *,
    hidden: Any,
    output: Path | None,
    plot: Path | None = None,
    as_json: bool,
) -> Status:
    """Save and print a result. `bound` is the declared number of heads; `hidden` is the truth, if known."""
    from exactattn.files import save

    found = result.model
    document, rows = _facts(result, bound)
    status = Status.DONE
    if hidden is not None:
        fields, verdict, status = _against_the_truth(result, hidden)
        document |= fields
        rows.append(("hidden model", verdict))
    if output is not None:
        save(found, output)
        note(f"wrote {output}")
    if as_json:
        print_json(document | {"model": found})
    else:
        print(f"Found: {found if result.guarantee == 'exact' else _in_decimals(result)}\n\n{aligned(rows)}")
    if plot is not None:  # Last, so that a model too large to draw is still saved and printed.
        from exactattn.plots.recovery import recovered_heads

        with plot_to(plot) as ax:
            recovered_heads(found, hidden, ax=ax)
    return status


def _facts(result: Recovery[Any], bound: int) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """What the learner knows of its result, for JSON and as rows of text."""
    found = result.model
    document: dict[str, Any] = {
        "guarantee": result.guarantee,
        "error": rough(result.error),
        "method": result.method,
        "dim": found.dim,
        "heads": len(found.heads),
        "queries": result.queries,
        "max_length": result.max_length,
        "attempts": result.attempts,
        "confirmations": result.confirmations,
    }
    rows = [
        ("guarantee", result.guarantee + _ACCURACY[result.guarantee].format(document["error"])),
        ("method", f"{result.method}, {result.attempts} attempt{'' if result.attempts == 1 else 's'}"),
        ("queries counted", f"{result.queries:,}"),
    ]
    if hasattr(found, "units"):
        document["units"] = found.units
    else:
        document["paper_queries"] = formula = 4 * bound * found.dim**2 - 2 * bound + 1
        rows.append(("4Hd²−2H+1", f"{formula:,}  (H = {bound}, d = {found.dim})"))
    rows.append(("longest query", f"{result.max_length} token{'' if result.max_length == 1 else 's'}"))
    if result.confirmations:
        rows.append(("confirmations", f"{result.confirmations:,} further queries agree"))
    return document, rows


def _against_the_truth(result: Recovery[Any], hidden: Any) -> tuple[dict[str, Any], str, Status]:
    from exactattn.models.distance import parameter_distance

    if hasattr(hidden, "units"):  # A Transformer's symmetries leave no distance between parameters.
        if result.model.equivalent(hidden):
            return {"equals_hidden": True}, "the same parameters up to symmetry", Status.DONE
        return {"equals_hidden": False}, "DIFFERS", Status.NEGATIVE
    error = parameter_distance(result.model, hidden)
    fields = {"equals_hidden": not error, "true_error": rough(error)}
    if not error:
        return fields, "its canonical form equals the result exactly", Status.DONE
    if error == math.inf:
        return (
            fields,
            f"DIFFERS: its canonical form has {len(hidden.canonical().heads)} heads",
            Status.NEGATIVE,
        )
    if result.guarantee == "estimated":
        return fields, f"true error {rough(error)}", Status.DONE
    if error <= result.error:
        return fields, f"true error {rough(error)}, inside the bound", Status.DONE
    return fields, f"DIFFERS: true error {rough(error)}, outside the guarantee", Status.NEGATIVE


def _in_decimals(result: Recovery[Attention]) -> str:
    """Unlike the model's own text, this knows the error: 1/4 may be inexact, and 3e-17 may be noise."""
    from exactattn.models import display
    from exactattn.numbers.printing import approximation

    model = result.model
    if display.too_large(model.heads, model.dim):
        return str(model)

    def short(row: Any) -> list[str]:
        return ["≈0" if abs(x) <= result.error else approximation(x, _SHOWN_DIGITS) for x in row]

    heads: list[Any] = [
        SimpleNamespace(W=[short(row) for row in h.W], v=short(h.v), b=short(h.b), _has_bias=h._has_bias)
        for h in model.heads
    ]
    return display.text(heads, model.dim, model.base, short([model.constant])[0] if model.constant else None)
