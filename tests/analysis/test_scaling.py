"""scaling, on real runs whose times are replaced by known ones."""

import shutil

import h5py
import pandas as pd
import pytest
from takt.scaling import Study
from takt.scaling.forecast import Machine

# Dimension, ranks, seed and seconds.
RUNS = [(5, 1, 1, 2.0), (6, 1, 1, 7.0), (6, 1, 2, 8.0), (6, 1, 3, 30.0), (6, 2, 1, 5.0)]


@pytest.fixture
def folder(simulate, tmp_path):
    for number, (dimension, ranks, seed, seconds) in enumerate(RUNS):
        trace = simulate(f"fanout --network hypercube:{dimension} --seed {seed}", ranks)
        with h5py.File(shutil.copy(trace, tmp_path / f"{number}.h5"), "r+") as file:
            file.attrs["seconds"] = seconds
            file["ranks/waiting_seconds"][:] = waiting = 1.5 * (ranks - 1)
            file["ranks/io_seconds"][:] = 1
            file["ranks/compute_seconds"][:] = seconds - waiting - 1
    shutil.copy(simulate("permute --network torus:4x4x4"), tmp_path / "torus.h5")
    return tmp_path


def test_tables_figures_and_forecast(folder, analyze, program):
    words = ("scaling", folder, "--latency", 1e-3, "--bandwidth", 1e6, "--max-ranks", 8)
    status, out, _ = analyze(*words, "--takt", program)
    assert status == 0 and "Forecast, not measurement: 1000 µs" in out
    cycles, strong, weak, forecast = (
        pd.read_csv(folder / "scaling" / f"{name}.csv")
        for name in ("cycles", "strong", "weak", "forecast")
    )
    assert cycles["cycles"].tolist()[:2] == [32, 64]
    assert cycles["sorting_network"].dropna().tolist() == [36]
    strong = strong[strong["workload"] == "fanout hypercube:6"]
    assert strong[["ranks", "runs", "seconds"]].to_numpy().tolist() == [[1, 3, 8], [2, 1, 5]]
    assert strong["efficiency"].tolist() == pytest.approx([1, 0.8])
    one, two = weak["hops"]
    assert weak["efficiency"].tolist() == pytest.approx([1, (two / 5 / 2) / (one / 2)])

    assert forecast["ranks"].tolist() == [1, 2, 4, 8]
    with h5py.File(folder / "4.h5") as file:
        exchange = (file["ranks/messages"][:] * 1e-3 + file["ranks/bytes_sent"][:] / 1e6).max()
    assert forecast["forecast_seconds"][:2].tolist() == pytest.approx([7, 4 + exchange])
    assert forecast["error_percent"][1] == pytest.approx(100 * ((4 + exchange) / 5 - 1))
    assert "unknown past 2 ranks" in out and "At 1 of those points the ranks waited" in out
    assert forecast["bytes_sent"][1] == forecast["measured_bytes"][1] > 0
    assert (folder / "scaling" / "index.html").read_text(encoding="utf-8").count("<img") == 4
    analyze("scaling", folder, "--no-forecast").assert_refused("--overwrite")


def test_runs_with_other_options_are_kept_apart(folder, simulate):
    shutil.copy(simulate("fanout --network hypercube:5 --single-port"), folder / "single.h5")
    cycles = Study(folder, None, None).parts[0].table.set_index("series")
    assert cycles.loc["hypercube (single-port)", "cycles"] == 2 * 5 * 16


def test_without_the_simulator_there_is_no_forecast(folder, analyze, monkeypatch):
    monkeypatch.delenv("TAKT", raising=False)
    monkeypatch.setenv("PATH", str(folder))
    assert "--takt" in Study(folder, Machine(0, 1, 4), None).notes[0]
    analyze("scaling", folder, "--takt", "nowhere").assert_refused("'nowhere'")
    analyze("scaling", folder, "--bandwidth", "0").assert_refused("--bandwidth")


def test_an_empty_folder_is_refused(tmp_path, analyze):
    analyze("scaling", tmp_path).assert_refused("holds no trace")


def test_a_size_sweep_stays_one_series_where_the_best_method_changes(simulate, tmp_path):
    for number, words in enumerate(("otis:4", "otis:9", "otis:4 --method hypercycles")):
        trace = simulate(f"permute --detail summary --network {words}")
        shutil.copy(trace, tmp_path / f"{number}.h5")
    runs = Study(tmp_path, None, None).runs
    assert runs["method"].tolist() == ["best", "hypercycles", "hypercycles"]
    assert runs["series"].tolist() == [*["otis (method=best)"] * 2, "otis (method=hypercycles)"]
