from pathlib import Path
from typing import Annotated

from typer import Argument

from exactattn.cli.options import Json
from exactattn.cli.running import Status


def command(
    paths: Annotated[list[Path], Argument(metavar="CERTIFICATE.json...", show_default=False)],
    as_json: Json = False,
) -> Status:
    """Recompute certificates, or a folder of them, and print the statement that each one proves.

    Exit status: 0 all valid, 1 invalid, 2 malformed, 3 undecided or only to be replayed.
    """
    from collections import Counter

    from exactattn.cli.output import note, print_json
    from proofs_check.checker import documents
    from proofs_check.cli.certifying import certificate_files

    files = certificate_files(paths)
    records = []
    for file in files:
        result = documents.verify_file(file)
        if result.status == "malformed":
            note(f"{file}: {result}")
        elif not as_json:
            print(f"{file}: {result}", flush=True)
        records.append({"file": str(file), **result._asdict()})
    statuses = [record["status"] for record in records]
    if as_json:
        print_json(records)
    elif len(files) > 1:
        print(
            f"\n{len(files)} files: " + ", ".join(f"{n} {status}" for status, n in Counter(statuses).items())
        )
    return Status(documents.exit_status(statuses))
