"""Writing a certificate, and handing it to the verifier."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactattn._limits import describe
from exactattn.errors import InputError
from proofs_check._display import Typeset
from proofs_check.checker import documents
from proofs_check.checker.documents import FORMAT, Verification
from proofs_check.checker.limits import Malformed

KINDS = ("statement", "separating-input", "counterexample", "identity", "transcript")


@dataclass(frozen=True)
class Certificate(Typeset):
    """A statement with all its numbers. `document` is the JSON object of its file."""

    document: dict[str, Any]

    def verify(self) -> Verification:
        """Have the checker go through it."""
        return verify(self)

    @property
    def statement(self) -> str:
        """What it states, in the words that the checker prints."""
        return documents.wording(self.document, documents.statement_of(self.document))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate as JSON."""
        from exactattn.files.atomic import write_text
        from exactattn.files.strict_json import laid_out

        write_text(path, laid_out(self.document))


def certificate(
    *facts: str, symbols: Iterable[str] = (), label: str = "", kind: str = "statement", **definitions: Any
) -> Certificate:
    """A certificate that states `facts`, for all values of `symbols`, given the other keyword arguments.

    Facts are formulas. A definition is a formula, an exact number, an Attention model, or nested sequences
    and dicts of those. Nothing is checked until `verify` is called, and `label` never is.

    >>> print(certificate("softmax(z, 2) == [1/5, 4/5]", "exp(z[1]) > 7.389", z=[0, 2]).verify())
    VALID
      let z = [0, 2]
      then softmax(z, 2) == [1/5, 4/5]
      then exp(z[1]) > 7.389
    """
    if not facts or not all(isinstance(fact, str) for fact in facts):
        raise InputError(f'a certificate needs facts, as text such as "exp(1) < 3", not {describe(facts)}')
    if kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {describe(kind)}")
    document = {
        "format": FORMAT,
        "kind": kind,
        "label": str(label),
        "symbols": symbols.replace(",", " ").split() if isinstance(symbols, str) else list(symbols),
        "let": {name: _data(value, name) for name, value in definitions.items()},
        "facts": [_data(fact, "a fact") for fact in facts],
    }
    return Certificate({key: member for key, member in document.items() if member})


def replay_note(label: str, instructions: str) -> Certificate:
    """The record of a result that the verifier cannot recompute."""
    return Certificate({"format": FORMAT, "kind": "replay", "label": label, "replay": instructions})


def verify(source: Certificate | str | os.PathLike[str]) -> Verification:
    """Recompute a certificate or a certificate's file.

    The result is true only if its `status` is "valid", and its `statement` is the text that was evaluated.
    A file that is no certificate, or lies past the verifier's limits, raises InputError.
    """
    if not isinstance(source, Certificate | str | os.PathLike):
        raise InputError(f"verify takes a certificate or its path, not {describe(source)}")
    try:
        return documents.verify(
            source.document if isinstance(source, Certificate) else documents.read(source)
        )
    except Malformed as error:
        raise InputError(
            f"{'the certificate' if isinstance(source, Certificate) else source}: {error}"
        ) from None


def _data(value: Any, name: str) -> Any:
    from exactattn.models.attention import Attention
    from exactattn.numbers import Ball, ExpNumber, rational, to_text

    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, Attention):
        heads = [dict(zip(("W", "v", "b"), head)) for head in value.heads]
        constant = {"constant": value.constant} if value.constant != 0 else {}
        return _data({"heads": heads, "base": value.base, **constant}, name)
    if isinstance(value, ExpNumber):
        return " + ".join(f"({_terms(top)})/({_terms(bottom)})" for top, bottom in value._ratios())
    if isinstance(value, Ball):
        raise InputError(f"{name} holds a Ball, which is not one number: give its formula, or its two ends")
    if isinstance(value, Mapping):
        return {key: _data(member, f"{name}.{key}") for key, member in value.items()}
    if hasattr(value, "tolist") and getattr(value, "ndim", None) != 0:
        value = value.tolist()
    if isinstance(value, Sequence):
        return [_data(member, name) for member in value]
    return to_text(rational(value, name))


def _terms(terms: list[tuple[Fraction, Fraction]]) -> str:
    from exactattn.numbers import to_text

    texts = [f"{to_text(c)}*exp({to_text(s)})" if s else to_text(c) for c, s in terms]
    return texts[0] if len(texts) == 1 else f"sum([{', '.join(texts)}])"
