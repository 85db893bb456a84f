import subprocess
import sys
from importlib.metadata import version

from stage_kit import DOWNBOW, downbow


def test_the_version_is_the_installed_packages():
    assert downbow("--version") == f"downbow {version('downbow')}\n"


def test_help_cuts_no_summary_short_and_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *DOWNBOW[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and loaded.isdisjoint({"numpy", "pydantic", "rich", "aiohttp"})
    assert "calibrate" in done.stdout and "..." not in done.stdout.partition("Commands:")[2]
