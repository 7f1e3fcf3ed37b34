"""One module for each paper or subject, whose `run(lab)` yields findings."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..findings import Finding
from ..lab import Lab
from . import (
    barriers,
    capacity,
    circuits,
    embeddings,
    fanout,
    honeycomb,
    mirrors,
    networks,
    quorums,
    rings,
    routers,
    schedules,
    sparse,
)


class Section(NamedTuple):
    title: str
    run: Callable[[Lab], Iterator[Finding]]


SECTIONS = {
    "networks": Section("Diameters", networks.run),
    "schedules": Section("Static schedules", schedules.run),
    "mirrors": Section("Mirrors and spare rings", mirrors.run),
    "sparse": Section("Schedules with few ports", sparse.run),
    "fanout": Section("All-to-all and fan-out", fanout.run),
    "capacity": Section("Capacity of multirings", capacity.run),
    "rings": Section("The choice of rings", rings.run),
    "circuits": Section("Circuits", circuits.run),
    "routers": Section("Wormhole routers", routers.run),
    "honeycomb": Section("Honeycombs", honeycomb.run),
    "barriers": Section("Barriers", barriers.run),
    "embeddings": Section("Embeddings", embeddings.run),
    "quorums": Section("Cyclic quorums", quorums.run),
}
