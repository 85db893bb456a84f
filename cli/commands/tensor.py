"""`downbow tensor`"""

from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError, import_extra
from .. import training_options as options

app = typer.Typer()
PICTURE_WIDTH = 480  # pixels; a whole multiple of each of the paper's widths


@app.command()
def tensor(
    session: Annotated[Path, typer.Argument(help="A session of a pianist.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PNG", help="The picture to write.")],
    at: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Where in the session its second starts.")] = 0.0,
    resolution: options.ResolutionOption = None,
    ratio: options.Ratio = None,
    part: options.PartOption = None,
) -> None:
    """Save one second of the piano paper's audio-visual tensor as a picture."""
    from dataclasses import replace

    import numpy as np

    from ...api.training_options import parse_ratio, parse_resolution
    from ...models.piano.corpus import read_corpus
    from ...models.piano.training import WINDOW_S
    from ...models.settings import Settings
    from ...recognition.piano.tensor import paper_input
    from ...streams.atomic import atomic
    from ...streams.session import read_takes
    from ...streams.signals import REST
    from ...streams.takes import Label

    size, share = parse_resolution(resolution), parse_ratio(ratio)
    if output.suffix.lower() != ".png":
        raise DownbowError(f"--output {output}: end the name with .png.")
    takes = [take for take in read_takes(session) if take.instrument == "piano" and part in (None, take.part)]
    if len(takes) != 1:
        raise DownbowError(f"{session} has {len(takes)} such piano parts. Name a pianist's session, and --part.")
    second = replace(takes[0], labels=(Label(at, at + WINDOW_S, REST),))
    corpus = read_corpus([second], [REST], Settings("paper", WINDOW_S), settled=1.0)
    if not corpus.sensors:
        raise DownbowError(f"{session} has no sound and no arm in view at {at:g} s. Choose another time with --at.")
    sound, points = (corpus.windows(x, np.array([0]))[0] if x in corpus.sensors else None for x in ("audio", "camera"))
    zoom = PICTURE_WIDTH // size[0]
    picture = paper_input(sound, points, size, share).repeat(zoom, axis=0).repeat(zoom, axis=1)
    with atomic(output) as draft:
        import_extra("matplotlib.image", "train").imsave(draft, picture, format="png")
    print(f"Wrote {output}. Time runs down. Blue and red are the sound, and darkness is the skeleton.")
