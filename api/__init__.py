"""Downbow from Python: `load` a session, `recognise` it or arrays, and `teach`, `train` or `evaluate` a model.

`Recogniser` follows a live stream. See docs/python.md.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ..streams.errors import DownbowError

if TYPE_CHECKING:
    from .arguments import Camera, Depth
    from .learning import NewModel, evaluate, teach, train
    from .recogniser import Event, Recogniser, recognise
    from .sessions import Session, load
    from .takes import take
    from .training_options import TrainingOptions

__all__ = [
    "Camera",
    "Depth",
    "DownbowError",
    "Event",
    "NewModel",
    "Recogniser",
    "Session",
    "TrainingOptions",
    "evaluate",
    "load",
    "recognise",
    "take",
    "teach",
    "train",
]
# The lightest come first, so that reading a session does not load the networks.
_MODULES = ("arguments", "sessions", "recogniser", "takes", "training_options", "learning")


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, since the core takes about a second to load."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(importlib.import_module(f".{module}", __name__), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
