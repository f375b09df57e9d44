"""The largest singular value of a matrix of numbers."""

from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, fmpq_mat

from exactattn._watch import handed_out
from exactattn.arrays.elimination import read_matrix
from exactattn.errors import InputError
from exactattn.numbers import Ball, bits_for, sqrt, to_arb, to_fmpq, to_fmpq_mat, workprec
from exactattn.numbers.concrete import Concrete
from exactattn.numbers.convert import midpoint

_SIMPLE_DENOMINATOR = 10**9


def spectral_norm(A: Any) -> Any:
    """An enclosure of max ‖A x‖ over unit vectors x. For a rational A, a simple rational norm is exact.

    >>> spectral_norm([[3, 0], [4, 0]]), spectral_norm([[1, 1], [0, 1]])
    (Fraction(5, 1), [1.61803398874989484820458683437 +/- ...])
    """
    rows = read_matrix(A, "A")
    if not all(isinstance(x, Fraction | Concrete) for row in rows for x in row):
        raise InputError(
            "the spectral norm needs a matrix of numbers; with symbols, bound norm(A @ x) instead"
        )
    if len(rows) < len(rows[0]):
        rows = list(map(list, zip(*rows)))
    bits, size_bits = bits_for(None), len(rows[0]).bit_length()
    squarings = bits + size_bits
    working = bits + 64 + squarings * (size_bits + 2)  # Each squaring may widen the balls by a factor of 2n.
    with workprec(working):
        balls = [[to_arb(x, working) for x in row] for row in rows]
        centre = arb_mat([[x.mid() for x in row] for row in balls])
        square = _largest_eigenvalue(centre.transpose() * centre, bits, squarings)
        if all(isinstance(x, Fraction) for row in rows for x in row):
            guess = midpoint(square).limit_denominator(_SIMPLE_DENOMINATOR)
            if square.overlaps(arb(to_fmpq(guess))) and _is_squared_norm(guess, to_fmpq_mat(rows)):
                return handed_out(sqrt(guess))
        # No matrix within the balls is further from the centre than the Frobenius norm of the radii.
        reach = sum((x.rad() * x.rad() for row in balls for x in row), arb(0)).sqrt()
        return Ball._wrap(square.sqrt() + arb(0, reach), bits, True)


def _largest_eigenvalue(gram: arb_mat, bits: int, squarings: int) -> arb:
    """For G ⪰ 0 with largest eigenvalue λ, tr(G²ᵏ)/tr(Gᵏ) ≤ λᵏ ≤ √tr(G²ᵏ), whatever its multiplicity."""
    if gram.trace().is_zero():
        return arb(0)
    for step in range(squarings):
        trace, gram = gram.trace(), gram * gram
        above = gram.trace().log()
        enclosure: arb = ((above - trace.log()).union(above / 2) / 2**step).exp()
        if enclosure.rel_accuracy_bits() >= bits:
            break
    return enclosure


def _is_squared_norm(value: Fraction, A: fmpq_mat) -> bool:
    """Whether AᵀA − value has the eigenvalue 0 and no positive one."""
    shifted = A.transpose() * A
    for k in range(shifted.nrows()):
        shifted[k, k] -= to_fmpq(value)
    coefficients = shifted.charpoly().coeffs()
    return coefficients[0] == 0 and all(c >= 0 for c in coefficients)
