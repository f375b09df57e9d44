"""A result is reused only while all that it rested on is unchanged, and workers run the caller's code."""

import decimal
import functools
import importlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import gmpy2
import mpmath
import numpy as np
import pytest

from exactattn.sweeps import sweep
from exactattn.sweeps.origin import users_modules

both = pytest.mark.parametrize("jobs", [1, 2])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty folder to work in and import from. `restart` forgets its modules, as a new run would."""

    def restart():
        for name in set(sys.modules) & {"lib", "lib.bounds", "bounds", "settings", "work"}:
            del sys.modules[name]
        importlib.invalidate_caches()

    # Other tests' modules count as the user's too, and work that imports by text would rest on them.
    for name in users_modules().keys() - {__name__}:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield restart
    restart()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def stored(function, tasks=(0,), jobs=1):
    """The results, and how many of them were computed."""

    def counted(task):
        with open("calls.log", "a") as log:
            log.write(".")
        return function(task)

    Path("calls.log").write_text("")
    return list(sweep(counted, tasks, store="store", jobs=jobs)), len(Path("calls.log").read_text())


LIMIT = "def limit(): return LIMIT\n"
NEIGHBOUR = "from settings import LIMIT\n" + LIMIT
LAYOUTS = {
    "no __init__": ("import lib.bounds\ndef task(n): return lib.bounds.limit()", {}, "lib/bounds.py"),
    "neighbour": (
        "import lib.bounds\ndef task(n): return lib.bounds.limit()",
        {"lib/__init__.py": "", "lib/bounds.py": NEIGHBOUR},
        "settings.py",
    ),
    "inner": (
        "def task(n):\n from bounds import limit\n return limit()",
        {"bounds.py": NEIGHBOUR},
        "settings.py",
    ),
    "relative": (
        "from lib import task",
        {"lib/__init__.py": "def task(n):\n from . import bounds\n return bounds.limit()"},
        "lib/bounds.py",
    ),
    "by text": (
        "import importlib\ndef task(n): return importlib.import_module('BOUNDS'.lower()).limit()",
        {},
        "bounds.py",
    ),
    "run": (
        "import runpy\ndef task(n): return runpy.run_path('BOUNDS.PY'.lower())['LIMIT']",
        {},
        "bounds.py",
    ),
}


@pytest.mark.parametrize(("layout", "jobs"), [*((name, 1) for name in LAYOUTS), ("inner", 2), ("by text", 2)])
def test_an_edited_module_is_noticed_however_it_is_imported(project, layout, jobs):
    work, others, edited = LAYOUTS[layout]
    write({"work.py": work, **others})
    for limit, computed in (9, 1), (9, 0), (2, 1):
        write({edited: f"LIMIT = {limit}\n{LIMIT}"})
        project()
        assert stored(importlib.import_module("work").task, jobs=jobs) == ([limit], computed)


def test_a_result_of_code_that_was_not_reloaded_is_not_taken_for_the_new_codes(project):
    write({"work.py": LAYOUTS["inner"][0], "bounds.py": f"LIMIT = 9\n{LIMIT}"})
    importlib.import_module("bounds")
    write({"bounds.py": f"LIMIT = 2\n{LIMIT}"})
    assert stored(importlib.import_module("work").task) == ([9], 1)
    project()
    assert stored(importlib.import_module("work").task) == ([2], 1)


def read_in_a_thread(name):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(Path(name).read_text).result()


READERS = {
    "pathlib": lambda n: int(Path(f"data/{n}").read_text()),
    "numpy": lambda n: int(np.loadtxt(f"data/{n}")),
    "thread": lambda n: int(read_in_a_thread(f"data/{n}")),
}


@pytest.mark.parametrize(("reader", "jobs"), [*((name, 1) for name in READERS), ("pathlib", 2)])
def test_an_edited_file_is_noticed(reader, jobs):
    for content, computed in (1, 1), (1, 0), (2, 1):
        write({"data/0": str(content)})
        assert stored(READERS[reader], jobs=jobs) == ([content], computed)


def test_a_new_file_in_a_folder_is_noticed():
    for name, count, computed in ("a", 1, 1), ("a", 1, 0), ("b", 2, 1):
        write({f"data/{name}": ""})
        assert stored(lambda _: len(list(Path("data").glob("*")))) == ([count], computed)


def test_a_named_file_counts_even_if_python_never_opens_it():
    for content, computed in ("1", 1), ("1", 0), ("22", 1):
        write({"weights.bin": content})
        assert stored(lambda _: os.path.getsize("weights.bin")) == ([len(content)], computed)


def test_a_file_that_was_read_once_and_cached_counts_for_every_task():
    @functools.cache
    def limit():
        return int(Path("limit").read_text())

    for content in 1, 2:
        write({"limit": str(content)})
        limit()
        assert stored(lambda n: n * limit(), [1, 2, 3]) == ([content, 2 * content, 3 * content], 3)


def test_the_works_own_scratch_files_do_not_count():
    def scratch(n):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "n").write_text(str(n))
            return Path(folder, "n").read_text(), os.listdir(folder)

    assert [stored(scratch)[1] for _ in range(2)] == [1, 0]


def test_what_another_program_answers_is_computed_again():
    def ask(_):
        return subprocess.check_output([sys.executable, "-S", "-c", "print(1)"]).strip()

    assert [stored(ask) for _ in range(2)] == [([b"1"], 1)] * 2


def test_work_that_reads_in_compiled_code_is_computed_again():
    def read(table):
        return table and table.read_parquet()

    with pytest.warns(UserWarning, match="read_parquet"):
        assert [stored(read)[1] for _ in range(2)] == [1, 1]


@both
def test_a_named_environment_variable_is_noticed(monkeypatch, jobs):
    for value, computed in ("1", 1), ("1", 0), ("2", 1):
        monkeypatch.setenv("SWEEP_LIMIT", value)
        assert stored(lambda _: os.environ["SWEEP_LIMIT"], jobs=jobs) == ([value], computed)


def test_the_digest_is_of_the_values_when_the_work_starts():
    box = [1]
    function = lambda _: box[0]  # noqa: E731
    results = sweep(function, [0], store="store")
    box[0] = 2
    assert list(results) == [2]
    box[0] = 1
    assert list(sweep(function, [0], store="store")) == [1]


def thirds(_):
    return [str(one / 3) for one in (mpmath.mpf(1), flint.arb(1), decimal.Decimal(1), gmpy2.mpfr(1))]


@both
def test_the_callers_precisions_hold_and_are_part_of_the_key(jobs):
    scopes = (
        mpmath.workdps(40),
        flint.ctx.workprec(200),
        decimal.localcontext(prec=5),
        gmpy2.context(precision=99),
    )
    before = thirds(0)
    assert stored(thirds, jobs=jobs) == ([before], 1)
    for scope in scopes:
        with scope:
            assert thirds(0) != before
            assert stored(thirds, jobs=jobs) == ([thirds(0)], 1)
    assert list(sweep(thirds, [0], jobs=jobs)) == [before]


def test_kept_workers_run_a_reloaded_package():
    write({"lib/__init__.py": "def bound(n): return 2 * n"})
    lib = importlib.import_module("lib")
    assert list(sweep(lambda n: lib.bound(n), range(8), jobs=2)) == list(range(0, 16, 2))
    write({"lib/__init__.py": "def bound(n): return 3 * n"})
    importlib.reload(lib)
    results = list(sweep(lambda n: (lib.bound(n), os.getpid()), range(8), jobs=2))
    assert [bound for bound, _ in results] == list(range(0, 24, 3))
    assert os.getpid() not in {pid for _, pid in results}


def test_a_package_that_was_changed_in_memory_runs_here():
    write({"lib/__init__.py": f"LIMIT = 9\n{LIMIT}"})
    lib = importlib.import_module("lib")
    lib.LIMIT = 2
    with pytest.warns(UserWarning, match="importing lib afresh"):
        assert list(sweep(lambda _: lib.limit(), range(3), jobs=2)) == [2, 2, 2]


def test_a_loose_module_is_its_own_functions_globals_in_a_worker():
    write({"bounds.py": f"import settings\nLIMIT = 9\n{LIMIT}", "settings.py": "import bounds"})
    bounds = importlib.import_module("bounds")

    def task(n):
        bounds.LIMIT = n
        return bounds.limit()

    assert list(sweep(task, range(3), jobs=2)) == [0, 1, 2]


def test_results_from_workers_leave_the_callers_classes_alone():
    write({"bounds.py": "LIMIT = 9\nclass Bound:\n def limit(self): return LIMIT"})
    bounds = importlib.import_module("bounds")
    (result,) = sweep(lambda _: bounds.Bound(), [0], jobs=2)
    bounds.LIMIT = 2
    assert type(result) is bounds.Bound and result.limit() == 2
