"""The error that users see."""

import importlib
import sys
from pathlib import Path
from types import ModuleType


class DownbowError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy; no traceback is shown."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        needs = f"This needs {module}, which could not be imported ({error})."
        raise DownbowError(f"{needs} Run: {install_command(extra)}") from error


def install_command(extra: str) -> str:
    """It works from any folder, however Downbow was installed: pip keeps that, and adds what the extra lacks."""
    pins = Path(__file__).resolve().parents[1] / "constraints.txt"  # Only a clone has it.
    words = [sys.executable, "-m", "pip", "install", *(["-c", str(pins)] if pins.is_file() else [])]
    return " ".join(f'"{word}"' if " " in word else word for word in words) + f' "downbow[{extra}]"'
