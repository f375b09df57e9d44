"""The order of `enumeration`, a block of instances at a time."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from proofs_check.stating.enumeration import Ranks, ranks_at

Integers = NDArray[np.int64]

_LARGEST_TAIL = 2**14
_BEYOND_REACH = 2**48  # No search gets to a rank this high, and sums of such sizes fit into 64 bits.


def blocks_from(sizes: Ranks, start: int, block: int) -> Iterator[Integers]:
    """Arrays with a row for each place and a column for each instance; at most `block` columns each.

    >>> [ranks.T.tolist() for ranks in blocks_from((2, 3), 3, 2)]
    [[[1, 1], [0, 2]], [[1, 2]]]
    """
    first = ranks_at(sizes, start)
    split = len(sizes)
    while split and math.prod(sizes[split - 1 :]) <= _LARGEST_TAIL:
        split -= 1
    # Each choice of a total and of the earlier places is followed by one run of the sorted later places.
    tails = _in_order(sizes[split:])
    lengths = np.bincount(tails.sum(axis=0))
    offsets = np.cumsum(lengths) - lengths
    own = np.array(first[split:], np.int64)[:, None]
    skipped = int((tails == own).all(axis=0).argmax() - offsets[own.sum()])
    for heads, rests in _heads(sizes, sum(first), first[:split], block):
        ends = np.cumsum(lengths[rests])
        begins = ends - lengths[rests]
        for low in range(skipped, int(ends[-1]), block):
            high = min(low + block, int(ends[-1]))
            runs = slice(np.searchsorted(ends, low, "right"), np.searchsorted(begins, high))
            counts = np.minimum(ends[runs], high) - np.maximum(begins[runs], low)
            ranks = np.empty((len(sizes), high - low), np.int64)
            ranks[:split] = np.repeat(heads[:, runs], counts, axis=1)
            places = np.arange(low, high) + np.repeat(offsets[rests[runs]] - begins[runs], counts)
            tails.take(places, axis=1, out=ranks[split:], mode="clip")
            yield ranks
        skipped = 0


@lru_cache(maxsize=4)
def _in_order(sizes: Ranks) -> Integers:
    members = every_member(sizes)[:, ::-1]
    return np.ascontiguousarray(members[:, np.argsort(members.sum(axis=0), kind="stable")])


def every_member(sizes: Ranks) -> Integers:
    """The ranks of a whole product, a row for each place, with the last place changing fastest."""
    count, rows, step = math.prod(sizes), [], 1
    for size in reversed(sizes):
        rows.append(np.arange(count) // step % size)
        step *= size
    return np.array(rows[::-1], np.int64).reshape(len(sizes), count)


def _heads(sizes: Ranks, total: int, head: Ranks, most: int) -> Iterator[tuple[Integers, Integers]]:
    """From this total and head on: the ranks of the earlier places, and what they leave for the rest."""
    tops = [min(size, _BEYOND_REACH) - 1 for size in sizes]
    while True:
        # Every choice can be completed, so the first `most + 1` at one place hold those of the next.
        rests = np.arange(total, min(total + most, sum(tops)) + 1)
        heads, room = np.empty((0, len(rests)), np.int64), sum(tops)
        for top, rank in zip(tops, head):
            room -= top
            highest = np.minimum(rests, top)
            highest[0] = rank
            ends = np.minimum(
                np.cumsum(np.minimum(highest - np.maximum(rests - room, 0), most) + 1), most + 1
            )
            counts = np.diff(ends, prepend=0)
            chosen = np.repeat(highest + ends - counts, counts) - np.arange(ends[-1])
            heads = np.vstack([np.repeat(heads, counts, axis=1), chosen])
            rests = np.repeat(rests, counts) - chosen
        yield heads[:, :most], rests[:most]
        if len(rests) <= most:
            return
        head = tuple(heads[:, most].tolist())
        total = sum(head) + int(rests[most])
