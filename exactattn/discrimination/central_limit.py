"""Error probabilities from the central limit theorem, with its error bound.

Under q, the Bayes risk of a prior π is the mean of min(π·e^L, 1 − π), where L sums m log-ratios ℓ. That
function has slope at most 1 − π, and the Wasserstein distance from L to the normal law with its mean and
variance is at most E|ℓ − Eℓ|³ / Var ℓ (Goldstein, arXiv:0906.5145: the constant is at most 1).
So the bound shrinks with the log-ratios, and stays useful for errors next to 1/2, where Fourier's is not.
"""

from flint import arb

from exactattn.discrimination.pair import Pair
from exactattn.numbers import workprec


class NormalApproximation:
    """For two different distributions with the same support."""

    def __init__(self, pair: Pair, bits: int) -> None:
        self.bits = bits
        shares = pair.shares(bits)
        with workprec(bits):
            self._mean = sum((share.q * share.log_ratio for share in shares), arb(0))
            spreads = [(share.q, abs(share.log_ratio - self._mean)) for share in shares]
            self._variance = sum((mass * x * x for mass, x in spreads), arb(0))
            self._distance = sum((mass * x * x * x for mass, x in spreads), arb(0)) / self._variance

    def least_error(self, samples: int) -> tuple[arb, arb]:
        """Bounds on the least achievable larger error; not finite if the variance is too small to enclose."""
        with workprec(self.bits):
            # A normal L is the log-ratio of two normal laws, the first with total mass `mass` in place of 1.
            normal = (samples * self._variance / 8).sqrt().erfc() / 2
            mass = (samples * (self._mean + self._variance / 2)).exp()
            low = mass.min(arb(1)) * normal - self._distance / 2
            # The risk is at most π, so the least favourable prior has 1 − π ≤ 1 − low.
            return low, mass.max(arb(1)) * normal + (1 - low.max(arb(0))) * self._distance
