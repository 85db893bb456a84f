"""`downbow record`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def record(
    show: Annotated[Path, typer.Argument(help="The show file that names the sensors.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .mcap file, or a folder. Default: the show's folder.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long, and not at Ctrl-C.")] = None,
    label: Annotated[str, typer.Option(help="What is played throughout, for training or teaching.")] = "",
    performer: Annotated[str, typer.Option(help="Who plays. Default: the part's `performer`.")] = "",
    part: Annotated[str | None, typer.Option(help="Record only this part.")] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds for the player to get ready.")] = 0.0,
    rig: Annotated[bool, typer.Option("--rig", help="Also send to the show's outputs.")] = False,
) -> None:
    """Record one session from a show's sensors. Nothing is sent without --rig."""
    from ...daemon.system.os_signals import OsSignals

    signals = OsSignals()

    from contextlib import nullcontext

    from ...daemon.config.show import load_show
    from ...daemon.system.instance_lock import only_instance
    from ...daemon.system.logs import background_log
    from ..record import for_recording, record_take

    with background_log(), only_instance(show) if rig else nullcontext():
        path = record_take(for_recording(load_show(show), part, performer, rig), output, label, wait, seconds, signals)
    print(path)
