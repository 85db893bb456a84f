"""`downbow replay`"""

import math
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def replay(
    sessions: Annotated[list[Path], typer.Argument(help="Session files, or folders of them.")],
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder, or one for each instrument. Default: the show's, or the starter."),
    ] = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Send the messages here.")] = None,
    speed: Annotated[
        str | None, typer.Option(metavar="X|max", help="Default: 1 when sending or rehearsing, else max.")
    ] = None,
    events: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/<stem>.jsonl.")] = None,
    show: Annotated[Path | None, typer.Option(help="Use this show file's models.")] = None,
    rig: Annotated[bool, typer.Option("--rig", help="Send to the outputs of --show, and fire its cues.")] = False,
    scene: Annotated[str | None, typer.Option(help="With --rig: stay in this scene. Default: as recorded.")] = None,
    as_sent: Annotated[bool, typer.Option("--as-sent", help="Play a recording's own events instead.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only each session's totals.")] = False,
    start: Annotated[
        str | None, typer.Option("--from", metavar="PLACE", help="A time, as in 1:23.5, or a marker.")
    ] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="PLACE", help="A time or a marker.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Repeat from --from to --to until stopped.")] = False,
    times: Annotated[int | None, typer.Option(min=1, metavar="N", help="Play it this many times.")] = None,
    paused: Annotated[bool, typer.Option("--paused", help="Wait at the start.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL|SHOW.toml|sent|starter", help="Show where this differs.")
    ] = None,
    console: Annotated[bool, typer.Option("--console", help="Serve the console, with a timeline.")] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The console's. Default: the show's, or 8765.")
    ] = None,
    audio: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: <stem>.wav or the like, or the session's own.")
    ] = None,
    audio_offset: Annotated[
        float, typer.Option(metavar="SECONDS", help="Where in that file the session begins.")
    ] = 0.0,
    sound: Annotated[bool | None, typer.Option("--sound/--mute", help="Default: sound, when worked by hand.")] = None,
    speaker: Annotated[str, typer.Option(metavar="NAME", help="The sound output. Default: the system's.")] = "",
) -> None:
    """Recognise sessions again, or rehearse with them. Nothing is sent without --osc or --rig."""
    from ...rehearsal.choices import Options
    from ..replay.run import rehearse

    options = Options(
        models=model or [],
        osc=osc,
        speed=speed,
        events=events,
        show=show,
        rig=rig,
        scene=scene,
        as_sent=as_sent,
        quiet=quiet,
        start=start,
        end=end,
        times=times or (math.inf if loop else 1),
        paused=paused,
        against=against and against.strip(),
        console=console or bool(port),
        port=port,
        audio=audio,
        audio_offset_s=audio_offset,
        sound=sound,
        speaker=speaker,
    )
    rehearse(sessions, options)
