"""The `downbow` command: gathers the modules in `commands/` and turns faults into one clear line."""

import importlib
import io
import os
import pkgutil
import signal
import sys
from typing import Annotated, Any

import typer

from ..streams.errors import DownbowError
from . import commands

app = typer.Typer(
    help="Recognise string players and a pianist live, and tell the lighting and audio rigs.",
    epilog="Try `downbow listen` or `downbow demo`. A show begins with `downbow init`, then `check` and `run`.",
    rich_markup_mode=None,  # Importing Rich's formatter takes as long as all the rest of --help.
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"downbow {version('downbow')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def _with_whole_summaries(command: Any) -> Any:
    """A list of commands would otherwise cut each one's summary off at the end of the line."""
    for each in getattr(command, "commands", {}).values():
        _with_whole_summaries(each).short_help = (each.help or "").partition("\n\n")[0]
    return command


def main() -> None:
    # Our matrices are small, and idle BLAS threads would spin on the core that the sensors need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # "détaché" must not crash a terminal set to ASCII
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written output is cleared away
    try:
        _with_whole_summaries(typer.main.get_command(app))(prog_name="downbow")
    except DownbowError as error:
        sys.exit(f"downbow: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"downbow: {where}{error.strerror or error}. Check the path, its permissions and the free space.")
