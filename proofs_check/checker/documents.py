"""Certificates: reading one, printing what it states, and the verdict on it."""

from __future__ import annotations

import ast
import json
import random
import sys
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP, parse, read_data
from proofs_check.checker.limits import (
    MAX_BYTES,
    MAX_STEPS,
    STEPS_PER_MEMBER,
    Invalid,
    Malformed,
    Unsettled,
    allowing,
)
from proofs_check.checker.proofs import (
    Goal,
    Statement,
    at_some_precision,
    goals,
    instance,
    located,
    prove_all,
    read_statement,
)

FORMAT = 2
PLAIN_KEYS = {"format", "kind", "label", "symbols", "let", "facts"}  # Format 1 has only these.
KEYS = {"format", "kind", "label", "for", "let", "assume", "facts", "proof", "proofs", "example", "witness"}
POINTS_TRIED = 200  # in search of one at which facts about symbols are defined


class Verification(NamedTuple):
    """`status` is "valid", "invalid", "undecided" or "replay". Only `statement` is checked, never `label`."""

    status: str
    statement: str
    reason: str
    label: str

    def __bool__(self) -> bool:
        return self.status == "valid"

    def __str__(self) -> str:
        lines = [self.status.upper() + (f": {self.reason}" if self.reason else "")]
        lines += [f"  {line}" for line in self.statement.splitlines()]
        return "\n".join(lines + [f"  label (not checked): {self.label}"] * bool(self.label))


