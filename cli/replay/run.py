"""`downbow replay`: sessions, one after another, to the outputs, the terminal and the console."""

import gc
import math
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from ...daemon.config.outputs import OutputConfig
from ...daemon.config.show import load_show
from ...daemon.control.controls import Controls
from ...daemon.outputs.osc import parse_destination
from ...daemon.outputs.output import Output
from ...daemon.outputs.registry import open_output
from ...daemon.system.instance_lock import only_instance
from ...drivers.inbox import Inbox
from ...rehearsal.audio_playback import AudioPlayback
from ...rehearsal.choices import Choice, Options, choose
from ...rehearsal.comparison import Notable, comparison
from ...rehearsal.model_choice import ModelChoice
from ...rehearsal.places import parse_speed
from ...rehearsal.rehearsal import Rehearsal
from ...rehearsal.replay_outputs import ReplayOutputs
from ...streams.errors import DownbowError
from ...streams.session import find_sessions, open_session, require_distinct_stems
from .keys import at_a_terminal
from .text_outputs import Timeline, events_file

if TYPE_CHECKING:
    from ...rehearsal.timeline import TimelinePanel


def rehearse(sessions: list[Path], options: Options) -> None:
    tables: dict[str, OutputConfig] = {"--osc": parse_destination(options.osc)} if options.osc else {}
    show = load_show(options.show) if options.show else None
    if show and options.rig:
        tables |= show.outputs
    elif options.rig or options.scene:
        raise DownbowError("--rig sends to a show's outputs. Give both --show and --rig, which --scene needs too.")
    listens = options.sound or (options.sound is None and bool(options.audio or options.speaker))
    open_ended = options.console or options.paused or options.times == math.inf
    speed = parse_speed(options.speed or ("1" if tables or open_ended or listens else "max"))
    keys = speed < math.inf and not (options.events or options.quiet) and at_a_terminal()
    _check(options, speed, keys)
    models, paths = ModelChoice(options.models, options.show), find_sessions(sessions)
    if options.events:
        require_distinct_stems(paths)
    if options.audio and len(paths) > 1:
        raise DownbowError("--audio goes with one session. For several, put each one's sound beside it, named alike.")
    sheet = models.sheet_for(show) if show and options.rig and (show.cues or options.scene) else None
    scene = sheet and options.scene and sheet.scene_for(options.scene, "")
    choices = [choose(open_session(path), options, models, keys or options.console) for path in paths]
    if listens and not any(choice.track for choice in choices):
        raise DownbowError(f"{paths[0]} has no sound. Put {paths[0].stem}.wav beside it, or name a file with --audio.")
    stop_cleanly_on_hangup()
    with ExitStack() as stack:
        if options.show and options.rig:
            stack.enter_context(only_instance(options.show))
        senders = {name: stack.enter_context(closing(open_output(name, table))) for name, table in tables.items()}
        outputs = stack.enter_context(
            closing(ReplayOutputs(senders, sheet, scene or None, None if options.quiet else print))
        )
        reach = _reach(tables, options)
        if tables and not keys:
            print(f"REPLAY. {reach}", file=sys.stderr)
        panel, inbox = None, Inbox()
        if show and options.rig:
            stack.enter_context(closing(Controls(inbox))).open(show)
        gc.freeze()  # What is loaded by now need not be searched again and again.
        stack.callback(gc.unfreeze)
        for choice in choices:
            with closing(Rehearsal(choice, outputs, inbox, speed, last=choice is choices[-1])) as rehearsal:
                if options.console and not panel:
                    from ...rehearsal.timeline import TimelinePanel

                    panel = stack.enter_context(closing(TimelinePanel(rehearsal, options, show, models, paths, reach)))
                    print(f"Console: {panel.url}", flush=True)
                if listens or (options.sound is None and (keys or panel)):
                    give_sound(rehearsal, choice, options.speaker, required=listens)
                _play(rehearsal, choice, options, panel, reach if keys else None)
            if rehearsal.quits:
                break


def _check(options: Options, speed: float, keys: bool) -> None:
    if options.events and (options.console or options.paused or options.times > 1):
        raise DownbowError("--events writes one straight pass. Leave out --loop, --times, --paused and --console.")
    if speed == math.inf and (options.console or options.paused or options.times == math.inf or options.sound):
        raise DownbowError("--loop, --paused, --sound and --console need a --speed that is a number, and not max.")
    if options.paused and not (keys or options.console):
        raise DownbowError("--paused waits for a key, and none can be read here. Use a terminal, or add --console.")
    if not math.isfinite(options.audio_offset_s) or abs(options.audio_offset_s) > 1e6:
        raise DownbowError(f"--audio-offset takes seconds, such as 2.5 or -1, and not {options.audio_offset_s}.")


def _reach(tables: Mapping[str, OutputConfig], options: Options) -> str:
    if options.rig:
        return f"Sending to the RIG: {', '.join(f'{name} ({table.where})' for name, table in tables.items())}"
    return f"Sending only to {tables['--osc'].where}" if tables else "Nothing is sent"


def stop_cleanly_on_hangup() -> None:
    """A window that is closed must not leave a note or a light on."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # The shell sends a second one, which would cut the clearing up short.
        raise KeyboardInterrupt

    main = threading.current_thread() is threading.main_thread()
    if main and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, stop)


def give_sound(rehearsal: Rehearsal, choice: Choice, device: str, required: bool) -> None:
    if choice.track:
        try:
            rehearsal.speaker = AudioPlayback(choice.track, device, lambda: rehearsal.transport.playhead)
            rehearsal.transport.lead_s = rehearsal.speaker.lead_s
        except DownbowError as error:
            if required:
                raise
            print(f"Playing without sound. {error}", file=sys.stderr)


def _play(
    rehearsal: Rehearsal, choice: Choice, options: Options, panel: "TimelinePanel | None", reach: str | None
) -> None:
    """`reach` is given if the terminal's keys are to work."""
    session, transport, notable = choice.session, rehearsal.transport, Notable()
    print(f"{session.path} ({session.duration_s:.1f} s)")
    transport.paused, transport.stays = options.paused, options.paused or options.console
    with ExitStack() as stack:
        listeners: list[Output] = [stack.enter_context(closing(Timeline(options.quiet)))]
        if options.events:
            listeners.append(stack.enter_context(events_file(options.events, session.path.stem)))
        if panel or (reach and options.against):
            rehearsal.precompute()
        elif options.against and options.times == 1:
            listeners.append(notable)
        if panel:
            panel.show(rehearsal)
        if reach:
            from .terminal import Terminal

            stack.enter_context(Terminal(rehearsal, reach).shown())
        transport.outputs.begin(session, listeners)
        transport.run()
        if options.rig:  # A session can end in mid-phrase, and a rig may have lights on its flags and meters.
            transport.outputs.pause()
    if options.against and (not rehearsal.precomputed or not transport.stays):
        print(*comparison(choice, notable, options.quiet), sep="\n")
