"""Errors that advise a keyword argument, reworded to advise the command's flag."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from exactattn.errors import ExactAttnError

_KEYWORD = re.compile(
    r"\(in Python, [^)]*\)"  # follows the flag, so it stays as it is
    r"|(?<![\w./\\'\"-])([a-z][a-z_]*+)(?:=(\"[^\"]*\"|\w+)|(?![\w/\\:]|\.\w))"
)


@contextmanager
def advising_flags(names: Collection[str]) -> Iterator[None]:
    try:
        yield
    except ExactAttnError as error:
        ours, raised, theirs = str(error).partition(" raised ")  # then the user's own code speaks
        error.args = (with_flags(ours, names) + raised + theirs,)
        raise


def with_flags(message: str, names: Collection[str]) -> str:
    """The library's advice about keyword arguments, as advice about the flags of the same names.

    >>> with_flags("it has more heads than max_heads=2, or pass biases=True", ["max_heads", "biases"])
    'it has more heads than --max-heads 2, or pass --biases'
    """

    def as_flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        # A plain word, such as heads, reads well as it is.
        if name not in names or not (value or "_" in name):
            return found[0]
        flag = name.replace("_", "-")
        return {None: f"--{flag}", "True": f"--{flag}", "False": f"--no-{flag}"}.get(
            value, f"--{flag} {value}"
        )

    return _KEYWORD.sub(as_flag, message)
