"""`downbow init`"""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...streams.atomic import atomic
from ...streams.errors import DownbowError

app = typer.Typer()
TEMPLATE = Path(__file__).parents[2] / "daemon" / "config" / "show_template.toml"


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The show file to write, or its folder.")] = Path("show.toml"),
    instrument: Annotated[str, typer.Option(help="violin, viola, cello, bass or piano.")] = "violin",
    microphone: Annotated[
        bool | None, typer.Option(help="Listen to the string player. Default: unless --imu or --kinect is given.")
    ] = None,
    camera: Annotated[bool, typer.Option("--camera", help="Watch the bow arm with a webcam.")] = False,
    imu: Annotated[
        Literal["ngimu", "riot", "riot3", "mugic", "zigsim", "myo", "myo-ble"] | None,
        typer.Option(help="A sensor on the bow arm."),
    ] = None,
    kinect: Annotated[bool, typer.Option("--kinect", help="Watch the bow arm with a Kinect V2.")] = False,
    piano: Annotated[bool, typer.Option("--piano", help="Add a pianist, with a camera and a microphone.")] = False,
    violin: Annotated[bool, typer.Option(help="--no-violin is for a pianist alone.")] = True,
) -> None:
    """Write a commented show file to start from."""
    from ...recognition.instruments import instrument_named

    path = path / "show.toml" if path.is_dir() or not path.suffix else path
    if path.exists():
        raise DownbowError(f"{path} is there already. Name another file, or remove it.")
    player = instrument_named(instrument)
    microphone = not (imu or kinect) if microphone is None else microphone
    head, strings, pianist, tail = re.split(
        r"^(?=# One table for each p|# A pianist)", TEMPLATE.read_text(encoding="utf-8"), flags=re.MULTILINE
    )
    if not (violin and player.bowed):
        strings, piano, tail = "", True, tail.replace('on = "violin.onset"', 'enter = "piano.technique.chord"')
    elif not (microphone or camera or imu or kinect):
        raise DownbowError("Without a microphone the player needs another sensor. Add --camera, --imu or --kinect.")
    else:
        wanted = {"audio": microphone, "camera": camera, "depth": kinect, f'imu = .*"{imu}"': imu}
        strings = _uncommented(strings, [key for key, on in wanted.items() if on])
        tail = tail if microphone else tail.replace(".onset", ".down")
        strings, tail = (text.replace("violin", player.name) for text in (strings, tail))
    if piano:  # One camera serves one part.
        pianist = _uncommented(pianist, [r"\[", "instrument", "audio", *([] if camera and strings else ["camera"])])
    with atomic(path) as draft:
        draft.write_text(head + strings + pianist + tail, encoding="utf-8")
    print(f"Wrote {path}. Edit it, then run: downbow check {path}")


def _uncommented(text: str, starts: list[str]) -> str:
    return re.sub(rf"^# (?={'|'.join(starts)})", "", text, flags=re.MULTILINE)
