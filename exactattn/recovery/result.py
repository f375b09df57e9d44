"""What a recovery returns."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, Literal, TypeVar

from exactattn.numbers.printing import rounded_up

Guarantee = Literal["exact", "enclosed", "estimated"]
CAVEAT = "Recovered from queries, and not exact:"
Model = TypeVar("Model", covariant=True)


@dataclass(frozen=True)
class Recovery(Generic[Model]):
    """A recovered model, how sure it is, and what it cost.

    Attributes:
        model: The model found, in canonical form.
        queries: The oracle's own count over all attempts, without the confirming queries.
        max_length: The most tokens in any of those queries.
        attempts: How many times directions were drawn.
        guarantee: "exact", "enclosed" or "estimated".
        error: A bound on every entry's error: zero when exact, and only an estimate when estimated.
        confirmations: How many further queries the model was held against.
        method: The method that found it.
    """

    model: Model
    queries: int
    max_length: int
    attempts: int
    guarantee: Guarantee
    error: Fraction
    confirmations: int = 0
    method: str = "interpolate"

    def __post_init__(self) -> None:
        """A model that is not exact takes its caveat along, and `save` writes that into its file."""
        if self.guarantee != "exact":
            object.__setattr__(self.model, "_comment", f"{CAVEAT} {self._summary()}")

    def _summary(self) -> str:
        accuracy = {"exact": "", "enclosed": ", error at most ", "estimated": ", error about "}[
            self.guarantee
        ]
        error = rounded_up(self.error) if accuracy else ""
        confirmed = f", {self.confirmations:,} confirmations" if self.confirmations else ""
        attempts = f"{self.attempts} attempt{'' if self.attempts == 1 else 's'}"
        return (
            f"{self.guarantee}{accuracy}{error}; {self.queries:,} queries "
            f"of at most {self.max_length} tokens, {attempts}{confirmed}"
        )

    def __str__(self) -> str:
        return f"{self.model}\n{self._summary()}"

    def __repr__(self) -> str:
        return f"<Recovery by {self.method}: {self._summary()}>"

    def _repr_latex_(self) -> str:
        model = getattr(self.model, "_repr_latex_", lambda: "")()
        return f"{model}\n\n$\\text{{{self._summary()}}}$"
