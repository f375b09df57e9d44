"""A tracer for tests, which only records."""

from contextlib import contextmanager

from exactattn.arrays import array_of
from exactattn.expressions.nodes import name
from exactattn.expressions.running import RunningClaim
from exactattn.expressions.symbols import Symbol, tracer


class Recorder:
    def __init__(self):
        self.required, self.objections = [], []

    def decide(self, condition):
        raise AssertionError("the code forked")

    def require(self, operation):
        self.required.append(operation)

    def object(self, reason, expression):
        self.objections.append(reason)

    def is_on_a_grid(self):
        return False

    def is_length(self, name):
        return True

    def serial(self, ball):
        return id(ball) % 97

    def length_of(self, position):
        return name("n") if position is name("k") else None


@contextmanager
def recording():
    recorder = Recorder()
    token = tracer.set(recorder)
    try:
        with RunningClaim(traced=True):
            yield recorder
    finally:
        tracer.reset(token)


def symbols(text, *shape):
    return array_of(
        name(text), [length if isinstance(length, int) else Symbol(name(length)) for length in shape]
    )
