"""`downbow service`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...streams.atomic import atomic
from ...streams.errors import DownbowError

app = typer.Typer()
group = typer.Typer(help="Run a show at every boot, under systemd.", no_args_is_help=True)
app.add_typer(group, name="service")

Root = Annotated[Path, typer.Option(help="Work beneath this folder instead of /, to look at the files first.")]


@group.command()
def install(
    show: Annotated[Path, typer.Argument(help="The show file.")],
    user: Annotated[str | None, typer.Option(help="The account to run as. Default: whoever called sudo.")] = None,
    root: Root = Path("/"),
) -> None:
    """Write the systemd unit and the udev rules. It starts nothing, and prints the commands that do."""
    if sys.platform != "linux":
        raise DownbowError("systemd is for Linux. docs/service.md says how to start at login on macOS and Windows.")
    import grp
    import pwd

    from ...daemon.config.parts import load_parts
    from ...daemon.config.show import load_show
    from ...daemon.system.service import service_files

    loaded = load_show(show)
    load_parts(loaded)
    user = user or os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise DownbowError(f"There is no account {user!r}. Name one with --user.") from None
    recordings = loaded.record.folder.resolve()
    # The console keeps calibrations and models beside the show file, and names them in it.
    writable = [recordings, *([show.absolute().parent.resolve()] if loaded.console else [])]
    files = service_files(show.absolute(), writable, user, {group.gr_name for group in grp.getgrall()})
    try:
        for place, text in files.items():
            with atomic(root / place) as draft:
                draft.write_text(text, encoding="utf-8")
                draft.chmod(0o644)
            print(f"Wrote {root / place}")
    except PermissionError:
        raise DownbowError(f"Writing under {root / 'etc'} needs root. Run this command with sudo.") from None
    # The service may not be able to make this folder for itself.
    if root == Path("/") and not recordings.exists():
        recordings.mkdir(parents=True)
        os.chown(recordings, account.pw_uid, account.pw_gid)
    if account.pw_uid == 0:
        print("The show will run as root. Prefer an ordinary account, named with --user.", file=sys.stderr)
    print("Plug the sensors in again after the first of these:")
    print("  sudo udevadm control --reload\n  sudo systemctl daemon-reload\n  sudo systemctl enable --now downbow")


@group.command()
def uninstall(root: Root = Path("/")) -> None:
    """Remove the unit and the rules. Shows and recordings stay."""
    from ...daemon.system.service import RULES, UNIT

    link = root / UNIT.parent / "multi-user.target.wants" / UNIT.name
    for path in (link, root / UNIT, root / RULES):
        if path.is_symlink() or path.exists():
            path.unlink()
            print(f"Removed {path}")
    print("To stop a show that is still running:\n  sudo systemctl stop downbow\n  sudo systemctl daemon-reload")
