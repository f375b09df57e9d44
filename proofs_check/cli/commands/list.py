from typing import Annotated

from typer import Argument, Option

from exactattn.cli.options import Json


def command(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME | GROUP | FILE.py]...", show_default=False)
    ] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the whole catalogue as Markdown.")] = False,
    as_json: Json = False,
) -> None:
    """List claims without checking them. Given names, it adds their statements."""
    import textwrap
    from itertools import groupby

    from exactattn.cli.output import aligned, print_json
    from exactattn.errors import InputError
    from proofs_check import catalogue
    from proofs_check.cli.outcomes import description
    from proofs_check.cli.selection import is_users, select

    if markdown:
        if names or as_json:
            raise InputError("--markdown prints the whole catalogue, and takes neither names nor --json")
        print(catalogue.markdown(), end="")
        return
    entries = select(names or [], deep=True).entries
    if as_json:
        print_json([{**description(entry), "scope": entry.claim.scope} for entry in entries])
        return
    blocks = []
    for group, grouped in groupby(entries, key=lambda entry: entry.group):
        members = list(grouped)
        lines = [group if is_users(members[0]) else f"{group}: {catalogue.title(group)}"]
        table = aligned((e.name, e.expected or "", e.source + " (--deep)" * e.deep_only) for e in members)
        for entry, row in zip(members, table.splitlines()):
            lines.append(f"  {row}")
            if names:
                lines += [f"      {line}" for line in textwrap.wrap(entry.statement, 104)]
        blocks.append("\n".join(lines))
    print("\n\n".join(blocks))
