"""`downbow check`"""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
_STYLES = {"pass": "green", "note": "yellow", "FAIL": "bold red"}


@app.command()
def check(
    show: Annotated[Path, typer.Argument(help="The show file.")] = Path("show.toml"),
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to listen to the sensors.")] = 4.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """The sound check: pass or fail, with a remedy, for sensors, model, calibration, disk, ports and outputs."""
    from dataclasses import asdict

    from rich.console import Console
    from rich.text import Text

    from ...daemon.config.show import load_show
    from ..sound_check import sound_check

    logging.getLogger("downbow").addHandler(logging.NullHandler())  # The findings say all that the drivers would.
    console, findings = Console(quiet=as_json, soft_wrap=True), []
    for finding in sound_check(load_show(show), seconds):
        findings.append(finding)
        verdict = finding.verdict, _STYLES[finding.verdict]
        console.print(Text.assemble(verdict, f"  {finding.subject:20}  {finding.detail}"))
    failed = sum(finding.verdict == "FAIL" for finding in findings)
    console.print(Text(f"{failed} to mend before the show." if failed else "Ready.", "bold"))
    if as_json:
        print(json.dumps({"ready": not failed, "findings": list(map(asdict, findings))}, indent=2))
    raise typer.Exit(1 if failed else 0)
