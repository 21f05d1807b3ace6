"""What a result says of the requests that an action made."""

import re

from pifoxd.browser.activity import CALLED_OFF, Activity, Event, Mark
from pifoxd.common.hosts import endpoint
from pifoxd.common.quote import quote
from pifoxd.common.words import counted

NAMED = 3  # of each kind


def has_failed(request: Event) -> bool:
    return request.status >= 400 or bool(
        request.error and not request.status and not CALLED_OFF.search(request.error)
    )


def still_open(activity: Activity, mark: Mark) -> list[Event]:
    return activity.awaited(mark, eager=False)


def troubles(activity: Activity, mark: Mark) -> list[str]:
    """Those that failed, and those that are still open."""
    failed = [
        request
        for request in activity.made(mark)
        if request.kind in ("xhr", "fetch")
        and has_failed(request)
        and (request.status or not activity.is_aside(request, mark))
    ]
    return _some(failed, activity.url, "failed") + _some(still_open(activity, mark), activity.url, "open")


def others(activity: Activity, mark: Mark) -> list[str]:
    """The rest, which are the only sign of an action that changed nothing in sight."""
    told = still_open(activity, mark)
    made = [
        request
        for request in activity.made(mark)
        if request.kind in ("xhr", "fetch") and not has_failed(request) and request not in told
    ]
    return _some(made, activity.url, "other")


def sentence(request: Event, page_url: str) -> str:
    # A query string is long, and may hold a token.
    url = request.url.partition("?")[0]
    if endpoint(url) == endpoint(page_url):
        url = re.sub(r"^\w+://[^/]*", "", url)
    name = f"{request.method} {quote(url, 120)}"
    if request.status and (request.done or request.unread or has_failed(request)):
        return f"{name} answered {request.status}."
    if request.error:
        return f"{name} failed: {quote(request.error, 60)}."
    return (
        f"The page is still loading {quote(url, 120)}."
        if request.method == "GET"
        else f"{name} is still open."
    )


def _some(requests: list[Event], page_url: str, kind: str) -> list[str]:
    lines = list(dict.fromkeys(sentence(request, page_url) for request in requests))
    rest = [f"And {counted(len(lines) - NAMED, f'more {kind} request')}."] if len(lines) > NAMED else []
    return lines[:NAMED] + rest
