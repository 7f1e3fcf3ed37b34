"""The parts of a self-contained HTML page. All text is escaped here."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

from .text import printable

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: .3rem; }
h1, p, .pairs td { overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .6rem; border-bottom: 1px solid #ddd; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem 1.1rem .15rem 0; text-align: left; vertical-align: top; }
th { color: #555; font-weight: 500; }
.pairs th { white-space: nowrap; }
.grid { overflow-x: auto; }
.grid td { white-space: nowrap; border-top: 1px solid #eee; }
.beside { display: flex; flex-wrap: wrap; gap: 0 3rem; }
.beside > section { flex: 1 1 16rem; }
nav a { color: #0072b2; margin-right: .7rem; white-space: nowrap; }
figure { margin: 0; }
img { width: 100%; }
figcaption { color: #555; margin-bottom: .7rem; }
.good, .warning, .bad { padding: .5rem .8rem; border-left: 4px solid; }
.good { background: #e8f6f1; border-color: #009e73; }
.warning { background: #fdf4e0; border-color: #e69f00; }
.bad { background: #fbe9e0; border-color: #d55e00; }
section { break-inside: avoid; }
"""

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _text(text: str) -> str:
    return escape(printable(text))


def _anchor(heading: str) -> str:
    return _text(heading.lower().replace(" ", "-"))


def paragraph(text: str, tone: str = "plain") -> str:
    return f'<p class="{tone}">{_text(text)}</p>'


def pairs(rows: Iterable[tuple[str, str]]) -> str:
    cells = (f"<tr><th>{_text(key)}</th><td>{_text(value)}</td></tr>" for key, value in rows)
    return f'<table class="pairs">{"".join(cells)}</table>'


def grid(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its header."""
    lines = (
        "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in row) + "</tr>"
        for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
    )
    return f'<div class="grid"><table>{"".join(lines)}</table></div>'


def picture(png: bytes, caption: str) -> str:
    source = "data:image/png;base64," + base64.b64encode(png).decode()
    image = f'<img alt="{_text(caption)}" src="{source}">'
    return f"<figure><figcaption>{_text(caption)}</figcaption>{image}</figure>"


def section(heading: str, *parts: str) -> str:
    return f'<section id="{_anchor(heading)}"><h2>{_text(heading)}</h2>{"".join(parts)}</section>'


def beside(*sections: str) -> str:
    return f'<div class="beside">{"".join(sections)}</div>'


def contents(headings: Iterable[str]) -> str:
    links = (f'<a href="#{_anchor(heading)}">{_text(heading)}</a>' for heading in headings)
    return f"<nav>{' '.join(links)}</nav>"


def page(title: str, parts: Iterable[str]) -> str:
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f"<title>{_text(title)}</title><style>{STYLE}</style></head>",
        f"<body><h1>{_text(title)}</h1>",
        *parts,
        "</body></html>\n",
    ]
    return "\n".join(lines)
