"""What `downbow listen` shows: a panel at a terminal, and otherwise a line for each change and each note."""

import math
import statistics
import sys
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from ...recognition.core import Part
from ...recognition.model import Model
from ...recognition.strings.signals import DOWN, LEVEL, ONSET, PITCH, UP
from ...streams.input_watch import CLIPPED, SILENT_DB, SOUND_DB, InputWatch
from ...streams.samples import AudioBlock, Input, Sensor
from ...streams.signals import REST, Event, Facet, Signal, Trigger, Value
from ...streams.sound import level_text, nearest_note
from ..meters import announced, meter_table, probability_meters, value_meter
from ..replay.text_outputs import subject_of

# The pitch of the note before rings on for the first of these, and the note is named after the second.
SETTLE_S, NOTE_S = 0.03, 0.12
WATCH_S = 3.0
SHOWN_TRIGGERS = 12


@dataclass
class _Note:
    onset: Event
    pitches: list[float] = field(default_factory=list)
    level: float = 0.0
    later_lines: list[str] = field(default_factory=list)
    """They wait for the note's own line, so that the times are in order."""


class ListenView:
    """An output for one part. The engine only stores values here, and another thread draws them."""

    def __init__(
        self, model: Model, sensors: Collection[Sensor], source: str, destination: str, paced: bool = True
    ) -> None:
        self._part, self._source, self._destination = model.instrument.name, source, destination
        self._signals = Part(model, sensors=frozenset(sensors)).signals
        self._classes = {REST, *model.classes_for(sensors)}
        self._console = Console()
        self.drawn = paced and self._console.is_terminal and not self._console.is_dumb_terminal
        self._latest: dict[Signal, Event] = {}
        self._counts: Counter[Signal] = Counter()
        self._notes: deque[str] = deque(maxlen=SHOWN_TRIGGERS)
        self._bows: deque[str] = deque(maxlen=SHOWN_TRIGGERS)
        self._note: _Note | None = None
        self._in_lines = False
        self._input, self._troubles = InputWatch(WATCH_S), dict[str, str]()
        self._time_s, self._played_s, self._judged_s = 0.0, -math.inf, 0.0

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._in_lines = not self.drawn
        if self._in_lines:
            print(f"Listening for a {self._part} in {self._source}. Sending to {self._destination}.", file=sys.stderr)
        live = Live(console=self._console, get_renderable=self.panel, refresh_per_second=10, transient=True)
        try:
            with live if self.drawn else nullcontext():
                yield
        finally:
            self._name_note()
            self._in_lines = False
            triggers = {x.title.lower(): self._counts[x] for x in self._signals if isinstance(x, Trigger)}
            counts = "".join(f"{n} {title}{'' if n == 1 else 's'}, " for title, n in triggers.items())
            print(f"{counts}{self._counts.total()} messages, sent to {self._destination}")

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.part != self._part:
                continue
            signal, note = event.signal, self._note
            self._latest[signal] = event
            self._counts[signal] += 1
            if signal == ONSET:
                self._name_note()
                self._note = _Note(event)
            elif note and signal == PITCH and event.time_s - note.onset.time_s >= SETTLE_S:
                note.pitches.append(event.value)
            elif note and signal == LEVEL:
                note.level = max(note.level, event.value)
            elif signal in (DOWN, UP):
                self._bows.append("down" if signal == DOWN else "up")
                self._print(event.time_s, self._part, signal.title.lower())
            elif isinstance(signal, Facet):
                self._print(event.time_s, subject_of(self._part, signal), f"{event.label}  {event.value:.0%}")

    def see(self, item: Input | None, events: Sequence[Event]) -> None:
        """The rig's tap. The level that is sent is 0 at rest, so trouble with the input shows only in its samples."""
        self._time_s = max(self._time_s, item.time_s if item else 0.0)
        if self._note and self._time_s - self._note.onset.time_s > NOTE_S:
            self._name_note()
        if announced(self._latest, self._signals[0]) != REST:
            self._played_s = self._time_s
        if isinstance(item, AudioBlock):
            self._input.see(item)
            if self._time_s - self._judged_s > 0.5:
                self._judged_s = self._time_s
                self._say("input", self._input_trouble())

    def sensor_trouble(self, device: str, detail: str) -> None:
        """An empty `detail` means that it works."""
        if self._troubles.get(device) and not detail and not self.drawn:
            print(f"{self._time_s:8.2f} s  The {device} works again.", file=sys.stderr)
        self._say(device, detail and f"{device.title()}: {detail}")

    def close(self) -> None: ...

    def _input_trouble(self) -> str:
        watch = self._input
        if watch.clipped:
            return CLIPPED
        if watch.full and watch.percentile_db(100) < SILENT_DB:
            return "The input is silent. Check the mute, the gain, --channel, and permission to use the microphone."
        if watch.full and self._time_s - self._played_s > WATCH_S and watch.percentile_db(50) > SOUND_DB:
            return f"There is sound, but no {self._part} is heard in it. For another instrument, use --instrument."
        return ""

    def _say(self, subject: str, trouble: str) -> None:
        if trouble != self._troubles.get(subject, ""):
            self._troubles = self._troubles | {subject: trouble}
            if trouble and not self.drawn:
                print(f"{self._time_s:8.2f} s  {trouble}", file=sys.stderr)

    def _name_note(self) -> None:
        note, self._note = self._note, None
        if note:
            name, cents = nearest_note(statistics.median(note.pitches)) if note.pitches else ("", 0)
            self._notes.append(name or "•")
            words = ["note", name and f"{name} {cents:+d} cents", level_text(note.level)]
            self._print(note.onset.time_s, self._part, "  ".join(filter(None, words)))
            print(*note.later_lines, sep="", end="", flush=True)

    def _print(self, time_s: float, subject: str, text: str) -> None:
        line = f"{time_s:8.2f} s  {subject}  {text}\n" if self._in_lines else ""
        if self._note:
            self._note.later_lines.append(line)
        else:
            print(line, end="", flush=True)

    def panel(self) -> Panel:
        latest, blocks = self._latest.copy(), []
        facets = [signal for signal in self._signals if isinstance(signal, Facet)]
        names = [announced(latest, facet) for facet in facets]
        blocks.append(Text("   ".join(names), "dim" if names[0] == REST else "bold green"))
        shares = probability_meters(latest, facets[0])
        rows = [row for row in shares if facets[0].nested or row[0] in self._classes]
        rows += [value_meter(latest, x, self._time_s) for x in self._signals if isinstance(x, Value)]
        blocks += [meter_table(rows)]
        for signal, title, recent in ((ONSET, "notes", self._notes), (DOWN, "bows", self._bows)):
            if signal in self._signals:
                blocks.append(Text.assemble((f"{title:10}", "dim"), " ".join(recent.copy()), no_wrap=True))
        blocks += [Text(trouble, "yellow") for trouble in self._troubles.values() if trouble]
        return Panel(
            Group(*blocks),
            title=Text(f"{self._part.title()}: {self._source}"),
            subtitle=Text(f"Sending to {self._destination}  Ctrl-C stops"),
            width=min(self._console.width, 80),
        )
