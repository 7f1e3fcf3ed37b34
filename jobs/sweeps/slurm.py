"""Job arrays. Each has a folder of task files, named like the job, which tells what is queued."""

import os
import re
import shutil
import subprocess
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import JOBS, SweepError
from .runs import Run
from .study import Study

MOST_TASKS = 1000


def _array_size() -> int:
    """A site may limit both the indices of an array and the number of its tasks."""
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, errors="replace")
    limits = re.findall(r"(?:MaxArraySize|max_array_tasks) *= *([1-9]\d*)", shown.stdout)
    return min([MOST_TASKS, *map(int, limits)])


def _arrays(study: Study) -> Path:
    return study.output / ".arrays"


def queued_names(study: Study) -> set[str]:
    """The runs that wait or run under Slurm."""
    arrays = {folder.name: folder for folder in _arrays(study).glob("takt-*")}
    if not arrays or not shutil.which("squeue"):
        return set()
    # SQUEUE_PARTITION and its like would hide jobs.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    queue = subprocess.run(
        ["squeue", "--noheader", "--all", "--array", "--format=%K %j"],
        env=plain,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if queue.returncode != 0:
        raise SweepError(f"cannot tell what is still queued; try again ({queue.stderr.strip()})")
    jobs = (line.split(" ", 1) for line in queue.stdout.splitlines())
    tasks = (arrays[job[1]] / job[0] for job in jobs if job[-1] in arrays)
    return {Path(os.fsdecode(task.read_bytes().split(b"\0")[0])).name for task in tasks}


def arrays_of(runs: list[Run]) -> Iterator[list[Run]]:
    """The tasks of an array all ask for the same ranks and nodes."""
    shapes: dict[tuple[int, int | None], list[Run]] = defaultdict(list)
    for run in runs:
        shapes[run.ranks, run.ranks_per_node].append(run)
    size = _array_size()
    for alike in shapes.values():
        for first in range(0, len(alike), size):
            yield alike[first : first + size]


def _shape_options(run: Run) -> list[str]:
    options = [f"--ntasks={run.ranks}"]
    if run.ranks_per_node:
        nodes = -(-run.ranks // run.ranks_per_node)
        options += [f"--nodes={nodes}", f"--ntasks-per-node={run.ranks_per_node}"]
    return options


def submit(study: Study, runs: list[Run], sbatch_options: list[str]) -> str | None:
    """The job's number, or None after sbatch has said why not."""
    folder = _arrays(study) / f"takt-{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    for index, run in enumerate(runs):
        (folder / str(index)).write_bytes(run.task())
    options = [
        *sbatch_options,
        *_shape_options(runs[0]),
        "--parsable",
        f"--job-name={folder.name}",
        f"--array=0-{len(runs) - 1}",
        f"--chdir={study.folder}",
        f"--output={str(folder).replace('%', '%%')}/%a.out",
    ]
    done = subprocess.run(
        [JOBS / "submit", *options, "array", folder], stdout=subprocess.PIPE, text=True
    )
    # The folder stays even after a failure: an sbatch that timed out may still have queued the job.
    return done.stdout.strip().partition(";")[0] or None
