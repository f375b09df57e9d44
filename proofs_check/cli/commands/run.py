from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Jobs, Json, Progress, Scheduler, Seed
from exactattn.cli.running import Status

_FEW = 12  # With more claims than this, only those that need attention are shown in full.


def command(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME | GROUP | FILE.py[:NAME]]...", show_default=False)
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Use the catalogue's larger spaces and budgets.")] = False,
    seed: Seed = 0,
    budget: Annotated[int | None, Option(metavar="N", help="Try at most N instances of each claim.")] = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Give each claim at most S seconds.")] = None,
    certificates: Annotated[Path | None, Option(metavar="DIR", help="Write certificates in DIR.")] = None,
    explain: Annotated[bool, Option("--explain", help="Print the steps of each proof.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html | FILE.tex", help="Write a page, or an appendix in LaTeX.")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    store: Annotated[Path | None, Option(metavar="DIR", help="Keep finished work in DIR for good.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Do not resume an interrupted run.")] = False,
    progress: Progress = None,
    as_json: Json = False,
) -> Status:
    """Check claims: the whole catalogue, those named, or those in your files. An interrupted run resumes.

    A name also selects the names that extend it, so lemma-4.1 runs that lemma and its false neighbours.
    """
    from contextlib import closing

    from exactattn._limits import whole
    from exactattn.cli.output import print_json
    from exactattn.errors import InputError
    from exactattn.files.atomic import check_writable, write_text
    from exactattn.sweeps.run import check_workers
    from exactattn.sweeps.workers import connection
    from proofs_check.cli import terminal
    from proofs_check.cli.appendix import appendix, refuse_foreign
    from proofs_check.cli.certifying import CertificateFolder
    from proofs_check.cli.outcomes import Settings, outcomes, worst
    from proofs_check.cli.report import page
    from proofs_check.cli.resuming import work_folder
    from proofs_check.cli.selection import select

    check_workers(jobs, scheduler)
    whole(seed, "--seed")
    if budget is not None:
        whole(budget, "--budget", least=1)
    if seconds is not None and not seconds > 0:
        raise InputError(f"--seconds must be a positive number, not {seconds:g}")
    if report is not None and report.suffix.lower() not in (".html", ".htm", ".tex"):
        # Otherwise `--report claims.py`, with the report's name forgotten, would overwrite the claims.
        raise InputError(f"the report's name must end in .html or .tex, unlike {report}")
    entries, extras = select(names or [], deep=deep)
    folder = None if certificates is None else CertificateFolder(certificates)
    if report is not None:
        check_writable(report)
        refuse_foreign(report)

    asked = [entry for entry in entries if (entry.group, entry.name) not in extras]
    table, finished = terminal.Table(asked), []
    with (
        connection(scheduler) as client,
        work_folder(store, (names, deep, seed, budget), fresh=fresh) as work,
    ):
        settings = Settings(
            *(seed, deep, budget, seconds, jobs, client, work, folder is not None, progress, extras),
            tell_all=explain or (len(asked) <= _FEW and not as_json),
            explain=explain or report is not None,
        )
        if not as_json:
            print(table.header(), flush=True)
        with closing(outcomes(entries, settings)) as results:
            for outcome in results:
                record = outcome.record
                if folder is not None and outcome.certificate is not None:
                    record["certificate"]["file"] = folder.save(record["name"], outcome.certificate)
                if explain:
                    record["explanation"] = outcome.explanation and str(outcome.explanation)
                finished.append(outcome)
                if not as_json and not outcome.is_folded:
                    print(table.row(outcome, with_proof=explain), flush=True)
        if report is not None:
            is_tex = report.suffix.lower() == ".tex"
            write_text(report, appendix(finished) if is_tex else page(finished, seed=seed, deep=deep))
    if as_json:
        print_json([outcome.record for outcome in finished])
    else:
        shown = [outcome.record for outcome in finished if not outcome.is_folded]
        print(f"\n{terminal.summary(shown)} {terminal.folded(finished)}".rstrip())
        if folder is not None:
            print(folder.summary())
    return worst([outcome.status for outcome in finished])
