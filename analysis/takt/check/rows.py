"""Compares /hops or /conflicts with the replay, and says what is wrong with a row that differs."""

import numpy as np

from ..arrays import Array
from ..replay.journey import replay_journey
from ..replay.workloads import Workload
from .verdict import Verdict
from .window import Rows

NEARBY = 1 << 20  # rows searched for the cause of a difference

Row = tuple[int, int, int, int]


def _row(rows: Rows, at: int) -> Row:
    cycle, node, port, packet = (int(column[at]) for column in rows)
    return cycle, node, port, packet


def _same_packet_and_cycle(rows: Rows, row: Row) -> list[Row]:
    matches: Array = np.flatnonzero((rows.cycle == row[0]) & (rows.packet == row[3]))
    return [_row(rows, at) for at in matches[:2]]


class RowComparison:
    """Takes the replay's rows in order. It stops at the first difference, which shifts the rest."""

    def __init__(self, workload: Workload, table: str, verdict: Verdict) -> None:
        self._workload, self._table, self._verdict = workload, table, verdict
        self._columns = [workload.trace.dataset(f"{table}/{name}") for name in Rows._fields]
        self._failed = False
        self.confirmed = 0

    def _read(self, start: int, stop: int) -> Rows:
        return Rows(*(column[max(start, 0) : stop] for column in self._columns))

    def compare(self, replayed: Rows) -> None:
        if self._failed or not replayed.cycle.size:
            return
        found = self._read(self.confirmed, self.confirmed + replayed.cycle.size)
        agreeing = found.cycle.size
        for ours, theirs in zip(replayed, found, strict=True):
            differs = ours[:agreeing] != theirs[:agreeing]
            agreeing = int(differs.argmax()) if differs.any() else agreeing
        self.confirmed += agreeing
        if agreeing < replayed.cycle.size:
            self._fail(_row(replayed, agreeing))

    def finish(self) -> None:
        if not self._failed and self.confirmed < len(self._columns[0]):
            self._fail(None)

    def _fail(self, due: Row | None) -> None:
        self._failed = True
        at = self.confirmed
        found = _row(self._read(at, at + 1), 0) if at < len(self._columns[0]) else None
        cause = self._cause(due, found, self._read(at - NEARBY, at + NEARBY))
        self._verdict.wrong(f"/{self._table}", f"at row {at}, {cause}")

    def _cause(self, due: Row | None, found: Row | None, nearby: Rows) -> str:
        if found and (objection := self._objection(found, nearby)):
            return objection
        if due:
            stored = _same_packet_and_cycle(nearby, due)
            if due in stored:
                return f"{self._name(due)} is due, but the rows are out of order"
            if stored and (objection := self._objection(stored[0], nearby)):
                return objection
            if self._table == "hops" or not found or due < found:
                return f"the row is missing in which {self._name(due)}"
        assert found
        reason = "it is not watched" if self._table == "hops" else "it meets no other there"
        return f"{self._name(found)}, but {reason}"

    def _name(self, row: Row) -> str:
        cycle, node, port, packet = row
        return f"{self._workload.noun} {packet} takes link {node}:{port} in cycle {cycle}"

    def _objection(self, row: Row, nearby: Rows) -> str | None:
        """Why this hop cannot have happened, if it cannot."""
        cycle, node, port, packet = row
        world, claim = self._workload.world, self._name(row)
        if not (0 <= node < world.network.nodes and 0 <= port < world.network.ports):
            return f"{claim}, but there is no such link"
        journey = replay_journey(self._workload, packet)
        if journey is None:
            return f"{claim}, but there is no such {self._workload.noun}"
        if world.faults.dead(np.array([node]), np.array([port]), np.array([cycle]))[0]:
            return f"{claim}, but that link is dead"
        if len(_same_packet_and_cycle(nearby, row)) > 1:
            return f"{claim}, one of two hops in that cycle"
        place = journey.place_before(cycle)
        if node != place:
            return f"{claim}, but its hops from its source lead to node {place}"
        ports = [hop.port for hop in journey.hops if hop.cycle == cycle]
        if ports != [port]:
            given = f"port {ports[0]}" if ports else "no hop then"
            return f"{claim}, but /schedule gives it {given}"
        return None
