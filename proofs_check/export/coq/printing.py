"""Terms and proofs as Coq's text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from proofs_check.export.coq.proofs import UNSTATED, Proof, word
from proofs_check.export.coq.terms import MARKS, RELATIONS, Term

# For each operator, Coq's level and the loosest levels of its two operands.
INFIX = {
    **dict.fromkeys("+-", (50, 50, 49)),
    **dict.fromkeys("*/", (40, 40, 39)),
    **dict.fromkeys(RELATIONS, (70, 69, 69)),
    **{"/\\": (80, 79, 80), "\\/": (85, 79, 85), "->": (99, 98, 200), "<->": (95, 94, 94)},
}
LONGEST_TERM, LONGEST_PROOF = 100, 1500  # characters, past which a part gets a name of its own
LARGEST_EXPONENT = 1000  # that is written with ^, whose exponent Coq counts out in unary


class Printer:
    """Writes terms with few brackets. A subclass names the variables."""

    def __init__(self) -> None:
        self.texts: dict[Term, tuple[str, int]] = {}

    def name(self, variable: Term) -> str:
        raise NotImplementedError

    def shortened(self, term: Term, text: str, level: int) -> tuple[str, int]:
        return text, level

    def term(self, term: Term, loosest: int = 0) -> str:
        if term not in self.texts:
            self.texts[term] = self.shortened(term, *self._written(term))
        text, level = self.texts[term]
        return text if level <= loosest else f"({text})"

    def _written(self, term: Term) -> tuple[str, int]:
        op, args, data, text = term.op, term.args, term.data, self.term
        if op in MARKS:
            text(args[0])
            return self.texts[args[0]]
        if op in INFIX:
            level, left, right = INFIX[op]
            return f"{text(args[0], left)} {op} {text(args[1], right)}", level
        match op:
            case "variable" | "assumed":
                return self.name(term), 0
            case "word":
                return data, 0
            case "number" if data.denominator == 1:
                return word(data.numerator), 0
            case "number":
                return f"{data.numerator} / {data.denominator}", 40 if data > 0 else 50
            case "nat":
                return f"{data}%nat", 0
            case "opposite":
                return f"- {text(args[0], 30)}", 35
            case "inverse":
                return f"/ {text(args[0], 30)}", 35
            case "~":
                return f"~ {text(args[0], 10)}", 75
            case "power" if data.denominator == 1 and 0 <= data <= LARGEST_EXPONENT:
                return f"{text(args[0], 29)} ^ {data}", 30
            case "power":
                return f"power {text(args[0])} ({data.numerator} # {data.denominator})", 10
            case "has":
                return f"has {word(data)} {text(args[0])}", 10
            case "same":
                return f"{text(args[0], 69)} = {text(args[1], 69)}", 70
            case "less":
                return f"({text(args[0], 69)} < {text(args[1], 69)})%nat", 0
            case "at":
                return f"{text(args[0], 10)} {text(args[1])}", 10
            case "entries":
                return f"[: {'; '.join(text(arg, 99) for arg in args)} :]", 0
            case "fun":
                return f"fun {self.binder(args[0])} => {text(args[1], 200)}", 200
            case "every" | "some":
                index, body = args[1].args
                bound = f"({text(index)} < {text(args[0])})%nat"
                if op == "every":
                    return f"forall {text(index)}, {bound} -> {text(body, 200)}", 200
                return f"exists {text(index)}, {bound} /\\ {text(body, 80)}", 200
        return " ".join([op, *map(text, args)]), 10 if args else 0

    def binder(self, variable: Term) -> str:
        type = self.term(variable.args[0], 200) if variable.op == "assumed" else variable.data.type
        return f"({self.term(variable)} : {type})"


class Evidence(Printer):
    """Writes a proof as a list of definitions and lemmas, in which no user's name occurs."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.names: dict[Term, str] = {}
        self.uses: Counter[Proof] = Counter()
        self.cited: dict[Proof, str] = {}

    def name(self, variable: Term) -> str:
        stem = "H" if variable.op == "assumed" else "x"
        return self.names.setdefault(variable, f"{stem}{len(self.names)}")

    def shortened(self, term: Term, text: str, level: int) -> tuple[str, int]:
        if len(text) <= LONGEST_TERM or term.op in ("fun", "has", "inside", "=", "<->", "->"):
            return text, level
        parameters = _in_order(term.free)
        binders = "".join(f" {self.binder(x)}" for x in parameters)
        name = f"t{len(self.lines)}"
        self.lines.append(f"Definition {name}{binders} := {text}.")
        return " ".join([name, *map(self.term, parameters)]), 10 if parameters else 0

    def conclude(self, proof: Proof) -> str:
        """The term that proves it, once the lemmas that it cites are in `lines`."""
        waiting = [proof]
        while waiting:
            part = _plain(waiting.pop())
            self.uses[part] += 1
            if self.uses[part] == 1:
                waiting += [inner for inner in part.parts if isinstance(inner, Proof)]
        return self._proof(proof)

    def _proof(self, proof: Proof) -> str:
        proof = _plain(proof)
        if proof in self.cited:
            return self.cited[proof]
        parts = [self._proof(x) if isinstance(x, Proof) else self.term(x) for x in proof.parts]
        text = proof.template.format(*parts)
        if proof.binders:
            text = f"fun {' '.join(map(self.binder, proof.binders))} => {text}"
        is_worth_a_name = len(text) > LONGEST_PROOF or (self.uses[proof] > 1 and len(text) > 60)
        if is_worth_a_name and proof.statement is not UNSTATED:
            parameters = _in_order(proof.free)
            binders = "".join(f" {self.binder(x)}" for x in parameters)
            statement = self.term(proof.statement, 200)
            name = f"step{len(self.lines)}"
            self.lines.append(f"Lemma {name}{binders} : {statement}.\nProof. exact ({text}). Qed.")
            text = " ".join([name, *map(self.term, parameters)])
        self.cited[proof] = f"({text})" if " " in text else text
        return self.cited[proof]


def _plain(proof: Proof) -> Proof:
    """Past any restatements."""
    while proof.template == "{}" and not proof.binders and isinstance(proof.parts[0], Proof):
        proof = proof.parts[0]
    return proof


def _in_order(free: Iterable[Term]) -> list[Term]:
    return sorted(free, key=lambda x: (x.op == "assumed", x.serial))
