"""Whether two NumPy or PyTorch functions agree on all real inputs of some shapes."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from exactattn._limits import describe, whole
from exactattn.arrays import array
from exactattn.errors import InputError, LimitError, Undecided
from exactattn.front_ends.running import Outputs, load_torch, name_of
from proofs_check.certificates import Certificate
from proofs_check.checker.documents import FORMAT, verify
from proofs_check.checker.limits import Malformed
from proofs_check.engine.checking import Seconds, read_seconds
from proofs_check.engine.equivalence_gaps import Gap, Gaps
from proofs_check.engine.equivalence_tracing import Side, exact_values, flat, trace_pair, variables_for
from proofs_check.engine.limits import OutOfTime, limited
from proofs_check.engine.results import Result
from proofs_check.stating.claims import Verdict
from proofs_check.tracing.bindings import TooLarge
from proofs_check.tracing.paths import Unsteady

_MOST_ENTRIES = 20_000  # of all inputs together
_FOREVER = 1e9  # seconds
_POINTS_FIRST, _POINTS_FOR_A_LARGE_GAP, _POINTS_IN_BALLS = 100, 600, 60


@dataclass(frozen=True, repr=False)
class Equivalence(Result):
    """If refuted, `f(*witness)[place]` and `g(*witness)[place]` differ by about `gap`."""

    place: tuple[Any, ...] | None = None
    gap: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"place": self.place and list(self.place), "gap": self.gap}


def equivalent(
    f: Callable[..., Any],
    g: Callable[..., Any],
    shapes: Sequence[Sequence[int]],
    library: str | tuple[str, str] = "numpy",
    *,
    seconds: Seconds = "default",
    seed: int = 0,
) -> Equivalence:
    """Prove that two functions agree on all real arrays of these shapes, or find arrays on which they differ.

    `library` is "numpy" or "torch", or a pair with one for each function. A module's parameters keep their
    values. The witness holds one array for each shape. `seconds` is 60 by default, and None lifts the bound.

    >>> def shifted(z):
    ...     weights = np.exp(z - z.max())
    ...     return weights / weights.sum()
    >>> equivalent(shifted, lambda z: np.exp(z) / np.exp(z).sum(), [(3,)]).verdict
    'proved'
    """
    for function in (f, g):
        if not callable(function):
            raise InputError(f"equivalent takes two functions or torch modules, not {describe(function)}")
    libraries = tuple(library) if isinstance(library, tuple | list) else (library, library)
    if len(libraries) != 2 or not all(isinstance(x, str) and x in ("numpy", "torch") for x in libraries):
        raise InputError(f'library must be "numpy", "torch" or a pair of those, not {describe(library)}')
    comparing = _Comparing((f, g), libraries, _read_shapes(shapes), whole(seed, "seed"))
    limit = min(read_seconds(seconds), _FOREVER)
    if "torch" in libraries:
        load_torch()
    try:  # Its own process also keeps whatever the functions do away from the user's.
        return limited(partial(comparing.result, limit), limit)
    except OutOfTime as error:
        return comparing.outcome(Verdict.UNDECIDED, reason=f"{error}; try smaller shapes")


def _read_shapes(shapes: Any) -> list[tuple[int, ...]]:
    if not (isinstance(shapes, list | tuple) and shapes and all(isinstance(x, list | tuple) for x in shapes)):
        raise InputError(
            f"shapes must hold a shape for each argument, as in [(4, 2), (4,)], not {describe(shapes)}"
        )
    read = [tuple(whole(length, "a length in a shape", least=1) for length in shape) for shape in shapes]
    if (count := sum(map(math.prod, read))) > _MOST_ENTRIES:
        raise LimitError(
            f"the shapes have {count:,} entries, past the limit of {_MOST_ENTRIES:,}; use small ones"
        )
    return read


class _Comparing:
    def __init__(self, functions: Sequence[Any], libraries: Sequence[str], shapes: Any, seed: int) -> None:
        self._functions, self._libraries, self._shapes, self._seed = functions, libraries, shapes, seed
        self._variables = variables_for(functions[0], shapes)
        names = [name_of(function) for function in functions]
        self._names = [own if " " not in own and names[0] != names[1] else x for own, x in zip(names, "fg")]
        shown = ", ".join(f"{x.name} of shape {x.shape}" for x in self._variables)
        self._scope = f"for all real {shown}, without rounding or overflow"
        self._fields: dict[str, Any] = {"instances": 0}

    def outcome(self, verdict: Verdict, **fields: Any) -> Equivalence:
        arguments = ", ".join(variable.name for variable in self._variables)
        statement = " == ".join(f"{name}({arguments})" for name in self._names)
        fields = self._fields | fields
        return Equivalence(" == ".join(self._names), statement, verdict, self._scope, self._seed, **fields)

    def result(self, seconds: float) -> Equivalence:
        deadline = time.monotonic() + seconds
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # Its pool of threads does not survive a fork.
        np.seterr(all="ignore")  # Results may be infinite, and this process ends with the work.
        sides, places = self._tried_on_floats()
        try:
            self._traced = trace_pair(sides, self._variables)
            self._fields["formula"] = self._traced.statement
            if self._traced.notes.has_folded:
                self._scope += ", where a score that finfo.min masks has weight 0"
            gaps = Gaps(sides, self._traced, self._seed)
            gaps.compare_with_floats()
        except TooLarge as error:
            return self.outcome(Verdict.UNDECIDED, reason=f"the code branches too often: {error}")
        except Undecided as error:
            return self.outcome(Verdict.UNDECIDED, reason=str(error))
        except Unsteady:
            raise _unsteady("a function") from None
        return self._decided(gaps, places, deadline)

    def _decided(self, gaps: Gaps, places: list[tuple[Any, ...]], deadline: float) -> Equivalence:
        def share(part: float) -> float:
            return time.monotonic() + part * (deadline - time.monotonic())

        gaps.search(_POINTS_FIRST, share(0.1))
        certificate, reason = None, ""
        if not (
            gaps.found or gaps.seen
        ):  # As a rule the normal form shows it. A step spares it a second try.
            certificate, reason = self._proved({"proof": [{"keep": []}]})
        if certificate is None:
            gaps.search(_POINTS_FOR_A_LARGE_GAP, share(0.15))
        if certificate is None and not gaps.found:
            gaps.search(_POINTS_IN_BALLS, share(0.1), in_balls=True)
        if certificate is None and not (gaps.found or gaps.seen or gaps.fails):
            certificate, reason = self._searched_proof(gaps, share(0.75))
        if certificate is not None:
            return self.outcome(Verdict.PROVED, instances=1, certificate=certificate, checked=True)
        self._fields["instances"] = gaps.tried
        for gap in gaps.found[::-1]:
            witness = exact_values(self._variables, gap.point)
            certificate, reason = self._checked(
                "counterexample", {"witness": self._traced.statement.point(witness)}
            )
            if certificate is not None:
                return self._refutation(gap, places[gap.place], witness, certificate)
        if gaps.seen and not gaps.found:
            reason = (
                f"the results differ by about {gaps.seen:.0e}, which is the size of rounding: the "
                "functions hold constants, such as tables of sines, that were rounded in different ways"
            )
        if self._traced.failure:
            reason = (
                f"on a branch that some input {'takes' if gaps.fails else 'may take'}, {self._traced.failure}"
            )
        return self.outcome(Verdict.UNDECIDED, reason=reason)

    def _tried_on_floats(self) -> tuple[list[Side], list[tuple[Any, ...]]]:
        """The functions with the widest floats that they take, and the places in their results."""
        random = np.random.default_rng(self._seed)
        point = [np.asarray(random.integers(1, 65, shape) / 64) for shape in self._shapes]
        torch, errors = sys.modules.get("torch"), []
        for kind in (
            [torch.float64, torch.float32, torch.bfloat16, torch.float16]
            if torch and "torch" in self._libraries
            else [None]
        ):
            sides = [
                Side(f, kind if x == "torch" else None) for f, x in zip(self._functions, self._libraries)
            ]
            try:
                outputs = [side.on_floats(point) for side in sides]
                break
            except InputError as error:
                errors.append(error)
        else:  # An error about the type of floats is the less likely to be the cause.
            raise next((x for x in errors[:2] if "dtype" not in str(x) and "type " not in str(x)), errors[0])
        for side, first in zip(sides, outputs):
            if not np.array_equal(flat(first), flat(side.on_floats(point)), equal_nan=True):
                raise _unsteady(name_of(side.function))
        shapes = [", ".join(str(x.shape) for x in output.values()) for output in outputs]
        if shapes[0] != shapes[1]:
            raise InputError(f"the results differ in shape: {shapes[0]} against {shapes[1]}")
        return sides, list(_places(outputs[0]))

    def _proved(self, evidence: dict[str, Any]) -> tuple[Certificate | None, str]:
        ones = exact_values(self._variables, [np.ones(shape) for shape in self._shapes])
        return self._checked("identity", {"example": self._traced.statement.point(ones)} | evidence)

    def _searched_proof(self, gaps: Gaps, deadline: float) -> tuple[Certificate | None, str]:
        from proofs_check.tactics.driver import find_proof

        attempt = find_proof(self._traced.statement.document(), deadline - time.monotonic())
        if suspect := attempt.counterexample:
            gaps.try_at([np.array(suspect[variable.name], dtype=float) for variable in self._variables])
        if attempt.evidence is None:
            return None, f"no input was found on which they differ, but {attempt.reason}"
        return self._proved(attempt.evidence)

    def _checked(self, kind: str, evidence: dict[str, Any]) -> tuple[Certificate | None, str]:
        heading = {"format": FORMAT, "kind": kind, "label": f"{' == '.join(self._names)}, {self._scope}"}
        document = heading | self._traced.statement.document() | evidence
        try:
            verification = verify(document)
        except Malformed as error:
            return None, f"the evidence is past the checker's limits: {error}"
        if not verification:
            return None, f"the checker did not accept the evidence: {verification.reason}"
        return Certificate(document), ""

    def _refutation(
        self, gap: Gap, place: Any, witness: dict[str, Any], certificate: Certificate
    ) -> Equivalence:
        values = " and ".join(f"{name} gives {float(x):.10g}" for name, x in zip(self._names, gap.values))
        where = f"at {list(place)} of the result, " if place else ""
        size = f"of {gap.size:.3g}" if gap.size else "below 1e-300"
        return self.outcome(
            Verdict.REFUTED,
            reason=f"{where}{values}: a gap {size}, which floats {'show' if gap.shown else 'hide'}",
            witness={name: array(x) if isinstance(x, list) else x for name, x in witness.items()},
            certificate=certificate,
            checked=True,
            place=place,
            gap=gap.size,
        )


def _places(outputs: Outputs) -> Iterator[tuple[Any, ...]]:
    for keys, values in outputs.items():
        yield from ((*keys, *place) for place in np.ndindex(values.shape))


def _unsteady(name: str) -> InputError:
    return InputError(
        f"{name} gave another result when it was run again; it must depend on its arguments alone, and not "
        "on dropout (call .eval()) or unseeded randomness"
    )
