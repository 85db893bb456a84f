"""The `downbow` command: gathers the modules in `commands/` and turns faults into one clear line."""

import importlib
import io
import os
import pkgutil
import signal
import sys

import typer

from ..streams.errors import DownbowError
from . import commands

app = typer.Typer(
    help="Recognise violin bowing live and tell the lighting and audio rigs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    # Our matrices are small, and idle BLAS threads would spin on the core that the sensors need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # "détaché" must not crash a terminal set to ASCII
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written output is cleared away
    try:
        app()
    except DownbowError as error:
        sys.exit(f"downbow: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"downbow: {where}{error.strerror or error}. Check the path, its permissions and the free space.")
