import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from exactattn import parity, plots


@pytest.fixture(scope="module")
def run():
    return parity.train(parity.Task(12, [9, 2, 5, 11]))


@pytest.mark.parametrize("draw", [plots.learning_curve, plots.step_changes, plots.value_signal])
def test_the_legend_lies_above_all_the_data(run, draw):
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    ax = draw(run, ax=figure.subplots())
    FigureCanvasAgg(figure).draw()
    heights = [*(bar.get_height() for bar in ax.patches), *(np.max(line.get_ydata()) for line in ax.lines)]
    assert ax.transData.transform((1, max(heights)))[1] < ax.get_legend().get_window_extent().y0
