"""Fixtures that drive the job scripts, and a private Slurm for them."""

import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UNABLE = 77
LOOPBACK = {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl_tcp_if_include": "lo"}


class Shell:
    """Runs in the test's own folder, with a site file of its own."""

    jobs = ROOT / "jobs"

    def __init__(self, folder, program):
        self.folder = folder
        self.site = folder / "site.sh"
        self.site.touch()
        # Were the tests themselves in a Slurm job, its variables would mislead the scripts.
        self.environment = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("SLURM_", "SBATCH_", "SQUEUE_"))
        }
        self.environment |= {**LOOPBACK, "TAKT": str(program), "TAKT_SITE": str(self.site)}

    def start(self, *words):
        return subprocess.Popen(
            list(map(str, words)),
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __call__(self, *words, status=0):
        """Both output streams."""
        process = self.start(*words)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        return output

    def sweep(self, study, *options, status=0):
        (self.folder / "study.toml").write_text(f'output = "runs"\n{study}')
        return self(self.jobs / "sweep", "study.toml", *options, status=status)

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            logs = [*self.folder.rglob("*.out"), *self.folder.rglob("*.log")]
            assert time.monotonic() < deadline, [log.read_text() for log in logs]
            time.sleep(0.1)


@pytest.fixture
def shell(tmp_path, takt):
    return Shell(tmp_path, takt.program)


@pytest.fixture(scope="session")
def slurm_configuration():
    # `cat` ends with its input, so the daemons stop even if pytest is killed.
    with subprocess.Popen(
        [ROOT / "tests" / "with-slurm", "sh", "-c", 'echo "$SLURM_CONF"; cat'],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as cluster:
        configuration = cluster.stdout.readline().strip()
        if not configuration:
            reason = cluster.stderr.read().strip()
            if cluster.wait() == UNABLE and os.environ.get("CI") != "true":
                pytest.skip(reason)
            pytest.fail(reason)
        yield configuration


@pytest.fixture
def cluster(shell, slurm_configuration):
    shell.environment["SLURM_CONF"] = slurm_configuration
    yield shell
    shell("scancel", "--user=root")
