"""Every instrument that Downbow recognises."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..streams.errors import DownbowError
from ..streams.names import suggest
from ..streams.samples import AUDIO_BLOCK, SENSORS, SHORT_AUDIO_BLOCK, Sensor
from ..streams.signals import Signal
from .answer import Answer
from .card import BranchName
from .front_end import FrontEnd
from .piano.answers import HandAnswer, PostureAnswer, TechniqueAnswer, label_for
from .piano.front_ends import PictureFrontEnd, SoundFrontEnd
from .profile import BASS_PROFILE, CELLO_PROFILE, VIOLA_PROFILE, VIOLIN_PROFILE, Profile
from .strings.articulation import Articulation
from .strings.camera import CameraFrontEnd
from .strings.depth import DepthFrontEnd
from .strings.imu import ImuFrontEnd
from .strings.microphone import MicrophoneFrontEnd

_MODELS = Path(__file__).resolve().parents[1] / "models"


@dataclass(frozen=True)
class Instrument:
    name: str
    family: str
    """Instruments of one family have the same front ends. They are trained alike, and can use each other's models."""
    front_ends: tuple[type[FrontEnd], ...]
    """Of those that have an opinion, the first says whether anyone is playing."""
    answers: tuple[type[Answer], ...]
    """One for each facet, in the order in which they are decided and shown."""
    starter: Path | tuple[str, ...]
    """The folder of its starter model. If its front ends judge by rule, with no networks, just their classes."""
    example: str
    """A sensor's line for the show file."""
    calibrates: bool = False
    bowed: bool = False
    """Its player's camera follows the bow arm."""
    audio_block: int = AUDIO_BLOCK
    """How many samples of sound the microphone's driver and the importer put in each block."""
    label_for: Callable[[Mapping[str, str]], str] = lambda said: next(iter(said.values()))
    """The class that a lesson would give to what is announced, which is by the name of each facet."""
    decision_phase: float = 0.0
    """A share of the time between decisions. Instruments that decide at different moments do not delay each other."""
    profile: Profile = VIOLIN_PROFILE

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return tuple(sensor for sensor in SENSORS if any(front_end.sensor == sensor for front_end in self.front_ends))

    @property
    def front_end_signals(self) -> tuple[Signal, ...]:
        return tuple(dict.fromkeys(signal for front_end in self.front_ends for signal in front_end.signals))

    @property
    def signals(self) -> tuple[Signal, ...]:
        """All that it can send, in the order shown. Its first facet says whether it is being played."""
        return (*(answer.facet for answer in self.answers), *self.front_end_signals)

    @property
    def branch_feeders(self) -> dict[Sensor, type[FrontEnd]]:
        """The front ends that have branches, which are those that a model depends on."""
        return {front_end.sensor: front_end for front_end in self.front_ends if front_end.branches}

    def to_calibrate(self, sensors: Collection[Sensor]) -> frozenset[Sensor]:
        """Those of a part's sensors that a calibration measures."""
        return frozenset(sensor for sensor in sensors if self.calibrates and sensor in ("imu", "depth"))

    def sensors_of(self, branch: BranchName) -> list[Sensor]:
        return [front_end.sensor for front_end in self.front_ends if branch in front_end.branches]


VIOLIN = Instrument(
    name="violin",
    family="strings",
    front_ends=(ImuFrontEnd, DepthFrontEnd, CameraFrontEnd, MicrophoneFrontEnd),
    answers=(Articulation,),
    starter=_MODELS / "starter",
    example='audio = { driver = "sounddevice" }',
    calibrates=True,
    bowed=True,
    audio_block=SHORT_AUDIO_BLOCK,
)
VIOLA = replace(VIOLIN, name="viola", profile=VIOLA_PROFILE)
CELLO = replace(VIOLIN, name="cello", profile=CELLO_PROFILE)
BASS = replace(VIOLIN, name="bass", profile=BASS_PROFILE)
PIANO = Instrument(
    name="piano",
    family="piano",
    front_ends=(SoundFrontEnd, PictureFrontEnd),  # Hands that move in silence are not playing.
    answers=(TechniqueAnswer, PostureAnswer, HandAnswer),
    starter=_MODELS / "piano" / "starter",
    example='camera = { driver = "opencv" }',
    label_for=label_for,
    decision_phase=0.5,
)
INSTRUMENTS = {instrument.name: instrument for instrument in (VIOLIN, VIOLA, CELLO, BASS, PIANO)}


def instrument_named(name: str) -> Instrument:
    """From a name as a user types it."""
    if (plain := name.strip().lower()) not in INSTRUMENTS:
        raise DownbowError(f"There is no instrument {name[:40]!r}. {suggest(plain, INSTRUMENTS)}")
    return INSTRUMENTS[plain]
