"""The meaning of the notation that a passage uses, for a reader who has not seen the manual."""

from collections.abc import Iterable

from proofs_check.export.formulas import Math, sign
from proofs_check.export.passages import Block, Part, formulas_in, paragraph

_MEANINGS: dict[str, list[Part]] = {
    "entry": ["Entries are numbered from 0, and entry −1 is the last. An index runs over all entries."],
    "log": ["Logarithms are natural."],
    "xlogx": ["We read ", sign("0·log 0", r"0 \log 0"), " as 0."],
    "softmax": [
        "Entry ",
        sign("i"),
        " of ",
        Math("softmax(z)", r"\operatorname{softmax}(z)"),
        " is ",
        Math("exp(z[i])/Σ_j exp(z[j])", r"e^{z_i} / \sum_j e^{z_j}"),
        ".",
    ],
    "logsumexp": [
        Math("logsumexp(z) = log Σ_j exp(z[j])", r"\operatorname{logsumexp}(z) = \log \sum_j e^{z_j}"),
        ".",
    ],
    "attention": [
        "For tokens ",
        sign("X[i]", "X_i"),
        " of which the last is ",
        sign("q"),
        ", head ",
        sign("h"),
        " of a model gives token ",
        sign("i"),
        " the score ",
        sign("X[i]ᵀ(W_h q + b_h)", r"X_i^{\top} (W_h q + b_h)"),
        " and the value ",
        sign("X[i]ᵀv_h", r"X_i^{\top} v_h"),
        ", and averages the values with the softmax of the scores, taken in the model's base. ",
        Math("attention(model, X)", r"\operatorname{attention}(\mathit{model}, X)"),
        " is the sum over the heads, plus the model's constant. Unless they are given, ",
        sign("b_h"),
        " and the constant are 0, and the base is ",
        sign("e"),
        ".",
    ],
    "sgn": [
        Math("sgn(x)", r"\operatorname{sgn}(x)"),
        " is 1 or −1, so that ",
        Math("sgn(x)·x = |x|", r"\operatorname{sgn}(x)\, x = |x|"),
        ".",
    ],
    "argmax": [Math("argmax(v)", r"\operatorname{argmax}(v)"), " is the first position of a greatest entry."],
    "if": [Math("1[c]", r"\mathbf{1}[c]"), " is 1 if ", sign("c"), " holds, and otherwise 0."],
    "sigmoid": [Math("sigmoid(x) = 1/(1 + exp(−x))", r"\operatorname{sigmoid}(x) = 1/(1 + e^{-x})"), "."],
    "relu": [Math("relu(x) = max(x, 0)", r"\operatorname{relu}(x) = \max(x, 0)"), "."],
    "gelu": [
        Math(
            "gelu(x) = x·(1 + erf(x/√2))/2",
            r"\operatorname{GELU}(x) = x (1 + \operatorname{erf}(x/\sqrt{2}))/2",
        ),
        ".",
    ],
}


def notation(blocks: Iterable[Block]) -> list[Block]:
    ops = {op for formula in formulas_in(blocks) for op in formula.ops}
    parts = [part for op, meaning in _MEANINGS.items() if op in ops for part in (" ", *meaning)]
    return [paragraph(*parts[1:])] if parts else []
