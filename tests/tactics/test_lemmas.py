"""The gallery, and lemmas of its kind that are not in it."""

import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import exactattn as ea
from proofs_check import Claim, assume, check, spaces

EXAMPLES = Path(__file__).parents[2] / "examples"

# For each file: the lemma's verdict, the size of its space by hand, and the false neighbour's witness.
GALLERY = {
    "gallery/parity_in_two_layers": ("exhausted", 2**9 - 2, {"bits": (1,)}),
    "gallery/softmax_is_half_lipschitz": ("exhausted", 27**2, {"x": (1, 0, 0), "y": (0, 1, 0)}),
    "gallery/attention_is_not_lipschitz": ("proved", 1, {"a": 2}),
    "gallery/softmax_approaches_hardmax": ("exhausted", 125 * 3, {"z": (1, 0, 0), "beta": 2}),
    "gallery/layers_shrink_the_spread": ("exhausted", 125 * 2, {"x": (1, 0, 0), "mask": "causal"}),
    "gallery/layers_commute_with_permutations": ("proved", 1, {"X": ((1,), (0,), (0,))}),
    "gallery/logistic_slope": ("proved", 1, {"x": 0}),
    "gallery/rotary_scores_depend_on_distance": (
        "proved",
        1,
        {"q": (0, 0, 1, 0), "k": (0, 0, 0, 1), "m": 0, "n": 1},
    ),
    "gallery/a_sink_is_a_gate": (
        "proved",
        1,
        {"q": ((0, 0),), "K": ((0, 0), (0, 0)), "V": ((1, 0), (0, 0)), "sink": 0},
    ),
    "gallery/hard_attention_matches_brackets": ("exhausted", 2**9 - 2, {"signs": (1, -1)}),
    "my_claims": (
        "proved",
        1,
        {"a": ea.Attention([([[-1]], [1]), ([[1]], [1])]), "b": ea.Attention([([[0]], [2])])},
    ),
}


def test_every_file_of_the_gallery_is_listed():
    assert {f"gallery/{path.stem}" for path in (EXAMPLES / "gallery").glob("*.py")} | {"my_claims"} == set(
        GALLERY
    )


@pytest.mark.parametrize("name", GALLERY)
def test_gallery(name):
    defined = runpy.run_path(str(EXAMPLES / f"{name}.py")).values()
    lemma, neighbour = (check(value, seconds=600) for value in defined if isinstance(value, Claim))
    assert (lemma.verdict, lemma.instances, neighbour.witness) == GALLERY[name]


REAL, POSITIVE, UNIT = spaces.symbol(), spaces.symbol(positive=True), spaces.interval(-1, 1)
R2, R3, R4 = (spaces.vectors(n, REAL) for n in (2, 3, 4))
ODDS = spaces.interval("1/10", "9/10")


def logistic(x):
    return 1 / (1 + ea.exp(-x))


def lse(z):
    return ea.log(sum(map(ea.exp, z)))


def entropy(z):
    return -sum(p * ea.log(p) for p in ea.softmax(z))


def mean(z, values):
    return ea.dot(ea.softmax(z), values)


def layer(X, mask=None):
    return ea.attend(X, X, X, mask)


def layer_norm(x):
    centred = [entry - sum(x) / len(x) for entry in x]
    return ea.scale(ea.sqrt(len(x)) / ea.norm(centred), centred)


def unit_variance(x, c):
    centred = [entry - sum(x) / 3 for entry in x]
    assume(ea.dot(centred, centred) > 0)
    return ea.dot(layer_norm(x), layer_norm(x)) == 3 * c


def scale_invariance(x, s, c):
    assume(not x[0] == x[1] == x[2])
    return layer_norm(ea.scale(s, x)) == ea.scale(c, layer_norm(x))


def collision_on_simplex(p, c):
    assume(sum(p) == 1)
    return c * ea.dot(p, p) >= Fraction(1, 3)


def triangle(p):
    return lambda x, y, c: ea.norm(ea.add(x, y), p) <= c * (ea.norm(x, p) + ea.norm(y, p))


def keeps_order(z, c):
    assume(z[0] > z[1])
    return c * ea.softmax(z)[0] > ea.softmax(z)[1]


def inside_disc(x, y, c):
    assume(x * x + y * y <= 1)
    return x + y < c * Fraction(3, 2)


