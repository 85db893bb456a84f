"""Announcing the server by mDNS, so that clients list it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address

from ....streams.errors import DownbowError, import_extra
from ....streams.names import osc_name
from ...config.servers import OscQueryConfig

SERVICE = "_oscjson._tcp.local."


@asynccontextmanager
async def advertised(config: OscQueryConfig) -> AsyncIterator[None]:
    """Only on the network of `bind`."""
    zeroconf, addresses = import_extra("zeroconf", "mdns"), [str(config.bind)]
    if config.bind.is_unspecified:
        every = zeroconf.get_all_addresses()
        addresses = [each for each in every if not ip_address(each).is_loopback] or every
    # The computer's own name belongs to the system's responder.
    host = f"downbow-{osc_name(addresses[0]).replace('_', '-')}.local."
    service = zeroconf.ServiceInfo(
        SERVICE, f"{config.name}.{SERVICE}", config.port, server=host, parsed_addresses=addresses
    )
    try:
        responder = import_extra("zeroconf.asyncio", "mdns").AsyncZeroconf(interfaces=addresses)
    except (OSError, RuntimeError) as error:
        raise DownbowError(
            f"mDNS cannot start on {config.bind} ({error}). Type the address into the client."
        ) from error
    async with responder:
        await responder.async_register_service(service, allow_name_change=True)
        yield
