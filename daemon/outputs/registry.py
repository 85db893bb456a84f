"""Every output, by its `protocol` in the show file."""

from collections.abc import Callable
from typing import Any

from ..config.outputs import OutputConfig
from .dmx import DmxOutput
from .midi import MidiOutput
from .osc import OscOutput
from .output import Output

OUTPUTS: dict[str, Callable[[str, Any], Output]] = {
    "osc": OscOutput,
    "artnet": DmxOutput,
    "sacn": DmxOutput,
    "midi": MidiOutput,
}


def open_output(name: str, config: OutputConfig) -> Output:
    return OUTPUTS[config.protocol](name, config)
