"""The command lines in the README and the manual exist, and the quick ones run as written."""

import io
import re
import shlex
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from shutil import copyfile, copytree

import pytest

import exactattn as ea
import exactattn.cli
import proofs_check.cli

ROOT = Path(__file__).parents[2]
PROGRAMS = {"exactattn": exactattn.cli.run, "proofs-check": proofs_check.cli.run}
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
LINE = r"(?:\.venv/bin/)?((?:exactattn|proofs-check) [^`#&\n]+)"
# These take long, or need a download or a cluster.
NOT_RUN = re.compile(
    r"exactattn (tables|gap|entropy|recover-layer|audit|digits --sweep)"
    r"|proofs-check run($| --| parity| discrimination| examples/gallery)"
)
# What a page asks its reader to bring.
MY_FUNCTION = {
    "docs/commands.md": "lambda tokens: float(ea.Attention.random(3, 2)(tokens))",
    "docs/transformer.md": "ea.Transformer.random(3, 2, 4)",
}
# compare finds a difference, and the example claims include a false one.
NEGATIVE = ("exactattn compare", "proofs-check run examples/my_claims.py")


def shown_lines(page):
    blocks = re.findall(r"^```.*?^```", PAGES[page], re.MULTILINE | re.DOTALL)
    return [line.strip() for block in blocks for line in re.findall(rf"^(?:\$ )?{LINE}", block, re.MULTILINE)]


def quick_lines(page):
    lines = shown_lines(page)
    quick = [re.sub(r" \[.*?\]", "", line) for line in lines if not NOT_RUN.match(line)]
    writes_certificates = any("--certificates" in line for line in quick)
    return [line for line in quick if writes_certificates or not line.startswith("proofs-check verify")]


@cache
def help_of(program, *command):
    with redirect_stdout(io.StringIO()) as out:
        assert PROGRAMS[program]([*command, "--help"]) == 0, f"{program} has no command {command}"
    return out.getvalue()


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def commands(program):
    return re.findall(r"^  ([a-z-]+)  ", help_of(program).partition("Commands:")[2], re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_every_line_names_a_command_and_its_options(page):
    for line in shown_lines(page) + re.findall(rf"`{LINE}`", PAGES[page]):
        program, command = line.split()[:2]
        known = help_of(program, command) if re.fullmatch("[a-z][a-z-]*", command) else help_of(program)
        assert flags(line) <= flags(known.partition("Options:")[2]), line


@pytest.mark.parametrize("page", list(filter(quick_lines, PAGES)))
def test_the_quick_lines_run_in_order(page, shell, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    copytree(ROOT / "examples", "examples")
    copyfile(ROOT / "tests/proofs/format-2/popoviciu.json", "share.json")
    for seed, name in enumerate("ab"):
        ea.save(ea.Attention.random(2, 1, seed), f"{name}.json")
        Path(f"{name}.csv").write_text(f"1,{seed}\n0,1\n-1,2\n")
    Path("my_module.py").write_text(f"import exactattn as ea\nfunction = {MY_FUNCTION.get(page)}")
    for line in quick_lines(page):
        program, *words = shlex.split(line)
        try:
            assert PROGRAMS[program](words) == int(line.startswith(NEGATIVE)), line
        finally:
            sys.modules.pop("my_module", None)


def test_the_table_lists_every_command_and_no_other():
    table = PAGES["docs/commands.md"].partition("| Command | Does |")[2].partition("\n\n")[0]
    cells = [row.split("|")[1] for row in table.strip().splitlines()]
    assert sorted(re.findall("`(.+?)`", "".join(cells))) == sorted(commands("exactattn"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_command_takes_json(program):
    assert {"--json" in flags(help_of(program, command)) for command in commands(program)} == {True}
