"""Importing takes, with a progress bar at a terminal."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from ..drivers.landmarks.video import VideoReader
from ..streams.importers.destination import Placed
from ..streams.importers.imu import Units
from ..streams.importers.take_list import Row, import_rows


def import_with_progress(
    rows: Sequence[Row], folder: Path, units: Units, bundles: Path | None, overlays: Path | None = None
) -> list[Placed]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Reading", total=len(rows))

        def show(share: float) -> None:
            """Of the current row, which only a whole one ends."""
            progress.update(task, completed=int(progress.tasks[0].completed) + share)

        with closing(VideoReader(bundles, overlays, lambda share: show(0.99 * share))) as videos:
            return import_rows(rows, folder, units, lambda: show(1), videos)
