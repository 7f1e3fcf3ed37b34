"""Runs across two hosts, whose ranks share memory within each and talk TCP between them."""

import json
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

TWO_HOSTS = Path(__file__).parents[1] / "with-two-hosts"


@pytest.fixture
def spread(takt):
    """Starts the program on two ranks of the first host and one of the second."""
    probe = subprocess.run([TWO_HOSTS, "mpirun", "--version"], capture_output=True, text=True)
    if "(Open MPI) 4." not in probe.stdout:
        pytest.skip(f"this needs Open MPI 4 and namespaces: {probe.stderr}")
    return lambda *words: subprocess.Popen(
        [TWO_HOSTS, *takt.command(*words, "--json", ranks=3)],
        cwd=takt.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def columns(path):
    names = []
    with h5py.File(path) as trace:
        trace.visit(names.append)
        tables = (name for name in names if not name.startswith("ranks"))
        return {name: trace[name][()] for name in tables if isinstance(trace[name], h5py.Dataset)}


@pytest.mark.parametrize(
    "job",
    [
        "permute --network hypercube:12 --detail hops",
        "fanout --network multiring:300 --checkpoint saved --checkpoint-interval 0.2",
        "route --network mesh:5x4 --flits 3 --detail hops",
    ],
)
def test_two_hosts_give_the_results_of_one_rank(takt, spread, job):
    alone = takt(*job.split(), "--trace", "alone.h5")
    output, _ = spread(*job.split(), "--trace", "spread.h5").communicate(timeout=120)
    assert json.loads(output.splitlines()[-1])["digest"] == alone["digest"]
    np.testing.assert_equal(columns(takt.folder / "spread.h5"), columns(takt.folder / "alone.h5"))
    with h5py.File(takt.folder / "spread.h5") as trace:
        assert list(trace["ranks/host"]) == [0, 0, 1]


def test_a_disk_that_only_one_host_has_is_refused(spread):
    job = spread("fanout", "--network=hypercube:4", "--checkpoint=/dev/shm/saved")
    assert "all hosts share" in job.communicate(timeout=120)[0]
    assert job.returncode == 2


def test_an_interrupted_job_leaves_no_file(takt, spread, monkeypatch):
    # Open MPI's default. With the other tests' 0, SIGKILL can overtake the handler of SIGTERM.
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "1")
    job = spread("fanout", "--network=hypercube:16", "--trace=run.h5")
    while job.poll() is None and not any(path.stat().st_size for path in takt.folder.iterdir()):
        time.sleep(0.01)
    time.sleep(0.3)
    job.terminate()
    job.communicate(timeout=120)
    assert not list(takt.folder.iterdir())
