"""Small lemmas that the arguments cite. A proof carries those that it uses."""

from __future__ import annotations

from typing import Any

_NUMBERS = {"a": "interval(0, inf)", "b": "reals"}
_BOUNDED = {"n": "lengths", "v": "vectors(n)", "m": "reals"}


def _by_squares(relation: str, opposite: str) -> dict[str, Any]:
    contradiction = {"show": "b**2 - a**2", "by": "known(b - a)*(known(b - a) + 2*a)"}
    return {
        "label": "numbers compare as their squares do",
        "for": _NUMBERS,
        "assume": [f"b**2 {relation} a**2"],
        "facts": [f"b {relation} a"],
        "proof": [{"cases": f"b {opposite} a", "then": [contradiction]}],
    }


def _bound_on_maximum(relation: str) -> dict[str, Any]:
    return {
        "label": "a bound on every member bounds the maximum",
        "for": _BOUNDED,
        "assume": [f"all(x {relation} m for x in v)"],
        "facts": [f"max(v) {relation} m"],
    }


def _sine(relation: str) -> dict[str, Any]:
    """Near an end, sin u is u times a mean of cosines."""

    def from_zero(angle: str) -> list[dict[str, str]]:
        return [{"show": "sin(u)", "by": f"line(lambda t: sin(t*{angle}), lambda t: {angle}*cos(t*{angle}))"}]

    return {
        "label": "the sine keeps its sign for half a turn",
        "for": {"u": "reals"},
        "assume": [f"0 {relation} u", f"u {relation} pi"],
        "facts": [f"0 {relation} sin(u)"],
        "proof": [
            {
                "cases": "u <= 1",
                "then": from_zero("u"),
                "else": [{"cases": "u > 2", "then": from_zero("known(pi - u)")}],
            }
        ],
    }


STANDARD: dict[str, dict[str, Any]] = {
    "by_squares": _by_squares("<=", ">"),
    "strictly_by_squares": _by_squares("<", ">="),
    "sine_not_negative": _sine("<="),
    "sine_positive": _sine("<"),
    "max_at_most": _bound_on_maximum("<="),
    "max_below": _bound_on_maximum("<"),
}
