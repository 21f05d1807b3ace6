"""Looks at a tab, frames and all, and words what it shows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus

import msgspec
import trio

from pifoxd.browser.base import Asked, Gone, Moved, Page, Refused
from pifoxd.errors import ToolError
from pifoxd.page.items import TOP, Frame, Item, Look, outline
from pifoxd.page.quote import address, fence, quote
from pifoxd.page.view import Shown
from pifoxd.tabs import loading
from pifoxd.tabs.secrets import Secrets
from pifoxd.tabs.tab import Tab
from pifoxd.web import walls

SNAPSHOT_BYTES = 12_000
RESULT_BYTES = 8_000  # the view or diff that comes with an action
LOOK_SECONDS = 10
FRAME_SECONDS = 1.5
MAX_FRAMES = 30  # in one document
MAX_FRAME_DEPTH = 4


class Seen(msgspec.Struct, rename="camel", omit_defaults=True):
    tab_id: str
    url: str
    title: str = ""
    status: int | None = None
    challenge: str | None = None
    dialog: str | None = None
    next_offset: int | None = None


async def look(
    tab: Tab, page: Page, *, lazy: bool = True, afresh: bool = False, marks: Sequence[int] = ()
) -> Look:
    """With `lazy`, a large page is walked only near the view and where it has changed."""
    options = {"lazy": lazy, "afresh": afresh, "marks": marks}
    for _ in range(3):
        with trio.move_on_after(LOOK_SECONDS if lazy else 2 * LOOK_SECONDS) as patience, suppress(Moved):
            seen = await _look(tab, page, TOP, options, 0)
            tab.view.enter(seen.doc)
            tab.title, tab.edited = seen.title, seen.edited
            return seen
        if patience.cancelled_caught:
            tab.suspect = True
            raise ToolError(
                "timeout", "The page is not responding; the next call reopens it if it still hangs."
            )
        if (await loading.settle(page, page.activity.mark(), acted=False)).notes and page.activity.leaving:
            break
    raise ToolError("timeout", loading.still_loading(page.activity))


async def child_frame(tab: Tab, page: Page, parent: Frame, doc: str, node: int) -> Frame | None:
    if (number := tab.frames.get((doc, node))) is None:
        number = tab.frames[doc, node] = await page.child(parent.number, node)
    return None if number is None else Frame(number, parent, node)


async def _look(tab: Tab, page: Page, frame: Frame, options: object, depth: int) -> Look:
    seen = await page.script(Look, "look", options, frame=frame.number)
    inner: dict[int, list[Item]] = {}

    async def enter(owner: Item) -> None:
        with trio.move_on_after(FRAME_SECONDS), suppress(Moved, Refused, Asked, Gone):
            if child := await child_frame(tab, page, frame, seen.doc, owner.id):
                inner[owner.id] = (await _look(tab, page, child, options, depth + 1)).items
                return
        tab.frames.pop((seen.doc, owner.id), None)
        owner.state = "unread"

    for item in seen.items:
        item.doc, item.frame = seen.doc, frame
    owners = [item for item in seen.items if item.role == "iframe" and item.state != "unloaded"]
    if owners and depth < MAX_FRAME_DEPTH:
        async with trio.open_nursery() as nursery:
            for owner in sorted(owners, key=lambda item: abs(item.away))[:MAX_FRAMES]:
                nursery.start_soon(enter, owner)
        spliced = []
        for item in seen.items:
            spliced.append(item)
            for part in inner.get(item.id, ()) if item.role == "iframe" else ():
                part.depth += item.depth + 1
                part.away = item.away or part.away
                spliced.append(part)
        seen.items = spliced
    return seen


async def report(tab: Tab, page: Page, secrets: Secrets, said: Sequence[str] = ()) -> tuple[str, Seen]:
    """What has changed since the agent last looked. It never fails: `said` has happened all the same."""
    try:
        await page.activity.until(lambda: all(one.state != "running" for one in tab.downloads), 2)
        if not page.activity.leaving:
            seen = await look(tab, page)
            return words(
                tab, page, secrets, said, seen, lambda room: tab.view.changes(outline(seen.items), room)
            )
    except Asked:
        pass
    except (Gone, Refused, ToolError) as error:
        if page.activity.fate == "closed":
            tab.notes.append(f"Tab {tab.id} has closed.")
        else:
            tab.notes.append(
                str(error) or "The page was lost before it could be read; take a snapshot to reopen it."
            )
    return words(tab, page, secrets, said)


def words(
    tab: Tab,
    page: Page,
    secrets: Secrets,
    said: Sequence[str],
    seen: Look | None = None,
    show: Callable[[int], Shown] | None = None,
    budget: int = RESULT_BYTES,
) -> tuple[str, Seen]:
    """Our own lines first, then the page's between <page> marks. `show` gets the bytes left for it."""
    activity = page.activity
    failed = activity.document and activity.document.error and not activity.document.status
    url = secrets.hide(seen.url if seen and not failed else activity.url)
    status = (activity.document.status or None) if activity.document and url != "about:blank" else None
    data = Seen(tab.id, url, secrets.hide(tab.title), status)
    lines = [*said, *map(secrets.hide, tab.take_notes())]
    if activity.dialog:
        data.dialog = secrets.hide(activity.dialog.text)
        kind = activity.dialog.kind
        asks = quote(data.dialog, 500) if kind != "beforeunload" else "whether to leave the page"
        lines.append(f"A {kind} dialog asks {asks}. Answer with camofox_act: accept or dismiss.")
    if not seen or not show:
        return "\n".join(lines), data

    text = " ".join(item.name for item in seen.items[:200])
    data.challenge = walls.challenge(status, seen.title, text[:4000])
    head = [f"Tab {tab.id} {quote(data.title, 100)} {address(url)}" + (f" ({status})" if status else "")]
    if data.challenge:
        head.append(
            f"This is a {data.challenge} page, not the content; a person can pass it with `pifoxctl login`."
        )
    elif status and status >= 400:
        head.append(f"The server answered with an error: {status} {_PHRASES.get(status, '')}".rstrip() + ".")
    elif failed and activity.document:
        head.append(f"The page did not load: {quote(activity.document.error, 100)}")
    shown = show(budget - sum(len(line.encode()) + 1 for line in (*lines, *head)) - 200)
    if not shown.is_diff or url != tab.told_url:
        lines += head
    tab.told_url, data.next_offset = url, shown.next_offset
    if shown.rows:
        lines.append(fence(secrets.hide_quoted("\n".join(shown.rows))))
    elif not shown.left_out:
        lines.append("Nothing on the page changed." if shown.is_diff else "Nothing to show.")
    if shown.is_diff and shown.left_out:
        lines.append(f"{shown.left_out} more lines changed; take a snapshot to see them.")
    elif shown.left_out:
        lines.append(f"{shown.left_out} more: repeat this call with offset={shown.next_offset}.")
    elif shown.next_offset:
        lines.append(f"camofox_snapshot shows more: ref=a part, query=words, or offset={shown.next_offset}.")
    return "\n".join(lines), data


_PHRASES = {status.value: status.phrase for status in HTTPStatus}
