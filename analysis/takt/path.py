"""Follows one packet or block through a trace."""

import numpy as np

from .check.routers import FATES, switches_of
from .errors import InputError
from .network import Network
from .replay.journey import Hop, Journey, replay_journey
from .replay.watch import Watch
from .replay.workloads import WORKLOADS, obstacle
from .text import aligned
from .trace import Trace


def _recorded_hops(trace: Trace, packet: int) -> list[Hop]:
    network = Network(trace)
    hops = []
    for rows, packets in trace.blocks("hops/packet"):
        for at in np.flatnonzero(packets == packet) + rows.start:
            cycle, node, port = (int(trace.dataset(f"hops/{c}")[at]) for c in Hop._fields[:3])
            if not (0 <= node < network.nodes and 0 <= port < network.ports):
                raise trace.damaged(f"row {at} of /hops names the link {node}:{port}")
            to = int(network.step(np.array([node]), np.array([port]))[0])
            hops.append(Hop(cycle, node, port, to))
    return hops


def _routed(trace: Trace, packet: int) -> Journey:
    """Routers leave no schedule, so the hops must be in the trace."""
    last = trace.count("packets") - trace.unsent - 1
    if not 0 <= packet <= last:
        raise InputError(f"'{trace.path}' has no packet {packet}; packets count from 0 to {last}")
    source, destination, created, delivered, count = (
        int(trace.dataset(f"packets/{column}")[packet])
        for column in ("source", "destination", "created", "delivered", "hops")
    )
    hops = _recorded_hops(trace, packet)
    fates = {code: name for name, code in FATES.items()}
    ending = fates.get(delivered, f"delivered in cycle {delivered}")
    unseen = f"; {count - len(hops)} of its hops were not watched" if count > len(hops) else ""
    fate = f"created in cycle {created}, {ending}{unseen}"
    first, last = (
        int(switches_of(trace, column, slice(packet, packet + 1))[0])
        for column in ("source", "destination")
    )
    ends = (source, destination) if "terminals" in trace else None
    return Journey(f"packet {packet}", first, last, hops, fate, recorded=True, terminals=ends)


def _unreplayed(trace: Trace, packet: int, reason: str) -> Journey:
    """For simulations that have hop rows but no replay."""
    if "hops" not in trace:
        raise InputError(f"'{trace.path}' has no hop rows, and {reason}; use --detail hops")
    if trace.on_routers:
        return _routed(trace, packet)
    hops = _recorded_hops(trace, packet)
    if not hops:
        raise InputError(f"'{trace.path}' has no hop of packet {packet}; choose one from /hops")
    fate = f"last seen in cycle {hops[-1].cycle}"
    return Journey(f"packet {packet}", hops[0].node, hops[-1].to, hops, fate, recorded=True)


def follow(trace: Trace, packet: int, block: int | None = None) -> Journey:
    """`packet` is a number as in /hops/packet or, with `block`, the node that sends the block."""
    nodes = trace.count("nodes")
    if trace.command == "barrier":
        raise InputError("a release wave has no one path; export the table hops or releases")
    if block is not None:
        if trace.command not in ("fanout", "alltoall"):
            raise InputError(f"a run of {trace.command} has no blocks; leave out --block")
        if not 0 < block < nodes:
            raise InputError(f"there is no block {block}; blocks count from 1 to {nodes - 1}")
        packet = packet * nodes + block
    if reason := obstacle(trace):
        return _unreplayed(trace, packet, reason)
    workload = WORKLOADS[trace.command](trace)
    journey = replay_journey(workload, packet)
    if journey is None:
        remedy = f"packets count from 0 to {workload.id_limit - 1}"
        if workload.noun == "block":
            remedy = f"name a sending node, below {nodes}, and add --block 1 to {nodes - 1}"
        raise InputError(f"'{trace.path}' has no {workload.noun} with the id {packet}; {remedy}")
    watched = Watch(trace, "watch-packets").has(np.array([packet]))[0]
    if "hops" in trace and watched and not Watch(trace, "watch-cycles").limited:
        if _recorded_hops(trace, packet) != journey.hops:
            raise trace.damaged(f"the hops of {journey.name} do not follow /schedule")
        journey.recorded = True
    return journey


def headline(journey: Journey) -> str:
    if journey.terminals:
        return (
            f"{journey.name.capitalize()}, from terminal {journey.terminals[0]} on node "
            f"{journey.source} to {journey.terminals[1]} on node {journey.destination}"
        )
    relay = "" if journey.relay is None else f" by way of node {journey.relay}"
    return (
        f"{journey.name.capitalize()}, from node {journey.source} to {journey.destination}{relay}"
    )


def describe(journey: Journey) -> str:
    lines = [headline(journey)]
    if journey.hops:
        lines.append(aligned([Hop._fields, *(list(map(str, hop)) for hop in journey.hops)]))
    lines.append(f"{journey.fate.capitalize()}.")
    if not journey.recorded:
        lines.append("Worked out from /schedule and /faults: the trace lacks these hop rows.")
    return "\n".join(lines)
