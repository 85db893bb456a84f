"""What has been measured about one player's sensors, and the file that keeps it."""

import json
import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ..streams.atomic import atomic
from ..streams.errors import DownbowError
from ..streams.names import clean_name
from ..streams.samples import Vector

FORMAT = 1
LARGEST_FILE_BYTES = 65_536  # a calibration takes about 500
LARGEST_BIAS_DPS = 30.0  # MEMS gyro data sheets allow up to 20
LARGEST_LAG_S = 0.5
REMEDY = "Measure it again with `downbow calibrate`."


class DepthRegion(BaseModel):
    """Where to look for the player: fractions of the depth picture, and a range of distances."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    left: float = Field(default=0.0, ge=0, le=1)
    top: float = Field(default=0.0, ge=0, le=1)
    right: float = Field(default=1.0, ge=0, le=1)
    bottom: float = Field(default=1.0, ge=0, le=1)
    near_mm: float = Field(default=500.0, gt=0)
    far_mm: float = Field(default=4500.0, gt=0)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom or self.near_mm >= self.far_mm:
            raise ValueError("left, top and near_mm must be less than right, bottom and far_mm")
        return self


class Calibration(BaseModel):
    """The defaults describe sensors that have not been calibrated."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = FORMAT
    performer: Annotated[str, AfterValidator(clean_name)] = ""
    down_axis: Vector | None = None
    """The axis, in the band's own frame, about which a down bow turns it by the right-hand rule."""
    reversed: bool | None = None
    """Whether the band's x points at the hand, and not at the elbow as is usual; None if that could not be told."""
    gyro_bias_dps: Vector = (0.0, 0.0, 0.0)
    region: DepthRegion = DepthRegion()
    depth_lag_s: float = Field(default=0.0, ge=-LARGEST_LAG_S, le=LARGEST_LAG_S)
    """How much later a movement is stamped in depth than in the IMU."""

    @field_validator("down_axis")
    @classmethod
    def _crosses_the_forearm(cls, axis: Vector | None) -> Vector | None:
        if axis is not None and not 0.1 < math.hypot(axis[1], axis[2]) < 2:
            raise ValueError("must be a unit vector across the forearm, which lies along x")
        return axis

    @field_validator("gyro_bias_dps")
    @classmethod
    def _is_small(cls, bias_dps: Vector) -> Vector:
        if max(map(abs, bias_dps)) > LARGEST_BIAS_DPS:
            raise ValueError(f"must be within ±{LARGEST_BIAS_DPS:g} degrees a second")
        return bias_dps


def parse_calibration(fields: Mapping[str, Any] | None, source: str) -> Calibration:
    """Check a calibration that was stored in `source`, a file or a session. None gives the defaults."""
    version = (fields or {}).get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise DownbowError(
            f"{source}: the calibration has format {version}, and this Downbow reads format {FORMAT}. Update Downbow."
        )
    try:
        return Calibration.model_validate(fields or {})
    except ValidationError as error:
        fault = error.errors()[0]
        key, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        raise DownbowError(f"{source}: calibration key {key}: {cause}. {REMEDY}") from error


def load_calibration(path: Path) -> Calibration:
    if not path.is_file():
        raise DownbowError(f"{path}: there is no such calibration file. Make it with `downbow calibrate`.")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise DownbowError(f"{path} is over {LARGEST_FILE_BYTES} bytes, so it is not a calibration. {REMEDY}")
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DownbowError(f"{path} is not a calibration in JSON: {error}. {REMEDY}") from error
    if not isinstance(fields, dict) or "format" not in fields:
        raise DownbowError(f'{path} is not a calibration: it has no "format" key. {REMEDY}')
    return parse_calibration(fields, str(path))


def save_calibration(calibration: Calibration, path: Path) -> Path | None:
    """Write the file whole or not at all. Returns where the one that it replaces was kept, if there was one."""
    previous = path.with_name(f"{path.stem}.previous{path.suffix}") if path.exists() else None
    with atomic(path) as draft:
        draft.write_text(calibration.model_dump_json(indent=2) + "\n", encoding="utf-8")
        if previous:
            with atomic(previous) as copy:
                shutil.copyfile(path, copy)
    return previous
