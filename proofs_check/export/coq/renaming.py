"""Proofs that a form, with one index in the place of another, equals what the checker makes of it."""

from __future__ import annotations

from collections.abc import Callable

from proofs_check.checker.terms import Atom, Poly, atom, bind, renamed
from proofs_check.export.coq.maxima import same_maximum
from proofs_check.export.coq.proofs import (
    Proof,
    at_every,
    at_index,
    by,
    chained,
    combined,
    equal,
    restated,
    turned,
    under,
    unfolding,
)
from proofs_check.export.coq.quoting import (
    atom_term,
    bound_term,
    in_order,
    index_term,
    length_term,
    new_index,
    opened,
    quoted,
    same,
)
from proofs_check.export.coq.terms import ONE, ZERO, Term, Unsupported, function, make, substituted

Identity = Callable[[Term, Term], Proof]


class Renaming:
    """With a proof that old = new, its equations start from the form itself.

    Without one, old is generic, and they start from the form's term with new written for old.
    """

    def __init__(self, identity: Identity, old: Atom, new: Atom, equation: Proof | None = None) -> None:
        self.identity, self.old, self.new, self.equation = identity, old, new, equation
        self.done: dict[Atom, Proof] = {}

    def _start(self, term: Term) -> Term:
        return term if self.equation else substituted(term, {index_term(self.old): index_term(self.new)})

    def form(self, f: Poly) -> tuple[Poly, Proof]:
        g = renamed(f, self.old, self.new)
        if self._start(quoted(f)) is quoted(g):
            return g, unfolding(quoted(g), quoted(g))
        step = replaced(quoted(f), self._atom)
        return g, chained(step, self.identity(step.right, quoted(g)))

    def _atom(self, x: Atom) -> Proof:
        if x not in self.done:
            start = self._start(atom_term(x))
            if self.old not in x.free:
                self.done[x] = unfolding(start, start)
            else:
                image, proof = self._image(x)
                self.done[x] = restated(equal(start, image), proof)
        return self.done[x]

    def _image(self, x: Atom) -> tuple[Term, Proof]:
        if x.is_index:
            index, proof = self._index(x)
            return atom_term(index), under(lambda i: make("INR", i), proof, "nat")
        match x.parts:
            case "entry" | "weight", root, *indices:
                images = [self._index(index) for index in indices]
                image = atom_term(atom(x.kind, root, *(index for index, _ in images)))
                return image, same_entry(self._start(atom_term(x).args[0]), root, [p for _, p in images])
            case "log", base:
                proof = self._atom(base)
                if proof.right.atom is None:
                    raise Unsupported("the logarithm of an indicator")
                return atom_term(atom("log", proof.right.atom)), under(lambda y: make("ln", y), proof)
            case "same", first, second:
                proof = same_indicator(*self._index(first), *self._index(second))
                return proof.right, proof
            case "sum", *_:
                image_atom, proof = self._binder(x)
                return atom_term(image_atom), proof
            case "max", *forms:
                moved = [self.form(f) for f in in_order(forms)]
                proof = moved[0][1]
                for _, other in moved[1:]:
                    proof = combined("Rmax", proof, other)
                image = atom_term(atom("max", *(f for f, _ in moved)))
                return image, chained(proof, same_maximum(proof.right, image))
        f, proof = self.form(x.args[0])
        return atom_term(atom(x.kind, f)), under(lambda y: make(x.kind, y), proof)

    def _index(self, index: Atom) -> tuple[Atom, Proof]:
        if index is self.old:
            return self.new, self.equation or unfolding(index_term(self.new), index_term(self.new))
        if self.old in index.free:
            return self._binder(index)
        return index, unfolding(index_term(index), index_term(index))

    def _binder(self, x: Atom) -> tuple[Atom, Proof]:
        index = new_index(x.args[0].length, x, self.old, self.new)
        body, opening = reopened(self.identity, x, index)
        if not self.equation:
            opening = at_index(opening, index_term(self.old), index_term(self.new))
        image, moving = self.form(body)
        result, closing = binding(self.identity, x.kind, index, image)
        return result, chained(same_binder(x.kind, index, chained(opening, moving)), closing)


def replaced(shape: Term, image: Callable[[Atom], Proof]) -> Proof:
    """A sum of products of powers equals the same with something equal for each atom."""
    if shape.op == "atom":
        return image(shape.atom)
    if shape.op == "number":
        return unfolding(shape, shape)
    parts = [replaced(arg, image) for arg in shape.args]
    return under(lambda x: x**shape.data, parts[0]) if shape.op == "power" else combined(shape.op, *parts)


def reopened(identity: Identity, binder: Atom, index: Atom) -> tuple[Poly, Proof]:
    """The body of a sum or an argmax at an index, and that its term there is the term of that form."""
    own, body = opened(binder)
    if own is index:
        return body, unfolding(quoted(body), quoted(body))
    return Renaming(identity, own, index).form(body)


def binding(identity: Identity, kind: str, index: Atom, body: Poly) -> tuple[Atom, Proof]:
    """The atom for a sum or an argmax, and that it is the sum or the argmax of the body's term."""
    result = bind(kind, index, body)
    start, end = bound_term(kind, index, quoted(body)), (index_term if result.is_index else atom_term)(result)
    if start is end or start is end.args[0]:
        return result, unfolding(start, end)
    return result, restated(
        equal(start, end), same_binder(kind, index, turned(reopened(identity, result, index)[1]))
    )


def same_binder(kind: str, index: Atom, equation: Proof) -> Proof:
    """Sums or argmaxes are equal if their bodies are."""
    sides = [bound_term(kind, index, side) for side in equation.statement.args]
    if equation.is_by_unfolding:
        return unfolding(*sides)
    bodies = [function(index_term(index), side) for side in equation.statement.args]
    everywhere = at_every(index_term(index), equation)
    return by(equal(*sides), f"{kind}_same", length_term(index.length), *bodies, everywhere)


def same_entry(entry: Term, root: Atom, equations: list[Proof]) -> Proof:
    """The same entry, with something equal for each of its indices of unknown length."""
    array, fixed = root.args[1]
    places, rest = list[Term](), entry
    while rest is not array:
        rest, place = rest.args
        places.insert(0, place)

    def with_index(axis: int, index: Term) -> Term:
        result: Term = array
        for place in [*places[:axis], index, *places[axis + 1 :]]:
            result = result(place)
        return result

    proof = unfolding(entry, entry)
    for axis, equation in zip((k for k, place in enumerate(fixed) if place is None), equations):
        proof = chained(proof, under(lambda index, axis=axis: with_index(axis, index), equation, "nat"))
        places[axis] = equation.right
    return proof


def same_indicator(i: Atom, first: Proof, k: Atom, second: Proof) -> Proof:
    """The indicator that two terms are equal is 1 or an atom, given the indices that they are."""
    length = length_term(i.length)
    claim = make("same", first.left, second.left, length)
    link = by(make("<->", claim, same(i, k)), "same_indices", first, second)
    proof = by(equal(make("indicator", claim), make("indicator", same(i, k))), "indicator_same", link)
    if i is k:
        holds = by(same(i, k), "@eq_refl nat", index_term(i))
        return chained(proof, by(equal(proof.right, ONE), "when_true", ONE, ZERO, holds))
    x = atom("same", i, k)
    if x.args[0] is i:
        return restated(equal(proof.left, atom_term(x)), proof)
    link = by(make("<->", same(i, k), same(k, i)), "swapped_indices", index_term(i), index_term(k))
    return chained(proof, by(equal(proof.right, atom_term(x)), "indicator_same", link))
