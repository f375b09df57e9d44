"""False neighbours of standard lemmas, for every length, each with the least length at which it fails."""

from fractions import Fraction

import numpy as np

import exactattn as ea
from proofs_check import Claim, assume, spaces

VECTOR, WEIGHTS, POSITIVE = (
    spaces.vectors("n"),
    spaces.simplex("n", positive=True),
    spaces.symbol(positive=True),
)
FALSE = {}


def fails_from(length, **domains):
    def record(function):
        FALSE[function.__name__] = Claim(function, domains), length

    return record


def variance(p, v):
    return p @ v**2 - (p @ v) ** 2


def spread(v):
    return v.max() - v.min()


def divergence(p, q):
    return (p * np.log(p / q)).sum()


def distance(p, q):
    return abs(p - q).sum() / 2


@fails_from(2, p=WEIGHTS, v=VECTOR)
def popoviciu_with_a_fifth(p, v):
    return variance(p, v) <= spread(v) ** 2 / 5


@fails_from(2, p=WEIGHTS, v=VECTOR)
def jacobian_below_a_half(p, v):
    return variance(p, v) <= 0.49 * (v @ v)


@fails_from(2, p=WEIGHTS, q=WEIGHTS)
def pinsker_above_two(p, q):
    return 2.01 * distance(p, q) ** 2 <= divergence(p, q)


@fails_from(2, x=VECTOR, y=VECTOR)
def lipschitz_with_a_quarter(x, y):
    return ((ea.softmax(x) - ea.softmax(y)) ** 2).sum() <= ((x - y) ** 2).sum() / 16


@fails_from(2, x=VECTOR, y=VECTOR)
def hoeffding_with_a_ninth(x, y):
    return divergence(ea.softmax(x), ea.softmax(y)) <= spread(x - y) ** 2 / 9


@fails_from(9, z=VECTOR)
def hardmax_gap_of_one(z):
    """The greatest gap is W((n − 1)/e), which passes 1 when n − 1 > e²."""
    return z.max() - ea.softmax(z) @ z <= 1


@fails_from(2, p=WEIGHTS, q=WEIGHTS)
def divergence_below_ten_distances(p, q):
    return divergence(p, q) <= 10 * distance(p, q)


@fails_from(8, z=VECTOR)
def log_sum_exp_within_two(z):
    """e² is about 7.4."""
    return ea.logsumexp(z) <= z.max() + 2


@fails_from(34, z=VECTOR)
def hardmax_gap_at_thirty_four(z):
    """With w = 1.865, w·e^(w + 1) is about 32.7."""
    return z.max() - ea.softmax(z) @ z <= 1.865


@fails_from(55, z=VECTOR)
def entropy_below_four(z):
    """e⁴ is about 54.6."""
    return ea.entropy(ea.softmax(z)) <= 4


@fails_from(32, z=spaces.vectors("n", spaces.interval(-1, 1)))
def some_weight_stays_large(z):
    return ea.softmax(z).max() >= Fraction(1, 31)


@fails_from(10, v=VECTOR)
def centred_unit_vector(v):
    """An entry's square reaches (n − 1)/n of the sum of the squares."""
    assume(v.sum() == 0)
    return v**2 <= 0.89 * (v @ v)


@fails_from(2, p=spaces.simplex("n"))
def entropy_is_positive(p):
    return p.size == 1 or ea.entropy(p) > 0


@fails_from(2, z=VECTOR, k=spaces.index("n"))
def every_weight_is_large(z, k):
    return ea.softmax(z)[k] >= 1e-20


@fails_from(2, x=VECTOR, y=VECTOR, e=POSITIVE)
def close_scores_give_closer_weights(x, y, e):
    assume(abs(x - y) <= e)
    return distance(ea.softmax(x), ea.softmax(y)) <= 0.499 * e


@fails_from(2, x=VECTOR, y=VECTOR)
def softmax_is_one_to_one(x, y):
    assume(x.size > 1)
    assume(ea.softmax(x) == ea.softmax(y))
    return x == y


@fails_from(2, X=spaces.matrices("n", 2), q=spaces.vectors(2, spaces.symbol()))
def output_is_no_longer_than_the_mean(X, q):
    output = ea.softmax(X @ q) @ X
    return output @ output <= (X**2).sum() / X.shape[0]
