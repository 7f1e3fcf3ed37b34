"""takt-analyze plot, and takt.plot."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import takt
from matplotlib.figure import Figure
from PIL import Image
from takt.figures import Subject, choose
from takt.text import told_apart, without_folders

HOSTILE = '<script>alert(1)</script> "$\\nosuch{$'
STATIC_FIGURES = [
    "network",
    "schedule",
    "traffic",
    "links",
    "ports",
    "delivery",
    "buffers",
    "path",
    "ranks",
]


def drawn(path, name):
    subject, figure = Subject(takt.open(path)), Figure()
    (kind,) = choose(subject, [name])
    kind.draw(subject, figure)
    return figure


def test_link_maps_follow_the_topology(simulate):
    path = simulate("permute --network torus:6x5 --fail-link 8:2@1")
    load, figure = takt.open(path).column("links/load"), drawn(path, "links")
    for port in range(4):
        assert np.array_equal(figure.axes[port].images[0].get_array(), load[:, port].reshape(5, 6))
    assert [axes.get_title() for axes in figure.axes[:4]] == ["+x", "-x", "+y", "-y"]
    assert figure.axes[2].lines[0].get_xydata().tolist() == [[2, 1]]


def test_large_networks_are_reduced_without_losing_the_peak(simulate):
    path = simulate("permute --network hypercube:16")
    trace = takt.open(path)
    cells = drawn(path, "buffers").axes[1].images[0].get_array()
    assert cells.shape == (64, 64) and cells.max() == trace.summary["peak_buffer"]
    highest = takt.plot.network(trace, Figure().subplots()).images[0].get_array()
    assert highest.max() == trace.column("links/load").max()
    means = [axes.images[0].get_array().mean() for axes in drawn(path, "links").axes[:16]]
    assert means == pytest.approx(trace.column("links/load").mean(axis=0))


def test_the_slot_chart_shows_the_slots_in_use(small):
    trace = takt.open(small)
    port, column = np.nonzero(~drawn(small, "schedule").axes[0].images[0].get_array().mask)
    hops = trace.schedule.query("cycle > 0")
    assert set(zip(column + 1, port, strict=True)) == set(zip(hops.cycle, hops.port, strict=True))


@pytest.mark.parametrize(
    "words",
    [
        "permute --network hypercube:1 --traffic identity",
        "fanout --network multiring:150 --single-port --detail packets --fail-node 3@9",
    ],
)
def test_every_figure_draws_odd_runs(simulate, words):
    path = simulate(words)
    for name in STATIC_FIGURES:
        assert drawn(path, name).axes


def test_plot_writes_the_format_that_the_name_asks_for(small, doctor, analyze, tmp_path):
    with doctor(small) as file:
        file.attrs["network"] = HOSTILE
    for ending, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        target = tmp_path / f"figure.{ending}"
        assert analyze("plot", file.copy_path, "ranks", "-o", target).status == 0
        assert target.read_bytes().startswith(start)
    assert "<script" not in target.read_text()
    analyze("plot", small, "ranks", "-o", target).assert_refused("--overwrite")
    analyze("plot", small, "-o", tmp_path / "all.png").assert_refused("only one")
    analyze("plot", small, "link").assert_refused("'link'", "links")


def texts_of(svg):
    """Matplotlib draws text as outlines, each under a comment with its words."""
    return re.findall(r"<!-- (.*) -->", svg.read_text())


def test_plot_takes_a_title_labels_and_a_size(small, analyze, tmp_path):
    words = ["--title", "Costs $1 or $2", "--xlabel", "tick", "--ylabel", "port", "--label", "out"]
    assert analyze("plot", small, "schedule", *words, "-o", tmp_path / "a.svg").status == 0
    texts = set(texts_of(tmp_path / "a.svg"))
    assert {"Costs $1 or $2", "tick", "port", "out", "suffix tree", "bit 3"} <= texts
    assert not {"cycle", "direction", "prefix tree"} & texts
    analyze("plot", small, "load_histogram", "--size", "3x2", "-o", tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").size == (660, 440)
    analyze("plot", small, "--size", "800x600").assert_refused("inches")
    too_many = ["--xlabel", "a", "--xlabel", "b", "-o", tmp_path / "b.png"]
    analyze("plot", small, "traffic", *too_many).assert_refused("--xlabel", "2 times")


def test_figures_show_no_folders(simulate, analyze, tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (edges := tmp_path / name / "ring.csv").write_text("source,destination\n0,1\n1,2\n2,0\n")
        path = simulate(f"route --network graph:{edges} --load 0.1 --cycles 200")
        shutil.copy(path, tmp_path / f"{name}.h5")
    analyze("plot", path, "network", "-o", tmp_path / "a.svg")
    assert "Network: route on graph:ring.csv" in texts_of(tmp_path / "a.svg")
    analyze("curves", tmp_path, "--measure", "accepted", "-o", tmp_path / "b.svg")
    texts = texts_of(tmp_path / "b.svg")
    assert {"network graph:old/ring.csv", "network graph:new/ring.csv"} <= set(texts)
    assert "mean latency (cycles)" not in texts


def test_only_absolute_paths_lose_their_folders():
    line = "/opt/takt route --traffic file:/my runs/a.csv --trace=/tmp/b.h5 --map maps/c.csv"
    assert without_folders(line) == "takt route --traffic file:a.csv --trace=b.h5 --map maps/c.csv"
    assert without_folders("12 GB/s, N / 2") == "12 GB/s, N / 2"
    assert told_apart(["/a/b/c", "/d/b/c", "/a/b/c"]) == ["a/b/c", "d/b/c", "a/b/c"]


def test_plots_take_and_return_axes(small, simulate):
    left, right = Figure().subplots(1, 2)
    trace = takt.open(small)
    assert takt.plot.traffic(small, ax=left) is left and not right.has_data()
    assert [bar.get_height() for bar in left.patches] == trace.cycles["moved"].tolist()
    assert takt.plot.network(trace, right, direction="bit 2") is right
    loads = trace.links.query("direction == 'bit 2' and load > 0")["load"]
    assert sorted(right.collections[1].get_array()) == sorted(loads)
    assert "Packet 5" in takt.plot.path_timeline(trace, Figure().subplots(), packet=5).get_title(
        "left"
    )
    with pytest.raises(takt.InputError, match="choose from bit 0"):
        takt.plot.network(trace, left, direction="+z")
    with pytest.raises(takt.InputError, match="needs a run of route"):
        takt.plot.latency(trace, left)


def test_absent_links_count_in_no_figure(simulate):
    path = simulate("route --network mesh:3x2 --traffic random")
    links = takt.open(path).links.query("to >= 0")
    bars = takt.plot.load_histogram(path, Figure().subplots()).patches
    assert sum(bar.get_height() for bar in bars) == len(links) == 14
    bars = takt.plot.direction_loads(path, Figure().subplots()).patches
    means = links.groupby("port")["flits"].mean()
    assert [bar.get_height() for bar in bars] == pytest.approx(means.tolist())


@pytest.mark.parametrize(
    ("network", "names"),
    [
        ("ccc:4:radix=3:steps=2", "level +1, level -1, digit +1, digit +2, level +2"),
        ("butterfly:3", "level +1, level +1 digit +1, level -1, level -1 digit +1"),
    ],
)
def test_levels_and_digits_are_named(simulate, network, names):
    links = takt.open(simulate(f"permute --network {network} --method one-sided")).links
    assert ", ".join(links["direction"][0]) == names
    assert (links["level"] == links["to_level"]).equals(~links["direction"].str.contains("level"))


@pytest.mark.parametrize(
    ("network", "directions"),
    [
        ("torus:3x2x4", "+x -x +y -y +z -z"),
        ("mesh:2x3", "+x -x +y -y"),
        ("torus:3x3:oneway:doubled", "+x +y +x' +y'"),
        ("honeycomb:2", "+y -y across"),
    ],
)
def test_links_have_both_ends_and_their_coordinates(
    simulate, program, tmp_path, network, directions
):
    trace = takt.open(simulate(f"route --network {network} --traffic random"))
    assert trace.links["direction"][0].tolist() == directions.split()
    assert trace.table("links", 2, 4).equals(trace.links.loc[2:3])
    links = trace.links.query("to >= 0")
    takt.run("info", network=network, edges=tmp_path / "edges.csv", program=program)
    edges = pd.read_csv(tmp_path / "edges.csv")[["source", "port", "destination"]]
    assert np.array_equal(links["to"].reset_index(), edges)
    for name, rows in links.query("direction != 'across'").groupby("direction", observed=True):
        axis, step = name[1], int(f"{name[0]}1")
        assert ((rows[axis] + step) % (links[axis].max() + 1) == rows[f"to_{axis}"]).all()


def test_slotted_rings_are_drawn_beside_the_formula(simulate, analyze):
    path = simulate("capacity --network multiring:16:steps=1,-1,2 --simulate --cycles 400")
    summary, (rate, rings) = takt.open(path).summary, drawn(path, "capacity").axes
    assert rate.lines[0].get_ydata()[0] == summary["capacity"]
    heights = [bar.get_height() / 100 for bar in rings.patches]
    assert heights == pytest.approx(summary["simulated_ring_use"])
    assert "simulated capacity" in analyze("summary", path).out.replace("_", " ")
