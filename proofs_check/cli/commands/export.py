from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli.running import Status


def command(
    paths: Annotated[list[Path], Argument(metavar="CERTIFICATE.json...", show_default=False)],
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", show_default=False, help="The folder to write into.")
    ],
) -> Status:
    """Write certificates, or a folder of them, as theorems for Coq. `make -C DIR` then checks them.

    Exit status: 0 all exported, 1 invalid, 2 malformed, 3 undecided or not to be exported.
    """
    import shlex

    from exactattn.cli.output import note
    from proofs_check.checker import documents
    from proofs_check.checker.limits import Malformed
    from proofs_check.cli.certifying import certificate_files
    from proofs_check.export.coq.folder import check_folder, module_name, write_folder
    from proofs_check.export.coq.terms import Unsupported
    from proofs_check.export.coq.theorems import coq_source

    folder = folder.expanduser()
    files: dict[str, Path] = {}
    for file in certificate_files(paths):
        files[module_name(file.stem, files)] = file
    check_folder(folder, files)
    sources, statuses = {}, []
    for name, file in files.items():
        try:
            result = documents.verify(document := documents.read(file))
            status, reason = result.status, result.reason
            if result:
                sources[name] = coq_source(document)
        except Malformed as error:
            status, reason = "malformed", documents.printable(error)
        except Unsupported as error:
            status, reason = "undecided", f"it is valid, but the exporter cannot handle {error}"
        if status != "valid":
            note(f"{file}: not exported: {'it is invalid: ' * (status == 'invalid')}{reason}")
        statuses.append(status)
    if sources:
        write_folder(folder, sources)
        for name in sources:
            print(f"{files[name]}: {folder / 'claims' / name}.v")
        print(
            f"Exported {len(sources)} of {len(files)}. To have Coq check: make -C {shlex.quote(str(folder))}"
        )
    return Status(documents.exit_status(statuses))
