"""A Myo armband through the computer's own Bluetooth, with bleak."""

import re
from contextlib import suppress
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from ..streams.errors import DownbowError, import_extra
from . import myo_protocol as protocol
from .driver import POLL_S, Battery, DriverReading, Found, Notice, Readings

if TYPE_CHECKING:
    import asyncio

    from ..streams.samples import Sensor

COMMAND = protocol.UUID.format(0x0401)
IMU = protocol.UUID.format(0x0402)
BATTERY = "00002a19-0000-1000-8000-00805f9b34fb"
# The first connection lists the armband's services, which takes some seconds.
CONNECT_S = 10.0


def _or_macos_identifier(given: Any, as_address: ValidatorFunctionWrapHandler) -> str:
    """macOS hides Bluetooth addresses, and gives each device a UUID."""
    is_uuid = isinstance(given, str) and re.fullmatch(r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}", given.upper())
    return given.upper() if is_uuid else as_address(given)


class MyoBle(protocol.ArmbandDriver):
    patience = replace(protocol.ArmbandDriver.patience, grace_s=protocol.SEARCH_S + CONNECT_S + 5)

    driver: Literal["myo-ble"] = "myo-ble"
    address: Annotated[protocol.BluetoothAddress, WrapValidator(_or_macos_identifier)] | None = None

    def claims(self) -> set[str]:
        return {protocol.claim(self.address)}

    def readings(self, sensor: "Sensor") -> Readings:
        import asyncio

        received: asyncio.Queue[DriverReading | DownbowError] = asyncio.Queue(maxsize=256)

        async def receive() -> DriverReading | DownbowError | None:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_S):
                    return await received.get()

        with asyncio.Runner() as runner:
            client = runner.run(self._connect(received))
            try:
                while not isinstance(reading := runner.run(receive()), DownbowError):
                    yield reading
                raise reading
            finally:
                with suppress(Exception):  # The link or the adapter may be gone already.
                    runner.run(client.disconnect())

    async def _connect(self, received: "asyncio.Queue[DriverReading | DownbowError]") -> Any:
        bleak = import_extra("bleak", "myo-ble")

        def keep(reading: DriverReading | DownbowError) -> None:
            if not received.full():
                received.put_nowait(reading)

        try:
            device = await self._look(bleak)
        except (bleak.BleakError, OSError) as error:
            raise _no_bluetooth(error) from error
        if device is None:
            raise DownbowError(f"No Myo{f' {self.address}' if self.address else ''} is heard. {protocol.WAKE_IT}")
        lost = DownbowError("The Myo's radio link was lost. Bring the computer nearer, and check the battery.")
        client = bleak.BleakClient(device, lambda _: keep(lost), timeout=CONNECT_S)
        try:
            await client.connect()
            await client.write_gatt_char(COMMAND, protocol.NEVER_SLEEP, response=True)
            (percent,) = await client.read_gatt_char(BATTERY)
            keep(Notice(f"connected to the Myo {device.address}; battery {percent}%"))
            keep(Battery(percent))
            await client.start_notify(BATTERY, lambda _, value: keep(Battery(value[0])))
            await client.start_notify(IMU, lambda _, value: keep(protocol.decode_imu(value)))
            await client.write_gatt_char(COMMAND, protocol.STREAM_IMU_ONLY, response=True)
        except (bleak.BleakError, OSError) as error:
            with suppress(Exception):
                await client.disconnect()
            raise DownbowError(f"The Myo {device.address} did not connect ({error!r}). {protocol.WAKE_IT}") from error
        return client

    async def _look(self, bleak: ModuleType) -> Any:
        def is_ours(device: Any) -> bool:
            return self.address in (None, device.address.upper())

        # Linux keeps the link of a program that crashed, and a linked armband does not advertise.
        linked = await (await bleak.BleakAdapter.get()).get_connected_devices([protocol.SERVICE])
        return next(filter(is_ours, linked), None) or await bleak.BleakScanner.find_device_by_filter(
            lambda device, advertisement: is_ours(device) and _is_myo(advertisement), timeout=protocol.SEARCH_S
        )

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        if not search:
            return None
        import asyncio

        bleak = import_extra("bleak", "myo-ble")
        try:
            heard = asyncio.run(bleak.BleakScanner.discover(protocol.SEARCH_S, return_adv=True))
        except (bleak.BleakError, OSError) as error:
            raise _no_bluetooth(error) from error
        return [
            Found(f"Myo {address} is in Bluetooth range", f'imu = {{ driver = "myo-ble", address = "{address}" }}')
            for address, (_, advertisement) in sorted(heard.items())
            if _is_myo(advertisement)
        ]


def _is_myo(advertisement: Any) -> bool:
    return protocol.SERVICE in advertisement.service_uuids


def _no_bluetooth(error: Exception) -> DownbowError:
    why = error.strerror if isinstance(error, OSError) else next(iter(error.args), "")
    return DownbowError(f'Bluetooth is not available ({why}). Switch it on, or use the dongle with driver = "myo".')
