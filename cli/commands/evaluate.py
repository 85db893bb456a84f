"""`downbow evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.markup import escape
from rich.table import Table

from ...streams.errors import DownbowError, import_extra
from .. import training_options as options

app = typer.Typer()
SHOWN_DELAYS_S = (0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5)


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
        Console().print(*_tables(figures))
        if seen := figures["seen_performers"]:
            print(f"The model has learnt from {', '.join(seen)}, so expect less with a new player.")
        if unknown := figures["unknown_labels"]:
            print(f"The model has no class for {', '.join(unknown)}, so those takes count as wrong.")
    if picture:
        draw(figures, picture)


def _tables(figures: dict[str, Any]) -> list[Table]:
    mark = " (simulated)" if figures["simulated"] else ""
    columns = list(figures["accuracy"])
    headings = [name.replace("+", "\n+ ") for name in columns]
    accuracy = Table("performer", *headings, title=f"Takes named correctly, of {len(figures['takes'])}{mark}")
    for performer, shares in (*figures["performers"].items(), ("all", figures["accuracy"])):
        accuracy.add_row(escape(performer), *(f"{shares[name]:.1%}" if name in shares else "" for name in columns))
    if facets := figures.get("facets"):
        accuracy.caption = ", ".join(f"{facet} alone {share:.1%}" for facet, share in facets.items())
    shown = [each for each in figures["after_change"] if each["t"] in SHOWN_DELAYS_S]
    timing = Table(*(f"{each['t']} s" for each in shown), title=f"Announced correctly, by time since a change{mark}")
    timing.add_row(*(f"{each['accuracy']:.1%}" for each in shown))
    return [accuracy, timing] if shown else [accuracy]
