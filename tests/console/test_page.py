"""The page itself, in headless Chromium."""

import re
import signal
import socket
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
from console_kit import TABLET, browser_page, demo, unused_tcp_port, wait_for_port
from playwright.sync_api import expect
from stage_kit import Armband, Daemon, Receiver, eventually, packet

from downbow.daemon.config.show import load_show

TOKEN = "correct-horse-battery"
MARKUP = "<img src=x onerror=alert(1)>"
CUES = f"""
[scenes]
order = ["calm", "<i>storm", "flood", "rainbow"]
[[cues]]
name = "{MARKUP}"
on = "hand"
to = "rig"
address = "/thunder"
release = true
[[cues]]
on = "panic"
to = "rig"
address = "/work-lights"
"""
COLOURS = """canvas => new Set(new Uint32Array(
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size"""
SNOOP = """url => Promise.all([
    fetch(url + "admission").then(() => "read", () => "refused"),
    new Promise(done => Object.assign(new WebSocket(url.replace("http", "ws") + "socket"),
        {onopen: () => done("open"), onerror: () => done("refused")})),
    new Promise(done => document.body.append(Object.assign(document.createElement("iframe"),
        {src: url, onload: () => done("tried")}))),
])"""


class Waving(Armband):
    """A raised forearm that turns to and fro."""

    def __init__(self, port):
        super().__init__(port)
        turns = np.arange(100) / 50 * 2 * np.pi * 1.5
        rows = zip(300 * np.cos(turns), np.sin(np.sin(turns)), np.cos(np.sin(turns)), strict=True)
        self._packets = [packet("/sensors", x, 0.1 * x, 0.01 * x, 0.01 * y, y, z, 0, 0, 0, 1013) for x, y, z in rows]


def test_a_degraded_sensor_shows_its_cause_and_remedy_on_its_card(tmp_path):
    port = unused_tcp_port()
    with Receiver() as rig, Daemon(tmp_path, rig.port, more=f"[console]\nport = {port}\n") as daemon:
        wait_for_port(port)
        dead = Armband(daemon.imu_port)
        dead._packets = [packet("/sensors", 0, 0, 0, 0.1, 0.4 * np.sin(n / 6), 1, 0, 0, 0, 1013) for n in range(113)]
        with dead, browser_page(f"http://127.0.0.1:{port}/") as page:
            expect(page.locator(".chip.warn")).to_contain_text("degraded: dead gyro", timeout=30_000)
            expect(page.locator("main")).to_contain_text("Switch the gyro on")


def test_an_operator_arms_fires_changes_scene_panics_and_teaches_a_gesture(tmp_path):
    port = unused_tcp_port()
    with Receiver() as rig, Daemon(tmp_path, rig.port, more=f"[console]\nport = {port}\n{CUES}") as daemon:
        wait_for_port(port)
        with browser_page(f"http://127.0.0.1:{port}/") as page:
            cue = page.locator("#cues button", has_text=MARKUP)
            cue.click()
            expect(page.locator("#toasts")).to_contain_text(f"{MARKUP} is withheld: not armed")
            page.get_by_role("button", name="Disarmed").click()
            expect(page.locator("#arm")).to_have_text("Armed")
            cue.click()
            rig.wait_for("/thunder", 1.0)
            expect(page.locator("#log li")).to_contain_text([f"{MARKUP} fired: by hand", "withheld: not armed"])
            page.get_by_role("button", name="<i>storm").click()
            rig.wait_for("/downbow/state/scene", 2)
            rig.wait_for("/thunder", 0.0)
            page.get_by_role("button", name="Next").click()
            expect(page.locator("#scenes [aria-pressed=true]")).to_contain_text("flood")
            page.locator("#panic").dblclick()
            rig.wait_for("/work-lights")
            expect(page.locator("#panicking")).to_be_visible()
            page.get_by_role("button", name="Release panic").click()
            expect(page.locator("#panicking")).to_be_hidden()

            expect(page.locator(".imu")).to_contain_text("NO SIGNAL")
            with Waving(daemon.imu_port):
                expect(page.locator(".chip")).to_have_class("chip good")
                page.get_by_role("button", name="Teach").click()
                page.get_by_label("New gesture").fill("<b>wave")
                page.get_by_label("Each for").fill("4")
                page.get_by_role("button", name="Start teaching").click()
                expect(page.locator(".prompt.play")).to_contain_text("Play <b>wave")
                expect(page.locator("#job")).to_contain_text("It is in use now.", timeout=180_000)
                expect(page.locator(".facet h3 b")).to_have_text("<b>wave")
                rig.wait_for("/violin/articulation", "<b>wave")
            assert page.locator("main img, #scenes i, .facet b b").count() == 0
            assert load_show(daemon.show).parts["violin"].model == tmp_path / "models/violin"
            page.get_by_role("button", name="Undo").click()
            expect(page.locator("#job h2")).to_have_text("Undid the lesson of violin")
            expect(page.locator(".facet")).not_to_contain_text("wave")
            assert load_show(daemon.show).parts["violin"].model is None and (tmp_path / "models/violin").is_dir()

            daemon.process.send_signal(signal.SIGSTOP)
            expect(page.locator("#trouble")).to_contain_text("NO CONNECTION")
            daemon.process.send_signal(signal.SIGCONT)
            expect(page.locator("#trouble")).to_be_hidden()
            daemon.stop()
            page.locator("#panic").click()
            expect(page.locator("#toasts")).to_contain_text("connection")


