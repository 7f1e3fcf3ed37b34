"""A folder of traces as a study: tables, figures and one page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from .. import page
from ..errors import InputError
from ..export import save_csv
from ..figures.style import render, save_figure
from ..output import new_file, refuse_existing
from ..runs import collect
from ..text import aligned, printable, shown
from . import plots, tables
from .forecast import Machine, NoForecastError, find_program, forecast

MOST_LINES = 7
# Left out of the terminal, so that the tables fit it.
DETAILS = ["hops", "fastest_seconds", "slowest_seconds", "compute_seconds", "exchange_seconds"]
DETAILS += ["messages", "bytes_sent", "measured_bytes", "calibration"]
NEEDED = ("command", "network", "nodes", "ranks", "cycles", "hops", "seconds", "peak_rss_bytes")


class Part(NamedTuple):
    name: str
    title: str
    caption: str
    table: pd.DataFrame
    drawn: pd.DataFrame  # the rows in the figure; there is none if this is empty
    draw: Callable[[pd.DataFrame, Figure], None]

    def render(self, ending: str) -> bytes:
        return render(partial(self.draw, self.drawn), self.title, ending)


def _cells(table: pd.DataFrame) -> list[list[str]]:
    names = list(table.columns)
    rows = (
        [
            "" if pd.isna(value) else shown(name, value)
            for name, value in zip(names, row, strict=True)
        ]
        for row in table.astype(object).itertuples(index=False)
    )
    return [names, *rows]


def _read_runs(folder: Path) -> pd.DataFrame:
    runs = collect(folder)
    if runs.empty:
        raise InputError(f"'{folder}' holds no trace (*.h5); name the output folder of a sweep")
    for key in NEEDED:
        lacking = runs[runs[key].isna()] if key in runs else runs
        if len(lacking):
            raise InputError(
                f"'{lacking['path'].iloc[0]}' lacks '{key}'; move it out of the folder"
            )
    return tables.label_runs(runs)


class Study:
    def __init__(self, folder: Path, machine: Machine | None, program: str | None) -> None:
        self._folder = folder
        self.runs = _read_runs(folder)
        self.notes: list[str] = []
        cycles, strong, weak = (
            make(self.runs) for make in (tables.cycles, tables.strong, tables.weak)
        )
        several = tables.at_several_ranks(strong)
        compared = self.runs[self.runs["workload"].isin(several["workload"])]
        self._shown = tables.largest(compared if len(compared) else self.runs, MOST_LINES)
        heaviest = weak.groupby("workload")["hops"].max().nlargest(MOST_LINES).index
        self.parts = [
            Part(
                "cycles",
                "Cycles against network size",
                "The simulated network's cycles, beside the least that any such schedule needs.",
                cycles,
                cycles,
                plots.draw_cycles,
            ),
            Part(
                "strong",
                "Strong scaling",
                "One network on more ranks: median times, with bars from fastest to slowest run.",
                strong,
                several[several["workload"].isin(self._shown)],
                plots.draw_ranks,
            ),
            Part(
                "weak",
                "Weak scaling",
                "Equal nodes per rank. Efficiency compares hops per second and rank.",
                weak,
                weak[weak["workload"].isin(heaviest)],
                plots.draw_ranks,
            ),
        ]
        if machine:
            self._add_forecast(machine, find_program(program))
        self.parts = [part for part in self.parts if len(part.table)]

    def _add_forecast(self, machine: Machine, program: str | None) -> None:
        if not program:
            self.notes.append("No forecast: it needs the simulator; name it with --takt or TAKT.")
            return
        found = []
        for workload in self._shown:
            try:
                found.append(
                    forecast(self.runs[self.runs["workload"] == workload], program, machine)
                )
            except NoForecastError as error:
                self.notes.append(f"No forecast for {workload}: {error}")
        if not found:
            return
        table = pd.concat(found, ignore_index=True)
        errors = table.loc[~table["calibration"], "error_percent"].dropna()
        tested = "It is untested: no workload was run at a second rank count."
        if len(errors):
            tested = (
                f"Its error runs from {errors.min():+.0f}% to {errors.max():+.0f}% on the measured "
                f"points that did not calibrate it ({len(errors)})."
            )
        self.notes.append(f"The forecast is a model, for {machine}. {tested}")
        title = f"Forecast, not measurement: {machine}"
        self.parts.append(Part("forecast", title, tested, table, table, plots.draw_forecast))

    def describe(self) -> str:
        """The rows that the figures show; the files have all."""
        drawn = (part for part in self.parts if len(part.drawn))
        blocks = [
            f"{part.title}\n{aligned(_cells(part.drawn.drop(columns=DETAILS, errors='ignore')))}"
            for part in drawn
        ]
        return "\n\n".join([*blocks, *map(printable, self.notes)]) + "\n"

    def _page(self, images: dict[str, bytes]) -> str:
        sections = [
            page.section(
                part.title,
                page.picture(images[part.name], part.caption) if part.name in images else "",
                page.grid(_cells(part.table)),
            )
            for part in self.parts
        ]
        lead = page.paragraph(f"{len(self.runs):,} runs in {self._folder}")
        notes = (page.paragraph(note, "warning") for note in self.notes)
        return page.page("Takt: scaling study", [lead, *notes, *sections])

    def write(self, folder: Path, ending: str, overwrite: bool) -> list[Path]:
        sheets = {folder / "runs.csv": self.runs}
        sheets |= {folder / f"{part.name}.csv": part.table for part in self.parts}
        figures = {folder / f"{part.name}.{ending}": part for part in self.parts if len(part.drawn)}
        index = folder / "index.html"
        targets = [*sheets, *figures, index]
        refuse_existing(targets, overwrite)
        images = {part.name: part.render("png") for part in figures.values()}
        for path, table in sheets.items():
            save_csv([table], path, overwrite)
        for path, part in figures.items():
            save_figure(
                images[part.name] if ending == "png" else part.render(ending), path, overwrite
            )
        with new_file(index, overwrite) as temporary:
            temporary.write_text(self._page(images), encoding="utf-8")
        return targets
