"""`downbow replay`"""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError

app = typer.Typer()


@app.command()
def replay(
    sessions: Annotated[list[Path], typer.Argument(help="Session files, or folders of them.")],
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder, or one for each instrument. Default: the show's, or the starter."),
    ] = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Send the messages here.")] = None,
    speed: Annotated[str | None, typer.Option(metavar="X|max", help="Default: 1 when sending, else max.")] = None,
    events: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/<stem>.jsonl.")] = None,
    show: Annotated[Path | None, typer.Option(help="Use this show file's models.")] = None,
    rig: Annotated[bool, typer.Option("--rig", help="Send to the outputs of --show, and fire its cues.")] = False,
    scene: Annotated[str | None, typer.Option(help="With --rig: stay in this scene. Default: as recorded.")] = None,
    as_sent: Annotated[bool, typer.Option("--as-sent", help="Play a recording's own events instead.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only each session's totals.")] = False,
) -> None:
    """Recognise sessions again, each from a fresh state. Nothing is sent without --osc or --rig."""
    from ...streams.atomic import atomic
    from ...streams.session import find_sessions, open_session, require_distinct_stems
    from .. import replay as replaying
    from ..cues.rehearsal import ReplayedCues
    from ..outputs.osc import parse_destination
    from ..outputs.output import Output
    from ..outputs.text import EventsFile, Timeline
    from ..show import OutputTable, load_show

    tables: dict[str, OutputTable] = {"--osc": parse_destination(osc)} if osc else {}
    staged = load_show(show) if show and rig else None
    if staged:
        tables |= staged.outputs
    elif rig or scene:
        raise DownbowError("--rig sends to a show's outputs. Give both --show and --rig, which --scene needs too.")
    pace = _parse_speed(speed or ("1" if tables else "max"))
    models = replaying.ModelChoice(model or [], show)
    paths = find_sessions(sessions)
    if events:
        require_distinct_stems(paths)
    cues = None
    if staged and (staged.cues or scene):
        sheet = models.sheet_for(staged)
        cues = ReplayedCues(sheet, scene and sheet.scene_for(scene, ""), (lambda _: None) if quiet else print)
    # Every session is checked before the first one plays.
    plays = [
        (
            s,
            replaying.as_sent(s, cues)
            if as_sent
            else replaying.recognise(s, replaying.lineup_for(s, models), bool(tables), cues),
        )
        for s in map(open_session, paths)
    ]
    with ExitStack() as rig_stack:
        senders = {name: rig_stack.enter_context(closing(table.open(name))) for name, table in tables.items()}
        if cues:
            rig_stack.enter_context(closing(cues)).connect(senders)
        for session, moments in plays:
            print(f"{session.path} ({session.duration_s:.1f} s)")
            with ExitStack() as stack:
                outputs: list[Output] = [*senders.values(), stack.enter_context(closing(Timeline(quiet)))]
                if cues:
                    cues.begin(session)
                    outputs.append(cues)
                if events:
                    draft = stack.enter_context(atomic(events / f"{session.path.stem}.jsonl"))
                    outputs.append(stack.enter_context(closing(EventsFile(draft.open("w", encoding="utf-8")))))
                replaying.play(moments, outputs, pace)


def _parse_speed(text: str) -> float | None:
    if text.strip().lower() == "max":
        return None
    try:
        speed = float(text.lower().replace(",", ".").rstrip("x×"))
    except ValueError:
        speed = math.nan
    if not 0.001 <= speed < math.inf:
        raise DownbowError(f"--speed takes a number above 0, such as 1 or 0.5, or max, and not {text!r}.")
    return speed