def transitive(z, c):
    assume(z[0] >= z[1] and z[1] >= z[2])
    return z[0] >= z[2] + 1 - c


def response(m, u, q, c):
    ratios = [ea.exp(ea.dot(u, ea.matmul(head.W, q))) for head in m.heads]
    formula = sum(ea.dot(u, head.v) * r / (2 * c + r) for head, r in zip(m.heads, ratios))
    return m([ea.add(q, u), q, q]) - m([q]) == formula


# Each holds for c = 1, and fails for c = 9/10.
LEMMAS = {
    "tangent of exp": (lambda x, c: c * ea.exp(x) >= 1 + x, {"x": REAL}),
    "tangent of log": (lambda x, c: ea.log(x) <= c * (x - 1), {"x": POSITIVE}),
    "log cosh": (lambda x, c: ea.log((ea.exp(x) + ea.exp(-x)) / 2) <= c * x * x / 2, {"x": REAL}),
    "softplus": (lambda x, c: 0 < lse([x, 0]) - ea.relu(x) <= c * ea.log(2), {"x": REAL}),
    "silu": (lambda x, c: x * logistic(x) > -c * Fraction(28, 100), {"x": REAL}),
    "peak inside": (lambda x, c: x * ea.exp(-x) <= c * ea.exp(-1), {"x": spaces.interval(0, 3)}),
    "peak at 1/3": (lambda x, c: ea.derivative(lambda t: logistic(3 * t - 1), x) <= c * 3 / 4, {"x": UNIT}),
    "irrational peak": (
        lambda x, c: ea.derivative(logistic, x, order=2) <= c / (6 * ea.sqrt(3)),
        {"x": spaces.interval(-5, 5)},
    ),
    "nested": (lambda x, c: x * logistic(logistic(x)) < c * Fraction(7, 10), {"x": UNIT}),
    "logistic chord": (
        lambda x, y, c: abs(logistic(x) - logistic(y)) <= c * abs(x - y) / 4,
        {"x": REAL, "y": REAL},
    ),
    "chord in a box": (
        lambda x, y, c: abs(logistic(x) - logistic(y)) <= c * abs(x - y) / 4,
        {"x": UNIT, "y": UNIT},
    ),
    "Gibbs": (
        lambda p, q, c: p * ea.log(p / q) + (1 - p) * ea.log((1 - p) / (1 - q)) >= 1 - c,
        {"p": ODDS, "q": ODDS},
    ),
    "AM-GM": (lambda x, y, c: c * (x + y) >= 2 * ea.sqrt(x * y), {"x": POSITIVE, "y": POSITIVE}),
    "Cauchy-Schwarz": (lambda x, y, c: ea.dot(x, y) <= c * ea.norm(x) * ea.norm(y), {"x": R3, "y": R3}),
    "triangle 1": (triangle(1), {"x": R4, "y": R4}),
    "triangle 2": (triangle(2), {"x": R3, "y": R3}),
    "triangle inf": (triangle("inf"), {"x": R3, "y": R3}),
    "norms": (
        lambda x, c: ea.norm(x, "inf") <= ea.norm(x) <= ea.norm(x, 1) <= c * ea.sqrt(3) * ea.norm(x),
        {"x": R3},
    ),
    "variance": (lambda z, v, c: c * mean(z, [a * a for a in v]) >= mean(z, v) ** 2, {"z": R3, "v": R3}),
    "collision": (lambda z, c: c * mean(z, ea.softmax(z)) >= Fraction(1, 4), {"z": R4}),
    "hull": (lambda z, v, c: min(v) <= c * mean(z, v) <= ea.maximum(v), {"z": R3, "v": R3}),
    "above the mean": (lambda z, c: c * mean(z, z) >= sum(z) / 3, {"z": R3}),
    "order": (keeps_order, {"z": R3}),
    "order in a box": (keeps_order, {"z": spaces.vectors(3, UNIT)}),
    "transitive": (transitive, {"z": spaces.vectors(3, UNIT)}),
    "disc": (inside_disc, {"x": UNIT, "y": UNIT}),
    "least weight": (
        lambda z, c: c * ea.softmax(z)[0] >= 1 / (1 + 2 * ea.exp(2)),
        {"z": spaces.vectors(3, UNIT)},
    ),
    "lse": (lambda z, c: ea.maximum(z) <= lse(z) <= ea.maximum(z) + c * ea.log(3), {"z": R3}),
    "lse gradient": (lambda z, c: ea.gradient(lse, z) == ea.softmax(ea.scale(c, z)), {"z": R4}),
    "jacobian": (lambda z, c: ea.norm(ea.jacobian(ea.softmax, z), "inf") <= c / 2, {"z": R3}),
    "binary entropy": (lambda x, c: entropy([x, 0]) <= c * ea.log(2), {"x": UNIT}),
    "entropy is positive": (lambda z, c: entropy(z) > 1 - c, {"z": R3}),
    "constant on the left": (lambda x, c: ea.exp(1) * ea.exp(x) == c * ea.exp(x + 1), {"x": REAL}),
    "unit variance": (unit_variance, {"x": R3}),
    "on the simplex": (collision_on_simplex, {"p": spaces.vectors(3, spaces.interval(0, 1))}),
    "on the open simplex": (collision_on_simplex, {"p": spaces.vectors(3, POSITIVE)}),
    "base 2": (
        lambda z, c: ea.softmax([z[0] + 10 * c, z[1] + 10], base=2) == ea.softmax(z, base=2),
        {"z": R2},
    ),
    "layer norm": (scale_invariance, {"x": R3, "s": POSITIVE}),
    "odd layers": (
        lambda X, c: layer(layer(ea.scale(-1, X))) == ea.scale(-c, layer(layer(X))),
        {"X": spaces.tokens(2, 3, REAL)},
    ),
    "causal prefix": (
        lambda X, c: (
            layer(layer(X, "causal"), "causal")[:2] == ea.scale(c, layer(layer(X[:2], "causal"), "causal"))
        ),
        {"X": spaces.tokens(1, 3, REAL)},
    ),
    "response": (response, {"m": spaces.attention(3, 4, REAL), "u": R3, "q": R3}),
}

