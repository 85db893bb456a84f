"""The arguments and options that `train`, `evaluate` and `teach` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class RecipeName(StrEnum):
    live = "live"
    paper = "paper"


Sessions = Annotated[list[Path], typer.Argument(help="Labelled session files, or folders of them.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
RecipeOption = Annotated[RecipeName, typer.Option(help="live is for concerts; paper is the published baseline.")]
Window = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="How far back the networks look. Default: 1.5; piano, 1.")
]
FixedMount = Annotated[bool, typer.Option("--fixed-mount", help="The sensor is always worn the same way.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and sessions give the same model.")]
Effort = Annotated[float, typer.Option(help="Train for this many times as long as usual.")]
PartOption = Annotated[str | None, typer.Option("--part", help="Use only the part of this name.")]
Hand = Annotated[bool, typer.Option("--hand", help="Piano: the labels are hand shapes, whatever the sessions hold.")]
ResolutionOption = Annotated[
    str | None, typer.Option("--resolution", metavar="WxH", help="The piano paper's tensor. Default: 80x120.")
]
Ratio = Annotated[str | None, typer.Option(metavar="P:S", help="That tensor's picture to sound. Default: 50:50.")]
