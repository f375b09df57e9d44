"""The picture of attention entropy in language models. It shows estimates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from exactattn.plots._style import COLOURS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactattn.attention_entropy.contrasts import Contrast


def entropy_contrasts(contrasts: Sequence[Contrast], *, ax: Axes | None = None) -> Axes:
    """Each contrast's change with its bootstrap interval, over the changes of its single heads."""
    ax = axes(ax)
    for row, contrast in enumerate(contrasts):
        if contrast.by_head is not None:
            heads = contrast.by_head.mean.ravel()
            spread = row + np.linspace(-0.3, 0.3, len(heads))
            ax.plot(heads, spread, ".", color=COLOURS[5], markersize=3, label=None if row else "one head")
        mean, low, high = contrast.change
        ax.plot([low, high], [row, row], "|-", color=COLOURS[1])
        ax.plot(mean, row, "o", color=COLOURS[1], markersize=3, label=None if row else "mean, 95% interval")
    ax.axvline(0, color="grey", linewidth=0.8)
    ax.locator_params(axis="x", nbins=5)
    ax.set_yticks(range(len(contrasts)), [f"{contrast.name}, {contrast.reduce}" for contrast in contrasts])
    ax.set(xlabel="change in normalized entropy", ylabel="contrast", ylim=(len(contrasts) - 0.5, -0.5))
    ax.legend(fontsize="small")
    return ax
