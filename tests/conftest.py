import compileall
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

from simulator.engine.pace import Disagreement

ROOT = Path(__file__).parent.parent
# Shared by all tests and kept between runs: compiling is most of what a cold run costs.
os.environ.setdefault("SIMULATOR_CACHE", str(ROOT / ".pytest_cache" / "simulator"))
os.environ |= {"COLUMNS": "101", "LINES": "25"}  # the summary fits itself to the screen

# A shell's background job ignores Ctrl-C, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """As installing does. Where Python may write no bytecode, each command would compile it all."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(ROOT / "simulator", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in (item for item in items if item.get_closest_marker("slow_cases")):
        if item.function in seen:
            item.add_marker(pytest.mark.slow)
        seen.add(item.function)


@pytest.fixture(autouse=True)
def no_slower_way(request, monkeypatch):
    """A run mends a difference by starting over, which would hide a broken kernel from a test."""
    if not request.node.get_closest_marker("planted"):
        monkeypatch.setattr(
            Disagreement, "starting_over", property(lambda why: pytest.fail(str(why)))
        )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(folder):
    """Write a file in the working folder, and return its path from there."""

    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def simulate(folder, request):
    """Run the real command, and check its exit status."""

    def simulate(*args, status=0, **options):
        command = [sys.executable, "-Pm", "simulator", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        assert request.node.get_closest_marker("planted") or "are dropped" not in done.stderr
        return done

    return simulate
