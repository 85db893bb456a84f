"""What the scripts that make the starter models share."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path

from ..recognition.model import check_destination, save_model
from ..streams.takes import Take
from .settings import Settings
from .training import train


def make_starter(material: Callable[[], list[Take]], settings: Settings, usage: str | None) -> None:
    """Writes to the folder on the command line, and logs each twentieth of the way."""
    if len(sys.argv) != 2:
        sys.exit(usage)
    logging.basicConfig(format="%(asctime)s %(message)s")
    folder, logged = Path(sys.argv[1]), set()

    def report(stage: str, done: float) -> None:
        if (step := (stage.partition(" (")[0], int(20 * done))) not in logged:
            logged.add(step)
            logging.getLogger(__name__).warning("%s: %.0f%%", step[0], 100 * done)

    check_destination(folder)
    save_model(train(material(), settings, report), folder)
