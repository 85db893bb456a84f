"""`downbow sensor`"""

from typing import Annotated, Literal

import typer

app = typer.Typer()


@app.command()
def sensor(
    driver: Annotated[str, typer.Argument(help="The local device's driver: kinect, myo, myo-ble, osc or session.")],
    settings: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its keys, as in a show file.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The stream's name; the driver's name by default.")] = None,
    stream: Annotated[
        Literal["imu", "depth"] | None, typer.Option(help="Which to publish, if the driver can give either.")
    ] = None,
) -> None:
    """Publish a device on this computer to the local network, for the `lsl` driver on another."""
    import logging

    from ...drivers.publisher import choose_driver, publish

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    publish(name or driver, *choose_driver(driver, settings or [], stream))
