"""The sound check's trial of every port that the show listens on or sends to."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib.util import find_spec

from ...daemon.config.outputs import DmxConfig, MidiConfig, MidiDeviceConfig, OscConfig
from ...daemon.config.show import Show
from ...daemon.control.tcp import listen_tcp
from ...daemon.outputs.health import DOWNBOW, HEARTBEAT
from ...daemon.outputs.midi_port import Direction, MidiPort
from ...daemon.outputs.osc import datagram
from ...daemon.outputs.udp import look_up, open_socket, why_unsendable
from ...drivers.osc_packets import listen
from ...streams.errors import DownbowError, install_command
from ...streams.signals import Event
from .finding import Finding


def check_ports(show: Show) -> Iterator[Finding]:
    for subject, table in {"control port": show.control, "console": show.console, "oscquery": show.oscquery}.items():
        if table:
            yield _free(subject, str(table.bind), table.port, "UDP" if table is show.control else "TCP")
    if show.oscquery and show.oscquery.advertise and not find_spec("zeroconf"):
        yield Finding("FAIL", "oscquery", f"`advertise` needs zeroconf. Run: {install_command('mdns')}")
    for name, table in show.outputs.items():
        subject = f"output {name}"
        yield _midi(subject, table, "MidiOut") if isinstance(table, MidiConfig) else _output(show, table, subject)
    if show.pedal:
        yield _midi("pedal", show.pedal, "MidiIn")


def _free(subject: str, bind: str, port: int, protocol: str) -> Finding:
    try:
        (listen if protocol == "UDP" else listen_tcp)(bind, port).close()
    except DownbowError as error:
        return Finding("FAIL", subject, f"{error} Is the show already running?")
    return Finding("pass", subject, f"{bind} {protocol} port {port} is free")


def _midi(subject: str, table: MidiDeviceConfig, direction: Direction) -> Finding:
    with closing(MidiPort(subject, table, direction)) as port:
        try:
            port.open()
        except DownbowError as error:
            return Finding("FAIL", subject, str(error))
    return Finding("pass", subject, f"{table.where} opens")


def _output(show: Show, table: OscConfig | DmxConfig, subject: str) -> Finding:
    where = f"{table.destination} port {table.port}"
    try:
        family, address = look_up(table)
    except DownbowError as error:
        return Finding("FAIL", subject, str(error))
    with ExitStack() as stack:
        try:
            probe = stack.enter_context(open_socket(table, family))
            probe.connect(address)
            local = probe.getsockname()[0] == address[0]
            if local and (owner := show.owners().get(f"UDP port {table.port}")):
                return Finding(
                    "FAIL", subject, f"{where} is where {owner} listens. Give it the receiving program's port."
                )
            if not isinstance(table, OscConfig):
                return Finding("pass", subject, f"{where} has a route; nothing was sent, as a frame would move lights")
            if not table.passes("/downbow/heartbeat"):
                return Finding("pass", subject, f"{where} has a route; nothing was sent, as it skips the heartbeat")
            # Only a connected socket hears that nobody is listening.
            probe.settimeout(0.3)
            probe.send(datagram(Event(0.0, DOWNBOW, HEARTBEAT, (0.0,))))
            probe.recv(1)
        except TimeoutError:
            pass
        except ConnectionError:
            return Finding(
                "FAIL", subject, f"nothing listens on {where}. Start the receiving program, or mend the port."
            )
        except OSError as error:
            if getattr(error, "winerror", None) != 10040:  # Windows reports a reply longer than the buffer.
                return Finding("FAIL", subject, why_unsendable(table, error))
        else:
            return Finding("pass", subject, f"{where} answers")
    return Finding("pass", subject, f"{where} did not refuse a heartbeat; see that it arrived")
