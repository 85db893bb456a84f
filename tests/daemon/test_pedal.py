"""One press of a foot gives one order, whatever the pedal sends on the way."""

import time
from unittest.mock import Mock

import pytest
from cue_kit import jack_server
from hypothesis import given
from hypothesis import strategies as st
from sensor_bench import eventually
from stage_kit import Daemon, Receiver

from downbow.daemon.config.pedal import ButtonConfig, PedalConfig
from downbow.daemon.control.pedal import Pedal, PedalButtons
from downbow.daemon.outputs.midi_port import MidiPort
from downbow.drivers.inbox import Inbox
from downbow.streams.orders import parse_order

NEXT = parse_order("scene", ["next"])
HOLD, LET_GO = (parse_order("hold", [position]) for position in ("on", "off"))
RELEASE_BOUNCE = [(0.0, 127), (0.3, 0), (0.303, 127), (0.306, 0)]
WOBBLE = [(0.05 * step, value) for step, value in enumerate([40, 62, 65, 63, 63, 65, 90, 127, 60, 0])]
PACKETS = {"controller": lambda value: (0xB0, 64, value), "note": lambda value: (0x90 if value else 0x80, 64, 90)}


def played(moves, kind="controller", does="scene next", **keys):
    """`moves` are times and values. Gives each order with its time, the clock being read every 10 ms."""
    buttons, orders = PedalButtons([ButtonConfig(**{kind: 64}, does=does, **keys)]), []
    packet, now_s = PACKETS.get(kind, lambda _: (0xC0, 64)), 0.0
    for at_s, value in [*moves, (moves[-1][0] + 1, None)]:
        while buttons.releasing and (now_s := now_s + 0.01) < at_s:
            orders += [(now_s, order) for order in buttons.settle(now_s)]
        now_s = at_s
        orders += [(at_s, order) for order in ([] if value is None else buttons.hear(packet(value), at_s))]
    return orders


def orders_of(*arguments, **keys):
    return [order for _, order in played(*arguments, **keys)]


bounces_s = st.lists(st.floats(0.0002, 0.003), max_size=3)
presses = st.lists(st.tuples(bounces_s, st.floats(0.035, 2), bounces_s, st.floats(0.05, 2)), min_size=1, max_size=6)


def bouncing(presses):
    """The moves, and the time at which each press begins."""
    moves, starts_s, now_s = [], [], 0.0
    for closing_s, down_s, opening_s, up_s in presses:
        starts_s.append(now_s)
        for value, gaps_s, stay_s in ((127, closing_s, down_s), (0, opening_s, up_s)):
            for gap_s in gaps_s:
                moves += [(now_s, value), (now_s + gap_s, 127 - value)]
                now_s += 2 * gap_s
            moves.append((now_s, value))
            now_s += stay_s
    return moves, starts_s


@given(presses, st.sampled_from(["controller", "note"]), st.booleans())
def test_each_press_of_a_bouncing_switch_acts_once_and_at_once(presses, kind, invert):
    moves, starts_s = bouncing(presses)
    moves = [(at_s, 127 - value if invert else value) for at_s, value in moves]
    assert played(moves, kind, invert=invert) == [(at_s, NEXT) for at_s in starts_s]
    assert orders_of(moves, kind, "hold", momentary=True, invert=invert) == [HOLD, LET_GO] * len(presses)


@given(st.integers(1, 4), st.floats(0.005, 0.5), st.integers(1, 40), st.booleans(), st.randoms())
def test_a_continuous_pedal_that_wobbles_acts_once_for_each_press(count, step_s, lingering, invert, chance):
    down = [*range(0, 64, 4), *[64] * lingering, *range(64, 128, 4), *[127] * lingering]
    values = [min(127, max(0, value + chance.randint(-8, 8))) for value in (down + down[::-1]) * count]
    moves = [(step_s * step, 127 - value if invert else value) for step, value in enumerate(values)]
    assert orders_of(moves, invert=invert) == [NEXT] * count
    assert orders_of(moves, does="hold", momentary=True, invert=invert) == [HOLD, LET_GO] * count


@given(st.lists(st.tuples(st.floats(0, 0.2), st.integers(0, 127)), max_size=40))
def test_whatever_came_before_a_momentary_switch_ends_up_where_the_foot_is(steps):
    moves, now_s = [], 0.0
    for gap_s, value in steps:
        moves.append((now_s := now_s + gap_s, value))
    for value, last in ((127, HOLD), (0, LET_GO)):
        assert [LET_GO, *orders_of([*moves, (now_s, value)], does="hold", momentary=True)][-1] == last


