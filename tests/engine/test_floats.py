"""Floats in claims count as the numbers that they stand for, and nothing that a space supplies rounds."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies

import exactattn as ea
from proofs_check import Claim, check, spaces

GRID, REALS = spaces.vectors(3, spaces.integers(-1, 1)), spaces.vectors(3, spaces.symbol())
SPACES = {"grid": GRID, "reals": REALS, "samples": spaces.sampled(GRID)}


def checked(function, space, **options):
    return check(Claim(function, {"z": space}), **options)


TRUE = {
    "a third": lambda z: ea.softmax([z[0]] * 3)[0] == 1 / len(z),
    "a tenth": lambda z: z[0] * 0.1 * 10 == z[0],
    "a mean": lambda z: ea.dot(z, [1 / 3] * 3) == sum(z) / len(z),
    "a root": lambda z: (z[0] / math.sqrt(2)) ** 2 == z[0] ** 2 / 2,
    "a power": lambda z: 2 ** (z[0] / 2) * 2 ** (z[1] / 2) == 2 ** ((z[0] + z[1]) / 2),
    "a maximum": lambda z: max(z[0], 3) / 47 * 47 == max(z[0], 3),
    "a large power": lambda z: (np.array([z[0] + 100]) ** 12)[0] == (z[0] + 100) ** 12,
    "a list": lambda z: ea.softmax(z[::-1]) == list(reversed(ea.softmax(z))),
}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("name", TRUE)
def test_what_is_true_as_it_was_meant_holds(name, space):
    assert checked(TRUE[name], SPACES[space], budget=None if space != "samples" else 10).holds


@pytest.mark.parametrize("space", SPACES)
def test_what_is_true_only_by_rounding_is_refuted(space):
    assert checked(lambda z: max(ea.softmax(z)) > 1 / len(z), SPACES[space]).witness == {"z": (0, 0, 0)}


def test_a_product_with_a_number_scales_and_does_not_repeat():
    assert (
        checked(lambda z: max(ea.softmax(2 * z)) <= 1 / 2, spaces.vectors(2, spaces.symbol())).verdict
        == "refuted"
    )


def test_a_float_without_a_reading_settles_no_tie_and_the_advice_works():
    def majority(logarithm):
        return lambda z: ea.softmax([logarithm(3), z, z, z])[0] > Fraction(1, 2)

    result = checked(majority(math.log), spaces.integers(0, 0))
    assert (
        result.verdict == "undecided"
        and "1.0986122886681098" in result.reason
        and "ea.log(3)" in result.reason
    )
    assert checked(majority(ea.log), spaces.integers(0, 0)).verdict == "refuted"


def test_a_margin_around_a_float_keeps_working():
    assert (
        checked(lambda z: abs(ea.exp(z) - math.exp(z)) < 1e-9, spaces.integers(-3, 3)).verdict == "exhausted"
    )


def test_the_ends_of_a_space_are_read_and_its_floats_keep_their_value():
    assert checked(lambda z: 10 * z < 3, spaces.interval(0, 0.3)).witness == {"z": Fraction(3, 10)}
    assert checked(lambda z: ea.scale(z, [1])[0] == Fraction(z), strategies.floats(1, 2), budget=20).holds


def test_code_that_needs_arrays_of_floats_still_gets_them():
    def fills(z):
        buffer = np.zeros(3)
        buffer[z] = 1
        return buffer.sum() == 1

    assert checked(fills, spaces.integers(0, 2)).verdict == "exhausted"
