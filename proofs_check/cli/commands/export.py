from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Json
from exactattn.cli.running import Status


def command(
    paths: Annotated[list[Path], Argument(metavar="CERTIFICATE.json...", show_default=False)],
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", show_default=False, help="The folder to write into.")
    ],
    as_json: Json = False,
) -> Status:
    """Write certificates, or a folder of them, as theorems for Coq. `make -C DIR` then checks them.

    Exit status: 0 all exported, 1 invalid, 2 malformed, 3 undecided or not to be exported.
    """
    import shlex

    from exactattn.cli.output import emit, note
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
    sources, records, statuses = {}, [], []
    for name, file in files.items():
        try:
            result = documents.verify(document := documents.read(file))
            status, reason = result.status, "it is invalid: " * (result.status == "invalid") + result.reason
            if result:
                sources[name] = coq_source(document)
        except Malformed as error:
            status, reason = "malformed", documents.printable(error)
        except Unsupported as error:
            status, reason = "undecided", f"it is valid, but the exporter cannot handle {error}"
        if name not in sources:
            note(f"{file}: not exported: {reason}")
        written = str(folder / "claims" / f"{name}.v") if name in sources else None
        records.append({"file": str(file), "written": written, "reason": reason})
        statuses.append(status)
    if sources:
        write_folder(folder, sources)
    lines = [f"{record['file']}: {record['written']}" for record in records if record["written"]]
    advice = f" To have Coq check: make -C {shlex.quote(str(folder))}" * bool(sources)
    emit(records, "\n".join([*lines, f"Exported {len(sources)} of {len(files)}.{advice}"]), as_json=as_json)
    return Status(documents.exit_status(statuses))
