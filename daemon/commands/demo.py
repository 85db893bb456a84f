"""`downbow demo`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    osc: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to send the messages.")] = "127.0.0.1:9000",
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long. Default: one piece.")] = None,
    model: Annotated[Path | None, typer.Option(help="A model folder. Default: the starter.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed plays the same piece differently.")] = 0,
) -> None:
    """Play a simulated violinist through the real pipeline, in real time. It needs no hardware."""
    from ..signals import Signals

    signals = Signals()

    from rich.console import Console
    from rich.live import Live

    from ...recognition.calibration import Calibration
    from ...recognition.model import load_model
    from ...simulator.programmes import DEMO_SCRIPT, demo_performances
    from ..demo import run_demo
    from ..demo_view import DemoView
    from ..lineup import make_seat
    from ..outputs.osc import parse_destination

    table, loaded, console = parse_destination(osc), load_model(model), Console()
    end_s = sum(passage.seconds for passage in DEMO_SCRIPT) if seconds is None else seconds
    seat = make_seat(loaded, Calibration(), loaded.card.sensors, "simulated", model)
    drawn = console.is_terminal and not console.is_dumb_terminal
    view = DemoView(f"{table.host}:{table.port}", in_lines=not drawn)
    display = Live(view, console=console, refresh_per_second=10, transient=True) if drawn else nullcontext()
    outputs = [table.open("--osc"), view]
    run_demo(seat, demo_performances(seed), outputs, view.see, lambda now_s: signals.stop or now_s >= end_s, display)
    print(f"Simulated: {view.totals()}.\nFor your own sensors, start with `downbow init`.")
