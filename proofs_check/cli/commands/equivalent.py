from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Json
from exactattn.cli.running import Status


def command(
    first: Annotated[str, Argument(metavar="FILE.py:f", show_default=False)],
    second: Annotated[str, Argument(metavar="FILE.py:g", show_default=False)],
    shapes: Annotated[
        list[str],
        Option(
            "--shape", metavar="4,2", help="The shape of an argument. Give one for each.", show_default=False
        ),
    ],
    torch: Annotated[bool, Option("--torch", help="The functions take tensors, not NumPy's arrays.")] = False,
    seconds: Annotated[float, Option(metavar="S", help="The limit on the time.")] = 60,
    certificate: Annotated[
        Path | None, Option(metavar="FILE.json", help="Save the proof or the counterexample.")
    ] = None,
    as_json: Json = False,
) -> Status:
    """Prove that two NumPy or PyTorch functions agree on all real inputs, or find one on which they differ.

    Exit status: 0 proved, 1 refuted, 2 bad input, 3 undecided.
    """
    import sys
    from contextlib import redirect_stdout

    from exactattn.cli.output import print_json
    from exactattn.cli.user_code import load_function
    from exactattn.errors import InputError
    from proofs_check import equivalent

    lengths = list(map(_shape, shapes))
    if certificate is not None and certificate.suffix.lower() != ".json":
        raise InputError(f"the name of a certificate must end in .json, unlike {certificate}")
    f, g = load_function(first), load_function(second)
    with redirect_stdout(sys.stderr):
        result = equivalent(f, g, lengths, "torch" if torch else "numpy", seconds=seconds)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
    if certificate is not None and result.certificate is not None:
        result.certificate.save(certificate)
    return Status({"proved": 0, "refuted": 1}.get(result.verdict, 3))


def _shape(text: str) -> tuple[int, ...]:
    import re

    from exactattn._limits import describe
    from exactattn.errors import InputError

    parts = [part for part in re.split(r"[,xX×\s]+", text.strip("()[] ")) if part]
    if not all(re.fullmatch(r"[0-9]{1,9}", part) for part in parts):
        raise InputError(f"write a shape as whole numbers with commas, such as 4,2, not {describe(text)}")
    return tuple(map(int, parts))
