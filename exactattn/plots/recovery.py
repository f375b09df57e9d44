"""Pictures of a recovery: the response and its poles, the queries, and the heads found."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactattn._limits import describe, whole
from exactattn.arrays import inner
from exactattn.errors import InputError
from exactattn.models.attention import Attention
from exactattn.models.distance import _best_pairing
from exactattn.models.equivalence import check_comparable
from exactattn.models.floating import float_array
from exactattn.numbers import vector
from exactattn.plots._style import COLOURS, axes
from exactattn.recovery.interpolate.plan import Schedule
from exactattn.recovery.interpolate.probes import Role
from exactattn.recovery.result import Recovery

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["query_schedule", "recovered_heads", "response_curve"]

Floats = NDArray[np.float64]
Tile = NDArray[Any]  # a head's W, v and b side by side, exact if it is small enough to be written out
_MOST_SAMPLES = 1000
_LARGEST_LOGIT = 200
_POINTS_A_BRANCH = 400
_MOST_QUERIES_DRAWN = 400
_MOST_ROWS_WRITTEN, _MOST_COLUMNS_WRITTEN = 6, 16
_MOST_HEADS_LABELLED = 24
_ROLES = {
    Role.CELL: "$(u_i, q_j)$",
    Role.ROW_BRIDGE: "bridge in $u$",
    Role.COLUMN_BRIDGE: "bridge in $q$",
    Role.CHECK: "rank check",
}
_BASELINE = "$[q]$ alone"
_CONFIRMING = "confirming"


def response_curve(
    model: Attention, u: Any, q: Any, *, ax: Axes | None = None, samples: int | None = None
) -> Axes:
    """R(m) = F([q + u, q × m]) − F([q]) = Σ c_h r_h / (m + r_h), continued to all real m.

    Dashed lines mark the poles −r_h, and dots the `samples` values that a decoder asks for: 2H by default.
    Heads with the same logit along (u, q) share a pole, which is absent if their values cancel.
    """
    _require_model(model, "model")
    count = max(2, 2 * len(model.canonical().heads)) if samples is None else samples
    asked = np.arange(1, whole(count, "samples", least=1, most=_MOST_SAMPLES) + 1)
    c, r = _poles(model, u, q)

    def response(m: Any) -> Any:
        with np.errstate(all="ignore"):
            return (c * r / (m[:, None] + r)).sum(axis=1)

    ax = axes(ax)
    left, right = -1.3 * r.max(initial=1) - 1, len(asked) + 1
    ends = [left, *sorted(-r), right]
    for number, (start, stop) in enumerate(pairwise(ends)):
        # Points crowd towards the ends, where the curve is steep and the axis may be logarithmic.
        share = 1 / (1 + np.exp(-np.linspace(-16, 16, _POINTS_A_BRANCH)))
        m = np.sinh(math.asinh(start) + share * (math.asinh(stop) - math.asinh(start)))
        ax.plot(m, response(m), color=COLOURS[0], label=None if number else "$R(m)$")
    for number, ratio in enumerate(r):
        ax.axvline(-ratio, color=COLOURS[1], linestyle="--", label=None if number else "poles $-r_h$")
    ax.plot(asked, response(asked), "o", color=COLOURS[6], markersize=4, label="samples")
    ax.axhline(0, color="grey", linewidth=0.5)
    if -left > 10 * right:
        ax.set_xscale("symlog", linthresh=right)
        decades = range(1, math.ceil(math.log10(-left)))
        ticks = {-(10.0**k): f"$-10^{{{k}}}$" for k in decades[:: -(-len(decades) // 6)] if 10**k >= right}
        ticks |= {0: "0", len(asked): str(len(asked))}
        ax.set_xticks(list(ticks), list(ticks.values()))
    reach = 4 * np.abs(c).sum() or 1
    ax.set(xlim=(left, right), ylim=(-reach, reach), xlabel="$m$, copies of $q$", ylabel="response $R(m)$")
    ax.legend(loc="upper right")
    return ax


def _poles(model: Attention, u: Any, q: Any) -> tuple[Floats, Floats]:
    """The values c and the ratios r. Logits are compared exactly, and rounded only afterwards."""
    step, query = vector(u, "u"), vector(q, "q")
    if not len(step) == len(query) == model.dim:
        raise InputError(f"u and q need {model.dim} entries each, and have {len(step)} and {len(query)}")
    merged: dict[Fraction, Fraction] = {}
    for head in model.heads:
        logit = inner(step, [inner(row, query) + bias for row, bias in zip(head.W, head.b)])
        merged[logit] = merged.get(logit, Fraction(0)) + inner(step, head.v)
    merged = {logit: value for logit, value in merged.items() if value}
    log_base = 1 if isinstance(model.base, str) else math.log(model.base)
    logits = float_array(list(merged), np.float64) * log_base
    if np.abs(logits).max(initial=0) > _LARGEST_LOGIT:
        raise InputError(f"a pole lies beyond e^±{_LARGEST_LOGIT}, too far to draw; take a shorter u")
    return float_array(list(merged.values()), np.float64), np.exp(logits)


def query_schedule(plan: Schedule, *, ax: Axes | None = None) -> Axes:
    """The length of each query of an `exactattn.schedule`, in order and coloured by its purpose.

    Past 400 queries, each run of probes with one q is drawn as a block as high as its longest query.
    """
    from matplotlib.ticker import MaxNLocator

    if not isinstance(plan, Schedule):
        raise InputError(f"plan must come from exactattn.schedule, not {describe(plan)}")
    detailed = len(plan) <= _MOST_QUERIES_DRAWN
    bars: dict[str, list[tuple[int, int, int]]] = {label: [] for label in (*_ROLES.values(), _BASELINE)}
    start = 1
    for batch in plan._batches():
        lengths = list(range(2, batch.samples + 2)) * len(batch.us)
        probes = [(1, length) for length in lengths] if detailed else [(len(lengths), batch.samples + 1)]
        for label, blocks in ((_BASELINE, [(1, 1)] * batch.asks_baseline), (_ROLES[batch.role], probes)):
            for width, length in blocks:
                bars[label] += [(start, width, length)] if width else []
                start += width
    bars[_CONFIRMING] = [(start + k, 1, len(tokens)) for k, tokens in enumerate(plan._confirming_inputs())]
    ax = axes(ax)
    for (label, blocks_drawn), colour in zip(bars.items(), (*COLOURS[: len(_ROLES)], COLOURS[6], COLOURS[4])):
        if blocks_drawn:
            starts, widths, heights = np.array(blocks_drawn).T
            ax.bar(
                starts - 0.5, heights, widths, align="edge", color=colour, label=f"{label}: {widths.sum():,}"
            )
    ax.set(xlabel="query", ylabel="tokens", xlim=(0.5, len(plan) + 0.5), ylim=(0, 1.4 * plan.max_length))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=1))
    ax.legend(
        loc="upper center",
        ncols=4 if len(ax.containers) <= 4 else 3,
        fontsize="small",
        columnspacing=1,
        handlelength=1,
    )
    return ax


def recovered_heads(
    found: Attention | Recovery[Attention], true: Attention | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each head's W, v and any bias b as a heat map, with the true heads above if they are given.

    Both models are put in canonical form, and heads are paired so that the largest error is least. A head
    without a partner leaves a blank. Small maps show their values, with ≈ before a rounded one.
    """
    models = {"recovered": _require_model(found.model if isinstance(found, Recovery) else found, "found")}
    if true is not None:
        check_comparable(_require_model(true, "true"), models["recovered"])
        models = {"true": true, **models}
    forms = [model.canonical() for model in models.values()]
    biased = any(any(head.b) for form in forms for head in form.heads)
    rows = _paired([_tiles(form, biased) for form in forms])
    dim, count = forms[0].dim, len(rows[0])
    gap = max(1, dim // 8)
    height, width = dim + gap, dim + 1 + biased + gap
    entries = np.full((len(rows) * height - gap, max(count, 1) * width - gap), np.nan, dtype=object)
    for (i, row), h in product(enumerate(rows), range(count)):
        if (tile := row[h]) is not None:
            entries[i * height : i * height + dim, h * width : (h + 1) * width - gap] = tile
    table = float_array(entries, np.float64)

    ax = axes(ax)
    reach = float(np.abs(np.nan_to_num(table)).max()) or 1
    image = ax.imshow(table, cmap="PuOr", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    ax.set_facecolor("0.85")
    if table.shape[1] <= _MOST_COLUMNS_WRITTEN and dim <= _MOST_ROWS_WRITTEN:
        for (y, x), entry in np.ndenumerate(table):
            if not math.isnan(entry):
                shown = _written(entries.item(y, x), negligible=reach * 1e-4)
                ink = "white" if abs(entry) > 0.6 * reach else "black"
                ax.text(x, y, shown, ha="center", va="center", color=ink, fontsize="x-small")
    for h in range(count):
        ax.axvline(h * width + dim - 0.5, color="black", linewidth=0.6)
    labelled = range(0, count, -(-count // _MOST_HEADS_LABELLED) or 1)
    ax.set_xticks([h * width + (width - gap - 1) / 2 for h in labelled], [str(h + 1) for h in labelled])
    ax.set_yticks([i * height + (dim - 1) / 2 for i in range(len(rows))], list(models))
    parts = "W | v, b" if biased else "W | v"
    ax.set(xlabel=f"head, as {parts}" if count else "no heads")
    ax.figure.colorbar(image, ax=ax, label="entry")
    return ax


def _written(entry: Fraction | float, negligible: float) -> str:
    if isinstance(entry, Fraction) and max(abs(entry.numerator), entry.denominator) < 100:
        return str(entry)
    return "≈0" if abs(float(entry)) < negligible else f"≈{float(entry):.2g}"


def _tiles(model: Attention, biased: bool) -> list[Tile]:
    if model.dim > _MOST_ROWS_WRITTEN:
        W, v = model.to_numpy()
        return [
            np.column_stack([W[h], v[h], *[float_array(head.b, np.float64)] * biased])
            for h, head in enumerate(model.heads)
        ]
    return [
        np.array([[*row, v, *[b] * biased] for row, v, b in zip(head.W, head.v, head.b)], dtype=object)
        for head in model.heads
    ]


def _paired(rows: list[list[Tile]]) -> list[list[Tile | None]]:
    """The rows at one length, with the last reordered to match the first."""
    size = max(map(len, rows))
    padded: list[list[Tile | None]] = [[*row, *[None] * (size - len(row))] for row in rows]
    if len(padded) == 2:
        gaps = {
            (i, j): 0 if a is None or b is None else np.abs(a - b).max()
            for (i, a), (j, b) in product(*map(enumerate, padded))
        }
        padded[1] = [padded[1][j] for _, j in sorted(_best_pairing(gaps, size))]
    return padded


def _require_model(model: Any, name: str) -> Attention:
    if not isinstance(model, Attention):
        raise InputError(f"{name} must be an Attention model, not {describe(model)}")
    model._require_rational("a plot")
    return model
