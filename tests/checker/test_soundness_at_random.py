"""Random formulas and certificates. Truth is judged by Python and mpmath, never by the checker's own code."""

import ast
import copy
import json
import operator
import random
import re
from contextlib import suppress

import mpmath
import pytest
from checker.test_rules import PROOFS, example

from proofs_check.checker.context import Context
from proofs_check.checker.documents import verify, verify_file
from proofs_check.checker.language import TOP, evaluate, parse
from proofs_check.checker.limits import Invalid, Malformed, Unsettled, allowing
from proofs_check.checker.proofs import goals, read_statement
from proofs_check.checker.reals import form_of, settle
from proofs_check.checker.signs import ZERO

mp = mpmath.mp.clone()
mp.prec = 200
NOISE = mp.mpf(10) ** -40
NUMBER = r"(?<![\w.])\d+(?:\.\d+)?"


def softmax(z):
    return [mp.exp(a) / mp.fsum(map(mp.exp, z)) for a in z]


MEANINGS = {
    **{name: getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf", "pi")},
    "relu": lambda x: max(x, 0),
    "gelu": lambda x: x * mp.ncdf(x),
    "xlogx": lambda x: x * mp.log(x) if x else x,
    "dot": mp.fdot,
    "softmax": softmax,
    "logsumexp": lambda z: mp.log(mp.fsum(map(mp.exp, z))),
    "number": mp.mpf,
}


def number_at(text, point):
    return eval(re.sub(rf"(?<!\[)(?<!\[-){NUMBER}", r"number('\g<0>')", text), MEANINGS | point)


def member(draws, domain, n):
    """A random member of a domain, often at an edge or a tie."""
    kind, _, inner = domain.removesuffix(")").partition("(")
    if kind in ("lengths", "indices"):
        return n if kind == "lengths" else draws.randrange(n)
    if kind == "vectors":
        size, _, entries = inner.partition(", ")
        return [member(draws, entries or "reals", n) for _ in range(n if size == "n" else int(size))]
    if kind == "simplex":
        counts = [draws.randint("positive" in inner, 3) for _ in range(n - 1)] + [draws.randint(1, 3)]
        return [mp.mpf(count) / sum(counts) for count in draws.sample(counts, n)]
    if kind in ("interval", "integers"):
        low, high = map(mp.mpf, inner.split(","))
        parts = 8 if kind == "interval" else int(high - low)
        return low + mp.mpf(draws.randint(0, parts)) * (high - low) / parts
    return mp.mpf(draws.randint(1 if kind == "positive" else -6, 6)) / draws.choice([1, 2, 16])


def points(draws, domains, count):
    for n in (1 + k % 3 for k in range(count)):
        yield {name: member(draws, domain, n) for name, domain in domains.items()}


# Formulas

DOMAINS = {
    "n": "lengths",
    "k": "indices(n)",
    "x": "reals",
    "y": "positive",
    "u": "interval(-1, 2)",
    "w": "interval(0, 1)",
    "v": "vectors(n)",
    "p": "simplex(n)",
}
SHAPES = [
    *(f"(# {op} #)" for op in "++--**/"),
    *(f"(#)**({power})" for power in ("2", "3", "-1", "-2", "1/2", "-3/2")),
    *(f"{name}(#)" for name in ("exp", "log", "sqrt", "abs", "sin", "cos", "tanh", "erf", "gelu", "relu")),
    *(
        "xlogx(abs(#))",
        "log(y + (#)**2)",
        "sqrt((#)**2)",
        "y**(#)",
        "1/(1 + exp(#))",
        "max(#, #)",
        "min(#, #)",
    ),
    *("(# if # <= # else #)", "(# if # != 0 or w > 0 else #)"),
]
OVER_AN_INDEX = [
    *(f"{fold}(# for @ in range(n))" for fold in ("sum", "sum", "max", "min")),
    "sum(p[@]*# for @ in range(n))",
    "sum((# if @ == k else #) for @ in range(n))",
    "(x if all(# < 1 for @ in range(n)) else 2)",
]


def formula(draws, depth, indices="k"):
    if depth == 0:
        entries = [f"{vector}[{index}]" for vector in "vp" for index in (*indices, indices[-1])]
        return draws.choice([*"xyuwn012", "(-3/2)", "pi", "v[0]", "p[-1]", *entries])
    shape = draws.choice(OVER_AN_INDEX if draws.random() < 0.25 else SHAPES)
    indices += "ijlm"[len(indices) - 1] * ("@" in shape)
    return re.sub("#", lambda _: formula(draws, depth - 1, indices), shape.replace("@", indices[-1]))


class Doubtful(Exception):
    """Rounding decides a jump, or a root or an exponential magnifies it."""


def form_at(f, point, bound):
    def power(x, exponent):
        return mp.power(atom_at(x, point, bound), mp.mpf(exponent.numerator) / exponent.denominator)

    return mp.fsum(mp.fprod(power(*pair) for pair in m) * c.numerator / c.denominator for m, c in f)


def atom_at(x, point, bound):
    """By the table in terms.py."""
    match x.parts:
        case "variable", name, *_:
            return point[name]
        case "position", _, name, _:
            return point[name]
        case "entry" | "weight", vector, index:
            return point[vector.args[0].removesuffix("[{}]")][atom_at(index, point, bound)]
        case "bound", *_:
            return bound[x]
        case "end", _, place:
            return place % point["n"]
        case "integer", n:
            return n
        case ("pi",):
            return +mp.pi
        case "same", *indices:
            return int(len({atom_at(index, point, bound) for index in indices}) == 1)
        case "sum" | "argmax", index, f:
            members = [form_at(f, point, bound | {index: i}) for i in range(point["n"])]
            return mp.fsum(members) if x.kind == "sum" else members.index(max(members))
        case "log", base:
            return mp.log(atom_at(base, point, bound))
    values = [form_at(f, point, bound) for f in x.args]
    if any(0 < abs(value) < NOISE for value in values):
        raise Doubtful
    special = {"max": lambda *xs: max(xs), "whole": lambda x: x, "sign": lambda x: 1 if x > 0 else -1}
    return (special | MEANINGS)[x.kind](*values)


def steady_value(text, point):
    """The value, unless it changes when the precision does."""
    value = number_at(text, point)
    with mp.workprec(260):
        if abs(value) > 10**9 or abs(number_at(text, point) - value) > NOISE:
            raise Doubtful
    return value


@pytest.mark.parametrize("seed", range(10))
def test_signs_intervals_and_normal_forms_hold_at_random_points(seed):
    draws, compared = random.Random(seed), 0
    for _ in range(60):
        text = formula(draws, draws.randint(1, 3))
        goal = next(goals(read_statement({"for": DOMAINS, "facts": ["True"]}), Context(), TOP))
        try:
            with allowing(100_000):
                x = evaluate(goal.context, goal.scope, parse(text))
                settle(goal.context, x, ZERO)
                f = form_of(goal.context, x)
        except (Invalid, Unsettled, Malformed):
            continue
        low, high = map(mp.make_mpf, x.interval.ends)
        for point in points(draws, DOMAINS, 6):
            with suppress(Doubtful, OverflowError):
                value = steady_value(text, point)
                assert low - NOISE <= value <= high + NOISE, (text, point)
                assert mp.sign(value) in x.signs or 0 < abs(value) < NOISE, (text, point)
                assert abs(form_at(f, point, {}) - value) < 10**-20, (text, point)
                compared += 1
    assert compared > 150


# Certificates


def certificate(rule):
    domains, fact, true, _, steps = PROOFS[rule]
    parts = {"for": domains, "assume": [], "facts": [fact.format(c=true)], "proof": steps}
    return copy.deepcopy({"format": 2, **parts, "example": example(domains)})


def places(data):
    """Each container within some JSON data, with each of its keys."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from places(data[key])


CHANGES = [
    (NUMBER, ["0", "1", "2", "3", "5", "9", "0.9", "1.1"]),
    (r"[<>=]=?", ["<", "<=", ">", ">=", "==", "!="]),
    (r" [-+] ", [" + ", " - "]),
    (r"\b(max|min|sum)\b", ["max", "min", "sum"]),
    (r"\b(all|any)\b", ["all", "any"]),
    (r"\b(and|or)\b", ["and", "or"]),
    (r"^positive$|^interval.*", ["reals", "interval(-1, 1)"]),
    (r"simplex\(n.*", ["simplex(n)", "vectors(n)", "vectors(n, positive)"]),
]


def change(draws, document):
    """Change one constant, relation or domain, and sometimes the proof to fit."""
    parts = [document[key] for key in ("for", "assume", "facts", "facts", "proof")]
    texts = [(holder, key) for part in parts for holder, key in places(part) if isinstance(holder[key], str)]
    holder, key, found, others = draws.choice(
        [
            (holder, key, found, others)
            for holder, key in texts
            for pattern, others in CHANGES
            for found in re.finditer(pattern, holder[key])
        ]
    )
    old, new = holder[key], draws.choice(others)
    holder[key] = old[: found.start()] + new + old[found.end() :]
    if draws.random() < 0.3:
        for holder, key in places(document["proof"]):
            if isinstance(holder[key], str):
                holder[key] = holder[key].replace(found[0], new)


class Comparing(ast.NodeTransformer):
    """Has `holds` carry out each comparison."""

    def visit_Compare(self, node):
        self.generic_visit(node)
        (relation,), (right,) = node.ops, node.comparators
        return ast.Call(ast.Name("holds"), [node.left, ast.Constant(type(relation).__name__), right], [])


def holds(left, relation, right):
    """Numbers that agree but for rounding are equal."""
    gap = left - right if abs(left - right) > NOISE else 0
    return getattr(operator, {"LtE": "le", "GtE": "ge", "NotEq": "ne"}.get(relation, relation.lower()))(
        gap, 0
    )


def is_true(fact, point):
    try:
        return number_at(ast.unparse(Comparing().visit(ast.parse(fact))), point | {"holds": holds})
    except (ArithmeticError, TypeError):  # It is undefined, or compares complex numbers.
        return False


def status(document):
    try:
        return verify(document, 100_000).status
    except Malformed:
        return "malformed"


@pytest.mark.parametrize("rule", PROOFS)
def test_a_changed_certificate_is_valid_only_if_it_is_true(rule):
    draws, statuses = random.Random(rule), set()
    for count in range(25):
        document = certificate(rule)
        if count % 3 == 2 and "x" in document["for"] and "n" not in document["for"]:
            document["assume"] = [draws.choice(["x > 0 or x*x < 0", "x >= 1", "not (x < 1 or x > 1)"])]
        for _ in range(min(count, 1 + count % 2)):
            change(draws, document)
        statuses.add(verdict := status(document))
        for point in points(draws, document["for"], 30) if verdict == "valid" else ():
            if all(is_true(hypothesis, point) for hypothesis in document["assume"]):
                assert is_true(document["facts"][0], point), (document, point)
    assert {"valid"} < statuses


@pytest.mark.parametrize("rule", [rule for rule in PROOFS if PROOFS[rule][-1]])
def test_no_change_of_its_steps_proves_the_false_neighbour(rule):
    draws, (_, fact, true, false, _) = random.Random(rule), PROOFS[rule]
    for _ in range(12):
        document = certificate(rule) | {"facts": [fact.format(c=false)]}
        for holder, key in places(document["proof"]):
            if isinstance(holder[key], str) and draws.random() < 0.5:
                holder[key] = re.sub(rf"(?<![\w.]){true}(?![\w.])", f"({false})", holder[key])
        assert status(document) != "valid", document


ODD_DATA = [
    None,
    True,
    1.5,
    -1,
    "",
    "x",
    "n",
    [],
    {},
    [[]],
    ["1"],
    {"show": []},
    {"x": None},
    "\ud800",
    "9" * 5000,
]
ODD_WORDS = [
    *"()[],.:*/%-<=_ ",
    *("lambda: ", "lambda t: t", " if ", " for i in ", " not ", " is ", " in ", "None", "True", "1e99999"),
    *("[:]", "[n]", "[::2]", "**10**30", "*v", "range(n)", "range(0)", "line", "limit(exp, exp)", "argmax"),
    *("sum", "det", "inverse", "attention", "test_error", "leverage", "zip", "transpose", "await ", "yield"),
]


def damage(draws, document):
    holder, key = draws.choice(list(places(document)))
    if isinstance(holder[key], str) and draws.random() < 0.7:
        words = re.findall(r"\w+|.", holder[key]) or [""]
        place = draws.randrange(len(words))
        words[place : place + draws.randint(0, 1)] = [draws.choice(ODD_WORDS + words)]
        holder[key] = "".join(words)
    elif isinstance(holder, dict) and draws.random() < 0.5:
        new = draws.choice(
            ["witness", "proofs", "let", "symbols", "keep", "cut", "by", "lemma", "kind", "e", ""]
        )
        holder[new] = holder.pop(key)
    else:
        holder[key] = copy.deepcopy(draws.choice(ODD_DATA))


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_certificate_gets_a_verdict_or_is_malformed(seed):
    draws, statuses = random.Random(seed), set()
    for _ in range(200):
        document = certificate(draws.choice(list(PROOFS)))
        for _ in range(draws.randint(1, 2)):
            damage(draws, document)
        statuses.add(status(document))
    assert {"malformed", "valid"} < statuses <= {"malformed", "valid", "invalid", "undecided"}


def test_a_damaged_file_gets_a_verdict_that_can_be_printed(tmp_path):
    draws, path, statuses = random.Random(0), tmp_path / "certificate.json", set()
    for _ in range(200):
        content = bytearray(json.dumps(certificate("cases")).encode())
        place = draws.randrange(len(content))
        content[place : place + draws.randint(0, 2)] = draws.choice(
            [b"", b"\xff", b"\0", b"[" * 5000, b"NaN", b"2"]
        )
        path.write_bytes(content)
        result = verify_file(path)
        assert str(result).replace("\n", "").isprintable()
        statuses.add(result.status)
    assert {"malformed", "valid"} <= statuses
