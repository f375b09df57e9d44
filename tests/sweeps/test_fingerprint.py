"""The digest of work takes time in proportion to its objects, however they are shared."""

import threading

import pytest

from exactattn.sweeps.errors import Unstorable
from exactattn.sweeps.fingerprint import fingerprint


def doubled(leaf):
    for _ in range(60):
        leaf = [leaf, leaf]
    return leaf


def complete_graph(label):
    nodes = [[number] for number in range(25)]
    for node in nodes:
        node.extend(nodes)
    nodes[-1][0] = label
    return nodes


@pytest.mark.parametrize("build", [doubled, complete_graph, lambda leaf: doubled((len, lambda: leaf))])
def test_a_value_with_astronomically_many_paths_is_told_from_its_neighbour(build):
    assert fingerprint(build(1)) == fingerprint(build(1)) != fingerprint(build(2))


def test_shared_data_counts_as_its_copies_do():
    row = [1, (2, 3)]
    assert fingerprint([row, row, {row[1]}]) == fingerprint([[1, (2, 3)], [1, (2, 3)], {(2, 3)}])


def test_a_shared_lock_is_still_an_obstacle():
    with pytest.raises(Unstorable, match="lock"):
        fingerprint(doubled(threading.Lock()))
