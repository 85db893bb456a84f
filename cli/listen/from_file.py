"""Listening to an audio or video file: it is imported to a temporary session, and that is replayed."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ...daemon.outputs.output import Output
from ...daemon.outputs.registry import open_output
from ...drivers.inbox import Inbox
from ...rehearsal.choices import Choice, name_of
from ...rehearsal.model_choice import ModelChoice, parts_for
from ...rehearsal.places import parse_speed
from ...rehearsal.readings import Rerecognised
from ...rehearsal.rehearsal import Rehearsal
from ...rehearsal.replay_outputs import ReplayOutputs
from ...rehearsal.tracks import FileTrack
from ...rehearsal.transport import Excerpt
from ...streams.errors import DownbowError
from ...streams.importers.audio_video import contents_of
from ...streams.importers.imu import Units
from ...streams.importers.take_list import Row
from ...streams.session import Session, open_session
from ..importing import import_with_progress
from ..replay.run import give_sound, stop_cleanly_on_hangup
from ..replay.text_outputs import events_file
from .options import ListenOptions
from .view import ListenView


def listen_to_file(path: Path, options: ListenOptions, speed_text: str, events: Path | None, mute: bool) -> None:
    speed, part = parse_speed(speed_text), options.model.instrument.name
    if not path.is_file():
        raise DownbowError(f"{path} is not a file. Name an audio or video file, or none for the microphone.")
    if path.suffix.casefold() == ".mcap":
        raise DownbowError(f"{path} is a session. Play it with `downbow replay`.")
    stop_cleanly_on_hangup()
    with ExitStack() as stack:
        session = _imported(path, options, Path(stack.enter_context(TemporaryDirectory(prefix="downbow-listen-"))))
        sensors = session.sensors(part)
        options.model.require(sensors, str(path))
        loaded = parts_for(session, ModelChoice([options.model_folder] if options.model_folder else [], None))
        track = FileTrack(path) if "audio" in sensors else None
        choice = Choice(session, {name_of(loaded): Rerecognised(loaded)}, Excerpt(end_s=options.seconds), track)
        sender = stack.enter_context(closing(open_output("--osc", options.destination)))
        outputs = stack.enter_context(closing(ReplayOutputs({"--osc": sender})))
        rehearsal = stack.enter_context(closing(Rehearsal(choice, outputs, Inbox(), speed, last=True)))
        view = ListenView(options.model, sensors, path.name, options.destination.where, paced=speed < float("inf"))
        listeners: list[Output] = [view]
        if events:
            listeners.append(stack.enter_context(events_file(events, path.stem)))
        if view.drawn and not mute:
            give_sound(rehearsal, choice, "", required=False)
        outputs.rig.tap = view.see
        outputs.begin(session, listeners)
        with view.shown():
            rehearsal.transport.run()
            outputs.pause()  # A file can end in mid-phrase.


def _imported(path: Path, options: ListenOptions, folder: Path) -> Session:
    """Sound needs no MediaPipe, so a picture that cannot be read is left out, unless it was asked for."""

    def read(column: str) -> Session:
        row = Row(
            str(path), "unknown", options.model.instrument, {column: path}, options.framing, track=options.channel
        )
        (placed,) = import_with_progress([row], folder, Units(), options.bundles)
        return open_session(placed.path)

    has_sound, has_picture = contents_of(path)
    if options.camera and not has_picture:
        raise DownbowError(f"{path} has no moving picture. Leave out --camera.")
    if has_picture and options.camera is not False:
        if not has_sound:
            print(f"{path} has no sound, so only its picture is followed.", file=sys.stderr)
        try:
            return read("video")
        except DownbowError as error:
            if options.camera or not has_sound:
                raise
            session = read("audio")
            print(f"The picture is left out. {error}", file=sys.stderr)
            return session
    if not has_sound:
        remedy = "Leave out --no-camera to follow its picture." if has_picture else "Name an audio or video file."
        raise DownbowError(f"{path} has no sound. {remedy}")
    return read("audio")