def test_a_tablet_shows_every_picture_draws_a_region_and_keeps_panic_in_reach(tmp_path):
    with demo(tmp_path) as (url, rig), browser_page(url, TABLET, has_touch=True) as page:
        expect(page.locator("#mode")).to_contain_text("DEMO")
        for picture in ("depth", "imu", "sound", "skeleton", "tensor"):
            eventually(lambda picture=picture: page.locator(f".{picture} canvas").evaluate(COLOURS) > 10)
        expect(page.locator("#latency")).to_have_text(re.compile(r"Latency \d"))
        assert min(page.locator("button:visible").evaluate_all("all => all.map(x => x.offsetHeight)")) >= 44
        assert page.evaluate("document.documentElement.scrollWidth") == TABLET["width"]

        piano = page.locator("[data-part=piano]")
        piano.get_by_role("button", name="Region").tap()
        frame = piano.locator(".skeleton .frame")
        frame.scroll_into_view_if_needed()
        box, touch = frame.bounding_box(), page.context.new_cdp_session(page)
        for kind, shares in (("touchStart", [0.95]), ("touchMove", [0.9]), ("touchMove", [0.75]), ("touchEnd", [])):
            points = [{"x": box["x"] + x * box["width"], "y": box["y"] + x * box["height"]} for x in shares]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        expect(page.locator("#panic")).to_be_in_viewport(ratio=1)
        piano.get_by_role("button", name="Save region").tap()
        expect(page.locator("#toasts")).to_contain_text("Saved the region of piano")
        expect(frame).to_contain_text("Nobody in view")
        expect(piano.locator(".region")).to_have_attribute(
            "style", re.compile(r"inset: 7[45]\S* [45]\S* [45]\S* 7[45]")
        )
        page.locator("#panic").tap()
        rig.wait_for("/demo/work-lights", 1.0)


def test_another_site_in_the_same_browser_gets_nothing_and_elsewhere_is_asked_for_the_token(tmp_path):
    port, elsewhere = unused_tcp_port(), f"{socket.gethostname().partition('.')[0]}.local"
    (tmp_path / "site").mkdir()
    with (
        Receiver() as rig,
        Daemon(tmp_path, rig.port, more=f'[console]\nport = {port}\ntoken = "{TOKEN}"'),
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as site,
    ):
        Thread(target=site.serve_forever, daemon=True).start()
        wait_for_port(port)
        with browser_page(f"http://other.test:{site.server_port}/") as page:
            assert page.evaluate(SNOOP, f"http://127.0.0.1:{port}/") == ["refused", "refused", "tried"]
            assert "PANIC" not in page.frames[1].content()
            assert page.goto(f"http://rebound.test:{port}/").status == 403

            page.goto(f"http://{elsewhere}:{port}/")
            for token, words in (("wrong é", "needs its token"), (TOKEN, "not the token")):
                expect(page.locator("#trouble")).to_contain_text(words)
                expect(page.locator("main")).to_be_hidden()
                page.get_by_label("Token").fill(token)
                page.keyboard.press("Enter")
            expect(page.locator("main")).to_be_visible()
            page.reload()
            page.locator("#arm").click()
            rig.wait_for("/downbow/state/arm", 1)
        site.shutdown()
