"""What a certificate or one of its lemmas states, as a sentence."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Mapping
from typing import Any

from exactattn.expressions.nodes import COMPARISONS, Node, name, node, number, walk
from proofs_check.checker.language import parsed
from proofs_check.export.formulas import Formulas, Math, as_whole_vector, joined, listed, sign
from proofs_check.export.passages import Display, Paragraph, Part, paragraph, series
from proofs_check.export.reading import Reader, Unreadable, call

_MOST_CHOICES_SHOWN = 8
_IN, _TIMES = sign(" ∈ ", r" \in "), sign("×", r" \times ")
_OPEN, _CLOSE, _DOTS = sign("{", r"\{"), sign("}", r"\}"), sign("…", r"\dots")


def inside(statement: Mapping[str, Any], outer: Reader) -> Reader:
    return outer.declaring(statement.get("for", {}), statement.get("let", {}))


def stated(statement: Mapping[str, Any], outer: Reader, write: Formulas) -> Paragraph:
    reader = inside(statement, outer)
    variables = ranges(statement, reader, write)
    definitions = defined(statement.get("let", {}), reader, write)
    hypotheses = series(condition(text, reader, write) for text in statement.get("assume", []))
    facts = [condition(text, reader, write) for text in statement["facts"]]
    if len(facts) == 1 and isinstance(facts[0][0], Math) and len(facts[0][0].text) > 30:
        facts[0][0] = Display(facts[0][0])
    parts: list[Part] = []
    if definitions:
        parts += ["For ", *variables, ", let "] if variables else ["Let "]
        parts += [*definitions, ". ", *(["If ", *hypotheses, ", then "] if hypotheses else ["Then "])]
    elif hypotheses:
        parts += ["For ", *variables, ", if "] if variables else ["If "]
        parts += [*hypotheses, ", then "]
    else:
        parts += ["For ", *variables, ", "] if variables else ["We have "]
    return paragraph(*parts, *series(facts), ".")


def condition(text: str, reader: Reader, write: Formulas) -> list[Part]:
    try:
        return worded(reader(text), write)
    except Unreadable:
        return [write.read(reader, text)]


def worded(x: Node, write: Formulas) -> list[Part]:
    """With its outermost logic in words."""
    if x.op == "all" and x.args[0].op == "each":
        index, body = x.args[0].args
        is_evident = any(y.op == "entry" and y.args[1] is index for y in walk(body))
        bound = write(index if is_evident else node("<", index, index.args[0]))
        if body.op not in ("any", "or"):
            inner = worded(body, write)
            return [*inner, " and every " if " for every " in inner[-4:] else " for every ", bound]
    members = x.args[0].args if x.op in ("all", "any") and x.args[0].op == "list" else x.args
    if x.op == "and" and len(members) == 2 and all(y.op in ("<", "<=") for y in members):
        first, second = members
        if first.args[1] is second.args[0]:
            return [joined(write(first), second.op, write(second.args[1]))]
    if x.op in ("and", "or", "all", "any") and members and all(y.op in COMPARISONS for y in members):
        if x.op in ("or", "any") and members[1:]:
            return ["either ", *series(([write(y)] for y in members), " or ")]
        return series([write(y)] for y in members)
    return [write(x)]


def defined(definitions: Mapping[str, Any], reader: Reader, write: Formulas) -> list[Part]:
    return series(_definition(word, item, reader, write) for word, item in definitions.items())


def _definition(word: str, item: Any, reader: Reader, write: Formulas) -> list[Part]:
    left = name(word)
    try:
        if isinstance(item, dict):
            return [write(left), " be the model with ", *_model(reader(item), write)]
        if isinstance(item, str) and isinstance(tree := parsed(item), ast.Lambda):
            words = [parameter.arg for parameter in tree.args.args]
            left = call(word, *map(name, words)) if words else left
            right = reader.declaring({}, dict.fromkeys(words)).read(tree.body)
        else:
            right = reader(item)
    except Unreadable:
        return [joined(write(name(word)), "==", write.read(reader, item))]
    right = as_whole_vector(right)
    while right.op == "each":
        left, right = node("entry", left, right.args[0]), right.args[1]
    return [write(node("==", left, right))]


def _model(model: Node, write: Formulas) -> list[Part]:
    heads, constant, *base = model.args
    parts: list[list[Part]] = []
    for place, head in enumerate(heads.args, 1):
        for letter, value in zip("Wvb", head.args):
            if letter != "b" or not all(x is number(0) for x in value.args[value.op == "each" :] or [value]):
                parts.append([write(node("==", name(f"{letter}{place}"), value))])
    parts += [["constant ", write(constant)]] * (constant is not number(0))
    return series(parts + [["base ", write(x)] for x in base]) or ["no heads"]


def ranges(statement: Mapping[str, Any], reader: Reader, write: Formulas) -> list[Part]:
    """every n ≥ 1 and all x, y ∈ ℝⁿ"""
    if symbols := statement.get("symbols"):
        return ["all real ", listed(write(name(x)) for x in symbols), " at which everything is defined"]
    groups = []
    for domain, members in itertools.groupby(statement.get("for", {}).items(), key=lambda pair: pair[1]):
        words = [write(name(word)) for word, _ in members]
        groups.append(_range(listed(words), len(words) > 1, parsed(domain), reader, write))
    return series(groups)


def _range(names: Math, is_plural: bool, domain: ast.expr, reader: Reader, write: Formulas) -> list[Part]:
    every, s = ("all ", "s") if is_plural else ("every ", "")
    match domain:
        case ast.Name("lengths"):
            return [f"{every}length{s} ", joined(names, ">=", "1")]
        case ast.Name("positive"):
            return [every, joined(names, ">", "0")]
    axes, entries = [], domain
    is_simplex = False
    while isinstance(entries, ast.Call) and (kind := ast.unparse(entries.func)) in ("vectors", "simplex"):
        axes.append(write(reader.read(entries.args[0])))
        is_simplex = kind == "simplex"
        entries = entries.args[1] if entries.args[1:] else ast.Name("reals")
    noun = ""
    if is_simplex:
        noun = f"probability vector{s} " if len(axes) == 1 else f"row-stochastic matri{'ces' if s else 'x'} "
        if ast.unparse(entries) == "positive":
            noun, entries = f"positive {noun}", ast.Name("reals")
    members, remark = _set(entries, reader, write)
    if axes:
        shape = joined(*[part for axis in axes for part in (_TIMES, axis)][1:])
        raised = {"n": "ⁿ", "m": "ᵐ", "2": "²", "3": "³", "4": "⁴"}.get(shape.text)
        text = raised or (f"^({shape.text})" if axes[1:] else f"^{shape.text}")
        members = joined(members, Math(text, f"^{{{shape.latex}}}"))
    return [every + noun, joined(names, _IN, members), remark]


def _set(domain: ast.expr, reader: Reader, write: Formulas) -> tuple[Math, str]:
    """With a remark, where the formula leaves members out."""
    match domain:
        case ast.Name("positive"):
            return sign("(0, ∞)", r"(0, \infty)"), ""
        case ast.Call(ast.Name("interval"), [low, high]):
            start = (
                sign("(−∞", r"(-\infty")
                if ast.unparse(low) == "-inf"
                else joined("[", write(reader.read(low)))
            )
            end = (
                sign("∞)", r"\infty)")
                if ast.unparse(high) == "inf"
                else joined(write(reader.read(high)), "]")
            )
            return listed([start, end]), ""
        case ast.Call(ast.Name("indices"), [size]):
            return _run(number(0), node("-", reader.read(size), number(1)), write), ""
        case ast.Call(ast.Name("integers"), [low, high]):
            return _run(reader.read(low), reader.read(high), write), ""
        case ast.Call(ast.Name("choice"), [ast.List(members)]):
            if len(members) <= _MOST_CHOICES_SHOWN:
                return _braced([write(reader.read(member)) for member in members]), ""
            *first, last = (write(reader.read(member)) for member in [*members[:3], members[-1]])
            return _braced([*first, _DOTS, last]), f" (the certificate lists these {len(members):,} values)"
        case ast.Name("reals"):
            return sign("ℝ", r"\mathbb{R}"), ""
    raise Unreadable


def _run(low: Node, high: Node, write: Formulas) -> Math:
    if low.op == high.op == "number" and high.value - low.value < 3:
        return _braced([write(number(k)) for k in range(int(low.value), int(high.value) + 1)])
    return _braced([write(low), _DOTS, write(high)])


def _braced(members: list[Math]) -> Math:
    return joined(_OPEN, listed(members), _CLOSE)
