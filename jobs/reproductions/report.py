"""The findings as a Markdown page and a figure."""

import io
from collections import Counter
from functools import partial
from pathlib import Path
from typing import get_args

from matplotlib.figure import Figure
from PIL import Image
from takt.arrays import ceil_div
from takt.figures.finish import render, save_figure
from takt.figures.legend import Look, legend_below
from takt.figures.style import BLUE, RED, log_y, panels
from takt.output import new_file

from .findings import Chart, Finding, Verdict

PAGE, PICTURE = Path("reproduction.md"), Path("figures/reproduction.png")
LOOKS: dict[str, Look] = {
    "stated": {"color": RED, "marker": "o", "mfc": "none", "ms": 6, "linestyle": "--", "lw": 0.9},
    "Takt": {"color": BLUE, "marker": "o", "ms": 3},
}


def tally(findings: list[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict))


def _row(finding: Finding) -> str:
    evidence = finding.remark
    if finding.commands:
        evidence += f" `{finding.commands[-1]}`"
    verdict = finding.verdict if finding.verdict == "confirmed" else f"**{finding.verdict}**"
    ours = "equal" if finding.ours == finding.stated and "," in finding.ours else finding.ours
    cells = (finding.subject, finding.source, finding.stated, ours, verdict, evidence)
    return "| " + " | ".join(cell.strip().replace("|", r"\|") for cell in cells) + " |"


def _draw(charts: list[Chart], figure: Figure) -> None:
    columns = min(len(charts), 3)
    rows = ceil_div(len(charts), columns)
    figure.set_figheight(0.4 + 1.9 * rows)
    grid = panels(figure, rows, columns)
    for axes, chart in zip(grid, charts, strict=False):
        axes.plot(chart.places, chart.stated, **LOOKS["stated"])
        axes.plot(chart.places, chart.ours, **LOOKS["Takt"])
        axes.set(title=chart.title, xlabel=chart.across)
        axes.set_xticks(chart.places[:: ceil_div(len(chart.places), 7)])
        log_y(axes, "")
    for axes in grid[len(charts) :]:
        axes.remove()
    legend_below(figure, LOOKS, {})


def _in_few_colours(png: bytes) -> bytes:
    """A quarter of the size, since the figure is kept with the manual."""
    small = io.BytesIO()
    Image.open(io.BytesIO(png)).quantize(64).save(small, "png", optimize=True)
    return small.getvalue()


def write(results: dict[str, list[Finding]], folder: Path, overwrite: bool) -> list[Path]:
    findings = [finding for section in results.values() for finding in section]
    lines = [Path(__file__).with_name("preface.md").read_text(encoding="utf-8")]
    lines += [f"## Results\n\nOf {len(findings)} rows: {tally(findings)}.\n"]
    written = [folder / PAGE]
    if charts := [finding.chart for finding in findings if finding.chart]:
        image = render(partial(_draw, charts), "Stated values beside Takt's", "png")
        save_figure(_in_few_colours(image), folder / PICTURE, overwrite)
        written.append(folder / PICTURE)
        lines += [f"![Some rows of the table, drawn]({PICTURE})\n"]
    lines += ["| Claim | Source | Stated | Ours | Verdict | Evidence |", "|---" * 6 + "|"]
    for title, section in results.items():
        lines += [f"| **{title}** | | | | | |", *map(_row, section)]
    with new_file(folder / PAGE, overwrite) as temporary:
        temporary.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return written
