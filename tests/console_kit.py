"""Two ways to sit at the console: a plain WebSocket client, and the real page in headless Chromium."""

import asyncio
import io
import itertools
import json
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import aiohttp
import pytest
from sensor_bench import eventually
from stage_kit import DOWNBOW, Receiver

from downbow.streams import wire

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}
# Chromium must reach nothing but the page.
_OFFLINE = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
_BREACH = re.compile(r"Content Security Policy(?!.*frame-ancestors)")
_ONLY_LOOPBACK = "MAP *.test 127.0.0.1, MAP *.local 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


def unused_tcp_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(answers, 60)


@contextmanager
def demo(folder, *options):
    """`downbow demo` until the block ends. Yields its console's address, and the receiver that it sends to."""
    with Receiver() as rig:
        command = [*DOWNBOW, "demo", "--osc", f"127.0.0.1:{rig.port}", "--seconds", "600", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
            try:
                yield next(line.split()[-1] for line in process.stdout if "The console is at" in line), rig
            finally:
                process.terminate()
                process.communicate(timeout=60)
    assert process.returncode == 0


def port_of(url):
    return urlsplit(url).port


class RefusedError(Exception):
    """The console's own words for why."""


class Client:
    """Use it in a `with` block. `topics` holds the newest of each.

    While `stalled` it reads nothing, and yet keeps asking for more, which is the worst that a stall can be.
    """

    def __init__(self, port, **options):
        self.topics, self.frames, self.stalled = {}, 0, False
        self._port, self._options, self._replies, self._numbers = port, options, {}, itertools.count()
        self._loop, self._reader = asyncio.new_event_loop(), None

    def __enter__(self):
        wait_for_port(self._port)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._run(self._open())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    @property
    def closed(self):
        return self._reader.done()

    def send(self, text):
        self._run(self._socket.send_str(text))

    def ask(self, verb, args=None, **more):
        number = next(self._numbers)
        self.send(json.dumps({"id": number, "verb": verb, "args": args or {}, **more}))
        reply = eventually(lambda: self._replies.get(number), 60)
        if reply["error"] is not None:
            raise RefusedError(reply["error"])
        return reply["result"]

    def order(self, verb, *values, **more):
        return self.ask("order", {"verb": verb, "values": values}, **more)

    def wait(self, topic, condition=lambda data: True, timeout_s=60):
        return eventually(
            lambda: (data := self.topics.get(topic)) is not None and condition(data) and [data], timeout_s
        )[0]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _open(self):
        self._session = aiohttp.ClientSession()
        self._socket = await self._session.ws_connect(f"http://127.0.0.1:{self._port}/socket", **self._options)
        self._reader = asyncio.create_task(self._read())

    async def _close(self):
        if self._reader:
            self._reader.cancel()
        await self._session.close()

    async def _read(self):
        with suppress(ConnectionError):
            await self._take_frames()

    async def _take_frames(self):
        async for message in self._socket:
            if message.type != aiohttp.WSMsgType.BINARY:
                return
            frame = io.BytesIO(message.data)
            for topic, data in iter(lambda frame=frame: wire.read(frame), None):
                if topic == "reply":
                    self._replies[data["id"]] = data
                self.topics[topic] = data
            self.frames += 1
            await self._socket.send_str("more")
            while self.stalled:
                await asyncio.sleep(0.05)
                await self._socket.send_str("more")


@contextmanager
def browser_page(url, size=LAPTOP, **context):
    """A Playwright page. An error in its scripts, or a breach of its content policy, fails the test."""
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("needs the program chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        arguments = [*_OFFLINE, f"--host-resolver-rules={_ONLY_LOOPBACK}"]
        browser, errors = playwright.chromium.launch(executable_path=chromium, args=arguments), []
        try:
            page = browser.new_context(viewport=size, **context).new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda line: _BREACH.search(line.text) and errors.append(line.text))
            page.goto(url)
            yield page
        finally:
            browser.close()
        assert errors == []
