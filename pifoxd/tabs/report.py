"""Puts what a tab shows, or what has changed in it, into words."""

from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus

import msgspec

from pifoxd.browser.activity import Event
from pifoxd.browser.errors import BrowserRefused, DialogOpen, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, fence, quote
from pifoxd.policy import walls
from pifoxd.snapshot.items import Observation, outline
from pifoxd.snapshot.view import Shown
from pifoxd.tabs import observe
from pifoxd.tabs.tab import Tab

SNAPSHOT_BYTES = 12_000
RESULT_BYTES = 8_000  # the view or diff that comes with an action
DOWNLOAD_SECONDS = 2
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class PageInfo(msgspec.Struct, rename="camel", omit_defaults=True):
    tab_id: str
    url: str
    title: str = ""
    status: int | None = None
    challenge: str | None = None
    dialog: str | None = None
    next_offset: int | None = None


async def changes(tab: Tab, page: Page, said: Sequence[str] = ()) -> tuple[str, PageInfo]:
    """What has changed since the agent last looked. It never fails: `said` has happened all the same."""
    try:
        await page.activity.until(
            lambda: all(one.state != "running" for one in tab.downloads), DOWNLOAD_SECONDS
        )
        if not page.activity.leaving:
            seen = await observe.observe(tab, page)
            return with_view(tab, page, said, seen, partial(tab.view.changes, outline(seen.items)))
    except DialogOpen:
        pass
    except (PageLost, BrowserRefused, ToolError) as error:
        if page.activity.ended == "closed":
            tab.notes.append(f"Tab {tab.id} has closed.")
        else:
            tab.notes.append(
                str(error) or "The page was lost before it could be read; take a snapshot to reopen it."
            )
    return without_view(tab, page, said)


def without_view(tab: Tab, page: Page, said: Sequence[str] = ()) -> tuple[str, PageInfo]:
    """`said`, the tab's notes, and the dialog that is open."""
    lines, info = _own_lines(tab, page, said, page.activity.url)
    return "\n".join(lines), info


def with_view(
    tab: Tab,
    page: Page,
    said: Sequence[str],
    seen: Observation,
    show: Callable[[int], Shown],
    budget: int = RESULT_BYTES,
) -> tuple[str, PageInfo]:
    """Our own lines first, then the page's between <page> marks. `show` gets the bytes left for it."""
    document = page.activity.document
    failure = document.error if document and not document.status else ""
    lines, info = _own_lines(tab, page, said, page.activity.url if failure else seen.url)
    opening = " ".join(item.name for item in seen.items[:200])
    info.challenge = walls.challenge(info.status, seen.title, opening[:4000])
    head = _head(info, failure)
    shown = show(budget - sum(len(line.encode()) + 1 for line in (*lines, *head)) - 200)
    if not shown.is_diff or info.url != tab.told_url:
        lines += head
    tab.told_url, info.next_offset = info.url, shown.next_offset
    return "\n".join(lines + _view_lines(shown)), info


def _own_lines(tab: Tab, page: Page, said: Sequence[str], url: str) -> tuple[list[str], PageInfo]:
    document, dialog = page.activity.document, page.activity.dialog
    info = PageInfo(tab.id, url, tab.title)
    if document and document.status and url != "about:blank":
        info.status = document.status
    lines = [*said, *tab.take_notes()]
    if dialog:
        info.dialog = dialog.text
        lines.append(
            f"A {dialog.kind} dialog asks {question(dialog)}. Answer with camofox_act: accept or dismiss."
        )
    return lines, info


def question(dialog: Event) -> str:
    if dialog.kind == "beforeunload":
        return "whether to leave the page, which may lose unsaved input"
    return quote(dialog.text, 500)


def _head(info: PageInfo, failure: str) -> list[str]:
    """Which page this is, and a sentence if it is not the content."""
    name = f"Tab {info.tab_id} {quote(info.title, 100)} {address(info.url)}"
    head = [f"{name} ({info.status})" if info.status else name]
    if info.challenge:
        head.append(
            f"This is a {info.challenge} page, not the content; a person can pass it with `pifoxctl login`."
        )
    elif info.status and info.status >= 400:
        status = f"{info.status} {_PHRASES.get(info.status, '')}".rstrip()
        head.append(f"The server answered with an error: {status}.")
    elif failure:
        head.append(f"The page did not load: {quote(failure, 100)}")
    return head


def _view_lines(shown: Shown) -> list[str]:
    lines = []
    if shown.rows:
        lines.append(fence("\n".join(shown.rows)))
    elif not shown.left_out:
        lines.append("Nothing on the page changed." if shown.is_diff else "Nothing to show.")
    if shown.is_diff and shown.left_out:
        lines.append(f"{shown.left_out} more lines changed; take a snapshot to see them.")
    elif shown.left_out:
        lines.append(f"{shown.left_out} more: repeat this call with offset={shown.next_offset}.")
    elif shown.next_offset:
        lines.append(f"camofox_snapshot shows more: ref=a part, query=words, or offset={shown.next_offset}.")
    return lines
