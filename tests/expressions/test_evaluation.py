import math
from fractions import Fraction

import numpy as np
import pytest

import exactattn as ea
from exactattn.expressions.dual import Dual
from exactattn.expressions.evaluation import Numbers, evaluate
from exactattn.expressions.nodes import FALSE, TRUE, entry, name, node, number, substitute, unused_index
from exactattn.expressions.symbols import Symbol, call, lift

x, y = Symbol(name("x")), Symbol(name("y"))
z, n = name("z"), name("n")
i = unused_index(n, [])
j = unused_index(n, [i])


def total(index, member):
    return Symbol(node("sum", node("each", index, lift(member))))


def test_sums_over_a_named_length_nest():
    pairs = total(i, total(j, (Symbol(entry(z, i)) - Symbol(entry(z, j))) ** 2 * (Symbol(i) < Symbol(j))))
    assert evaluate(pairs.node, {"z": np.array([1, 2, 4]), "n": 3}) == 1 + 9 + 4


def test_calls_agree_with_hand_calculation():
    e, values = ea.exp(1), {"z": (1, 0, 0), "k": 0, "A": [[2, 0, 1], [1, 3, 2], [1, 1, 4]]}
    assert evaluate(entry(node("softmax", z), name("k")), values) == e / (e + 2)
    assert float(evaluate(node("logsumexp", z), values)) == pytest.approx(math.log(math.e + 2))
    assert [evaluate(node(op, z), values) for op in ("max", "min", "sum")] == [1, 0, 1]
    assert evaluate(node("det", name("A")), values) == 18
    assert evaluate(lift([x // y, x % y, x**y]), {"x": "-7/2", "y": 2}) == [
        -2,
        Fraction(1, 2),
        Fraction(49, 4),
    ]


@pytest.mark.parametrize("base", [[], [2]])
def test_attention_agrees_with_the_model(base):
    heads = [([[1, 0], [2, -1]], [1, 2], [1, 0]), ([[0, 1], [-1, 1]], [3, -1], [0, 0])]
    X = [[1, 0], [0, 1], [1, 1]]
    output = node("attention", node("model", *map(lift, [heads, 5, *base])), name("X"))
    assert evaluate(output, {"X": X}) == ea.Attention(heads, *base, constant=5)(X)


def test_only_what_is_needed_is_read():
    positive, unsafe = (x > 0).node, (1 / x > 1).node
    assert evaluate(node("and", positive, unsafe), {"x": 0}) is False
    assert evaluate(node("or", node("not", positive), unsafe), {"x": 0}) is True
    assert evaluate(node("all", node("list", positive, unsafe)), {"x": 0}) is False
    assert evaluate(call("if", x > 0, 1 / x, 7).node, {"x": 0}) == 7
    assert (evaluate(TRUE, {}), evaluate(FALSE, {})) == (True, False)
    with pytest.raises(ZeroDivisionError):
        evaluate(node("and", unsafe, positive), {"x": 0})


def test_an_open_comparison_matters_only_where_the_answer_rests_on_it():
    tie, values = x <= 1, {"x": ea.Ball(1, "1/10"), "y": 0}
    assert evaluate((tie | (y == 0)).node, values) is True
    assert evaluate((tie & (y == 1)).node, values) is False
    for doubtful in (tie & (y == 0), ~tie, tie | (1 / y > 0), call("if", tie, 1, 2) > 1):
        with pytest.raises(ea.Undecided):
            evaluate(doubtful.node, values)


def test_long_chains_and_shared_nodes_are_evaluated_once():
    class Counting(Numbers):
        additions = 0

        def add(self, a, b):
            self.additions += 1
            return a + b

    chain, counting = x, Counting()
    for _ in range(3000):
        chain = chain + chain
    assert evaluate(chain.node, {"x": 1}, counting) == 2**3000 and counting.additions == 3000


def test_on_symbols_evaluation_is_substitution():
    weights = node("softmax", z)
    formula = (Symbol(entry(weights, number(1))) * ea.exp(x) <= Symbol(node("max", z))) & (x != 0)
    expected = substitute(formula.node, {z: lift([y, 2]), name("x"): (y + 1).node})
    assert evaluate(formula.node, {"z": [y, 2], "x": y + 1}).node is expected


def test_dual_numbers_pass_through_on_numbers_and_on_symbols():
    weight = entry(node("softmax", z), number(0))
    assert evaluate(weight, {"z": [Dual(0, Fraction(0), Fraction(1)), 0, 0]}).slope == Fraction(2, 9)
    slope = evaluate(weight, {"z": [Dual(0, x, Fraction(1)), 0, 0]}).slope
    assert evaluate(slope.node, {"x": 0}) == Fraction(2, 9)
    slope = (2 ** Dual(0, x, Fraction(1))).slope
    with ea.working_digits(60):
        assert abs(evaluate(slope.node, {"x": 3}) - 8 * ea.log(2)) < Fraction(1, 10**55)


def test_a_missing_value_or_position_is_named():
    with pytest.raises(ea.InputError, match="no value was given for y"):
        evaluate((x + y).node, {"x": 1})
    with pytest.raises(ea.InputError, match="no position 2"):
        evaluate(entry(z, number(2)), {"z": [1, 2]})
