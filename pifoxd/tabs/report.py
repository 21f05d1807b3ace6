"""Puts what a tab shows, or what has changed in it, into words."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus

import msgspec
import trio

from pifoxd.browser import admission, loading
from pifoxd.browser.activity import Event
from pifoxd.browser.errors import BrowserError, BrowserRefused, DialogOpen, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, fence, quote
from pifoxd.policy import walls
from pifoxd.snapshot import news, render
from pifoxd.snapshot.items import Item, Observation, outline
from pifoxd.snapshot.view import Shown
from pifoxd.tabs import effects, observe, requests
from pifoxd.tabs.effects import Action, Look, Shows
from pifoxd.tabs.tab import Tab

SNAPSHOT_BYTES = 12_000
RESULT_BYTES = 8_000  # the view or diff that comes with an action
LATE_BYTES = 2_000
LATE_SECONDS = 1
DOWNLOAD_SECONDS = 1.5
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class PageInfo(msgspec.Struct, rename="camel", omit_defaults=True):
    tab_id: str
    url: str
    title: str = ""
    status: int | None = None
    challenge: str | None = None
    dialog: str | None = None
    next_offset: int | None = None


async def before_action(tab: Tab, page: Page, shows: Shows) -> Action:
    """Takes in what has changed since the last result, so that it is not taken for the action's effect."""
    action, tab.opened_pdf = Action(page.activity.mark(), shows), None
    if shows == "changes" and not (page.activity.dialog or page.activity.leaving):
        with trio.move_on_after(LATE_SECONDS), suppress(BrowserError, ToolError):
            if await page.script(bool, "hasChangedSinceLook"):
                seen = await observe.observe(tab, page)
                action.late = list(map(tab.hide, tab.view.late_changes(outline(seen.items), LATE_BYTES)))
    return action


async def changes(tab: Tab, page: Page, action: Action, said: Sequence[str] = ()) -> tuple[str, PageInfo]:
    """What has changed since the agent last looked. It never fails: `said` has happened all the same."""
    if action.late:
        said = ["Before this call, the page had changed:", fence("\n".join(action.late)), *said]
    activity = page.activity
    try:
        if activity.openings > action.mark.openings:
            await activity.until(
                lambda: all(one.state != "running" for one in tab.downloads), DOWNLOAD_SECONDS
            )
        if not activity.leaving and action.shows != "none":
            tab.open_requests.update(request.id for request in requests.still_open(activity, action.mark))
            return await _with_changes(tab, page, action, said)
    except DialogOpen:
        pass
    except (PageLost, BrowserRefused, ToolError) as error:
        if activity.ended == "closed":
            tab.notes.append(f"Tab {tab.id} has closed.")
        else:
            tab.notes.append(
                str(error) or "The page was lost before it could be read; take a snapshot to reopen it."
            )
    lines, info = _own_lines(tab, page, [*said, *requests.troubles(activity, action.mark)], activity.url)
    if activity.commits > action.mark.commits or activity.url != tab.told_url:
        if activity.leaving and not any("still loading" in line for line in lines):
            lines.append("The page is leaving already, so there is no view of it yet; take a snapshot.")
        info.title = "" if activity.commits > action.mark.commits else info.title
        lines += _head(info, page)
        tab.told_url = info.url
    return "\n".join(lines), info


