"""A schedule's queries as JSON Lines, to be answered elsewhere, and the answers that come back."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactattn.arrays.bases import read_base
from exactattn.errors import InputError
from exactattn.files.atomic import atomic_writer
from exactattn.files.sources import PathLike, check_file_size, decode, naming, read_bytes
from exactattn.files.strict_json import check_format, parse_json, stored, validated
from exactattn.numbers import rational, to_text
from exactattn.numbers.printing import approximation
from exactattn.oracles import Tokens
from exactattn.oracles.formats import FLOAT_TYPES, Precision, read_precision, round_to

FORMAT = 2  # which added the confirming queries

_SPARE_DIGITS = 5


@dataclass(frozen=True)
class QueryFile:
    """The keyword arguments of `schedule`, and the text of each query."""

    path: PathLike
    settings: dict[str, Any]
    lines: list[str]

    def __iter__(self) -> Iterator[Tokens]:
        for number, line in enumerate(self.lines, 1):
            with naming(self.path):
                try:
                    tokens = Tokens.of(parse_json(line))
                except InputError as error:
                    raise InputError(f"query {number}: {error}") from None
            yield tokens

    def plan(self) -> Any:
        """The schedule that the settings give."""
        from exactattn.recovery import schedule

        with naming(self.path):
            return schedule(**self.settings)

    def check_matches(self, plan: Any) -> None:
        """Answers mean nothing if the queries were edited, or if this version would draw other ones."""
        same = len(plan) == len(self.lines) and all(
            line.strip() == _line(tokens) or _holds(line, tokens) for line, tokens in zip(self.lines, plan)
        )
        if not same:
            raise InputError(
                f"{self.path}: these are not the queries that its settings give; "
                "it was edited, or written by another version of exactattn"
            )


def write_queries(
    path: PathLike, plan: Any, settings: dict[str, Any], advance: Callable[[], Any] = lambda: None
) -> None:
    """One line of settings, then one line for each query: a list of tokens, with the query token last."""
    given = {
        name: stored(value) if isinstance(value, Fraction) else value for name, value in settings.items()
    }
    given["confirm"] = plan.confirmations
    header = {"format": FORMAT, "kind": "queries", "queries": len(plan), "settings": given}
    with atomic_writer(path) as stream:
        size = stream.write(f"{json.dumps(header)}\n".encode())
        for count, tokens in enumerate(plan, 1):
            size += stream.write(f"{_line(tokens)}\n".encode())
            with naming(path):  # Half the mean line so far, so that a hopeless file is refused early.
                check_file_size(max(size, size * len(plan) // (2 * count) if count >= 200 else 0))
            advance()


def read_queries(path: PathLike) -> QueryFile:
    from exactattn.files.schemas import QueriesHeader

    with naming(path):
        first, *lines = filter(str.strip, decode(read_bytes(path)).splitlines())
        document = parse_json(first) if '"queries"' in first else None
        if not isinstance(document, dict) or document.get("kind") != "queries":
            raise InputError("this is not a file of queries; `exactattn schedule` writes one")
        check_format(document, FORMAT)
        header = validated(QueriesHeader, document)
        if header.queries != len(lines):
            raise InputError(
                f"it should hold {header.queries:,} queries but has {len(lines):,}; is it cut off?"
            )
        settings = header.settings.model_dump()
        settings |= {"precision": read_precision(settings["precision"]), "base": read_base(settings["base"])}
        return QueryFile(path, settings, lines)


def write_answers(path: PathLike, answers: Iterable[Any], precision: Precision) -> None:
    """One number on each line."""
    with atomic_writer(path) as stream:
        for number, answer in enumerate(answers, 1):
            stream.write(f"{_answer_text(answer, precision, f'answer {number}')}\n".encode())


def as_declared(answers: Iterable[Fraction], precision: Precision) -> list[Any]:
    """A float's shortest decimal spelling only names it; the float itself is the answer."""
    return [round_to(answer, precision) if precision in FLOAT_TYPES else answer for answer in answers]


def _answer_text(answer: Any, precision: Precision, name: str) -> str:
    if precision == "exact":
        return to_text(rational(answer, name))
    if isinstance(precision, int):
        return approximation(answer, precision + _SPARE_DIGITS)
    return repr(float(round_to(answer, precision)))


def _line(tokens: Tokens) -> str:
    rows = (", ".join([json.dumps([to_text(x) for x in token])] * count) for token, count in tokens.runs)
    return f"[{', '.join(rows)}]"


def _holds(line: str, tokens: Tokens) -> bool:
    try:
        return bool(Tokens.of(parse_json(line)) == tokens)
    except InputError:
        return False
