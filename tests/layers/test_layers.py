"""Which folder may include which, and where MPI and HDF5 may be called."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A folder may also use whatever those that it names may use.
MAY_USE = {
    "core": [],
    "network": ["core"],
    "workload": ["network"],
    "routing": ["network"],
    "schedule": ["workload"],
    "study": ["workload"],
    "parallel": ["core"],
    "trace": ["parallel"],
    "simulation": ["schedule", "trace"],
    "engine": ["simulation", "routing"],
    "job": ["engine", "study"],
    "cli": [],
}
SEE_JOBS = {"job", "cli", "include"}
CALLS = {
    "parallel": re.compile(r"\bP?MPI_[A-Z][a-z]\w*(?=\s*\((?!\s*\*))"),
    "trace": re.compile(r"\bH5[A-Z]{0,2}[a-z_]\w*(?=\s*\()"),
}
TYPED = {"trace", "simulation", "engine"}
JSON_FORMATS = {"src/trace/attribute.c"}
JANSSON = re.compile(r"jansson\.h|(?<!struct )\bjson_\w+")
OPTION = re.compile(r"--[a-z][\w-]*")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.DOTALL)


def reach(folder):
    return {folder}.union(*(reach(used) for used in MAY_USE.get(folder, [])))


def folder_of(path):
    return path.parts[1] if path.parts[0] == "src" else path.parts[0]


def may_include(folder, header):
    if folder_of(header) == "include":
        return folder in SEE_JOBS or header.name != "takt.h"
    return folder_of(header) in reach(folder)


def faults_in(root, path):
    folder, text = folder_of(path), (root / path).read_text(encoding="utf-8")
    if folder not in {*MAY_USE, "include"}:
        yield f"{path} is in no known folder"
    for name in INCLUDE.findall(text):
        places = (
            Path(os.path.normpath(Path(base, name))) for base in (path.parent, "src", "include")
        )
        header = next((place for place in places if (root / place).is_file()), None)
        if header and not may_include(folder, header):
            yield f"{path} includes {header}"
    code = COMMENT_OR_STRING.sub("", text)
    if folder in TYPED and str(path) not in JSON_FORMATS:
        yield from (f"{path} uses {name}" for name in sorted(set(JANSSON.findall(code))))
    if folder in TYPED:
        strings = (m[0] for m in COMMENT_OR_STRING.finditer(text) if m[0][0] == '"')
        yield from (f"{path} names {name}" for name in OPTION.findall(" ".join(strings)))
    for home, call in CALLS.items():
        if folder != home:
            yield from (f"{path} calls {name}" for name in call.findall(code))


def faults(root):
    paths = [path for top in ("src", "include") for path in sorted((root / top).rglob("*.[ch]"))]
    assert paths
    return [fault for path in paths for fault in faults_in(root, path.relative_to(root))]


def test_the_sources_keep_to_their_layers():
    assert faults(ROOT) == []


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("src/engine/a.c", '#include "core/x.h"', None),
        ("src/engine/a.c", '/* MPI_Send(x) */ puts("H5Fopen()"); MPI_Comm world;', None),
        ("src/network/a.c", '#include "schedule/x.h"', "includes src/schedule/x.h"),
        ("src/network/a.c", '#include "../schedule/x.h"', "includes src/schedule/x.h"),
        ("src/cli/a.c", "#include <core/x.h>", "includes src/core/x.h"),
        ("src/schedule/a.c", "#include <takt/takt.h>", "includes include/takt/takt.h"),
        ("include/takt/a.h", '#include "core/x.h"', "includes src/core/x.h"),
        ("src/trace/a.c", "MPI_Barrier(world);", "calls MPI_Barrier"),
        ("src/job/a.c", "H5Fclose(file);", "calls H5Fclose"),
        ("src/engine/a.c", "json_t *results;", "uses json_t"),
        ("src/trace/a.c", "#include <jansson.h>", "uses jansson.h"),
        ("src/simulation/a.c", 'puts("lower --detail"); --count;', "names --detail"),
        ("src/other/a.c", "", "is in no known folder"),
    ],
)
def test_a_breach_is_found(tmp_path, path, text, fault):
    headers = dict.fromkeys(["src/core/x.h", "src/schedule/x.h", "include/takt/takt.h"], "")
    for name, content in {**headers, path: text}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert faults(tmp_path) == ([f"{path} {fault}"] if fault else [])
