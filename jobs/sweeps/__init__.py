"""The parts of jobs/sweep."""

from pathlib import Path

JOBS = Path(__file__).resolve().parents[1]


class SweepError(Exception):
    """Stops the sweep, with a message for the user."""
