"""Every trace here is written by the program that TAKT names, or is a doctored copy of one."""

import itertools
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import h5py
import pytest
from takt.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def assert_refused(self, *words):
        assert self.status == 2
        assert self.err.startswith("takt-analyze: ") and self.err.count("\n") == 1
        for word in words:
            assert word in self.err


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("TAKT", Path(__file__).parents[2] / "build" / "takt")).resolve()
    assert path.is_file(), f"{path} is missing; build it, or set TAKT"
    return str(path)


@pytest.fixture(scope="session")
def simulate(program, tmp_path_factory):
    """Gives the trace of a command line. Each is run once, so leave the file unchanged."""
    folder, made = tmp_path_factory.mktemp("traces"), {}

    def run(words, ranks=1):
        if (words, ranks) not in made:
            path = folder / f"run{len(made)}.h5"
            launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
            done = subprocess.run(
                [*launcher, program, *words.split(), "--trace", str(path)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode in (0, 1), done.stderr
            made[words, ranks] = path
        return made[words, ranks]

    return run


@pytest.fixture
def small(simulate):
    return simulate("permute --network hypercube:4 --traffic random --detail hops")


@pytest.fixture
def analyze(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def doctor(tmp_path):
    """Opens a copy of a trace for editing. The file's `copy_path` is where it lies."""
    numbers = itertools.count()

    @contextmanager
    def edit(trace):
        path = shutil.copy(trace, tmp_path / f"doctored{next(numbers)}.h5")
        with h5py.File(path, "r+") as file:
            file.copy_path = path
            yield file

    return edit
