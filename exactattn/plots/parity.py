"""Pictures of parity training and of the gap. All show estimates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactattn._limits import whole
from exactattn.parity.backprop import float_weights, forward
from exactattn.plots._style import COLOURS, axes
from exactattn.plots.attention import attention_weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactattn.parity import Run
    from exactattn.studies.parity_gap import Gap

__all__ = [
    "learned_attention",
    "learning_curve",
    "samples_against_size",
    "step_changes",
    "value_signal",
]

_LEARNERS = {
    "cot": ("network, with chain of thought", "o"),
    "direct": ("network, without", "s"),
    "elimination": ("Gaussian elimination, without", "D"),
}
_AVERAGED_INPUTS = 16


def learning_curve(run: Run, *, ax: Axes | None = None) -> Axes:
    """Accuracy, attention on the secret and normalized entropy, against the samples drawn."""
    ax = axes(ax)
    samples = [point.samples for point in run.history]
    curves = {"accuracy": "accuracy", "focus": "attention on the secret", "entropy": "normalized entropy"}
    for (field, label), colour, style in zip(curves.items(), COLOURS, ("o-", "s--", "^:")):
        values = [getattr(point, field) for point in run.history]
        ax.plot(samples, values, style, color=colour, label=label, markersize=4)
    if run.method == "three-steps":
        ax.set_xticks(samples)
    ax.set(xlabel="training samples", ylabel="mean over fresh inputs", ylim=(-0.03, 1.03))
    ax.set_yticks(np.linspace(0, 1, 6))
    _legend_above_the_data(ax, columns=2)
    return ax


def step_changes(run: Run, *, ax: Axes | None = None) -> Axes:
    """How far each of the three tables moves between checkpoints: in each update, for "three-steps"."""
    ax = axes(ax)
    changes = np.array([point.changes for point in run.history[1:]])
    places = np.arange(1, len(changes) + 1)
    moved = changes[changes > 0]
    floor = max(moved.min() / 10, moved.max() * 1e-8) if moved.size else 1.0
    for index, label in enumerate(("A (scores)", "U (query)", "V (values)")):
        shifted = places + (index - 1) / 4
        ax.bar(shifted, changes[:, index], 1 / 4, color=COLOURS[index], label=label)
        for place, change in zip(shifted, changes[:, index]):
            if change <= floor and run.method == "three-steps":
                ax.text(place, floor, "≈0" if change else "0", ha="center", va="bottom")
    ax.locator_params(axis="x", integer=True)
    ax.set(ylim=(floor, 1.5 * max(changes.max(), floor)), yscale="log", ylabel="largest change of an entry")
    ax.set_xlabel("gradient update" if run.method == "three-steps" else "checkpoint")
    _legend_above_the_data(ax, columns=3)
    return ax


def value_signal(run: Run, *, stage: int = 1, ax: Axes | None = None) -> Axes:
    """How strongly V tells a 1 from a 0 at each input position, in `run.networks[stage]`.

    That is the difference between the values of the two tokens, as a root mean square over the neurons.
    """
    stage = whole(stage, "stage", most=len(run.networks) - 1)
    values = run.networks[stage].value_weights[: 2 * run.task.bits]
    strength = np.sqrt(((values[1::2] - values[::2]) ** 2).mean(axis=1))
    positions = np.arange(1, run.task.bits + 1)
    secret = np.isin(positions, run.task.secret)
    ax = axes(ax)
    ax.bar(positions[secret], strength[secret], color=COLOURS[1], label="secret")
    ax.bar(positions[~secret], strength[~secret], color=COLOURS[5], label="other")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="input position", ylabel="effect of the bit through V (r.m.s.)")
    _legend_above_the_data(ax, columns=2)
    return ax


def learned_attention(run: Run, *, stage: int | None = None, ax: Axes | None = None) -> Axes:
    """Each step's mean attention in `run.networks[stage]`, by default the last. Rings mark the secret."""
    task, last = run.task, len(run.networks) - 1
    network = run.networks[last if stage is None else whole(stage, "stage", most=last)]
    by_token = forward(float_weights(network), task.sample(_AVERAGED_INPUTS)).attention
    rows = by_token.reshape(_AVERAGED_INPUTS, task.steps, -1, 2).sum(axis=3).mean(axis=0)
    ax = attention_weights([row[: task.bits + 1 + step] for step, row in enumerate(rows)], ax=ax)
    if not ax.texts:  # Rings would hide the values that a small map writes out.
        steps = range(1, task.steps + 1) if task.cot else [1] * len(task.secret)
        ax.scatter(task.secret, steps, s=30, facecolors="none", edgecolors=COLOURS[1])
    ax.set(xlabel="position", ylabel="step of the chain" if task.cot else "answer")
    return ax


def samples_against_size(gap: Gap, *, ax: Axes | None = None) -> Axes:
    """Every trial of `measure_gap`, with medians joined. Triangles are runs that spent the budget."""
    ax = axes(ax)
    for (learner, (label, marker)), colour in zip(_LEARNERS.items(), COLOURS):
        medians = [gap.median(size, learner) or np.nan for size in gap.sizes]
        ax.plot(gap.sizes, medians, marker=marker, color=colour, label=label)
        for size in gap.sizes:
            trials = gap.select(size, learner)
            for trial, shift in zip(trials, np.linspace(-0.2, 0.2, len(trials) + 2)[1:]):
                height, mark = (trial.samples, ".") if trial.solved else (gap.budget, "^")
                ax.plot(size + shift, height, mark, color=colour, markersize=8, fillstyle="none")
    ax.axhline(gap.budget, color="grey", linestyle=":", label="budget (△: not solved within it)")
    ax.set(xlabel=f"secret size k, among {gap.bits} bits", ylabel="samples needed", yscale="log")
    ax.set_xticks(gap.sizes)
    ax.legend(fontsize="small", loc="lower right", bbox_to_anchor=(1, 0.1))  # just above elimination
    return ax


def _legend_above_the_data(ax: Axes, columns: int) -> None:
    """Makes room for the legend inside the axes, since a caller may put a title above them."""
    scale = ax.yaxis.get_transform()
    bottom, top = scale.transform(np.array(ax.get_ylim()))
    rows = -(-len(ax.get_legend_handles_labels()[1]) // columns)
    ax.set_ylim(top=scale.inverted().transform(np.array([top + (top - bottom) * (0.06 + 0.1 * rows)]))[0])
    ax.legend(fontsize="small", ncols=columns, loc="upper center", columnspacing=1)
