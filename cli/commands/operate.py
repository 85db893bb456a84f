"""`downbow arm`, `hold`, `panic`, `scene`, `fire` and `status`: working a show that is running."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ...streams.errors import DownbowError

app = typer.Typer()
Position = Annotated[str, typer.Argument(metavar="[on|off|toggle]", show_default=False)]
ShowFile = Annotated[Path | None, typer.Option(help="The running show's file. Default: show.toml, if it is here.")]
ControlPort = Annotated[int | None, typer.Option(min=1, max=65535, help="Its control port instead. Default: 9001.")]


def _order(verb: str, words: str, show: Path | None, port: int | None) -> None:
    from ...daemon.control.remote import control_address, describe, tell

    state = tell(control_address(show, port), verb, words)
    if refusal := state["refused"].get(verb):
        raise DownbowError(refusal)
    print(describe(state))


@app.command()
def arm(position: Position = "on", show: ShowFile = None, port: ControlPort = None) -> None:
    """Let a running show's cues fire. `arm off` stops them."""
    _order("arm", position, show, port)


@app.command()
def hold(position: Position = "on", show: ShowFile = None, port: ControlPort = None) -> None:
    """Ignore the players, as while they tune, until `hold off`. The scene's look stays."""
    _order("hold", position, show, port)


@app.command()
def panic(position: Position = "on", show: ShowFile = None, port: ControlPort = None) -> None:
    """End every cue and go to the show's panic look, until `panic off`."""
    _order("panic", position, show, port)


@app.command()
def scene(
    which: Annotated[str, typer.Argument(help="A name, a number from 1, next or previous.")],
    show: ShowFile = None,
    port: ControlPort = None,
) -> None:
    """Change a running show's scene."""
    _order("scene", which, show, port)


@app.command()
def fire(
    cue: Annotated[str, typer.Argument(help="A cue's name, or its number from 1.")],
    show: ShowFile = None,
    port: ControlPort = None,
) -> None:
    """Fire one cue of a running show by hand."""
    _order("fire", cue, show, port)


@app.command()
def status(
    lines: Annotated[int, typer.Option(min=0, max=100, help="How much of the cue log to show.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    show: ShowFile = None,
    port: ControlPort = None,
) -> None:
    """Show a running show's switches and scene, and why its last cues fired or were withheld."""
    from ...daemon.control.remote import control_address, describe, tell

    state = tell(control_address(show, port), None, lines=lines)
    print(json.dumps(state, indent=2) if as_json else "\n".join([*state["log"], describe(state)]))
