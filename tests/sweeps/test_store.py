"""Resuming: what is stored, what survives damage, and what is never reused."""

import enum
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactattn as ea
from exactattn.cli.user_code import load_module
from exactattn.sweeps import sweep
from exactattn.sweeps.codec import decode, encode
from exactattn.sweeps.fingerprint import fingerprint
from exactattn.sweeps.store import MISSING, Store

SAMPLE = Path(__file__).with_name("format-1.store")


class Colour(enum.Enum):
    RED = 1


class Pair(NamedTuple):
    left: int
    right: Colour


def logged_square(log, n):
    with open(log, "a") as file:
        file.write(f"{n}\n")
    return n * n


def runs(log):
    return [int(line) for line in log.read_text().split()] if log.exists() else []


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_rerun_computes_only_the_rest(tmp_path, jobs):
    work, store = partial(logged_square, str(tmp_path / "log")), tmp_path / "store"
    assert list(sweep(work, range(3), store=store, jobs=jobs)) == [0, 1, 4]
    assert list(sweep(work, range(5), store=store, jobs=3 - jobs)) == [0, 1, 4, 9, 16]
    assert sorted(runs(tmp_path / "log")) == [0, 1, 2, 3, 4]


def test_a_store_cut_at_any_byte_keeps_its_whole_lines(tmp_path):
    path = tmp_path / "store"
    store = Store(path)
    for key, value in ("a", 1234), ("b", [56, 78]):
        store.put(key, value)
    store.close()
    content = path.read_bytes()
    for size in range(len(content)):
        path.write_bytes(content[:size])
        store = Store(path)
        store.put("c", 9)
        store.close()
        store = Store(path)
        assert store.get("a") == (1234 if b"1234" in content[:size] else MISSING)
        assert store.get("b") == ([56, 78] if b"78]" in content[:size] else MISSING)
        assert store.get("c") == 9
        store.close()


def test_an_altered_result_is_recomputed(tmp_path):
    store = tmp_path / "store"
    list(sweep(abs, [-123456], store=store))
    store.write_text(store.read_text().replace(" 123456", " 123457"))
    assert list(sweep(abs, [-123456], store=store)) == [123456]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"my,data\n1,2\n", "not a sweep store"), (b'{"format": 2, "kind": "sweep-store"}\n', "format 2")],
)
def test_another_file_is_left_untouched(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ea.InputError, match=message):
        list(sweep(abs, [1], store=tmp_path / "file"))
    assert (tmp_path / "file").read_bytes() == content


def test_format_1_stays_readable(tmp_path):
    (tmp_path / "copy").write_bytes(SAMPLE.read_bytes())
    store = Store(tmp_path / "copy")
    assert store.get("plain") == {"a": (1, 2**70, Fraction(-1, 3)), 2: [0.1, None, True, b"\0"]}
    assert store.get("array").tolist() == [[1.0, 2.5]]
    assert store.get("model") == ea.Attention([([["1/2"]], [3])], base=2)
    assert 2 * store.get("model").heads[0].v == [6]
    assert store.get("exponential") == 1 / (1 + ea.exp(2))
    assert "1/3" in store.get("ball") and store.get("ball").radius < Fraction(1, 10**29)
    store.close()


atoms = st.none() | st.booleans() | st.integers() | st.fractions() | st.text() | st.floats() | st.binary()


@given(
    st.recursive(
        atoms,
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=6,
    )
)
def test_results_come_back_with_their_types(value):
    assert repr(decode(encode(value))) == repr(value)


@pytest.mark.parametrize("value", [Pair(1, Colour.RED), np.float32(0.1), -math.inf, frozenset([(1, 2)])])
def test_named_types_come_back(value):
    assert decode(encode(value)) == value and type(decode(encode(value))) is type(value)


@pytest.mark.parametrize(
    "data", [["dataclass", "this", "s", {}], ["enum", "os", "getcwd", "x"], ["pickle", ""]]
)
def test_stored_data_names_no_code_to_import_or_call(data):
    with pytest.raises((LookupError, ValueError)):
        decode(data)
    assert "this" not in sys.modules


@dataclass
class Noted:
    value: int

    def __post_init__(self):
        self.double = 2 * self.value


@dataclass
class AlsoAList(list):
    label: str


def arrays(_):
    mixed = ea.array([[1, ea.exp(1)], [ea.log(3), "1/2"]])
    z = ea.array([1, 2])
    return mixed, ~(z > 1), z == [1, 2], ea.Softmax([0, 1])([1]), ea.Attention.random(2, 1, 0)


@pytest.mark.parametrize("jobs", [1, 2])
def test_arrays_come_back_from_workers_and_stores_as_they_went_in(tmp_path, jobs):
    expected = arrays(0)
    for _ in range(2):
        (got,) = sweep(arrays, [0], jobs=jobs, store=tmp_path)
        assert list(map(type, got)) == list(map(type, expected)) and repr(got) == repr(expected)
        assert got[0][1, 0].lower == expected[0][1, 0].lower and bool(got[2]) and got[3].logits == (0, 1)
    assert repr(decode(encode(expected))) == repr(expected)


