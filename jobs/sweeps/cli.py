"""The command line of jobs/sweep."""

import argparse
import fcntl
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import SweepError, local, slurm
from .program import Program
from .runs import Run, plan_runs
from .study import Study, read_study

BAD_INPUT, FAILED, PAUSED, INTERRUPTED = 2, 3, 75, 130


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Runs every combination of the lists in a study file, except those that are "
        "complete or queued.",
        epilog="Exit status: 0 all complete or submitted; 2 a mistake, and nothing was started; "
        "3 some runs failed; 75 some paused at a checkpoint.",
    )
    parser.add_argument("study", type=Path, help="a TOML file; see the examples in jobs/studies")
    parser.add_argument("--slurm", action="store_true", help="submit job arrays")
    parser.add_argument("--dry-run", action="store_true", help="check the study and list its runs")
    parser.add_argument(
        "--sbatch",
        action="append",
        default=[],
        metavar="OPTION",
        help="one more option for sbatch, as in --sbatch=--time=30; repeatable",
    )
    arguments = parser.parse_args()
    if arguments.sbatch and not arguments.slurm:
        parser.error("--sbatch only goes with --slurm")
    return arguments


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SweepError(f"another sweep is at work in '{folder}'; let it end") from None
        except OSError:
            pass  # Some cluster file systems have no locks.
        yield


def _find_missing(study: Study, runs: list[Run], listing: bool) -> list[Run]:
    # The queue first: a run that leaves it meanwhile is then found complete.
    queued = slurm.queued_names(study)
    states = [
        "complete" if run.is_complete() else "queued" if run.name in queued else "to do"
        for run in runs
    ]
    if listing:
        for run, state in zip(runs, states, strict=True):
            print(f"{state:9}{run.name}  {shlex.join(run.words)}")
    counts = ", ".join(f"{states.count(each)} {each}" for each in ("complete", "queued", "to do"))
    print(f"{len(runs)} runs in {study.output}: {counts}", flush=True)
    return [run for run, state in zip(runs, states, strict=True) if state == "to do"]


def _run_here(study: Study, runs: list[Run], program: Program) -> int:
    unfinished = []
    for number, run in enumerate(runs, 1):
        print(f"[{number}/{len(runs)}] {run.name}", flush=True)
        run.log.unlink(missing_ok=True)
        status = local.execute(study, run, program.environment)
        if not run.is_complete():
            unfinished.append(status)
            print(f"sweep: {run.name}: {local.cause_of_failure(run, status)}", file=sys.stderr)
    if not unfinished:
        return 0
    print(f"sweep: {len(unfinished)} unfinished; the same command takes them up", file=sys.stderr)
    return PAUSED if set(unfinished) == {PAUSED} else FAILED


def _submit(study: Study, runs: list[Run], sbatch_options: list[str]) -> int:
    status = 0
    for array in slurm.arrays_of(runs):
        what = f"{len(array)} runs on {array[0].ranks} ranks"
        if job := slurm.submit(study, array, sbatch_options):
            print(f"job {job}: {what}", flush=True)
        else:
            print(f"sweep: Slurm refused {what}; the same command tries again", file=sys.stderr)
            status = FAILED
    return status


def _sweep(arguments: argparse.Namespace) -> int:
    study = read_study(arguments.study)
    program = Program(study.folder)
    runs = plan_runs(study, program, placed=arguments.slurm)
    if "ranks-per-node" in study.names() and not arguments.slurm:
        print("Without --slurm all ranks share this machine, and ranks-per-node is left out.")
    if arguments.dry_run:
        _find_missing(study, runs, listing=True)
        return 0
    if arguments.slurm and not shutil.which("sbatch"):
        raise SweepError("there is no sbatch here; log in to a Slurm cluster, or omit --slurm")
    with _sole_use(study.output):
        missing = _find_missing(study, runs, listing=False)
        if arguments.slurm:
            return _submit(study, missing, arguments.sbatch)
        return _run_here(study, missing, program)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        return _sweep(_parse())
    except SweepError as error:
        print(f"sweep: {error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(f"sweep: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("sweep: interrupted; the same command goes on", file=sys.stderr)
        return INTERRUPTED
