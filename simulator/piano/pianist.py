"""Who plays, and where. The defaults are an average adult, filmed from the right in a small hall."""

from dataclasses import dataclass
from typing import Literal, Self

from ..curves import log_uniform, seeded


@dataclass(frozen=True)
class Pianist:
    """Habits are those of this player's balanced posture. A fault is added to them."""

    name: str = "simulated-pianist"
    size: float = 1.0
    """1 is a person 1.75 m tall."""
    neck_m: float = 0.17
    """From between the shoulders to between the ears."""
    lean_deg: float = 8.0
    head_deg: float = 14.0
    """How far the neck slopes forward."""
    wrist_m: float = 0.0
    """How much higher than usual the wrist is held."""
    curl: float = 1.0
    bench_m: float = 0.0
    """How much higher than usual the bench is."""
    reach_m: float = 0.36
    """From the shoulders forward to the wrists."""
    liveliness: float = 1.0
    unevenness: float = 1.0

    @classmethod
    def random(cls, seed: int) -> Self:
        rng = seeded(seed, 20)
        return cls(
            name=f"simulated-pianist-{seed}",
            size=rng.uniform(0.85, 1.1),
            neck_m=rng.uniform(0.16, 0.19),
            lean_deg=rng.uniform(0, 16),
            head_deg=rng.uniform(6, 24),
            wrist_m=rng.uniform(-0.008, 0.008),
            curl=rng.uniform(0.85, 1.2),
            bench_m=rng.uniform(-0.03, 0.04),
            reach_m=rng.uniform(0.28, 0.43),
            liveliness=log_uniform(rng, 0.6, 1.6),
            unevenness=log_uniform(rng, 0.5, 2.0),
        )


@dataclass(frozen=True)
class Room:
    """The piano, the hall, the microphone and the camera."""

    piano: int = 0
    """Seeds the instrument's timbre and tuning."""
    reverberation_s: float = 0.9
    reverberation_db: float = -10.0
    """Its energy against the direct sound's."""
    level_db: float = -24.0
    """Of a note played mezzo forte, against full scale."""
    noise_db: float = -40.0
    """Against that note."""
    colouring_db: float = 2.0
    """How uneven the microphone and the room are across frequencies."""
    company: float = 0.0
    """The share of the time for which a violin, talk, applause or knocks are heard."""
    side: Literal["left", "right"] = "right"
    """The arm that is followed."""
    far_arm: bool = False
    """Whether the camera is on the other side from that arm."""
    yaw_deg: float = 10.0
    """0 is square to the player's side; positive is towards the front."""
    pitch_deg: float = 8.0
    roll_deg: float = 0.0
    distance_m: float = 2.2
    zoom: float = 1.0
    aspect: float = 16 / 9
    jitter_m: float = 0.004
    """Of the pose landmarks."""
    hand_losses_per_s: float = 0.05

    @classmethod
    def random(cls, seed: int) -> Self:
        rng = seeded(seed, 21)
        return cls(
            piano=seed,
            reverberation_s=log_uniform(rng, 0.25, 2.0),
            reverberation_db=rng.uniform(-22, 0),
            level_db=rng.uniform(-46, -18),
            noise_db=rng.uniform(-60, -18),
            colouring_db=rng.uniform(1, 5),
            company=float(rng.choice([0.0, 0.3, 0.7])),
            side="right" if rng.random() < 0.65 else "left",
            far_arm=bool(rng.random() < 0.2),
            yaw_deg=rng.uniform(-25, 40) if rng.random() < 0.8 else rng.uniform(-45, 70),
            pitch_deg=rng.uniform(-3, 25),
            roll_deg=rng.normal(0, 2),
            distance_m=rng.uniform(1.5, 4.0),
            zoom=rng.uniform(0.6, 1.1),
            aspect=float(rng.choice([16 / 9, 4 / 3, 1.0])),
            jitter_m=log_uniform(rng, 0.003, 0.014),
            hand_losses_per_s=log_uniform(rng, 0.02, 0.4),
        )