async def _with_changes(tab: Tab, page: Page, action: Action, said: Sequence[str]) -> tuple[str, PageInfo]:
    look = await effects.look_after(tab, page, action)
    troubles = requests.troubles(page.activity, action.mark)
    if loading.STILL_BUSY in tab.notes and (look.is_empty or not await _is_busy(page)):
        tab.notes.remove(loading.STILL_BUSY)
    if look.is_empty and not (look.news and look.news.diff.before):
        tab.notes.append(
            "The page is still empty, and may draw itself later; a `wait` step can wait for that."
        )
    if action.shows == "full":
        show = partial(tab.view.first, look.page)
        return with_view(tab, page, [*said, *troubles], look.seen, show, SNAPSHOT_BYTES)
    unchanged = ""
    if look.news and not (look.news.signs or look.news.removed or action.is_refused):
        troubles += requests.others(page.activity, action.mark)
        is_eventful = bool(troubles or tab.notes or page.activity.openings > action.mark.openings)
        unchanged = await _unchanged(page, look, is_eventful or page.activity.url != tab.told_url)
    show = partial(tab.view.changes, look.page, found=look.news, echoes=action.typed)
    text, info = with_view(tab, page, [*said, *troubles], look.seen, show)
    return f"{text}\n{unchanged}".strip(), info


async def _is_busy(page: Page) -> bool:
    with trio.move_on_after(LATE_SECONDS), suppress(BrowserError):
        return await page.script(bool, "asksToWait")
    return True


async def _unchanged(page: Page, look: Look, is_eventful: bool) -> str:
    """What to say if no line has changed."""
    if any(line.picture == 0 for line in look.page.lines):
        return "No text or control changed. A canvas may have; a screenshot shows it."
    with trio.move_on_after(LATE_SECONDS), suppress(BrowserError):
        if restyled := await page.script_or_none(Item, "firstRestyled"):
            name = render.label(news.as_place(restyled))
            return f"No text or control changed, but the style of the {name} did; a screenshot shows how."
    return "The page shows no other change." if is_eventful else "Nothing on the page changed."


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
    lines, info = _own_lines(tab, page, said, page.activity.url if page.activity.failed else seen.url)
    opening = " ".join(item.name for item in seen.items[:200])
    signs = msgspec.structs.replace(seen.signs, title=seen.title, text=opening[:4000])
    info.challenge = walls.challenge(info.status, signs, is_declared=bool(document and document.challenges))
    head = _head(info, page)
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
    running = [quote(one.name, 100) for one in tab.downloads if one.state == "running"]
    if running:
        lines.append(f"Still downloading {', '.join(running[:5])}; a later result will name the file.")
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


def _head(info: PageInfo, page: Page) -> list[str]:
    """Which page this is, and a sentence if it is not the content."""
    document = page.activity.document or Event()
    mime = document.mime.partition(";")[0] if info.url != "about:blank" else ""
    name = f"Tab {info.tab_id} {quote(info.title, 100)} {address(info.url)}"
    head = [f"{name} ({info.status})" if info.status else name]
    if info.challenge:
        head.append(
            f"This is a {info.challenge} page, not the content; pifox_handoff asks a person to pass it."
        )
    elif admission.wants_login(document):
        head.append(admission.asks_for_login(document))
    elif info.status and info.status >= 400:
        status = f"{info.status} {_PHRASES.get(info.status, '')}".rstrip()
        head.append(f"The server answered with an error: {status}.")
    elif page.activity.failed:
        head.append(f"The page did not load: {quote(document.error, 100)}")
    elif mime == "application/pdf":
        head.append("This is a PDF; camofox_read gives its text.")
    elif mime.startswith("image/"):
        head.append(f"This is an image ({address(mime)}); camofox_screenshot shows it.")
    return head


def _view_lines(shown: Shown) -> list[str]:
    lines = []
    if shown.rows:
        lines.append(fence("\n".join(shown.rows)))
    elif not (shown.left_out or shown.is_diff):
        lines.append("Nothing to show.")
    if shown.has_portion:
        lines.append("Where a line says `only`, camofox_read with its ref gives all.")
    if shown.is_diff and shown.left_out:
        lines.append(f"{shown.left_out} more lines changed; take a snapshot to see them.")
    elif shown.left_out:
        lines.append(f"{shown.left_out} more: repeat this call with offset={shown.next_offset}.")
    elif shown.next_offset:
        lines.append(f"camofox_snapshot shows more: ref=a part, query=words, or offset={shown.next_offset}.")
    return lines
