"""Order, laziness and errors, in this process and on local workers."""

import itertools
import os
import signal
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import joblib
import pytest

import exactattn as ea
from exactattn.cli.user_code import load_module
from exactattn.sweeps import WorkerError, sweep

both = pytest.mark.parametrize("jobs", [1, 2])


@dataclass
class Square:
    root: int
    value: int


@both
def test_results_keep_task_order_when_early_tasks_are_slow(jobs):
    def slow_start(n):
        time.sleep(0.1 if n == 0 else 0)
        return Square(n, n * n)

    assert list(sweep(slow_start, range(50), jobs=jobs)) == [Square(n, n * n) for n in range(50)]


@both
def test_endless_tasks_are_drawn_lazily(jobs):
    tasks = itertools.count()
    with closing(sweep(lambda n: -n, tasks, jobs=jobs)) as results:
        assert list(itertools.islice(results, 3)) == [0, -1, -2]
    assert next(tasks) <= (3 if jobs == 1 else 3 + 32)


@both
def test_an_exception_is_raised_in_its_turn(jobs):
    def reciprocal(n):
        time.sleep(0.05 if n == 2 else 0)
        return Fraction(1, n)

    results = sweep(reciprocal, [2, 1, 0, 4], jobs=jobs)
    assert [next(results), next(results)] == [Fraction(1, 2), 1]
    with pytest.raises(ZeroDivisionError):
        next(results)


@both
def test_an_exception_from_the_tasks_comes_after_the_earlier_results(jobs):
    results = sweep(str, (6 // n for n in (1, 2, 0)), jobs=jobs)
    assert [next(results), next(results)] == ["6", "3"]
    with pytest.raises(ZeroDivisionError):
        next(results)


@both
def test_workers_use_the_callers_digits(jobs):
    with ea.working_digits(80):
        results = sweep(ea.log, [2], jobs=jobs)
    assert next(results).radius < Fraction(1, 10**80)


def test_an_exception_that_cannot_be_pickled_keeps_its_message():
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def fail(n):
        raise Awkward(n, n + 1)

    with pytest.raises(RuntimeError, match="Awkward: 1 and 2"):
        list(sweep(fail, [1], jobs=2))


def test_work_is_done_in_other_processes():
    assert os.getpid() not in set(sweep(lambda _: os.getpid(), range(4), jobs=2))


def test_a_users_file_works_in_workers_even_once_it_is_gone(tmp_path, monkeypatch):
    path = tmp_path / "random.py"
    path.write_text(
        "import functools\nSTEP = 10\n@functools.cache\ndef climb(n):\n"
        "    return climb(n - 1) + STEP if n else 0\ndef task(n):\n    return climb(n)\n"
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        module = load_module(str(path))
    path.unlink()
    assert list(sweep(module.task, range(4), jobs=2)) == [0, 10, 20, 30]


def test_a_killed_worker_costs_only_the_tasks_in_flight(tmp_path):
    def work(n):
        with open(tmp_path / "log", "a") as log:
            log.write(f"{n}\n")
        if n == 20 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n * n

    assert list(sweep(work, range(40), jobs=2)) == [n * n for n in range(40)]
    runs = (tmp_path / "log").read_text().split()
    assert runs.count("20") == 2 and len(runs) <= 40 + 4


def test_a_task_that_always_kills_its_worker_is_named():
    results = sweep(lambda n: os._exit(1) if n == 1 else n, range(3), jobs=2)
    assert next(results) == 0
    with pytest.raises(WorkerError, match="the task 1 killed its worker"):
        next(results)


def test_an_innocent_task_is_not_blamed_for_a_crash_beside_it():
    results = sweep(lambda n: os._exit(1) if n == 2 else time.sleep(0.2) or n, range(40), jobs=2)
    assert [next(results), next(results)] == [0, 1]
    with pytest.raises(WorkerError, match="the task 2 killed its worker"):
        next(results)


def test_a_deadline_stops_the_workers_without_a_traceback(monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    for _ in range(3):
        assert list(sweep(abs, [-1, -2], jobs=2)) == [1, 2]
        with pytest.raises(TimeoutError):
            list(sweep(time.sleep, [600] * 8, jobs=2, deadline=time.monotonic()))
    assert not failures


def test_closing_one_sweep_spares_another_and_the_users_joblib():
    closed, kept = sweep(time.sleep, [0, 600], jobs=2), sweep(abs, range(-50, 0), jobs=2)
    assert (next(closed), next(kept)) == (None, 50)
    closed.close()
    assert list(kept) == list(range(49, 0, -1))
    assert joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)) == [1, 2]


def test_closing_stops_a_long_task():
    results = sweep(lambda seconds: time.sleep(seconds) or os.getpid(), [0, 600, 600], jobs=2)
    worker = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((3, []), {}, "needs a function"),
        ((abs, 3), {}, "iterable"),
        ((abs, []), {"jobs": 0}, "jobs must be at least 1"),
        ((abs, []), {"jobs": 10**6}, "past the limit"),
        ((abs, []), {"jobs": 2, "scheduler": "anything"}, "not both"),
        ((abs, [1]), {"store": 3}, "path of a file"),
        ((abs, [threading.Lock()]), {"jobs": 2}, "cannot be sent"),
        ((threading.Lock().acquire, [1]), {"jobs": 2}, "the function cannot be sent"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(ea.InputError, match=message):
        list(sweep(*arguments, **options))
