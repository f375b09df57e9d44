"""JSON in which numbers keep their spelling and nothing is dropped, and its validation against a schema."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from exactattn._limits import describe
from exactattn.arrays import Array
from exactattn.errors import InputError
from exactattn.numbers import to_text

_LARGEST_BARE_INTEGER = 2**53  # other programs' JSON readers round beyond it

# What stands where the parser stopped, and what its author probably meant.
_SLIPS = (
    (r"\s*/\s*[\d-]", 'put a fraction in quotes, as in "1/2"'),
    (r"//|/\*|#", "JSON has no comments"),
    (r"['‘’“”]", 'JSON needs straight double quotes (")'),
    (r",?\s*[\]}]", "remove the comma before the closing bracket, or check that the brackets match"),
    (r"[+.−]", 'put this number in quotes, as in ".5"'),
    (r"\(", "JSON needs square brackets"),
    (r"\s*\Z", "the file ends too early; is it cut off?"),
)


def parse_json(text: str) -> Any:
    """Like `json.loads`, but a repeated key is an error and decimals and long integers stay text."""
    try:
        return json.loads(
            text, parse_float=str, parse_int=_integer, parse_constant=str, object_pairs_hook=_without_repeats
        )
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        hint = next((f"; {fix}" for slip, fix in _SLIPS if re.compile(slip).match(text, error.pos)), "")
        raise InputError(
            f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}){hint}"
        ) from None


def _integer(text: str) -> int | str:
    return int(text) if len(text) < 100 else text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {describe(repeated)} is repeated in one object")
    return mapping


def check_format(document: Mapping[str, Any], newest: int) -> None:
    """Look at the version first: a newer file's keys would otherwise be reported as misspelt."""
    version = document.get("format", 1)
    number = int(float(version)) if re.fullmatch(r"[0-9]{1,9}(\.0)?", str(version)) else 0
    if number < 1:
        raise InputError(f'"format" must be a version number such as 1, not {describe(version)}')
    if number > newest:
        raise InputError(f"format {number} is newer than format {newest}, the last that this exactattn reads")


def validated(schema: Any, document: Any) -> Any:
    """`document` as an instance of a pydantic model, or an error that names the key at fault."""
    from pydantic import ValidationError

    try:
        return schema.model_validate(document)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    *outer, key = error["loc"] or ("the file",)
    place = f" in {_path(outer)}" if outer else ""
    if error["type"] == "extra_forbidden":
        known = {name.lower(): name for name in _keys_at(schema, outer)}
        close = difflib.get_close_matches(str(key).lower().strip(), known, n=1)
        fix = f'did you mean "{known[close[0]]}"?' if close else f"the keys are {', '.join(known.values())}"
        raise InputError(f"unknown key {describe(key)}{place}; {fix}")
    if error["type"] == "missing":
        raise InputError(f'the key "{key}" is missing{place}')
    needed = {"model_type": "an object in braces", "list_type": "a list"}.get(error["type"])
    cause = f"must be {needed}, not {describe(error['input'])}" if needed else f"is wrong: {error['msg']}"
    raise InputError(f"{_path([*outer, key])} {cause}")


def _path(steps: list[Any]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")


def _keys_at(schema: Any, steps: list[Any]) -> list[str]:
    for step in steps:
        if isinstance(step, str):
            annotation = schema.model_fields[step].annotation
            schema = getattr(annotation, "__args__", (annotation,))[0]
    return list(schema.model_fields)


def stored(value: Any) -> Any:
    """A rational, or nested sequences of them, as JSON values that every reader keeps exact."""
    if isinstance(value, Fraction):
        small = value.denominator == 1 and abs(value.numerator) < _LARGEST_BARE_INTEGER
        return value.numerator if small else to_text(value)
    if isinstance(value, tuple | list | Array):
        return [stored(member) for member in value]
    raise InputError(f"only rational entries can be saved, not {describe(value)}")


def laid_out(document: Any) -> str:
    """Indented JSON with each row of a matrix on one line."""
    return "".join(_pieces(document, "\n")) + "\n"


def _pieces(value: Any, newline: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        brackets, members = "{}", [(f"{json.dumps(key)}: ", member) for key, member in value.items()]
    elif isinstance(value, list) and value and isinstance(value[0], list | dict):
        brackets, members = "[]", [("", member) for member in value]
    else:
        yield json.dumps(value, allow_nan=False)
        return
    for index, (label, member) in enumerate(members):
        yield f"{',' if index else brackets[0]}{newline}  {label}"
        yield from _pieces(member, newline + "  ")
    yield newline + brackets[1]
