"""A plain model of the routers on a mesh, which visits everything in every cycle."""

from collections import defaultdict, deque
from dataclasses import dataclass, field


@dataclass
class Input:
    flits: deque = field(default_factory=deque)  # of (packet, is the head, is the tail)
    output: tuple | None = None
    ready: int = 0  # the cycle from which its next stage may act


class Arbiters:
    """Round robin. An arbiter starts at the candidate that has its own name."""

    def __init__(self):
        self.turns = {}

    def pick(self, name, candidates):
        turn = self.turns.get(name, name)
        return min(candidates, key=lambda candidate: (candidate < turn, candidate))

    def passed(self, name, winner):
        self.turns[name] = (*winner[:-1], winner[-1] + 1)


def islip(requests, granters, accepters):
    askers, offers = defaultdict(list), defaultdict(list)
    for asker, wanted in requests:
        askers[wanted].append(asker)
    for wanted, candidates in askers.items():
        offers[granters.pick(wanted, candidates)].append(wanted)
    for asker, candidates in offers.items():
        wanted = accepters.pick(asker, candidates)
        granters.passed(wanted, asker)
        accepters.passed(asker, wanted)
        yield asker, wanted


class Mesh:
    """Channels are (node, port, vc); port 4 is the node's own."""

    def __init__(self, width, packets, vcs, buffer, delays):
        self.steps = (1, -1, width, -width)
        self.width, self.packets, self.vcs, self.buffer = width, packets, vcs, buffer
        self.route, self.vc, self.switch, self.link, self.credit = delays
        self.inputs, self.held, self.used = defaultdict(Input), set(), defaultdict(int)
        self.arrivals, self.credits = defaultdict(list), defaultdict(list)
        self.arbiters = [Arbiters() for _ in range(4)]
        self.next_vc, self.source_vc = defaultdict(int), defaultdict(lambda: vcs - 1)
        self.queues = defaultdict(deque)
        for packet, (source, _, _, flits) in enumerate(packets):
            self.queues[source].extend((packet, flit) for flit in range(flits))
        self.hops, self.delivered, self.peaks = [], {}, defaultdict(int)
        self.cycle = 0
        while len(self.delivered) < len(packets):
            self.cycle += 1
            self.inject()
            self.receive()
            self.allocate_channels()
            self.allocate_switches()

    def port_for(self, node, packet):
        (y, x), (to_y, to_x) = (divmod(n, self.width) for n in (node, self.packets[packet][1]))
        return int(to_x < x) if to_x != x else 2 + (to_y < y) if to_y != y else 4

    def inject(self):
        for node, queue in self.queues.items():
            if not queue or self.packets[queue[0][0]][2] >= self.cycle:
                continue
            packet, flit = queue[0]
            turns = range(1, self.vcs + 1) if flit == 0 else [0]
            choices = [(self.source_vc[node] + turn) % self.vcs for turn in turns]
            if roomy := [vc for vc in choices if self.used[node, "source", vc] < self.buffer]:
                vc = self.source_vc[node] = roomy[0]
                self.used[node, "source", vc] += 1
                queue.popleft()
                tail = flit == self.packets[packet][3] - 1
                self.arrivals[self.cycle + 1].append(((node, 4, vc), (packet, flit == 0, tail)))

    def receive(self):
        for output in self.credits.pop(self.cycle, []):
            self.used[output] -= 1
        for channel, flit in self.arrivals.pop(self.cycle, []):
            buffer = self.inputs[channel]
            if not buffer.flits and buffer.output is None:
                buffer.ready = self.cycle + self.route
            buffer.flits.append(flit)
            held = sum(len(each.flits) for at, each in self.inputs.items() if at[0] == channel[0])
            self.peaks[channel[0]] = max(self.peaks[channel[0]], held)

    def fronts(self):
        return [(at, b) for at, b in self.inputs.items() if b.flits and b.ready <= self.cycle]

    def allocate_channels(self):
        requests = [
            (channel, output)
            for channel, buffer in self.fronts()
            if buffer.output is None
            for vc in range(self.vcs)
            if (output := (channel[0], self.port_for(channel[0], buffer.flits[0][0]), vc))
            not in self.held
        ]
        for channel, output in islip(requests, *self.arbiters[:2]):
            self.held.add(output)
            self.inputs[channel].output, self.inputs[channel].ready = output, self.cycle + self.vc

    def allocate_switches(self):
        requests = defaultdict(list)
        for channel, buffer in self.fronts():
            if buffer.output and self.used[buffer.output] < self.buffer:
                requests[channel[:2], buffer.output[:2]].append(channel[2])
        for port, far in islip(requests, *self.arbiters[2:]):
            vc = min(requests[port, far], key=lambda vc: (vc < self.next_vc[port], vc))
            self.next_vc[port] = vc + 1
            self.send((*port, vc))

    def send(self, channel):
        (node, came_by, came_on), buffer = channel, self.inputs[channel]
        output, flit = buffer.output, buffer.flits.popleft()
        (_, port, vc), (packet, head, tail) = output, flit
        self.used[output] += 1
        upstream = (node, "source") if came_by == 4 else (node + self.steps[came_by], came_by ^ 1)
        self.credits[self.cycle + 1 + self.link + self.credit].append((*upstream, came_on))
        if port == 4:
            self.credits[self.cycle + self.switch + 3 + self.credit].append(output)
            if tail:
                self.delivered[packet] = self.cycle + self.switch + 1
        else:
            far = (node + self.steps[port], port ^ 1, vc)
            self.arrivals[self.cycle + self.switch + self.link].append((far, flit))
            self.hops += [(self.cycle, node, port, packet)] * head
        if tail:
            self.held.remove(output)
            buffer.output, buffer.ready = None, self.cycle + 1 + self.route
