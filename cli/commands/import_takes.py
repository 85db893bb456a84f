"""`downbow import`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command("import")
def import_takes(
    takes: Annotated[Path, typer.Argument(help="A CSV: performer, label or labels, imu, depth, video, audio, hand.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the sessions.")],
    accel_unit: Annotated[
        Literal["g", "m/s2", "mg"] | None, typer.Option(help="For IMU files whose headings name no unit.")
    ] = None,
    gyro_unit: Annotated[Literal["deg/s", "rad/s"] | None, typer.Option(help="The same for their gyros.")] = None,
    region: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Where the pianist is, in fractions of the picture.")
    ] = None,
    side: Annotated[Literal["auto", "left", "right"], typer.Option(help="The pianist's arm to follow.")] = "auto",
    mirrored: Annotated[
        bool, typer.Option("--mirrored", help="The videos are mirror images, as from a selfie.")
    ] = False,
    close_up: Annotated[bool, typer.Option("--close-up", help="The videos show a hand and no body.")] = False,
    overlays: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw what was found in each video as DIR/<stem>.png.")
    ] = None,
    bundles: Annotated[Path | None, typer.Option(metavar="DIR", help="The --to of `models fetch`, if any.")] = None,
) -> None:
    """Turn IMU logs, depth, video, sound, hand landmarks and labels into sessions, one for each row of a list."""
    from contextlib import closing

    from rich.console import Console
    from rich.progress import Progress

    from ...drivers.landmarks.video import VideoReader
    from ...recognition.instruments import INSTRUMENTS
    from ...streams.framing import Framing, parse_region
    from ...streams.importers.imu import Units
    from ...streams.importers.take_list import import_rows, read_take_list

    rows = read_take_list(
        takes,
        Framing(
            region=parse_region(region, "--region") if region else None, side=side, mirrored=mirrored, close_up=close_up
        ),
    )
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Importing", total=len(rows))

        def show(share: float) -> None:
            """Of the current row, which only a whole one ends."""
            progress.update(task, completed=int(progress.tasks[0].completed) + share)

        with closing(VideoReader(bundles, overlays, lambda share: show(0.99 * share))) as videos:
            units = Units(accel_unit, gyro_unit)
            placed = import_rows(rows, output, units, lambda: show(1), videos, lambda x: INSTRUMENTS[x].audio_block)
    for each in placed:
        for note in each.notes:
            print(f"{each.path.name}: {note}")
    count = sum(each.written for each in placed)
    print(f"Imported {count} session{'' if count == 1 else 's'} into {output}")
