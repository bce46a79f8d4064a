"""Real processes, really killed."""

import os
import socket
import subprocess
import time
from functools import partial
from unittest import mock

import psutil
import pytest
from distributed import LocalCluster

from CoronaryTopologyLib.cohort import executors
from CoronaryTopologyLib.cohort.pairing import pair_cases
from CoronaryTopologyLib.cohort.parcel import Parcel
from CoronaryTopologyLib.cohort.runner import run_cohort
from Testing.cohorts import COMMAND, invoke_cohort, write_cohort

CASES, LOSSES = "abcd", "wxyz"
ROWS = len(CASES) * len(LOSSES)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_cohort(folder, CASES, LOSSES)
    assert invoke_cohort(folder, "--out", folder / "whole").exit_code == 0
    return folder


@pytest.fixture(scope="module")
def cluster():
    # Even with no dashboard, the scheduler serves a status page; keep that on the loopback too.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 1}
    with (
        mock.patch.dict(os.environ),  # Dask sets thread and malloc limits that later tests' children would inherit
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
        ) as cluster,
    ):
        yield cluster


def finished(out):
    return len(list(out.glob("results/*/*/*/*/resume.json")))


def start_until(count, study, out, *options):
    process = subprocess.Popen([*COMMAND, study, "--out", out, *options])
    deadline = time.monotonic() + 120
    while finished(out) < count and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return process


def same_table(study, out):
    return (out / "cases.csv").read_bytes() == (study / "whole/cases.csv").read_bytes()


def test_killed_halfway_and_started_again_it_gives_the_same_table(study, tmp_path):
    process = start_until(ROWS // 2, study, tmp_path, "--jobs", "2")
    for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        each.kill()
    process.wait()
    done = finished(tmp_path)
    assert ROWS // 2 <= done < ROWS
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/*/*/*/*/result.json")}
    assert invoke_cohort(study, "--out", tmp_path).exit_code == 0
    assert same_table(study, tmp_path)
    assert sum(path.stat().st_mtime_ns == written for path, written in kept.items()) >= done


def test_a_cluster_that_loses_a_worker_gives_the_same_table(study, tmp_path, cluster):
    process = start_until(2, study, tmp_path, "--scheduler", cluster.scheduler_address)
    busy = next(worker for worker in list(cluster.scheduler.workers.values()) if worker.processing)
    psutil.Process(busy.pid).kill()
    assert finished(tmp_path) < ROWS
    assert process.wait(timeout=180) == 0
    assert same_table(study, tmp_path)


@pytest.mark.parametrize("where", ["joblib", pytest.param("dask", marks=pytest.mark.slow)])
def test_a_case_that_kills_its_worker_is_an_error_of_its_own(study, tmp_path, where, request):
    class Crashing(Parcel):
        def outcomes(self):
            if any((pair.case, pair.producer.loss) == ("a", "w") for pair in self.pairs):
                os._exit(1)
            return Parcel.outcomes(self)

    def crashing(parcels):
        return executor([Crashing(**vars(parcel)) for parcel in parcels])

    executor = partial(executors.with_joblib, jobs=2)
    if where == "dask":
        executor = partial(executors.with_dask, scheduler=request.getfixturevalue("cluster").scheduler_address)
    outcomes = run_cohort(pair_cases(study, None).pairs[:5], tmp_path, executor=crashing)
    assert [each.status for each in outcomes] == ["error", "ok", "ok", "ok", "ok"]
    assert "worker died" in outcomes[0].message


def test_a_scheduler_that_does_not_answer_is_named(study, tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = invoke_cohort(study, "--out", tmp_path, "--scheduler", address)
    assert result.exit_code == 2
    assert f"Cannot reach a Dask scheduler at {address}" in result.output
