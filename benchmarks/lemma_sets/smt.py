"""A statement at length 3, for z3.

z3 has no exp or log. It gets the checker's normal form, in which exp of a sum is a product and logarithms
cancel. Of each exp and log that remains it is told that it is monotone, and that exp t ≥ 1 + t.
"""

import itertools
from functools import cache

import z3

from proofs_check.checker.context import Context
from proofs_check.checker.language import TOP
from proofs_check.checker.limits import Invalid, Malformed, Unsettled
from proofs_check.checker.logic import Comparison
from proofs_check.checker.proofs import goals, read_statement
from proofs_check.checker.reals import form_of
from proofs_check.checker.terms import constant


class Translation:
    def __init__(self, context):
        self.context, self.axioms, self.exponentials = context, [], []
        self.atom = cache(self.atom)
        self.root = cache(self.root)

    def has_signs(self, f, signs):
        value = self.poly(f)
        return z3.Or([{-1: value < 0, 0: value == 0, 1: value > 0}[sign] for sign in signs])

    def truth(self, truth):
        if isinstance(truth, Comparison):
            return self.has_signs(form_of(self.context, truth.gap), truth.wanted)
        return (z3.And if truth.every else z3.Or)([self.truth(member) for member in truth.members])

    def poly(self, f):
        products = (z3.Product(z3.RealVal(c), *(self.power(*pair) for pair in monomial)) for monomial, c in f)
        return z3.Sum(z3.RealVal(0), *products)

    def power(self, x, exponent):
        base = self.atom(x) if exponent.denominator == 1 else self.root(x, exponent.denominator)
        product = z3.Product([base] * abs(exponent.numerator))
        return product if exponent > 0 else 1 / product

    def root(self, x, degree):
        if degree > 100:
            raise NotImplementedError("a root of a high degree")
        root = z3.FreshReal()
        self.axioms += [root >= 0, z3.Product([root] * degree) == self.atom(x)]
        return root

    def atom(self, x):
        match x.parts:
            case "variable", name, *_:
                return z3.Real(name)
            case "integer", n:
                return z3.RealVal(n)
            case "whole" | "kept", f:
                return self.poly(f)
            case "sign", f:
                return z3.If(self.poly(f) > 0, z3.RealVal(1), z3.RealVal(-1))
            case "max", first, *others:
                largest = self.poly(first)
                for other in map(self.poly, others):
                    largest = z3.If(other > largest, other, largest)
                return largest
            case "exp", f:
                self.exponentials.append((self.poly(f), value := z3.FreshReal()))
                return value
            case "log", base:
                self.exponentials.append((value := z3.FreshReal(), self.atom(base)))
                return value
            case "xlogx", f:
                self.exponentials.append((logarithm := z3.FreshReal(), size := z3.FreshReal()))
                self.axioms.append(z3.Or(self.poly(f) == 0, self.poly(f) == size))
                return self.poly(f) * logarithm
        raise NotImplementedError(x.kind)

    def laws(self):
        pairs = [*self.exponentials, (0, 1)]
        tangents = [z3.And(y > 0, y >= 1 + t) for t, y in self.exponentials]
        return tangents + [(s < t) == (x < y) for (s, x), (t, y) in itertools.permutations(pairs, 2)]


def is_proved_by_z3(document, seconds):
    """Operations are taken to be defined, which z3 is not asked to show."""
    domains = {name: "choice([3])" if text == "lengths" else text for name, text in document["for"].items()}
    try:
        return all(
            _holds(goal, seconds)
            for goal in goals(read_statement(document | {"for": domains}), Context(), TOP)
        )
    except (NotImplementedError, Unsettled, Invalid, Malformed):
        return False


def _holds(goal, seconds):
    context, statement = goal.context, goal.statement
    translation, solver = Translation(context), z3.Solver()
    while True:
        try:
            goal.look()
            hypotheses = [goal.truth(text, "") for text in statement.hypotheses]
            facts = [goal.truth(text, "") for text in statement.facts]
            break
        except Unsettled as error:
            if (
                error.needed is None
                or context.signs(f := form_of(context, error.needed[0])) <= error.needed[1]
            ):
                raise
            context.learn(f, error.needed[1])
    solver.add(
        z3.Not(z3.And([translation.truth(fact) for fact in facts])), *map(translation.truth, hypotheses)
    )
    for g, known in list(context.facts.items()):
        solver.add([translation.has_signs(g - constant(level), signs) for level, signs in known])
    solver.add(translation.axioms + translation.laws())
    solver.set(timeout=int(1000 * seconds))
    return solver.check() == z3.unsat
