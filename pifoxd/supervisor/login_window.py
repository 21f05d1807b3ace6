"""A visible browser in which a person signs in.

The shared server has no screen, and other sessions are using it. So the window is a server of its own,
started by the command line, which has the display. It works on a copy of the profile, and what the person
changed there is what the profile gets.
"""

import shutil
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from pifoxd.browser import loading
from pifoxd.browser.errors import BrowserRefused, DialogOpen, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.profiles import folders
from pifoxd.profiles.folders import Profile
from pifoxd.supervisor import adopt, child, setup


async def sign_in(
    settings: Settings,
    profile: str,
    url: str,
    say: Callable[[str], None],
    done: Callable[[], Awaitable[None]],
) -> dict[str, Any]:
    """The parameters of `pifox/import`, once the person has closed the window or `done` has returned."""
    source = folders.folder(settings.home, profile)
    source.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="login-", dir=settings.home) as home:
        copy = folders.folder(Path(home), profile)
        if source.exists():
            shutil.copytree(source, copy, ignore=shutil.ignore_patterns("*.draft", "*.damaged-*"))
        before = folders.read(copy)
        install = await setup.ensure(settings, lambda progress: None)
        own = msgspec.structs.replace(settings, home=Path(home))
        failure = None
        async with trio.open_nursery() as nursery:
            try:
                async with child.spawn(
                    own, install, adopt.free_port(0), nursery, window_of=settings.home
                ) as server:
                    page = await server.browser.open(profile)
                    await _wait_for_person(page, url, say, done)
                    with suppress(PageLost, BrowserRefused):
                        await server.browser.save_logins(profile, [])
            except PageLost, BrowserRefused:
                failure = ToolError("unavailable", "The window did not open; run `pifoxctl doctor`.")
            except ToolError as error:
                failure = error
            nursery.cancel_scope.cancel()
        if failure:
            raise failure
        return changes(before, folders.read(copy))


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


def changes(before: Profile, after: Profile) -> dict[str, Any]:
    """Only these go back, so that what agents did in the meantime stays."""

    def cookies(profile: Profile) -> dict[object, dict[str, Any]]:
        return {
            tuple(map(one.get, ("domain", "path", "name", "partitionKey"))): one for one in profile.cookies
        }

    def storage(profile: Profile) -> dict[tuple[str, str], str]:
        return {
            (one["origin"], item["name"]): item["value"]
            for one in profile.origins
            for item in one["localStorage"]
        }

    def meaning(cookie: dict[str, Any]) -> object:
        return cookie.get("value"), round(cookie.get("expires", 0) / 60)

    old, new = cookies(before), cookies(after)
    old_items, new_items = storage(before), storage(after)
    origins: dict[str, list[dict[str, str | None]]] = {}
    for key in sorted(old_items.keys() | new_items.keys()):
        if old_items.get(key) != new_items.get(key):
            origins.setdefault(key[0], []).append({"name": key[1], "value": new_items.get(key)})
    return {
        "state": {
            "cookies": [one for key, one in new.items() if meaning(one) != meaning(old.get(key, {}))],
            "origins": [{"origin": origin, "localStorage": items} for origin, items in origins.items()],
        },
        "remove": [one for key, one in old.items() if key not in new],
    }