def read(path: Any) -> Any:
    """A file's JSON, with numbers left as text."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise Malformed("a key is repeated")
        return dict(pairs)

    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise Malformed(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=without_repeats)
    except (OSError, ValueError, RecursionError) as error:
        raise Malformed(f"cannot be read as JSON: {getattr(error, 'strerror', error)}") from None


def written(item: Any) -> str:
    if isinstance(item, dict):
        return "{" + ", ".join(f"{key}: {as_member(member)}" for key, member in item.items()) + "}"
    return "[" + ", ".join(map(as_member, item)) + "]" if isinstance(item, list) else str(item)


def as_member(item: Any) -> str:
    """The formula `1, 2` is one member of a list, and must not look like two."""
    is_tuple = isinstance(item, str) and "," in item and isinstance(parse(item), ast.Tuple)
    return f"({item})" if is_tuple else written(item)


def abridged(item: Any) -> str:
    text = written(item)
    if len(text) <= 1000 or isinstance(item, str):
        return text
    return f"{text[:200]} … ({len(text) - 200:,} more characters of data in the file)"


def printable(text: Any) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text))


def statement_of(document: dict[str, Any]) -> Statement:
    symbols = document.get("symbols", [])
    if not isinstance(symbols, list) or len(set(symbols)) < len(symbols):
        raise Malformed('"symbols" must be a list of different names')
    return read_statement({"for": dict.fromkeys(symbols, "reals"), **document})


def wording(document: dict[str, Any], statement: Statement) -> str:
    """What a valid certificate establishes, in the very text that is evaluated."""
    lines = ["it is false that"] * ("witness" in document)
    if document.get("symbols"):
        lines.append(f"for all real {', '.join(statement.domains)} at which every expression is defined,")
    else:
        lines += [f"for all {name} in {domain}" for name, domain in statement.domains.items()]
    lines += [f"let {name} = {abridged(item)}" for name, item in statement.definitions.items()]
    lines += [f"assume {text}" for text in statement.hypotheses] + [
        f"then {text}" for text in statement.facts
    ]
    if "witness" in document:
        lines += [
            f"since it fails at {name} = {abridged(item)}" for name, item in document["witness"].items()
        ]
    return "\n".join(map(printable, lines))


def at_point(statement: Statement, point: Any) -> Goal:
    if not isinstance(point, dict) or set(point) != set(statement.domains):
        raise Malformed("it must give one value for each variable")
    context = Context()
    return instance(
        statement, context, TOP, [read_data(context, TOP, point[name]) for name in statement.domains]
    )


def refute(statement: Statement, witness: Any) -> None:
    goal = at_point(statement, witness)
    verdicts = [goal.truth(text, f"fact {number}").verdict for number, text in enumerate(statement.facts, 1)]
    if False not in verdicts:
        raise Unsettled("the facts are not shown to fail") if None in verdicts else Invalid("the facts hold")


def read_everything(goal: Goal) -> None:
    for name in goal.statement.definitions:
        with located(f"the definition of {name}"):
            goal.scope.look_up(goal.context, name)
    goal.look()


def check_plain(statement: Statement) -> None:
    """Facts with no proof, for all real values of the symbols at which everything is defined."""
    (goal,) = goals(statement, Context(), TOP)
    goal.context.is_granting = bool(statement.domains)
    read_everything(goal)
    draws = random.Random(0)
    for count in range(POINTS_TRIED if statement.domains else 0):
        scale = Fraction(10) ** draws.randint(-(count // 10), count // 10) / 13
        point = {name: str(draws.randint(-40 * bool(count), 40) * scale) for name in statement.domains}
        with suppress(Invalid, Unsettled):
            read_everything(example := at_point(statement, point))
            break
    else:
        if statement.domains:
            raise Unsettled("no point was found at which every expression is defined")
    if statement.domains:
        with suppress(Unsettled), located(f"at {written(point)}"):
            example.prove([])
    goal.prove([])


def check(document: dict[str, Any], statement: Statement) -> None:
    if set(document) <= PLAIN_KEYS:
        at_some_precision(partial(check_plain, statement))
    elif "witness" in document:
        with located("the witness"):
            at_some_precision(partial(refute, statement, document["witness"]))
    else:
        with located("the example"):  # Hypotheses that nothing meets would give any fact.
            at_some_precision(partial(at_point, statement, document.get("example", {})))
        prove_all(statement, Context(), TOP, document)


def verify(document: Any, steps: float | None = None) -> Verification:
    """Check a certificate, given as JSON data. Raises Malformed if it is none, or is past a limit."""
    if not isinstance(document, dict) or "format" not in document:
        raise Malformed('a certificate is a JSON object with a "format"')
    if str(document["format"]) not in ("1", "2"):
        raise Malformed(f"it has format {document['format']!a:.20}; this verifier reads formats 1 and 2")
    label, is_replay = printable(document.get("label", "")), document.get("kind") == "replay"
    is_plain = str(document["format"]) == "1" or "symbols" in document
    if unknown := set(document) - (
        {"format", "kind", "label", "replay"} if is_replay else PLAIN_KEYS if is_plain else KEYS
    ):
        raise Malformed(f"unknown key {min(unknown)!a:.80}")
    if is_replay:
        steps_to_take = "\n".join(map(printable, str(document.get("replay", "")).splitlines()))
        reason = "nothing was checked: this result rests on Python code, and can only be replayed"
        return Verification("replay", steps_to_take, reason, label)
    text = ""
    try:
        with allowing(steps or MAX_STEPS, 0 if steps else STEPS_PER_MEMBER), located(""):
            statement = statement_of(document)
            text = wording(document, statement)
            check(document, statement)
    except (Invalid, Unsettled) as error:
        return Verification(
            "invalid" if isinstance(error, Invalid) else "undecided", text, printable(error), label
        )
    return Verification("valid", text, "", label)


def verify_file(path: Any) -> Verification:
    try:
        return verify(read(path))
    except Malformed as error:
        return Verification("malformed", "", printable(error), "")


def exit_status(statuses: list[str]) -> int:
    """0 if all are valid; else 2 if one is malformed, 1 if one is invalid, and 3 for anything unchecked."""
    ranked = [("malformed", 2), ("invalid", 1), ("undecided", 3), ("replay", 3)]
    return next((code for status, code in ranked if status in statuses), 0)


def main(paths: list[str]) -> int:
    if not paths:
        print("usage: python verifier.py CERTIFICATE.json ...", file=sys.stderr)
        return 2
    statuses = []
    for path in paths:
        result = verify_file(path)
        print(f"{path}: {result}", file=sys.stderr if result.status == "malformed" else sys.stdout)
        statuses.append(result.status)
    return exit_status(statuses)
