"""Puts what a cookie file held into a profile, and says how that went."""

import os
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import msgspec
import trio

from pifoxd.browser.errors import BrowserRefused
from pifoxd.browser.interface import Browser
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.words import counted
from pifoxd.profiles import cookie_file
from pifoxd.profiles.cookie_file import Cookie, Found

BATCH = 500
LISTED = 20  # numbers in a sentence, for each reason


class Imported(msgspec.Struct, rename="camel"):
    imported: int
    expired: int
    refused: int
    other_domains: int
    origins: int
    refused_at: dict[str, list[int]]


def find(text: str, cwd: Path | None) -> Path:
    """The cookie file at a path. A relative one is looked for in `cwd`, then in camofox's folder for them."""
    own = Path(os.environ.get("CAMOFOX_COOKIES_DIR") or "~/.camofox/cookies").expanduser()
    relative = not Path(text).is_absolute() and text.partition("/")[0] != "~"
    places = [files.given_path(text, cwd, "cookiesPath")] if cwd or not relative else []
    if relative:
        places.append(own / text)
    if not (path := next((place for place in places if place.is_file()), None)):
        raise ToolError("invalid_arguments", f"There is no file {' or '.join(map(str, places))}.")
    return path


def refuse_profiles(home: Path, path: Path) -> None:
    """Saved logins are cookie files too, so an agent could take another profile's, even a locked one's."""
    upstream = Path(os.environ.get("CAMOFOX_PROFILE_DIR") or "~/.camofox/profiles").expanduser()
    folders = home / "profiles", upstream
    if any(path.resolve().is_relative_to(folder.resolve()) for folder in folders):
        advice = "only a person can copy them, with `pifoxctl cookies import`"
        raise ToolError("blocked", f"That file holds a profile's saved logins; {advice}.")


async def read(path: Path, suffix: str | None) -> Found:
    return await trio.to_thread.run_sync(cookie_file.read, path, suffix, abandon_on_cancel=True)


async def apply(
    found: Found, profile: str, get_browser: Callable[[], Awaitable[Browser]], remove: Sequence[Cookie] = ()
) -> tuple[str, Imported]:
    """Gives the browser what was found, starting it only if there is something to give."""
    origins, notes = 0, []
    if found.cookies or found.origins or remove:
        browser = await get_browser()
        if remove:
            await browser.add_cookies(profile, [one | {"expires": 1} for one in remove])
        numbers = list(found.cookies)
        for start in range(0, len(numbers), BATCH):
            await _add(browser, profile, found, numbers[start : start + BATCH])
        try:
            for one in found.origins:
                await browser.change_storage(profile, one.origin, msgspec.to_builtins(one.local_storage))
                origins += 1
        except ToolError as error:
            notes.append(f"Local storage was left out. {error.message}")
        numbers = list(found.cookies)
        for at in await browser.save_logins(profile, [_identity(one) for one in found.cookies.values()]):
            _refuse(found, numbers[at])
    refused = {reason: sorted(numbers) for reason, numbers in found.refused.items()}
    done = Imported(
        imported=len(found.cookies),
        expired=len(found.expired),
        refused=sum(map(len, refused.values())),
        other_domains=found.elsewhere,
        origins=origins,
        refused_at={reason: numbers[:1000] for reason, numbers in refused.items()},
    )
    lines = _describe(found, done, refused)
    if not (done.imported or done.expired or found.elsewhere or found.origins or remove):
        lines.append("No cookie in the file is usable; give a cookies.txt, or the JSON of an extension.")
        raise ToolError("invalid_arguments", " ".join(lines), **msgspec.to_builtins(done))
    return " ".join(lines + notes), done


def _describe(found: Found, done: Imported, refused: dict[str, list[int]]) -> list[str]:
    storage = f" and the local storage of {counted(done.origins, 'site')}" if done.origins else ""
    lines = [f"Imported {counted(done.imported, 'cookie')}{storage}."]
    if found.elsewhere:
        lines.append(f"Left out {found.elsewhere} of other domains.")
    if found.expired:
        lines.append(f"{done.expired} expired: {_places(found, found.expired)}.")
    return lines + [
        f"{len(some)} refused ({reason}): {_places(found, some)}." for reason, some in refused.items()
    ]


async def _add(browser: Browser, profile: str, found: Found, numbers: list[int]) -> None:
    """One bad cookie fails its whole batch, so halve until it is alone."""
    try:
        await browser.add_cookies(profile, [found.cookies[number] for number in numbers])
    except BrowserRefused:
        if len(numbers) == 1:
            return _refuse(found, numbers[0])
        await _add(browser, profile, found, numbers[: len(numbers) // 2])
        await _add(browser, profile, found, numbers[len(numbers) // 2 :])
    return None


def _refuse(found: Found, number: int) -> None:
    del found.cookies[number]
    found.refused["not kept by the browser"].append(number)


def _identity(cookie: Cookie) -> Cookie:
    return {key: cookie[key] for key in ("domain", "path", "name")}


def _places(found: Found, numbers: list[int]) -> str:
    unit = found.unit if len(numbers) == 1 else {"line": "lines", "entry": "entries"}[found.unit]
    listed = f"{unit} {', '.join(map(str, numbers[:LISTED]))}"
    return f"{listed} and more" if len(numbers) > LISTED else listed
