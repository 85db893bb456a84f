"""`downbow train`"""

from pathlib import Path
from typing import Annotated

import typer

from .. import training_options as options

app = typer.Typer()


@app.command()
def train(
    sessions: options.Sessions,
    output: options.Output,
    recipe: options.RecipeOption = options.RecipeName.live,
    window: options.Window = None,
    fixed_mount: options.FixedMount = False,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    start: Annotated[Path | None, typer.Option("--from", metavar="MODEL", help="Train on from its weights.")] = None,
    part: options.PartOption = None,
    hand: options.Hand = False,
    resolution: options.ResolutionOption = None,
    ratio: options.Ratio = None,
) -> None:
    """Train a model. Classes come from the labels, and branches from the streams in the sessions."""
    from ... import api
    from ..progress import showing_progress

    chosen = api.TrainingOptions(recipe.value, window, fixed_mount, seed, effort, resolution, ratio)
    with showing_progress() as report:
        trained = api.train(sessions, output, start=start, part=part, hand=hand, options=chosen, progress=report)
    print(trained)
