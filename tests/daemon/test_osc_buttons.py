"""A push button's press and release give one order, and messages from anything else mean what they say."""

import json
import subprocess

import pytest
from cue_kit import cue
from hypothesis import given
from hypothesis import strategies as st
from stage_kit import DOWNBOW, Daemon, Receiver, detache, downbow, packet, send, write_show

from downbow.daemon.control.osc_buttons import OscButtons
from downbow.streams.orders import VERBS, parse_order
from downbow.streams.session import write_take

NAMES = {"scene": ["storm", "act 0", "act 1", "Act 2", "2.5", "Été", "a b", "a_b"], "fire": ["bell", "lx 1"]}
WORDS = [
    *[(switch, word) for switch in ("arm", "hold", "panic", "record") for word in ("toggle", "on", "off")],
    *[("scene", word) for word in ("next", "previous", "storm", "act 1", "act 0", "2", "2.5")],
    *[("fire", word) for word in ("bell", "lx 1", "1")],
    ("mark", "cough"),
]
levels = st.sampled_from([(1.0, 0.0), (1, 0), (True, False), (127, 0)])


def orders_of(*messages, names=NAMES):
    buttons = OscButtons(lambda verb: names.get(verb, []))
    orders = [buttons.order(*address.partition("/")[::2], values) for address, *values in messages]
    return [order for order in orders if order]


def order(words):
    verb, *rest = words.split()
    return parse_order(verb, rest)


@given(st.lists(st.tuples(st.sampled_from(WORDS), levels, st.booleans())))
def test_each_press_is_one_order_and_no_release_is_any(presses):
    messages, wanted = [], []
    for (verb, word), (down, up), in_address in presses:
        messages += [(f"{verb}/{word}", level) if in_address else (verb, word, level) for level in (down, up)]
        counts = verb == "mark" and not in_address and type(down) is int  # as in "bar" 1
        wanted.append(parse_order(verb, [word, down] if counts else [word]))
    assert orders_of(*messages) == wanted


@pytest.mark.parametrize(
    ("messages", "wanted"),
    [
        ([("panic", 1.0), ("panic", 0.0), ("panic",)], ["panic on", "panic off", "panic on"]),
        ([("arm", "toggle"), ("arm", "toggle"), ("arm", "off")], ["arm toggle", "arm toggle", "arm off"]),
        ([("scene/next",), ("scene/next", 1), ("scene/next", 1), ("scene/next", None)], ["scene next"] * 4),
        ([("scene", 3.0), ("scene", 0.0), ("scene", 1), ("scene", 0)], ["scene 3", "scene 1"]),
        ([("scene", 2, 1.0), ("scene", 2, 0.0), ("scene", 2.5)], ["scene 2", "scene 2.5"]),
        ([("scene", "act", n) for n in (0.0, 1.0, 2.0, 7.0)], [f"scene act {n}" for n in (0, 1, 2, 7)]),
        ([("scene", "act", 2, 1.0), ("scene", "act", 2, 0.0)], ["scene act 2"]),
        ([("scene/act_2",), ("scene/ete",), ("scene/a_b",)], ["scene Act 2", "scene Été", "scene a_b"]),
        ([("scene/%C3%89t%C3%A9",), ("scene/strom",)], ["scene Été", "scene strom"]),
        ([("fire", "lx", 1), ("fire", 4), ("fire", 0)], ["fire lx 1", "fire 4"]),
        ([("mark", "bar", n) for n in (0, 1, 2, 9.0)], [f"mark bar {n}" for n in (0, 1, 2, 9)]),
        ([("mark", 1.0), ("mark", 0.0), ("mark", True), ("mark", False), ("mark",)], ["mark 1", "mark", "mark"]),
        ([("mark", 0), ("mark", "0"), ("scene", "0")], ["mark 0", "mark 0", "scene 0"]),
    ],
)
def test_what_messages_mean(messages, wanted):
    assert orders_of(*messages) == list(map(order, wanted))


def test_a_scene_can_be_called_0():
    assert orders_of(("scene", 0.0), names={"scene": ["0", "1"]}) == [order("scene 0")]


@pytest.mark.parametrize("message", [("arm/maybe", 1), ("scene/next", "soon"), ("arm", "toggle", float("nan"))])
def test_what_is_neither_a_press_nor_a_release_is_refused(message):
    with pytest.raises(ValueError, match="takes 1 or 0"):
        orders_of(message)


arguments = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary())


@given(st.sampled_from(VERBS), st.text(max_size=8), st.lists(arguments, max_size=3))
def test_any_message_is_obeyed_ignored_or_refused_by_name(verb, step, values):
    try:
        OscButtons(lambda verb: NAMES.get(verb, [])).order(verb, step, values)
    except ValueError as error:
        assert str(error).startswith(verb)


def test_push_buttons_work_a_running_show(tmp_path):
    more = '[record]\n[scenes]\norder = ["s1", "s2", "s3", "s4"]\n' + cue(
        name="bell", on="hand", to="rig", address="/bell"
    )
    with Receiver() as rig, Daemon(tmp_path, rig.port, more=more) as daemon:
        rig.wait_for("/downbow/heartbeat")
        for button in [("arm", "toggle"), ("scene", "next"), ("scene/next",), ("fire/bell",), ("mark", "cough")]:
            daemon.control(*button, 1.0)
            daemon.control(*button, 0.0)
        state = json.loads(downbow("status", "--json", "--show", daemon.show))
        assert daemon.stop() == 0
    assert (state["arm"], state["scene"], rig.values("/bell")) == (True, "s3", [1.0])
    assert "warning" not in daemon.log().replace("warning: violin imu", "")
    markers = json.loads(downbow("sessions", "inspect", *daemon.recordings(), "--json"))["markers"]
    assert [marker["text"] for marker in markers if "cough" in marker["text"]] == ["cough"]


def test_a_replay_takes_arguments_that_spell_a_scene_for_its_name(tmp_path):
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    more = '[scenes]\norder = ["calm", "act 1", "Act 2"]\n' + cue(on="scene", to="rig", address="/go")
    with Receiver() as rig:
        show, _, port = write_show(tmp_path, rig.port, more=more)
        command = [*DOWNBOW, "replay", tmp_path / "take.mcap", "--show", show, "--rig", "--loop", "--quiet"]
        with subprocess.Popen(command) as replay:
            try:
                rig.wait_for("/go")
                for number, message in enumerate([("/downbow/scene", "act", 1.0), ("/downbow/scene/act_2", 1.0)], 2):
                    send(port, packet(*message))
                    assert rig.wait_for("/downbow/state/scene", number)
            finally:
                replay.terminate()
