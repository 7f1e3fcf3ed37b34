"""Runs on this machine, one at a time, so that their timings do not disturb each other."""

import subprocess
import tempfile
from pathlib import Path

from . import JOBS
from .runs import Run
from .study import Study


def execute(study: Study, run: Run, environment: dict[str, str]) -> int:
    """The exit status of the run."""
    with tempfile.TemporaryDirectory() as tasks:
        Path(tasks, "0").write_bytes(run.task())
        with subprocess.Popen(
            ["bash", JOBS / "slurm" / "array.sbatch", tasks, "0"],
            cwd=study.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
        ) as process:
            try:
                return process.wait()
            except KeyboardInterrupt:
                process.terminate()
                process.wait()
                raise


def cause_of_failure(run: Run, status: int) -> str:
    lines = run.log.read_text(errors="replace").splitlines() if run.log.exists() else []
    own = [line.removeprefix("takt: ") for line in lines if line.startswith("takt: ")]
    return f"{own[-1] if own else f'status {status}'} (see {run.log})"
