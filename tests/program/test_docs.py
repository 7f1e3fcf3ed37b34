"""The manual's commands run, page by page and in order, and its links lead somewhere."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OURS = re.compile(r"(mpirun -n \d+ )?(build/)?takt(-analyze)? ")
READERS_FILE = re.compile(r"(?:file:|graph:|cayley:|--map |scaling |compare )(\S+)")


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if OURS.match(line)]


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_commands(takt, page):
    (takt.folder / "build").symlink_to(takt.program.parent)
    env = {**os.environ, "PATH": f"{takt.program.parent}:{os.environ['PATH']}"}
    for line in commands_of(page):
        # Where the reader brings the input, only the command line can be checked.
        brought = any(not (takt.folder / name).exists() for name in READERS_FILE.findall(line))
        if brought and "takt-analyze" in line:
            continue
        command = line.split(" #")[0] + " --resolve" * brought
        done = subprocess.run(
            ["bash", "-c", command], cwd=takt.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode in (0, 1) or (brought and "cannot read" in done.stderr), (
            f"{line}\n{done.stderr}"
        )


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
