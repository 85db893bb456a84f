"""A Myo armband, behind a BLED112 dongle on a pseudo-terminal or behind BlueZ on a private D-Bus."""

import asyncio
import math
import os
import select
import struct
import subprocess
import threading
import time
import uuid
from contextlib import suppress

UUID = "d506{:04x}-a904-deb9-4748-2c7f4a124842"
BATTERY_UUID = "00002a19-0000-1000-8000-00805f9b34fb"


def waving(count):
    return (0.25, -0.5, 1.0, 100 * math.sin(count / 8), count % 1000, -30.0)


class Armband:
    """Streams once it is subscribed to and told to. It falls asleep unless told never to."""

    def __init__(self, address="C2:52:F5:37:29:5D", motion=waving, burst=1):
        self.address, self.motion, self.burst = address, motion, burst
        self.fault, self.battery, self.commands = None, 87, []
        self.connections = self._count = 0
        self.steady_s = None
        self.disconnect()

    def disconnect(self):
        self.connected = self.subscribed = self._streaming = self._awake = self._flowing = False

    def connect(self):
        self.disconnect()
        self.connected, self._connected_s = True, time.monotonic()
        self.connections += 1

    def command(self, value):
        self.commands.append(value)
        if value[0] == 1:
            self._streaming, self._due_s = value[3] == 1, time.monotonic()
        self._awake = self._awake or value == b"\x09\x01\x01"

    @property
    def in_range(self):
        return self.fault != "out of range"

    @property
    def link_broken(self):
        return self.connected and not (self.in_range and (self._awake or time.monotonic() < self._connected_s + 2))

    def packets(self):
        """The IMU packets that are due."""
        if not (self.subscribed and self._streaming) or self.fault == "held up":
            self._flowing = False
            return
        while time.monotonic() >= self._due_s + 0.02 * self.burst:
            self._due_s += 0.02 * self.burst
            if self.fault is None and not self._flowing:
                self.steady_s = time.monotonic()
            self._flowing = self.fault is None
            for _ in range(0 if self.fault == "stalled" else self.burst):
                self._count += self.fault != "frozen"
                row = self.motion(self._count)
                counts = [round(2048 * g) for g in row[:3]] + [round(16 * dps) for dps in row[3:]]
                yield struct.pack("<10h", 16384, 0, 0, 0, *counts)


class Dongle:
    """`port` is a link to the terminal, so that it keeps its name when the dongle is plugged in again."""

    def __init__(self, port, *armbands):
        self.port, self.armbands = port, armbands
        self.mute = False
        self.plug_in()

    def plug_in(self):
        import tty

        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port.symlink_to(os.ttyname(self._slave))
        self._linked = self._wanted = None
        self._scanning, self._plugged = False, True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            self.port.unlink()
            os.close(self._master)
            os.close(self._slave)
            self._drop_link()

    def notify(self, handle, value):
        self._send(0x80, 4, 5, struct.pack("<BHBB", 0, handle, 1, len(value)) + value)

    def _send(self, kind, group, number, payload):
        with suppress(BlockingIOError):
            os.write(self._master, bytes([kind, len(payload), group, number]) + payload)

    def _drop_link(self):
        if self._linked:
            self._linked.disconnect()
        self._linked = None

    def _serve(self):
        unread, advertised_s = b"", 0
        while self._plugged:
            if select.select([self._master], [], [], 0.005)[0]:
                unread += os.read(self._master, 1024)
            if self.mute:
                unread = b""
                continue
            while len(unread) >= 4 and len(unread) >= (end := 4 + unread[1]):
                self._obey(unread[2], unread[3], unread[4:end])
                unread = unread[end:]
            for armband in self.armbands:
                address = bytes.fromhex(armband.address.replace(":", ""))[::-1]
                if armband.in_range and not armband.connected and address == self._wanted:
                    self._linked, self._wanted = armband, None
                    armband.connect()
                    self._send(0x80, 3, 0, b"\0\x05" + address + bytes(8))
                if armband.in_range and not armband.connected and self._scanning and time.monotonic() > advertised_s:
                    service = b"\x11\x06" + uuid.UUID(UUID.format(1)).bytes[::-1]
                    self._send(0x80, 6, 0, b"\xc0\0" + bytes(6) + b"\0\xff\x03\x02\x01\x06")
                    self._send(0x80, 6, 0, b"\xc0\0" + address + b"\0\xff\x12" + service)
            if time.monotonic() > advertised_s:
                advertised_s = time.monotonic() + 0.1
            if self._linked and self._linked.link_broken:
                self._drop_link()
                self._send(0x80, 3, 4, b"\0\x08\x02")
            for packet in self._linked.packets() if self._linked else ():
                self.notify(0x1C, packet)

    def _obey(self, group, number, payload):
        self._send(0, group, number, bytes(2 if (group, number) in ((6, 2), (6, 4)) else 3))
        match group, number:
            case 6, 4:
                self._scanning, self._wanted = False, None
            case 6, 2:
                self._scanning = True
            case 6, 3:
                self._wanted = payload[:6]
            case 3, 0 if payload == b"\0" and self._linked:
                self._drop_link()
                self._send(0x80, 3, 4, b"\0\x16\x02")
            case 4, 4 if self._linked:
                values = {0x17: struct.pack("<4H", 1, 5, 1970, 2), 0x03: b"Myo", 0x11: bytes([self._linked.battery])}
                self.notify(payload[1], values[payload[1]])
            case 4, 5 if self._linked:
                if payload[1] == 0x19:
                    self._linked.command(payload[4:])
                self._linked.subscribed |= payload[1] == 0x1D
                self._send(0x80, 4, 1, bytes(3) + payload[1:3])


