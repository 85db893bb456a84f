"""`downbow evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError, import_extra
from .. import training_options as options

app = typer.Typer()


@app.command()
def evaluate(
    sessions: options.Sessions,
    model: Annotated[Path | None, typer.Option(help="A model folder. Default: the starter.")] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Score each performer with a model trained on the others.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures and every take as JSON.")] = False,
    picture: Annotated[Path | None, typer.Option(help="Draw the confusion matrix in this PNG, SVG or PDF.")] = None,
    recipe: options.RecipeOption = options.RecipeName.live,
    window: options.Window = None,
    fixed_mount: options.FixedMount = False,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    part: options.PartOption = None,
    hand: options.Hand = False,
    resolution: options.ResolutionOption = None,
    ratio: options.Ratio = None,
) -> None:
    """Score a model on labelled sessions: each branch, each pair and all fused, for each performer."""
    from ... import api
    from ...models.summary import draw
    from ..evaluation_tables import print_figures
    from ..progress import showing_progress

    if picture:
        import_extra("matplotlib", "train")
        if picture.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise DownbowError(f"--picture {picture}: end the name with .png, .svg or .pdf.")
    chosen = api.TrainingOptions(recipe.value, window, fixed_mount, seed, effort, resolution, ratio)
    with showing_progress() as report:
        figures = api.evaluate(
            sessions, model=model, leave_one_out=leave_one_out, part=part, hand=hand, options=chosen, progress=report
        )
    if as_json:
        print(json.dumps(figures, indent=2))
    else:
        print_figures(figures)
    if picture:
        draw(figures, picture)
