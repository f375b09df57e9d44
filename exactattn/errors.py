"""Every error that the library raises on purpose."""

from exactattn._watch import raised_errors


class ExactAttnError(Exception):
    """The base of all the library's errors."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        if (record := raised_errors.get()) is not None:
            record.append(self)


class InputError(ExactAttnError, ValueError):
    """An argument or a file is not what the call needs; the message names the cause."""


class LimitError(InputError):
    """Input lies past one of the stated size limits."""


class NotExact(InputError):
    """The library cannot give this exactly, as with a function of NumPy's that it lacks."""


class DivisionByZero(InputError, ZeroDivisionError):
    """A divisor is exactly zero."""


class Undecided(ExactAttnError):
    """The enclosures at hand settle the question neither way."""


class RecoveryError(ExactAttnError):
    """No model could be recovered; the message names the cause and what to change."""


class MissingExtra(ExactAttnError, ImportError):
    """An optional dependency is absent; the message gives the install command."""