class BlueZ:
    """As much of Linux's Bluetooth service as bleak uses. Point DBUS_SYSTEM_BUS_ADDRESS at `address`."""

    ADAPTER = "/org/bluez/hci0"

    def __init__(self, folder, armband):
        self.armband, self.powered = armband, True
        self.address = f"unix:path={folder / 'bus'}"
        self._device = f"{self.ADAPTER}/dev_{armband.address.replace(':', '_')}"
        service = f"{self._device}/service0010"
        self._imu, self._command, self._battery = (f"{service}/char00{handle}" for handle in ("1b", "18", "11"))
        self._daemon = subprocess.Popen(
            ["dbus-daemon", "--session", "--nofork", "--print-address", f"--address={self.address}"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._daemon.stdout.readline()
        self._running, self._scanning, self._ready = True, False, threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        assert self._ready.wait(20)

    def close(self):
        self._running = False
        self._thread.join()
        self._daemon.terminate()
        self._daemon.communicate()

    def _objects(self):
        from dbus_fast import Variant

        def described(interface, **values):
            signatures = {str: "s", bool: "b", list: "as", int: "n"}
            return {f"org.bluez.{interface}1": {k: Variant(signatures[type(v)], v) for k, v in values.items()}}

        service, linked = self._imu.rpartition("/")[0], self.armband.connected
        device = {"Address": self.armband.address, "Alias": "Myo", "Adapter": self.ADAPTER, "UUIDs": [UUID.format(1)]}
        characteristics = {
            self._imu: UUID.format(0x402),
            self._command: UUID.format(0x401),
            self._battery: BATTERY_UUID,
        }
        return {
            self.ADAPTER: described("Adapter", Powered=self.powered, Roles=["central"], Discovering=False),
            self._device: described("Device", **device, Connected=linked, ServicesResolved=linked, Paired=False),
            service: described("GattService", UUID=UUID.format(1), Device=self._device, Primary=True),
            **{
                path: described("GattCharacteristic", UUID=name, Service=service, Flags=["read", "write", "notify"])
                for path, name in characteristics.items()
            },
        }

    def _changed(self, path, interface, name, signature, value):
        from dbus_fast import Message, Variant

        body = [f"org.bluez.{interface}1", {name: Variant(signature, value)}, []]
        self._bus.send(
            Message.new_signal(path, "org.freedesktop.DBus.Properties", "PropertiesChanged", "sa{sv}as", body)
        )

    def _link(self, up):
        self.armband.connect() if up else self.armband.disconnect()
        for name in ("Connected", "ServicesResolved"):
            self._changed(self._device, "Device", name, "b", up)

    def _obey(self, call):
        from dbus_fast import Message, MessageType

        if call.message_type is not MessageType.METHOD_CALL:
            return None
        match call.member:
            case "GetManagedObjects":
                return Message.new_method_return(call, "a{oa{sa{sv}}}", [self._objects()])
            case "ReadValue":
                return Message.new_method_return(call, "ay", [bytes([self.armband.battery])])
            case "StartDiscovery" | "StopDiscovery":
                self._scanning = call.member == "StartDiscovery"
            case "Connect" | "Disconnect":
                self._link(call.member == "Connect")
            case "WriteValue" if call.path == self._command:
                self.armband.command(bytes(call.body[0]))
            case "StartNotify":
                self.armband.subscribed |= call.path == self._imu
        return Message.new_method_return(call)

    async def _serve(self):
        from dbus_fast.aio import MessageBus

        self._bus = await MessageBus(self.address).connect()
        self._bus.add_message_handler(self._obey)
        await self._bus.request_name("org.bluez")
        self._ready.set()
        turn = 0
        while self._running:
            await asyncio.sleep(0.005)
            turn += 1
            if self._scanning and turn % 20 == 0 and self.armband.in_range and not self.armband.connected:
                self._changed(self._device, "Device", "RSSI", "n", -50 - turn % 7)
            if self.armband.link_broken:
                self._link(up=False)
            for packet in self.armband.packets():
                self._changed(self._imu, "GattCharacteristic", "Value", "ay", packet)
        self._bus.disconnect()
