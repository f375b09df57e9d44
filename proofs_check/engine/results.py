"""Verdicts, and the evidence that comes with them."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any, NoReturn

from exactattn.errors import InputError
from proofs_check.certificates import Certificate
from proofs_check.export.explanations import Explanation, explained, summary
from proofs_check.export.markdown import as_markdown
from proofs_check.export.tex import as_tex
from proofs_check.stating.claims import Verdict
from proofs_check.stating.snippets import snippet, source
from proofs_check.tracing.statements import Statement


@dataclass(frozen=True, repr=False)
class Result:
    """What `check` found.

    `instances` counts those tried, among them the `discarded` and the `undecided`. A proof is one instance.
    `formula` is the claim's Statement, and `certificate` the evidence for the verdict; each is None if the
    claim could not be traced. `checked` says that the checker accepted that evidence, as it has for every
    "proved".
    """

    name: str
    statement: str
    verdict: Verdict
    scope: str
    seed: int
    instances: int
    discarded: int = 0
    undecided: int = 0
    witness: dict[str, Any] | None = None
    reason: str = ""
    formula: Statement | None = None
    certificate: Certificate | None = None
    checked: bool = False

    @property
    def holds(self) -> bool:
        """Whether the verdict is proved, exhausted or sampled."""
        return self.verdict not in (Verdict.REFUTED, Verdict.UNDECIDED)

    @property
    def snippet(self) -> str:
        """Python source that rebuilds the witness; empty if there is none."""
        return "" if self.witness is None else snippet(self.witness)

    def explain(self) -> Explanation:
        """The statement with its proof, both sides at the witness, what was enumerated, or what stayed open.

        It is written from the certificate, so it shows what was checked. It prints as text, a notebook
        typesets it, and its `latex` is for a paper.

        >>> import exactattn as ea
        >>> from proofs_check import check, claim, spaces
        >>> check(claim(x=spaces.integers(0, 3))(lambda x: ea.exp(x) <= 1 + 2 * x)).explain()
        The following is false. For every x ∈ {0, …, 3}, exp(x) ≤ 1 + 2·x.
        Counterexample. Take x = 2.
        Then the left side is 7.389056 ± 9.90e−8 and the right side is 5.
        """
        return explained(self)

    def to_dict(self) -> dict[str, Any]:
        """The result in types that JSON holds, with each value of the witness as Python source."""
        fields = ("name", "statement", "scope", "seed", "instances", "discarded", "undecided", "reason")
        return {
            **{field: getattr(self, field) for field in fields},
            "verdict": self.verdict.value,
            "witness": None if self.witness is None else {k: source(v) for k, v in self.witness.items()},
            "snippet": self.snippet,
            "checked": self.checked,
        }

    def __bool__(self) -> NoReturn:
        raise InputError("a Result has five verdicts and no truth value; use .holds or .verdict")

    def __repr__(self) -> str:
        return self._report(self.verdict, "witness")

    def _repr_markdown_(self) -> str:
        return as_markdown(summary(self.name, self))

    def _repr_latex_(self) -> str:
        return as_tex(summary(self.name, self))

    def _report(self, headline: str, label: str) -> str:
        counts = tally(self.verdict, self.instances, self.discarded, self.undecided, self.seed)
        lines = [f"{self.name}: {headline}" + f" ({counts})" * bool(counts), f"  scope: {self.scope}"]
        if self.reason:
            lines.append(f"  reason: {self.reason}")
        if self.witness:
            lines += [f"  {label}:", textwrap.indent(self.snippet, "    ")]
        return "\n".join(lines)


def tally(verdict: str, instances: int, discarded: int, undecided: int, seed: int) -> str:
    """The counts that bear on a verdict. A proof or a witness needs none."""
    if verdict in (Verdict.PROVED, Verdict.REFUTED) or (verdict == Verdict.UNDECIDED and instances <= 1):
        return ""
    counts = f"{instances:,} tried, {discarded:,} discarded"
    counts += f", {undecided:,} undecided" if undecided else ""
    return counts + (f", seed {seed}" if verdict == Verdict.SAMPLED else "")


@dataclass(frozen=True, repr=False)
class Example:
    """What `find` found. `search` is the result of checking that there is no example."""

    search: Result

    @property
    def found(self) -> bool:
        return self.search.verdict == Verdict.REFUTED

    @property
    def impossible(self) -> bool:
        """Whether the space certainly holds no example. Not finding one does not show that."""
        return self.search.verdict in (Verdict.PROVED, Verdict.EXHAUSTED)

    @property
    def witness(self) -> dict[str, Any] | None:
        return self.search.witness

    @property
    def snippet(self) -> str:
        return self.search.snippet

    def __bool__(self) -> bool:
        return self.found

    def __repr__(self) -> str:
        absent = "there is no example" if self.impossible else "no example found"
        return self.search._report("found" if self.found else absent, "example")
