import re

import pytest
from console_kit import Client, RefusedError, browser_page, unused_tcp_port
from playwright.sync_api import expect
from rehearsal_kit import console_url, replaying, write_concert
from sensor_bench import eventually
from stage_kit import Receiver, write_show

from downbow.recognition.model import load_model
from downbow.streams.session import open_session


def drag(page, from_s, to_s):
    """Across the first lane, which has the labels."""
    box = page.locator("#timeline .rows").bounding_box()
    for time_s, button in ((from_s, page.mouse.down), (to_s, page.mouse.up)):
        page.mouse.move(box["x"] + box["width"] * time_s / 30, box["y"] + 15)
        button()


def test_in_a_browser_a_passage_is_looped_and_a_label_is_corrected_and_taught(tmp_path):
    path = write_concert(tmp_path / "concert.mcap")
    recorded = path.read_bytes()
    with Receiver() as rig:
        options = "--port", unused_tcp_port(), "--paused", "--osc", f"127.0.0.1:{rig.port}"
        with replaying(path, *options) as replay, browser_page(console_url(replay)) as page:

            def press(name):
                page.get_by_role("button", name=name, exact=True).click()

            expect(page.locator("#mode")).to_contain_text("REPLAY")
            expect(page.locator("#timeline .status")).to_have_text(re.compile("^Tap or drag"))
            expect(page.locator(".heard b").first).to_be_visible()
            drag(page, 15, 16.5)
            press("Loop")
            press("Play")
            eventually(lambda: rig.values("/violin/is/legato")[-5:] == [1, 0, 1, 0, 1], 60)
            press("Pause")
            eventually(lambda: rig.values("/violin/articulation")[-1] == "rest", 60)
            assert all(14.9 < place_s < 16.6 for place_s in rig.values("/downbow/replay/time") if place_s)

            drag(page, 2.5, 19.5)
            press("Accept")
            page.locator(".labels b", has_text="legato").click()
            page.get_by_label("Label", exact=True).fill("flautando")
            press("Label")
            expect(page.locator(".labels b").last).to_have_text("flautando")
            press("Teach")
            expect(page.locator(".lesson")).to_contain_text("Wrote", timeout=200_000)
            expect(page.locator(".lane.differ")).to_contain_text("flautando ≠ legato")
            press("Play")
            eventually(lambda: "flautando" in rig.values("/violin/articulation"), 60)
    assert "flautando" in load_model(tmp_path / "models/taught").card.classes
    assert open_session(path).labels["violin"][-1].name == "flautando" and path.read_bytes() == recorded


def test_the_console_reaches_no_rig_unasked_refuses_slips_and_moves_to_the_next_session(tmp_path):
    first, second = (write_concert(tmp_path / name) for name in ("a.mcap", "b.mcap"))
    port, edit = unused_tcp_port(), {"session": str(first), "part": "violin"}
    with Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port)
        with replaying(first, second, "--as-sent", "--show", show, "--port", port), Client(port) as client:
            client.ask("timeline/go", {"place": "coda"})
            client.wait("state", lambda state: state["switches"]["hold"])
            for verb, args, why in [
                ("seek", {"place_s": "soon"}, "place_s"),
                ("loop", {"span": [5, 5.1]}, "at least"),
                ("choose", {"playing": "stater", "rival": ""}, "mean 'starter'"),
                ("label", edit | {"span": [40, 50], "name": "a"}, "Select one"),
                ("teach", edit | {"name": "../elsewhere"}, "letters, digits"),
                ("teach", edit | {"name": "ada"}, "no labels"),
            ]:
                with pytest.raises(RefusedError, match=why):
                    client.ask(f"timeline/{verb}", args)
            client.ask("timeline/next")
            client.wait("timeline", lambda about: about["session"] == str(second))
            with pytest.raises(RefusedError, match="moved on"):
                client.ask("timeline/label", edit | {"span": [1, 2], "name": "a"})
    assert rig.messages == [] and not list(tmp_path.glob("*.json"))