# Ties between enclosures, which no precision settles.
ON_GRIDS = {
    "triangle": (triangle(2), {"x": spaces.vectors(2), "y": spaces.vectors(2, spaces.integers(0, 2))}),
    "entropy": (lambda z, c: entropy(z) <= c * ea.log(3), {"z": spaces.vectors(3, spaces.integers(-1, 1))}),
    "entropy by lse": (
        lambda z, c: entropy(z) == c * lse(z) - mean(z, z),
        {"z": spaces.vectors(2, spaces.integers(0, 2))},
    ),
    "scaled logits": (
        lambda z, c: ea.softmax(ea.scale(1 / ea.sqrt(2), z)) == ea.softmax(ea.scale(c * ea.sqrt(2) / 2, z)),
        {"z": spaces.vectors(2)},
    ),
    "two layers": (
        lambda X, c: layer(layer(X[::-1])) == ea.scale(c, layer(layer(X))[::-1]),
        {"X": spaces.tokens(1, 2, spaces.integers(-1, 2))},
    ),
    "lengths and symbols": (
        lambda n, x, c: ea.softmax([x] * n)[0] == c / n,
        {"n": spaces.integers(1, 6), "x": REAL},
    ),
}


@pytest.mark.parametrize(
    ("function", "over", "verdict"),
    [pytest.param(*lemma, "proved", id=name) for name, lemma in LEMMAS.items()]
    + [pytest.param(*lemma, "exhausted", id=f"grid: {name}") for name, lemma in ON_GRIDS.items()],
)
def test_lemma_holds_and_its_neighbour_fails(function, over, verdict):
    true, false = (
        Claim(lambda c=c, **values: function(c=c, **values), over) for c in (Fraction(1), Fraction(9, 10))
    )
    assert check(true, seconds=600).verdict == verdict
    assert false(**check(false, seconds=600).witness) is False


@pytest.mark.parametrize(
    ("length", "lemma"),
    [
        (3, lambda z: np.sort(z)[-1] == z.max()),
        (3, lambda z: (z[0] if z[0] > z[1] + 1 else z[2]) <= z.max()),
        (5, lambda z: np.sort(z)[0] <= np.sort(z)[1]),
        (6, lambda z: sorted(z)[0] <= z[3]),
    ],
)
def test_a_choice_may_be_a_whole_side_of_a_comparison(length, lemma):
    assert check(Claim(lemma, {"z": spaces.vectors(length, spaces.symbol())})).verdict == "proved"
