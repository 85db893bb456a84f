"""The options of `downbow listen` that live sound and a file have in common."""

from dataclasses import dataclass
from pathlib import Path

from ...daemon.config.outputs import OscConfig
from ...recognition.model import Model
from ...streams.framing import Framing


@dataclass(frozen=True)
class ListenOptions:
    model: Model
    """Loaded for the instrument, which also names the part."""
    model_folder: Path | None
    destination: OscConfig
    channel: int | None
    camera: bool | None
    framing: Framing
    bundles: Path | None
    seconds: float
