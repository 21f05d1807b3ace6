"""Waiting for a page to settle: on events, and always within a bound."""

from contextlib import suppress
from enum import Enum
from typing import NamedTuple

import msgspec
import trio

from pifoxd.browser.activity import Activity, Mark
from pifoxd.browser.errors import BrowserRefused, DialogOpen, DocumentGone
from pifoxd.browser.interface import HUNG_SECONDS, Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote

FIRST_BYTE_SECONDS = 25  # for an address that the agent asked for
NAVIGATION_SECONDS = 10  # for one that an action began
PARSE_SECONDS = 5
REQUEST_SECONDS = 2.5  # for the requests that an action began
LOAD_REQUEST_SECONDS = 1.5  # for those that a new page began
OPENING_SECONDS = 2  # for a popup or download that a click promised
UNREAD_SECONDS = 0.1  # for a small body whose headers have come
SMALL_BODY = 20_000
ROUNDS = 12
MAY_OPEN = "It may have opened a tab or a download that has not come yet; a later result would name that."
STILL_BUSY = "The page still shows that it is busy; a `wait` step can wait for what is to come."


class Landing(Enum):
    """What the page's guard saw of some input."""

    HIT = "hit"
    CHOOSER = "chooser"  # It hit, and asked for a file.
    STOPPED = "blocked"  # It was late, or for another element, and the page never saw it.
    DIVERTED = "diverted"  # It began well, but the focus moved, and the keys after that were stopped.
    NOTHING = ""
    UNKNOWN = "unknown"  # The page could not be asked.


class _Quiet(msgspec.Struct):
    landed: Landing
    leaving: bool
    opens: bool
    busy: bool  # It shows a spinner or the like.


class Settled(NamedTuple):
    landed: Landing
    notes: list[str]


async def load(page: Page, url: str) -> list[str]:
    """Goes to an address and lets it settle. Gives notes on what is still loading."""
    mark = page.activity.mark()
    await go(page, url)
    return await finish(page, mark)


async def finish(page: Page, mark: Mark) -> list[str]:
    notes = (await settle(page, mark, acted=False)).notes
    require_loaded(page.activity, mark)
    return notes


def require_loaded(activity: Activity, mark: Mark) -> None:
    """A page may send itself on to an address that fails."""
    if activity.commits > mark.commits and (failed := activity.failed):
        raise not_loaded(failed.url, quote(failed.error, 200))


async def go(page: Page, url: str) -> None:
    """Returns once the document has begun to come."""
    page.host_guard.admit(url)
    mark = page.activity.mark()
    page.activity.is_sent_somewhere = True
    try:
        with trio.fail_after(FIRST_BYTE_SECONDS):
            await page.goto(url)
    except trio.TooSlowError:
        message = f"{address(url)} did not answer within {FIRST_BYTE_SECONDS} s, but may have done its work; check first."
        raise ToolError("outcome_unknown", message) from None
    except DialogOpen, DocumentGone:
        pass
    except BrowserRefused as error:
        await page.check_hosts()
        if "interrupted by another navigation" not in str(error):
            # The browser's error page comes a moment later, and would cut off the next navigation.
            await page.activity.until(lambda: page.activity.commits > mark.commits, 0.3)
            failed = page.activity.navigation or (
                page.activity.commits > mark.commits and page.activity.document
            )
            reason = quote((failed and failed.error) or str(error).partition(" at http")[0], 200)
            raise not_loaded(url, reason) from None
    finally:
        page.activity.is_sent_somewhere = False
    await page.check_hosts()
    if page.activity.commits == mark.commits:
        await _check_not_refused(page, url)


async def _check_not_refused(page: Page, url: str) -> None:
    """Firefox refuses some ports with a page of its own, and without a request or an error."""
    with trio.move_on_after(HUNG_SECONDS), suppress(DialogOpen, DocumentGone):
        if reason := await page.script(str, "browserError"):
            raise not_loaded(url, quote(reason))


def not_loaded(url: str, reason: str) -> ToolError:
    return ToolError("navigation_failed", f"{address(url)} did not load ({reason}); check the address.")


