"""The errors of a sweep."""

from exactattn.errors import ExactAttnError, InputError, LimitError


class WorkerError(ExactAttnError):
    """A task keeps killing its worker, or the cluster has gone."""


class Unstorable(InputError):
    """The work cannot be identified from one run to the next, or its result cannot be written as data."""


class TooDeep(Unstorable, LimitError):
    """A task or a result is nested past Python's recursion limit."""
