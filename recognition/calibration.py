"""What has been measured about one player's sensors."""

from pydantic import BaseModel, ConfigDict

from ..streams.samples import Vector


class Region(BaseModel):
    """Where to look for the player: fractions of the depth picture, and a range of distances."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0
    near_mm: float = 500.0
    far_mm: float = 4500.0


class Calibration(BaseModel):
    """The defaults describe sensors that have not been calibrated."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: int = 1
    gyro_bias_dps: Vector = (0.0, 0.0, 0.0)
    region: Region = Region()
    depth_lag_s: float = 0.0
    """How much later a movement is stamped in depth than in the IMU."""