async def settle(
    page: Page, mark: Mark, frame: int = 0, *, patient: bool = True, acted: bool = True, eager: bool = False
) -> Settled:
    """Waits for what began after `mark`. Between steps, `patient` is off and timers are not waited for.

    With `eager`, it also waits for requests that may only be reports to another site.
    """
    landed = Landing.UNKNOWN
    notes: list[str] = []
    deadline = trio.current_time() + REQUEST_SECONDS
    activity, commits = page.activity, mark.commits
    try:
        for _ in range(ROUNDS):
            try:
                if not await arrival(activity):
                    return Settled(landed, [still_loading(activity)])
                if activity.commits > commits:
                    commits, frame, acted = activity.commits, 0, False
                    mark = mark._replace(polls=frozenset())
                    with trio.fail_after(PARSE_SECONDS + HUNG_SECONDS):
                        if not await page.script(bool, "ready", PARSE_SECONDS * 1000):
                            return Settled(landed, ["The page is still loading."])
                    deadline = trio.current_time() + LOAD_REQUEST_SECONDS
                with trio.fail_after(HUNG_SECONDS + 2):
                    quiet = await page.script(_Quiet, "quiet", patient, frame=frame)
            except DocumentGone:
                frame, acted = 0, False
                await _sign_of_leaving(activity, mark, commits, 0.1)
                continue
            if acted:
                landed, acted = quiet.landed, False
            if quiet.opens and not await _opened(activity, mark):
                notes = [MAY_OPEN]
            if await _sign_of_leaving(activity, mark, commits, 0.5 if quiet.leaving else 0):
                continue
            if activity.awaited(mark, eager=eager or quiet.busy):
                if not await _answered(activity, mark, deadline, eager=eager or quiet.busy):
                    break
            elif not quiet.busy:
                break
            elif not await _no_longer_busy(page, frame, deadline):
                return Settled(landed, [STILL_BUSY])
    except DialogOpen, trio.TooSlowError:
        pass  # The report will tell of the dialog, or that the page hangs.
    return Settled(landed, notes)


async def arrival(activity: Activity, seconds: float = NAVIGATION_SECONDS) -> bool:
    """Waits while the page is between documents. False if it still is."""
    if not await activity.until(lambda: not activity.leaving or activity.dialog or activity.ended, seconds):
        return False
    if (ended := activity.navigation) and ended.done:
        # Its request has ended, so a document, an error page or a download is about to be reported.
        await activity.until(
            lambda: activity.navigation is not ended, 0 if ended.status in (204, 205) else 0.5
        )
        if activity.navigation is ended:
            activity.navigation = None
    return True


def still_loading(activity: Activity) -> str:
    url = activity.navigation.url if activity.navigation else activity.url
    return f"The tab is still loading {address(url)}; take a snapshot later, or navigate elsewhere."


async def _opened(activity: Activity, mark: Mark) -> bool:
    return await activity.until(lambda: activity.openings > mark.openings, OPENING_SECONDS)


async def _sign_of_leaving(activity: Activity, mark: Mark, commits: int, seconds: float) -> bool:
    def left() -> bool:
        return activity.navigation is not None or activity.commits > commits

    await activity.until(lambda: left() or activity.openings > mark.openings or activity.dialog, seconds)
    return left()


async def _answered(activity: Activity, mark: Mark, deadline: float, *, eager: bool) -> bool:
    def is_over() -> object:
        return (
            not activity.awaited(mark, eager=eager) or activity.leaving or activity.dialog or activity.ended
        )

    def are_small_answers() -> bool:
        waiting = activity.awaited(mark, eager=eager)
        return all(one.status and one.kind == "fetch" and 0 <= one.size < SMALL_BODY for one in waiting)

    while await activity.until(lambda: is_over() or are_small_answers(), deadline - trio.current_time()):
        answered = activity.awaited(mark, eager=eager)
        if await activity.until(is_over, UNREAD_SECONDS):
            return True
        for request in answered:
            request.unread = True
    return False


async def _no_longer_busy(page: Page, frame: int, deadline: float) -> bool:
    with trio.fail_after(REQUEST_SECONDS + HUNG_SECONDS), suppress(DocumentGone):
        while await page.script(bool, "asksToWait", frame=frame):
            if trio.current_time() > deadline:
                return False
            await trio.sleep(0.03)
    return True
