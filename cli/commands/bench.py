"""`downbow bench`"""

import gc
import json
import logging
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def bench(
    show: Annotated[
        Path | None, typer.Argument(help="The show file. Without one, a violinist with armband and depth is timed.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to measure.")] = 4.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure this computer's latency and headroom, with simulated players. Nothing is sent to the rig."""
    from ...daemon.config.show import load_show
    from ...daemon.runtime.running_show import SWITCH_INTERVAL_S
    from ..bench import timing, verdict

    if math.isnan(seconds):
        raise typer.BadParameter("give a number from 1 to 600.", param_hint="--seconds")
    chosen = load_show(show) if show else timing.starter_show()
    if not as_json:
        print(f"Timing {show or 'the starter model'} with simulated players. Nothing is sent to the rig.", flush=True)
    logging.getLogger("downbow").addHandler(logging.NullHandler())
    # As in a running show.
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()
    result = timing.time_show(chosen, seconds)
    print(json.dumps(verdict.as_json(result), indent=2) if as_json else "\n".join(verdict.in_words(result)))
    raise typer.Exit(1 if verdict.verdict(result) == "too slow" else 0)
