"""`downbow run`"""

import gc
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def run(show: Annotated[Path, typer.Argument(help="The show file; `downbow init` writes one.")]) -> None:
    """Run a show until Ctrl-C or SIGTERM. SIGHUP reloads the show file."""
    from ...daemon.system.os_signals import OsSignals

    signals = OsSignals()  # Before the slow imports, so that an early signal is not fatal.

    # Starting makes no garbage worth looking for. `run_show` switches collection on again.
    gc.disable()

    from ...console.live_console import LiveConsole
    from ...daemon.system.daemon import run_show
    from ...daemon.system.logs import background_log

    with background_log():
        run_show(show, signals, LiveConsole)
