"""`downbow calibrate`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def calibrate(
    source: Annotated[Path, typer.Argument(help="A show file, to prompt the player live, or a recorded session.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Default: the part's `calibration`, or calibrations/PERFORMER.json."),
    ] = None,
    part: Annotated[str | None, typer.Option(help="Needed if there is more than one.")] = None,
    performer: Annotated[str, typer.Option(help="Who plays. Default: the part's performer.")] = "",
    wait: Annotated[float, typer.Option(min=0, max=600, help="Seconds for the player to take their place.")] = 5.0,
) -> None:
    """Measure how the band is worn, its bias, where the player stands and the offset between the sensors."""
    from ..calibrate import calibrate_session, calibrate_show

    if source.suffix.casefold() == ".toml":
        calibrate_show(source, part, performer, output, wait)
    else:
        calibrate_session(source, part, performer, output)
