"""What a claim says, as data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactattn.expressions.nodes import TRUE, Node
from exactattn.numbers import to_text
from proofs_check._display import Typeset
from proofs_check.checker.documents import FORMAT, wording
from proofs_check.checker.proofs import read_statement
from proofs_check.tracing.text import Printer
from proofs_check.tracing.variables import Variable, data, formula


@dataclass(frozen=True, repr=False)
class Statement(Typeset):
    """For all values of the `variables` that meet the `hypotheses`, the `conclusion` is defined and true.

    It prints in the words of its certificate, and shows as mathematics in a notebook. `steps` are the
    conditions that were given to `have`, which are no part of what it says.
    """

    variables: tuple[Variable, ...]
    hypotheses: tuple[Node, ...]
    conclusion: Node
    steps: tuple[Node, ...] = ()

    @property
    def facts(self) -> tuple[Node, ...]:
        """The parts of the conclusion that must all hold."""
        return (
            self.conclusion.args
            if self.conclusion.op == "and" and self.conclusion is not TRUE
            else (self.conclusion,)
        )

    @cached_property
    def printer(self) -> Printer:
        return Printer(
            [*self.hypotheses, *self.facts, *self.steps], [variable.name for variable in self.variables]
        )

    def document(self, fixed: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """A certificate without its evidence. Finite variables that are `fixed` range over that one value."""
        fixed, printer = fixed or {}, self.printer
        domains = {
            x.name: f"choice([{formula(fixed[x.name])}])" if x.name in fixed else x.domain
            for x in self.variables
        }
        for name, unknown in printer.unknowns.items():
            domains[name] = f"interval({to_text(unknown.value[0])}, {to_text(unknown.value[1])})"
        parts = {"let": dict(printer.definitions), "assume": list(map(printer, self.hypotheses))}
        parts = {key: part for key, part in parts.items() if part}
        return {"format": FORMAT, "for": domains, **parts, "facts": list(map(printer, self.facts))}

    def point(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """An example or a witness, as a certificate holds it."""
        middles = {name: sum(unknown.value[:2]) / 2 for name, unknown in self.printer.unknowns.items()}
        return {
            name: data(value)
            for name, value in ({x.name: values[x.name] for x in self.variables} | middles).items()
        }

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "printer"}

    def __repr__(self) -> str:
        document = self.document()
        return wording(document, read_statement(document))
