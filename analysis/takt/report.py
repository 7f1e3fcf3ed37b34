"""One run as one page."""

from . import page
from .check import check
from .figures import Subject, choose
from .summary import sections


def run_page(subject: Subject, max_hops: int) -> str:
    trace = subject.trace
    verdict = check(trace, max_hops)
    tone = "warning" if verdict.troubled else "good"
    facts = {name: page.section(name, page.pairs(rows)) for name, rows in sections(trace).items()}
    figures = choose(subject)
    pictures = (
        page.section(kind.title, page.picture(kind.render(subject, "png"), kind.caption))
        for kind in figures
    )
    parts = [
        page.paragraph(trace.path.name),
        page.paragraph(verdict.conclusion, tone if verdict.consistent else "bad"),
        page.contents(["Check", *(kind.title for kind in figures), "Provenance"]),
        page.beside(facts["Result"], facts["Cost"], facts["Rows"]),
        page.section("Check", page.pairs(verdict.lines())),
        *pictures,
        facts["Provenance"],
    ]
    return page.page(f"Takt: {trace.title}", parts)
