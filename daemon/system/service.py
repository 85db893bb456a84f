"""The systemd unit and udev rules for one show on this computer."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ...streams.errors import DownbowError

SOURCES = Path(__file__).resolve().parents[2] / "systemd"
UNIT = Path("etc/systemd/system/downbow.service")
RULES = Path("etc/udev/rules.d/70-downbow.rules")
_DEVICE_GROUPS = ("audio", "video", "dialout", "plugdev", "render", "bluetooth")
_SHARED_TMP = (Path("/tmp"), Path("/var/tmp"))


def service_files(show: Path, writable: Sequence[Path], user: str, groups: set[str]) -> dict[Path, str]:
    """The text of each file, by its place under the root. `groups` are those that this computer has."""
    if not re.fullmatch(r"\w[\w.@-]*", user):
        raise DownbowError(f"systemd cannot run a service as {user!r}. Name another account with --user.")
    python, inside_tmp = Path(sys.executable), (show, *writable, Path(sys.executable))
    # ExecStart expands $ in arguments, and -P keeps the working folder off the import path.
    settings = {
        "ExecStart": f"{_quoted(python)} -P -m downbow.cli run {_quoted(show).replace('$', '$$')}",
        "User": user,
        # A group that does not exist stops the service from starting.
        "SupplementaryGroups": " ".join(group for group in _DEVICE_GROUPS if group in groups),
        "ReadWritePaths": " ".join(f'"-{_quoted(folder)[1:]}' for folder in writable),
        "PrivateTmp": "no" if any(map(_in_tmp, inside_tmp)) else "yes",
    }
    unit = (SOURCES / UNIT.name).read_text(encoding="utf-8").partition("\n")[2]
    unit = re.sub(rf"^({'|'.join(settings)})=.*", lambda line: f"{line[1]}={settings[line[1]]}", unit, flags=re.M)
    rules = (SOURCES / RULES.name).read_text(encoding="utf-8")
    return {
        UNIT: f"# Written by `downbow service install`. Make changes with `systemctl edit downbow`.\n{unit}",
        RULES: rules if "plugdev" in groups else rules.replace("plugdev", "dialout"),
    }


def _in_tmp(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _SHARED_TMP)


def _quoted(path: Path) -> str:
    # Settings differ in how they read a backslash, so no escape is safe in all of them.
    if not str(path).isprintable() or any(character in str(path) for character in '"\\'):
        raise DownbowError(
            f"{str(path)!r} has a quote, backslash or control character, which a unit cannot. Rename it."
        )
    return f'"{str(path).replace("%", "%%")}"'
