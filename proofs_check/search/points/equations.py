"""Moving a rational point onto the hypotheses that are equations."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from exactattn.expressions.nodes import Node, node, number, walk
from proofs_check.search.points.layouts import Layout, Point
from proofs_check.search.points.lines import Direction, Line

_MOST_DIRECTIONS = 24


def equations_in(conditions: Sequence[Node]) -> list[Node]:
    """The conditions that are equations, or say that one holds at every index."""

    def parts(condition: Node) -> Iterator[Node]:
        inner = condition
        while inner.op == "all" and inner.args[0].op == "each":
            inner = inner.args[0].args[1]
        if inner.op == "==":
            yield condition
        elif condition.op == "and" or (condition.op == "all" and condition.args[0].op == "list"):
            for part in condition.args if condition.op == "and" else condition.args[0].args:
                yield from parts(part)

    return [part for condition in conditions for part in parts(condition)]


def vanishing_squares(*conditions: Node) -> list[Node]:
    """Equations that make everything zero that is squared, or whose absolute value is taken."""
    equations = []
    for part in walk(*conditions):
        is_square = (
            part.args[1:] == (number(2),) if part.op == "**" else part.op == "*" and len({*part.args}) == 1
        )
        if is_square or part.op == "abs":
            equations.append(node("==", part.args[0], number(0)))
            for index in sorted(part.indices, key=lambda index: index.value):
                equations[-1] = node("all", node("each", index, equations[-1]))
    return equations


class Solver:
    """Solves one equation after another, each along a line on which the earlier ones stay true.

    That is elimination for linear equations. A chord from a known point of a quadric, such as a circle, meets
    it again at a rational point, so solutions are remembered.
    """

    def __init__(self, equations: Sequence[Node], layout: Layout, spend: Callable[[], bool]) -> None:
        self._equations, self._layout, self._spend = equations, layout, spend
        self._known: dict[int, Point] = {}

    def __call__(self, point: Point) -> Point | None:
        """A point nearby that meets every equation that is rational there."""
        places = [k for k in reversed(range(len(point))) if k not in self._layout.positions]
        directions: list[Direction] = [{k: Fraction(1)} for k in places]
        gaps, solved = self._line(point, {}).equations, list[int]()
        while unmet := [row for row, gap in enumerate(gaps) if gap.start]:
            self._known |= {k: point for k, gap in enumerate(gaps) if gap.start == 0 and k not in self._known}
            met = [k for k in range(len(gaps)) if k in solved or (k < unmet[0] and gaps[k].start == 0)]
            if (moved := self._step(point, directions, met, unmet[0])) is None:
                return None
            point, solved = moved, [*met, unmet[0]]
            gaps = self._line(point, {}).equations
            if any(gaps[k].start != 0 for k in solved):
                return None
        self._known = dict.fromkeys(range(len(gaps)), point) | self._known
        return point

    def _line(self, point: Point, direction: Direction) -> Line:
        return Line(self._equations, self._layout, point, direction)

    def _step(self, point: Point, directions: list[Direction], met: list[int], row: int) -> Point | None:
        pivots: dict[int, Line] = {}
        involved: set[int] = set()
        for direction in directions:
            if not self._spend():
                return None
            line = self._cleared(self._line(point, direction), point, met, pivots)
            if line is None or line.equations[row].is_constant:
                continue
            if (moved := self._root(line, met, row)) is not None:
                return moved
            involved |= line.direction.keys()
            if len(involved) > _MOST_DIRECTIONS:
                break
        if (known := self._known.get(row)) is None:
            return None
        chords = ({k: known[k] - point[k] for k in own} for own in (involved, range(len(point))))
        lines = (self._line(point, chord) for chord in chords)
        return next(filter(None, (self._root(line, met, row) for line in lines)), None)

    def _cleared(self, line: Line, point: Point, met: list[int], pivots: dict[int, Line]) -> Line | None:
        """The line, turned so that it keeps the linear equations that are met. None if it becomes a pivot."""
        for row in met:
            if not (slope := line.equations[row].slope):
                continue
            if (pivot := pivots.setdefault(row, line)) is line:
                return None
            share = slope / (pivot.equations[row].slope or 1)
            turned = {
                k: line.direction.get(k, 0) - share * pivot.direction.get(k, 0)
                for k in itertools.chain(line.direction, pivot.direction)
            }
            line = self._line(point, turned)
        return line

    def _root(self, line: Line, met: list[int], row: int) -> Point | None:
        """The other end of a chord comes before the known one."""
        roots = line.equations[row].roots()
        kept = (line.equations[k] for k in met)
        for gap in (x for x in kept if not x.is_constant):
            roots = [t for t in roots if t in gap.roots()]
        points = map(line.at, sorted(roots, key=lambda t: t == 1))
        return next(filter(self._layout.holds, points), None)
