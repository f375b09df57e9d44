"""Standard lemmas for every length that the catalogue does not have, in plain NumPy."""

import numpy as np

from proofs_check import assume, claim, spaces
from proofs_check.claims.lemmas._shared import POSITIVE, POSITIVE_WEIGHTS, VECTOR, spread, variance

POSITIVE_VECTOR = spaces.vectors("n", POSITIVE)


def softmax(z):
    return np.exp(z) / np.exp(z).sum()


def lse(z):
    return np.log(np.exp(z).sum())


def entropy(p):
    return -(p * np.log(p)).sum()


def kl(p, q):
    return (p * np.log(p / q)).sum()


def tv(p, q):
    return abs(p - q).sum() / 2


@claim(p=POSITIVE_WEIGHTS, v=VECTOR)
def convex_hull(p, v):
    return p @ v <= v.max()


@claim(p=POSITIVE_WEIGHTS, v=VECTOR)
def bhatia_davis(p, v):
    return variance(p, v) <= (v.max() - p @ v) * (p @ v - v.min())


@claim(p=POSITIVE_WEIGHTS)
def collision_lower(p):
    return p @ p >= 1 / p.size


@claim(p=POSITIVE_WEIGHTS)
def collision_below_max(p):
    return p @ p <= p.max()


@claim(p=POSITIVE_WEIGHTS)
def entropy_nonnegative(p):
    return entropy(p) >= 0


@claim(p=POSITIVE_WEIGHTS)
def renyi_below_shannon(p):
    return -np.log(p @ p) <= entropy(p)


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS)
def kl_below_log_chi2(p, q):
    return kl(p, q) <= np.log((p**2 / q).sum())


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS)
def hellinger_below_kl(p, q):
    return 2 * (1 - np.sqrt(p * q).sum()) <= kl(p, q)


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS)
def tv_below_chi2(p, q):
    return 4 * tv(p, q) ** 2 <= ((p - q) ** 2 / q).sum()


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS)
def entropy_concave(p, q):
    return (entropy(p) + entropy(q)) / 2 <= entropy((p + q) / 2)


@claim(p=POSITIVE_WEIGHTS, a=POSITIVE_VECTOR)
def am_gm(p, a):
    return np.exp(p @ np.log(a)) <= p @ a


@claim(a=POSITIVE_VECTOR, c=POSITIVE_VECTOR)
def log_sum(a, c):
    return a.sum() * np.log(a.sum() / c.sum()) <= a @ np.log(a / c)


@claim(x=VECTOR, y=VECTOR)
def ratio_bound(x, y):
    return (softmax(x) <= softmax(y) * np.exp(spread(x - y))).all()


@claim(x=VECTOR, y=VECTOR)
def kl_below_range(x, y):
    return kl(softmax(x), softmax(y)) <= spread(x - y)


@claim(x=VECTOR, y=VECTOR)
def lse_smooth(x, y):
    return lse(y) <= lse(x) + softmax(x) @ (y - x) + ((x - y) ** 2).sum() / 4


@claim(x=VECTOR, y=VECTOR)
def cocoercive(x, y):
    d = softmax(x) - softmax(y)
    return 2 * d @ d <= d @ (x - y)


@claim(p=POSITIVE_WEIGHTS, v=VECTOR)
def mean_absolute_deviation(p, v):
    return (p @ abs(v - p @ v)) ** 2 <= variance(p, v)


@claim(v=VECTOR)
def samuelson(v):
    c = v - v.mean()
    return (v.size * c**2 <= (v.size - 1) * (c @ c)).all()


@claim(x=VECTOR, y=VECTOR)
def triangle(x, y):
    return np.linalg.norm(x + y) <= np.linalg.norm(x) + np.linalg.norm(y)


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS)
def bretagnolle_huber(p, q):
    return tv(p, q) ** 2 <= 1 - np.exp(-kl(p, q))


@claim(z=VECTOR, b=POSITIVE)
def bounded_scores(z, b):
    assume((abs(z) <= b).all())
    return (softmax(z) >= np.exp(-2 * b) / z.size).all()


@claim(z=VECTOR, b=POSITIVE)
def lse_temperature(z, b):
    return lse(b * z) / b <= z.max() + np.log(z.size) / b


@claim(z=VECTOR, b=POSITIVE)
def hardmax_temperature(z, b):
    return z.max() - softmax(b * z) @ z <= np.log(z.size) / b


@claim(z=VECTOR, b=POSITIVE)
def mean_temperature(z, b):
    return softmax(z) @ z <= softmax((1 + b) * z) @ z


@claim(z=VECTOR, b=POSITIVE)
def top_temperature(z, b):
    return np.exp(z.max() - lse(z)) <= np.exp((1 + b) * z.max() - lse((1 + b) * z))


@claim(z=VECTOR)
def entropy_floor(z):
    return entropy(softmax(z)) >= np.log(z.size) - spread(z)


@claim(x=VECTOR, y=VECTOR, b=POSITIVE)
def lse_convex(x, y, b):
    return lse((x + b * y) / (1 + b)) <= (lse(x) + b * lse(y)) / (1 + b)


@claim(x=VECTOR, y=VECTOR, eps=POSITIVE)
def l1_two_eps(x, y, eps):
    assume(abs(x - y).max() <= eps)
    return abs(softmax(x) - softmax(y)).sum() <= 2 * eps


@claim(x=VECTOR, y=VECTOR, eps=POSITIVE)
def l1_exp_eps(x, y, eps):
    assume(abs(x - y).max() <= eps)
    return abs(softmax(x) - softmax(y)).sum() <= np.exp(2 * eps) - 1


@claim(x=VECTOR, y=VECTOR, eps=POSITIVE)
def kl_eps(x, y, eps):
    assume(abs(x - y).max() <= eps)
    return kl(softmax(x), softmax(y)) <= eps**2 / 2


@claim(x=VECTOR, y=VECTOR, v=VECTOR, eps=POSITIVE)
def output_perturbation(x, y, v, eps):
    assume(abs(x - y).max() <= eps)
    return (softmax(x) - softmax(y)) @ v <= eps * spread(v) / 2


@claim(x=VECTOR, y=VECTOR)
def lipschitz_one(x, y):
    return ((softmax(x) - softmax(y)) ** 2).sum() <= ((x - y) ** 2).sum()


@claim(x=VECTOR, y=VECTOR)
def entry_lipschitz(x, y):
    return (softmax(x) - softmax(y) <= spread(x - y) / 4).all()


@claim(p=POSITIVE_WEIGHTS, v=VECTOR)
def hoeffding(p, v):
    return np.log(p @ np.exp(v)) <= p @ v + spread(v) ** 2 / 8


@claim(p=POSITIVE_WEIGHTS, v=VECTOR)
def output_square(p, v):
    return (p @ v) ** 2 <= (v**2).max()


@claim(p=POSITIVE_WEIGHTS, u=VECTOR, v=VECTOR)
def gruss(p, u, v):
    return p @ (u * v) - (p @ u) * (p @ v) <= spread(u) * spread(v) / 4


@claim(p=POSITIVE_WEIGHTS, q=POSITIVE_WEIGHTS, r=POSITIVE_WEIGHTS)
def kl_convex(p, q, r):
    return kl((p + r) / 2, q) <= (kl(p, q) + kl(r, q)) / 2


@claim(x=VECTOR, y=VECTOR)
def tv_tanh(x, y):
    return tv(softmax(x), softmax(y)) <= np.tanh(spread(x - y) / 4)
