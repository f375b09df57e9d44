"""Recovery error against noise and digits, and digits against head separation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from exactattn.plots._style import COLOURS, axes
from exactattn.studies.stability import Measurement, decades

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactattn.studies.conditioning import PrecisionReport

# The two curves often coincide, so the thin one is drawn inside the wide one.
_BOUND: dict[str, Any] = {"color": COLOURS[4], "linewidth": 4, "marker": "s", "markersize": 8}
_TRUTH: dict[str, Any] = {"color": COLOURS[0], "linewidth": 1, "marker": "o", "markersize": 3.5}


def error_against_noise(rows: Sequence[Measurement], *, ax: Axes | None = None) -> Axes:
    """The rows of `studies.error_against_noise`, on logarithmic axes."""
    ax = _errors(rows, decades, ax)
    ax.set_xlabel("bound τ on each answer's error")
    _in_powers_of_ten(ax.xaxis)
    return ax


def error_against_digits(rows: Sequence[Measurement], *, ax: Axes | None = None) -> Axes:
    """The rows of `studies.error_against_digits`."""
    ax = _errors(rows, float, ax)
    ax.set_xlabel("significant digits in each answer")
    ax.locator_params(axis="x", integer=True)
    return ax


def digits_against_separation(reports: Sequence[PrecisionReport], *, ax: Axes | None = None) -> Axes:
    """The reports of `studies.digits_against_separation`."""
    ax = axes(ax)
    gaps = [decades(report.separation) for report in reports]
    ax.plot(gaps, [report.digits for report in reports], label="for the rigorous bound", **_BOUND)
    ax.plot(gaps, [report.observed_digits for report in reports], label="for the true error", **_TRUTH)
    ax.axhline(16, color="grey", linewidth=1, linestyle=":", label="binary64")
    ax.set(xlabel="separation δ of the two heads", ylabel="digits needed", ylim=(0, None))
    _in_powers_of_ten(ax.xaxis)
    ax.legend()
    return ax


def _errors(rows: Sequence[Measurement], position: Callable[[Any], float], ax: Axes | None) -> Axes:
    """Plots logarithms on linear axes, since these errors can lie below the range of floats."""
    ax = axes(ax)
    for field, style, label in (("bound", _BOUND, "rigorous bound"), ("error", _TRUTH, "true error")):
        shown = [row for row in rows if getattr(row, field)]
        heights = [decades(getattr(row, field)) for row in shown]
        ax.plot([position(row.level) for row in shown], heights, label=label, **style)
    if refused := [position(row.level) for row in rows if row.bound is None]:
        on_top = ax.get_xaxis_transform()
        ax.plot(refused, [0.97] * len(refused), "x", color=COLOURS[6], transform=on_top, label="refused")
    ax.set_ylabel("largest entry error")
    _in_powers_of_ten(ax.yaxis)
    ax.legend()
    return ax


def _in_powers_of_ten(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True)
    axis.set_major_formatter(lambda exponent, _: f"$10^{{{exponent:g}}}$")
