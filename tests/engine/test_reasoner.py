"""The reasoner against mpmath, beneath the spot checks that would hide its mistakes."""

import itertools
import operator
import os
import random
from fractions import Fraction

import mpmath
import pytest
from proofs_check.engine.domain import Domain
from proofs_check.engine.space_kinds import Real
from proofs_check.engine.symbolic import signs as sg
from proofs_check.engine.symbolic.graph import Graph, fold
from proofs_check.engine.symbolic.reasoner import Reasoner, Shared
from proofs_check.engine.symbolic.region import Region
from proofs_check.engine.symbolic.run import Run
from proofs_check.engine.symbolic.splitting import into_cases, into_halves
from proofs_check.engine.symbolic.unknown import Unknown

import exactattn as ea
from exactattn.errors import InputError, Undecided
from proofs_check import Claim, ClaimError, assume
from proofs_check.engine.proving import Proof

ROUNDS = int(os.environ.get("REASONER_ROUNDS", 100))  # Raise it after any change to the reasoner.
F = Fraction
DOMAINS = [
    Domain(),
    Domain(),
    Domain(F(0)),
    Domain(F(0), None, True),
    Domain(None, F(0)),
    Domain(None, F(1), False, True),
    Domain(F(0), F(1), True, True),
    Domain(F(0), F(1)),
    Domain(F(-1), F(1), True, True),
    Domain(F(1), F(2), True, False),
    Domain(F(-2), F(-1, 3), False, True),
]
CONSTANTS = [F(1), F(1), F(2), F(-1), F(1, 2), F(1, 3), F(-3, 2)]
VALUES = [
    F(x) for x in ["0", "1", "-1", "2", "-2", "1/2", "-1/2", "1/3", "-1/3", "3/2", "1/50", "49/50", "5", "-5"]
]
mp = mpmath.mp.clone()
mp.dps = 150


def expression(draws, symbols, depth):
    if not depth:
        return draws.choice(symbols)
    a = expression(draws, symbols, depth - 1)
    b = (
        expression(draws, symbols, draws.randrange(depth))
        if draws.random() < 0.6
        else draws.choice(CONSTANTS)
    )
    options = [
        *[lambda: a + b, lambda: a - b, lambda: b - a, lambda: a * b] * 2,
        *[lambda: a / b, lambda: b / a, lambda: a ** draws.choice([2, 2, 3]), lambda: abs(a)],
        *[lambda: a._maximum(b), a.exp, a.exp, a.log, a.sqrt, lambda: (a * a + b * b).sqrt()],
        *[lambda: (1 + a.exp()).log(), lambda: abs(a * b).sqrt(), lambda: a.exp() - 1, lambda: (1 + a).log()],
    ]
    while True:
        try:
            return draws.choice(options)()
        except (Undecided, InputError):
            continue


def question(draws, symbols):
    """Two sides that often tie somewhere, since that is where the deeper arguments are used."""
    depth, state = draws.randint(1, 3), draws.getstate()
    left = expression(draws, symbols, depth)
    if draws.random() < 0.3:
        draws.setstate(state)
        return left - expression(draws, symbols[::-1], depth)
    right = expression(draws, symbols, draws.randint(0, 2))
    return draws.choice([left - right, left - right, left * right, abs(left) - right, left])


def mp_sign(root, point):
    """None where the expression is undefined, or too extreme to judge."""

    def rule(node, args):
        if not args:
            value = point[node] if node.kind == "symbol" else node.data
            return mp.mpf(value.numerator) / value.denominator
        a, b = args[0], args[-1]
        if (node.kind == "exp" and abs(a) > 30) or (node.kind in ("div", "log") and not b):
            raise ArithmeticError
        value = {
            "add": lambda: a + b,
            "sub": lambda: a - b,
            "mul": lambda: a * b,
            "div": lambda: a / b,
            "pow": lambda: a**node.data,
            "max": lambda: max(a, b),
            "abs": lambda: abs(a),
        }.get(node.kind, lambda: getattr(mp, node.kind)(a))()
        return value if abs(value) > 1e-110 else mp.mpf(0)

    try:
        return sg.of(fold(root, rule, {}))
    except ArithmeticError:
        return None


def setting(seed):
    draws, graph = random.Random(seed), Graph()
    shared, same = Shared(graph, 200), draws.choice(DOMAINS)
    names = "xyz"[: draws.choice([1, 1, 2, 2, 2, 3])]
    region = Region({graph.symbol(name): draws.choice([same, same, draws.choice(DOMAINS)]) for name in names})
    run = Run(Reasoner(shared, region), {})
    symbols = [Unknown(symbol, run) for symbol in region.domains]
    node = question(draws, symbols)._node
    if draws.random() < 0.3:
        region = region.given(expression(draws, symbols, draws.randint(1, 2))._node, draws.randint(1, 6))
    return draws, Reasoner(shared, region), node, run.divisors


