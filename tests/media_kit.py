"""Media files made to order, a loopback MJPEG camera, and a private sound server."""

import io
import os
import subprocess
import threading
import time
import wave
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

import av
import numpy as np
from sensor_bench import eventually


@cache
def pictures(video, first=0, length=30):
    with av.open(str(video)) as media:
        return [frame.to_ndarray(format="rgb24") for frame in islice(media.decode(video=0), first, first + length)]


def tone(seconds, hz=440.0, rate_hz=48000, level=0.25):
    return level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz)


def pitch_hz(pcm):
    return np.abs(np.fft.rfft(pcm * np.hanning(len(pcm)))).argmax() * 16000 / len(pcm)


def write_wav(path, *channels, rate_hz=48000):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate_hz, 0, "NONE", ""))
        file.writeframes((np.column_stack(channels) * 32767).astype("<i2").tobytes())
    return path


def write_video(path, frames, times_s, sound=None, sound_start_s=0.0, rotation_deg=0):
    """`rotation_deg` is what a phone notes for the player: degrees anticlockwise."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as media:
        video = media.add_stream("libx264", 30, options={"preset": "ultrafast", "crf": "16", "bf": "0"})
        video.height, video.width = frames[0].shape[:2]
        video.codec_context.time_base = video.time_base = Fraction(1, 1000)
        if rotation_deg:
            video.set_display_rotation(rotation_deg)
        audio = None if sound is None else media.add_stream("aac", 48000, layout="mono")
        for picture, time_s in zip(frames, times_s, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(1000 * time_s), Fraction(1, 1000)
            media.mux(video.encode(frame))
        media.mux(video.encode())
        if audio:
            frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 48000, round(48000 * sound_start_s), Fraction(1, 48000)
            media.mux([*audio.encode(frame), *audio.encode()])
    return path


def jpeg(picture):
    file = io.BytesIO()
    av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24").to_image().save(file, "JPEG", quality=85)
    return file.getvalue()


@contextmanager
def serving(handle):
    """The address of a loopback server that calls `handle(request)`."""
    handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": handle, "log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class NetworkCamera:
    """Sends `frames` in turn. With none, it hangs up and refuses."""

    def __init__(self, frames, rate_hz=30.0):
        self.frames, self._rate_hz = frames, rate_hz
        self.requests = []

    def __enter__(self):
        self._server = serving(lambda request: self._stream(request))
        self.url = f"{self._server.__enter__()}/video"
        return self

    def __exit__(self, *error):
        self.frames = []
        self._server.__exit__(*error)

    def _stream(self, request):
        self.requests.append(request.path)
        request.send_response(200 if self.frames else 503)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        start_s = time.perf_counter()
        with suppress(OSError):
            for number in count():
                time.sleep(max(0.0, start_s + number / self._rate_hz - time.perf_counter()))
                if not (frames := self.frames):
                    return
                data = frames[number % len(frames)]
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
                request.wfile.write(head + data + b"\r\n")


class SoundServer:
    """PulseAudio with one null sink, whose monitor PortAudio knows as "pulse" in `environment`."""

    def __init__(self, folder):
        self._socket, self._processes = folder / "pulse.sock", []
        (folder / "client.conf").write_text("autospawn = no\n")
        self.environment = {
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "PULSE_COOKIE": str(folder / "cookie"),
        }
        own = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(folder))
        no_bus = dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], f"unix:path={folder}/none")
        self._environment = os.environ | self.environment | own | no_bus

    def start(self, channel_map="front-left,front-right"):
        self._socket.unlink(missing_ok=True)
        modules = [
            f"module-null-sink sink_name=hall rate=48000 norewinds=1 channel_map={channel_map}",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        ]
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no"]
        self._run("pulseaudio", *options, *(f"--load={module}" for module in modules))
        eventually(self._socket.exists)

    def play(self, wav, *options):
        self._run("paplay", "--latency-msec=100", *options, str(wav))

    def close(self):
        while self._processes:
            with self._processes.pop() as process:
                process.kill()

    def _run(self, *command):
        self._processes.append(subprocess.Popen(command, env=self._environment, stderr=subprocess.DEVNULL))
