"""Random claims: whatever the search proves, the checker accepts and mpmath finds true on a grid."""

import itertools
import operator
import os
import random
import re

import mpmath
import pytest
from tactics.proving import attempt, statement

ROUNDS = int(os.environ.get("SEARCH_ROUNDS", 20))  # Raise it after any change to the search.
mp = mpmath.mp.clone()
mp.dps = 120
VALUES = [mp.mpf(x) / 60 for x in (0, 60, -60, 120, -120, 30, -30, 20, -20, 90, 1, 59, 300, -300)]
DOMAINS = {
    "reals": lambda x: True,
    "positive": lambda x: x > 0,
    "interval(0, inf)": lambda x: x >= 0,
    "interval(-inf, 1)": lambda x: x <= 1,
    "interval(0, 1)": lambda x: 0 <= x <= 1,
    "interval(-1, 2)": lambda x: -1 <= x <= 2,
}
SHAPES = [
    *["({a} + {b})", "({a} - {b})", "({a}*{b})"] * 2,
    *[
        "({a}/{b})",
        "({a})**2",
        "abs({a})",
        "max([{a}, {b}])",
        "exp({a})",
        "log({a})",
        "sqrt({a})",
        "sin({a})",
    ],
    *["log(1 + exp({a}))", "(exp({a}) - 1)", "log(1 + {a})", "sqrt({a}**2 + {b}**2)", "tanh({a})"],
]
RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "!=": operator.ne}
FUNCTIONS = {"abs": abs, "max": max, "mpf": mp.mpf} | {f: getattr(mp, f) for f in ("exp", "sin", "tanh")}


def expression(draws, names, depth):
    if not depth:
        return draws.choice(names)
    other = expression(draws, names, draws.randrange(depth)) if draws.random() < 0.6 else draws.choice("1123")
    return draws.choice(SHAPES).format(a=expression(draws, names, depth - 1), b=other)


def value(formula, point):
    """None where it is undefined. Within 10⁻¹⁰⁰ of zero it counts as zero."""

    def only(function, is_defined):
        return lambda x: function(x) if is_defined(x) else 1 / 0

    names = {"log": only(mp.log, lambda x: x > 0), "sqrt": only(mp.sqrt, lambda x: x > -1e-100)}
    try:
        found = mp.re(eval(re.sub(r"\b(\d)\b", r"mpf(\1)", formula), FUNCTIONS | names, point))
    except ZeroDivisionError:
        return None
    return found if abs(found) > 1e-100 else 0


def claims(seed):
    """A formula, its values on the grid where the hypothesis holds, the domains and the hypotheses."""
    draws = random.Random(seed)
    names = ["x", "y"][: draws.randint(1, 2)]
    domains = {name: draws.choice(list(DOMAINS)) for name in names}
    left, right = (expression(draws, names, draws.randint(low, 2)) for low in (1, 0))
    formula = draws.choice([f"{left} - {right}", f"{left}*{right}", f"abs({left}) - {right}"])
    hypotheses = [expression(draws, names, 1) + " - 1"] if draws.random() < 0.3 else []
    grid = itertools.product(*(filter(DOMAINS[domains[name]], VALUES) for name in names))
    points = [dict(zip(names, point)) for point in grid]
    margins = [value(hypotheses[0], point) if hypotheses else 1 for point in points]
    pairs = [(point, margin) for point, margin in zip(points, margins) if margin is None or margin > 0]
    values = [None if margin is None else value(formula, point) for point, margin in pairs]
    return formula, values, domains, [f"{h} > 0" for h in hypotheses]


@pytest.mark.parametrize("batch", range(3))
def test_no_proof_is_contradicted_and_most_plain_truths_are_proved(batch):
    true = proved = 0
    for seed in range(batch * ROUNDS, (batch + 1) * ROUNDS):
        formula, values, domains, hypotheses = claims(seed)
        for symbol, holds in RELATIONS.items():
            seems_true = all(x is not None and holds(x, 0) for x in values)
            found = attempt(statement(domains, f"{formula} {symbol} 0", *hypotheses), budget=12)
            assert seems_true or found.evidence is None, (seed, formula, symbol)
            is_plain = seems_true and (symbol != "!=" or len({x > 0 for x in values}) == 1)
            true, proved = true + is_plain, proved + (found.evidence is not None)
    assert proved >= 0.8 * true > 0
