"""Upper bounds on a box of softmax queries.

Both objectives are F(y) = Σ_{i<j} r_i r_j g((d_i − d_j)·y), with r = softmax(Cy) and y in the unit ball:

    local variance:   C = A,        D = M,      g(u) = u²
    Hellinger:        C = (A+B)/2,  D = B − A,  g(u) = 4 sinh²(u/4),  and H² = 1 − (1+F)^(−1/2).

No term cancels another, however close the models are. To show F ≤ U near a centre c, let δ = y − c and
Z(δ) = Σ r_i exp(c̃_i·δ), with r taken at c and the rows c̃_i centred at their mean under r. Then Z ≥ 1, and

    (F − U)·Z² = Σ_{i<j} r_i r_j exp((c̃_i + c̃_j)·δ)·(g − 2U) − U Σ_i r_i² exp(2c̃_i·δ).

The right side has no quotient, so its Taylor polynomial of degree two has a cheap and small remainder.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement

from flint import arb, arb_mat

from exactattn.discrimination.pair import arb_softmax

INFINITY = arb("inf")


class PairSum:
    """F on boxes. Use it inside `workprec`."""

    def __init__(self, C: arb_mat, D: arb_mat, hellinger: bool) -> None:
        self._C, self._hellinger = C, hellinger
        n, self._dim = C.nrows(), C.ncols()
        self._pairs = [*combinations(range(n), 2), *((i, i) for i in range(n))]
        self._adder = arb_mat([[(k == i) + (k == j) for k in range(n)] for i, j in self._pairs])
        self._gaps = arb_mat([[(k == i) - (k == j) for k in range(n)] for i, j in self._pairs]) * D
        self._gap_rows = self._gaps.tolist()
        self._gap_sizes = _absolute(self._gaps)
        self._sums = self._adder * C
        self._twos = arb_mat([[2]] * len(self._pairs))
        self._corners = list(combinations_with_replacement(range(self._dim), 2))
        # The Hessian needs Σ weight·(a product of two coordinates) for three kinds of product; with the
        # rows uncentred they are the same in every box, and one matrix product gives all entries.
        rows = list(zip(self._sums.tolist(), self._gap_rows))
        self._products = arb_mat(
            [[s[a] * s[b] for a, b in self._corners] for s, _ in rows]
            + [[s[a] * d[b] + d[a] * s[b] for a, b in self._corners] for s, d in rows]
            + [[d[a] * d[b] for a, b in self._corners] for _, d in rows]
        )
        self._directions = arb_mat([s for s, _ in rows] + [d for _, d in rows])

    def bound(self, centre: Sequence[arb], half: Sequence[arb], level: arb) -> tuple[arb, arb]:
        """F at the centre, and an exact upper bound on F over the box's part of the unit ball.

        The bound is tightest, and never much below `level`, where F is close to `level`.
        """
        dim = self._dim
        point, widths = arb_mat(dim, 1, centre), arb_mat(dim, 1, half)
        r = arb_softmax((self._C * point).entries())
        mean = arb_mat(1, len(r), r) * self._C
        reaches = (_absolute(self._sums - self._twos * mean) * widths).entries()
        gaps, moves = (self._gaps * point).entries(), (self._gap_sizes * widths).entries()
        value, remainder, widest = arb(0), arb(0), arb(0)
        values, slopes, bends = [], [], []
        for (i, j), u, sigma, kappa in zip(self._pairs, gaps, reaches, moves):
            weight, growth = r[i] * r[j], sigma.exp()
            if i == j:
                values.append(-level * weight)
                slopes.append(arb(0))
                bends.append(arb(0))
                remainder += level * weight * growth * sigma * sigma * sigma
                continue
            far = abs(u) + kappa
            widest = widest.max(far)
            g, g1, g2 = self._derivatives(u)
            value += weight * g
            g -= 2 * level
            values.append(weight * g)
            slopes.append(weight * g1)
            bends.append(weight * g2)
            _, far1, far2 = self._derivatives(far)
            third = kappa * kappa * kappa * far1 / 4 if self._hellinger else 0
            mixed = (abs(g) + kappa * far1) * sigma + 3 * kappa * far1
            remainder += weight * growth * ((mixed * sigma + 3 * kappa * kappa * far2) * sigma + third)
        excess = self._taylor_maximum(values, slopes, bends, mean.entries(), centre, half) + remainder / 6
        # Σ_{i<j} r_i r_j g is greatest with half the weight at each extreme, where it is at most this.
        crude = self._derivatives(widest)[0] / 4
        bounds = [b.upper() for b in (level + excess.max(arb(0)), crude) if b.is_finite()]
        return value, min(bounds, default=INFINITY)

    def _derivatives(self, u: arb) -> tuple[arb, arb, arb | int]:
        if not self._hellinger:
            return u * u, 2 * u, 2
        sinh, cosh = (u / 4).sinh_cosh()
        square = sinh * sinh
        return 4 * square, 2 * sinh * cosh, square + 0.5

    def _taylor_maximum(
        self,
        values: list[arb],
        slopes: list[arb],
        bends: list[arb],
        mean: list[arb],
        centre: Sequence[arb],
        half: Sequence[arb],
    ) -> arb:
        """Bound the quadratic Taylor polynomial on the box's part of the ball."""
        constant = sum(values, arb(0))
        raw = (arb_mat([values + slopes]) * self._directions).entries()
        second = (arb_mat([values + slopes + bends]) * self._products).entries()
        shift = [2 * m for m in mean]  # centring multiplies the function by exp(−shift·δ)
        gradient = [x - constant * m for x, m in zip(raw, shift)]
        curvature = [arb(0)] * self._dim
        for (a, b), entry in zip(self._corners, second):
            entry -= shift[a] * raw[b] + shift[b] * gradient[a]
            if a == b:
                curvature[a] += entry / 2
            else:  # |δ_a δ_b| ≤ (δ_a² h_b/h_a + δ_b² h_a/h_b)/2
                size, ratio = abs(entry) / 2, half[b] / half[a]
                curvature[a] += size * ratio
                curvature[b] += size / ratio
        best = constant + sum(map(_parabola_maximum, gradient, curvature, half))
        radial = sum((x * c for x, c in zip(gradient, centre)), arb(0))
        if best > 0 and radial > 0:
            # Adding λ(1 − ‖y‖²) ≥ 0 cancels the outward slope that remains at a maximum on the sphere.
            norm = sum((c * c for c in centre), arb(0))
            multiplier = (radial / (2 * norm)).mid()
            tilted = [x - 2 * multiplier * c for x, c in zip(gradient, centre)]
            flatter = [c - multiplier for c in curvature]
            best = best.min(
                constant + multiplier * (1 - norm) + sum(map(_parabola_maximum, tilted, flatter, half))
            )
        return best


def _parabola_maximum(slope: arb, curvature: arb, half: arb) -> arb:
    """An upper bound on slope·δ + curvature·δ² for |δ| ≤ half."""
    slope, curvature = abs(slope).upper(), curvature.upper()
    if slope >= -2 * curvature * half:
        return (slope + curvature * half) * half
    return slope * slope / (-4 * curvature)


def _absolute(matrix: arb_mat) -> arb_mat:
    return arb_mat(matrix.nrows(), matrix.ncols(), [abs(entry) for entry in matrix.entries()])