def test_attributes_beside_the_fields_come_back():
    assert vars(decode(encode(Noted(2)))) == {"value": 2, "double": 4}


@pytest.mark.parametrize(
    "value", [np.ma.masked_invalid([1.0, math.nan]), np.zeros(2).view(np.recarray), AlsoAList("a")]
)
def test_what_would_come_back_changed_is_refused(value):
    with pytest.raises(ea.InputError, match="cannot be stored"):
        encode(value)


def test_softmax_weights_store_their_denominator_once():
    weights = [list(ea.softmax([Fraction(k, 1009) for k in range(count)])) for count in (30, 300)]
    short, long = (len(json.dumps(encode(p))) for p in weights)
    assert long < 12 * short
    assert decode(encode(weights)) == weights


@given(st.lists(st.tuples(st.fractions(), st.fractions()), max_size=4), st.fractions().filter(bool))
def test_exact_numbers_come_back(terms, shift):
    value = sum(c * ea.exp(s) for c, s in terms) / (1 + ea.exp(shift))
    assert repr(decode(encode(value))) == repr(value)


@pytest.mark.parametrize("options", [{"jobs": 2}, {"store": "store"}])
def test_deep_nesting_is_past_a_limit(options, tmp_path, monkeypatch):
    def nested(depth):
        return reduce(lambda inner, _: [inner], range(depth), [])

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ea.LimitError, match="nested too deeply"):
        list(sweep(nested, [20_000], **options))
    with pytest.raises(ea.LimitError, match="nested too deeply"):
        list(sweep(len, [nested(20_000)], **options))


def test_what_cannot_be_stored_or_identified_is_an_error(tmp_path):
    with pytest.raises(ea.InputError, match="a range cannot be stored"):
        list(sweep(range, [1], store=tmp_path))
    lock = threading.Lock()
    with pytest.raises(ea.InputError, match="lock, which cannot be identified"):
        sweep(lambda n: lock.locked(), [1], store=tmp_path)


def test_different_closures_tasks_and_digits_never_share_results(tmp_path):
    def times(k):
        return lambda n: n * k

    assert [next(sweep(times(k), [5], store=tmp_path)) for k in (2, 3, 2.0)] == [10, 15, 10.0]
    tasks = [1, True, 1.0, "1", Fraction(1), (1,), [1], {1}, np.array([1]), np.array([[1]])]
    for _ in range(2):
        assert list(sweep(repr, tasks, store=tmp_path)) == list(map(repr, tasks))
    coarse = next(sweep(ea.log, [2], store=tmp_path))
    with ea.working_digits(60):
        assert next(sweep(ea.log, [2], store=tmp_path)).radius < coarse.radius


PROGRAM = """
import neighbour
LIMIT = {"top": 1}
class Scale:
    def apply(self, n): return n * 2
def helper(n, shift=3): return n + shift
def task(n):
    import late
    return Scale().apply(helper(n)) + LIMIT["top"] + neighbour.VALUE + late.VALUE + 4
"""


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("work.py", str(n), "9") for n in (1, 2, 3, 4)] + [("neighbour.py", "5", "55"), ("late.py", "6", "66")],
)
def test_any_edit_to_what_a_users_function_reaches_changes_its_digest(tmp_path, monkeypatch, file, old, new):
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in {"work.py": PROGRAM, "neighbour.py": "VALUE = 5", "late.py": "VALUE = 6"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest():
        module = load_module(str(tmp_path / "work.py"))
        try:
            return fingerprint(module.task)
        finally:
            del sys.modules[module.__name__], sys.modules["neighbour"], sys.modules["late"]

    before = digest()
    assert digest() == before
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert digest() != before


SCRIPT = """
import os, signal, sys, time
from exactattn.sweeps import sweep
NAMES = {"order", "of", "a", "set"}
def work(n):
    if n in (0, 9) and not os.path.exists("go"):
        open(f"stuck-{n}", "w").close()
        time.sleep(600)
    with open("log", "a") as log:
        log.write(f"{n}\\n")
    return n * len(NAMES)
if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored if the tests run in the background
    print(list(sweep(work, range(12), jobs=int(sys.argv[1]), store="store")))
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_program_loses_no_finished_work(tmp_path, stop):
    """Task 0 never ends, so tasks 1 to 8 are finished but not yet yielded when the signal comes."""
    (tmp_path / "script.py").write_text(SCRIPT)
    command, store = [sys.executable, "script.py"], tmp_path / "store"
    first = subprocess.Popen([*command, "2"], cwd=tmp_path, start_new_session=True, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while not ((tmp_path / "stuck-9").exists() and store.read_bytes().count(b"\n") == 9):
            assert time.monotonic() < deadline and first.poll() is None
            time.sleep(0.02)
        os.killpg(first.pid, stop)
        assert first.wait(60) == -stop
    finally:
        if first.poll() is None:
            os.killpg(first.pid, signal.SIGKILL)
    (tmp_path / "go").touch()
    second = subprocess.run([*command, "1"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert second.stdout.strip() == str([4 * n for n in range(12)])
    assert sorted(runs(tmp_path / "log")) == list(range(12))
