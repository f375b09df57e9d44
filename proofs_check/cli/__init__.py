"""The `proofs-check` command, and its reports."""

import sys
from collections.abc import Sequence

from exactattn.cli.interrupts import exit_with
from exactattn.cli.running import application, run_application

__all__ = ["main", "run"]

_HELP = """Check statements about attention: the catalogue's, or those in your own file.

Exit status: 0 done, 1 a negative answer, 2 bad input, 3 undecided."""


def run(arguments: Sequence[str]) -> int:
    """Run the command in this process and return its exit status."""
    return run_application(application("proofs-check", _HELP, "proofs_check.cli.commands"), arguments)


def main() -> None:
    exit_with(lambda: run(sys.argv[1:]), "proofs-check")
