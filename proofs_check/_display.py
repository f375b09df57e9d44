"""How a value shows in a notebook.

Statements and certificates are trusted, so they import no writer.
`proofs_check.export` registers its own here.
"""

from functools import singledispatch


@singledispatch
def as_markdown(value: object) -> str | None:
    return None


@singledispatch
def as_latex(value: object) -> str | None:
    return None


class Typeset:
    """A notebook shows the Markdown, and its conversion to PDF takes the LaTeX."""

    def _repr_markdown_(self) -> str | None:
        return as_markdown(self)

    def _repr_latex_(self) -> str | None:
        return as_latex(self)
