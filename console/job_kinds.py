"""The jobs that a console can ask for. Each is checked here, in the daemon, before a process is started for it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..daemon.config.cues import Name

MOST_CLASSES = 32


class _Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    part: str


class DrawRegion(_Request):
    kind: Literal["region"] = "region"
    region: dict[str, float] = Field(max_length=6)


class Calibrate(_Request):
    kind: Literal["calibrate"] = "calibrate"
    wait_s: float = Field(default=5.0, ge=0, le=600)


class Teach(_Request):
    kind: Literal["teach"] = "teach"
    classes: list[Name] = Field(default=[], max_length=MOST_CLASSES)
    """Empty is all that the model knows."""
    seconds: float = Field(default=8.0, ge=2, le=120)
    hand: bool = False


class Undo(_Request):
    """Back to the model that the part had before its last lesson."""

    kind: Literal["undo"] = "undo"


Request = DrawRegion | Calibrate | Teach | Undo
REQUESTS: dict[str, Any] = {"region": DrawRegion, "calibrate": Calibrate, "teach": Teach, "undo": Undo}
