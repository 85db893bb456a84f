"""One session in rehearsal: all that the terminal and the timeline show and work."""

from concurrent.futures import Future

from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from ..streams.names import suggest
from .audio_playback import AudioPlayback
from .choices import Choice, unused_name
from .lanes import Difference, differences
from .marking import Marking
from .places import neighbour
from .precompute import Precomputation
from .readings import Reading
from .replay_outputs import ReplayOutputs
from .transport import Transport


class Rehearsal:
    def __init__(self, choice: Choice, outputs: ReplayOutputs, inbox: Inbox, speed: float, last: bool) -> None:
        self.session, self.readings, self.last = choice.session, choice.readings, last
        self.playing, self.rival = [*self.readings, ""][:2]
        self.marking = Marking(choice.session)
        self.transport = Transport(self.marking, self.readings[self.playing], outputs, inbox, choice.passage, speed)
        self.precomputed: Precomputation | None = None
        self.speaker: AudioPlayback | None = None
        self.quits = False
        self.looks_at_s: float | None = None
        """Where to precompute first, if not at the playhead."""

    @property
    def trouble(self) -> str:
        return (self.speaker and self.speaker.failure) or (self.precomputed and self.precomputed.failure) or ""

    def precompute(self) -> None:
        def wanted_s() -> float:
            return self.transport.place_s if self.looks_at_s is None else self.looks_at_s

        before, self.precomputed = self.precomputed, Precomputation(self.session, self.readings, wanted_s)
        if before:
            before.close()

    def add_reading(self, name: str, reading: Reading) -> Future[None]:
        """It plays from now on, and is compared with the one that did."""
        name = unused_name(name, self.readings)
        self.readings = self.readings | {name: reading}
        self.precompute()
        return self.transport.call(lambda _: self.choose(name, self.playing))

    def choose(self, playing: str, rival: str) -> None:
        """For the transport's thread."""
        for name in filter(None, (playing or "?", rival)):
            if name not in self.readings:
                raise DownbowError(f"There is no {name[:64]!r} to play. {suggest(name, self.readings)}")
        if playing != self.playing:
            self.transport.play_from(self.readings[playing])
        self.playing, self.rival = playing, self.playing if rival == playing else rival
        if self.rival == playing:
            self.rival = ""

    def differences(self, start_s: float, end_s: float, bows: bool = False) -> list[Difference]:
        lanes = self.precomputed.lanes if self.precomputed else {}
        first, second = lanes.get(self.playing), lanes.get(self.rival)
        return differences(first, second, start_s, end_s, bows) if first and second else []

    def to_marker(self, forwards: bool) -> None:
        times_s = [0.0, *(marker.time_s for marker in self.marking.markers)]
        self._jump(times_s, forwards, "marker")

    def to_difference(self, forwards: bool) -> None:
        if not (self.precomputed and self.rival):
            raise DownbowError("Nothing is being compared. Give --against a model, a show file, sent or starter.")
        found = self.differences(0.0, self.session.duration_s)
        ends_s = {each.end_s for each in found}
        starts_s = [each.start_s for each in found if each.start_s not in ends_s]
        what = "difference" if self.precomputed.share == 1 else "difference in what is read so far"
        self._jump(starts_s, forwards, what)

    def leave(self, quits: bool) -> None:
        self.quits = quits
        self.transport.leave()

    def close(self) -> None:
        for each in (self.speaker, self.precomputed):
            if each:
                each.close()

    def _jump(self, times_s: list[float], forwards: bool, what: str) -> None:
        transport = self.transport
        if (time_s := neighbour(times_s, transport.place_s, forwards, not transport.paused)) is None:
            raise DownbowError(f"There is no {'later' if forwards else 'earlier'} {what}.")
        transport.seek(time_s)
