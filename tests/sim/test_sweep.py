"""Whole sweeps of compiled models, against the reference evaluator."""

import asyncio
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin
from hypothesis import given

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from qbnn_ir.model.strings import every_string, to_text
from qbnn_ir.sim.sweep import marked as sweeping
from qbnn_ir.sim.sweep import patterns, workers
from qbnn_ir.sim.sweep.marked import marks, oracle_markers, sweep
from tests.models import EXAMPLES, random_task, tasks

DESIGNS = [{}, {"optimize": 0}, {"optimize": 0, "method": "qpe"}, {"method": "qpe"}]


def logic(model, **options):
    return qbnn.compile(model, iterations=1, **options).compilation.logic


@given(tasks())
def test_every_design_marks_what_the_reference_marks(task):
    strings = every_string(task.network.weight_count)
    for design in DESIGNS:
        assert (marks(logic(task, **design), strings) == reference.marked(task, strings)).all()


def test_the_kernel_marks_what_the_reference_marks(monkeypatch):
    monkeypatch.setattr(sweeping, "DIRECT_WEIGHTS", 0)
    drawn = (random_task(seed, max_weights=17) for seed in range(400))
    large = [task for task in drawn if task.network.weight_count > 12][:12]
    assert max(task.network.weight_count for task in large) > 14
    for number, task in enumerate(large):
        strings = every_string(task.network.weight_count)
        expected = reference.marked(task, strings)
        found = sweep(logic(task, **DESIGNS[number % 4]))
        for kind, count in enumerate(found.counts):
            listed = found.strings(np.arange(count), kind)
            assert sorted(to_text(listed)) == sorted(to_text(strings[expected == kind]))


@pytest.fixture(scope="module")
def deep():
    task = qbnn.load(EXAMPLES / "deep4431.qbnn").task()
    return task, logic(task)


def test_two_billion_strings(deep):
    task, program = deep
    found = sweep(program)
    assert found.counts[1] == 6_100_224
    ranks = np.linspace(0, found.counts[1] - 1, 200, dtype=int)
    assert reference.marked(task, found.strings(ranks, 1)).all()
    assert not reference.marked(task, found.strings(ranks * 300, 0)).any()


def test_a_block_is_the_same_wherever_the_run_began(deep):
    (oracle,), _ = oracle_markers(deep[1])
    whole = oracle(0, 1 << 26)
    start = int(np.flatnonzero(whole)[-1]) // 256 * 256
    assert (oracle(64 * start, 1 << 14) == whole[start : start + 256]).all()


@pytest.fixture
def interruptible():
    """A shell starts background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_drops_the_pieces_not_yet_begun(deep, monkeypatch, interruptible):
    begun, count_piece = [], patterns._count_piece

    def interrupted(markers, chunk, size, start):
        begun.append(size)
        if start == 2 * size:
            signal.raise_signal(signal.SIGINT)
        return count_piece(markers, chunk, size, start)

    monkeypatch.setattr(patterns, "_count_piece", interrupted)
    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor(1) as executor:
        patterns.count_chunks(tuple(oracle_markers(deep[1])[0]), 2**31, executor)
    assert sum(begun) < 2**30


class KillAWorker(SchedulerPlugin):
    """Once armed, kills the first worker to finish a piece, while it has others in hand."""

    def __init__(self, processes):
        self.processes, self.is_armed, self.killed = processes, False, []

    def transition(self, key, start, finish, *args, worker=None, **kwargs):
        if finish == "memory" and self.is_armed:
            self.is_armed = False
            self.killed.append(self.processes[worker])
            self.killed[-1].send_signal(signal.SIGKILL)


def test_a_cluster_agrees_until_its_last_worker_is_killed(deep, monkeypatch):
    model = qbnn.load(EXAMPLES / "perceptron16.qbnn")
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        for nanny in cluster.workers.values():
            nanny.instantiate = partial(asyncio.sleep, 0)  # so that a dead worker stays dead
        killer = KillAWorker({w: psutil.Process(pid) for w, pid in client.run(os.getpid).items()})
        cluster.scheduler.add_plugin(killer, name="killer")
        spread = qbnn.compile(model, search="staged", scheduler=address).run()
        local = qbnn.compile(model, search="staged").run()
        assert spread.success_probability == local.success_probability

        killer.is_armed = True
        assert sweep(deep[1], address).counts[1] == 6_100_224
        assert len(killer.killed) == 1

        killer.is_armed = True
        monkeypatch.setattr(workers, "_PATIENCE", 2)
        with pytest.raises(qbnn.QbnnError, match="no worker for 2 seconds"):
            sweep(deep[1], address)


def test_a_scheduler_that_does_not_answer_is_an_error(cli, monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        outcome = cli("run", EXAMPLES / "majority5.qbnn", "--scheduler", address)
    assert outcome.status == 2
    assert "no Dask scheduler" in outcome.err
