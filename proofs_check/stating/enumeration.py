"""The members of a product of finite sets, smallest first, from any position."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

Ranks = tuple[int, ...]


def ranks_from(sizes: Ranks, start: int) -> Iterator[Ranks]:
    """Tuples r with 0 ≤ r_i < sizes[i], by increasing sum and earlier places first, skipping `start`.

    >>> list(ranks_from((2, 3), 1))
    [(1, 0), (0, 1), (1, 1), (0, 2), (1, 2)]
    """
    ranks = list(ranks_at(sizes, start))
    while True:
        yield tuple(ranks)
        # Move one unit rightwards from the last place that can give one, and pack what follows leftwards.
        room = spare = 0
        for place in reversed(range(len(sizes))):
            if ranks[place] and room:
                ranks[place] -= 1
                break
            room, spare = room + sizes[place] - 1 - ranks[place], spare + ranks[place]
        else:
            place = -1
            if not room:
                return
        spare += 1
        for later in range(place + 1, len(sizes)):
            ranks[later] = min(spare, sizes[later] - 1)
            spare -= ranks[later]


def ranks_at(sizes: Ranks, index: int) -> Ranks:
    """The tuple at one position of that order."""
    if len(sizes) <= 1:
        return (index,) * len(sizes)
    levels = 16
    while sum((ways := _ways(sizes, levels))[0]) <= index:
        if levels > sum(sizes):
            raise IndexError(index)
        levels *= 2
    total = 0
    while index >= ways[0][total]:
        index, total = index - ways[0][total], total + 1
    ranks = []
    for size, rest in zip(sizes, ways[1:]):
        rank = min(total, size - 1)
        while index >= rest[total - rank]:
            index, rank = index - rest[total - rank], rank - 1
        ranks.append(rank)
        total -= rank
    return tuple(ranks)


@lru_cache(maxsize=32)
def _ways(sizes: Ranks, levels: int) -> list[list[int]]:
    """Entry [i][s] counts the ways in which the places from i on sum to s."""
    ways = [[1] + [0] * (levels - 1)]
    for size in reversed(sizes):
        running = [0, *accumulate(ways[-1])]
        ways.append([running[s + 1] - running[max(0, s + 1 - size)] for s in range(levels)])
    return ways[::-1]
