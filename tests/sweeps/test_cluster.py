"""A real Dask cluster of two processes, on loopback."""

import json
import os
import signal
import socket
import time
from contextlib import closing
from functools import partial
from itertools import count

import pytest

import exactattn as ea
from exactattn.sweeps import WorkerError, sweep
from proofs_check.cli import run

distributed = pytest.importorskip("distributed")

local_cluster = partial(
    distributed.LocalCluster,
    host="127.0.0.1",
    threads_per_worker=1,
    dashboard_address=None,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    silence_logs=50,
)


@pytest.fixture(scope="module")
def address():
    with local_cluster(n_workers=2, processes=True) as cluster:
        yield cluster.scheduler_address


def test_closures_run_on_the_cluster_in_order(address):
    model = ea.Attention([([[1]], [1])])
    results = list(sweep(lambda n: (model([[n], [1]]), os.getpid()), range(20), scheduler=address))
    assert [value for value, _ in results] == [model([[n], [1]]) for n in range(20)]
    assert os.getpid() not in {pid for _, pid in results}


def test_the_cluster_goes_on_while_the_caller_is_busy(address, tmp_path):
    with closing(sweep(lambda n: (tmp_path / str(n)).touch(), count(), scheduler=address)) as results:
        next(results)
        deadline = time.monotonic() + 120
        while not (tmp_path / "31").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
    assert not (tmp_path / "33").exists()


def test_a_client_is_left_open_and_an_exception_keeps_its_type(address):
    with distributed.Client(address, set_as_default=False) as client:
        results = sweep(lambda n: 1 // n, [1, 0], scheduler=client)
        assert next(results) == 1
        with pytest.raises(ZeroDivisionError):
            next(results)
        assert client.status == "running"


def test_the_command_finds_the_same_witness_on_any_workers(address, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "cubes.py").write_text(
        "from proofs_check import claim, spaces\n"
        "@claim(a=spaces.integers(1, 15), b=spaces.integers(1, 15))\n"
        "def never(a, b):\n    print('noise')\n    return a**3 + b**3 != 1729\n"
    )
    records = []
    for options in [], ["--jobs", "2"], ["--scheduler", address]:
        assert run(["run", str(tmp_path / "cubes.py"), "--json", *options]) == 1
        records.append({**json.loads(capsys.readouterr().out)[0], "seconds": 0})
    assert records[0] == records[1] == records[2]
    assert sorted(map(int, records[0]["witness"].values())) in ([1, 12], [9, 10])


def test_a_killed_worker_loses_nothing_and_the_store_resumes_without_a_cluster(address, tmp_path):
    def work(n):
        if (tmp_path / "finished").exists():
            return "computed again"
        if n == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n * n

    squares = [n * n for n in range(12)]
    assert list(sweep(work, range(12), scheduler=address, store=tmp_path)) == squares
    assert (tmp_path / "died").exists()
    (tmp_path / "finished").touch()
    assert list(sweep(work, range(12), store=tmp_path)) == squares


def test_a_cluster_without_workers_is_an_error(monkeypatch):
    with local_cluster(n_workers=0, processes=True) as cluster, cluster.get_client() as client:
        monkeypatch.setattr("exactattn.sweeps.workers._CONNECT_SECONDS", 0.2)
        with pytest.raises(WorkerError, match="no workers"):
            list(sweep(abs, [1], scheduler=client))


def test_a_port_without_a_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr("exactattn.sweeps.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ea.InputError, match="cannot reach a Dask scheduler"):
            list(sweep(abs, [1], scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"))


@pytest.mark.parametrize("scheduler", ["", 8786])
def test_what_is_no_address_is_refused(scheduler):
    with pytest.raises(ea.InputError, match="must be an address"):
        list(sweep(abs, [1], scheduler=scheduler))
