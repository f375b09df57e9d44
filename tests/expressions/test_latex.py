from fractions import Fraction

import pytest

import exactattn as ea
from exactattn.expressions.floats import reading
from exactattn.expressions.latex import latex, latex_name
from exactattn.expressions.nodes import entry, name, node, unused_index
from exactattn.expressions.symbols import Symbol, call, lift, wrap
from exactattn.numbers import xlogx

x, y, c = (Symbol(name(letter)) for letter in "xyc")
i = unused_index(name("n"), [])
j = unused_index(name("n"), [i])
z_i, A_ij = Symbol(entry(name("z"), i)), Symbol(entry(entry(name("A"), i), j))
p_i = Symbol(entry(node("softmax", node("each", i, z_i.node)), i))


def over(op, member, index=i):
    return wrap(node(op, node("each", index, lift(member))))


CASES = {
    r"x - (y - c)": x - (y - c),
    r"x + y - c": x + (y - c),
    r"x - y + c": x + (-y + c),
    r"x - (-y)": x - -y,
    r"-(x + y) c": -(x + y) * c,
    r"x (-2)": x * -2,
    r"(-x)^{2} - x^{2}": (-x) ** 2 - x**2,
    r"(x^{y})^{1/3}": (x**y) ** Fraction(1, 3),
    r"\left(\frac{x}{y}\right)^{2}": (x / y) ** 2,
    r"2 \cdot \frac{x}{y}": 2 * (x / y),
    r"(e^{x})^{2} \le \sqrt{2 \pi} + 10^{-9}": ea.exp(x) ** 2 <= ea.sqrt(2 * call("pi")) + Fraction(1, 10**9),
    r"(x + y) \log(x + y)": xlogx(x + y),
    r"\sum_{i} \operatorname{softmax}(z)_{i} z_{i}^{2}": over("sum", p_i * z_i**2),
    r"\left(\sum_{i} z_{i}\right) x": over("sum", z_i) * x,
    r"\left(x \sum_{i} z_{i}\right) y": x * over("sum", z_i) * y,
    r"\left(-\sum_{i} z_{i}\right) y": -over("sum", z_i) * y,
    r"\max_{i} \sum_{j} (A_{i,j} - 1)": over("max", over("sum", A_ij - 1, j)),
    r"\sum_{i < n} x": over("sum", x),
    r"(\forall i\colon z_{i} \ge 0) \;\lor\; x \ne 1": over("all", z_i >= 0) | (x != 1),
    r"(x < 0 \;\lor\; y < 0) \;\land\; c = 0": ((x < 0) | (y < 0)) & (c == 0),
    r"\mathbf{1}[x > 0] \max(x, y)": (x > 0) * call("max", [x, y]),
    r"\det\begin{pmatrix} x & 1 \\ 0 & y \end{pmatrix}": call("det", [[x, 1], [0, y]]),
    r"\operatorname{logsumexp}(x, y)": call("logsumexp", [x, y]),
    r"x ({\approx}\,1.0986122886681098)": x * Symbol(reading(1.0986122886681098)),
}


@pytest.mark.parametrize("expected", CASES)
def test_a_formula_has_the_brackets_that_it_needs_and_no_others(expected):
    assert latex(CASES[expected].node) == expected


def test_shared_nodes_appear_by_name_and_can_be_defined():
    weights, gap = p_i.node.args[0], (z_i - x).node
    names = {weights: "p", gap: "delta"}
    assert latex(over("sum", p_i * Symbol(gap)).node, names) == r"\sum_{i} p_{i} \delta_{i}"
    assert [latex(shared, names) for shared in names] == [r"\operatorname{softmax}(z)", "z_{i} - x"]


def test_an_index_never_takes_the_letter_of_an_argument():
    assert latex(over("sum", z_i * Symbol(name("i"))).node) == r"\sum_{j} z_{j} i"


def test_names_stay_text():
    assert latex_name(r"\input{a}$%^") == r"\mathit{\backslash{}input\{a\}\$\%\hat{}}"
    assert [latex_name(text) for text in ("λ", "lambda_", "Δ_max", "pi")] == [
        r"\lambda",
        r"\lambda",
        r"\Delta_{\mathrm{max}}",
        r"\mathit{pi}",
    ]


def test_a_long_chain_prints_and_an_exploding_one_is_refused():
    chain = doubling = x
    for _ in range(2000):
        chain, doubling = chain + y, doubling * (doubling + 1)
    assert latex(chain.node) == "x" + " + y" * 2000
    with pytest.raises(ea.LimitError):
        latex(doubling.node)
