"""Stopping and resuming changes nothing."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time

import h5py
import pytest
import traces

SAVED = ["--checkpoint", "saved"]
LONG_RUN = ["fanout", "--network", "hypercube:13", "--single-port", "--trace", "run.h5"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("run", "pauses"),
    [
        ("permute --network torus:9x8x7 --repeat 3 --fail-cables 2%@5", [7, 30]),
        ("fanout --network torus:6x5x3 --fail-cables 2%@9 --fail-node 7@100", [20, 111]),
    ],
)
def test_saved_on_three_ranks_and_restored_on_two(takt, run, pauses):
    words = [*run.split(), "--detail", "hops", "--trace"]
    takt(*words, "unbroken.h5", status=1)
    for cycle, ranks in zip(pauses, (3, 2), strict=True):
        paused = takt(*words, "resumed.h5", *SAVED, "--pause-at", cycle, ranks=ranks, status=75)
        assert paused["paused_at"] == cycle
        assert {path.name for path in takt.folder.iterdir()} == {"unbroken.h5", "saved"}
    takt(*words, "resumed.h5", *SAVED, status=1)
    traces.assert_same_data(takt.folder / "unbroken.h5", takt.folder / "resumed.h5")
    assert not (takt.folder / "saved").exists()


@pytest.mark.parametrize(
    "run",
    [
        "hypercube:16 --method one-sided --message-bytes 64",
        "torus:40000 --traffic shift:-70 --repeat 2",
    ],
)
def test_a_schedule_with_more_slots_than_a_rank_has_packets(takt, run):
    words = ["permute", "--network", *run.split()]
    unbroken = takt(*words)
    assert unbroken["delivered"] == unbroken["packets"]
    takt(*words, *SAVED, "--pause-at", 30, ranks=3, status=75)
    resumed = takt(*words, *SAVED)
    for key in ("digest", "hops", "peak_buffer", "completion_ns", "peak_buffer_bytes"):
        assert resumed.get(key) == unbroken.get(key)


@pytest.mark.parametrize("run", ["permute --repeat 2", "fanout", "alltoall"])
def test_a_pause_after_every_cycle(takt, run):
    words = [*run.split(), "--network", "torus:3x4", "--fail-link", "0:0@2", "--detail", "hops"]
    takt(*words, "--trace", "unbroken.h5", status=(0, 1))
    cycle = 1
    while (
        takt.run(
            *words, "--trace", "resumed.h5", *SAVED, "--pause-at", cycle, status=(0, 1, 75)
        ).returncode
        == 75
    ):
        cycle += 1
    assert cycle > 4
    traces.assert_same_data(takt.folder / "unbroken.h5", takt.folder / "resumed.h5")


def saved_cycle(takt):
    with contextlib.suppress(FileNotFoundError):
        return json.loads((takt.folder / "saved/checkpoint.json").read_text())["cycle"]
    return 0


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.001)


def test_signals_limits_and_kills_lose_nothing_that_was_saved(takt):
    takt(*LONG_RUN[:-1], "unbroken.h5")
    takt(*LONG_RUN, *SAVED, "--time-limit", 0, status=75)
    command = takt.command(*LONG_RUN, *SAVED, "--checkpoint-interval", 0)
    # With no interval the run does little but save, so the kills strike in the middle of saves.
    kills = [(signal.SIGKILL, ms / 1000) for ms in range(8)]
    for stop, delay in [(signal.SIGUSR1, 0), (signal.SIGTERM, 0), *kills]:
        before = saved_cycle(takt)
        with subprocess.Popen(command, cwd=takt.folder) as process:
            wait_for(lambda before=before: saved_cycle(takt) > before, process)
            time.sleep(delay)
            process.send_signal(stop)
        assert process.returncode == (-stop if stop == signal.SIGKILL else 75)
    takt(*LONG_RUN, *SAVED, ranks=2)
    traces.assert_same_data(takt.folder / "unbroken.h5", takt.folder / "run.h5")
    assert {path.name for path in takt.folder.iterdir()} == {"unbroken.h5", "run.h5"}


def test_a_searched_timetable_is_saved_and_the_run_goes_on(takt):
    run = ["fanout", "--network", "star:5", "--fail-link", "0:0@40", "--trace"]
    takt(*run, "unbroken.h5", status=1)
    often = [*run, "run.h5", *SAVED, "--checkpoint-interval", 0]
    takt(*often, "--pause-at", 150, status=75)
    with h5py.File(next(takt.folder.glob("*/checkpoint-state-*.h5"))) as state:
        saved = {name: list(column) for name, column in state["schedule"].items()}
    takt(*often, ranks=2, status=1)
    traces.assert_same_data(takt.folder / "unbroken.h5", takt.folder / "run.h5")
    trace = traces.read(takt.folder / "run.h5")
    assert len(set(zip(saved["route"], saved.pop("lane"), strict=True))) == 119
    assert saved == {name: list(trace[f"schedule/{name}"]) for name in ("route", "cycle", "port")}


def test_slurm_s_end_time_is_the_default_limit(takt):
    ending = {"SLURM_JOB_END_TIME": str(int(time.time()) + 3)}
    takt("fanout", "--network", "hypercube:18", *SAVED, env=ending, status=75)
    assert saved_cycle(takt) > 0


def test_damaged_and_foreign_checkpoints_are_refused_by_name(takt):
    (takt.folder / "pairs.txt").write_text("1\n0\n3\n2\n")
    words = ["fanout", "--network", "hypercube:2", "--traffic", "file:pairs.txt", *SAVED]
    takt(*words, "--trace", "run.h5", "--pause-at", 1, status=75)
    assert "its tracing is true" in takt.refuses(*words)
    words += ["--trace", "run.h5"]
    assert "its seed is 1, not 2" in takt.refuses(*words, "--seed", 2)
    for name in ["checkpoint.json", "checkpoint-state-0.h5", "checkpoint-rows-0.h5"]:
        path = takt.folder / "saved" / name
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole.replace(b"takt-", b"takt+")):
            path.write_bytes(damaged)
            assert f"{name}' is damaged" in takt.refuses(*words)
        path.write_bytes(whole)
    (takt.folder / "pairs.txt").write_text("1\n0\n2\n3\n")
    assert "hash of traffic" in takt.refuses(*words)


def test_other_files_in_the_folder_are_left_alone(takt):
    (takt.folder / "notes.txt").write_text("mine")
    words = ["permute", "--network", "hypercube:6", "--checkpoint", "."]
    takt(*words, "--pause-at", 2, status=75)
    takt(*words)
    assert os.listdir(takt.folder) == ["notes.txt"]


def test_a_trace_must_fit_twice_beside_its_checkpoint(takt):
    words = ["permute", "--network", "hypercube:10", "--detail", "hops", "--trace", "run.h5"]
    each = takt(*words, "--repeat", 1000, "--dry-run")["trace_bytes"] / 1000
    repeat = int(0.75 * shutil.disk_usage(takt.folder).free / each)
    message = takt.refuses(*words, "--repeat", repeat, *SAVED, "--pause-at", 1, status=3)
    assert "trace rows collect in" in message


def test_a_folder_that_only_one_rank_sees_is_refused_at_once(takt):
    (takt.folder / "elsewhere").mkdir()
    run = takt.command("permute", "--network", "hypercube:4", *SAVED)
    command = ["mpirun", "-n", "1", *run, ":", "-n", "1", "-wdir", takt.folder / "elsewhere", *run]
    done = subprocess.run(
        command, cwd=takt.folder, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 2
    assert "rank 1 does not see the same checkpoint" in done.stderr