@pytest.mark.parametrize(
    ("moves", "count"),
    [
        (RELEASE_BOUNCE, 1),
        (WOBBLE, 1),
        ([(0, 63), (1, 0)], 0),
        ([(0, 64), (0.2, 0), (0.4, 64)], 2),
        ([(0, 127), (0.2, 63), (0.4, 127)], 2),
        ([(0, 127), (1, 0), (1.01, 127), (2, 0)], 1),  # The contact fails for a moment under the foot.
    ],
)
def test_how_many_presses_a_controller_makes(moves, count):
    assert orders_of(moves) == [NEXT] * count


@pytest.mark.parametrize("kind", ["controller", "note", "program"])
def test_a_switch_that_sends_no_release_acts_at_each_press_and_not_at_its_bounces(kind):
    moves = [(at_s, 127) for at_s in (0, 0.003, 0.006, 0.15, 0.18, 0.21, 0.24, 0.5)]
    assert played(moves, kind) == [(0, NEXT), (0.15, NEXT), (0.5, NEXT)]


def test_a_momentary_switch_goes_back_soon_after_the_last_bounce():
    (on_s, on), (off_s, off) = played(RELEASE_BOUNCE, does="hold", momentary=True)
    assert (on_s, on, off) == (0, HOLD, LET_GO) and 0.34 < off_s < 0.36


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(("does", "released"), [("hold", [LET_GO]), ("panic", []), ("arm off", [])])
def test_unplugging_lets_go_of_a_momentary_switch_but_never_ends_a_panic_or_arms(does, released, invert):
    button = ButtonConfig(controller=64, does=does, momentary=True, invert=invert)
    buttons, down = PedalButtons([button]), (0xB0, 64, 0 if invert else 127)
    assert buttons.unplug(0) + buttons.settle(1) == []
    assert buttons.hear(down, 2) == [button.order]
    assert buttons.unplug(3) + buttons.settle(4) + buttons.unplug(4) + buttons.settle(5) == released
    assert buttons.hear(down, 6) == [button.order]


def test_a_pedal_that_a_reload_closes_lets_go_of_a_momentary_hold(monkeypatch):
    def keep_open(port, on_opening):
        if not port.client:
            port.client = client
            on_opening()

    client, inbox = Mock(), Inbox()
    monkeypatch.setattr(MidiPort, "keep_open", keep_open)
    pedal = Pedal(PedalConfig(device="Foot", buttons=[ButtonConfig(note=1, does="hold", momentary=True)]), inbox)
    eventually(lambda: client.set_callback.called)
    client.set_callback.call_args[0][0](([0x90, 1, 9], 0.0), None)
    pedal.close()
    assert inbox.take_urgent() == [HOLD, LET_GO]


def test_a_program_change_cannot_be_inverted():
    with pytest.raises(ValueError, match="no release"):
        ButtonConfig(program=1, does="panic", invert=True)


def test_bad_pedals_work_a_running_show(tmp_path, program):
    rtmidi = pytest.importorskip("rtmidi")
    more = """
        [scenes]
        order = ["s1", "s2", "s3", "s4", "s5", "s6"]
        [pedal]
        device = "Foot"
        jack = true
        buttons = [
            { controller = 64, does = "scene next" },
            { controller = 65, does = "hold", momentary = true, invert = true },
            { controller = 66, does = "arm toggle" },
            { controller = 67, does = "panic", momentary = true },
        ]
    """
    with jack_server(program("jackd")), Receiver() as rig:
        foot = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "Foot")
        foot.open_virtual_port("out")

        def play(controller, *bursts):
            """Within a burst there is no sleep, which a busy computer could stretch into a second press."""
            for burst in bursts:
                for value in burst:
                    foot.send_message((0xB0, controller, value))
                time.sleep(0.3 if len(bursts) < 5 else 0.05)

        with Daemon(tmp_path, rig.port, more=more) as daemon:
            eventually(lambda: "pedal: connected" in daemon.log())
            play(64, [127, 0, 127], [0, 127, 0])
            play(64, *([value] for _, value in WOBBLE))
            play(66, [127], [0, 127, 0])
            play(65, [0])
            rig.wait_for("/downbow/state/hold", 1)
            play(65, [127])
            rig.next("/downbow/state/hold", 0)
            play(65, [0])
            eventually(lambda: rig.values("/downbow/state/hold")[-1] == 1)
            play(67, [127])
            rig.wait_for("/downbow/state/panic", 1)
            foot.close_port()  # with both pedals still down
            foot.delete()
            eventually(lambda: rig.values("/downbow/state/hold")[-1] == 0)
            assert daemon.stop() == 0
    assert [rig.values(f"/downbow/state/{name}")[-1] for name in ("scene", "arm", "hold", "panic")] == [3, 1, 0, 1]
