"""`downbow sessions`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError

app = typer.Typer()
group = typer.Typer(help="List, inspect, trim, label, merge, export and repair sessions.", no_args_is_help=True)
app.add_typer(group, name="sessions")

One = Annotated[Path, typer.Argument(help="A session file.")]
Many = Annotated[list[Path], typer.Argument(help="Session files, or folders of them.")]
NewFile = Annotated[Path, typer.Option("--output", "-o", help="The new session file.")]
Start = Annotated[float, typer.Option(min=0, help="Seconds from the session's start.")]
End = Annotated[float | None, typer.Option(min=0, help="Seconds from the session's start. Default: its end.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@group.command("list")
def list_sessions(
    sessions: Annotated[list[Path] | None, typer.Argument(help="Files or folders. Default: sessions, or here.")] = None,
    as_json: AsJson = False,
) -> None:
    """One line for each session."""
    from ...streams.session import find_sessions
    from ..session_report import print_list

    if not print_list(find_sessions(sessions or [Path("sessions" if Path("sessions").is_dir() else ".")]), as_json):
        raise typer.Exit(1)


@group.command()
def inspect(session: One, as_json: AsJson = False) -> None:
    """A session's streams, rates, gaps, labels, markers and model. It reads every chunk, and so finds any damage."""
    from ...streams.session import open_session
    from ..session_report import print_details

    print_details(opened := open_session(session, scan=True), as_json)
    if opened.damage:
        raise DownbowError(f"{session} is damaged. `downbow sessions repair` copies all that can be read of it.")


@group.command()
def trim(session: One, output: NewFile, start: Start = 0.0, end: End = None) -> None:
    """Copy a stretch into a new session."""
    from ...streams.session import edit, open_session

    edit.trim(open_session(session), _unused(output), start, math.inf if end is None else end)
    print(f"Wrote {output} ({open_session(output).duration_s:.1f} s)")


@group.command()
def label(
    session: One,
    name: Annotated[str, typer.Argument(help="What is played from --start to --end.")] = "",
    start: Start = 0.0,
    end: End = None,
    clear: Annotated[bool, typer.Option("--clear", help="Leave that stretch unlabelled.")] = False,
    track: Annotated[
        Path | None, typer.Option(help="Add the labels of a file from Audacity, Reaper or Sonic Visualiser.")
    ] = None,
    performer: Annotated[str, typer.Option(help="Say who played.")] = "",
    part: Annotated[str | None, typer.Option(help="The part, if the session has several.")] = None,
) -> None:
    """Label a session in place. A new label replaces only what it overlaps."""
    from dataclasses import replace

    from ...streams.importers.take_list import labels_between
    from ...streams.names import clean_name, require_distinct
    from ...streams.session.edit import open_for_editing, rewrite, with_labels
    from ...streams.takes import Label, label_name

    name, performer = label_name(name), clean_name(performer)
    if (ways := bool(name) + clear + bool(track)) > 1 or not (ways or performer):
        raise DownbowError("Give one of a label's name, --clear and --track, or give --performer.")
    with open_for_editing(session) as opened:
        parts = opened.header.parts
        if (part := part or (next(iter(parts)) if len(parts) == 1 else "")) not in parts:
            raise DownbowError(f"Say which part of {session} with --part: {', '.join(parts)}.")
        labels, markers = opened.labels[part], opened.markers
        end_s = min(opened.duration_s, math.inf if end is None else end)
        if track:
            added, points = labels_between(track, 0.0, opened.duration_s)
            labels = with_labels(labels, added)
            markers = sorted({*markers, *points}, key=lambda marker: marker.time_s)
        elif ways and not start < end_s:
            raise DownbowError(f"{session} lasts {opened.duration_s:.1f} s. Give --start before --end, and within it.")
        elif ways:
            labels = with_labels(labels, [Label(start, end_s, name)])
        require_distinct((label.name for label in labels), f"{session}: the labels")
        info = replace(parts[part], performer=performer or parts[part].performer)
        header = replace(opened.header, parts=parts | {part: info})
        edited = replace(opened, header=header, labels=opened.labels | {part: labels}, markers=markers)
        rewrite(edited, session.resolve())
    plural = "" if len(labels) == 1 else "s"
    print(f"{session}: {len(labels)} label{plural}, played by {info.performer or 'nobody named'}")


@group.command()
def merge(sessions: Many) -> None:
    """Move the labels and markers from a rehearsal into the session's own file."""
    from ...streams.session import find_sessions, open_session
    from ...streams.session.corrections import corrections_path
    from ...streams.session.edit import open_for_editing, rewrite

    for path in find_sessions(sessions):
        if corrected := corrections_path(open_session(path).path).exists():
            with open_for_editing(path) as session:
                rewrite(session, path.resolve())
        print(f"{path}: {'merged' if corrected else 'nothing to merge'}")


@group.command()
def export(sessions: Many, output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")]) -> None:
    """Write each stream as CSV, .npz or WAV, label tracks, sent events, and a takes.csv that imports them again."""
    from ...streams.session import find_sessions, open_session, require_distinct_stems
    from ...streams.session.export import export as export_sessions

    paths = list(dict.fromkeys(find_sessions(sessions)))
    require_distinct_stems(paths)
    export_sessions([open_session(path) for path in paths], output)
    print(f"Wrote {output / 'takes.csv'} and the files that it lists")


@group.command()
def repair(session: One, output: NewFile) -> None:
    """Copy what can be read of a truncated or damaged session, and index it."""
    from ...streams.session import open_session
    from ...streams.session.edit import rewrite

    rewrite(open_session(session, salvage=True), _unused(output))
    print(f"Wrote {output} ({open_session(output).duration_s:.1f} s)")


def _unused(path: Path) -> Path:
    if path.exists():
        raise DownbowError(f"{path} is there already. Name a new file.")
    return path
