"""jobs/reproduce, on its cheapest section, and its rules for verdicts."""

import subprocess
import sys
from pathlib import Path

import pytest

JOBS = Path(__file__).parents[2] / "jobs"


def reproduce(folder, program, *words):
    command = [sys.executable, JOBS / "reproduce", "--takt", program, "--output", ".", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def row(folder, subject):
    lines = (folder / "reproduction.md").read_text(encoding="utf-8").splitlines()
    (line,) = (line for line in lines if subject in line)
    return line.split(" | ")[2:5]


def wrapper(takt, script):
    path = takt.folder / "other-takt"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_values_and_verdicts_follow_the_program(takt):
    """The program is real, but for one result."""
    edit = """sed -i 's/"size": 42,/"size": 43,/' summary.json"""
    altered = wrapper(takt, f"""'{takt.program}' "$@" && {edit}""")
    done = reproduce(takt.folder, altered, "quorums")
    assert done.returncode == 0, done.stderr
    assert row(takt.folder, "for N = 13") == ["0, 1, 3, 9", "equal", "confirmed"]
    assert row(takt.folder, "Elements of the greedy") == ["8, 15, 42", "8, 15, 43", "**refuted**"]
    assert row(takt.folder, "beside Takt's best")[2] == "**improved**"
    assert (takt.folder / "figures" / "reproduction.png").read_bytes().startswith(b"\x89PNG")
    again = reproduce(takt.folder, altered, "quorums")
    assert again.returncode == 2 and "--overwrite" in again.stderr


def test_a_flawed_run_is_no_evidence(takt):
    done = reproduce(takt.folder, wrapper(takt, "echo '{}' >summary.json; exit 1"), "quorums")
    assert done.returncode == 3 and "'takt quorum --nodes 13" in done.stderr
    assert not (takt.folder / "reproduction.md").exists()


@pytest.mark.parametrize(
    ("ours", "bounds", "verdict"),
    [
        ([4, 8], [4, 8], "confirmed"),
        ([4, 7], [], "improved"),
        ([3, 9], [3, 8], "open"),
        ([3, 9], [3, 9], "refuted"),
    ],
)
def test_only_a_bound_refutes_a_cost(monkeypatch, ours, bounds, verdict):
    monkeypatch.syspath_prepend(JOBS)
    from reproductions.findings import Claim

    assert Claim("", "").costs([4, 8], ours, bounds).verdict == verdict
