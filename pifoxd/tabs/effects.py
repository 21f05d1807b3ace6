"""Looks at a page after an action, and waits a little longer if that shows no effect yet."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import trio

from pifoxd.browser import loading
from pifoxd.browser.activity import Mark
from pifoxd.browser.errors import DocumentGone
from pifoxd.browser.interface import HUNG_SECONDS, Page
from pifoxd.snapshot.items import Key, Observation, Outline, outline
from pifoxd.snapshot.news import News
from pifoxd.tabs import observe
from pifoxd.tabs.tab import Tab

TIMER_SECONDS = 0.55  # The page has set a timer, whose delay cannot be read.
MESSAGE_SECONDS = 0.15  # for a worker, a socket or a database to answer
SOCKET_SECONDS = 0.25  # of stillness, once the action has sent something over a WebSocket
EMPTY_SECONDS = 4  # after the last sign of life in a page that has drawn nothing
LONGEST_EMPTY_SECONDS = 12
STAGE_SHARE = 0.25  # of the time that an application has taken to start, for which it must then be still
SLICE_MS = 100

Shows = Literal["changes", "none", "full"]


@dataclass
class Action:
    """What a call has done, as far as its result depends on that."""

    mark: Mark  # just before it
    shows: Shows = "changes"
    # Whether a page usually answers it: `surely`, `by_timer` only if it has set one, or `no`.
    answered: Literal["surely", "by_timer", "no"] = "no"
    uploads: bool = False
    is_refused: bool = False  # Nothing was sent, so nothing is its effect.
    typed: list[Key] = field(default_factory=list)
    late: list[str] = field(default_factory=list)  # rows that had changed before it
    began: float = field(default_factory=trio.current_time)


class Look(NamedTuple):
    seen: Observation
    page: Outline
    news: News | None

    @property
    def is_empty(self) -> bool:
        """Whether an application has yet to draw itself."""
        lines = self.page.lines
        return self.seen.scripted and (not lines or (self.seen.busy and not any(line.acts for line in lines)))


async def look_after(tab: Tab, page: Page, action: Action) -> Look:
    began = lively_at = trio.current_time()
    look = await _look(tab, page, None)
    effect_deadline = began + _patience(action, look)
    while True:
        is_new = page.activity.commits > action.mark.commits
        if is_new and look.is_empty:
            deadline = min(lively_at + EMPTY_SECONDS, began + LONGEST_EMPTY_SECONDS)
        elif (
            is_new and look.seen.began_bare and look.seen.scripted
        ):  # An application that is slow to start draws itself in stages.
            stillness = min((lively_at - action.began) * STAGE_SHARE, 1)
            deadline = min(lively_at + stillness, max(2 * began - action.began, began + 1))
        elif look.news and not look.news.shows_effect(action.typed[-1] if action.typed else None):
            deadline = effect_deadline
        elif action.uploads and all(one.method == "GET" for one in page.activity.made(action.mark)):
            deadline = began + TIMER_SECONDS  # A page prepares a file before it sends it.
        else:
            deadline = began
        if not is_new and action.answered != "no" and page.activity.frames_sent > action.mark.frames_sent:
            stillness = SOCKET_SECONDS * (2 if page.activity.is_unanswered else 1)
            deadline = max(deadline, min(lively_at + stillness, began + loading.REQUEST_SECONDS))
        if (left := deadline - trio.current_time()) <= 0:
            return look
        is_lively = await _await_sign(tab, page, action, min(SLICE_MS, left * 1000))
        if is_lively:
            lively_at = trio.current_time()
        if is_lively or any(line.role in ("iframe", "canvas") for line in look.page.lines):
            look = await _look(tab, page, look)


def _patience(action: Action, look: Look) -> float:
    if action.answered != "no" and look.seen.timed:
        return TIMER_SECONDS
    return MESSAGE_SECONDS if action.answered == "surely" else 0


async def _await_sign(tab: Tab, page: Page, action: Action, ms: float) -> bool:
    """Whether the page has changed or asked for something. If so, that has settled."""
    activity, mark = page.activity, page.activity.mark()
    has_changed = True
    with trio.move_on_after(HUNG_SECONDS), suppress(DocumentGone):
        has_changed = await page.script(bool, "awaitEffect", ms)
    is_asking = any(request.id not in tab.open_requests for request in activity.awaited(action.mark))
    if not (has_changed or is_asking or activity.leaving or activity.commits > mark.commits):
        return activity.frames_sent > mark.frames_sent
    since = mark._replace(request=action.mark.request, polls=action.mark.polls) if is_asking else mark
    await loading.settle(page, since, acted=False, eager=True)
    tab.open_requests.update(request.id for request in activity.awaited(since))
    return True


async def _look(tab: Tab, page: Page, earlier: Look | None) -> Look:
    seen = await observe.observe(tab, page)
    if earlier and (old := {item.key for item in earlier.seen.items if item.old}):
        for item in seen.items:
            item.old = item.old or item.key in old
    lines = outline(seen.items)
    return Look(seen, lines, tab.view.news(lines))
