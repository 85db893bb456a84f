"""`downbow demo`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command()
def demo(
    osc: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to send the messages.")] = "127.0.0.1:9000",
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long. Default: one piece.")] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A model folder, or one for each instrument. Default: the starters.")
    ] = None,
    solo: Annotated[Literal["violin", "piano"] | None, typer.Option(help="Let only this one play.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed plays the same piece differently.")] = 0,
) -> None:
    """Play a simulated violinist and pianist through the real pipeline, in real time. It needs no hardware."""
    from ..signals import Signals

    signals = Signals()

    from rich.console import Console
    from rich.live import Live

    from ...recognition.calibration import Calibration
    from ...simulator import piano
    from ...simulator.programmes import DEMO_SCRIPT, demo_performances
    from ..demo import run_demo
    from ..demo_view import DemoView
    from ..lineup import make_seat
    from ..outputs.osc import parse_destination
    from ..replay import ModelChoice

    table, models, console = parse_destination(osc), ModelChoice(model or [], None), Console()
    end_s = sum(passage.seconds for passage in DEMO_SCRIPT) if seconds is None else seconds
    lineup = {}
    for part in (solo,) if solo else ("violin", "piano"):
        loaded, folder = models.for_part(part, part)
        lineup[part] = make_seat(loaded, Calibration(), loaded.card.sensors, "simulated", folder)
    performances = {"violin": demo_performances(seed), "piano": piano.demo_performances(seed)}
    drawn = console.is_terminal and not console.is_dumb_terminal
    view = DemoView(list(lineup), f"{table.host}:{table.port}", in_lines=not drawn)
    display = Live(view, console=console, refresh_per_second=10, transient=True) if drawn else nullcontext()
    outputs = [table.open("--osc"), view]
    run_demo(lineup, performances, outputs, view.see, lambda now_s: signals.stop or now_s >= end_s, display)
    print(f"Simulated: {view.totals()}.\nFor your own sensors, start with `downbow init`.")
