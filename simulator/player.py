"""Who plays: a body, a way of holding the instrument, and an armband."""

from dataclasses import dataclass, replace

from ..streams.errors import DownbowError
from ..streams.samples import IMU_RATE_HZ, Vector
from .curves import Rng, log_uniform, seeded
from .instruments import BUILDS, Hold

PLACES = ("forearm", "wrist", "hand")


@dataclass(frozen=True)
class Band:
    """An IMU on the right forearm or hand. As usually worn, x points to the elbow and z is up while playing."""

    roll_deg: float = 0.0
    reversed: bool = False
    tilt_deg: tuple[float, float] = (0.0, 0.0)
    along: float = 0.3  # 0 at the elbow, 1 at the wrist
    gravity: bool = True
    accel_bias_g: Vector = (0.0, 0.0, 0.0)
    gyro_bias_dps: Vector = (0.0, 0.0, 0.0)
    accel_noise_g: float = 0.004
    gyro_noise_dps: float = 0.2
    # The flesh under the band is a spring: degrees of turn about x, y and z (rows) per g along them (columns).
    wobble_deg_per_g: tuple[Vector, Vector, Vector] = ((0.5, 1.0, -0.7), (0.0, 0.0, 0.3), (0.0, -0.3, 0.0))
    wobble_hz: float = 7.0
    wobble_damping: float = 0.3
    buzz_g: float = 0.0  # string vibration that reaches the band on resonant notes
    repeat_share: float = 0.0  # samples that only repeat the one before
    freezes_per_min: float = 0.0  # spells of up to half a second in which the reading stands still
    jitter_s: float = 0.003
    rate_hz: float = IMU_RATE_HZ  # 50 or 100
    # Above 0 it is on the back of the hand. At 1 the hand turns only with the bow, and below that with the forearm too.
    on_hand: float = 0.0

    @staticmethod
    def random(rng: Rng, any_mounting: bool) -> "Band":
        def vector(spread: float) -> Vector:
            x, y, z = rng.normal(0.0, spread, 3).tolist()
            return x, y, z

        roll_deg, reversed_ = rng.uniform(-180.0, 180.0), rng.random() < 0.3
        return Band(
            roll_deg=roll_deg if any_mounting else roll_deg / 9.0,
            reversed=any_mounting and reversed_,
            tilt_deg=vector(5.0)[:2],
            along=rng.uniform(0.15, 0.42) if rng.random() < 0.65 else rng.triangular(0.42, 0.95, 0.95),
            accel_bias_g=vector(0.02),
            gyro_bias_dps=vector(0.8),
            accel_noise_g=log_uniform(rng, 0.002, 0.012),
            gyro_noise_dps=log_uniform(rng, 0.08, 0.6),
            wobble_deg_per_g=(vector(1.1), vector(0.4), vector(0.4)),
            wobble_hz=rng.uniform(5.0, 11.0),
            wobble_damping=rng.uniform(0.2, 0.45),
            buzz_g=rng.uniform(0.03, 0.45) * (rng.random() < 0.45),
            repeat_share=rng.uniform(0.03, 0.3) * (rng.random() < 0.7),
            freezes_per_min=rng.uniform(1.0, 16.0) * (rng.random() < 0.3),
            jitter_s=log_uniform(rng, 0.001, 0.006),
        )

    def worn_at(self, place: str, rng: Rng) -> "Band":
        """A watch or a small sensor in place of the armband. It has bone under it, and a better radio."""
        if place == "forearm":
            return self
        return replace(
            self,
            along=rng.uniform(0.88, 1.0) if place == "wrist" else 1.0,
            on_hand=0.0 if place == "wrist" else rng.uniform(0.15, 0.75),
            rate_hz=100.0,
            gravity=rng.random() < 0.5,
            wobble_hz=rng.uniform(8.0, 18.0),
            repeat_share=0.0,
            freezes_per_min=0.0,
        )


@dataclass(frozen=True)
class Player:
    """The defaults are an average standing adult. Change a random one with `dataclasses.replace`."""

    name: str = "simulated"
    height_m: float = 1.72
    girth: float = 1.0
    seated: bool = False
    violin_yaw_deg: float = 38.0  # left of straight ahead
    violin_droop_deg: float = 5.0
    lowest_string_deg: float = 16.0  # how steeply the bow falls towards the frog on the G string
    string_step_deg: float = 17.0
    elbow_drop: float = 0.2  # 0 keeps the elbow in the bow's plane
    arm_lead_s: float = 0.008  # a supple wrist lets the forearm turn round before the bow
    sway: float = 1.0
    tremor: float = 0.8
    band: Band = Band()
    instrument: str = "violin"
    heavy_spiccato: bool = False  # slower and longer, from the arm, near the frog

    def __post_init__(self) -> None:
        if self.instrument not in BUILDS:
            raise DownbowError(f"The simulator has no instrument {self.instrument!r}. Use one of: {', '.join(BUILDS)}.")

    @staticmethod
    def random(seed: int, any_mounting: bool = False) -> "Player":
        """With `any_mounting` the band has any roll and may be reversed; the rest of the player is the same."""
        rng = seeded(seed, 1)
        return Player(
            name=f"simulated-{seed}",
            height_m=rng.uniform(1.5, 1.95),
            girth=rng.uniform(0.85, 1.3),
            seated=rng.random() < 0.3,
            violin_yaw_deg=rng.uniform(25.0, 52.0),
            violin_droop_deg=rng.uniform(-5.0, 15.0),
            lowest_string_deg=rng.uniform(5.0, 28.0),
            string_step_deg=rng.uniform(13.0, 20.0),
            elbow_drop=rng.uniform(-0.2, 0.6),
            arm_lead_s=rng.uniform(0.0, 0.016),
            sway=log_uniform(rng, 0.4, 2.0),
            tremor=log_uniform(rng, 0.45, 1.5),
            band=Band.random(rng, any_mounting),
        )

    @staticmethod
    def varied(seed: int, instrument: str = "violin", place: str = "forearm") -> "Player":
        """A random player with any mounting at one of `PLACES`. Half of them have a heavy spiccato."""
        if place not in PLACES:
            raise DownbowError(f"The simulator cannot put a sensor on the {place}. Use one of: {', '.join(PLACES)}.")
        player, rng = Player.random(seed, any_mounting=True), seeded(seed, 9)
        heavy = rng.random() < 0.5
        return replace(player, instrument=instrument, heavy_spiccato=heavy, band=player.band.worn_at(place, rng))

    @property
    def hold(self) -> Hold:
        return BUILDS[self.instrument].hold

    @property
    def on_chair(self) -> bool:
        """A cellist always sits. A bassist who is `seated` is perched on a high stool."""
        return self.instrument == "cello" or (self.seated and self.instrument != "bass")

    @property
    def scale(self) -> float:
        """Body lengths are stated for the default height."""
        return self.height_m / Player.height_m
