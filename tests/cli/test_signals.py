"""However a command is stopped, it ends, and leaves no half-written file."""

import signal
import subprocess
import sys

import pytest

from exactattn.files.atomic import write_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="commands fork on Linux alone")

# Like a call to flint, `sum` over an endless iterator stays in C and never looks for a signal.
ORACLES = """import itertools, os, time
def stuck(tokens):
    sum(itertools.chain(map(os.write, [2], [b"started\\n"]), itertools.repeat(0)))
def slow(tokens):
    try:
        os.write(2, b"started\\n")
        time.sleep(600)
    finally:
        os.write(2, b"cleaned up\\n")
"""


@pytest.mark.parametrize(
    ("oracle", "sent", "status", "said"),
    [
        ("stuck", signal.SIGINT, 130, "exactattn: interrupted\n"),
        ("slow", signal.SIGINT, 130, "cleaned up\nexactattn: interrupted\n"),
        ("stuck", signal.SIGTERM, -signal.SIGTERM, ""),
        ("stuck", signal.SIGKILL, -signal.SIGKILL, ""),
    ],
)
def test_a_signal_ends_a_command_that_is_writing(shell, tmp_path, oracle, sent, status, said):
    (tmp_path / "mine.py").write_text(ORACLES)
    shell("schedule --dim 1 --heads 1 -o queries.jsonl")
    before = set(tmp_path.iterdir())
    line = f"-B -m exactattn answer queries.jsonl --oracle mine.py:{oracle} -o answers.txt"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as command:
        try:
            assert command.stderr.readline() == "started\n"
            command.send_signal(sent)
            # The pipe closes only when every process of the command has ended.
            assert (command.communicate(timeout=60)[1], command.returncode) == (said, status)
        finally:
            command.kill()
    assert set(tmp_path.iterdir()) == before


def test_sigterm_just_before_the_file_is_replaced_leaves_the_old_one_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("old")
    code = """import os, signal
from exactattn.files.atomic import write_text
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
write_text("notes.txt", "new")"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_with_halves_of_letters_is_written(tmp_path):
    write_text(tmp_path / "page", "\ud835\udc65 and \ud835")
    assert (tmp_path / "page").read_text("utf-8") == "\U0001d465 and \ufffd"
