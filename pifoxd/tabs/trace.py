"""A record of one session's calls, as a web page: each result, the tab's traffic, and a picture.

Playwright's own trace covers a whole profile, which sessions share, and holds cookies and typed text. This
one sees only its session's tabs and shows no arguments. It is written as it goes, so it outlives a crash.
"""

import base64
import html
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby, takewhile
from pathlib import Path
from weakref import WeakKeyDictionary

import trio

from pifoxd.browser.activity import Activity, Event
from pifoxd.browser.errors import BrowserError
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.tabs import traffic
from pifoxd.tabs.playwright_code import PlaywrightCode
from pifoxd.tabs.tab import Tab

MAX_CALLS = 500
MAX_BYTES = 50_000_000
MAX_SECONDS = 3600
ENTRY_SECONDS = 5
MOST_FRAMES = 30
FRAME_MS = 1000
ANIMATION_SIDE = 900
_HEAD = """<!doctype html><meta charset=utf-8><title>PiFox trace</title>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>body{font-family:sans-serif}pre{white-space:pre-wrap}img{max-width:100%;border:1px solid}</style>
"""


class Trace:
    def __init__(self, home: Path, tabs: Iterable[Tab], *, pictures: bool) -> None:
        self.path = files.save(home, "trace.html", _HEAD.encode())
        self.calls = 0
        self.script = PlaywrightCode()
        self.ended = ""  # why it stopped by itself
        self._pictures = pictures
        self._began = trio.current_time()
        self._bytes = 0
        self._told: WeakKeyDictionary[Activity, tuple[int, Event | None]] = WeakKeyDictionary()
        for tab in tabs:
            if tab.live:
                self._news(tab.live.activity, str)

    @property
    def running(self) -> bool:
        if not self.ended:
            if trio.current_time() - self._began > MAX_SECONDS:
                self.ended = f"it ran for {MAX_SECONDS // 60} minutes"
            elif self.calls >= MAX_CALLS or self._bytes >= MAX_BYTES:
                self.ended = f"it reached {MAX_CALLS} calls or {MAX_BYTES // 1_000_000} MB"
        return not self.ended

    async def record(
        self,
        tool: str,
        outcome: str,
        began: float,
        result: str,
        tab: Tab | None,
        profile: str,
        hide: traffic.Hide,
    ) -> None:
        if not self.running or began < self._began:
            return
        self.calls += 1
        took = (trio.current_time() - began) * 1000
        entry = (
            f"<h2>{self.calls}. {tool}: {outcome}</h2><p>At {began - self._began:.1f} s, for {took:.0f} ms"
        )
        # What a call was not allowed to see, its trace may not show.
        page = tab.live if tab and outcome not in ("blocked", "locked") else None
        try:
            with trio.move_on_after(ENTRY_SECONDS), suppress(BrowserError, ToolError):
                mask = await traffic.masker(page, profile, hide)
                entry += f"<pre>{html.escape(mask(result))}</pre>"
                if page:
                    await page.check_hosts()
                if page and (news := html.escape("\n".join(self._news(page.activity, mask)))):
                    entry += f"<details><summary>Network and console</summary><pre>{news}</pre></details>"
                if page and self._pictures:
                    image = await page.screenshot({"x": 0, "y": 0, "width": 2000, "height": 2000}, jpeg=True)
                    entry += (
                        f'<img alt="The tab" src="data:image/jpeg;base64,{base64.b64encode(image).decode()}">'
                    )
        finally:
            self._append(entry + "\n")

    def animation(self) -> bytes | None:
        """Its pictures as a GIF, or None if it has none. Of many, the first, the last and some between are taken."""
        from PIL import Image, ImageOps

        found = [
            same
            for same, _ in groupby(
                re.findall(rb'<img alt="The tab" src="[^,]*,([^"]*)"', self.path.read_bytes())
            )
        ]
        if not found:
            return None
        places = sorted({round(at * (len(found) - 1) / (MOST_FRAMES - 1)) for at in range(MOST_FRAMES)})
        frames = [Image.open(io.BytesIO(base64.b64decode(found[at]))) for at in places]
        for frame in frames:
            frame.thumbnail((ANIMATION_SIDE, ANIMATION_SIDE))
        size = max(frame.width for frame in frames), max(frame.height for frame in frames)
        first, *rest = (ImageOps.pad(frame, size, color="white").quantize() for frame in frames)
        durations = [FRAME_MS] * len(rest) + [2 * FRAME_MS]
        first.save(
            saved := io.BytesIO(),
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations if rest else 0,
            loop=0,
        )
        return saved.getvalue()

    def _append(self, entry: str) -> None:
        try:
            with self.path.open("r+b") as file:
                file.seek(0, 2)
                self._bytes += file.write(entry.encode())
        except OSError as error:
            self.ended = f"its file could not be written ({error.strerror})"

    def _news(self, activity: Activity, mask: traffic.Hide) -> list[str]:
        request, message = self._told.get(activity, (0, None))
        self._told[activity] = activity.mark().request, next(reversed(activity.console), None)
        messages = list(takewhile(lambda one: one is not message, reversed(activity.console)))
        return [
            *(traffic.request_line(one, mask) for one in activity.requests.values() if one.id > request),
            *(traffic.message_line(one, mask) for one in reversed(messages)),
        ]