def members(draws, region, divisors, count):
    grid = list(
        itertools.product(*([x for x in VALUES if domain.holds(x)] for domain in region.domains.values()))
    )
    for values in draws.sample(grid, min(count, len(grid))):
        point = dict(zip(region.domains, values))
        defined = all(mp_sign(divisor, point) not in (None, sg.ZERO) for divisor in divisors)
        if defined and all((mp_sign(fact, point) or 0) & signs for fact, signs in region.facts):
            yield point


@pytest.mark.parametrize("batch", range(4))
def test_no_sign_that_occurs_is_ever_excluded(batch):
    informative = 0
    for seed in range(batch * ROUNDS, (batch + 1) * ROUNDS):
        draws, reasoner, node, divisors = setting(seed)
        signs = 0 if reasoner.is_empty() else reasoner.signs(node)
        informative += signs != sg.ANY
        for point in members(draws, reasoner.region, divisors, 40) if signs != sg.ANY else ():
            assert (mp_sign(node, point) or signs) & signs == (mp_sign(node, point) or signs), (
                seed,
                node,
                point,
            )
    assert informative > ROUNDS // 4


def contains(graph, part, point):
    """Solve the bindings for the fresh symbols, in which each is affine once the earlier ones are known."""
    known = {symbol: graph.number(x) for symbol, x in point.items() if symbol in part.domains}
    for symbol, form in part.bindings.items():
        for fresh in part.symbols_in(graph.substitute(form, known, {}).unknowns):
            at_0, at_1 = (graph.substitute(form, known | {fresh: graph.number(t)}, {}).data for t in (0, 1))
            known[fresh] = graph.number((point[symbol] - at_0) / (at_1 - at_0) if at_0 != at_1 else 0)
        if graph.substitute(form, known, {}).data != point[symbol]:
            return False
    free = {symbol: value.data for symbol, value in known.items()}
    in_box = all(part.domains[symbol].holds(x) for symbol, x in free.items())
    return in_box and all((mp_sign(fact, point) or signs) & signs for fact, signs in part.facts)


def test_the_parts_of_a_cut_cover_the_region():
    cuts = 0
    for seed in range(2 * ROUNDS):
        draws, reasoner, node, divisors = setting(seed)
        for parts in (
            into_cases(reasoner, node, draws.randint(1, 6)),
            into_halves(reasoner, node.unknowns, {}),
        ):
            cuts += bool(parts)
            for point in members(draws, reasoner.region, divisors, 15) if parts else ():
                assert any(contains(reasoner.graph, part, point) for part in parts), (seed, node, point)
    assert cuts > 2 * ROUNDS


@pytest.mark.parametrize(
    ("rule", "operation"), [(sg.plus, F.__add__), (sg.times, F.__mul__), (sg.larger, max)]
)
def test_sign_rules_are_exact(rule, operation):
    values = [F(x) for x in range(-2, 3)]
    for first, second in itertools.product(range(1, 8), repeat=2):
        results = {
            sg.of(operation(a, b)) for a in values for b in values if sg.of(a) & first and sg.of(b) & second
        }
        assert rule(first, second) == sum(results)


def test_whole_proofs_hold_without_their_spot_checks(monkeypatch):
    monkeypatch.setattr(Proof, "_probe", lambda *_, **__: None)
    proofs = 0
    for seed in range(ROUNDS):
        draws, reasoner, node, divisors = setting(seed)
        region, goal = (
            reasoner.region,
            draws.choice([sg.NONNEGATIVE, sg.NONPOSITIVE, sg.POSITIVE, sg.NONZERO]),
        )

        def statement(node=node, region=region, goal=goal, **symbols):
            def sign_in(root, signs):
                value = fold(root, replay, {symbol: symbols[symbol.data] for symbol in region.domains})
                return any(holds(value, 0) for sign, holds in RELATIONS.items() if sign & signs)

            assume(all(sign_in(fact, signs) for fact, signs in region.facts))
            return not sign_in(node, sg.ANY & ~goal)

        over = {symbol.data: Real("", domain) for symbol, domain in region.domains.items()}
        proof = Proof(Claim(statement, over), list(over.values()), seed, 25, 200)
        try:
            proof._subdivide()
        except ClaimError as error:
            assert "DivisionByZero" in str(error)
            continue
        if not proof._tally.undecided:
            proofs += 1
            for point in members(draws, region, divisors, 40):
                assert (mp_sign(node, point) or goal) & goal, (seed, node, point)
    assert proofs > ROUNDS // 8


RELATIONS = {sg.NEGATIVE: operator.lt, sg.ZERO: operator.eq, sg.POSITIVE: operator.gt}
OPERATIONS = {
    "div": operator.truediv,
    "max": lambda *pair: ea.maximum(pair),
    "exp": ea.exp,
    "log": ea.log,
    "sqrt": ea.sqrt,
}


def replay(node, args):
    if node.kind in ("number", "pow"):
        return args[0] ** node.data if args else node.data
    return (OPERATIONS.get(node.kind) or vars(operator)[node.kind])(*args)
