"""`downbow models`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
group = typer.Typer(help="Install the MediaPipe models that find a pianist in a picture.", no_args_is_help=True)
app.add_typer(group, name="models")


@group.command()
def fetch(
    source: Annotated[
        str | None, typer.Option("--from", metavar="DIR|URL", help="A folder or a mirror. Default: Google's server.")
    ] = None,
    to: Annotated[Path | None, typer.Option(help="Where to keep them. Default: this user's data folder.")] = None,
) -> None:
    """Download MediaPipe's pose and hand bundles (17 MB), once. Nothing else ever downloads them."""
    from ...drivers.landmarks import bundles

    folder = to or bundles.default_folder()
    if source is None and bundles.installed(folder):
        print(f"The bundles are in {folder} already.")
        return
    bundles.install(bundles.OFFICIAL if source is None else source, folder)
    print(f"Installed {' and '.join(bundle.file for bundle in bundles.BUNDLES)} in {folder}")
