"""plot and report."""

from html.parser import HTMLParser

import numpy as np
import pytest
import takt
from matplotlib.figure import Figure
from takt.figures import Subject, choose

HOSTILE = '<script>alert(1)</script> "$\\nosuch{$'
STATIC_FIGURES = ["schedule", "traffic", "links", "ports", "delivery", "buffers", "path", "ranks"]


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
    assert figure.axes[2].lines[0].get_xydata().tolist() == [[2, 1]]


def test_large_networks_are_reduced_without_losing_the_peak(simulate):
    path = simulate("permute --network hypercube:16")
    trace = takt.open(path)
    cells = drawn(path, "buffers").axes[1].images[0].get_array()
    assert cells.shape == (64, 64) and cells.max() == trace.summary["peak_buffer"]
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


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_text_stays_text(small, doctor, analyze):
    with doctor(small) as file:
        file.attrs["network"] = file.attrs["command_line"] = file.attrs["<b>"] = HOSTILE
    assert analyze("report", file.copy_path).status == 0
    page = Page(file.copy_path.with_suffix(".html"))
    assert page.tags.count("img") == len(STATIC_FIGURES)
    assert not {"script", "b", "link"} & set(page.tags)
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert HOSTILE in page.text and "The trace is consistent." in page.text


def test_slotted_rings_are_drawn_beside_the_formula(simulate, analyze, tmp_path):
    path = simulate("capacity --network multiring:16:steps=1,-1,2 --simulate --cycles 400")
    summary, (rate, rings) = takt.open(path).summary, drawn(path, "capacity").axes
    assert rate.lines[0].get_ydata()[0] == summary["capacity"]
    heights = [bar.get_height() / 100 for bar in rings.patches]
    assert heights == pytest.approx(summary["simulated_ring_use"])
    assert "simulated capacity" in analyze("summary", path).out.replace("_", " ")
    assert analyze("report", path, "--output", tmp_path / "run.html").status == 0
