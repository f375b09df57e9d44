"""The catalogue's own formulas, against sympy and against counts made by hand."""

import math
from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactattn as ea
from proofs_check.claims.recovery import decoder, genericity, identifiability
from proofs_check.claims.recovery._shared import determinant
from proofs_check.claims.recovery.orthonormal import mirror_image, pinwheel


@given(
    st.integers(1, 5).flatmap(
        lambda n: st.lists(st.tuples(*[st.integers(-9, 9)] * n), min_size=n, max_size=n)
    )
)
def test_determinant_agrees_with_sympy(rows):
    assert determinant(rows) == sympy.Matrix(rows).det()


def test_taylor_coefficients_agree_with_sympy():
    x = sympy.Symbol("x")
    series = sympy.series(sympy.exp(x) / (sympy.exp(x) + 2), x, n=7)
    ours = identifiability._taylor(1, 3)
    assert ours[:4] == [Fraction(1, 3), Fraction(2, 9), Fraction(1, 27), Fraction(-1, 81)]
    assert ours[:7] == [series.coeff(x, n) for n in range(7)]


@pytest.mark.parametrize(("H", "constant"), [(1, 1), (2, -12), (3, -34560), (4, 125411328000)])
def test_the_decoders_determinant_agrees_with_sympy(H, constant):
    c, r = [Fraction(x) for x in (3, -1, 2, 5)[:H]], [Fraction(x) for x in ("1/2", 4, 7, "5/3")[:H]]
    cleared = sympy.Matrix(decoder._system(c, r)).det() * math.prod(
        m + r_h for m in range(1, 2 * H + 1) for r_h in r
    )
    assert cleared == constant * decoder._shape(c, r)
    assert decoder._has_determinant(c, r, cleared) and not decoder._has_determinant(c, r, cleared + 1)


def test_the_failure_rate_on_a_line_is_that_of_a_zero_direction():
    model = ea.Attention([([[0]], [1]), ([[1]], [2])])
    assert genericity._rate(genericity._events_on_grid(model, 5)) == Fraction(9, 25)


def test_counting_with_arrays_agrees_with_one_draw_at_a_time():
    heads = [([[1, 0], [2, -1]], [1, 2]), ([[0, 1], [-1, 1]], [3, -1])]
    rows = list(product((-1, 0, 1), repeat=2))
    bad = sum(
        not all(event.value for event in genericity.bad_events(heads, draw[:2], draw[2:]))
        for draw in product(rows, repeat=4)
    )
    counted = genericity._rate(genericity._events_on_grid(ea.Attention(heads), 3))
    assert counted == Fraction(bad, 3**8) < 1


def test_the_mirror_image_is_another_function():
    twin = mirror_image([Fraction(3, 5), Fraction(4, 5)])
    assert ((Fraction(-7, 25), Fraction(24, 25)), (Fraction(24, 25), Fraction(7, 25))) == twin.heads[0].W
    X = ea.separating_input(pinwheel(), twin)
    assert pinwheel()(X) != twin(X)
