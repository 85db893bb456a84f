"""`downbow report`"""

from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError

app = typer.Typer()


@app.command()
def report(
    session: Annotated[Path, typer.Argument(help="A session file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The page, or its folder. Default: beside the session.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="Recognise again with this model; give one for each instrument.")
    ] = None,
    show: Annotated[Path | None, typer.Option(help="Recognise again with this show file's models.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Recognise again, even if it is a recording.")] = False,
) -> None:
    """Write one self-contained HTML page with a timeline of bowing, notes, technique and posture."""
    from ...rehearsal.model_choice import ModelChoice, parts_for, recognise
    from ...rehearsal.readings import stored_events
    from ...streams.atomic import atomic
    from ...streams.session import open_session
    from ..report.digest import digest
    from ..report.page import GENERATOR, render

    opened, page = open_session(session), output or session.parent
    page = page / f"{session.stem}.html" if page.is_dir() or not page.suffix else page
    if page.exists():
        with page.open("rb") as file:
            if GENERATOR.encode() not in file.read(200):
                raise DownbowError(f"{page} is there already, and is not a report. Name another file with -o.")
    if opened.has_events and not (again or model or show):
        events = stored_events(opened).read(opened.events(probabilities=False))
        source = "as it was recognised and sent at the time"
    else:
        loaded = parts_for(opened, ModelChoice(model or [], show))
        events = recognise(opened, loaded)
        names = (
            Path(player.info.model).name if player.info.model else "the starter model" for player in loaded.values()
        )
        source = f"recognised afterwards with {' and '.join(dict.fromkeys(names))}"
    html = render(opened, digest(opened, events), source)
    with atomic(page) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    print(f"Wrote {page}")
