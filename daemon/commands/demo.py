"""`downbow demo`"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...streams.errors import DownbowError

app = typer.Typer()


@app.command()
def demo(
    osc: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to send the messages. Default: 127.0.0.1:9000.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long. Default: one piece.")] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A model folder, or one for each instrument. Default: the starters.")
    ] = None,
    solo: Annotated[Literal["violin", "piano"] | None, typer.Option(help="Let only this one play.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed plays the same piece differently.")] = 0,
    show: Annotated[Path | None, typer.Option(help="Play this show's `violin` and `piano`, with its models.")] = None,
    rig: Annotated[bool, typer.Option("--rig", help="Send to the outputs of --show, and fire its cues.")] = False,
) -> None:
    """Play a simulated violinist and pianist through the real pipeline, in real time. It needs no hardware."""
    from ..signals import Signals

    signals = Signals()

    from rich.console import Console
    from rich.live import Live

    from ...recognition.calibration import Calibration
    from ...simulator import piano
    from ...simulator.programmes import DEMO_SCRIPT, demo_performances
    from ..demo import on_the_rig, run_demo
    from ..demo_view import DemoView
    from ..lineup import make_seat
    from ..outputs.osc import parse_destination
    from ..replay import ModelChoice
    from ..show import OutputTable, load_show

    models, console = ModelChoice(model or [], show), Console()
    staged = load_show(show) if show else None
    if rig and not staged:
        raise DownbowError("--rig sends to a show's outputs. Name the show file with --show.")
    tables: dict[str, OutputTable] = dict(staged.outputs) if staged and rig else {}
    if osc or not rig:
        tables["--osc"] = parse_destination(osc or "127.0.0.1:9000")
    sheet = models.sheet_for(staged) if staged and rig else None
    end_s = sum(passage.seconds for passage in DEMO_SCRIPT) if seconds is None else seconds
    lineup = {}
    for part in (solo,) if solo else ("violin", "piano"):
        if staged and part not in staged.parts:
            continue
        loaded, folder = models.for_part(part, part)
        lineup[part] = make_seat(loaded, Calibration(), loaded.card.sensors, "simulated", folder)
    if not lineup:
        raise DownbowError(f"The demo plays parts called violin and piano, and {show} has none of them. Rename one.")
    performances = {"violin": demo_performances(seed), "piano": piano.demo_performances(seed)}
    drawn = console.is_terminal and not console.is_dumb_terminal
    view = DemoView(list(lineup), ", ".join(table.where for table in tables.values()), in_lines=not drawn)
    display = Live(view, console=console, refresh_per_second=10, transient=True) if drawn else nullcontext()
    senders = {name: table.open(name) for name, table in tables.items()}
    stage = partial(on_the_rig, staged, sheet, senders) if staged and sheet else None
    outputs = [*senders.values(), view]
    run_demo(lineup, performances, outputs, view.see, lambda now_s: signals.stop or now_s >= end_s, display, stage)
    print(f"Simulated: {view.totals()}.\nFor your own sensors, start with `downbow init`.")
