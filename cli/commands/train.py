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
    from ...daemon.progress import showing_progress
    from ...models import training
    from ...recognition.model import check_destination, save_model

    check_destination(output)
    takes = options.takes_in(sessions, part)
    settings = options.settings_from(takes, recipe, window, fixed_mount, seed, effort, start, hand, resolution, ratio)
    with showing_progress() as report:
        model = training.train(takes, settings, report)
    kept, card = save_model(model, output), model.card
    print(f"Wrote {output}: {', '.join(card.all_classes)}.")
    scores = ", ".join(f"{name} {share:.0%}" for name, share in card.scores.accuracy.items())
    if scores:
        mark = " (simulated)" if card.material[-1].simulated else ""
        print(f"Windows right in validation{mark}: {scores}.")
        print(f"Held out for it: {card.scores.held_out}.")
    if kept:
        print(f"The model that was there is now {kept}.")
