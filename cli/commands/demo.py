"""`downbow demo`"""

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
    seconds: Annotated[
        float | None,
        typer.Option(min=0, help="Stop after this long. Default: one piece, unless the console is opened."),
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A model folder, or one for each instrument. Default: the starters.")
    ] = None,
    solo: Annotated[Literal["violin", "piano"] | None, typer.Option(help="Let only this one play.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed plays the same piece differently.")] = 0,
    show: Annotated[Path | None, typer.Option(help="Play this show's `violin` and `piano`, with its models.")] = None,
    rig: Annotated[bool, typer.Option("--rig", help="Send to the outputs of --show, and fire its cues.")] = False,
) -> None:
    """Play a simulated violinist and pianist through the real pipeline, in real time. It needs no hardware."""
    from ...daemon.system.os_signals import OsSignals

    signals = OsSignals()

    from contextlib import closing, nullcontext
    from tempfile import TemporaryDirectory

    from rich.console import Console
    from rich.live import Live

    from ...console.live_console import LiveConsole
    from ...daemon.config.outputs import OutputConfig
    from ...daemon.config.show import load_show
    from ...daemon.outputs.osc import parse_destination
    from ...daemon.system.instance_lock import only_instance
    from ...rehearsal.model_choice import ModelChoice
    from ...simulator.programmes import DEMO_SCRIPT
    from ...streams.orders import Order
    from ..demo.show import OSC, DemoShow, demo_show
    from ..demo.view import DemoView

    models, terminal = ModelChoice(model or [], show), Console()
    staged = load_show(show) if show else None
    if rig and not staged:
        raise DownbowError("--rig sends to a show's outputs. Name the show file with --show.")
    tables: dict[str, OutputConfig] = dict(staged.outputs) if staged and rig else {}
    if osc or not rig:
        tables[OSC] = parse_destination(osc or "127.0.0.1:9000")
    wanted: tuple[str, ...] = (solo,) if solo else ("violin", "piano")
    played: list[str] = [part for part in wanted if not staged or part in staged.parts]
    if not played:
        raise DownbowError(f"The demo plays parts called violin and piano, and {show} has none of them. Rename one.")
    end_s = sum(passage.seconds for passage in DEMO_SCRIPT) if seconds is None else seconds
    drawn = terminal.is_terminal and not terminal.is_dumb_terminal
    view = DemoView(played, ", ".join(table.where for table in tables.values()), in_lines=not drawn)
    running = demo_show(played, models, tables, staged if rig else None)
    with (
        only_instance(show) if show and rig else nullcontext(),
        TemporaryDirectory(prefix="downbow-demo-") as scratch,
        closing(DemoShow(running, played, seed, view, view.see, Path(scratch))) as stage,
    ):
        stage.engine.obey(Order("arm", rig))
        stage.attach(live := LiveConsole(stage))
        assert live.console
        console, opened = live.console, False
        if console.listening:
            view.console_url = console.url
            print(f"The console is at {console.url}\n", end="", flush=True)
        # The display comes only now, because LiteRT prints a line of its own when the core is made.
        with Live(view, console=terminal, refresh_per_second=10, transient=True) if drawn else nullcontext():
            while stage.playing and not signals.stop and (stage.clock() < end_s or (opened and seconds is None)):
                stage.engine.step()
                opened = opened or console.watched
    print(f"Simulated: {view.totals()}.\nFor your own sensors, start with `downbow init`.")
