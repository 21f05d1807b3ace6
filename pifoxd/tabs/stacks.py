"""Stacks as a developer knows them: in the source files, by way of the scripts' source maps."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urljoin

import msgspec
import trio

from pifoxd.browser.activity import Event
from pifoxd.browser.errors import BrowserError
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import endpoint
from pifoxd.common.source_map import Origin, SourceMap

MAP_SECONDS = 5
MOST_SCRIPTS = 20
MOST_FRAMES = 8
_FRAME = re.compile(
    r"^\s*(?:at )?(?:(?P<name>.*?) ?[(@])?(?P<url>https?://\S+?):(?P<line>\d+):(?P<column>\d+)\)?$",
    re.MULTILINE,
)
_MAP_ADDRESS = re.compile(rb"//[#@] ?sourceMappingURL=(\S+)")


class Frame(NamedTuple):
    name: str
    url: str
    line: int
    column: int

    @property
    def is_library(self) -> bool:
        return bool(re.search(r"/node_modules/|/@vite/|/@react-refresh", self.url))


def split(message: Event) -> tuple[str, list[Frame]]:
    """A message's own words, and its frames. An error that is logged has its stack among its words."""
    logged = re.search(r"\n\s+at .*:\d+:\d+", message.text)
    words, stack = (
        (message.text[: logged.start()], message.text[logged.start() :])
        if logged
        else (message.text, message.stack)
    )
    frames = [
        Frame(one["name"] or "", one["url"], int(one["line"]), int(one["column"]))
        for one in _FRAME.finditer(stack)
    ]
    return words, frames


def worth_showing(frames: list[Frame]) -> list[Frame]:
    """Where it happened, and the way there through the application's own code."""
    return [*frames[:1], *(frame for frame in frames[1:] if not frame.is_library)][:MOST_FRAMES]


async def origins(page: Page, frames: Iterable[Frame]) -> dict[Frame, Origin]:
    by_script = defaultdict(list)
    for frame in frames:
        by_script[frame.url].append(frame)
    found: dict[Frame, Origin] = {}

    async def look_up(url: str) -> None:
        with suppress(BrowserError, ToolError, ValueError, LookupError, RecursionError, msgspec.DecodeError):
            base, data = await _map_of(page, url)
            places = {(frame.line, frame.column) for frame in by_script[url]}
            mapped = await trio.to_thread.run_sync(_read, data, places, abandon_on_cancel=True)
            for frame in by_script[url]:
                if origin := mapped.get((frame.line, frame.column)):
                    found[frame] = origin._replace(source=urljoin(base, origin.source))

    with trio.move_on_after(MAP_SECONDS):
        async with trio.open_nursery() as nursery:
            for url in sorted(by_script, key=lambda url: by_script[url][0].is_library)[:MOST_SCRIPTS]:
                nursery.start_soon(look_up, url)
    return found


def place(frame: Frame, origin: Origin | None, page_url: str) -> str:
    url, line, column = origin[:3] if origin else frame[1:]
    if endpoint(url) == endpoint(page_url):
        url = re.sub(r"^\w+://[^/]*", "", url)
    return f"{url.partition('?')[0]}:{line}:{column}"


def _read(data: bytes, places: set[tuple[int, int]]) -> dict[tuple[int, int], Origin]:
    return msgspec.json.decode(data, type=SourceMap).origins(places)


async def _map_of(page: Page, url: str) -> tuple[str, bytes]:
    """The script is the one that ran. Asked for again, a dev server would give it as it is now."""
    scripts = [
        one for one in page.activity.requests.values() if one.url == url and one.kind == "script" and one.done
    ]
    script = await page.body(scripts[-1])
    named = [found.decode() for found in _MAP_ADDRESS.findall(script, max(script.rfind(b"\n//"), 0))]
    headers = (await page.details(scripts[-1])).response_headers
    address = [*named, *(one.value for one in headers if one.name.lower() in ("sourcemap", "x-sourcemap"))][
        -1
    ]
    if address.startswith("data:"):
        kind, _, data = address.partition(",")
        return url, base64.b64decode(data) if kind.endswith(";base64") else unquote(data).encode()
    return urljoin(url, address), await page.refetch(Event(url=urljoin(url, address), status=200))
