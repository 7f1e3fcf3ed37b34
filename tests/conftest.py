"""The `takt` fixture, which runs the program as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("TAKT", Path(__file__).parents[1] / "build" / "takt")).resolve()

for name, value in {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # These two save a third of a second on each start, and two after a failure.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_orte_execute_quiet": "1",
    # With epoll, the libevent in mpirun now and then adds a warning as it ends a failed job.
    "EVENT_NOEPOLL": "1",
}.items():
    os.environ.setdefault(name, value)


class Takt:
    """Runs in the test's own folder."""

    program = PROGRAM

    def __init__(self, folder):
        self.folder = folder

    def command(self, *words, ranks=1):
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, str(self.program), *map(str, words)]

    def run(self, *words, ranks=1, status=0, env=None, **options):
        """`status` is the exit status that is required, or a tuple of them."""
        done = subprocess.run(
            self.command(*words, ranks=ranks),
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **options,
        )
        allowed = status if isinstance(status, tuple) else (status,)
        assert done.returncode in allowed, done.stdout + done.stderr
        assert "Sanitizer" not in done.stderr, done.stderr
        assert "runtime error" not in done.stderr, done.stderr
        return done

    def __call__(self, *words, **options):
        """The JSON summary."""
        return json.loads(self.run(*words, "--json", **options).stdout)

    def refuses(self, *words, status=2, **options):
        """The one message, after checking that nothing else was printed or left behind."""
        before = set(self.folder.rglob("*"))
        done = self.run(*words, status=status, **options)
        assert done.stdout == ""
        assert len(done.stderr.splitlines()) == 1, done.stderr
        assert set(self.folder.rglob("*")) == before
        return done.stderr


@pytest.fixture
def takt(tmp_path):
    return Takt(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "sanitized: runs again on the ASan/UBSan build")
