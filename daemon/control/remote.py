"""The command line's end of the control port. It imports little, since a panic cannot wait for numpy."""

import json
import re
import socket
import tomllib
from pathlib import Path
from typing import Any

from pythonosc.parsing.osc_types import write_string

from ...drivers.osc_packets import MAX_PACKET_BYTES, MalformedOscError, arguments, messages
from ...streams.errors import DownbowError
from ...streams.orders import parse_order
from ...streams.text import read_text

DEFAULT_PORT = 9001
_PATIENCE_S = 3.0
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def control_address(show: Path | None, port: int | None) -> tuple[str, int]:
    """Only the `[control]` table is looked at, so that a half-edited cue cannot stand in the way."""
    path = show or Path("show.toml")
    if port or not (show or path.is_file()):
        return "127.0.0.1", port or DEFAULT_PORT
    try:
        text = read_text(path, 1 << 20)
        table = re.search(r"^[ \t]*\[control\].*(?:\n(?![ \t]*\[).*)*", text, re.MULTILINE)
        control = tomllib.loads(f"{table[0]}\n" if table else text)["control"]
        bind = str(control.get("bind", "127.0.0.1"))
        return _ANY_ADDRESS.get(bind, bind), int(control.get("port", DEFAULT_PORT))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DownbowError(f"{path} has no [control] table that can be read. Mend it, or pass --port.") from error


def tell(address: tuple[str, int], verb: str | None, words: str = "", lines: int = 0) -> dict[str, Any]:
    """Give an order, if there is one, and return the show's state after it."""
    packets = [_packet("status", str(lines))]
    if verb:
        try:
            parse_order(verb, [words])
        except ValueError as error:
            raise DownbowError(f"{error}.") from error
        packets.insert(0, _packet(verb, words))
    state: dict[str, Any] = {"log": []}
    with socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.settimeout(_PATIENCE_S)
        try:
            link.connect(address)
            for packet in packets:
                link.send(packet)
            while "arm" not in state:
                for at, raw in messages(link.recv(MAX_PACKET_BYTES)):
                    text = str(arguments(raw)[0])
                    if at == "/downbow/log":
                        state["log"].append(text)
                    else:
                        state |= json.loads(text)
        except (OSError, OverflowError, MalformedOscError, ValueError, IndexError, TypeError) as error:
            raise DownbowError(
                f"No show answers on {address[0]} port {address[1]}. Check that it runs and has a [control] table, "
                "and name its file with --show."
            ) from error
    return state


def describe(state: dict[str, Any]) -> str:
    facts = ["REPLAY"] if "replay" in state else []
    facts.append("armed" if state["arm"] else "disarmed")
    facts += [word for name, word in (("hold", "on hold"), ("panic", "PANIC"), ("record", "recording")) if state[name]]
    if state["scene"]:
        facts.append(f"scene {state['scene_number']}: {state['scene']}")
    return "\n".join([*state.get("troubles", ()), ", ".join(facts)])


def _packet(verb: str, text: str) -> bytes:
    return write_string(f"/downbow/{verb}") + write_string(",s") + write_string(text.encode(errors="replace").decode())
