"""`downbow listen`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def listen(
    file: Annotated[Path | None, typer.Argument(help="An audio or video file. Default: the microphone.")] = None,
    instrument: Annotated[
        str | None, typer.Option(help="violin, viola, cello, bass or piano. Default: the model's, or violin.")
    ] = None,
    osc: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to send the messages.")] = "127.0.0.1:9000",
    model: Annotated[Path | None, typer.Option(help="A model folder. Default: the starter.")] = None,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="A microphone from `downbow devices`. Default: the system's.")
    ] = "",
    channel: Annotated[
        int | None, typer.Option("--channel", "--track", min=1, max=256, help="One input, or one track of the file.")
    ] = None,
    camera: Annotated[
        bool | None, typer.Option("--camera/--no-camera", help="Watch the player too. Default: only in a video.")
    ] = None,
    camera_name: Annotated[str, typer.Option(metavar="NAME|URL", help="Which camera, if there are several.")] = "",
    region: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Where the player is, in fractions of the picture.")
    ] = None,
    bundles: Annotated[Path | None, typer.Option(metavar="DIR", help="The --to of `models fetch`, if any.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    speed: Annotated[str | None, typer.Option(metavar="X|max", help="For a file. Default: 1.")] = None,
    events: Annotated[Path | None, typer.Option(metavar="DIR", help="For a file: write DIR/<stem>.jsonl.")] = None,
    mute: Annotated[bool, typer.Option("--mute", help="Do not play a file's sound at a terminal.")] = False,
) -> None:
    """Show and send what the microphone, or an audio or video file, is playing. It needs no show file."""
    import math

    from ...daemon.outputs.osc import parse_destination
    from ...recognition.instruments import instrument_named
    from ...recognition.model import load_model
    from ...streams.errors import DownbowError
    from ...streams.framing import Framing, parse_region
    from ..listen.options import ListenOptions

    others = {"--device": device, "--camera-name": camera_name} if file else {"--speed": speed, "--events": events}
    if given := [name for name, value in others.items() if value]:
        raise DownbowError(f"{given[0]} is for {'live sound, and not for ' if file else ''}a file. Leave it out.")
    options = ListenOptions(
        model=load_model(model, instrument and instrument_named(instrument).name),
        model_folder=model,
        destination=parse_destination(osc),
        channel=channel,
        camera=True if camera_name else camera,
        framing=Framing(region=parse_region(region, "--region") if region else None),
        bundles=bundles,
        seconds=math.inf if seconds is None else seconds,
    )
    if file:
        from ..listen.from_file import listen_to_file

        listen_to_file(file, options, speed or "1", events, mute)
    else:
        from ..listen.live import listen_live

        listen_live(options, device, camera_name)
