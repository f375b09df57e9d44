"""Drawing directions until a model passes its held-out queries."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from exactattn._options import option
from exactattn.errors import RecoveryError
from exactattn.recovery.isolate.black_box import Array, BlackBox, Mismatch, Overflow, Setback
from exactattn.recovery.isolate.estimate import Estimate
from exactattn.recovery.isolate.faint import cancellation_level, rule_out_faint_heads
from exactattn.recovery.isolate.held_out import UNEXPLAINED, HeldOut
from exactattn.recovery.isolate.polish import MAX_POLISHED_PARAMETERS, Fit, polish
from exactattn.recovery.isolate.reading import locate, read_heads
from exactattn.recovery.isolate.search import MAX_SEARCHED_PARAMETERS, logit_scale, search
from exactattn.recovery.isolate.values import read_total
from exactattn.recovery.problem import Problem

_MOST_ATTEMPTS = 12
_MOST_MISMATCHES = 3
_POLISHED_SLACK = 60  # roundings by which a fitted model may miss a held-out answer
_WORST_MISFIT = 5  # and by which it may miss the answers that it was fitted to, on average
_WORST_ERROR = 1e-2  # relative to the largest parameter
_BLURRED = "some heads are too faint or too close together for this precision and noise"


@dataclass
class Attempts:
    box: BlackBox
    problem: Problem
    rng: np.random.Generator
    count: int = 0

    def run(self) -> tuple[Estimate, float]:
        setbacks: list[Setback] = []
        try:
            constant, total = read_total(self.box, self.box.reach)
        except Overflow as overflow:  # this rules out isolation, but not a search on short tokens
            setbacks.append(overflow)
            constant, total = read_total(self.box, min(self.box.reach, 2**-6))
        if not self.problem.biases:
            if abs(constant) > self.box.noise:
                advice = self.problem.bias_advice
                raise RecoveryError(f"a zero token gives {constant:.3g}, so the oracle has biases{advice}")
            constant = 0.0
        while self.box.dim > 1 and not _hopeless(setbacks):
            self.count += 1
            try:
                return self._by_isolation(constant, total)
            except Setback as setback:
                setbacks.append(setback)
        with suppress(Overflow):
            if level := cancellation_level(self.box, constant, self.rng):
                self.count += 1
                return Estimate.empty(self.box.dim, constant), level
        if self.box.dim * (self.box.dim + 2) <= MAX_SEARCHED_PARAMETERS:
            self.count += 1
            try:
                return self._by_search(constant, total)
            except Setback as setback:
                setbacks = setbacks or [setback]
        cause = Counter(map(str, setbacks)).most_common(1)[0][0]
        if self.box.precision == "float64" and self.box.fits_float32:
            cause = "every answer fits in float32; if the oracle computes in that, pass " + option(
                "precision", '"float32"'
            )
        raise RecoveryError(f"no model was found: {cause}")

    def _by_isolation(self, constant: float, total: Array) -> tuple[Estimate, float]:
        box, rng = self.box, self.rng
        # Heads that nearly cancel leave only a narrow spike, which a finer first grid may hit.
        cells = min(2 ** (self.count + 1), 128)
        layout = locate(box, constant, total, self.problem.heads, self.problem.biases, cells, rng)
        model = read_heads(layout, self.problem, rng)
        scale = float(np.sqrt(np.mean(layout.anchor.query**2)))
        if (
            layout.heads
            and model.right is None
            and model.left.size + model.values.size <= MAX_POLISHED_PARAMETERS
        ):
            return self._judged(polish(box, model, scale, self.problem.biases, rng), scale, box.reach)
        held_out = HeldOut(box, model, scale, self.problem.biases, rng)
        held_out.demand(max(layout.accuracy, _POLISHED_SLACK * box.epsilon))
        return self._accepted(model, held_out.entry_error(), scale, box.reach)

    def _by_search(self, constant: float, total: Array) -> tuple[Estimate, float]:
        box, dim = self.box, self.box.dim
        scale, largest = logit_scale(box, constant, total, self.rng)
        # The empty model and plain averaging need no search.
        count = int(self.problem.heads > 0 and np.abs(total).max() > 4 * box.noise / box.reach)
        plain = Estimate(
            np.zeros((count, dim, dim)), None, total[None][:count], np.zeros((count, dim)), constant
        )
        try:
            spreads = np.full(count, box.noise / box.reach)
            return self._judged(Fit(plain, 1, spreads, spreads, box.noise / box.reach), scale, largest)
        except Mismatch:
            fit = search(box, constant, scale, self.problem.heads, self.problem.biases, self.rng)
        if fit is None:
            raise Setback(
                "in dimension 1 no head can be isolated, and no fit of up to four heads was found; "
                f"check {option('max_heads')} and biases, "
                'or use method "interpolate" on answers with more digits'
            )
        return self._judged(fit, scale, min(largest, 8 * scale))

    def _judged(self, fit: Fit, query_scale: float, reach: float) -> tuple[Estimate, float]:
        box, model = self.box, fit.model
        if not fit.misfit < _WORST_MISFIT:
            raise Mismatch(UNEXPLAINED)
        if not fit.separates_heads:
            raise Mismatch(_BLURRED)
        held_out = HeldOut(box, model, query_scale, self.problem.biases, self.rng, reach)
        held_out.demand(
            _POLISHED_SLACK * box.epsilon,
            _WORST_MISFIT * fit.spread,
            _WORST_MISFIT * fit.value_spreads.max(initial=0),
        )
        error = 3 * fit.spread * max(min(held_out.misfit(), _WORST_MISFIT), fit.misfit)
        return self._accepted(model, error, query_scale, reach)

    def _accepted(
        self, model: Estimate, error: float, query_scale: float, reach: float
    ) -> tuple[Estimate, float]:
        parts = (model.left, model.values, model.biases, model.constant)
        largest = max(float(np.abs(part).max(initial=0)) for part in parts)
        if len(model.values) and not error <= _WORST_ERROR * largest:
            raise Mismatch(f"the answers fix the parameters only to about {error:.1g}: {_BLURRED}")
        if 0 < len(model.values) < self.problem.heads:
            error = max(error, rule_out_faint_heads(self.box, model, query_scale, reach, self.rng))
        # The oracle holds its parameters in its own format, so none is known better than that.
        return model, max(error, self.box.unit_roundoff * largest)


def _hopeless(setbacks: list[Setback]) -> bool:
    kinds = Counter(map(type, setbacks))
    return len(setbacks) >= _MOST_ATTEMPTS or kinds[Mismatch] >= _MOST_MISMATCHES or kinds[Overflow] > 0
