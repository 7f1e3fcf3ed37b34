"""`check` finds every change to a trace, and says what is wrong."""

import random

import numpy as np
import pytest
import takt
from takt.check import check

HOP_COLUMNS = ("cycle", "node", "port", "packet")


@pytest.fixture
def colliding(simulate, tmp_path_factory):
    schedule = tmp_path_factory.getbasetemp() / "bit-fixing.csv"
    rows = [
        f"{route},{bit + 1},{bit}" for route in range(32) for bit in range(5) if route >> bit & 1
    ]
    schedule.write_text("\n".join(["route,cycle,port", *rows]))
    words = f"permute --network hypercube:5 --schedule {schedule} --repeat 3 --fail-node 6@7"
    return simulate(f"{words} --detail hops")


@pytest.fixture
def fanout(simulate):
    return simulate("fanout --network torus:3x4 --fail-link 2:1@3 --detail hops")


def problems(file):
    with takt.open(file.copy_path) as trace:
        return check(trace).problems


def replace(file, name, values):
    del file[name]
    file[name] = values


def keep_rows(file, table, rows):
    for name in HOP_COLUMNS:
        replace(file, f"{table}/{name}", file[table][name][:][rows])


@pytest.mark.parametrize("source", ["colliding", "fanout"])
def test_any_changed_cell_is_found(request, doctor, analyze, source):
    path, chance = request.getfixturevalue(source), random.Random(1)
    with takt.open(path) as trace:
        tables = ["cycles", "links", "nodes", "packets", "hops", "conflicts"]
        names = [f"{table}/{column}" for table in tables for column in trace.columns(table)]
        names = [name for name in names if trace.dataset(name).size]
    assert analyze("check", path).status == 1
    for name in names * 2:
        with doctor(path) as file:
            cell = tuple(chance.randrange(side) for side in file[name].shape)
            file[name][cell] += 1
        assert analyze("check", file.copy_path).status == 2, (name, cell)


@pytest.mark.parametrize(
    "name", ["cycles/moved", "cycles/delivered", "links/load", "packets/hops", "nodes/peak_buffer"]
)
def test_changes_that_keep_the_sums(colliding, doctor, name):
    with doctor(colliding) as file:
        file[name][:] = file[name][:][::-1]
    assert f"/{name}" in problems(file)


@pytest.mark.parametrize("key", ["hops", "delivered", "lost", "conflicts", "packets", "cycles"])
def test_changed_counts(colliding, fanout, doctor, key):
    for path, also in ((colliding, "peak_buffer"), (fanout, "messages_intact"), (fanout, "blocks")):
        for changed in (key, also):
            with doctor(path) as file:
                file.attrs[changed] += 1
            assert problems(file), changed


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("node", lambda node: node ^ 1, "its hops from its source lead to node"),
        ("node", lambda _: 16, "no such link"),
        ("port", lambda port: port ^ 1, "/schedule gives it port"),
        ("packet", lambda _: 16, "no such packet"),
    ],
)
def test_a_wrong_hop_is_explained(small, doctor, column, value, words):
    with doctor(small) as file:
        file["hops"][column][12] = value(file["hops"][column][12])
    assert words in problems(file)["/hops"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (lambda all_rows: np.delete(all_rows, 5), "at row 5, the row is missing"),
        (lambda all_rows: all_rows[:-1], "the row is missing"),
        (lambda all_rows: np.insert(all_rows, 5, 5), "two hops in that cycle"),
        (lambda all_rows: np.append(all_rows, all_rows[-1]), "two hops in that cycle"),
        (lambda all_rows: np.r_[1, 0, all_rows[2:]], "out of order"),
    ],
)
def test_missing_extra_and_misplaced_rows(small, doctor, rows, words):
    with doctor(small) as file:
        keep_rows(file, "hops", rows(np.arange(len(file["hops/node"]))))
    assert words in problems(file)["/hops"]


def test_a_hop_over_a_dead_link(small, doctor):
    with doctor(small) as file:
        for name in ("node", "port", "cycle"):
            replace(file, f"faults/{name}", file["hops"][name][-1:])
    assert "that link is dead" in problems(file)["/hops"]


def test_a_loss_that_no_fault_explains(fanout, doctor):
    with doctor(fanout) as file:
        file["faults/cycle"][0] += 3
    assert {"lost", "/hops"} <= problems(file).keys()


def test_a_hidden_collision(colliding, doctor):
    with doctor(colliding) as file:
        keep_rows(file, "conflicts", slice(0))
        file.attrs["conflicts"] = 0
    assert "the row is missing" in problems(file)["/conflicts"]


def test_other_wiring_or_schedule(small, fanout, doctor):
    with doctor(small) as file:
        for name in ("network/period", "network/shift"):
            file[name][:] = file[name][:][::-1]
    assert "/hops" in problems(file)
    with doctor(fanout) as file:
        file["schedule/port"][0] ^= 1
    assert "/hops" in problems(file)
    assert "meets no fault" in problems(file)["/schedule"]


def test_wiring_given_as_a_table(small, doctor):
    with doctor(small) as file:
        del file["network/period"], file["network/shift"]
        file["network"].attrs["form"] = "table"
        file["network/neighbour"] = np.arange(16)[:, None] ^ (1 << np.arange(4))
    assert problems(file) == {}


def test_missing_parts(small, doctor, analyze):
    with doctor(small) as file:
        del file["hops"]
    assert problems(file) == {"/hops": "it is missing"}
    with doctor(small) as file:
        del file["hops/port"]
    analyze("check", file.copy_path).assert_refused("lacks /hops/port")
    with doctor(small) as file:
        file["packets/destination"][3] = 99
    analyze("check", file.copy_path).assert_refused("/packets/destination holds 99")
