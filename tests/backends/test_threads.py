import os

import pytest

import pynnbind
from pynnbind.backends import threads, worker


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)


def test_only_a_larger_network_takes_more_threads(eight_cores, monkeypatch):
    small = pynnbind.build(pynnbind.parse("p(a)."), "p(X)")
    large = pynnbind.build(pynnbind.parse(""), "permutation([1, 2], P), sum_list(P, S)")
    assert threads.useful_threads(small) == 1 < threads.useful_threads(large) < 8
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.useful_threads(large) == 1


@pytest.mark.parametrize(("running", "free"), [(1, 8), (6, 3), (40, 1)])
def test_cores_that_others_use_are_not_free(eight_cores, monkeypatch, tmp_path, running, free):
    monkeypatch.setattr(threads, "LOAD", tmp_path / "loadavg")
    threads.LOAD.write_text(f"0.52 7.10 0.33 {running}/412 9876\n")
    assert threads.free_cores() == free


def test_a_worker_is_replaced_after_long_service(monkeypatch):
    monkeypatch.setattr(worker, "_claimed", False)
    monkeypatch.setattr(worker, "_idle", [])
    network = pynnbind.build(pynnbind.parse("p(a)."), "p(X)")
    pynnbind.run(network)
    (used,) = worker._idle
    monkeypatch.setattr(worker, "LONGEST_SERVICE", 0)
    assert pynnbind.decode(pynnbind.run(network).block)[0].true == (("a",),)
    assert not used.alive
