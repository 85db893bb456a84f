"""`downbow devices`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def devices(
    search: Annotated[
        bool, typer.Option("--search", help="Also look for armbands by radio and for LSL streams on the network.")
    ] = False,
) -> None:
    """List the sensors that are attached, with the line that each needs in a show file."""
    from ...drivers.driver import explain
    from ...drivers.registry import DRIVERS

    for kind in DRIVERS:
        name = kind.model_fields["driver"].default
        try:
            found = kind.find(search)
        except NotImplementedError:
            continue
        except Exception as error:
            # One broken library must not hide the other devices.
            print(f"{name}: {explain(error)}")
            continue
        if found is None:
            print(f"{name}: not looked for; add --search")
        elif not found:
            print(f"{name}: none found")
        for device in found or []:
            print(f"{name}: {device.description}")
            if device.table:
                print(f"    {device.table}")
    print("osc: these sensors cannot be listed. Put one in a show file and run `downbow check`.")
