"""Open a visible window in which you sign in, for a password, 2FA or a challenge.

Close the window, or press Enter here, and agents on that profile have the login. Until then they wait: their
pages on it are closed, and reopen afterwards. With no display, it gives the address of the live view instead.
"""

import os
import signal
import sys

import trio

from pifoxctl import terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.client import Client
from pifoxctl.commands import view
from pifoxctl.commands.cookies import send
from pifoxctl.errors import PifoxError
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.policy import urls
from pifoxd.profiles import folders
from pifoxd.supervisor import login_window

VIEW_SECONDS = 3600


def run(argv: list[str]) -> int:
    given = parse(argv, "login URL [--profile=NAME]", __doc__)
    try:
        url = urls.web_address(given["url"])
        with Client(profile=given.get("profile"), client="pifoxctl") as client:
            if folders.is_throwaway(client.profile):
                raise UsageError("A throwaway profile would end with this command; name another.")
            folders.require_own(client.profile)
            if not view.has_display() or config.load().settings.cdp_url:
                return _in_the_view(client, url)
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


def _in_the_view(client: Client, url: str) -> int:
    client.request("pifox/authorize", {"seconds": VIEW_SECONDS})  # in case the profile is locked
    tab = client.call("camofox_create_tab", url=url).data["tabId"]
    _say(
        f"{view.directions(client.request('pifox/view')['url'])}\nThere, take over the tab, sign in, and hand it back."
    )
    reason = f"Sign in for the profile {client.profile}, then hand the tab back."
    while not client.call("pifox_handoff", tabId=tab, reason=reason).data["handedBack"]:
        pass
    terminal.say(f"Profile {client.profile!r} has all that you did in the view.")
    return 0


def _say(text: str) -> None:
    terminal.say(text)
    sys.stdout.flush()


async def _enter() -> None:
    if not await trio.to_thread.run_sync(os.read, 0, 1024, abandon_on_cancel=True):
        await trio.sleep_forever()  # With no keyboard, only the window can end this.
