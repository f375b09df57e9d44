"""Text to rationals: a strict grammar, in which text means what it spells."""

import re
import unicodedata
from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from exactattn._limits import MAX_BITS, MAX_DECIMAL_EXPONENT, describe
from exactattn.errors import InputError, LimitError
from exactattn.numbers.convert import to_fraction

_MAX_CHARACTERS = 2 * (MAX_BITS * 302 // 1000) + 2  # a numerator and a denominator, in decimal
_SIGNS_AND_SLASHES = str.maketrans({"−": "-", "–": "-", "⁄": "/", "∕": "/"})
_RATIO = re.compile(r"([+-]?)([0-9]++)\s*+/\s*+([+-]?)([0-9]++)")
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?(?:[eE]([+-]?[0-9]++))?")
_MIXED = re.compile(r"[+-]?[0-9]++\s*+(?:[0-9]++\s*+/\s*+[0-9]++|[¼-¾⅐-⅞])")


def parse(text: str, name: str) -> Fraction:
    """The rational that `text` spells, such as "-3/4", "0.1", "1E-3" or "½"."""
    if len(text) > _MAX_CHARACTERS:
        raise LimitError(f"{name} has {len(text):,} characters, past the limit of {_MAX_CHARACTERS:,}")
    plain = text.strip()
    if (
        plain
        and unicodedata.name(plain[-1], "").startswith("VULGAR FRACTION")
        and not plain[:-1].strip("+-−")
    ):
        plain = unicodedata.normalize("NFKC", plain)
    plain = plain.translate(_SIGNS_AND_SLASHES)

    if ratio := _RATIO.fullmatch(plain):
        sign, top, bottom_sign, bottom = ratio.groups()
        if not mpz(bottom, 10):
            raise InputError(f"{name} is {describe(text)}, which divides by zero")
        return to_fraction(mpq(_signed(sign, top), _signed(bottom_sign, bottom)))
    if decimal := _DECIMAL.fullmatch(plain):
        sign, integer, places, exponent = decimal.groups("")
        power = mpz(exponent.lstrip("+") or "0", 10)
        if abs(power) > MAX_DECIMAL_EXPONENT:
            raise LimitError(
                f"{name} is {describe(text)}, whose exponent is past the limit of ±{MAX_DECIMAL_EXPONENT:,}"
            )
        return to_fraction(_signed(sign, integer + places) * mpq(10) ** int(power - len(places)))
    raise InputError(f"{name} is {_why_not(text, plain)}")


def as_typed(value: Any) -> Any:
    """A float as the shortest decimal that rounds to it, which is what was typed. Other values are unchanged.

    This is for a probability, a tolerance or a bound. Weights and tokens keep their binary values.

    >>> as_typed(0.9), as_typed(np.float32(1e-3)), as_typed("1/3")
    (Fraction(9, 10), Fraction(1, 1000), '1/3')
    """
    if isinstance(value, float | np.floating) and np.isfinite(value):
        return parse(np.format_float_scientific(value, unique=True), "a float")
    return value


def _signed(sign: str, digits: str) -> mpz:
    return -mpz(digits, 10) if sign == "-" else mpz(digits, 10)


def _why_not(text: str, plain: str) -> str:
    if not plain:
        return "empty, where a number is needed"
    if plain.lower().lstrip("+-") in ("nan", "inf", "infinity", "∞"):
        return f"{describe(text)}, not a finite number"
    if _MIXED.fullmatch(plain):
        return f'{describe(text)}, a mixed number; write one fraction, such as "3/2"'
    return f'{describe(text)}, not a number; write it like "3", "-1/3", "0.25" or "1e-3"'
