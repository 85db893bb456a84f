"""`downbow import`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command("import")
def import_takes(
    takes: Annotated[Path, typer.Argument(help="A CSV: performer, instrument, label, imu, depth, video, audio.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the sessions.")],
    accel_unit: Annotated[
        Literal["g", "m/s2", "mg"] | None, typer.Option(help="For IMU files whose headings name no unit.")
    ] = None,
    gyro_unit: Annotated[Literal["deg/s", "rad/s"] | None, typer.Option(help="The same for their gyros.")] = None,
    region: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Where the player is, in fractions of the picture.")
    ] = None,
    side: Annotated[Literal["auto", "left", "right"], typer.Option(help="The player's arm to follow.")] = "auto",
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
    from ...recognition.instruments import instrument_named
    from ...streams.framing import Framing, parse_region
    from ...streams.importers.imu import Units
    from ...streams.importers.take_list import read_take_list
    from ..importing import import_with_progress

    rows = read_take_list(
        takes,
        instrument_named,
        Framing(
            region=parse_region(region, "--region") if region else None, side=side, mirrored=mirrored, close_up=close_up
        ),
    )
    placed = import_with_progress(rows, output, Units(accel_unit, gyro_unit), bundles, overlays)
    for each in placed:
        for note in each.notes:
            print(f"{each.path.name}: {note}")
    count = sum(each.written for each in placed)
    print(f"Imported {count} session{'' if count == 1 else 's'} into {output}")
