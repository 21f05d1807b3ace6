"""A visible browser in which a person signs in.

The shared server has no screen. So the window is a server of its own, started by the command line, which has the
display. The profile is lent to it meanwhile.
"""

import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import trio

from pifoxd.browser import loading
from pifoxd.browser.errors import BrowserRefused, DialogOpen, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.supervisor import adopt, child, setup


async def sign_in(
    settings: Settings,
    profile: str,
    url: str,
    say: Callable[[str], None],
    done: Callable[[], Awaitable[None]],
) -> None:
    """Returns once the person has closed the window, or `done` has returned."""
    install = await setup.ensure(settings, lambda progress: None)
    with tempfile.TemporaryDirectory(prefix="login-", dir=settings.home) as home:
        own = msgspec.structs.replace(settings, home=Path(home))
        failure = None
        async with trio.open_nursery() as nursery:
            try:
                async with child.spawn(
                    own, install, adopt.free_port(0), nursery, profile, window_of=settings.home
                ) as server:
                    await _wait_for_person(await server.browser.open(profile), url, say, done)
            except PageLost, BrowserRefused:
                failure = ToolError("unavailable", "The window did not open; run `pifoxctl doctor`.")
            except ToolError as error:
                failure = error
            nursery.cancel_scope.cancel()
        if failure:
            raise failure


async def _wait_for_person(
    page: Page, url: str, say: Callable[[str], None], done: Callable[[], Awaitable[None]]
) -> None:
    pages: list[Page] = []

    def keep(one: Page) -> None:
        pages.append(one)
        one.popups.add(keep)

    async def until_done() -> None:
        await done()
        nursery.cancel_scope.cancel()

    keep(page)
    with suppress(DialogOpen, PageLost):
        await loading.load(page, url)
    say("Sign in there. Then close the window, or press Enter here.")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(until_done)
        for one in pages:  # which grows meanwhile
            await one.activity.until(lambda: one.activity.ended)  # noqa: B023
            if one.host_guard.reason:
                say(f"A window was closed, as {one.host_guard.reason}.")
        nursery.cancel_scope.cancel()
