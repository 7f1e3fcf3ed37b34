"""The link model, against closed forms and against traces that are timed again in plain Python."""

import json
from collections import defaultdict
from itertools import accumulate, pairwise

import pytest
import reference
import traces

# Binary fractions, so that sums are exact and both sides see the same ties.
LINKS = "--header-bytes 8 --link-bandwidth 0=4,1=8,2=2 --hop-latency 0=100,1=3,2=40"
BANDWIDTH, LATENCY = (4, 8, 2), (100, 3, 40)
FAST = "--message-bytes 1M --link-bandwidth 50 --hop-latency 500"


def run(takt, line, **options):
    return takt(*line.split(), **options)


def traced(takt, line, **options):
    summary = run(takt, f"{line} --trace t.h5 --overwrite --detail hops", **options)
    return summary, traces.read(takt.folder / "t.h5")


def hop_time(port, payload):
    return (payload + 8) / BANDWIDTH[port // 2], LATENCY[port // 2]


def most_held(movements):
    return max(max(accumulate(step for _, step in sorted(own))) for own in movements.values())


def journeys(trace):
    found = defaultdict(list)
    for cycle, node, port, packet in traces.link_rows(trace, "hops"):
        found[packet].append((cycle, node, port))
    return found


def schedule_words(takt, network):
    run(takt, f"schedule --network {network} --output s.csv")
    words = defaultdict(list)
    for line in (takt.folder / "s.csv").read_text().splitlines():
        if line[0].isdigit():
            offset, cycle, port = map(int, line.split(","))
            words[offset].append((cycle, port))
    return [sorted(word) for word in words.values()]


@pytest.mark.parametrize(
    ("options", "rounds", "turns", "ranks"),
    [
        ("", 1, 1, 1),
        ("--traffic tornado --schedule s.csv", 1, 1, 1),
        ("--repeat 3 --per-node 2", 3, 2, 3),
    ],
)
def test_slots_start_when_port_and_predecessors_allow(takt, options, rounds, turns, ranks):
    words = schedule_words(takt, "torus:5x4x6")
    line = f"permute --network torus:5x4x6 --message-bytes 120 {LINKS} {options}"
    summary, trace = traced(takt, line, ranks=ranks)
    period, before = summary["cycles"], defaultdict(set)
    for first in (r * period + turn + 1 for r in range(rounds) for turn in range(turns)):
        for word in words:
            slots = [(first + (cycle - 1) * turns, port) for cycle, port in word]
            before[slots[0]] |= set()
            for earlier, later in pairwise(slots):
                before[later].add(earlier)
    free, sent, arrival, begins = defaultdict(float), {}, {}, defaultdict(list)
    for slot in sorted(before):
        busy, latency = hop_time(slot[1], 120)
        start = max([free[slot[1]], *(arrival[earlier] for earlier in before[slot])])
        sent[slot] = free[slot[1]] = start + busy
        arrival[slot] = start + busy + latency
        begins[(slot[0] - 1) // period].append(start)
    movements, ends = defaultdict(list), []
    for hops in journeys(trace).values():
        now = min(begins[(hops[0][0] - 1) // period])
        for cycle, node, port in hops:
            movements[node] += [(now, 1), (sent[cycle, port], -1)]
            now = arrival[cycle, port]
        ends.append(now)
    assert summary["completion_ns"] == max(ends)
    assert summary["peak_buffer_bytes"] == most_held(movements) * 128


def test_repeats_follow_each_other_down_a_link(takt):
    line = f"permute --network hypercube:1 --traffic complement --repeat 10 {FAST}"
    assert run(takt, line)["completion_ns"] == pytest.approx(10 * (2**20 + 8) / 50 + 500)


@pytest.mark.parametrize(
    "options", ["hypercube:7 --mirror", "hypercube:6 --fail-link 0:0", "otis:3", "star:4"]
)
def test_any_schedule_lies_between_its_longest_path_and_lockstep(takt, options):
    summary, trace = traced(takt, f"permute --message-bytes 92 --network {options}")
    assert trace["packets/hops"].max() <= summary["completion_ns"] / 28 <= summary["last_arrival"]


def test_waves_are_timed_hop_by_hop(takt):
    summary, trace = traced(takt, f"alltoall --network torus:5x4x6 --message-bytes 29512 {LINKS}")
    words = defaultdict(list)
    for offset, cycle, port in traces.rows(trace, "schedule", "route", "cycle", "port"):
        words[offset].append((cycle, port))
    waiting, window = sorted(words.values()), summary["wave_window"]
    assert window < len(waiting)
    ready, waiting = [(0, word, 0) for word in waiting[:window]], waiting[window:]
    free, movements, end = defaultdict(float), [], 0

    def urgency(entry):
        since, word, done = entry
        return (max(since, free[word[done][1]]), word[done]) if done < len(word) else (since, ())

    while ready:
        since, word, done = entry = min(ready, key=urgency)
        ready.remove(entry)
        if done == len(word):
            ready += [(since, waiting.pop(0), 0)] if waiting else []
            end = since
            continue
        port = word[done][1]
        busy, latency = hop_time(port, 248)
        free[port] = max(since, free[port]) + busy
        movements += [(since, 1), (free[port], -1)] * (done > 0)
        ready.append((free[port] + latency, word, done + 1))
    assert summary["completion_ns"] == end
    assert summary["peak_transit_bytes"] == most_held({0: movements}) * 256
    assert summary["peak_buffer_bytes"] == 119 * 256


def test_an_all_to_all_hides_latency(takt):
    summary = run(takt, f"alltoall --network torus:16x16x16 {FAST}")
    wires = 16 * 4096 / 8 * (257 + 8) / 50
    assert wires + 500 <= summary["completion_ns"] <= wires + 24 * 500


@pytest.mark.parametrize("network", ["hypercube:6", "pancake:4", "torus:3x4 --single-port"])
def test_without_latency_an_all_to_all_takes_its_cycles(takt, network):
    line = f"--network {network} --message-bytes 1 --header-bytes 7 --link-bandwidth 8"
    summary = run(takt, f"alltoall {line} --hop-latency 0")
    assert summary["lower_bound"] <= summary["completion_ns"] <= summary["cycles"]
    short = run(takt, f"alltoall {line} --hop-latency 0.125")["completion_ns"]
    assert short <= 1.125 * summary["cycles"]


def test_fan_out_waits_for_its_relays(takt):
    line = f"--network hypercube:4 {FAST}"
    one = run(takt, f"alltoall {line}")["completion_ns"]
    assert run(takt, f"fanout {line}")["completion_ns"] == 2 * one


@pytest.mark.parametrize(("method", "ranks"), [("doubling", 2), ("flood", 1)])
def test_a_broadcast_is_timed_hop_by_hop(takt, method, ranks):
    line = f"broadcast --network torus:9x7x5 --source 17 --method {method} --message-bytes 120"
    summary, trace = traced(takt, f"{line} {LINKS}", ranks=ranks)
    assert summary["link_waits"] == 0
    network = reference.Network("torus:9x7x5")
    next_step, free, ready, movements = {17: 0}, defaultdict(float), {}, defaultdict(list)
    for _, node, port, packet in sorted(traces.link_rows(trace, "hops")):
        busy, latency = hop_time(port, 120)
        passing, far = packet in ready, network.step(node, port)
        if not passing:
            ready[packet] = next_step[node]
            next_step[node] += busy * (method != "flood")
        free[node, port] = max(free[node, port], ready[packet]) + busy
        ready[packet] = free[node, port] + latency
        movements[node] += [(free[node, port], -1)] * passing
        movements[far].append((ready[packet], 1))
        if far == packet + (packet >= 17):
            next_step[far] = ready[packet]
    movements[17].append((0, 1))
    assert summary["completion_ns"] == max(ready.values())
    assert summary["peak_buffer_bytes"] == most_held(movements) * 128


@pytest.mark.parametrize("command", ["permute --repeat 3", "broadcast"])
def test_times_pass_through_a_checkpoint(takt, command):
    line = f"{command} --network torus:9x7x5 --message-bytes 120 {LINKS}"
    whole = run(takt, line)
    pause = whole["last_arrival"] // 2
    run(takt, f"{line} --checkpoint saved --pause-at {pause}", status=75)
    resumed = run(takt, f"{line} --checkpoint saved", ranks=2)
    for key in ("completion_ns", "peak_buffer_bytes"):
        assert resumed[key] == whole[key]


def test_a_host_times_each_round_of_many_slots_once(takt):
    line = "permute --network hypercube:15 --method one-sided --repeat 2 --message-bytes 120"
    alone, shared = run(takt, line), run(takt, line, ranks=2)
    for key in ("completion_ns", "peak_buffer_bytes"):
        assert shared[key] == alone[key]


@pytest.mark.parametrize(
    ("bandwidth", "latency", "shift", "hops"),
    [(50, 500, 16, 1), (90, 1000, 21, 3), (400, 2000, 1, 1)],
)
def test_routers_keep_a_long_link_busy(takt, bandwidth, latency, shift, hops):
    (takt.folder / "one.csv").write_text(f"source,destination\n0,{shift}\n")
    line = f"--message-bytes 1M --link-bandwidth {bandwidth} --hop-latency {latency}"
    summary = run(takt, f"route --network torus:4x4x4 --traffic file:one.csv {line}")
    cycle = 32 / bandwidth
    assert summary["flits"] == 2**15 + 1
    cycles = 7 + hops * (4 + int(latency / cycle + 0.5)) + 2**15
    assert summary["completion_ns"] == pytest.approx(cycles * cycle)
    assert summary["completion_ns"] == pytest.approx(2**20 / bandwidth + hops * latency, rel=0.002)


def test_given_delays_and_buffers_count(takt):
    line = "route --network hypercube:1 --traffic complement --message-bytes 312"
    assert run(takt, f"{line} --link-delay 5")["last_arrival"] == 7 + (4 + 5) + 9
    assert run(takt, f"{line} --buffer 1")["last_arrival"] > 9 * 2 * 8


def test_recorded_options_repeat_a_run(takt):
    summary, trace = traced(takt, f"route --network torus:4x4 {FAST} --flit-bytes 4K")
    options = json.loads(trace["attrs"]["options"])
    for more in ({}, {"link-delay": 1}, {"hop-latency": "0=500, 1=500"}):
        (takt.folder / "c.json").write_text(json.dumps(options | more))
        assert run(takt, "route --config c.json")["completion_ns"] == summary["completion_ns"]


def test_a_size_that_a_file_overrides_is_not_reported(takt):
    (takt.folder / "own.csv").write_text("source,destination,flits\n0,1,4\n")
    summary = run(takt, "route --network mesh:2x2 --traffic file:own.csv --message-bytes 1M")
    assert not {"message_bytes", "payload_bytes", "flits"} & summary.keys()
    assert summary["flit_hops"] == 4 and "--message-bytes" in summary["warning"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("permute --hop-latency x=5", "lacks; choose from 0, 1, terminal"),
        ("permute --hop-latency 0=5,0=6", "two values for the class 0"),
        ("permute --link-bandwidth 0=5,1=0", "is '0', but must be a number"),
        ("route --hop-latency 5 --link-delay 5", "exclude each other"),
        ("route --hop-latency 1e9", "raise --flit-bytes"),
    ],
)
def test_bad_links_are_refused(takt, words, cause):
    assert cause in takt.refuses(*words.split(), "--network", "torus:4x4", "--message-bytes", 64)
