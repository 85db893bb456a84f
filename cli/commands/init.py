"""`downbow init`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...streams.atomic import atomic
from ...streams.errors import DownbowError

app = typer.Typer()
TEMPLATE = Path(__file__).parents[2] / "daemon" / "config" / "show_template.toml"


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The show file to write, or its folder.")] = Path("show.toml"),
    imu: Annotated[
        Literal["ngimu", "riot", "riot3", "mugic", "zigsim", "myo", "myo-ble"],
        typer.Option(help="The sensor on the bow arm."),
    ] = "ngimu",
    kinect: Annotated[bool, typer.Option("--kinect", help="Also use a Kinect V2.")] = False,
    piano: Annotated[bool, typer.Option("--piano", help="Add a pianist, with a camera and a microphone.")] = False,
    violin: Annotated[bool, typer.Option(help="--no-violin is for a pianist alone.")] = True,
) -> None:
    """Write a commented show file to start from."""
    path = path / "show.toml" if path.is_dir() or not path.suffix else path
    if path.exists():
        raise DownbowError(f"{path} is there already. Name another file, or remove it.")
    lines = TEMPLATE.read_text(encoding="utf-8").splitlines(keepends=True)
    for index, line in enumerate(lines):
        if (line.startswith("# imu = ") and f'"{imu}"' in line) or (kinect and line.startswith("# depth = ")):
            lines[index] = line.removeprefix("# ")
    first, second = (
        next(n for n, line in enumerate(lines) if start in line) for start in ("[parts.violin]", "# A pianist")
    )
    if piano or not violin:
        table = slice(lines.index("# [parts.piano]\n"), lines.index("\n", second))
        lines[table] = [line.removeprefix("# ") for line in lines[table]]
    if not violin:
        del lines[first:second]
    with atomic(path) as draft:
        draft.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {path}. Edit it, then run: downbow check {path}")
