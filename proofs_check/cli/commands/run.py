from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Jobs, Json, Progress, Scheduler, Seed
from exactattn.cli.running import Status


def command(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME | GROUP | FILE.py[:NAME]]...", show_default=False)
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Use the catalogue's larger spaces and budgets.")] = False,
    seed: Seed = 0,
    budget: Annotated[int | None, Option(metavar="N", help="Try at most N instances of each claim.")] = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Give each claim at most S seconds.")] = None,
    certificates: Annotated[Path | None, Option(metavar="DIR", help="Write certificates in DIR.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report as one page.")] = None,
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
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        # Otherwise `--report claims.py`, with the report's name forgotten, would overwrite the claims.
        raise InputError(f"the report's name must end in .html, unlike {report}")
    entries = select(names or [], deep=deep)
    folder = None if certificates is None else CertificateFolder(certificates)
    if report is not None:
        check_writable(report)

    table, records, statuses = terminal.Table(entries), [], []
    with (
        connection(scheduler) as client,
        work_folder(store, (names, deep, seed, budget), fresh=fresh) as work,
    ):
        settings = Settings(seed, deep, budget, seconds, jobs, client, work, folder is not None, progress)
        if not as_json:
            print(table.header(), flush=True)
        with closing(outcomes(entries, settings)) as results:
            for outcome in results:
                if folder is not None and outcome.certificate is not None:
                    outcome.record["certificate"]["file"] = folder.save(
                        outcome.record["name"], outcome.certificate
                    )
                records.append(outcome.record)
                statuses.append(outcome.status)
                if not as_json:
                    print(table.row(outcome.record), flush=True)
        if report is not None:
            write_text(report, page(records, seed=seed, deep=deep))
    if as_json:
        print_json(records)
    else:
        print(f"\n{terminal.summary(records)}")
        if folder is not None:
            print(folder.summary())
    return worst(statuses)
