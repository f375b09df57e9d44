"""A sink is one more score, which takes weight and has no value. Standard."""

import exactattn as ea
from proofs_check import claim, spaces

SPACES = {"q": spaces.matrices(1, 2, spaces.symbol()), "K": spaces.matrices("n", 2)}
SPACES |= {"V": spaces.matrices("n", 2), "sink": spaces.symbol()}


@claim(**SPACES)
def a_sink_is_a_gate(q, K, V, sink):
    """A sink scales the output by sigmoid(logsumexp(scores) − sink)."""
    gate = ea.sigmoid(ea.logsumexp(K @ q[0]) - sink)
    return ea.attend(q, K, V, sinks=sink) == gate * ea.attend(q, K, V)


@claim(**SPACES)
def a_gate_on_the_largest_score(q, K, V, sink):
    """False: the largest score stands for logsumexp only if there is one key."""
    gate = ea.sigmoid((K @ q[0]).max() - sink)
    return ea.attend(q, K, V, sinks=sink) == gate * ea.attend(q, K, V)
