"""`downbow teach`"""

from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError
from .. import training_options as options

app = typer.Typer()


@app.command()
def teach(
    sessions: Annotated[list[Path], typer.Argument(help="Labelled sessions, or one show file to prompt the player.")],
    output: options.Output,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="Default: the part's model, or the starter.")
    ] = None,
    classes: Annotated[
        str, typer.Option(metavar="A,B,…", help="Live: what to prompt for, new gestures too. Default: the model's.")
    ] = "",
    ignore: Annotated[bool, typer.Option("--ignore", help="Live: also prompt for movement to ignore.")] = False,
    seconds: Annotated[float, typer.Option(min=2, max=120, help="Live: how long each class is played.")] = 8.0,
    part: Annotated[str | None, typer.Option(help="Needed if there is more than one.")] = None,
    hand: options.Hand = False,
) -> None:
    """Adapt a model to a player in seconds, with their own gestures and things to ignore."""
    from ... import api
    from ...streams.takes import label_name
    from ..teach import teach_show

    if [path.suffix.casefold() for path in sessions] == [".toml"]:
        names = [name for each in classes.split(",") if (name := label_name(each))]
        teach_show(sessions[0], part, start, output, names, ignore, seconds, hand)
    else:
        if classes or ignore:
            raise DownbowError("--classes and --ignore prompt a live player. In sessions, the labels say both.")
        print(api.teach(sessions, output, start=start, part=part, hand=hand))
