"""The fast decoder's bound must hold whatever roots it is given, and however the answers err."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb

from exactattn.algebra.blocks import block
from exactattn.numbers import to_fmpq, workprec
from exactattn.numbers.convert import midpoint
from exactattn.recovery.interpolate.fast_decoder import _enclose
from exactattn.recovery.interpolate.pole_guesses import guess_roots

BITS = 1200


def ball(value):
    return arb(to_fmpq(value))


def draw_poles(draws, heads):
    """Pairs (r, c) by rising r: crowded or spread out, tiny or huge, and with values of unlike sizes."""
    centre, spread = draws.choice((0, 0, -20, 20)), draws.choice((1e-6, 1, 8))
    ratios = sorted(F(math.exp(draws.gauss(centre, spread))) for _ in range(heads))
    return [(r, F(draws.gauss(0, 1)) * F(2) ** draws.choice((0, 0, -60, 60))) for r in ratios]


def samples(poles, error=F(0), shift=F(0)):
    """Balls with the shifted truth on their edges. Alternating signs are the worst."""
    return [
        ball(sum(c * r / (m + r) for r, c in poles) + shift + error * (-1) ** m) + arb(0, ball(error))
        for m in range(1, 2 * len(poles) + 1)
    ]


def true_roots(poles):
    return [ball(r - 1).mid() for r, _ in poles]


def share_used(found, poles):
    """The largest distance from an enclosure's centre to the truth, in radii."""
    return max(
        abs(midpoint(enclosure) - truth) / midpoint(enclosure.rad())
        for pair, true_pair in zip(found, poles, strict=True)
        for enclosure, truth in zip(pair, true_pair)
    )


@pytest.mark.parametrize("heads", [1, 2, 3, 5])
@pytest.mark.parametrize("source", ["samples", "baseline", "roots"])
def test_the_bound_holds_up_to_the_largest_error_that_it_accepts(source, heads):
    draws, shares = random.Random(f"{source} {heads}"), []
    for _ in range(12):
        poles, sign = draw_poles(draws, heads), draws.choice((-1, 1))
        nudges = [draws.choice((-1, 1)) * F(2) ** draws.randint(-20, 0) for _ in poles]
        refused, accepted = 0, BITS
        while accepted - refused > 1:
            bits = (refused + accepted) // 2
            error = F(sign, 2**bits)
            shift = error if source == "baseline" else F(0)
            with workprec(BITS):
                responses = block([samples(poles, error if source == "samples" else F(0), shift)], 2 * heads)
                if source == "roots":
                    moved = [(r + error * nudge, c) for (r, c), nudge in zip(poles, nudges)]
                    roots = block([true_roots(moved)], heads)
                else:
                    with np.errstate(all="ignore"):
                        roots = guess_roots(responses, BITS)
                [found] = _enclose(responses, ball(abs(shift)), roots)
            if found is None:
                refused = bits
            else:
                accepted = bits
                shares.append(share_used(found, poles))
    assert max(shares) <= 1
    assert source == "roots" or max(shares) > 0.1  # Only a wrong guess makes the bound loose.


SPOILERS = {
    "reversed": lambda roots: roots[::-1],
    "repeated": lambda roots: [roots[0], *roots[:-1]],
    "two near one pole": lambda roots: [roots[0], (roots[0] + arb((1, -300))).mid(), *roots[2:]],
    "far too large": lambda roots: [*roots[:-1], arb((1, 5000))],
    "a zero ratio": lambda roots: [arb(-1), *roots[1:]],
    "on a sample": lambda roots: [arb(-2), *roots[1:]],
    "negative": lambda roots: [arb(-2.5), *roots[1:]],
    "infinite": lambda roots: [*roots[:-1], arb("inf")],
    "one NaN": lambda roots: [arb.nan(), *roots[1:]],
    "all NaN": lambda roots: [arb.nan()] * len(roots),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_bad_roots_are_refused_and_leave_the_other_rows_alone(spoil):
    draws = random.Random(0)
    for heads in (2, 3, 5):
        probes = [draw_poles(draws, heads) for _ in range(3)]
        with workprec(BITS):
            first, second, third = map(true_roots, probes)
            responses = block((samples(poles, F(1, 2**1100)) for poles in probes), 2 * heads)
            found = _enclose(responses, arb(0), block([first, spoil(second), third], heads))
        assert found[1] is None
        assert share_used(found[0], probes[0]) <= 1 and share_used(found[2], probes[2]) <= 1


@pytest.mark.parametrize("poles", [[(F(-1, 2), 1), (F(2), 1)], [(F(1), 0), (F(2), 1)]])
def test_a_negative_or_absent_pole_is_refused_even_at_its_own_root(poles):
    with workprec(BITS), np.errstate(all="ignore"):
        assert _enclose(block([samples(poles)], 4), arb(0), block([true_roots(poles)], 2)) == [None]
