"""Takt as its users get it, outside the checkout."""

import fcntl
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TAKT", ROOT / "build" / "takt")).resolve().parent
CONSUMER = Path(__file__).parent / "consumer"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


@pytest.fixture
def run(tmp_path):
    def run(*words, **variables):
        environment = {key: value for key, value in os.environ.items() if key[:4] != "TAKT"}
        environment |= {"XDG_CONFIG_HOME": str(tmp_path), **variables}
        done = subprocess.run(
            list(map(str, words)),
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@contextmanager
def sole_use_of_build():
    """Installing writes to the build folder, so tests take turns."""
    with open(BUILD / "CMakeCache.txt") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture
def prefix(tmp_path, run):
    """Installed in one place, and then moved to another."""
    with sole_use_of_build():
        run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


@pytest.fixture
def git_url(tmp_path, run):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    copy = tmp_path / "origin"
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", "build", ".*_cache")
    for folder in ("analysis", "cmake", "include", "src"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=litter)
    shutil.copy(ROOT / "CMakeLists.txt", copy)
    git = ("git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.org")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Snapshot")
    return copy.as_uri()


def digest_of(takt, command, network):
    return takt(command, "--network", network)["digest"]


def test_the_installed_program_runs_the_main_job(prefix, run, takt, tmp_path):
    program = prefix / "bin" / "takt"
    assert re.search(rf"libtakt\S* => {re.escape(str(prefix))}", run("ldd", program))
    job = ("permute", "--network", "hypercube:16", "--trace", "main.h5", "--json")
    summary = json.loads(run("mpirun", "-n", 2, program, *job))
    assert (summary["ranks"], summary["delivered"], summary["conflicts"]) == (2, 65536, 0)
    assert summary["digest"] == digest_of(takt, "permute", "hypercube:16")
    assert (tmp_path / "main.h5").exists()


def test_the_installed_sweep_finds_the_installed_program(prefix, run, tmp_path):
    shutil.copy(prefix / "share/takt/jobs/studies/schedules.toml", tmp_path)
    run(prefix / "bin" / "takt-sweep", "schedules.toml")
    assert len(list(tmp_path.glob("runs/schedules/*.json"))) == 12
    assert "strong FOLDER" in run(prefix / "bin" / "takt-submit", "--help")


def test_the_installed_manual_has_what_it_links_to(prefix):
    pages = [*(prefix / "share/doc/takt").glob("*.md"), *prefix.glob("share/doc/takt/docs/*.md")]
    assert len(pages) > 30
    for page in pages:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_man_page_has_every_command_and_option(prefix, takt):
    page = (prefix / "share/man/man1/takt.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z][a-z-]*)  ", takt.run("--help").stdout, re.MULTILINE)
    assert {"permute", "reduce-scatter"} <= set(commands)
    for command in commands:
        section = page.split(f'.SH "takt {command}"')[1].split(".SH")[0]
        options = re.findall(r"^  (--\S+)", takt.run(command, "--help").stdout, re.MULTILINE)
        assert re.findall(r"^\\fB(--[^\\]+)", section, re.MULTILINE) == options


def test_cpack_builds_a_package_that_runs(run, takt, tmp_path):
    with sole_use_of_build():
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    run("tar", "-xf", *tmp_path.glob("takt-*.tar.gz"))
    (program,) = tmp_path.glob("takt-*/bin/takt")
    summary = json.loads(run(program, "fanout", "--network", "torus:4x4", "--json"))
    assert summary["digest"] == digest_of(takt, "fanout", "torus:4x4")


def test_a_program_links_through_cmake_and_uses_its_own_communicators(prefix, run, takt, tmp_path):
    run("cmake", "-S", CONSUMER, "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "user")
    assert run("user/main").strip() == digest_of(takt, "permute", "hypercube:10")
    even, odd = (digest_of(takt, command, "hypercube:6") for command in ("permute", "fanout"))
    lines = sorted(run("mpirun", "-n", 3, "user/halves").splitlines())
    assert lines == [f"0 2 {even}", f"1 1 {odd}", f"2 2 {even}"]
    assert sorted(path.name for path in tmp_path.glob("*.h5")) == ["even.h5", "odd.h5"]


def test_the_tutorial_builds_and_runs_alike_on_several_ranks(prefix, run, takt, tmp_path):
    tutorial = prefix / "share/takt/tutorial"
    run("cmake", "-S", tutorial, "-B", "lessons", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "lessons")
    takt.run("schedule", "--network", "hypercube:8", "--output", "mine.h5")
    batch = takt("route", "--network", "torus:8x8", "--traffic", "transpose", "--flits", 8)
    expected = {
        "01_job": ["1024 packets arrived in 12 cycles"],
        "02_family": ["info: diameter 2", "route: delivered 10"],
        "03_odd_even": ["odd-even: deadlock_free 1"],
        "04_simulation": [
            f"cycle {batch['cycles']}: 64 arrived",
            f"mean latency {batch['latency_mean']:.2f}",
        ],
        # Without rivals, a request of 1 flit takes 12 cycles over one hop, and the reply 27.
        "05_request_reply mesh:2": ["mesh:2: 40 messages, the last at cycle 390"],
        "06_schedule mine.h5": ["bit by bit: 0 to 3 collides", "mine.h5: any permutation takes 8"],
    }
    sources = sorted(tutorial.glob("*.c"))
    assert [source.stem for source in sources] == [command.split()[0] for command in expected]
    assert all(len(source.read_text().splitlines()) < 100 for source in sources)
    for command, lines in expected.items():
        printed = run(*f"lessons/{command}".split())
        assert [line for line in lines if line not in printed] == [], printed
        assert run("mpirun", "-n", 3, *f"lessons/{command}".split()) == printed


def test_each_header_compiles_alone_as_c_and_as_cpp(prefix, run):
    for header in (prefix / "include/takt").glob("*.h"):
        for compiler, language in (("mpicc", "c"), ("mpicxx", "c++")):
            flags = ("-fsyntax-only", "-Wall", "-Werror", "-DOMPI_SKIP_MPICXX", "-x", language)
            assert run(compiler, *flags, f"-I{prefix}/include", header) == ""


def test_a_program_links_through_pkg_config(prefix, run, takt):
    (folder,) = prefix.rglob("pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "takt", PKG_CONFIG_PATH=str(folder))
    run("cc", CONSUMER / "main.c", *shlex.split(flags), f"-Wl,-rpath,{folder.parent}")
    assert run("./a.out").strip() == digest_of(takt, "permute", "hypercube:10")


def test_a_program_links_through_fetchcontent(git_url, run, takt):
    run("cmake", "-S", CONSUMER, "-B", "user", f"-DTAKT_URL={git_url}", "-DCMAKE_C_FLAGS=-O0")
    run("cmake", "--build", "user", "--target", "main", "--parallel", os.cpu_count())
    assert run("user/main").strip() == digest_of(takt, "permute", "hypercube:10")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package_installs(source, git_url, run, takt, tmp_path):
    wanted = f"git+{git_url}#subdirectory=analysis"
    if source == "wheel":
        run(*PIP, "wheel", *OFFLINE, "./origin/analysis")
        (wanted,) = tmp_path.glob("takt-*.whl")
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--target", site, wanted)
    modules = {path.relative_to(ROOT / "analysis") for path in ROOT.glob("analysis/takt/**/*.py")}
    assert {path.relative_to(site) for path in site.glob("takt/**/*.py")} == modules
    where = run(sys.executable, "-c", "import takt; print(takt.__file__)", PYTHONPATH=str(site))
    assert where.startswith(str(site))
    digest = takt("permute", "--network", "hypercube:6", "--trace", "run.h5")["digest"]
    assert digest in run(site / "bin" / "takt-analyze", "summary", "run.h5", PYTHONPATH=str(site))
    assets = {path.name for path in site.glob("takt/**/*.*s") if path.is_file()}
    assert assets == {"page.css", "charts.js", "explorer.js"}


def test_a_program_loads_only_the_release_that_it_was_built_for(run):
    assert re.search(r"NEEDED +libtakt\.so\.\d+\.\d+\n", run("objdump", "-p", BUILD / "takt"))


def test_the_library_exports_only_its_own_names(run):
    names = run("nm", "--dynamic", "--defined-only", BUILD / "libtakt.so").split()[2::3]
    assert "takt_job_run" in names
    assert [name for name in names if not name.startswith("takt_")] == []
