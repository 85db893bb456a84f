"""`downbow import`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command("import")
def import_takes(
    takes: Annotated[Path, typer.Argument(help="A CSV with the columns performer, label or labels, imu and depth.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the sessions.")],
    accel_unit: Annotated[
        Literal["g", "m/s2", "mg"] | None, typer.Option(help="The IMU files' unit, if not g.")
    ] = None,
    gyro_unit: Annotated[Literal["deg/s", "rad/s"] | None, typer.Option(help="Their unit, if not deg/s.")] = None,
) -> None:
    """Turn IMU logs, depth and labels into sessions, one for each row of a list."""
    from rich.console import Console
    from rich.progress import Progress

    from ...streams.importers.imu import Units
    from ...streams.importers.take_list import import_rows, read_take_list

    rows = read_take_list(takes)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Importing", total=len(rows))
        import_rows(rows, output, Units(accel_unit, gyro_unit), lambda: progress.advance(task))
    print(f"Imported {len(rows)} session{'s' * (len(rows) != 1)} into {output}")
