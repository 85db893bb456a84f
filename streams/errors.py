"""The error that users see."""

import importlib
from types import ModuleType


class DownbowError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy; no traceback is shown."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DownbowError(
            f"This needs {module}, which could not be imported ({error}). "
            f'In the Downbow folder, run: pip install -c constraints.txt ".[{extra}]"'
        ) from error
