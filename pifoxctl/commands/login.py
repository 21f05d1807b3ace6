"""Open a visible window in which you sign in, for a password, 2FA or a challenge.

Close the window, or press Enter here, and agents on that profile have the login. Until then they wait: their
pages on it are closed, and reopen afterwards.
"""

import os
import signal
import sys

import trio

from pifoxctl import terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.client import Client
from pifoxctl.commands.cookies import send
from pifoxctl.errors import PifoxError
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.policy import urls
from pifoxd.profiles import folders
from pifoxd.supervisor import login_window


def run(argv: list[str]) -> int:
    given = parse(argv, "login URL [--profile=NAME]", __doc__)
    if sys.platform != "darwin" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise PifoxError(
            "unavailable", "There is no display here. Use `ssh -X`, or `pifoxctl cookies import`."
        )
    try:
        url = urls.web_address(given["url"])
        with Client(profile=given.get("profile"), client="pifoxctl") as client:
            if folders.is_throwaway(client.profile):
                raise UsageError("A throwaway profile would end with this command; name another.")
            settings = config.load().settings
            folder = folders.folder(settings.home, client.profile)
            for number in signal.SIGHUP, signal.SIGTERM:  # so that the browser is closed in order
                signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
            with folders.lent(folder):
                adopted = client.request("pifox/save", {"profile": client.profile, "close": True})["adopted"]
                trio.run(login_window.sign_in, settings, client.profile, url, _say, _enter)
    except config.ConfigError as error:
        raise PifoxError("unavailable", str(error)) from None
    except ToolError as error:
        raise PifoxError(error.code, error.message) from None
    except BaseExceptionGroup as group:
        raise KeyboardInterrupt if group.subgroup(KeyboardInterrupt) else group from None
    if adopted:  # It has profiles of its own, and takes only cookies.
        return send({"state": {"cookies": folders.read(folder).cookies}}, {"profile": client.profile})
    terminal.say(f"Profile {client.profile!r} has all that you did in the window.")
    return 0


def _say(text: str) -> None:
    terminal.say(text)
    sys.stdout.flush()


async def _enter() -> None:
    if not await trio.to_thread.run_sync(os.read, 0, 1024, abandon_on_cancel=True):
        await trio.sleep_forever()  # With no keyboard, only the window can end this.
